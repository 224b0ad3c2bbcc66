# One table of edge values must store the same rows from every language.

.PHONY: check-edges

EDGES := $(BUILD)/tests/bindings/edges

$(EDGES)/send_c: $(EDGES)/send.o $(BUILD)/libsrload.so
	@$(LINK) $< $(USE_LIBRARY) -o $@

$(EDGES)/send_cpp: $(EDGES)/send.17.o $(BUILD)/libsrload.so
	@$(LINK_CXX) -o $@

check-edges: $(EDGES)/send_c $(EDGES)/send_cpp $(PYTHON_BINDING) $(STAGED)
	@$(STANDIN) --sql tests/integration/tables.sql -- $(PYTHON) -m tests.bindings.edges \
	    c=$(EDGES)/send_c cpp=$(EDGES)/send_cpp \
	    python="$(PYTHON_VENV)/bin/python tests/bindings/edges/send.py" \
	    go="$(GO) -C tests/bindings/go run ./edges"
