/* A batch's outcome becomes counters, events, and perhaps dead letters. */
#include <inttypes.h>

#include "api/sink.h"

typedef struct settlement {
    srload_sink *sink;
    srl_job *job;
    srl_event *failures;
    bool is_in_file;  /* The dead-letter file has their rows. */
    bool is_recorded; /* The next sink would report them again, and not send them. */
    uint64_t delivered_count;
    uint64_t filtered_count;
    srl_event loaded;
} settlement;

static bool write_dead_letters(const settlement *self)
{
    srload_error *problem = NULL;
    if (self->sink->reporter.dead_letters.path == NULL || self->failures == NULL) {
        return false;
    }
    if (srl_dead_letters_write(&self->sink->reporter.dead_letters, self->job->batch->shape,
                               self->failures, &problem) == SRLOAD_OK) {
        return true;
    }
    srl_error_prefix(&problem, "the undelivered rows wait for poll instead");
    srl_report_load(&self->sink->reporter, SRLOAD_EVENT_WARNING, &self->job->label,
                    self->job->batch->row_count, problem);
    return false;
}

static void announce_failures(settlement *self)
{
    srl_job *job = self->job;
    srl_fates_conclude(job, self->sink->store.capabilities.may_reject_repeats);
    srl_outcome outcome = job->delivery.outcome;
    if (outcome != SRL_LOADED || job->sifting != NULL) {
        srl_saved_phase phase = outcome == SRL_LOADED   ? SRL_SAVED_UNSENT
                                : outcome == SRL_FAILED ? SRL_SAVED_FAILED
                                                        : SRL_SAVED_IN_DOUBT;
        self->is_recorded = srl_job_save(self->sink, job, phase, NULL) == SRLOAD_OK;
    }
    self->failures = srl_hand_back(job, self->sink->memory);
    self->is_in_file = write_dead_letters(self);
    self->delivered_count = job->batch->row_count;
    for (srl_event *event = self->failures; event != NULL; event = event->next) {
        if (event->label.text[0] != '\0') {
            srl_error_prefix(&event->detail, "load %s", event->label.text);
        }
        srl_reporter_log(&self->sink->reporter, event);
        self->delivered_count -= event->row_count;
    }
}

static void announce_loads(settlement *self)
{
    const srl_progress *progress = &self->job->progress;

    /* Deletes that were left out share the outcome of the rows that replaced them. */
    bool is_all_filtered =
        progress->filtered_count > 0 && progress->filtered_count == progress->sent_count;
    self->filtered_count = is_all_filtered ? self->delivered_count : progress->filtered_count;
    if (self->delivered_count == 0 || progress->prepared != NULL) {
        return;
    }
    self->loaded =
        srl_loaded_event(&progress->last_label, self->delivered_count, self->filtered_count);
    srl_reporter_log(&self->sink->reporter, &self->loaded);
    if (progress->is_last_visible) {
        srl_buffer_save_last_label(self->sink->buffer, progress->last_label.text);
    }
}

static bool needs_fence(const settlement *self)
{
    const srl_delivery *delivery = &self->job->delivery;
    return self->job->keeps_order && delivery->outcome == SRL_IN_DOUBT && delivery->is_unresolved;
}

/* All that is slow: the words, the files and the log. */
static void announce(settlement *self)
{
    announce_failures(self);
    announce_loads(self);
    bool is_needed =
        self->failures != NULL && self->is_recorded && (!self->is_in_file || needs_fence(self));
    if (!is_needed) {
        srl_buffer_erase(self->sink->buffer, self->job->batch);
    }
}

/* Shares a batch's delivered rows among its prepared loads, and takes those off the batch. */
static srl_prepared *take_prepared(srl_job *job, uint64_t row_count)
{
    srl_prepared *loads = job->progress.prepared;
    job->progress.prepared = NULL;
    uint64_t filtered_count = job->progress.filtered_count;
    for (srl_prepared *entry = loads; entry != NULL; entry = entry->next) {
        /* The last takes the deletes that were left out, and loads that were filtered whole. */
        if (entry->next == NULL) {
            entry->row_count = row_count;
            entry->filtered_count = filtered_count;
        }
        filtered_count -= entry->filtered_count;
        row_count -= entry->row_count;
        entry->limit = srl_batch_mark_limit(job->batch);
        entry->created_ms = job->batch->created_ms;
    }
    return loads;
}

static void count_delivered(const settlement *self)
{
    srload_sink *sink = self->sink;
    const srl_progress *progress = &self->job->progress;
    if (progress->prepared != NULL) {
        srl_txn_add_prepared(sink->txn, take_prepared(self->job, self->delivered_count));
        return;
    }
    sink->reporter.rows_not_visible += progress->invisible_count;
    if (progress->is_last_visible) {
        srl_witness_note(sink, &progress->last_label);
    }
    if (self->delivered_count > 0) { /* Perhaps all by a dead sink, which could not say so. */
        srl_reporter_post_loaded(&sink->reporter, self->loaded, self->filtered_count,
                                 progress->load_count);
        if (progress->load_count > 0) {
            srl_buffer_count_load(sink->buffer);
        }
    }
}

static void post_failure(const settlement *self, srl_event *event)
{
    srload_sink *sink = self->sink;
    const srl_job *job = self->job;
    srl_reporter_count_undelivered(&sink->reporter, event);
    if (self->is_in_file) {
        sink->reporter.counters.rows_dead_lettered += event->held.rows.count;
        srl_rows_release(&event->held.rows, sink->memory);
    } else {
        event->limit = srl_batch_mark_limit(job->batch);
        srl_buffer_hold(sink->buffer, job->batch, &event->held);
    }
    srl_event_queue_post(&sink->reporter.events, event);
}

/* The batch heads the queue, since only one is under way where order matters. */
static void raise_fence(srload_sink *sink, srl_job *job)
{
    srl_buffer_make_fence(sink->buffer, job->batch);
    srl_job_clear(job);
    *job = (srl_job){.batch = job->batch, .label = job->label, .delivery = job->delivery};
    srl_delivery_resume_as_fence(&job->delivery);
    srl_job_summarize(job);
    job->batch->is_claimed = false;
}

void srl_settle(srload_sink *sink, srl_job *job)
{
    if (!job->batch->is_fence) {
        settlement self = {.sink = sink, .job = job};
        srl_monitor_unlock(&sink->monitor);
        announce(&self);
        srl_monitor_lock(&sink->monitor);
        count_delivered(&self);
        for (srl_event *event = self.failures, *next; event != NULL; event = next) {
            next = event->next;
            post_failure(&self, event);
        }
        if (needs_fence(&self)) {
            raise_fence(sink, job);
            srl_sink_wake_callers(sink);
            return;
        }
    }
    srl_job_remove(sink, job);
    srl_sink_wake_callers(sink);
}
