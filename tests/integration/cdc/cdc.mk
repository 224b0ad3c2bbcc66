# `srload consume` against librdkafka's mock cluster. CONSUME_KILLS=30 makes its random kills more.

.PHONY: check-consume

check-consume: $(BUILD)/srload
	@TEST_COMMAND=$(abspath $<) $(STANDIN) -- $(PYTHON) -m tests.integration.cdc.quick

# MySQL and PostgreSQL, through Debezium, Kafka and `srload consume`, into the stand-in; or, with
# SRLOAD_URL and SRLOAD_MYSQL_PORT, into a real cluster, there by Routine Load jobs too.
# It needs Java 17, Maven, micromamba and Debian's PostgreSQL, so `make check` omits it.
# The long form: make check-cdc CDC_CHANGES=100000 CDC_KILLS=10

.PHONY: check-cdc

CDC_CHANGES = 5000
CDC_KILLS = 2
CDC_PARTS := build/cdc

$(CDC_PARTS)/Relay.class: tests/integration/cdc/Relay.java $(CDC_PARTS)/jars/installed
	$(COMPILE_JAVA)

$(CDC_PARTS)/jars/installed: tests/integration/cdc/pom.xml
	@rm -rf $(@D)
	$(call copy_jars,$(CDC_PARTS),$(@D))
	@touch $@

$(CDC_PARTS)/mysql/installed:
	@rm -rf $(@D)
	micromamba create --quiet --yes --root-prefix $(abspath $(CDC_PARTS))/mamba \
	    --prefix $(abspath $(@D)) --override-channels --channel conda-forge mysql-server=8.4.2
	@touch $@

$(CDC_PARTS)/venv/installed: tests/integration/cdc/requirements.txt
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check --only-binary :all: -r $<
	@touch $@

check-cdc: $(addprefix $(CDC_PARTS)/,Relay.class mysql/installed venv/installed) $(BUILD)/srload
	@$(if $(SRLOAD_URL),,$(STANDIN) --) $(CDC_PARTS)/venv/bin/python -m tests.integration.cdc \
	    --parts $(CDC_PARTS) --command $(BUILD)/srload --changes $(CDC_CHANGES) \
	    --kills $(CDC_KILLS) $(CDC_ARGS)
