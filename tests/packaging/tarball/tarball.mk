# Tests what a user gets: the tarball is built and installed in a temporary directory.
# check-consumers also needs clang and cmake.

.PHONY: check-package check-consumers distcheck

TARBALL := build/libsrload-$(VERSION).tar.gz
PACKAGE_TESTS = TEST_TARBALL=$(TARBALL) $(STANDIN) --sql examples/quickstart.sql -- \
    $(PYTHON) -m unittest

check-package: dist
	@$(PACKAGE_TESTS) discover -q -s tests/packaging/tarball -t .

check-consumers: dist
	@$(PACKAGE_TESTS) -q tests.packaging.tarball.consumers

# The tarball alone must build, pass its tests, install, and leave nothing behind.
DISTCHECK_TESTS = check
UNPACKED := build/distcheck/libsrload-$(VERSION)
DISTCHECK_ROOT := $(abspath build/distcheck/root)

distcheck: dist
	rm -rf build/distcheck && mkdir build/distcheck && tar -xzf $(TARBALL) -C build/distcheck
	$(MAKE) -C $(UNPACKED) all $(DISTCHECK_TESTS)
	$(MAKE) -C $(UNPACKED) install DESTDIR=$(DISTCHECK_ROOT)
	find $(DISTCHECK_ROOT) -name $(SONAME) | grep -q .
	$(MAKE) -C $(UNPACKED) uninstall DESTDIR=$(DISTCHECK_ROOT)
	! find $(DISTCHECK_ROOT) ! -type d | grep .
	rm -rf build/distcheck
	@echo "$(TARBALL) is fit for release."
