#include "base/os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/os/clock.h"
#include "base/os/interrupt.h"

enum {
    LOCK_WAIT_MS = 30000,
    LOCK_POLL_MS = 2,
};

bool srl_file_read(int file, void *out, size_t size, uint64_t offset)
{
    size_t done = 0;
    for (ssize_t part = 1; done < size && part > 0; done += (size_t)part) {
        part = pread(file, (char *)out + done, size - done, (off_t)(offset + done));
        if (part < 0) {
            return false;
        }
    }
    memset((char *)out + done, 0, size - done);
    return true;
}

bool srl_file_write(int file, srl_span bytes, uint64_t offset, bool is_durable)
{
    if (!srl_file_may_reach(offset + bytes.size)) {
        return false;
    }
    for (size_t done = 0; done < bytes.size;) {
        struct iovec rest = {(char *)bytes.data + done, bytes.size - done};
        ssize_t part = pwritev2(file, &rest, 1, (off_t)(offset + done), is_durable ? RWF_DSYNC : 0);
        if (part < 0) {
            return false;
        }
        done += (size_t)part;
    }
    return true;
}

bool srl_file_write_zeros(int file, uint64_t size, uint64_t offset)
{
    static char zeros[16 << 10]; /* It is not const, which would put it in the library's file. */
    if (!srl_file_may_reach(offset + size)) {
        return false;
    }
    for (uint64_t done = 0; done < size;) {
        struct iovec pieces[64];
        int count = 0;
        for (uint64_t at = done; at < size && count < (int)SRL_COUNT(pieces); at += sizeof zeros) {
            pieces[count++] = (struct iovec){zeros, SRL_MIN(size - at, sizeof zeros)};
        }
        ssize_t part = pwritev(file, pieces, count, (off_t)(offset + done));
        if (part < 0) {
            return false;
        }
        done += (uint64_t)part;
    }
    return true;
}

bool srl_file_may_reach(uint64_t size)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && size > limit.rlim_cur) {
        errno = EFBIG;
        return false;
    }
    return true;
}

bool srl_file_close(int file, bool result)
{
    int number = errno;
    if (file >= 0) {
        close(file);
    }
    errno = number;
    return result;
}

bool srl_file_sync(const char *path)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    return srl_file_close(file, file >= 0 && fsync(file) == 0);
}

bool srl_file_lock(int file, const atomic_bool *gives_up)
{
    int64_t deadline_ms = srl_deadline_after(LOCK_WAIT_MS);
    while (flock(file, LOCK_EX | LOCK_NB) != 0) {
        if (errno != EWOULDBLOCK) {
            return false;
        }
        if ((gives_up != NULL && (*gives_up || srl_interrupt_poll())) ||
            srl_now_ms() >= deadline_ms) {
            errno = EWOULDBLOCK;
            return false;
        }
        srl_sleep_ms(LOCK_POLL_MS);
    }
    return true;
}
