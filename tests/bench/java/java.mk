# The contender on StarRocks' Java SDK. It needs Java 17 and Maven.

BENCH_JAVA := build/tests/bench/java

$(BENCH_JAVA)/jars/installed: tests/bench/java/pom.xml
	@rm -rf $(@D)
	mvn --quiet --batch-mode --file $< -Dmaven.repo.local=$(abspath $(BENCH_JAVA))/maven \
	    org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies \
	    -DincludeScope=runtime -DoutputDirectory=$(abspath $(@D))
	@touch $@

$(BENCH_JAVA)/Sdk.class: $(wildcard tests/bench/java/*.java) $(BENCH_JAVA)/jars/installed
	javac -proc:none -Xlint:all,-path,-classfile -Werror -cp '$(BENCH_JAVA)/jars/*' -d $(@D) \
	    $(filter %.java,$^)
