# A real HBase and its REST gateway, and beside them a gateway too old to know Base64 keys.

STORES += hbase

$(SERVERS)/hbase/installed: tests/drivers/servers/hbase.pom.xml
	@rm -rf $(@D)
	$(call copy_jars,$(SERVERS),$(@D)/jars) -DexcludeArtifactIds=servlet-api
	$(call maven,$(SERVERS),copy) -Dartifact=org.apache.hbase:hbase-rest:2.5.3 \
	    -DoutputDirectory=$(abspath $(@D))/old
	@touch $@

$(SERVERS)/hbase/JavaBytes.class: tests/drivers/servers/JavaBytes.java \
    $(SERVERS)/hbase/installed
	$(COMPILE_JAVA)

check-destination/hbase: $(SERVERS)/hbase/JavaBytes.class $(SERVERS)/debian-installed
