#include "delivery.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "message.h"
#include "signals.h"

enum {
    TICK_MS = 20,
    TICKS_PER_PROGRESS = 10
};

uint64_t delivery_counter(const delivery *self, const char *name)
{
    uint64_t count = 0;
    srload_sink_stat(self->sink, name, &count, NULL);
    return count;
}

/* Returns whether it was a failure. */
static bool report(delivery *self, const srload_event *event)
{
    srload_event_type kind = srload_event_kind(event);
    const char *message = srload_event_message(event);
    if (kind != SRLOAD_EVENT_FAILED && kind != SRLOAD_EVENT_IN_DOUBT) {
        if (kind != SRLOAD_EVENT_LOADED) {
            say("%s: %s", kind == SRLOAD_EVENT_RETRY ? "will try again" : "warning", message);
        }
        return false;
    }
    uint64_t count = srload_event_row_count(event);
    say("%" PRIu64 " %s %s: %s", count, count == 1 ? "row" : "rows",
        kind == SRLOAD_EVENT_FAILED ? "failed" : "in doubt", message);
    undelivered_keep(&self->kept, event);
    if (kind == SRLOAD_EVENT_FAILED && strcmp(srload_event_cause(event), "bad_rows") == 0) {
        self->rejected_count += count;
    } else {
        self->has_broken = true;
    }
    return true;
}

/* After a break the sink stays halted, so that no later change to a key overtakes a failed one. */
static void collect_events(delivery *self)
{
    pthread_mutex_lock(&self->lock);
    bool has_failure = false;
    srload_event *event;
    srload_error *error = NULL;
    while (outcome_of(srload_sink_poll(self->sink, 0, &event, &error), &error) == EXIT_OK &&
           event != NULL) {
        has_failure |= report(self, event);
        srload_event_free(event);
    }
    if (has_failure && !self->has_broken) {
        srload_sink_acknowledge(self->sink, NULL);
    }
    pthread_mutex_unlock(&self->lock);
}

static void *watch(void *argument)
{
    delivery *self = argument;
    bool has_answered = false;
    signals_add_writer();
    for (unsigned tick = 1; !self->is_over; tick++) {
        usleep(TICK_MS * 1000);
        collect_events(self);
        uint64_t pending_count = delivery_counter(self, "rows_pending");
        if (signals_caught() > 1) {
            srload_sink_close(self->sink, 0, NULL);
        } else if (signals_caught() == 1 && pending_count > 0 && !has_answered) {
            say("sending the rows that were read; interrupt again to stop at once");
            has_answered = true;
        }
        if (tick % TICKS_PER_PROGRESS == 0) {
            show_progress(
                "%" PRIu64 " %s, %" PRIu64 " pending, %" PRIu64 " refused",
                delivery_counter(self, self->is_dry_run ? "rows_filtered" : "rows_loaded"),
                self->is_dry_run ? "passed" : "loaded", pending_count,
                (uint64_t)self->refused_count);
        }
    }
    return NULL;
}

void delivery_start(delivery *self)
{
    pthread_mutex_init(&self->lock, NULL);
    collect_events(self); /* The warnings of open come before any message about a row. */
    signals_start_thread(&self->watcher, watch, self);
}

bool delivery_can_resume(delivery *self, srload_status status)
{
    if (status != SRLOAD_ERR_LOAD && status != SRLOAD_ERR_IN_DOUBT) {
        return false;
    }
    collect_events(self);
    return !self->has_broken;
}

void delivery_finish(delivery *self)
{
    while (signals_caught() < 2 &&
           delivery_can_resume(self, srload_sink_flush(self->sink, -1, NULL))) {
    }
    srload_error *error = NULL;
    if (srload_sink_close(self->sink, -1, &error) == SRLOAD_ERR_TIMEOUT) {
        say("%s", srload_error_message(error));
    }
    srload_error_free(error);
    self->is_over = true;
    pthread_join(self->watcher, NULL);
    collect_events(self);
    clear_progress();
    undelivered_close(&self->kept);
    pthread_mutex_destroy(&self->lock);
}
