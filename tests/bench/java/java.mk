# The contender on StarRocks' Java SDK. It needs Java 17 and Maven.

BENCH_JAVA := build/tests/bench/java

$(BENCH_JAVA)/jars/installed: tests/bench/java/pom.xml
	@rm -rf $(@D)
	$(call copy_jars,$(BENCH_JAVA),$(@D))
	@touch $@

$(BENCH_JAVA)/Sdk.class: $(wildcard tests/bench/java/*.java) $(BENCH_JAVA)/jars/installed
	$(COMPILE_JAVA)
