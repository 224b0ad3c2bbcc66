#include "load/state_file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/message.h"
#include "load/state_text.h"

enum {
    /* The log is written anew once it exceeds what it must hold by this much. */
    SLACK_BYTES = 256 << 10,

    /* A process that has just been killed keeps its lock until the kernel has freed its memory. */
    LOCK_TRIES = 50,
    LOCK_PAUSE_US = 20000
};

static void close_keeping_errno(int descriptor)
{
    int number = errno;
    close(descriptor);
    errno = number;
}

bool state_file_open(state_file *self, const char *path, bool may_create)
{
    for (int tries = may_create ? LOCK_TRIES : 1; tries > 0; tries--) {
        int descriptor = open(path, O_RDWR | O_CLOEXEC | (may_create ? O_CREAT : 0), 0600);
        if (descriptor < 0) {
            return false;
        }
        /* The last holder may have removed or replaced the file before it let go. */
        struct stat opened, named;
        bool is_locked = flock(descriptor, LOCK_EX | LOCK_NB) == 0;
        if (is_locked && fstat(descriptor, &opened) == 0 && stat(path, &named) == 0 &&
            opened.st_ino == named.st_ino) {
            errno = EINVAL;
            char *real_path = S_ISREG(opened.st_mode) ? realpath(path, NULL) : NULL;
            *self = (state_file){real_path, descriptor, .size = (uint64_t)opened.st_size};
            if (real_path == NULL) {
                close_keeping_errno(descriptor);
            }
            return real_path != NULL;
        }
        close_keeping_errno(descriptor);
        if (!is_locked && errno != EWOULDBLOCK) {
            return false;
        }
        usleep(is_locked || tries == 1 ? 0 : LOCK_PAUSE_US);
    }
    errno = EWOULDBLOCK;
    return false;
}

const char *state_file_read(state_file *self, state *into)
{
    static const char *const problems[] = {
        [STATE_FOREIGN] = "is not a state of srload",
        [STATE_LATER] = "was written by a later release of srload",
        [STATE_DAMAGED] = "is damaged",
    };
    char *text = check_alloc(calloc(self->size + 1, 1));
    size_t size = 0, whole_size = 0;
    for (ssize_t got = 1; size < self->size && got > 0; size += got > 0 ? (size_t)got : 0) {
        got = pread(self->descriptor, text + size, self->size - size, (off_t)size);
    }
    const char *problem = size < self->size
                              ? "cannot be read"
                              : problems[state_text_read((span){text, size}, into, &whole_size)];
    free(text);
    if (problem == NULL && whole_size < size &&
        ftruncate(self->descriptor, (off_t)whole_size) != 0) {
        problem = "cannot be written";
    }
    self->size = problem == NULL ? whole_size : self->size;
    return problem;
}

static bool sync_name(state_file *self)
{
    if (self->is_name_synced) {
        return true;
    }
    char *copy = check_alloc(strdup(self->path));
    int folder = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    free(copy);

    /* A folder may be closed to reading, and some file systems cannot sync one. */
    self->is_name_synced = folder < 0 ? errno == EACCES : fsync(folder) == 0 || errno == EINVAL;
    if (folder >= 0) {
        close_keeping_errno(folder);
    }
    return self->is_name_synced;
}

static bool append_record(state_file *self, const state *from)
{
    size_t size, done = 0;
    char *record = state_text_write(from, self->setup_size == 0, &size);
    for (ssize_t put = 1; done < size && put > 0; done += put > 0 ? (size_t)put : 0) {
        put = pwrite(self->descriptor, record + done, size - done, (off_t)(self->size + done));
    }
    free(record);
    if (done == size) {
        self->size += size;
        self->setup_size = self->setup_size == 0 ? size : self->setup_size;
    }
    return done == size;
}

bool state_file_empty(state_file *self)
{
    self->size = self->setup_size = 0;
    return ftruncate(self->descriptor, 0) == 0;
}

/* The log stays as it is where its folder takes no new file. */
static void shorten(state_file *self, const state *from)
{
    char *path = NULL;
    check_alloc(asprintf(&path, "%s.new", self->path) >= 0 ? path : NULL);
    state_file fresh = {0};
    state leftover = {0};
    if (state_file_open(&fresh, path, true) && state_file_read(&fresh, &leftover) == NULL &&
        state_file_empty(&fresh)) {
        if (!append_record(&fresh, from) || fdatasync(fresh.descriptor) != 0 ||
            !state_file_replace(self, &fresh)) {
            state_file_remove(&fresh);
        }
    }
    state_file_close(&fresh);
    state_clear(&leftover);
    free(path);
}

bool state_file_save(state_file *self, const state *from, bool is_durable)
{
    if (!append_record(self, from)) {
        return false;
    }
    if (self->size > 2 * self->setup_size + SLACK_BYTES) {
        shorten(self, from);
    }
    return !is_durable || (fdatasync(self->descriptor) == 0 && sync_name(self));
}

bool state_file_replace(state_file *self, state_file *other)
{
    if (rename(other->path, self->path) != 0) {
        return false;
    }
    close(self->descriptor);
    free(other->path);
    *self = (state_file){self->path, other->descriptor, other->size, other->setup_size, false};
    *other = (state_file){0};
    return true;
}

bool state_file_remove(state_file *self)
{
    if (unlink(self->path) != 0 && errno != ENOENT) {
        return false;
    }
    close(self->descriptor);
    free(self->path);
    *self = (state_file){0};
    return true;
}

void state_file_close(state_file *self)
{
    if (self->path != NULL && (self->size > 0 || !state_file_remove(self))) {
        close(self->descriptor);
        free(self->path);
        *self = (state_file){0};
    }
}

char *absolute_path(const char *path)
{
    char *whole = realpath(path, NULL);
    char *directory = whole == NULL && path[0] != '/' ? getcwd(NULL, 0) : NULL;
    if (directory != NULL && asprintf(&whole, "%s/%s", directory, path) < 0) {
        check_alloc(NULL);
    }
    free(directory);
    return check_alloc(whole != NULL ? whole : strdup(path));
}

char *state_file_make_folder(void)
{
    const char *base = getenv("XDG_STATE_HOME"), *rest = "";
    if (base == NULL || base[0] != '/') {
        base = getenv("HOME");
        rest = "/.local/state";
    }
    errno = ENOENT;
    if (base == NULL || base[0] != '/' || (rest[0] != '\0' && access(base, F_OK) != 0)) {
        return NULL;
    }
    char *path = NULL;
    check_alloc(asprintf(&path, "%s%s/srload/", base, rest) >= 0 ? path : NULL);
    int problem = 0;
    for (char *end = path; access(path, F_OK) != 0 && (end = strchr(end + 1, '/')) != NULL;) {
        *end = '\0';
        problem = mkdir(path, 0700) != 0 && errno != EEXIST && problem == 0 ? errno : problem;
        *end = '/';
    }
    if (access(path, F_OK) != 0) {
        problem = problem != 0 ? problem : errno;
        free(path);
        errno = problem;
        return NULL;
    }
    return path;
}
