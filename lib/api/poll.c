/* Events as the host gets them. */
#include <inttypes.h>

#include "api/sink.h"
#include "base/alloc.h"

typedef struct event_row {
    size_t offset;
    uint32_t size;
    bool is_raw;
} event_row;

struct srload_event {
    srload_event_type kind;
    srload_error *detail;
    srl_label label;
    char *sink_name;
    uint64_t row_count;
    event_row *rows;
    size_t held_count;
    srl_buf text; /* The rows, each followed by a NUL. */
};

static void add_row(srload_event *event, srl_decoder *decoder, srl_span row, bool is_raw)
{
    size_t offset = event->text.size;
    row.size -= decoder->format->row_end.size;
    if (is_raw) {
        srl_buf_put_span(&event->text, row);
    } else {
        srl_decode_to_json(decoder, row, &event->text);
    }
    event->rows[event->held_count++] =
        (event_row){offset, (uint32_t)(event->text.size - offset), is_raw};
    srl_buf_put_char(&event->text, '\0');
}

static void add_rows_from_memory(srload_event *event, srl_decoder *decoder, const srl_rows *rows)
{
    srl_row_cursor cursor = {.block = rows->first};
    srl_span row;
    srl_slot slot;
    while (!event->text.failed && srl_rows_next(&cursor, &row, &slot)) {
        add_row(event, decoder, row, (slot & SRL_SLOT_RAW) != 0);
    }
}

static void add_rows_from_spool(srload_event *event, srl_decoder *decoder,
                                const srl_spool_file *file)
{
    char *records = srl_alloc(file->record_bytes, 1);
    event->text.failed |= records == NULL;
    if (records != NULL && srl_spool_read(file, records, NULL) == SRLOAD_OK) {
        srl_record_reader reader = {
            .rest = {records, file->record_bytes}, .salt = file->salt, .count = file->row_count};
        for (srl_record record; !event->text.failed && srl_record_next(&reader, &record);) {
            if (!record.is_lost) {
                add_row(event, decoder, record.row, (record.traits & SRL_ROW_IS_RAW) != 0);
            }
        }
    }
    srl_free(records);
}

/* False without memory. */
static bool add_rows(srload_event *event, const srl_note *note)
{
    const srl_shape *shape = note->shape;
    bool is_in_memory = note->rows.count > 0;
    srl_decoder decoder;
    event->rows = srl_alloc(is_in_memory ? note->rows.count : note->row_count, sizeof *event->rows);
    if (srl_decoder_init(&decoder, &shape->layout, &shape->format, NULL) != SRLOAD_OK ||
        event->rows == NULL) {
        event->text.failed = true;
    } else if (is_in_memory) {
        add_rows_from_memory(event, &decoder, &note->rows);
    } else {
        add_rows_from_spool(event, &decoder, note->file);
    }
    srl_decoder_free(&decoder);
    return !event->text.failed;
}

/* Whether rows that only the spool had could not all be read back. */
static bool lacks_spooled_rows(const srload_event *event, const srl_note *note)
{
    return note->file != NULL && note->rows.count == 0 && event->held_count < note->row_count;
}

/* NULL without memory. Runs without the lock: it may convert many rows. */
static srload_event *make_event(const srload_sink *sink, const srl_note *note)
{
    srload_event *event = srl_alloc(1, sizeof *event);
    if (event == NULL) {
        return NULL;
    }
    event->kind = note->kind;
    event->label = note->label;
    event->row_count = note->row_count;
    event->sink_name = srl_strdup(sink->options.name);
    event->detail = srl_error_copy(note->detail);
    bool has_rows = note->rows.count > 0 || note->file != NULL;
    if (event->sink_name == NULL || (has_rows && !add_rows(event, note))) {
        srload_event_free(event);
        return NULL;
    }
    if (note->is_discarded) {
        srl_error_suffix(&event->detail, " (its rows were discarded, %s)",
                         sink->options.discard_undelivered ? "as discard_undelivered allows"
                                                           : "since they had been acknowledged");
    } else if (lacks_spooled_rows(event, note)) {
        srl_error_suffix(&event->detail,
                         " (%" PRIu64 " of its rows cannot be read back from the spool; their "
                         "file is damaged or gone, or another sink has taken it over)",
                         note->row_count - event->held_count);
    }
    return event;
}

static srl_note *await_note(srload_sink *sink, int32_t timeout_ms)
{
    int64_t deadline_ms = srl_deadline_after(timeout_ms);
    srl_note *note;
    while ((note = srl_notes_take(&sink->notes)) == NULL &&
           (sink->phase < SRL_STOPPING || sink->queue != NULL) &&
           srl_wait_until(&sink->has_progress, &sink->lock, deadline_ms)) {
    }
    return note;
}

srload_status srload_sink_poll(srload_sink *sink, int32_t timeout_ms, srload_event **out,
                               srload_error **err)
{
    if (out == NULL) {
        return srl_bad_argument(err, "out is NULL");
    }
    *out = NULL;
    SRL_TRY(srl_check_timeout(timeout_ms, err));
    SRL_TRY(srl_sink_lock(sink, err));
    srl_note *note = await_note(sink, timeout_ms);
    pthread_mutex_unlock(&sink->lock);
    if (note == NULL) {
        return SRLOAD_OK;
    }
    *out = make_event(sink, note);

    pthread_mutex_lock(&sink->lock);
    if (*out != NULL && lacks_spooled_rows(*out, note)) {
        note->file->is_kept = true;
    }
    (*out != NULL ? srl_notes_release : srl_notes_put_back)(&sink->notes, note);
    srl_sink_wake_callers(sink);
    return srl_sink_unlock(sink, *out != NULL ? SRLOAD_OK : srl_fail_nomem(err));
}

srload_event_type srload_event_kind(const srload_event *event)
{
    return event != NULL ? event->kind : 0;
}

const char *srload_event_message(const srload_event *event)
{
    return event != NULL ? event->detail->message : "";
}

const char *srload_event_cause(const srload_event *event)
{
    return event != NULL ? event->detail->cause : "";
}

const char *srload_event_label(const srload_event *event)
{
    return event != NULL ? event->label.text : "";
}

const char *srload_event_sink_name(const srload_event *event)
{
    return event != NULL ? event->sink_name : "";
}

uint64_t srload_event_row_count(const srload_event *event)
{
    return event != NULL ? event->row_count : 0;
}

const char *srload_event_row(const srload_event *event, size_t index, size_t *size, int *is_raw)
{
    bool is_held = event != NULL && index < event->held_count;
    event_row row = is_held ? event->rows[index] : (event_row){0};
    if (size != NULL) {
        *size = row.size;
    }
    if (is_raw != NULL) {
        *is_raw = row.is_raw;
    }
    return is_held ? event->text.data + row.offset : NULL;
}

void srload_event_free(srload_event *event)
{
    if (event != NULL) {
        srload_error_free(event->detail);
        srl_free(event->sink_name);
        srl_free(event->rows);
        srl_buf_free(&event->text);
        srl_free(event);
    }
}
