# The tests, the linters and the generated page. Each test_*.c is a program of its own:
# `make run/integration/test_flush` runs one, and CK_RUN_CASE picks a case within it.

.PHONY: check check-c check-standin check-docs check-live docs lint

PYTHON = python3
STANDIN = $(PYTHON) -m tools.standin --port 0
CHECK_LIBS = $(shell $(PKG_CONFIG) --libs check)

# No test keeps the state of a load in the home directory.
export XDG_STATE_HOME := $(abspath $(BUILD))/state

# For the modules: a program with the library's objects has no run path, and sanitizers ignore it.
run/% check-destination/%: export LD_LIBRARY_PATH := $(abspath $(BUILD))

# Links a program as users do, against the shared library.
USE_LIBRARY = -L$(BUILD) -lsrload -Wl,-rpath,$(abspath $(BUILD))

# Recipes for the tests in Java. `maven` runs a goal of the dependency plugin on the rule's pom, with
# its downloads under $(1). `copy_jars` puts all that the pom needs in the folder $(2).
maven = mvn --quiet --batch-mode --file $< -Dmaven.repo.local=$(abspath $(1))/maven \
    org.apache.maven.plugins:maven-dependency-plugin:3.8.1:$(2)
copy_jars = $(call maven,$(1),copy-dependencies) -DincludeScope=runtime \
    -DoutputDirectory=$(abspath $(2))
COMPILE_JAVA = javac -proc:none -Xlint:all,-path,-classfile -Werror -cp '$(@D)/jars/*' -d $(@D) \
    $(filter %.java,$^)

programs_in = $(patsubst tests/%.c,%,$(wildcard tests/$(1)/test_*.c))
helpers_in = $(patsubst %.c,$(BUILD)/%.o,$(filter-out tests/$(1)/test_%,$(wildcard tests/$(1)/*.c)))

$(BUILD)/tests/%.o: SOURCE_FLAGS += -Itests $(shell $(PKG_CONFIG) --cflags check)

# Unit tests reach inside the library. The others know only its header.
$(addprefix $(BUILD)/tests/,$(call programs_in,unit)): %: %.o $(call helpers_in,unit) \
    $(BUILD)/tests/support/main.o $(LIB_OBJECTS)
	@$(LINK) $^ $(CHECK_LIBS) $(DEPS_LIBS) -o $@

define public_suite
$$(addprefix $$(BUILD)/tests/,$$(call programs_in,$(1))): %: %.o $$(call helpers_in,$(1)) \
    $$(call helpers_in,support) $$(BUILD)/libsrload.so
	@$$(LINK) $$(filter %.o,$$^) $$(USE_LIBRARY) $$(CHECK_LIBS) $$(DEPS_LIBS) -o $$@
endef
$(foreach suite,integration live,$(eval $(call public_suite,$(suite))))

$(BUILD)/tests/server.pem:
	@mkdir -p $(@D)
	@openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 3650 \
	    -subj /CN=stand-in -addext subjectAltName=IP:127.0.0.1 -keyout $@ -out $@ 2>/dev/null

# A locale whose decimal point is a comma.
$(BUILD)/tests/locales/de_DE.UTF-8:
	@mkdir -p $(@D)
	@localedef -i de_DE -f UTF-8 $@

run/unit/%: $(BUILD)/tests/unit/% $(BUILD)/tests/locales/de_DE.UTF-8
	@TEST_LOCALES=$(abspath $(BUILD))/tests/locales $<

run/integration/%: $(BUILD)/tests/integration/% $(BUILD)/tests/server.pem
	@TEST_CERTIFICATE=$(word 2,$^) $(STANDIN) --sql tests/integration/tables.sql \
	    --tls-cert $(word 2,$^) --tls-key $(word 2,$^) -- $<

run/live/%: $(BUILD)/tests/live/%
	@$(STANDIN) --sql tests/live/tables.sql -- $<

check-c: $(addprefix run/,$(foreach suite,unit integration live,$(call programs_in,$(suite))))

check-standin:
	@$(PYTHON) -m unittest discover -q -s tests/standin -t .

check-live: $(addprefix $(BUILD)/tests/,$(call programs_in,live))
	@tests/live/report $^

GENERATED_PAGES := options.md guarantees.md

$(BUILD)/scripts/write_options: %: %.o $(LIB_OBJECTS)
	@$(LINK) $^ $(DEPS_LIBS) -o $@

$(GENERATED_PAGES:%=$(BUILD)/%): $(BUILD)/%.md: $(BUILD)/scripts/write_options
	@$< $* >$@

docs: $(GENERATED_PAGES:%=$(BUILD)/%)
	cp $(filter %.md,$^) docs

check-docs: $(GENERATED_PAGES:%=$(BUILD)/%)
	@for page in $(GENERATED_PAGES); do diff -u docs/$$page $(BUILD)/$$page || \
	    { echo "docs/$$page is out of date; run make docs"; exit 1; }; done

.PHONY: check-layers check-all check-slow

check-layers: $(LIB_OBJECTS) $(COMMAND_SOURCES:%.c=$(BUILD)/%.o)
	@TEST_OBJECTS="$^" $(PYTHON) -m unittest -q tests.unit.test_layers

# What to run before a commit. Most of these tests wait for timers, so several run at once.
QUICK_CHECKS = check-c check-layers check-docs check-command check-destination/console
QUICK_JOBS = $(shell echo $$((2 * $$(nproc))))

check: all
	@$(MAKE) -j$(QUICK_JOBS) $(QUICK_CHECKS)
	@echo "All tests passed."

check-all: check
	@$(MAKE) check-slow

# Everything else that needs no StarRocks cluster. The lines run in turn, since the servers of one
# would starve the timed tests of another.
check-slow:
	$(MAKE) check-standin check-recordings check-checkpoints check-resume check-consume check-cpp check-bench
	$(MAKE) check-package check-abi check-consumers
	$(MAKE) check-python check-go
	$(MAKE) check-edges check-routine-load check-arrow check-bench-peers check-parquet
	$(MAKE) check-cdc
	$(MAKE) check-destinations check-without-drivers
	$(MAKE) check-c SANITIZE=address,undefined
	$(MAKE) check-proxy check-sim check-kills check-load-kills
	$(MAKE) check-allocations check-threads check-portable fuzz

.PHONY: coverage
coverage:
	@mkdir -p build/coverage && find build/coverage -name '*.gcda' -delete
	@$(MAKE) COVERAGE=1 check-destinations check-c
	gcovr --root . --filter lib/ --fail-under-line 90 build/coverage/lib

# The library must compile for aarch64; and its unit tests run here as they would there.
.PHONY: check-portable
check-portable: $(addprefix aarch64/,$(LIB_SOURCES) $(MODULE_SOURCES))
	@$(MAKE) PORTABLE=1 $(addprefix run/,$(call programs_in,unit))

aarch64/%: %
	@aarch64-linux-gnu-gcc $(SOURCE_FLAGS:-I/%=-idirafter /%) -idirafter /usr/include $(WARNINGS) \
	    -O2 -c $< -o /dev/null

C_FILES = $(shell find bindings/cpp examples include lib scripts tests tools \
    -regex '.*\.[ch]\(pp\)?')

lint: $(addprefix tidy/,$(filter %.c %.cpp,$(C_FILES)))
	clang-format --dry-run --Werror $(C_FILES)
	ruff check -q . && ruff format -q --check . && mypy

tidy/%: %
	@clang-tidy --quiet $< -- $(SOURCE_FLAGS) -Itests

# The last uses the variables of the bindings' files.
include $(sort $(wildcard tests/*/*.mk)) \
    $(filter-out tests/drivers/% %/edges.mk,$(sort $(wildcard tests/*/*/*.mk))) \
    examples/examples.mk tests/bindings/edges/edges.mk
