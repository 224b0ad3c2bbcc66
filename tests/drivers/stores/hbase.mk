# A real HBase and its REST gateway, and beside them a gateway too old to know Base64 keys.

STORES += hbase

HBASE_MAVEN = mvn --quiet --batch-mode --file $< -Dmaven.repo.local=$(abspath $(SERVERS))/maven
HBASE_PLUGIN := org.apache.maven.plugins:maven-dependency-plugin:3.8.1

$(SERVERS)/hbase/installed: tests/drivers/servers/hbase.pom.xml
	@rm -rf $(@D)
	$(HBASE_MAVEN) $(HBASE_PLUGIN):copy-dependencies -DincludeScope=runtime \
	    -DexcludeArtifactIds=servlet-api -DoutputDirectory=$(abspath $(@D))/jars
	$(HBASE_MAVEN) $(HBASE_PLUGIN):copy -Dartifact=org.apache.hbase:hbase-rest:2.5.3 \
	    -DoutputDirectory=$(abspath $(@D))/old
	@touch $@

$(SERVERS)/hbase/JavaBytes.class: tests/drivers/servers/JavaBytes.java \
    $(SERVERS)/hbase/installed
	javac -proc:none -Xlint:all,-path,-classfile -Werror -cp '$(@D)/jars/*' -d $(@D) $<

check-destination/hbase: $(SERVERS)/hbase/JavaBytes.class $(SERVERS)/debian-installed
