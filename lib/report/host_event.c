#include "report/host_event.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "format/decoder.h"

typedef struct row_copier {
    srload_event *event;
    srl_decoder decoder;
} row_copier;

static bool add_row(void *context, srl_span row, bool is_raw)
{
    row_copier *self = context;
    srload_event *event = self->event;
    size_t offset = event->text.size;
    if (srl_needs_decoding(self->decoder.format, is_raw)) {
        srl_decode_to_json(&self->decoder, row, &event->text);
    } else {
        srl_buf_put_span(&event->text, row);
    }
    event->rows[event->held_count++] =
        (srl_event_row){offset, (uint32_t)(event->text.size - offset), is_raw};
    srl_buf_put_char(&event->text, '\0');
    return !event->text.failed;
}

/* Returns false without memory. */
static bool add_rows(srload_event *event, const srl_event *queued)
{
    const srl_held_rows *held = &queued->held;
    const srl_shape *shape = held->shape;
    row_copier copier = {.event = event};
    event->rows = srl_alloc(srl_held_rows_are_evicted(held) ? queued->row_count : held->rows.count,
                            sizeof *event->rows);
    bool is_whole = srl_decoder_init(&copier.decoder, &shape->format, NULL) == SRLOAD_OK &&
                    event->rows != NULL && srl_held_rows_visit(held, add_row, &copier);
    srl_decoder_free(&copier.decoder);
    return is_whole;
}

/* Returns whether rows that only the spool had could not all be read back. */
static bool lacks_spooled_rows(const srload_event *event, const srl_event *queued)
{
    return srl_held_rows_are_evicted(&queued->held) && event->held_count < queued->row_count;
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
    event->first_row_number = queued->first_row_number;
    event->sink_name = srl_strdup(reporter->sink_name);
    event->detail = srl_error_copy(queued->detail);
    bool has_rows = srl_held_rows_exist(&queued->held);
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
        srl_ranges_free(&event->ranges);
        srl_free(event->ticket);
        srl_free(event->rows);
        srl_buf_free(&event->text);
        srl_free(event);
    }
}

void srl_host_event_finish(srl_reporter *reporter, srl_event *queued, srload_event *copy)
{
    if (copy == NULL) {
        srl_event_queue_put_back(&reporter->events, queued);
        return;
    }
    if (lacks_spooled_rows(copy, queued)) {
        srl_held_rows_keep_file(&queued->held);
    }
    copy->ranges = queued->ranges;
    copy->ticket = queued->ticket;
    queued->ranges = (srl_ranges){0};
    queued->ticket = NULL;
    srl_event_queue_release(&reporter->events, queued);
}
