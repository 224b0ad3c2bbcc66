# The spool on a disk that fails. The linker puts disk.c between the library and these calls.

.PHONY: check-disk

DISK_CALLS := fdatasync fsync ftruncate madvise mkdir mkdtemp mmap open openat posix_fallocate \
    pread pwritev2 rename renameat rmdir unlink unlinkat

$(BUILD)/tests/integration/disk/test_disk: %: %.o $(call helpers_in,integration/disk) \
    $(call helpers_in,integration) $(call helpers_in,support) $(LIB_OBJECTS)
	@$(LINK) $^ $(DISK_CALLS:%=-Wl,--wrap=%) $(CHECK_LIBS) $(DEPS_LIBS) -o $@

check-disk: $(BUILD)/tests/integration/disk/test_disk
	@$(STANDIN) --sql tests/integration/tables.sql -- $<

check-c: check-disk
