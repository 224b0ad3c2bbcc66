# `make check-live-schema SRLOAD_URL=FE:8030 SRLOAD_MYSQL_PORT=9030` has a real FE create every table
# of the tests for `srload schema`. It needs the client mysql, and renews the database
# srload_new_tables.

.PHONY: check-live-schema

check-command check-parquet: modules

# A sanitizer ignores the run path by which the command finds its modules.
ifdef SANITIZE
check-command: export LD_LIBRARY_PATH := $(abspath $(BUILD))
endif

check-live-schema: $(BUILD)/srload modules
	@TEST_LIVE=1 TEST_COMMAND=$(abspath $<) $(STANDIN) -- $(PYTHON) -m unittest -q \
	    $(addprefix tests.integration.command.test_schema,.Schema _random _create.Creating)
