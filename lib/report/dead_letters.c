#include "report/dead_letters.h"

#include <errno.h>

#include "base/alloc.h"
#include "format/decoder.h"
#include "report/dead_letter_file.h"
#include "report/dead_letter_line.h"

enum {
    WRITE_BYTES = 256 << 10
};

static srload_status name_option(srload_status status, srload_error **err)
{
    if (status == SRLOAD_ERR_IO) {
        srl_error_prefix(err, "dead_letter_path");
    }
    return status;
}

srload_status srl_dead_letters_open(srl_dead_letters *letters, const char *path,
                                    const char *sink_name, srload_error **err)
{
    if (path == NULL) {
        return SRLOAD_OK;
    }
    letters->sink_name = sink_name;
    /* The path is made absolute, since the host may change its directory. */
    return name_option(srl_dead_letter_file_create(path, &letters->path, err), err);
}

void srl_dead_letters_free(srl_dead_letters *letters)
{
    srl_free(letters->path);
}

typedef struct writer {
    const char *sink_name;
    const srl_event *events;
    srl_decoder decoder;
    srl_buf start; /* Each line of the current event begins with this. */
    srl_buf object;
    srl_buf lines;
} writer;

static bool write_out(int file, srl_buf *lines)
{
    lines->failed = lines->failed || !srl_dead_letter_file_put(file, srl_buf_span(lines));
    lines->size = 0;
    return !lines->failed;
}

static void put_line(writer *self, srl_span row, bool is_raw)
{
    if (srl_needs_decoding(self->decoder.format, is_raw)) {
        self->object.size = 0;
        srl_decode_to_json(&self->decoder, row, &self->object);
        row = srl_buf_span(&self->object);
    }
    self->lines.failed |= self->start.failed || self->object.failed;
    srl_buf_put_span(&self->lines, srl_buf_span(&self->start));
    srl_dead_letter_put_row(&self->lines, row, is_raw);
    srl_dead_letter_end(&self->lines);
}

static void write_event(writer *self, int file, const srl_event *event)
{
    self->start.size = 0;
    srl_dead_letter_begin(&self->start, &(srl_dead_letter_head){
                                            .sink_name = self->sink_name,
                                            .label = event->label.text,
                                            .cause = event->detail->cause,
                                            .reason = event->detail->message,
                                            .is_in_doubt = event->kind != SRLOAD_EVENT_FAILED,
                                        });
    srl_row_cursor cursor = {.block = event->held.rows.first};
    srl_span row;
    srl_slot slot;
    while (!self->lines.failed && srl_rows_next(&cursor, &row, &slot)) {
        row.size -= self->decoder.format->row_end.size;
        put_line(self, row, (slot & SRL_SLOT_RAW) != 0);
        if (self->lines.size >= WRITE_BYTES) {
            write_out(file, &self->lines);
        }
    }
}

static bool write_events(int file, void *context)
{
    writer *self = context;
    errno = ENOMEM; /* This is the reason if a buffer fails, and no write has set another. */
    for (const srl_event *event = self->events; event != NULL; event = event->next) {
        write_event(self, file, event);
    }
    return write_out(file, &self->lines);
}

srload_status srl_dead_letters_write(srl_dead_letters *letters, const srl_shape *shape,
                                     const srl_event *events, srload_error **err)
{
    writer self = {.sink_name = letters->sink_name, .events = events};
    self.lines.failed = srl_decoder_init(&self.decoder, &shape->format, NULL) != SRLOAD_OK;

    /* Another writer that is stuck with the lock costs one wait, and not one for each batch. */
    bool is_stuck = letters->is_lock_stuck;
    srload_status status = srl_dead_letter_file_append(
        letters->path, write_events, &self,
        is_stuck ? &letters->is_lock_stuck : &letters->skips_lock_wait, &is_stuck, err);
    letters->is_lock_stuck = is_stuck;
    srl_decoder_free(&self.decoder);
    srl_buf_free(&self.start);
    srl_buf_free(&self.object);
    srl_buf_free(&self.lines);
    return name_option(status, err);
}
