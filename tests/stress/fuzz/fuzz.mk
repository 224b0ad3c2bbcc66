# libFuzzer targets, under ASan and UBSan. `make fuzz/NAME` runs this folder's fuzz_NAME.c, starting
# from seeds/NAME.txt, and `make fuzz` runs them all. An input that fails is left in build/fuzz;
# give its path to build/fuzz/fuzz_NAME to repeat it.

.PHONY: fuzz

FUZZ_SECONDS = 5
# With 0, each run draws a seed of its own.
FUZZ_SEED = 1
FUZZ_CC = clang
FUZZ_BUILD := build/fuzz
FUZZ_FLAGS := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all

FUZZ_NAMES := $(patsubst tests/stress/fuzz/fuzz_%.c,%,$(wildcard tests/stress/fuzz/fuzz_*.c))
FUZZ_OBJECTS := $(patsubst %.c,$(FUZZ_BUILD)/%.o,$(LIB_SOURCES) \
    $(filter-out tests/stress/fuzz/fuzz_%,$(wildcard tests/stress/fuzz/*.c)))

$(FUZZ_BUILD)/%.o: %.c config.mk
	@mkdir -p $(@D)
	@echo "CC $< for fuzzing"
	@$(FUZZ_CC) $(SOURCE_FLAGS) -Itests $(WARNINGS) $(FUZZ_FLAGS) -fsanitize=fuzzer-no-link \
	    -MMD -MP -c $< -o $@

-include $(shell find $(FUZZ_BUILD) -name '*.d' 2>/dev/null)

$(FUZZ_NAMES:%=$(FUZZ_BUILD)/fuzz_%): $(FUZZ_BUILD)/%: $(FUZZ_BUILD)/tests/stress/fuzz/%.o \
    $(FUZZ_OBJECTS)
	@$(FUZZ_CC) $(FUZZ_FLAGS) -fsanitize=fuzzer $^ $(DEPS_LIBS) -o $@

fuzz/%: $(FUZZ_BUILD)/fuzz_%
	@$(PYTHON) tests/stress/fuzz/run.py $< tests/stress/fuzz/seeds/$*.txt $(FUZZ_SECONDS) \
	    $(FUZZ_SEED)

fuzz: $(FUZZ_NAMES:%=fuzz/%)
