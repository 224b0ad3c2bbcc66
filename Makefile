# make            the libraries and the command  make check       the tests
# make deps       install what is missing        make check-live  try a real cluster
# make install    honours prefix and DESTDIR     make bench       the benchmark
# make demo       a million rows, end to end     make lint        formatters and linters
# make dist       a tarball without autoconf     make docs        rewrite the generated pages
# make parquet    the module that reads Parquet
#
# SANITIZE=address,undefined builds in a directory of its own; WERROR=1 makes warnings fatal.

.DELETE_ON_ERROR:
.SECONDARY:
.SUFFIXES:
MAKEFLAGS += --no-print-directory

# These two change what the other goals find, so they finish first, under -j too.
FIRST := $(filter deps clean,$(MAKECMDGOALS))
ifneq ($(FIRST),)

REST := $(filter-out deps clean,$(MAKECMDGOALS))
.PHONY: $(MAKECMDGOALS) rest

deps:
	@scripts/deps

clean:
	rm -rf build config.mk config.log config.status autom4te.cache

$(REST): rest
	@:
rest: $(FIRST)
	@$(MAKE) $(REST)

else

.PHONY: all modules install uninstall dist
all:

include config.mk

configure: configure.ac lib/drivers/registry.h $(wildcard lib/drivers/*/modules/*/package)
	autoconf --force

config.mk: configure config.mk.in include/srload.h
	if [ -x config.status ]; then ./config.status --recheck --quiet && ./config.status --quiet; \
	else ./configure --quiet; fi

comma := ,
BUILD := build$(if $(SANITIZE),/$(subst $(comma),-,$(SANITIZE)))$(if $(COVERAGE),/coverage)
BUILD := $(BUILD)$(if $(PORTABLE),/portable)
SONAME := libsrload.so.1

WARNINGS := -Wall -Wextra -pedantic -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 \
    $(if $(WERROR),-Werror)
SANITIZER_FLAGS := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all)
ifdef COVERAGE
override CFLAGS += -O0 --coverage -fprofile-update=atomic
endif
ifdef PORTABLE
override CFLAGS += -U__SSE2__ -funsigned-char
endif
SOURCE_FLAGS = -std=c11 -D_GNU_SOURCE -Iinclude -Ilib $(DEPS_CFLAGS) $(CPPFLAGS)
COMPILE = $(CC) $(SOURCE_FLAGS) $(WARNINGS) $(SANITIZER_FLAGS) $(CFLAGS)
LINK = $(CC) $(SANITIZER_FLAGS) $(CFLAGS) $(LDFLAGS)

# A driver's folder named modules is built apart; see lib/modules.mk.
LIB_SOURCES := $(filter-out lib/drivers/%,$(wildcard lib/*/*.c lib/*/*/*.c)) \
    $(wildcard lib/drivers/*.c $(foreach folder,$(addprefix lib/drivers/,common $(DRIVERS)), \
    $(folder)/*.c $(folder)/*/*.c))
LIB_OBJECTS := $(LIB_SOURCES:%.c=$(BUILD)/%.o)

all: $(BUILD)/libsrload.so $(BUILD)/libsrload.a $(BUILD)/srload modules

$(BUILD)/%.o: %.c config.mk
	@mkdir -p $(@D)
	@echo "CC $<"
	@$(COMPILE) -fPIC -fvisibility=hidden -MMD -MP -c $< -o $@

-include $(shell find $(addprefix $(BUILD)/,examples lib scripts tests tools) -name '*.d' \
    2>/dev/null)

# nodelete: a handler for fork() points into the library, so dlclose() must leave it mapped.
$(BUILD)/$(SONAME): $(LIB_OBJECTS) lib/srload.map
	@echo "LD $@"
	@$(LINK) -shared -Wl,-soname,$(SONAME),--version-script=lib/srload.map,-z,nodelete \
	    -Wl,-rpath,'$$ORIGIN' $(LIB_OBJECTS) $(DEPS_LIBS) -o $@

$(BUILD)/libsrload.so: $(BUILD)/$(SONAME)
	@ln -sf $(SONAME) $@

# One object, in which the hidden names are local: a static link sees only srload_ too.
$(BUILD)/libsrload.a: $(LIB_OBJECTS)
	@echo "AR $@"
	@$(CC) -r -nostdlib $^ -o $(BUILD)/libsrload.o
	@$$($(CC) -print-prog-name=objcopy) --localize-hidden $(BUILD)/libsrload.o
	@rm -f $@ && $(AR) rcs $@ $(BUILD)/libsrload.o

# The command sees the public header only, and carries the library, so it runs from any prefix.
$(BUILD)/tools/%.o tidy/tools/%: SOURCE_FLAGS = -std=c11 -D_GNU_SOURCE -Iinclude -Itools/srload \
    $(DEPS_CFLAGS) $(COMMAND_CFLAGS) $(CPPFLAGS)

COMMAND_SOURCES := $(wildcard tools/srload/*/*.c)

$(BUILD)/srload: $(COMMAND_SOURCES:%.c=$(BUILD)/%.o) $(BUILD)/libsrload.a
	@echo "LD $@"
	@$(LINK) -Wl,-rpath,'$$ORIGIN:$$ORIGIN/../lib:$$ORIGIN/../lib64' $^ $(COMMAND_LIBS) \
	    $(DEPS_LIBS) -o $@

include lib/modules.mk tools/srload/parquet/parquet.mk

MAN_PAGE := docs/srload.1
HEADERS := include/srload.h bindings/cpp/srload.hpp
# By these, pkg-config and CMake find the rest. Each is made from its .in file in pkgconfig/.
SIGNPOSTS := pkgconfig/srload.pc cmake/srload/srload-config.cmake \
    cmake/srload/srload-config-version.cmake
INSTALLED := $(addprefix $(includedir)/,$(notdir $(HEADERS))) \
    $(addprefix $(libdir)/,$(SONAME) libsrload.so libsrload.a $(notdir $(MODULE_FILES)) \
    $(SIGNPOSTS)) $(bindir)/srload $(mandir)/man1/srload.1

install: all
	install -d "$(DESTDIR)$(includedir)" $(addprefix "$(DESTDIR)$(libdir)"/,$(dir $(SIGNPOSTS)))
	install -D -m 755 $(BUILD)/srload "$(DESTDIR)$(bindir)/srload"
	install -D -m 644 $(MAN_PAGE) "$(DESTDIR)$(mandir)/man1/srload.1"
	install -m 644 $(HEADERS) "$(DESTDIR)$(includedir)"
	install -m 755 $(BUILD)/$(SONAME) $(MODULE_FILES) "$(DESTDIR)$(libdir)"
ifneq ($(HAS_PARQUET),)
	install -m 755 $(PARQUET_MODULE) "$(DESTDIR)$(libdir)"
	install -D -m 755 -t "$(DESTDIR)$(libdir)/$(ARROW_LIBRARIES)" $(BUILD)/$(ARROW_LIBRARIES)/*
endif
	install -m 644 $(BUILD)/libsrload.a "$(DESTDIR)$(libdir)"
	ln -sf $(SONAME) "$(DESTDIR)$(libdir)/libsrload.so"
	for file in $(SIGNPOSTS); do \
	    sed -e 's|@prefix@|$(prefix)|' -e 's|@libdir@|$(libdir)|' \
	        -e 's|@includedir@|$(includedir)|' -e 's|@VERSION@|$(VERSION)|' \
	        -e 's|@DEPS_LIBS@|$(strip $(DEPS_LIBS))|' -e 's|@SONAME@|$(SONAME)|' \
	        pkgconfig/$${file##*/}.in >"$(DESTDIR)$(libdir)/$$file" && \
	    chmod 644 "$(DESTDIR)$(libdir)/$$file" || exit; \
	done
	-if [ -z "$(DESTDIR)" ] && [ "$$(id -u)" = 0 ]; then PATH="$$PATH:/sbin" ldconfig; fi

uninstall:
	rm -f $(addprefix "$(DESTDIR)",$(INSTALLED))
	rm -rf $(addprefix "$(DESTDIR)$(libdir)"/,$(notdir $(PARQUET_MODULE)) $(ARROW_LIBRARIES))
	-rmdir "$(DESTDIR)$(libdir)/cmake/srload"

DIST_FILES := CHANGELOG COPYING README Makefile configure configure.ac config.mk.in pyproject.toml \
    .clang-format .clang-tidy bindings docs examples include lib pkgconfig scripts tests tools

dist: configure
	@mkdir -p build
	find $(DIST_FILES) \( -name __pycache__ -o -name '*.egg-info' -o -name build -o -name dist \) \
	    -prune -o -type f -print | sort | \
	    tar -czf build/libsrload-$(VERSION).tar.gz --owner=0 --group=0 \
	    --transform='s|^|libsrload-$(VERSION)/|' -T -

include tests/tests.mk

endif
