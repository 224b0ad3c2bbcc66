# The C++ header, against the stand-in. check-package compiles it as its users do.

.PHONY: check-cpp bench-cpp

CXX_SOURCE_FLAGS = $(filter-out -std=% -D_GNU_SOURCE,$(SOURCE_FLAGS)) -Ibindings/cpp -Iexamples
CXX_WARNINGS := $(filter-out %-prototypes,$(WARNINGS))
LINK_CXX = $(CXX) $(SANITIZER_FLAGS) $(CFLAGS) $(LDFLAGS) $(filter %.o,$^) $(USE_LIBRARY)

define cxx_standard
$$(BUILD)/%.$(1).o: %.cpp config.mk
	@mkdir -p $$(@D)
	@echo "CXX $$< as C++$(1)"
	@$$(CXX) -std=c++$(1) $$(CXX_SOURCE_FLAGS) $$(CXX_WARNINGS) $$(SANITIZER_FLAGS) $$(CFLAGS) \
	    -MMD -MP -c $$< -o $$@
endef
$(foreach year,17 20,$(eval $(call cxx_standard,$(year))))

CPP_TESTS := test_sink.17 test_values.17 test_values.20

$(CPP_TESTS:%=$(BUILD)/tests/bindings/cpp/%): %: %.o $(call helpers_in,support) \
    $(BUILD)/libsrload.so
	@$(LINK_CXX) $(CHECK_LIBS) $(DEPS_LIBS) -o $@

run/bindings/cpp/%: $(BUILD)/tests/bindings/cpp/%
	@$(STANDIN) --sql tests/integration/tables.sql -- $<

$(BUILD)/tests/bindings/cpp/bench: %: %.17.o $(BENCH_PARTS)
	@$(LINK_CXX) $(DEPS_LIBS) -o $@

bench-cpp: $(BUILD)/tests/bindings/cpp/bench
	@$< $(BENCH_ARGS)

check-cpp: $(BUILD)/tests/bindings/cpp/bench $(CPP_TESTS:%=run/bindings/cpp/%)
	@$< 1000 >/dev/null

tidy/%.cpp: %.cpp
	@clang-tidy --quiet $< -- -std=c++17 $(CXX_SOURCE_FLAGS) -Itests
