# check-abi needs abigail-tools. record-abi puts what has been added under its guard.

.PHONY: check-abi record-abi

check-abi: $(BUILD)/libsrload.so
	@$(PYTHON) -m tests.packaging.abi.guard $<
	@$(PYTHON) -m unittest discover -q -s tests/packaging/abi -t .

record-abi: $(BUILD)/libsrload.so
	@$(PYTHON) -m tests.packaging.abi.guard $< --record
