# Kills examples/checkpoints.c at each of its steps.

.PHONY: check-checkpoints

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
