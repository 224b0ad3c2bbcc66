# One conformance suite for every destination, and each one's own tests, on real servers.
# `make check-destination/clickhouse` runs one; TESTS=NAME picks tests by a part of their names.
# It needs Debian's nginx and clickhouse-server, pip and micromamba, so `make check` has only those
# that need none.

.PHONY: check-old-clickhouse check-destinations bench-destinations check-without-drivers

SERVERS := build/servers
SERVERS_PYTHON := $(SERVERS)/venv/bin/python
LIGHT_STORES := starrocks console
STORES := opensearch chdb oldchdb clickhouse http $(LIGHT_STORES)

$(SERVERS)/venv/installed: tests/drivers/requirements.txt
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check --no-compile --only-binary :all: -r $<
	@touch $@

$(SERVERS)/old-chdb/installed: $(SERVERS)/venv/installed
	$(SERVERS)/venv/bin/pip install --quiet --disable-pip-version-check --no-compile --no-deps \
	    --only-binary :all: --upgrade --target $(@D) chdb==3.7.2
	@touch $@

$(SERVERS)/opensearch/installed:
	@rm -rf $(@D)
	micromamba create --quiet --yes --root-prefix $(abspath $(SERVERS))/mamba \
	    --prefix $(abspath $(@D)) --override-channels --channel conda-forge opensearch=3.5.0
	@touch $@

$(SERVERS)/debian-installed:
	scripts/deps nginx-light clickhouse-server
	@mkdir -p $(@D) && touch $@

check-destination/opensearch: $(SERVERS)/opensearch/installed
check-destination/chdb: $(SERVERS)/venv/installed
check-destination/oldchdb: $(SERVERS)/old-chdb/installed
check-destination/oldchdb: TESTS = test_clickhouse_releases
check-destination/clickhouse check-destination/http: $(SERVERS)/debian-installed

$(BUILD)/tests/drivers/starve $(BUILD)/tests/drivers/supported_options: %: %.o $(LIB_OBJECTS)
	@$(LINK) -Wl,-rpath,'$$ORIGIN/../..' $^ $(DEPS_LIBS) -o $@

$(BUILD)/tests/drivers/stall: %: %.o $(BUILD)/libsrload.so
	@$(LINK) -rdynamic $< $(USE_LIBRARY) -o $@

include $(wildcard tests/drivers/stores/*.mk)

$(STORES:%=check-destination/%): check-destination/%: $(BUILD)/libsrload.so $(BUILD)/srload \
    modules $(addprefix $(BUILD)/tests/drivers/,starve stall supported_options)
	@TEST_BUILD=$(abspath $(BUILD)) $(if $(filter starrocks,$*),$(STANDIN) --) \
	    $(if $(SANITIZE),$(PRELOAD_SANITIZER)) $(PYTHON) -m tests.drivers $* $(TESTS)

PRELOAD_SANITIZER = env ASAN_OPTIONS=detect_leaks=0 LD_PRELOAD=$$($(CC) -print-file-name=libasan.so)

# ClickHouse 25.8 otherwise runs only the tests whose result depends on the release.
check-old-clickhouse:
	+@$(MAKE) check-destination/oldchdb TESTS=

check-destinations: $(STORES:%=check-destination/%)

bench-destinations: build/python-venv/srload-installed $(SERVERS)/debian-installed \
    $(SERVERS)/venv/installed $(SERVERS)/opensearch/installed
	@ln -sfn $(abspath build)/python-venv/lib/python3.*/site-packages/srload \
	    $(SERVERS)/venv/lib/python3.*/site-packages/
	@$(SERVERS_PYTHON) -m tests.drivers.bench $(BENCH_ARGS)

check-without-drivers: configure
	+@tests/drivers/without_drivers
