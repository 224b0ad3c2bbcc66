# The Python binding. pip installs its tools, so `make check` omits this.
# PYTHONS="python3.9 python3.13" also tries both builds on those interpreters.

.PHONY: check-python lint-python

PYTHON_VENV := build/python-venv
PYTHON_BINDING := $(PYTHON_VENV)/srload-installed
PYTHON_SOURCES := $(wildcard $(addprefix bindings/python/,*.py *.toml *.in *.md native/* \
    src/srload/*.py*) include/*.h lib/*.map) \
    $(shell find lib -name '*.[ch]' -o -name package) \
    bindings/python/src/srload/py.typed
PIP_INSTALL := $(PYTHON_VENV)/bin/pip install --quiet --disable-pip-version-check --no-compile

$(PYTHON_VENV)/installed: tests/bindings/python/requirements.txt
	$(PYTHON) -m venv $(@D)
	$(PIP_INSTALL) --only-binary :all: -r $<
	@touch $@

# From a copy, since pip builds in the tree that it is given.
$(PYTHON_BINDING): $(PYTHON_VENV)/installed $(PYTHON_SOURCES)
	@rm -rf build/python-source && mkdir build/python-source
	@cp --parents $(PYTHON_SOURCES) build/python-source
	$(PIP_INSTALL) --force-reinstall build/python-source/bindings/python
	@touch $@

check-python: $(PYTHON_BINDING)
	@TEST_PYTHONS="$(PYTHONS)" $(STANDIN) --sql tests/integration/tables.sql -- \
	    $(PYTHON_VENV)/bin/python -X dev -m unittest discover -q -s tests/bindings/python -t .

NATIVE_FILES := $(wildcard bindings/python/native/*.[ch])
NATIVE_FLAGS = $(SOURCE_FLAGS) \
    -isystem $(shell $(PYTHON) -c 'import sysconfig; print(sysconfig.get_path("include"))')

# Not -pedantic: Python's table of slots holds functions as void pointers. stubtest is of mypy's
# own environment, so it is shown the installed package alone.
lint-python: $(PYTHON_BINDING)
	clang-format --dry-run --Werror $(NATIVE_FILES)
	for abi in -UPy_LIMITED_API -DPy_LIMITED_API=0x03090000; do \
	    $(CC) $(NATIVE_FLAGS) $$abi $(filter-out -pedantic,$(WARNINGS)) -Werror -fsyntax-only \
	        $(filter %.c,$(NATIVE_FILES)) || exit; \
	done
	clang-tidy --quiet --header-filter=bindings/ $(filter %.c,$(NATIVE_FILES)) -- $(NATIVE_FLAGS)
	mypy bindings/python/src/srload examples/python
	@mkdir -p build/python-stubtest
	@ln -sfn $(abspath $(PYTHON_VENV))/lib/python3.*/site-packages/srload build/python-stubtest/
	cd build/python-stubtest && MYPYPATH=. PYTHONPATH=. stubtest srload._native
