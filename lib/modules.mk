# The modules that configure has found, each as DRIVER/NAME:PACKAGE. See lib/base/os/module.h.

LIB_HEADERS := $(sort include/srload.h $(wildcard lib/*/*.h lib/*/*/*.h))

$(BUILD)/lib/base/os/module.o: $(LIB_HEADERS)
%/lib/base/os/module.o %/lib/base/os/module.c: SOURCE_FLAGS += \
    -DSRL_SOURCE_ID='"$(firstword $(shell cat $(LIB_HEADERS) | sha256sum))"'

# A module takes from this only the objects that it uses.
$(BUILD)/internals.a: $(LIB_OBJECTS)
	@rm -f $@ && $(AR) qcs $@ $^

module_folder = lib/drivers/$(subst /,/modules/,$(1))

define module
MODULE_FILES += $(BUILD)/libsrload-$(notdir $(1))-$(VERSION).so
MODULE_SOURCES += $(wildcard $(call module_folder,$(1))/*.c)
$(BUILD)/$(call module_folder,$(1))/%.o \
    $(addsuffix /$(call module_folder,$(1))/%,tidy aarch64): SOURCE_FLAGS += \
    $$(patsubst -I%,-isystem %,$$(shell $(PKG_CONFIG) --cflags $(2)))
$(BUILD)/libsrload-$(notdir $(1))-$(VERSION).so: \
    $(patsubst %.c,$(BUILD)/%.o,$(wildcard $(call module_folder,$(1))/*.c)) $(BUILD)/internals.a
	@echo "LD $$@"
	@$$(LINK) -shared -Wl,--version-script=lib/module.map,--as-needed $(if $(SANITIZE),,-z defs) \
	    $$^ $$(shell $(PKG_CONFIG) --libs $(2)) $$(DEPS_LIBS) -o $$@
endef
$(foreach found,$(MODULES),\
    $(eval $(call module,$(firstword $(subst :, ,$(found))),$(lastword $(subst :, ,$(found))))))

modules: $(MODULE_FILES)
