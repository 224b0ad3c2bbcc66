# The SQL destination's stores. MySQL proper is a large download, so it runs only by name:
# `make check-destination/mysql`. `make bench-sql` measures plain inserts beside psql's \copy.

.PHONY: bench-sql

STORES += postgresql mariadb sqlite
SQL_PYTHON := $(SERVERS)/sql-venv/bin/python
SQL_CHECKS := $(addprefix check-destination/,postgresql mariadb mysql)

$(SERVERS)/sql-venv/installed: tests/drivers/servers/sql_requirements.txt
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check --only-binary :all: -r $<
	@touch $@

$(SERVERS)/sql-debian-installed: tests/drivers/stores/sql.mk
	scripts/deps postgresql pgbouncer mariadb-server libsqliteodbc odbc-postgresql
	@mkdir -p $(@D) && touch $@

check-destination/sqlite: $(SERVERS)/sql-debian-installed
$(SQL_CHECKS) bench-sql: $(SERVERS)/sql-debian-installed $(SERVERS)/sql-venv/installed
$(SQL_CHECKS): $(BUILD)/examples/checkpoints $(BUILD)/tests/integration/checkpoints/killer.so
$(SQL_CHECKS): private PYTHON := $(SQL_PYTHON)

check-destination/mysql: build/cdc/mysql/installed $(BUILD)/srload modules \
    $(BUILD)/tests/drivers/starve $(BUILD)/tests/drivers/stall
	@ln -sfn $(abspath build/cdc/mysql) $(SERVERS)/mysql
	@TEST_BUILD=$(abspath $(BUILD)) $(PYTHON) -m tests.drivers mysql $(TESTS)

$(BUILD)/tests/drivers/bench_sql.o tidy/tests/drivers/bench_sql.c: SOURCE_FLAGS += -Iexamples

$(BUILD)/tests/drivers/bench_sql: %: %.o $(BUILD)/examples/wiki_edits.o $(BUILD)/libsrload.so
	@$(LINK) $(filter %.o,$^) $(USE_LIBRARY) -lm -o $@

bench-sql: $(BUILD)/tests/drivers/bench_sql modules
	@TEST_BUILD=$(abspath $(BUILD)) $(SQL_PYTHON) -m tests.drivers.bench_sql $(BENCH_ARGS)
