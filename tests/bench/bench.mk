# The C parts of the benchmark; compare/compare.mk has `make bench`.

.PHONY: bench-scale bench-compression bench-debezium bench-server check-bench

BENCH := $(BUILD)/tests/bench/bench
BENCH_PROGRAMS := $(addprefix $(BENCH)-,c sample server scale compression debezium)
BENCH_PARTS := $(call helpers_in,bench) $(BUILD)/examples/wiki_edits.o $(BUILD)/libsrload.so

$(BUILD)/tests/bench/%.o tidy/tests/bench/%: SOURCE_FLAGS += -Iexamples

$(BENCH_PROGRAMS): $(BENCH)-%: $(BUILD)/tests/bench/%/main.o $(BENCH_PARTS)
	@$(LINK) $(filter %.o,$^) $(USE_LIBRARY) $(DEPS_LIBS) -o $@

bench-scale bench-compression bench-debezium bench-server: %: $(BUILD)/tests/bench/%
	@$< $(BENCH_ARGS)

# Figures from so short a run mean nothing, but its totals do.
check-bench: $(BENCH_PROGRAMS)
	@$(BENCH)-scale --rows 1000 --repeats 1 >/dev/null
	@$(BENCH)-compression --rows 5000 --repeats 1 >/dev/null
	@$(BENCH)-debezium --rows 5000 --repeats 1 >/dev/null
	@echo | $(BENCH)-server | grep -qx '0 rows 0 bytes 0 loads'
	@echo "Every row of the benchmark arrived."
