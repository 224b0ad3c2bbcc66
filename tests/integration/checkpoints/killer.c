/*
 * Preloaded into a program, it counts the moments before and after each request and each step of a
 * durable write, and sends SIGKILL at the one that KILL_AT numbers, from 1.
 */
#include <dlfcn.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define SHIM __attribute__((visibility("default")))

static void pass_moment(void)
{
    static atomic_long count;
    const char *fatal = getenv("KILL_AT");
    if (fatal != NULL && ++count == strtol(fatal, NULL, 10)) {
        kill(getpid(), SIGKILL);
    }
}

#define REAL(name)                                                                                 \
    __typeof__(name) *real;                                                                        \
    *(void **)&real = dlsym(RTLD_NEXT, #name)

SHIM int fsync(int fd)
{
    REAL(fsync);
    pass_moment();
    int result = real(fd);
    pass_moment();
    return result;
}

SHIM int fdatasync(int fd)
{
    REAL(fdatasync);
    pass_moment();
    return real(fd);
}

/* The first moment comes when half of the bytes are written. */
SHIM ssize_t pwrite(int fd, const void *data, size_t size, off_t offset)
{
    REAL(pwrite);
    real(fd, data, size / 2, offset);
    pass_moment();
    ssize_t result = real(fd, data, size, offset);
    pass_moment();
    return result;
}

SHIM int rename(const char *from, const char *to)
{
    REAL(rename);
    pass_moment();
    int result = real(from, to);
    pass_moment();
    return result;
}

/* libcurl's, with handles left opaque. Each hop of a request is added and then removed. */
SHIM int curl_multi_add_handle(void *multi, void *easy);
SHIM int curl_multi_remove_handle(void *multi, void *easy);

int curl_multi_add_handle(void *multi, void *easy)
{
    REAL(curl_multi_add_handle);
    pass_moment();
    return real(multi, easy);
}

int curl_multi_remove_handle(void *multi, void *easy)
{
    REAL(curl_multi_remove_handle);
    pass_moment();
    return real(multi, easy);
}
