#include "undelivered.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "letter.h"
#include "message.h"

static bool open_file(undelivered *self)
{
    free(self->path);
    if (asprintf(&self->path, "%s-failed-XXXXXX.jsonl", self->prefix) < 0) {
        must_have(NULL);
    }
    int file = mkostemps(self->path, (int)strlen(".jsonl"), O_CLOEXEC);
    self->file = file >= 0 ? must_have(fdopen(file, "w")) : NULL;
    return self->file != NULL;
}

char *undelivered_make_file(const char *prefix)
{
    undelivered made = {.prefix = prefix};
    if (open_file(&made)) {
        fclose(made.file);
        return made.path;
    }
    free(made.path);
    return NULL;
}

void undelivered_drop_if_empty(char *path)
{
    struct stat about;
    if (path != NULL && stat(path, &about) == 0 && about.st_size == 0) {
        unlink(path);
    }
    free(path);
}

static bool write_to_file(undelivered *self, const srload_event *event)
{
    if (self->file == NULL && !open_file(self)) {
        return false;
    }
    off_t start = ftello(self->file);
    size_t count = letter_put_rows(self->file, event, NULL);
    if (fflush(self->file) == 0 && !ferror(self->file) && fsync(fileno(self->file)) == 0) {
        self->count += count;
        return true;
    }
    int cause = errno;
    if (ftruncate(fileno(self->file), start) != 0) {
        say("some of the rows that follow may be in %s too", self->path);
    }
    errno = cause;
    return false;
}

void undelivered_keep(undelivered *self, const srload_event *event)
{
    if (srload_event_row(event, 0, NULL, NULL) != NULL && !write_to_file(self, event)) {
        say("cannot write %s: %s; here are its dead letters", self->path, strerror(errno));
        undelivered_close(self);
        char *lines = NULL;
        size_t size;
        FILE *out = must_have(open_memstream(&lines, &size));
        letter_put_rows(out, event, NULL);
        show_json_lines(must_have(fclose(out) == 0 ? lines : NULL));
        free(lines);
    }
}

void undelivered_close(undelivered *self)
{
    if (self->count > 0) {
        say("undelivered rows in %s: %" PRIu64, self->path, self->count);
    }
    if (self->file != NULL) {
        fclose(self->file);
    }
    free(self->path);
    *self = (undelivered){.prefix = self->prefix};
}
