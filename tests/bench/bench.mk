# `make bench BENCH_ARGS=--help` lists the options and the contenders.

.PHONY: bench bench-scale bench-compression bench-debezium bench-server check-bench

BENCH := $(BUILD)/tests/bench/bench
BENCH_OTHERS := $(BENCH)-scale $(BENCH)-compression $(BENCH)-debezium $(BENCH)-server
BENCH_PARTS := $(filter-out %/main.o,$(call helpers_in,bench)) $(BUILD)/examples/wiki_edits.o \
    $(BUILD)/libsrload.so

$(BUILD)/tests/bench/%.o tidy/tests/bench/%: SOURCE_FLAGS += -Iexamples

$(BENCH): $(BUILD)/tests/bench/main.o $(BENCH_PARTS)
	@$(LINK) $(filter %.o,$^) $(USE_LIBRARY) $(DEPS_LIBS) -o $@

$(BENCH_OTHERS): $(BENCH)-%: $(BUILD)/tests/bench/%/main.o $(BENCH_PARTS)
	@$(LINK) $(filter %.o,$^) $(USE_LIBRARY) $(DEPS_LIBS) -o $@

bench bench-scale bench-compression bench-debezium bench-server: %: $(BUILD)/tests/bench/%
	@$< $(BENCH_ARGS)

# Figures from so short a run mean nothing, but its totals do. The second fills a JSON body.
check-bench: $(BENCH) $(BENCH_OTHERS)
	@$(BENCH) --rows 20000 --repeats 1 >/dev/null
	@$(BENCH) --rows 200000 --repeats 1 ceiling-json typed-json arrow-json >/dev/null
	@$(BENCH)-scale --rows 1000 --repeats 1 >/dev/null
	@$(BENCH)-compression --rows 5000 --repeats 1 >/dev/null
	@$(BENCH)-debezium --rows 5000 --repeats 1 >/dev/null
	@echo | $(BENCH)-server | grep -qx '0 rows 0 bytes 0 loads'
	@echo "Every row of the benchmark arrived."
