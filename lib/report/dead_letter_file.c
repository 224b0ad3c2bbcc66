#include "report/dead_letter_file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/os/file.h"

static srload_status fail_io(const char *path, srload_error **err)
{
    srl_errno_text reason = srl_describe_errno(errno);
    return srl_fail(err, SRLOAD_ERR_IO, "io", "cannot write %s: %s", path,
                    errno == EWOULDBLOCK ? "another writer holds its lock" : reason.text);
}

/* The file is opened anew for each append, so that it can be moved away at any time. */
static int open_file(const char *path)
{
    return open(path, O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0600);
}

srload_status srl_dead_letter_file_create(const char *path, char **absolute, srload_error **err)
{
    char resolved[PATH_MAX];
    int file = open_file(path);
    if (file < 0 || close(file) != 0 || realpath(path, resolved) == NULL) {
        return fail_io(path, err);
    }
    return (*absolute = srl_strdup(resolved)) != NULL ? SRLOAD_OK : srl_fail_nomem(err);
}

bool srl_dead_letter_file_put(int file, srl_span text)
{
    /* This may run on one of the host's threads, where SIGXFSZ would end the process. */
    struct stat now;
    if (text.size > 0 &&
        (fstat(file, &now) != 0 || !srl_file_may_reach((uint64_t)now.st_size + text.size))) {
        return false;
    }
    for (size_t done = 0; done < text.size;) {
        ssize_t size = write(file, text.data + done, text.size - done);
        if (size < 0) {
            return false;
        }
        done += (size_t)size;
    }
    return true;
}

static bool sync_directory(const char *path)
{
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", path);
    return srl_file_sync(dirname(copy));
}

static srload_status append_locked(const char *path, int file, srl_dead_letter_source *source,
                                   void *context, srload_error **err)
{
    struct stat before;
    char last = '\n';
    if (fstat(file, &before) != 0 ||
        (before.st_size > 0 && pread(file, &last, 1, before.st_size - 1) < 0)) {
        return fail_io(path, err);
    }
    /* A crash may have left half a line, which must not spoil the next one. */
    if (srl_dead_letter_file_put(file, srl_span_of(last != '\n' ? "\n" : "")) &&
        source(file, context) && fsync(file) == 0 && (before.st_size > 0 || sync_directory(path))) {
        return SRLOAD_OK;
    }
    srload_status status = fail_io(path, err);
    if (ftruncate(file, before.st_size) != 0) {
        srl_error_suffix(err, "; some of the rows may be in the file too");
    }
    return status;
}

srload_status srl_dead_letter_file_append(const char *path, srl_dead_letter_source *source,
                                          void *context, const atomic_bool *gives_up,
                                          bool *lacked_lock, srload_error **err)
{
    int file = open_file(path);
    if (file < 0) {
        return fail_io(path, err);
    }
    *lacked_lock = !srl_file_lock(file, gives_up);
    srload_status status =
        *lacked_lock ? fail_io(path, err) : append_locked(path, file, source, context, err);
    flock(file, LOCK_UN); /* A forked child's copy of the descriptor would keep the lock. */
    close(file);
    return status;
}
