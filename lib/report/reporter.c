#include "report/reporter.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>

#include "base/alloc.h"
#include "base/os/log.h"
#include "base/text/text.h"

srload_status srl_reporter_init(srl_reporter *reporter, const srl_reporter_settings *settings,
                                srl_monitor *monitor, srl_memory *memory, srload_error **err)
{
    *reporter =
        (srl_reporter){.monitor = monitor,
                       .sink_name = settings->sink_name,
                       .log_level = settings->log_level,
                       .events = {.memory = memory, .discards_rows = settings->discard_undelivered},
                       .last_load_ms = srl_now_ms()};
    return srl_dead_letters_open(&reporter->dead_letters, settings->dead_letter_path,
                                 settings->sink_name, err);
}

void srl_reporter_free(srl_reporter *reporter)
{
    srl_event_queue_free(&reporter->events);
    srl_dead_letters_free(&reporter->dead_letters);
}

srl_event srl_loaded_event(const srl_label *label, uint64_t row_count, uint64_t filtered_count)
{
    return (srl_event){
        .kind = SRLOAD_EVENT_LOADED,
        .detail = srl_error_new("loaded", "load %s: %" PRIu64 " rows loaded, %" PRIu64 " filtered",
                                label->text, row_count - filtered_count, filtered_count),
        .label = *label,
        .row_count = row_count};
}

void srl_reporter_log(const srl_reporter *reporter, const srl_event *event)
{
    static const char *const kinds[] = {
        [SRLOAD_EVENT_LOADED] = "loaded",     [SRLOAD_EVENT_RETRY] = "retry",
        [SRLOAD_EVENT_WARNING] = "warning",   [SRLOAD_EVENT_FAILED] = "failed",
        [SRLOAD_EVENT_IN_DOUBT] = "in doubt",
    };
    if (reporter->log_level >=
        (event->kind == SRLOAD_EVENT_LOADED ? SRL_LOG_INFO : SRL_LOG_WARNING)) {
        char line[PIPE_BUF]; /* It holds any message, and a pipe takes it whole. */
        snprintf(line, sizeof line, "srload %s: %s: %s\n",
                 srl_excerpt_of(srl_span_of(reporter->sink_name)).text, kinds[event->kind],
                 event->detail->message);
        srl_log_line(line);
    }
}

void srl_reporter_post(srl_reporter *reporter, srl_event event)
{
    srl_event *kept = srl_alloc(1, sizeof *kept);
    if (kept != NULL) {
        *kept = event;
        srl_event_queue_post(&reporter->events, kept);
    } else {
        srl_event_queue_drop(&reporter->events, &event);
        srload_error_free(event.detail);
    }
    srl_monitor_notify(reporter->monitor);
}

void srl_report_load(srl_reporter *reporter, srload_event_type kind, const srl_label *label,
                     uint64_t row_count, srload_error *detail)
{
    srl_event event = {.kind = kind, .detail = detail, .label = *label, .row_count = row_count};
    srl_reporter_log(reporter, &event);
    srl_monitor_lock(reporter->monitor);
    srl_reporter_post(reporter, event);
    srl_monitor_unlock(reporter->monitor);
}

void srl_report(srl_reporter *reporter, srload_event_type kind, srload_error *detail)
{
    srl_report_load(reporter, kind, &(srl_label){""}, 0, detail);
}

void srl_report_warnings(srl_reporter *reporter, srload_error *warnings)
{
    while (warnings != NULL) {
        srload_error *warning = warnings;
        warnings = warning->next;
        warning->next = NULL;
        srl_report(reporter, SRLOAD_EVENT_WARNING, warning);
    }
}

void srl_reporter_post_loaded(srl_reporter *reporter, srl_event event, uint64_t filtered_count,
                              uint64_t load_count)
{
    reporter->counters.values[SRL_COUNTER_ROWS_LOADED] += event.row_count - filtered_count;
    reporter->counters.values[SRL_COUNTER_ROWS_FILTERED] += filtered_count;
    reporter->counters.values[SRL_COUNTER_LOADS] += load_count;
    reporter->last_load_ms = srl_now_ms();
    srl_reporter_post(reporter, event);
}

void srl_reporter_count_undelivered(srl_reporter *reporter, const srl_event *event)
{
    if (event->kind == SRLOAD_EVENT_FAILED) {
        reporter->counters.values[SRL_COUNTER_ROWS_FAILED] += event->row_count;
    } else {
        reporter->counters.values[SRL_COUNTER_ROWS_IN_DOUBT] += event->row_count;
    }
}

void srl_reporter_wake_callers(srl_reporter *reporter)
{
    srl_monitor_notify(reporter->monitor);
    srl_budget_announce(reporter->events.memory->budget);
}

srl_counters srl_reporter_read_counters(const srl_reporter *reporter, const srl_buffer *buffer)
{
    srl_counters reading = reporter->counters;
    uint64_t *values = reading.values;
    srl_buffer_stats buffered = srl_buffer_read_stats(buffer);
    values[SRL_COUNTER_ROWS_APPENDED] += buffered.rows_accepted;
    values[SRL_COUNTER_ROWS_PENDING] =
        values[SRL_COUNTER_ROWS_APPENDED] - values[SRL_COUNTER_ROWS_LOADED] -
        values[SRL_COUNTER_ROWS_FILTERED] - values[SRL_COUNTER_ROWS_FAILED] -
        values[SRL_COUNTER_ROWS_IN_DOUBT];
    values[SRL_COUNTER_BYTES_BUFFERED] = buffered.bytes_in_memory;
    values[SRL_COUNTER_BYTES_SPOOLED] = buffered.bytes_on_disk;
    values[SRL_COUNTER_ROWS_DISCARDED] = reporter->events.rows_discarded;
    values[SRL_COUNTER_EVENTS_DROPPED] = reporter->events.events_dropped;
    values[SRL_COUNTER_SINCE_LAST_LOAD_MS] = (uint64_t)(srl_now_ms() - reporter->last_load_ms);
    return reading;
}
