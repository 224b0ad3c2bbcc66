/* Makes and frees jobs, saves their progress in the buffer, and resumes those of dead sinks. */
#include "api/sink.h"
#include "base/alloc.h"

_Static_assert(sizeof(srl_batch) + sizeof(srl_job) + sizeof(srl_event) <= SRL_ROWS_OVERHEAD_BYTES,
               "a batch must cost no more than it is charged");

static srl_delivery resume_sent(const srl_job *job, const srl_saved_load *saved)
{
    srl_delivery delivery = srl_delivery_unresolved(saved->sent_ms, saved->commit_until_ms);
    delivery.has_witness = job->witness.text[0] != '\0';
    delivery.is_only_attempt = delivery.had_label_to_itself = saved->is_only_attempt;
    return delivery;
}

static void resume(const srload_sink *sink, srl_job *job, const srl_saved_load *saved)
{
    memccpy(job->label.text, saved->label, '\0', SRL_LABEL_MAX_BYTES);
    memccpy(job->witness.text, saved->previous_label, '\0', SRL_LABEL_MAX_BYTES);
    job->adopted_first = (uint32_t)saved->first;
    job->adopted_end = (uint32_t)saved->end;
    job->adopted_first_lost = (uint32_t)saved->first_lost;
    if (saved->phase == SRL_SAVED_SENT) {
        job->delivery = resume_sent(job, saved);
        job->is_label_stored = job->is_stored_as_sent = true;

        /* Loads for a table without keys go side by side, and it may have gained keys since. */
        job->may_overtake = job->batch->shape->layout.schema.model == SRL_MODEL_DUPLICATE;
        job->last_error = srl_error_new("no_reply", "its sink ended before it had an answer");
    } else if (saved->phase == SRL_SAVED_UNSENT) {
        job->delivery.needs_new_label = true;
    } else {
        if (saved->may_still_commit) {
            job->delivery = resume_sent(job, saved);

            /* The time of a doubt includes what a late request would take after it has arrived. */
            job->delivery.astray_until_ms -= srl_commit_horizon_ms(&sink->policy);
        }
        srl_delivery_end(&job->delivery,
                         saved->phase == SRL_SAVED_FAILED ? SRL_FAILED : SRL_IN_DOUBT);
        job->last_error = srl_error_new(saved->cause, "%s", saved->reason);
    }
    if (sink->policy.has_no_labels && job->delivery.step == SRL_STEP_ASK) {
        job->delivery.step = SRL_STEP_SEND;
        if (srl_order_outwaits_late_requests(sink)) {
            job->delivery.due_ms = job->delivery.astray_until_ms;
        }
    }
}

void srl_job_summarize(const srl_job *job)
{
    job->batch->summary = (srl_load_summary){.is_past_sending = job->delivery.step != SRL_STEP_SEND,
                                             .may_arrive_late = job->delivery.has_body_astray,
                                             .has_row_outcomes = job->sifting != NULL};
}

bool srl_job_attach(void *sink, srl_batch *batch, const srl_saved_load *saved)
{
    srl_job *job = srl_alloc(1, sizeof *job);
    if (job == NULL || (job->note = srl_alloc(1, sizeof *job->note)) == NULL) {
        srl_free(job);
        return false;
    }
    job->batch = batch;
    batch->job = job;
    if (saved != NULL) {
        resume(sink, job, saved);
    }
    srl_job_summarize(job);
    return true;
}

void srl_job_clear(srl_job *job)
{
    srl_table_release(job->table);
    srl_sifting_free(job->sifting);
    srl_prepared_free_list(job->progress.prepared);
    srl_free(job->spare_entry);
    srl_free(job->note);
    srload_error_free(job->last_error);
}

void srl_job_remove(srload_sink *sink, srl_job *job)
{
    srl_buffer_remove(sink->buffer, job->batch);
    srl_job_clear(job);
    srl_free(job);
}

/* Returns 0 without memory. */
static uint16_t add_unknown_reason(srl_job *job, bool is_doubt)
{
    uint16_t fault = srl_sifting_add_reason(
        job, srl_error_new("reason_not_kept", "an earlier sink %s, and the spool does not keep why",
                           is_doubt ? "found them in doubt" : "failed them"));
    if (fault < SRL_FAULT_FIRST_REASON) {
        return 0;
    }
    job->sifting->reasons[fault - SRL_FAULT_FIRST_REASON].is_doubt = is_doubt;
    return fault;
}

/* Gives the marked rows the outcomes that an earlier sink found. False without memory. */
static bool restore_marks(srl_job *job, const uint8_t *marks)
{
    srl_sifting *sifting = job->sifting;
    uint16_t failed = add_unknown_reason(job, false);
    uint16_t doubted = add_unknown_reason(job, true);
    if (failed == 0 || doubted == 0) {
        return false;
    }
    for (uint64_t i = 0; i < job->batch->row_count; i++) {
        if (marks[i] != 0) {
            srl_sieve_set_aside(&sifting->sieve, i,
                                marks[i] == SRL_SAVED_ROW_IN_DOUBT ? doubted
                                : marks[i] == SRL_SAVED_ROW_FAILED ? failed
                                                                   : SRL_FAULT_UNEXPLAINED);
        }
    }
    sifting->has_unstored_faults = false;
    return true;
}

static srload_status take_in(srload_sink *sink, srl_job *job, srl_read_back *found,
                             srload_error **err)
{
    const srl_batch *batch = job->batch;
    bool is_whole =
        job->adopted_end == 0 || (job->adopted_first == 0 && job->adopted_end == batch->row_count);
    if (is_whole && !batch->has_lost_rows && found->outcomes == NULL) {
        return SRLOAD_OK;
    }
    if (!srl_sifting_begin(job, sink->options.isolate_max_loads) ||
        (found->outcomes != NULL && !restore_marks(job, found->outcomes))) {
        srl_sifting_free(job->sifting);
        job->sifting = NULL;
        srl_buffer_unread(sink->buffer, job->batch);
        return srl_fail_nomem(err);
    }
    if (found->damage != NULL) {
        srl_report_load(&sink->reporter, SRLOAD_EVENT_WARNING, &job->label, batch->row_count,
                        found->damage);
        found->damage = NULL;
    }
    srl_sieve *sieve = &job->sifting->sieve;
    if (job->adopted_first_lost != 0) {
        sieve->first = job->adopted_first_lost - 1;
        srl_sifting_set_lost_aside(job);
    }
    sieve->first = job->adopted_first;
    sieve->end = is_whole ? batch->row_count : job->adopted_end;
    return SRLOAD_OK;
}

bool srl_sink_free_undelivered(srload_sink *sink)
{
    bool has_freed = srl_event_queue_free_room(&sink->reporter.events);
    if (has_freed) {
        srl_sink_wake_callers(sink);
    }
    return has_freed;
}

static bool lock_and_free_undelivered(srload_sink *sink)
{
    srl_monitor_lock(&sink->monitor);
    bool has_freed = srl_sink_free_undelivered(sink);
    srl_monitor_unlock(&sink->monitor);
    return has_freed;
}

srload_status srl_job_read_back(srload_sink *sink, srl_job *job, srload_error **err)
{
    srl_read_back found;
    srload_status status;
    do {
        status = srl_buffer_read_back(sink->buffer, job->batch, &found, err);
    } while (status == SRLOAD_ERR_FULL && (err == NULL || *err == NULL) &&
             lock_and_free_undelivered(sink));
    if (status == SRLOAD_ERR_FULL) {
        srl_pool_hurry(&sink->member);
    }
    status = status == SRLOAD_OK ? take_in(sink, job, &found, err) : status;
    srl_free(found.outcomes);
    srload_error_free(found.damage);
    return status;
}

bool srl_job_outlives_sink(srload_sink *sink, srl_job *job)
{
    srload_error *loss = NULL;
    bool outlives = srl_buffer_outlives_sink(sink->buffer, job->batch, &loss);
    if (loss == NULL) {
        return outlives;
    }
    if (srl_batch_needs_read_back(job->batch) && srl_job_read_back(sink, job, NULL) != SRLOAD_OK) {
        srl_buffer_give_up_rows(job->batch);
        srl_job_read_back(sink, job, NULL);
    }
    const srl_delivery *delivery = &job->delivery;
    if (job->sifting != NULL && delivery->step == SRL_STEP_SEND && !delivery->has_body_astray) {
        srl_sifting_set_lost_aside(job);
    }
    srl_monitor_lock(&sink->monitor);
    if (delivery->step != SRL_STEP_DONE) {
        srl_error_replace(&job->last_error, loss);
    } else {
        srload_error_free(loss);
    }
    srl_monitor_unlock(&sink->monitor);
    return false;
}

static srl_saved_outcome outcome_of(const void *context, uint64_t index)
{
    const srl_sifting *sifting = context;
    uint16_t fault = sifting->sieve.faults[index];
    if (fault < SRL_FAULT_FIRST_REASON) {
        return fault == SRL_FAULT_UNEXPLAINED ? SRL_SAVED_ROW_REJECTED : SRL_SAVED_ROW_NONE;
    }
    const srl_fault_reason *reason = &sifting->reasons[fault - SRL_FAULT_FIRST_REASON];
    return reason->is_doubt                                  ? SRL_SAVED_ROW_IN_DOUBT
           : srl_error_is(reason->error, SRL_ERROR_BAD_ROWS) ? SRL_SAVED_ROW_REJECTED
                                                             : SRL_SAVED_ROW_FAILED;
}

/* A damaged record has no place for an outcome, and must not count as loaded after a crash. */
static uint64_t find_first_lost(const srl_job *job)
{
    const srl_batch *batch = job->batch;
    for (uint64_t i = 0; job->sifting != NULL && batch->has_lost_rows && i < batch->row_count;
         i++) {
        if (job->sifting->sieve.faults[i] == SRL_FAULT_LOST) {
            return i + 1;
        }
    }
    return 0;
}

static srl_saved_load describe_load(const srload_sink *sink, const srl_job *job,
                                    srl_saved_phase phase)
{
    /* The file does not say which rows of a load are written, so any must be taken for such. */
    srl_selection load = srl_job_selection(job);
    bool has_strays = srl_fates_narrow(job, &load);
    phase = has_strays && phase == SRL_SAVED_UNSENT   ? SRL_SAVED_SENT
            : has_strays && phase == SRL_SAVED_FAILED ? SRL_SAVED_IN_DOUBT
                                                      : phase;
    srl_saved_load saved = {
        .phase = phase,
        .first = load.first,
        .end = has_strays && phase == SRL_SAVED_IN_DOUBT ? job->batch->row_count : load.end,
        .first_lost = find_first_lost(job),
        .label = has_strays && job->delivery.needs_new_label ? "" : job->label.text,
        .previous_label = job->witness.text};
    if (phase == SRL_SAVED_SENT) {
        saved.sent_ms = job->attempt_started_ms;
        saved.is_only_attempt = !sink->policy.has_no_labels && !job->delivery.has_attempted;
        saved.may_still_commit = true;
        saved.commit_until_ms = srl_now_ms() + srl_commit_horizon_ms(&sink->policy);
    } else if (phase == SRL_SAVED_IN_DOUBT && job->delivery.is_unresolved) {
        saved.may_still_commit = true;
        saved.commit_until_ms = srl_delivery_undecided_until_ms(&job->delivery, &sink->policy);
    }
    return saved;
}

srload_status srl_job_save(const srload_sink *sink, srl_job *job, srl_saved_phase phase,
                           srload_error **err)
{
    bool has_new_outcomes = job->sifting != NULL && job->sifting->has_unstored_faults;
    if (has_new_outcomes && sink->store.capabilities.may_reject_repeats) {
        srl_fates_doubt_rejections(job->sifting);
    }
    srl_saved_load saved = describe_load(sink, job, phase);
    saved.row_outcome = has_new_outcomes ? outcome_of : NULL;
    saved.context = job->sifting;
    srload_error *detail = saved.phase >= SRL_SAVED_FAILED ? srl_describe_last_load(job) : NULL;
    saved.cause = srload_error_cause(detail);
    saved.reason = srload_error_message(detail);

    /* After a failure the disk may have either state. */
    job->is_stored_as_sent |= saved.phase == SRL_SAVED_SENT;
    srload_status status = srl_buffer_save(sink->buffer, job->batch, &saved, err);
    srload_error_free(detail);
    SRL_TRY(status);
    if (has_new_outcomes) {
        job->sifting->has_unstored_faults = false;
    }
    job->is_stored_as_sent = saved.phase == SRL_SAVED_SENT;
    job->is_label_stored = true;
    return SRLOAD_OK;
}
