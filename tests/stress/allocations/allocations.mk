# Fails each allocation in turn. Always under ASan, which is what finds the leaks.

.PHONY: check-allocations

$(BUILD)/tests/stress/allocations/test_allocations: %: %.o \
    $(call helpers_in,stress/allocations) $(call helpers_in,integration) \
    $(call helpers_in,support) $(LIB_OBJECTS)
	@$(LINK) $^ $(CHECK_LIBS) $(DEPS_LIBS) -o $@

run/stress/allocations/%: $(BUILD)/tests/stress/allocations/%
	@$(STANDIN) --sql tests/stress/allocations/tables.sql -- $<

check-allocations:
	@$(MAKE) run/stress/allocations/test_allocations SANITIZE=address,undefined
