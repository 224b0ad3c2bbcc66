# The examples know only the public header. check-package runs the quickstart.

.PHONY: demo

DEMO_PROGRAMS := $(addprefix $(BUILD)/examples/,load_batched load_per_row)

$(DEMO_PROGRAMS): %: %.o $(BUILD)/examples/wiki_edits.o $(BUILD)/libsrload.so
	@$(LINK) $(filter %.o,$^) $(USE_LIBRARY) -lm -o $@

demo: $(DEMO_PROGRAMS)
	@$(if $(DEMO_FE),,$(STANDIN) --sql examples/wiki_edits.sql --) $(PYTHON) examples/demo.py $^
