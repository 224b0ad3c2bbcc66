#include "delivery/saved.h"

#include "delivery/backlog.h"
#include "delivery/order.h"

enum {
    /* Rows that could not be read back are tried again after one of these pauses. */
    NO_ROOM_PAUSE_MS = 20,
    READ_ERROR_PAUSE_MS = 1000,
};

/* ---- Taking up a dead sink's batch --------------------------------------------------------- */

void srl_saved_resume(srl_job *job, const srl_saved_load *saved)
{
    bool is_sent = saved->phase == SRL_SAVED_SENT;
    srl_inherited_load load = {
        .outcome = saved->phase == SRL_SAVED_FAILED     ? SRL_FAILED
                   : saved->phase == SRL_SAVED_IN_DOUBT ? SRL_IN_DOUBT
                                                        : SRL_PENDING,
        .is_unresolved = is_sent || (saved->phase != SRL_SAVED_UNSENT && saved->may_still_commit),
        .is_only_attempt = saved->is_only_attempt,
        .waits_for_late_request = srl_order_outwaits_late_requests(job->delivery),
        .sent_ms = saved->sent_ms,
        .undecided_until_ms = saved->commit_until_ms};
    memccpy(load.label.text, saved->label, '\0', SRL_LABEL_MAX_BYTES);
    memccpy(load.previous_label.text, saved->previous_label, '\0', SRL_LABEL_MAX_BYTES);
    srl_load_resume(&job->load, &job->delivery->settings.policy, &load);
    job->adopted_first = (uint32_t)saved->first;
    job->adopted_end = (uint32_t)saved->end;
    job->adopted_first_lost = (uint32_t)saved->first_lost;
    if (is_sent) {
        job->is_label_saved = job->is_saved_as_sent = true;

        /* Loads for a table without keys go side by side, and it may have gained keys since. */
        job->may_overtake = job->batch->shape->layout.schema.model == SRL_MODEL_DUPLICATE;
        job->last_error = srl_error_new("no_reply", "its sink ended before it had an answer");
    } else if (load.outcome != SRL_PENDING) {
        job->last_error = srl_error_new(saved->cause, "%s", saved->reason);
    }
}

/* Rebuilds the row table, for a batch whose rows do not all share the outcome of one load. */
static srload_status restore_rows(srl_job *job, srl_read_back *found, srload_error **err)
{
    srl_batch *batch = job->batch;
    bool is_whole =
        job->adopted_end == 0 || (job->adopted_first == 0 && job->adopted_end == batch->row_count);
    if (is_whole && !batch->has_lost_rows && found->outcomes == NULL) {
        return SRLOAD_OK;
    }
    if (!srl_job_track_rows(job) ||
        (found->outcomes != NULL &&
         !srl_row_table_restore(job->rows, found->outcomes, &job->load.label))) {
        srl_row_table_free(job->rows);
        job->rows = NULL;
        srl_buffer_unread(job->delivery->parts.buffer, batch);
        return srl_fail_nomem(err);
    }
    if (found->damage != NULL) {
        srl_job_warn(job, found->damage);
        found->damage = NULL;
    }
    if (job->adopted_first_lost != 0) {
        srl_row_table_skip_lost(job->rows, batch, job->adopted_first_lost - 1);
    }
    job->rows->search.first = job->adopted_first;
    job->rows->search.end = is_whole ? batch->row_count : job->adopted_end;
    return SRLOAD_OK;
}

static bool free_room(srl_delivery *delivery)
{
    srl_monitor_lock(delivery->parts.monitor);
    bool has_freed = srl_backlog_free_undelivered(delivery);
    srl_monitor_unlock(delivery->parts.monitor);
    return has_freed;
}

/* SRLOAD_ERR_FULL, with no error, means that the rows must wait for room. */
static srload_status read_back(srl_job *job, srload_error **err)
{
    srl_delivery *delivery = job->delivery;
    srl_read_back found;
    srload_status status;
    do {
        status = srl_buffer_read_back(delivery->parts.buffer, job->batch, &found, err);
    } while (status == SRLOAD_ERR_FULL && (err == NULL || *err == NULL) && free_room(delivery));
    if (status == SRLOAD_ERR_FULL) {
        srl_pool_request_memory(delivery->parts.client);
    }
    status = status == SRLOAD_OK ? restore_rows(job, &found, err) : status;
    srl_free(found.outcomes);
    srload_error_free(found.damage);
    return status;
}

bool srl_saved_fetch_rows(srl_job *job)
{
    srload_error *problem = NULL;
    if (!srl_batch_needs_read_back(job->batch) || read_back(job, &problem) == SRLOAD_OK) {
        return true;
    }
    if (problem != NULL) {
        srl_job_set_error(job, problem);
    }
    srl_load_defer(&job->load,
                   srl_deadline_after(problem != NULL ? READ_ERROR_PAUSE_MS : NO_ROOM_PAUSE_MS));
    return false;
}

bool srl_saved_keep_at_close(srl_job *job)
{
    srload_error *loss = NULL;
    bool is_kept = srl_buffer_outlives_sink(job->delivery->parts.buffer, job->batch, &loss);
    if (loss == NULL) {
        return is_kept;
    }
    if (srl_batch_needs_read_back(job->batch) && read_back(job, NULL) != SRLOAD_OK) {
        srl_buffer_give_up_rows(job->batch);
        read_back(job, NULL);
    }
    const srl_load_state *load = &job->load;
    if (job->rows != NULL && load->step == SRL_STEP_SEND && !srl_load_has_live_attempt(load)) {
        srl_row_table_skip_lost(job->rows, job->batch, job->rows->search.first);
    }
    if (load->step != SRL_STEP_DONE) {
        srl_job_set_error(job, loss);
    } else {
        srload_error_free(loss);
    }
    return false;
}

/* ---- Saving -------------------------------------------------------------------------------- */

/* The record does not say which rows of a load are written, so it must allow that any row is. */
static void describe_rows(const srl_job *job, srl_saved_load *saved)
{
    const srl_row_table *rows = job->rows;
    saved->first = rows->search.first;
    saved->end = rows->search.end;

    /* A damaged record has no place for an outcome, and must not count as loaded after a crash. */
    saved->first_lost = job->batch->has_lost_rows ? srl_row_table_first_lost(rows) : 0;
    saved->row_outcome = rows->has_unsaved_rows ? srl_row_table_saved_outcome : NULL;
    saved->context = rows;
    if (!srl_row_table_pass_written(rows, &saved->first)) {
        return;
    }
    saved->label = job->load.needs_new_label ? "" : saved->label;
    if (saved->phase == SRL_SAVED_UNSENT || saved->phase == SRL_SAVED_SENT) {
        saved->phase = SRL_SAVED_SENT;
    } else {
        saved->phase = SRL_SAVED_IN_DOUBT;
        saved->end = job->batch->row_count;
    }
}

static srl_saved_load describe_load(const srl_job *job, srl_saved_phase phase)
{
    const srl_policy *policy = &job->delivery->settings.policy;
    const srl_load_state *load = &job->load;
    srl_saved_load saved = {.phase = phase,
                            .end = job->batch->row_count,
                            .label = load->label.text,
                            .previous_label = load->previous_label.text};
    if (job->rows != NULL) {
        describe_rows(job, &saved);
    }
    if (saved.phase == SRL_SAVED_SENT) {
        saved.sent_ms = job->first_sent_ms != 0 ? job->first_sent_ms : job->attempt_started_ms;
        saved.is_only_attempt = !policy->has_no_labels && load->attempts == SRL_ATTEMPTS_NONE;
        saved.may_still_commit = true;
        saved.commit_until_ms = srl_now_ms() + srl_commit_horizon_ms(policy);
    } else if (saved.phase == SRL_SAVED_IN_DOUBT && srl_load_is_unresolved(load)) {
        saved.may_still_commit = true;
        saved.commit_until_ms = srl_load_undecided_until_ms(load, policy);
    }
    return saved;
}

srload_status srl_save(srl_job *job, srl_saved_phase phase, srload_error **err)
{
    const srl_delivery_parts *parts = &job->delivery->parts;
    if (job->rows != NULL && job->rows->has_unsaved_rows &&
        parts->store->capabilities.may_reject_repeats) {
        srl_row_table_doubt_rejections(job->rows);
    }
    srl_saved_load saved = describe_load(job, phase);
    srload_error *why = saved.phase >= SRL_SAVED_FAILED ? srl_job_describe_failure(job) : NULL;
    saved.cause = srload_error_cause(why);
    saved.reason = srload_error_message(why);

    /* After a failure the disk may have either the old record or the new one. */
    job->is_saved_as_sent |= saved.phase == SRL_SAVED_SENT;
    srload_status status = srl_buffer_save(parts->buffer, job->batch, &saved, err);
    srload_error_free(why);
    SRL_TRY(status);
    if (job->rows != NULL) {
        job->rows->has_unsaved_rows = false;
    }
    job->is_saved_as_sent = saved.phase == SRL_SAVED_SENT;
    job->is_label_saved = true;
    return SRLOAD_OK;
}

srload_status srl_save_before_attempt(srl_job *job, srload_error **err)
{
    if (!srl_load_has_live_attempt(&job->load)) {
        return job->is_label_saved ? SRLOAD_OK : srl_save(job, SRL_SAVED_UNSENT, err);
    }
    /* The record must go on saying that a body has gone, but no longer that it was the only one. */
    return job->load.attempts == SRL_ATTEMPTS_ONE ? srl_save(job, SRL_SAVED_SENT, err) : SRLOAD_OK;
}

void srl_save_if_resolved(srl_job *job)
{
    bool knows_each_row = job->rows != NULL && job->rows->tracks_writes;
    if (job->is_saved_as_sent && (knows_each_row || job->load.effect == SRL_EFFECT_NONE)) {
        srl_save(job, SRL_SAVED_UNSENT, NULL);
    }
}
