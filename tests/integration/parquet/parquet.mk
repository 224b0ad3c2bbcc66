# Loads Parquet files that pyarrow, polars, pandas and DuckDB write. pip installs those, as the
# benchmark's peers, so `make check` omits this. `make check-parquet TESTS=test_types` runs one file.

.PHONY: check-parquet

# This may name a Python that already has the four.
WRITERS_PYTHON = $(PYTHON_VENV)/bin/python

# Sanitizers ignore the command's run path.
check-parquet: export LD_LIBRARY_PATH := $(abspath $(BUILD))
check-parquet: $(BUILD)/srload $(PARQUET_MODULE) \
    $(if $(filter file,$(origin WRITERS_PYTHON)),$(BENCH_PEERS))
	@TEST_COMMAND=$(abspath $<) $(STANDIN) -- \
	    $(WRITERS_PYTHON) -m unittest discover -q -s tests/integration/parquet -t . \
	    -p '$(or $(TESTS),test_*).py'
