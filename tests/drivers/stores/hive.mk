# Hive's SerDe, its standalone metastore and a small HDFS. They need Java 17 and Maven.

STORES += hive webhdfs metastore
HIVE_CHECKS := check-destination/hive check-destination/webhdfs check-destination/metastore
HADOOP := $(SERVERS)/hadoop
METASTORE := $(SERVERS)/metastore

$(HADOOP)/jars/installed: tests/drivers/servers/hadoop/pom.xml
	@rm -rf $(@D)
	$(call copy_jars,$(HADOOP),$(@D))
	@touch $@

$(HADOOP)/Reader.class: $(wildcard tests/drivers/servers/hadoop/*.java) $(HADOOP)/jars/installed
	$(COMPILE_JAVA)

$(METASTORE)/jars/installed: tests/drivers/servers/metastore/pom.xml $(HADOOP)/jars/installed
	@rm -rf $(@D)
	$(call copy_jars,$(HADOOP),$(@D))
	@ln $(HADOOP)/jars/hadoop-client-* $(@D)
	@touch $@

$(METASTORE)/Metastore.class: tests/drivers/servers/metastore/Metastore.java \
    $(METASTORE)/jars/installed
	$(COMPILE_JAVA)

check-destination/metastore: $(METASTORE)/Metastore.class

$(SERVERS)/lzo-installed:
	scripts/deps lzop liblzo2-dev
	@mkdir -p $(@D) && touch $@

$(HIVE_CHECKS): $(HADOOP)/Reader.class $(SERVERS)/lzo-installed

# Without --with-lzo, the tests get a module of their own, where nothing installs or finds it.
ifeq ($(filter hive/lzo:%,$(MODULES)),)
TEST_LZO := $(BUILD)/tests/drivers/libsrload-lzo-$(VERSION).so
$(eval $(subst MODULE_FILES,TEST_MODULES,$(subst $(BUILD)/$(notdir $(TEST_LZO)),$(TEST_LZO),\
    $(call module,hive/lzo,lzo2))))
$(TEST_LZO): | $(BUILD)/tests/drivers/starve
$(BUILD)/lib/drivers/hive/modules/lzo/lzo.o aarch64/lib/drivers/hive/modules/lzo/lzo.c: | \
    $(SERVERS)/lzo-installed
$(HIVE_CHECKS): $(TEST_LZO)
$(HIVE_CHECKS): private export LD_LIBRARY_PATH := $(abspath $(dir $(TEST_LZO)))
endif
