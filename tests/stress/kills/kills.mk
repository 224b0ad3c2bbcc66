# A writer with a spool, killed KILLS times. KILLS_SEED chooses other rows, faults and moments.

.PHONY: check-kills

KILLS = 50
KILLS_SEED = 1

$(BUILD)/tests/stress/kills/test_kills: %: %.o $(call helpers_in,stress/kills) \
    $(call helpers_in,integration) $(call helpers_in,support) $(BUILD)/libsrload.so
	@$(LINK) -Wl,--wrap=_mark_point $(filter %.o,$^) $(USE_LIBRARY) $(CHECK_LIBS) $(DEPS_LIBS) -o $@

check-kills: $(BUILD)/tests/stress/kills/test_kills
	@KILLS=$(KILLS) KILLS_SEED=$(KILLS_SEED) $(STANDIN) --sql tests/integration/tables.sql -- $<

# `srload load`, killed LOAD_KILLS times in mid-run. The long form: make check-load-kills LOAD_KILLS=200

.PHONY: check-load-kills

LOAD_KILLS = 20

check-load-kills: $(BUILD)/srload $(PARQUET_MODULE) \
    $(if $(filter file,$(origin WRITERS_PYTHON)),$(BENCH_PEERS))
	@TEST_COMMAND=$(abspath $<) LOAD_KILLS=$(LOAD_KILLS) KILLS_SEED=$(KILLS_SEED) $(STANDIN) -- \
	    $(WRITERS_PYTHON) -m unittest -q tests.stress.kills.test_load
