# What real clusters answered. record-live takes the variables of check-live, and replaces the
# recording of that cluster's release.

.PHONY: check-recordings record-live

check-recordings:
	@$(PYTHON) -m unittest discover -q -s tests/live/recordings -t .

record-live: $(addprefix $(BUILD)/tests/,$(call programs_in,live))
	@$(PYTHON) -m tests.live.recordings.record $^
