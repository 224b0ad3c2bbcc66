# `make parquet` builds the module by which the command reads Parquet. It takes Apache Arrow's
# headers and libraries from the pyarrow package: the one in the folder PYARROW, or else one that pip
# installs under build/. From then on `make` keeps the module current, and `make install` has it.

.PHONY: parquet

ARROW_VENV := build/arrow-venv
PARQUET_MODULE := $(BUILD)/libsrload-parquet-$(VERSION).so
# This links to the package's folder.
ARROW := build/pyarrow
# The module finds Arrow's two libraries in this folder beside itself, or in a pyarrow next door.
ARROW_LIBRARIES := srload-arrow

$(ARROW_VENV)/installed: tools/srload/parquet/requirements.txt
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || scripts/deps python3-venv
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check --only-binary :all: -r $<
	@touch $@

ifneq ($(or $(PYARROW),$(if $(wildcard $(ARROW_VENV)/installed),,$(realpath $(ARROW)))),)
$(ARROW)-linked: $(wildcard $(addsuffix /libarrow.so.*,$(PYARROW)))
	@mkdir -p $(@D) && ln -sfn $(realpath $(or $(PYARROW),$(ARROW))) $(ARROW) && touch $@
else
$(ARROW)-linked: $(ARROW_VENV)/installed
	@ln -sfn $$(cd $(@D) && echo arrow-venv/lib/python*/site-packages/pyarrow) $(ARROW) && touch $@
endif

PARQUET_FLAGS = -std=c++20 -isystem $(ARROW)/include $(DEPS_CFLAGS) $(CPPFLAGS)
PARQUET_SOURCE := tools/srload/parquet/module.cpp

$(PARQUET_SOURCE:%.cpp=$(BUILD)/%.o): $(PARQUET_SOURCE) $(ARROW)-linked config.mk
	@mkdir -p $(@D)
	@echo "CXX $<"
	@$(CXX) $(PARQUET_FLAGS) -Wall -Wextra $(if $(WERROR),-Werror) $(SANITIZER_FLAGS) -O1 \
	    $(CXXFLAGS) -fPIC -fvisibility=hidden -MMD -MP -c $< -o $@

$(PARQUET_MODULE): $(PARQUET_SOURCE:%.cpp=$(BUILD)/%.o)
	@echo "LD $@"
	@rm -rf $(@D)/$(ARROW_LIBRARIES) && mkdir $(@D)/$(ARROW_LIBRARIES)
	@ln -sr $(ARROW)/libarrow.so.* $(ARROW)/libparquet.so.* $(@D)/$(ARROW_LIBRARIES)
	@$(CXX) $(SANITIZER_FLAGS) $(LDFLAGS) -shared $(if $(SANITIZE),,-z defs) \
	    -Wl,--as-needed,-rpath,'$$ORIGIN/$(ARROW_LIBRARIES):$$ORIGIN/../pyarrow' \
	    $< $(@D)/$(ARROW_LIBRARIES)/* $(DEPS_LIBS) -o $@

parquet: all $(PARQUET_MODULE)

HAS_PARQUET := $(or $(wildcard $(PARQUET_MODULE)),$(filter parquet,$(MAKECMDGOALS)))
modules: $(if $(HAS_PARQUET),$(PARQUET_MODULE))

# The analyzer would double the time, most of it within Arrow's headers.
tidy/$(PARQUET_SOURCE): $(ARROW)-linked
	@clang-tidy --quiet --checks='-clang-analyzer-*' $(PARQUET_SOURCE) -- $(PARQUET_FLAGS)
