#include "report/dead_letters.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/os/clock.h"
#include "base/os/file.h"
#include "base/text/text.h"

enum {
    WRITE_BYTES = 256 << 10,
    REASON_MAX_BYTES = 400, /* Each line repeats it. */
};

static srload_status fail_io(const char *path, srload_error **err)
{
    return srl_fail(err, SRLOAD_ERR_IO, "io", "dead_letter_path: cannot write %s: %s", path,
                    srl_describe_errno(errno).text);
}

static srload_status fail_to_lock(const char *path, srload_error **err)
{
    return errno != EWOULDBLOCK
               ? fail_io(path, err)
               : srl_fail(err, SRLOAD_ERR_IO, "io",
                          "dead_letter_path: cannot write %s: another writer holds its lock", path);
}

/* Opened anew for each batch, so that the file can be moved away at any time. */
static int open_file(const char *path)
{
    return open(path, O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0600);
}

srload_status srl_dead_letters_open(srl_dead_letters *letters, const char *path,
                                    const char *sink_name, srload_error **err)
{
    if (path == NULL) {
        return SRLOAD_OK;
    }
    char absolute[PATH_MAX]; /* The host may change its directory. */
    int file = open_file(path);
    if (file < 0 || close(file) != 0 || realpath(path, absolute) == NULL) {
        return fail_io(path, err);
    }
    letters->sink_name = sink_name;
    letters->path = srl_strdup(absolute);
    return letters->path != NULL ? SRLOAD_OK : srl_fail_nomem(err);
}

void srl_dead_letters_free(srl_dead_letters *letters)
{
    srl_free(letters->path);
}

static void put_member(srl_buf *out, const char *name, const char *text)
{
    srl_buf_printf(out, "\"%s\":", name);
    srl_json_put_string(out, srl_span_of(text));
    srl_buf_put_char(out, ',');
}

/* What all lines of one event start with. */
static void put_envelope(srl_buf *out, const char *sink_name, const srl_event *event)
{
    char now[32] = "";
    memcpy(srl_write_datetime(now, time(NULL) * SRL_MICROS_PER_SECOND), "Z", 2);
    now[10] = 'T';
    char reason[REASON_MAX_BYTES];
    srl_printable(reason, sizeof reason, srl_span_of(event->detail->message));

    srl_buf_put_text(out, "{\"version\":1,");
    put_member(out, "time", now);
    put_member(out, "sink", sink_name);
    put_member(out, "label", event->label.text);
    put_member(out, "outcome", event->kind == SRLOAD_EVENT_FAILED ? "failed" : "in_doubt");
    put_member(out, "cause", event->detail->cause);
    put_member(out, "reason", reason);
}

static bool write_out(int file, srl_buf *lines)
{
    for (size_t done = 0; done < lines->size && !lines->failed;) {
        ssize_t size = write(file, lines->data + done, lines->size - done);
        lines->failed = size < 0;
        done += (size_t)size;
    }
    lines->size = 0;
    return !lines->failed;
}

typedef struct writer {
    int file;
    const srl_dead_letters *letters;
    srl_decoder decoder;
    srl_buf envelope;
    srl_buf lines;
} writer;

static void write_event(writer *self, const srl_event *event)
{
    srl_buf *lines = &self->lines;
    self->envelope.size = 0;
    put_envelope(&self->envelope, self->letters->sink_name, event);
    lines->failed |= self->envelope.failed;

    srl_row_cursor cursor = {.block = event->rows.first};
    srl_span row;
    srl_slot slot;
    while (!lines->failed && srl_rows_next(&cursor, &row, &slot)) {
        row.size -= self->decoder.format->row_end.size;
        srl_buf_put_span(lines, srl_buf_span(&self->envelope));
        if ((slot & SRL_SLOT_RAW) != 0) {
            srl_buf_put_text(lines, "\"raw\":");
            srl_json_put_string(lines, row);
        } else {
            srl_buf_put_text(lines, "\"row\":");
            srl_decode_to_json(&self->decoder, row, lines);
        }
        srl_buf_put_text(lines, "}\n");
        if (lines->size >= WRITE_BYTES) {
            write_out(self->file, lines);
        }
    }
}

static bool write_lines(writer *self, const srl_event *events, bool follows_torn_line)
{
    errno = ENOMEM;
    srl_buf_put_text(&self->lines, follows_torn_line ? "\n" : "");
    for (const srl_event *event = events; event != NULL; event = event->next) {
        write_event(self, event);
    }
    return !self->lines.failed && write_out(self->file, &self->lines);
}

static bool sync_directory(const char *path)
{
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", path);
    return srl_file_sync(dirname(copy));
}

/* All of the rows or none: the caller keeps them after a failure. */
static srload_status append_events(writer *self, const srl_event *events, srload_error **err)
{
    const char *path = self->letters->path;
    int file = self->file;
    struct stat before;
    char last = '\n';
    if (fstat(file, &before) != 0 ||
        (before.st_size > 0 && pread(file, &last, 1, before.st_size - 1) < 0)) {
        return fail_io(path, err);
    }
    if (write_lines(self, events, last != '\n') && fsync(file) == 0 &&
        (before.st_size > 0 || sync_directory(path))) {
        return SRLOAD_OK;
    }
    srload_status status = fail_io(path, err);
    if (ftruncate(file, before.st_size) != 0) {
        srl_error_prefix(err, "some of the rows may be in the file too");
    }
    return status;
}

srload_status srl_dead_letters_write(srl_dead_letters *letters, const srl_shape *shape,
                                     const srl_event *events, srload_error **err)
{
    writer self = {.file = open_file(letters->path), .letters = letters};
    if (self.file < 0) {
        return fail_io(letters->path, err);
    }
    self.lines.failed =
        srl_decoder_init(&self.decoder, &shape->layout, &shape->format, NULL) != SRLOAD_OK;

    /* Sinks and processes may share the file. One that is stuck costs one wait, not one a batch. */
    bool is_locked = srl_file_lock(self.file, letters->is_lock_stuck ? &letters->is_lock_stuck
                                                                     : &letters->skips_lock_wait);
    letters->is_lock_stuck = !is_locked;
    srload_status status =
        is_locked ? append_events(&self, events, err) : fail_to_lock(letters->path, err);
    flock(self.file, LOCK_UN); /* A forked child's copy of the descriptor would keep the lock. */
    close(self.file);
    srl_decoder_free(&self.decoder);
    srl_buf_free(&self.envelope);
    srl_buf_free(&self.lines);
    return status;
}
