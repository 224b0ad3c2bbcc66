# Kills examples/checkpoints.c, and `srload load`, at each of their steps.

.PHONY: check-checkpoints check-resume

$(BUILD)/examples/checkpoints: %: %.o $(BUILD)/libsrload.so
	@$(LINK) $< $(USE_LIBRARY) -o $@

$(BUILD)/tests/integration/checkpoints/killer.so: %.so: %.o
	@$(LINK) -shared $< -ldl -o $@

$(BUILD)/tests/integration/checkpoints/test_checkpoints: %: %.o $(call helpers_in,integration) \
    $(call helpers_in,support) $(BUILD)/libsrload.so
	@$(LINK) $(filter %.o,$^) $(USE_LIBRARY) $(CHECK_LIBS) $(DEPS_LIBS) -o $@

check-checkpoints: $(addprefix $(BUILD)/,tests/integration/checkpoints/test_checkpoints \
    examples/checkpoints tests/integration/checkpoints/killer.so)
	@EXAMPLE=$(word 2,$^) KILLER=$(word 3,$^) $(STANDIN) --sql tests/integration/tables.sql -- $<

check-resume: $(addprefix $(BUILD)/,srload tests/integration/checkpoints/killer.so)
	@TEST_COMMAND=$(abspath $<) KILLER=$(abspath $(word 2,$^)) $(STANDIN) -- \
	    $(PYTHON) -m unittest -q tests.integration.checkpoints.test_resume
