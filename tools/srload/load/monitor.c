#include "load/monitor.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>

#include "cli/message.h"
#include "cli/signals.h"

enum {
    TICK_MS = 20,
    TICKS_PER_PROGRESS = 10,
    NS_PER_SECOND = 1000000000
};

uint64_t monitor_counter(const monitor *self, const char *name)
{
    uint64_t count = 0;
    srload_sink_stat(self->sink, name, &count, NULL);
    return count;
}

/* Prints an event and keeps its rows. Returns whether the event is a failure. */
static bool handle_event(monitor *self, const srload_event *event)
{
    srload_event_type kind = srload_event_kind(event);
    const char *message = srload_event_message(event);
    if (kind != SRLOAD_EVENT_FAILED && kind != SRLOAD_EVENT_IN_DOUBT) {
        if (kind != SRLOAD_EVENT_LOADED) {
            print_message("%s: %s", kind == SRLOAD_EVENT_RETRY ? "will try again" : "warning",
                          message);
        }
        return false;
    }
    uint64_t count = srload_event_row_count(event);
    print_message("%" PRIu64 " %s %s: %s", count, count == 1 ? "row" : "rows",
                  kind == SRLOAD_EVENT_FAILED ? "failed" : "in doubt", message);
    undelivered_keep(&self->undelivered, self->sink, event);
    if (kind == SRLOAD_EVENT_FAILED && strcmp(srload_event_cause(event), "bad_rows") == 0) {
        self->rejected_count += count;
    } else {
        self->has_fatal_failure = true;
    }
    return true;
}

/*
 * After a fatal failure the sink stays halted, so that no later change to a key overtakes a failed
 * one.
 */
static void collect_events(monitor *self)
{
    pthread_mutex_lock(&self->lock);
    bool has_failure = false;
    srload_event *event;
    srload_error *error = NULL;
    while (report_status(srload_sink_poll(self->sink, 0, &event, &error), &error) == EXIT_OK &&
           event != NULL) {
        has_failure |= handle_event(self, event);
        srload_event_free(event);
    }
    if (has_failure && !self->has_fatal_failure) {
        srload_sink_acknowledge(self->sink, NULL);
    }
    pthread_mutex_unlock(&self->lock);
}

/* Waits for one tick. Returns false, and at once, when the run is over. */
static bool await_tick(monitor *self)
{
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    until.tv_nsec += TICK_MS * (NS_PER_SECOND / 1000L);
    until.tv_sec += until.tv_nsec / NS_PER_SECOND;
    until.tv_nsec %= NS_PER_SECOND;
    pthread_mutex_lock(&self->lock);
    if (!self->is_over) {
        pthread_cond_timedwait(&self->ending, &self->lock, &until);
    }
    bool goes_on = !self->is_over;
    pthread_mutex_unlock(&self->lock);
    return goes_on;
}

static void *watch(void *argument)
{
    monitor *self = argument;
    bool has_told_user = false;
    signals_add_writer();
    for (unsigned tick = 1; await_tick(self); tick++) {
        collect_events(self);
        uint64_t pending_count = monitor_counter(self, "rows_pending");
        if (signals_caught() > 1) {
            srload_sink_close(self->sink, 0, NULL);
        } else if (signals_caught() == 1 && pending_count > 0 && !has_told_user) {
            print_message("sending the rows that were read; interrupt again to stop at once");
            has_told_user = true;
        }
        if (tick % TICKS_PER_PROGRESS == 0) {
            show_progress("%" PRIu64 " %s, %" PRIu64 " pending, %" PRIu64 " refused",
                          monitor_counter(self, self->is_dry_run ? "rows_filtered" : "rows_loaded"),
                          self->is_dry_run ? "passed" : "loaded", pending_count,
                          (uint64_t)self->refused_count);
        }
    }
    return NULL;
}

void monitor_start(monitor *self)
{
    pthread_mutex_init(&self->lock, NULL);
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&self->ending, &attributes);
    pthread_condattr_destroy(&attributes);
    collect_events(self); /* The warnings of open come before any message about a row. */
    signals_start_thread(&self->watcher, watch, self);
}

bool monitor_can_resume(monitor *self, srload_status status)
{
    if (status != SRLOAD_ERR_LOAD && status != SRLOAD_ERR_IN_DOUBT) {
        return false;
    }
    collect_events(self);
    return !self->has_fatal_failure;
}

void monitor_finish(monitor *self)
{
    while (signals_caught() < 2 &&
           monitor_can_resume(self, srload_sink_flush(self->sink, -1, NULL))) {
    }
    srload_error *error = NULL;
    if (srload_sink_close(self->sink, -1, &error) == SRLOAD_ERR_TIMEOUT) {
        print_message("%s", srload_error_message(error));
    }
    srload_error_free(error);
    pthread_mutex_lock(&self->lock);
    self->is_over = true;
    pthread_cond_signal(&self->ending);
    pthread_mutex_unlock(&self->lock);
    pthread_join(self->watcher, NULL);
    collect_events(self);
    clear_progress();
    undelivered_close(&self->undelivered);
    pthread_cond_destroy(&self->ending);
    pthread_mutex_destroy(&self->lock);
}
