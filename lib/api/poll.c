/* The public calls that collect an event, and read it. */
#include "api/sink.h"
#include "report/host_event.h"

srload_status srload_sink_poll(srload_sink *sink, int32_t timeout_ms, srload_event **out,
                               srload_error **err)
{
    if (out == NULL) {
        return srl_bad_argument(err, "out is NULL");
    }
    *out = NULL;
    SRL_TRY(srl_check_timeout(timeout_ms, err));
    SRL_TRY(srl_sink_lock(sink, err));
    srl_event *queued = srl_delivery_await_event(&sink->delivery, srl_deadline_after(timeout_ms));
    srl_monitor_unlock(&sink->monitor);
    if (queued == NULL) {
        return SRLOAD_OK;
    }
    *out = srl_host_event_new(&sink->reporter, queued);

    srl_monitor_lock(&sink->monitor);
    srl_host_event_finish(&sink->reporter, queued, *out);
    srl_reporter_wake_callers(&sink->reporter);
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

const char *srload_event_column(const srload_event *event)
{
    return event != NULL ? event->detail->column : NULL;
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

uint64_t srload_event_first_row_number(const srload_event *event)
{
    return event != NULL ? event->first_row_number : 0;
}

const char *srload_event_ticket(const srload_event *event)
{
    return event != NULL && event->ticket != NULL ? event->ticket : "";
}

int srload_event_range(const srload_event *event, size_t index, uint64_t *first, uint64_t *end)
{
    if (event == NULL || first == NULL || end == NULL || index >= event->ranges.count) {
        return 0;
    }
    *first = event->ranges.items[index].first;
    *end = event->ranges.items[index].end;
    return 1;
}

const char *srload_event_row(const srload_event *event, size_t index, size_t *size, int *is_raw)
{
    bool is_held = event != NULL && index < event->held_count;
    srl_event_row row = is_held ? event->rows[index] : (srl_event_row){0};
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
    srl_host_event_free(event);
}
