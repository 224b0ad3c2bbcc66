# The simulation: the whole library but lib/net/transfer.c, on fibers and a fake clock, against a
# model server. `make check-sim` runs HISTORIES of them from FIRST_SEED, and then the mutants.
# `make sim-replay SEED=7` prints one history's trace.

.PHONY: check-sim sim-histories sim-mutants sim-replay

HISTORIES = 20000
FIRST_SEED = 1

SIM := $(BUILD)/tests/stress/sim
SIM_OBJECTS := $(call helpers_in,stress/sim) $(filter-out %/lib/net/transfer.o,$(LIB_OBJECTS))
SIM_LINK = $(LINK) $(shell sed -n 's/^WRAP.\([a-z_]*\),.*/-Wl,--wrap=\1/p' \
    tests/stress/sim/system.c)

$(SIM)/sim: $(SIM_OBJECTS)
	@$(SIM_LINK) $^ $(DEPS_LIBS) -o $@

sim-histories: $(SIM)/sim
	@$< $(FIRST_SEED) $(HISTORIES)

sim-replay: $(SIM)/sim
	@$< $(SEED)

# A mutant is a patch to one file. Its first line names the complaint that it must draw.
MUTANTS := $(patsubst tests/stress/sim/mutants/%.patch,%, \
    $(wildcard tests/stress/sim/mutants/*.patch))
mutated_in = $(shell sed -n 's/^+++ \(.*\)\.c$$/\1/p' $(1))

$(SIM)/mutant_%: tests/stress/sim/mutants/%.patch $(SIM_OBJECTS)
	@patch --silent --force --fuzz=0 --reject-file=- --output=$@.c $(call mutated_in,$<).c $<
	@$(COMPILE) -w -c $@.c -o $@.o
	@$(SIM_LINK) $@.o $(filter-out $(BUILD)/$(call mutated_in,$<).o,$(SIM_OBJECTS)) \
	    $(DEPS_LIBS) -o $@

sim-mutant/%: $(SIM)/mutant_% tests/stress/sim/mutants/%.patch
	@printf '%s: ' $*; $< 1 20000 | \
	    grep -E "^Seed .*($$(sed -n 's/^Caught by: //p' $(word 2,$^)))" || \
	    { echo "not caught as expected; run $< 1 20000"; exit 1; }

sim-mutants: $(MUTANTS:%=sim-mutant/%)

check-sim: sim-histories sim-mutants
