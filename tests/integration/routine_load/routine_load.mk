# What `srload routine-load` prints, run in a model of the server and parsed by sqlglot. pip
# installs that, so `make check` omits this.

.PHONY: check-routine-load check-routine-load-live

ROUTINE_LOAD_VENV := build/routine-load-venv

$(ROUTINE_LOAD_VENV)/installed: tests/integration/routine_load/requirements.txt
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check --only-binary :all: -r $<
	@touch $@

check-routine-load: $(BUILD)/srload $(ROUTINE_LOAD_VENV)/installed
	@TEST_COMMAND=$(abspath $<) \
	    $(ROUTINE_LOAD_VENV)/bin/python -m unittest discover -q -s tests/integration/routine_load \
	    -t .

# The same jobs on the cluster of SRLOAD_URL and SRLOAD_MYSQL_PORT, with the Kafka of check-cdc.
check-routine-load-live: $(BUILD)/srload $(ROUTINE_LOAD_VENV)/installed $(CDC_PARTS)/jars/installed
	@TEST_COMMAND=$(abspath $<) $(ROUTINE_LOAD_VENV)/bin/python \
	    -m tests.integration.routine_load.replay --parts $(CDC_PARTS) $(ROUTINE_LOAD_ARGS)
