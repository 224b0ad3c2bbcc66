#include "load/monitor.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "cli/dropped.h"
#include "cli/message.h"
#include "cli/signals.h"

enum {
    TICK_MS = 20,
    NS_PER_SECOND = 1000000000
};

uint64_t monitor_counter(const monitor *self, const char *name)
{
    uint64_t count = 0;
    srload_sink_stat(self->sink, name, &count, NULL);
    return count;
}

static bool is_rejection(const srload_event *event)
{
    return srload_event_kind(event) == SRLOAD_EVENT_FAILED &&
           strcmp(srload_event_cause(event), "bad_rows") == 0;
}

static void report_failure(monitor *self, const srload_event *event)
{
    bool is_bad = is_rejection(event);
    origin first = origins_find(&self->origins, is_bad ? srload_event_first_row_number(event) : 0);
    summary_add(&self->summary,
                &(mishap){.outcome = srload_event_kind(event) == SRLOAD_EVENT_FAILED ? ROW_FAILED
                                                                                     : ROW_IN_DOUBT,
                          .cause = srload_event_cause(event),
                          .column = srload_event_column(event),
                          .row_count = srload_event_row_count(event),
                          .file = first.file,
                          .line = first.line,
                          .reason = srload_event_message(event),
                          .stops_run = !is_bad});
}

static void report_failures(monitor *self)
{
    size_t left_count = 0;
    for (size_t i = 0; i < self->unreported_count; i++) {
        srload_event *event = self->unreported[i];
        if (!self->is_over && is_rejection(event) &&
            srload_event_first_row_number(event) > self->origins.row_count) {
            self->unreported[left_count++] = event;
        } else {
            report_failure(self, event);
            srload_event_free(event);
        }
    }
    self->unreported_count = left_count;
}

/*
 * Rows that the reader of a pipe no longer wants are not worth keeping. A write to a pipe can fail
 * for no other reason, and the rows behind it fail with it.
 */
static bool is_unwanted(const monitor *self, const srload_event *event)
{
    if (self->plan->writes_to_pipe && strcmp(srload_event_cause(event), "io") == 0) {
        signals_note_closed_pipe();
    }
    return signals_last() == SIGPIPE;
}

/* Counts the rows of a failure and keeps them. It takes the event over. */
static void handle_failure(monitor *self, srload_event *event)
{
    if (is_rejection(event)) {
        self->rejected_count += srload_event_row_count(event);
    } else {
        self->has_fatal_failure = true;
    }
    if (is_unwanted(self, event)) {
        srload_event_free(event);
        return;
    }
    if (self->journal == NULL) {
        undelivered_keep(&self->undelivered, self->sink, event);
    }
    self->unreported = check_alloc(
        reallocarray(self->unreported, self->unreported_count + 1, sizeof(srload_event *)));
    self->unreported[self->unreported_count++] = event;
}

/* Takes an event over, and returns whether it is a failure. */
static bool handle_event(monitor *self, srload_event *event)
{
    srload_event_type kind = srload_event_kind(event);
    if (self->journal != NULL && !journal_handle(self->journal, event)) {
        self->has_lost_state = self->has_fatal_failure = true;
    }
    if (kind == SRLOAD_EVENT_FAILED || kind == SRLOAD_EVENT_IN_DOUBT) {
        handle_failure(self, event);
        return true;
    }
    const char *name = srload_event_column(event);
    if (kind == SRLOAD_EVENT_WARNING && name != NULL &&
        strcmp(srload_event_cause(event), "ignored_field") == 0) {
        dropped_add(name, "warning: %s", srload_event_message(event));
    } else if (kind == SRLOAD_EVENT_RETRY || kind == SRLOAD_EVENT_WARNING) {
        print_message("%s: %s", kind == SRLOAD_EVENT_RETRY ? "will try again" : "warning",
                      srload_event_message(event));
    }
    srload_event_free(event);
    return false;
}

/*
 * After a fatal failure the sink stays halted, so that no later change to a key overtakes a failed
 * one.
 */
static void collect_events(monitor *self, int32_t wait_ms)
{
    pthread_mutex_lock(&self->lock);
    bool has_failure = false;
    srload_event *event;
    srload_error *error = NULL;
    while (report_status(srload_sink_poll(self->sink, wait_ms, &event, &error), &error) ==
               EXIT_OK &&
           event != NULL) {
        has_failure |= handle_event(self, event);
        wait_ms = 0;
    }
    if (has_failure && self->journal != NULL && !journal_flush(self->journal)) {
        self->has_lost_state = self->has_fatal_failure = true;
    }
    report_failures(self);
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

static progress_rows count_rows(const monitor *self)
{
    progress_rows rows = {.pending = monitor_counter(self, "rows_pending")};
    rows.appended = monitor_counter(self, "rows_appended");
    rows.good = monitor_counter(self, self->plan->is_dry_run ? "rows_filtered" : "rows_loaded");
    rows.bad = self->refused_count + self->rejected_count;
    return rows;
}

static void *watch(void *argument)
{
    monitor *self = argument;
    bool has_told_user = false;
    signals_add_writer();
    /* Each load waits for this thread, so it waits for events where it would otherwise sleep. */
    while (!self->is_lock_wanted || await_tick(self)) {
        collect_events(self, self->is_lock_wanted ? 0 : TICK_MS);
        progress_rows rows = count_rows(self);
        if (signals_caught() > 1 || self->has_lost_state) {
            srload_sink_close(self->sink, 0, NULL);
        } else if (signals_caught() == 1 && signals_last() != SIGPIPE && rows.pending > 0 &&
                   !has_told_user) {
            print_message("sending the rows that were read; interrupt again to stop at once");
            has_told_user = true;
        }
        progress_tick(&self->progress, rows);
    }
    return NULL;
}

void monitor_start(monitor *self, const load_plan *plan, srload_sink *sink, journal *kept)
{
    self->journal = kept;
    self->plan = plan;
    self->sink = sink;
    self->undelivered.prefix = plan->dead_letter_prefix;
    if (kept != NULL) {
        self->earlier_bad_count = kept->state.progress.bad_count;
        journal_start(kept, sink, &self->undelivered, plan->dead_letter_path);
    }
    origins_init(&self->origins);
    summary_init(&self->summary, plan->shown_bad_rows);
    progress_init(&self->progress, plan);
    pthread_mutex_init(&self->lock, NULL);
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&self->ending, &attributes);
    pthread_condattr_destroy(&attributes);
    collect_events(self, 0); /* The warnings of open come before any message about a row. */
    signals_start_thread(&self->watcher, watch, self);
}

bool monitor_can_resume(monitor *self, srload_status status)
{
    if (status != SRLOAD_ERR_LOAD && status != SRLOAD_ERR_IN_DOUBT) {
        return false;
    }
    self->is_lock_wanted = true;
    collect_events(self, 0);
    self->is_lock_wanted = false;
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
    self->is_lock_wanted = true;
    pthread_mutex_lock(&self->lock);
    self->is_over = true;
    pthread_cond_signal(&self->ending);
    pthread_mutex_unlock(&self->lock);
    pthread_join(self->watcher, NULL);
    collect_events(self, 0);
    if (self->journal != NULL) {
        journal_finish(self->journal);
    }
    clear_progress();
    pthread_cond_destroy(&self->ending);
    pthread_mutex_destroy(&self->lock);
}

void monitor_clear(monitor *self)
{
    origins_clear(&self->origins);
    summary_clear(&self->summary);
    dropped_clear();
    free(self->unreported);
}
