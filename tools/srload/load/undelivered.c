#include "load/undelivered.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/message.h"
#include "load/kept.h"

char *undelivered_make_file(const char *prefix)
{
    char *path = NULL;
    if (asprintf(&path, "%s-failed-XXXXXX.jsonl", prefix) < 0) {
        check_alloc(NULL);
    }
    int file = mkostemps(path, (int)strlen(".jsonl"), O_CLOEXEC);
    if (file < 0) {
        free(path);
        return NULL;
    }
    close(file);
    return path;
}

void undelivered_drop_if_empty(char *path)
{
    struct stat status;
    if (path != NULL && stat(path, &status) == 0 && status.st_size == 0) {
        unlink(path);
    }
    free(path);
}

const char *undelivered_path(undelivered *self)
{
    if (self->path == NULL) {
        self->path = undelivered_make_file(self->prefix);
    }
    return self->path;
}

char *undelivered_format(srload_sink *sink, const srload_event *event, uint64_t *count)
{
    for (size_t i = 0; srload_event_row(event, i, NULL, NULL) != NULL; i++) {
        ++*count;
    }
    char *lines;
    srload_sink_format_dead_letters(sink, event, NULL, NULL, NULL, 0, &lines, NULL);
    return check_alloc(lines);
}

static bool append_to_file(undelivered *self, const char *lines)
{
    if (undelivered_path(self) == NULL) {
        print_message("cannot write %s-failed-XXXXXX.jsonl: %s; here are its dead letters",
                      self->prefix, strerror(errno));
        return false;
    }
    srload_error *error = NULL;
    if (srload_dead_letters_append(self->path, lines, &error) == SRLOAD_OK) {
        return true;
    }
    print_message("%s; %s", srload_error_message(error),
                  self->is_given ? "its dead letters go to a new file"
                                 : "here are its dead letters");
    srload_error_free(error);
    undelivered_close(self);
    return false;
}

void undelivered_write(undelivered *self, const char *lines, uint64_t count)
{
    bool has_second_choice = self->is_given;
    if (append_to_file(self, lines) || (has_second_choice && append_to_file(self, lines))) {
        self->count += count;
    } else {
        show_json_lines(lines);
    }
}

void undelivered_keep(undelivered *self, srload_sink *sink, const srload_event *event)
{
    uint64_t count = 0;
    char *lines = undelivered_format(sink, event, &count);
    if (count > 0) {
        undelivered_write(self, lines, count);
    }
    srload_text_free(lines);
}

void undelivered_close(undelivered *self)
{
    kept_announce(KEPT_DEAD_LETTERS, self->path, self->count);
    if (self->is_given) {
        free(self->path);
    } else {
        undelivered_drop_if_empty(self->path);
    }
    self->path = NULL;
    self->is_given = false;
    self->count = 0;
}
