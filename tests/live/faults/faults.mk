# Writers against a real cluster whose nodes are killed. docs/live-faults.md has the variables.

.PHONY: check-live-faults

FAULT_ROUNDS = 2
FAULT_SEED = 1

check-live-faults: $(BUILD)/libsrload.so
	@LD_LIBRARY_PATH=$(abspath $(BUILD)) $(PYTHON) -m tests.live.faults \
	    --rounds $(FAULT_ROUNDS) --seed $(FAULT_SEED) --logs $(BUILD)/live-faults $(FAULTS)
