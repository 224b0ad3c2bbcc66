/* A batch's outcome becomes counters, events, and perhaps dead letters. */
#include <inttypes.h>

#include "api/sink.h"

typedef struct settlement {
    srload_sink *sink;
    srl_batch *batch;
    srl_note *failures;
    bool is_in_file;  /* The dead-letter file has their rows. */
    bool is_recorded; /* The next sink would report them again, and not send them. */
    uint64_t delivered_count;
    uint64_t filtered_count;
    srl_note loaded;
} settlement;

static bool write_dead_letters(const settlement *self)
{
    srload_error *problem = NULL;
    if (self->sink->dead_letters.path == NULL || self->failures == NULL) {
        return false;
    }
    if (srl_dead_letters_write(&self->sink->dead_letters, self->batch->shape, self->failures,
                               &problem) == SRLOAD_OK) {
        return true;
    }
    srl_error_prefix(&problem, "the undelivered rows wait for poll instead");
    srl_report(self->sink, SRLOAD_EVENT_WARNING, self->batch, problem);
    return false;
}

static void announce_failures(settlement *self)
{
    srl_batch *batch = self->batch;
    srl_fates_conclude(batch, self->sink->facts.may_reject_repeats);
    srl_outcome outcome = batch->delivery.outcome;
    if (outcome != SRL_LOADED || batch->sifting != NULL) {
        srl_spool_phase phase = outcome == SRL_LOADED   ? SRL_SPOOL_UNSENT
                                : outcome == SRL_FAILED ? SRL_SPOOL_FAILED
                                                        : SRL_SPOOL_IN_DOUBT;
        self->is_recorded = srl_spooled_store(self->sink, batch, phase, NULL) == SRLOAD_OK;
    }
    self->failures = srl_hand_back(batch, &self->sink->memory);
    self->is_in_file = write_dead_letters(self);
    self->delivered_count = batch->row_count;
    for (srl_note *note = self->failures; note != NULL; note = note->next) {
        if (note->label.text[0] != '\0') {
            srl_error_prefix(&note->detail, "load %s", note->label.text);
        }
        srl_log(self->sink, note);
        self->delivered_count -= note->row_count;
    }
}

static void announce_loads(settlement *self)
{
    const srl_progress *progress = &self->batch->progress;

    /* Deletes that were left out share the outcome of the rows that replaced them. */
    bool is_all_filtered =
        progress->filtered_count > 0 && progress->filtered_count == progress->sent_count;
    self->filtered_count = is_all_filtered ? self->delivered_count : progress->filtered_count;
    if (self->delivered_count == 0 || progress->prepared != NULL) {
        return;
    }
    self->loaded =
        srl_loaded_note(&progress->last_label, self->delivered_count, self->filtered_count);
    srl_log(self->sink, &self->loaded);
    if (self->batch->file != NULL && progress->is_last_visible) {
        srl_spool_write_last_label(&self->sink->spool, progress->last_label.text);
    }
}

static bool needs_fence(const settlement *self)
{
    const srl_delivery *delivery = &self->batch->delivery;
    return self->batch->keeps_order && delivery->outcome == SRL_IN_DOUBT && delivery->is_unresolved;
}

/* All that is slow: the words, the files and the log. */
static void announce(settlement *self)
{
    announce_failures(self);
    announce_loads(self);
    bool is_needed =
        self->failures != NULL && self->is_recorded && (!self->is_in_file || needs_fence(self));
    if (self->batch->file != NULL && !is_needed) {
        srl_spool_remove(self->batch->file);
    }
}

static void count_delivered(const settlement *self)
{
    srload_sink *sink = self->sink;
    const srl_progress *progress = &self->batch->progress;
    if (progress->prepared != NULL) {
        srl_ledger_add(sink, self->batch, self->delivered_count);
        return;
    }
    sink->counters.rows_filtered += self->filtered_count;
    sink->counters.rows_loaded += self->delivered_count - self->filtered_count;
    sink->rows_not_visible += progress->invisible_count;
    if (progress->is_last_visible) {
        srl_witness_note(sink, &progress->last_label);
    }
    if (self->delivered_count > 0) { /* Perhaps all by a dead sink, which could not say so. */
        sink->counters.loads += progress->load_count;
        sink->last_load_ms = srl_now_ms();
        srl_post(sink, self->loaded);
    }
}

static void post_failure(const settlement *self, srl_note *note)
{
    srload_sink *sink = self->sink;
    const srl_batch *batch = self->batch;
    srl_counters *counters = &sink->counters;
    *(note->kind == SRLOAD_EVENT_FAILED ? &counters->rows_failed : &counters->rows_in_doubt) +=
        note->row_count;
    if (self->is_in_file) {
        counters->rows_dead_lettered += note->rows.count;
        srl_rows_release(&note->rows, &sink->memory);
    } else {
        note->limit = (srl_mark_limit){batch->sequence, batch->mark_before};
        note->shape = srl_shape_hold(batch->shape);
        bool is_on_disk = batch->file != NULL && !batch->file->is_removed && note->rows.count > 0;
        note->file = is_on_disk ? srl_spool_pin(batch->file) : NULL;
    }
    srl_notes_post(&sink->notes, note);
}

/* The batch heads the queue, since only one is under way where order matters. */
static void raise_fence(srload_sink *sink, srl_batch *batch)
{
    sink->fence = (srl_batch){.next = sink->queue,
                              .file = batch->file,
                              .label = batch->label,
                              .delivery = batch->delivery};
    srl_delivery_resume_as_fence(&sink->fence.delivery);
    sink->queue = &sink->fence;
    batch->file = NULL;
}

void srl_settle(srload_sink *sink, srl_batch *batch)
{
    if (batch != &sink->fence) {
        settlement self = {.sink = sink, .batch = batch};
        pthread_mutex_unlock(&sink->lock);
        announce(&self);
        pthread_mutex_lock(&sink->lock);
        count_delivered(&self);
        for (srl_note *note = self.failures, *next; note != NULL; note = next) {
            next = note->next;
            post_failure(&self, note);
        }
        if (needs_fence(&self)) {
            raise_fence(sink, batch);
        }
    }
    srl_sink_remove_batch(sink, batch);
    srl_sink_wake_callers(sink);
}
