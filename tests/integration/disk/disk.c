#include "disk.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>

enum {
    SYNCED_MAX = 64
};

static atomic_int writes_left, error, write_count, durable_count, synced_count;
static atomic_bool lasts, has_failed;
static _Atomic off_t spoilt_offset = -1;
static _Atomic(void (*)(void)) interruption;
static ino_t synced[SYNCED_MAX];

void break_disk(disk_fault fault)
{
    has_failed = false;
    error = fault.error;
    lasts = fault.lasts;
    writes_left = fault.write;
    write_count = durable_count = synced_count = 0;
}

bool has_disk_failed(void)
{
    return has_failed;
}

void spoil_byte(off_t offset)
{
    spoilt_offset = offset;
}

void interrupt_next_open(void (*action)(void))
{
    interruption = action;
}

bool was_synced(const char *path)
{
    struct stat facts;
    for (int i = 0; i < synced_count && stat(path, &facts) == 0; i++) {
        if (synced[i] == facts.st_ino) {
            return true;
        }
    }
    return false;
}

int count_writes(void)
{
    return write_count;
}

int count_durable_writes(void)
{
    return durable_count;
}

static bool fails(void)
{
    if (--writes_left != 0 && !(has_failed && lasts)) {
        return false;
    }
    has_failed = true;
    errno = error;
    return true;
}

#define WRAP(type, name, ...)                                                                      \
    type real_##name(__VA_ARGS__) __asm__("__real_" #name);                                        \
    type wrap_##name(__VA_ARGS__) __asm__("__wrap_" #name);                                        \
    type wrap_##name(__VA_ARGS__)

WRAP(int, fdatasync, int file)
{
    return fails() ? -1 : real_fdatasync(file);
}

WRAP(int, fsync, int file)
{
    struct stat facts;
    if (fails() || fstat(file, &facts) != 0) {
        return -1;
    }
    if (synced_count < SYNCED_MAX) {
        synced[synced_count++] = facts.st_ino;
    }
    return real_fsync(file);
}

/* This is how a page that cannot be had shows, where a write to it would be SIGBUS. */
WRAP(int, madvise, void *start, size_t size, int advice)
{
    if (advice != MADV_DONTFORK && fails()) {
        errno = EFAULT;
        return -1;
    }
    return real_madvise(start, size, advice);
}

WRAP(int, mkdir, const char *path, mode_t mode)
{
    return fails() ? -1 : real_mkdir(path, mode);
}

WRAP(char *, mkdtemp, char *path)
{
    return fails() ? NULL : real_mkdtemp(path);
}

WRAP(void *, mmap, void *start, size_t size, int access, int flags, int file, off_t offset)
{
    return fails() ? MAP_FAILED : real_mmap(start, size, access, flags, file, offset);
}

WRAP(int, open, const char *path, int flags, ...)
{
    va_list args;
    va_start(args, flags);
    mode_t mode = (flags & O_CREAT) != 0 ? va_arg(args, mode_t) : 0;
    va_end(args);
    return fails() ? -1 : real_open(path, flags, mode);
}

WRAP(int, openat, int directory, const char *path, int flags, ...)
{
    va_list args;
    va_start(args, flags);
    mode_t mode = (flags & O_CREAT) != 0 ? va_arg(args, mode_t) : 0;
    va_end(args);
    void (*action)(void) = atomic_exchange(&interruption, NULL);
    if (action != NULL) {
        action();
    }
    return fails() ? -1 : real_openat(directory, path, flags, mode);
}

WRAP(int, posix_fallocate, int file, off_t offset, off_t size)
{
    return fails() ? error : real_posix_fallocate(file, offset, size);
}

WRAP(ssize_t, pread, int file, void *out, size_t size, off_t offset)
{
    if (offset <= spoilt_offset && spoilt_offset < offset + (off_t)size) {
        errno = EIO;
        return -1;
    }
    return real_pread(file, out, size, offset);
}

/* A write that gives EIO has still reached the page cache. */
WRAP(ssize_t, pwritev2, int file, const struct iovec *parts, int count, off_t offset, int flags)
{
    write_count++;
    durable_count += flags == RWF_DSYNC;
    if (!fails()) {
        return real_pwritev2(file, parts, count, offset, flags);
    }
    if (error == EIO) {
        real_pwritev2(file, parts, count, offset, 0);
    }
    errno = error;
    return -1;
}

WRAP(int, rename, const char *from, const char *to)
{
    return fails() ? -1 : real_rename(from, to);
}

WRAP(int, renameat, int from_directory, const char *from, int to_directory, const char *to)
{
    return fails() ? -1 : real_renameat(from_directory, from, to_directory, to);
}

WRAP(int, rmdir, const char *path)
{
    return fails() ? -1 : real_rmdir(path);
}

WRAP(int, ftruncate, int file, off_t size)
{
    return fails() ? -1 : real_ftruncate(file, size);
}

WRAP(int, unlink, const char *path)
{
    return fails() ? -1 : real_unlink(path);
}

WRAP(int, unlinkat, int directory, const char *path, int flags)
{
    return fails() ? -1 : real_unlinkat(directory, path, flags);
}
