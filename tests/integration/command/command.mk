# Runs the srload command as a user does. `make check-command TESTS=test_csv` runs one file.

.PHONY: check-command check-man-page

check-command: $(BUILD)/srload check-man-page
	@TEST_COMMAND=$(abspath $<) $(STANDIN) -- \
	    $(PYTHON) -m unittest discover -q -s tests/integration/command -t . \
	    -p '$(or $(TESTS),test_*).py'

$(BUILD)/srload.1: $(BUILD)/srload scripts/write_man_page
	@scripts/write_man_page $< >$@

.PHONY: man-page
man-page: $(BUILD)/srload.1
	cp $< $(MAN_PAGE)

check-man-page: $(BUILD)/srload.1
	@diff -u $(MAN_PAGE) $< || { echo "$(MAN_PAGE) is out of date; run make docs"; exit 1; }

docs: man-page
