# Arrays that the real pyarrow exports, through ctypes. pip installs it, so `make check` omits this.

.PHONY: check-arrow

check-arrow: $(BUILD)/libsrload.so $(ARROW_VENV)/installed
	@TEST_LIBRARY=$(abspath $<) $(STANDIN) --sql tests/integration/tables.sql -- \
	    $(ARROW_VENV)/bin/python -m unittest discover -q -s tests/bindings/arrow -t .
