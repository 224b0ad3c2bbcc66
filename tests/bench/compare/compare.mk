# `make bench` compares libsrload with its peers, and `BENCH_ARGS=--help` lists the options.
# It needs Python's development files, Go, Java 17 and Maven.

.PHONY: bench check-bench-peers

BENCH_PEERS := build/python-venv/peers-installed

$(BENCH_PEERS): tests/bench/compare/requirements.txt build/python-venv/srload-installed
	$(PIP_INSTALL) --only-binary :all: -r $<
	@touch $@

COMPARE = $(PYTHON_VENV)/bin/python -m tests.bench.compare $(dir $(BENCH))

bench check-bench-peers: $(BENCH_PEERS) $(BUILD)/srload $(addprefix $(BENCH)-,c sample server) \
    $(PARQUET_MODULE) build/tests/bench/java/Sdk.class

bench:
	@$(COMPARE) $(BENCH_ARGS)

# Figures from so short a run mean nothing, but its totals do.
check-bench-peers:
	@$(COMPARE) --scale 0.002 --repeats 1 >/dev/null
