#include "report/host_event.h"

#include <inttypes.h>

#include "base/alloc.h"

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
        (srl_event_row){offset, (uint32_t)(event->text.size - offset), is_raw};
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

/* Returns false without memory. */
static bool add_rows(srload_event *event, const srl_event *queued)
{
    const srl_shape *shape = queued->shape;
    bool is_in_memory = queued->rows.count > 0;
    srl_decoder decoder;
    event->rows =
        srl_alloc(is_in_memory ? queued->rows.count : queued->row_count, sizeof *event->rows);
    if (srl_decoder_init(&decoder, &shape->layout, &shape->format, NULL) != SRLOAD_OK ||
        event->rows == NULL) {
        event->text.failed = true;
    } else if (is_in_memory) {
        add_rows_from_memory(event, &decoder, &queued->rows);
    } else {
        add_rows_from_spool(event, &decoder, queued->file);
    }
    srl_decoder_free(&decoder);
    return !event->text.failed;
}

/* Returns whether rows that only the spool had could not all be read back. */
static bool lacks_spooled_rows(const srload_event *event, const srl_event *queued)
{
    return queued->file != NULL && queued->rows.count == 0 && event->held_count < queued->row_count;
}

srload_event *srl_host_event_new(const srl_reporter *reporter, const srl_event *queued)
{
    srload_event *event = srl_alloc(1, sizeof *event);
    if (event == NULL) {
        return NULL;
    }
    event->kind = queued->kind;
    event->label = queued->label;
    event->row_count = queued->row_count;
    event->sink_name = srl_strdup(reporter->sink_name);
    event->detail = srl_error_copy(queued->detail);
    bool has_rows = queued->rows.count > 0 || queued->file != NULL;
    if (event->sink_name == NULL || (has_rows && !add_rows(event, queued))) {
        srl_host_event_free(event);
        return NULL;
    }
    if (queued->is_discarded) {
        srl_error_suffix(&event->detail, " (its rows were discarded, %s)",
                         reporter->events.discards_rows ? "as discard_undelivered allows"
                                                        : "since they had been acknowledged");
    } else if (lacks_spooled_rows(event, queued)) {
        srl_error_suffix(&event->detail,
                         " (%" PRIu64 " of its rows cannot be read back from the spool; their "
                         "file is damaged or gone, or another sink has taken it over)",
                         queued->row_count - event->held_count);
    }
    return event;
}

void srl_host_event_free(srload_event *event)
{
    if (event != NULL) {
        srload_error_free(event->detail);
        srl_free(event->sink_name);
        srl_free(event->rows);
        srl_buf_free(&event->text);
        srl_free(event);
    }
}

void srl_host_event_finish(srl_reporter *reporter, srl_event *queued, const srload_event *copy)
{
    if (copy == NULL) {
        srl_event_queue_put_back(&reporter->events, queued);
        return;
    }
    if (lacks_spooled_rows(copy, queued)) {
        queued->file->is_kept = true;
    }
    srl_event_queue_release(&reporter->events, queued);
}
