#include "delivery/settle.h"

#include "delivery/hand_back.h"
#include "delivery/previous_label.h"
#include "delivery/saved.h"

typedef struct settlement {
    const srl_delivery_parts *parts;
    srl_job *job;
    srl_event *failures;
    bool is_dead_lettered; /* The dead-letter file has the undelivered rows. */
    bool is_saved;         /* The next sink would report those rows again, and not send them. */
    uint64_t delivered_count;
    uint64_t filtered_count;
    srl_event loaded;
} settlement;

static bool needs_fence(const srl_job *job)
{
    return job->keeps_order && job->load.outcome == SRL_IN_DOUBT &&
           srl_load_is_unresolved(&job->load);
}

/* ---- The slow half, without the monitor: messages, files and the log ------------------------ */

static void save_outcome(settlement *self)
{
    srl_job *job = self->job;
    if (job->rows != NULL && job->rows->tracks_writes) {
        if (self->parts->store->capabilities.may_reject_repeats) {
            srl_row_table_doubt_rejections(job->rows);
        }
        srl_load_conclude_rows(&job->load, srl_row_table_count(job->rows));
    }
    srl_outcome outcome = job->load.outcome;
    if (outcome != SRL_LOADED || job->rows != NULL) {
        srl_saved_phase phase = outcome == SRL_LOADED   ? SRL_SAVED_UNSENT
                                : outcome == SRL_FAILED ? SRL_SAVED_FAILED
                                                        : SRL_SAVED_IN_DOUBT;
        self->is_saved = srl_save(job, phase, NULL) == SRLOAD_OK;
    }
}

static bool write_dead_letters(const settlement *self)
{
    srl_dead_letters *letters = &self->parts->reporter->dead_letters;
    srload_error *problem = NULL;
    if (letters->path == NULL || self->failures == NULL) {
        return false;
    }
    if (srl_dead_letters_write(letters, self->job->batch->shape, self->failures, &problem) ==
        SRLOAD_OK) {
        return true;
    }
    srl_error_prefix(&problem, "the undelivered rows wait for poll instead");
    srl_job_warn(self->job, problem);
    return false;
}

static void write_failures(settlement *self)
{
    self->failures = srl_hand_back(self->job);
    self->is_dead_lettered = write_dead_letters(self);
    self->delivered_count = self->job->batch->row_count;
    for (srl_event *event = self->failures; event != NULL; event = event->next) {
        if (event->label.text[0] != '\0') {
            srl_error_prefix(&event->detail, "load %s", event->label.text);
        }
        srl_reporter_log(self->parts->reporter, event);
        self->delivered_count -= event->row_count;
    }
}

static void write_loaded(settlement *self)
{
    const srl_progress *progress = &self->job->progress;

    /* Superseded rows were not sent, so they count as filtered only if all the others were. */
    bool is_all_filtered =
        progress->filtered_count > 0 && progress->filtered_count == progress->sent_count;
    self->filtered_count = is_all_filtered ? self->delivered_count : progress->filtered_count;
    if (self->delivered_count == 0 || progress->prepared != NULL) {
        return;
    }
    self->loaded =
        srl_loaded_event(&progress->last_label, self->delivered_count, self->filtered_count);
    srl_reporter_log(self->parts->reporter, &self->loaded);
    if (progress->is_last_visible) {
        srl_buffer_save_last_label(self->parts->buffer, progress->last_label.text);
    }
}

static void write_outcome(settlement *self)
{
    save_outcome(self);
    write_failures(self);
    write_loaded(self);
    bool is_record_needed = self->failures != NULL && self->is_saved &&
                            (!self->is_dead_lettered || needs_fence(self->job));
    if (!is_record_needed) {
        srl_buffer_erase(self->parts->buffer, self->job->batch);
    }
}

/* ---- The quick half, with the monitor: counters and events ---------------------------------- */

/* Shares a batch's delivered rows among its prepared loads, and takes those off the job. */
static srl_prepared *take_prepared(srl_job *job, uint64_t row_count)
{
    srl_prepared *loads = job->progress.prepared;
    job->progress.prepared = NULL;
    uint64_t filtered_count = job->progress.filtered_count;
    for (srl_prepared *entry = loads; entry != NULL; entry = entry->next) {
        /* The last load takes the superseded rows, and those of loads that were filtered whole. */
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

static void post_loaded(const settlement *self)
{
    const srl_delivery_parts *parts = self->parts;
    const srl_progress *progress = &self->job->progress;
    if (progress->prepared != NULL) {
        parts->hooks.take_prepared(parts->hooks.context,
                                   take_prepared(self->job, self->delivered_count));
        return;
    }
    srl_reporter_count_invisible(parts->reporter, progress->invisible_count);
    if (progress->is_last_visible) {
        srl_previous_label_set(self->job->delivery, &progress->last_label);
    }
    /* There may be rows and no load, if a dead sink delivered them all and could not say so. */
    if (self->delivered_count > 0) {
        srl_reporter_post_loaded(parts->reporter, self->loaded, self->filtered_count,
                                 progress->load_count);
    }
    if (self->delivered_count > 0 && progress->load_count > 0) {
        srl_buffer_count_load(parts->buffer);
    }
}

static void post_failure(const settlement *self, srl_event *event)
{
    srl_reporter *reporter = self->parts->reporter;
    srl_reporter_count_undelivered(reporter, event);
    if (self->is_dead_lettered) {
        srl_reporter_count(reporter, SRL_COUNTER_ROWS_DEAD_LETTERED, event->held.rows.count);
        srl_rows_release(&event->held.rows, srl_buffer_memory(self->parts->buffer));
    } else {
        event->limit = srl_batch_mark_limit(self->job->batch);
        srl_buffer_hold(self->parts->buffer, self->job->batch, &event->held);
    }
    srl_event_queue_post(&reporter->events, event);
}

static void report_outcome(srl_job *job)
{
    settlement self = {.parts = &job->delivery->parts, .job = job};
    srl_monitor_unlock(self.parts->monitor);
    write_outcome(&self);
    srl_monitor_lock(self.parts->monitor);
    post_loaded(&self);
    for (srl_event *event = self.failures, *next; event != NULL; event = next) {
        next = event->next;
        post_failure(&self, event);
    }
}

void srl_settle(srl_job *job)
{
    const srl_delivery_parts *parts = &job->delivery->parts;
    srl_batch *batch = job->batch;
    if (!batch->is_fence) {
        report_outcome(job);
    }
    if (!batch->is_fence && needs_fence(job)) {
        srl_buffer_make_fence(parts->buffer, batch);
        srl_job_become_fence(job);
        srl_job_publish(job);
        batch->is_claimed = false;
    } else {
        srl_buffer_remove(parts->buffer, batch);
        srl_job_free(job);
    }
    srl_reporter_wake_callers(parts->reporter);
}
