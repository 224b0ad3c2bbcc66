/* The shell around the policy: makes one request for a batch, and feeds the verdict back. */
#include <inttypes.h>
#include <stdlib.h>

#include "api/sink.h"
#include "delivery/isolate.h"

enum {
    ROOM_PAUSE_MS = 20
};

static void set_last_error(srload_sink *sink, srl_job *job, srload_error *error)
{
    srl_monitor_lock(&sink->monitor);
    srl_error_replace(&job->last_error, error);
    srl_monitor_unlock(&sink->monitor);
}

static srl_verdict make_request(const srl_visit *visit, srl_job *job)
{
    const srl_label_ops *store = visit->sink->store.by_label;
    switch (job->delivery.step) {
    case SRL_STEP_SEND:
        return srl_attempt(visit, job);
    case SRL_STEP_CANCEL:
        store->cancel(visit->connection, job->label.text);
        return (srl_verdict){0};
    case SRL_STEP_ASK_WITNESS:
        return store->ask(visit->connection, job->witness.text);
    default:
        return store != NULL ? store->ask(visit->connection, job->label.text)
                             : (srl_verdict){.kind = SRL_VERDICT_UNCLEAR};
    }
}

void srl_report_retry(srload_sink *sink, const srl_job *job, int64_t now_ms)
{
    const srl_delivery *delivery = &job->delivery;
    srload_error *detail = job->last_error != NULL
                               ? srl_error_copy(job->last_error)
                               : srl_error_new("server_error", "the server gave no reason");
    srl_error_prefix(&detail, "retry %" PRId64 " of load %s in %" PRId64 " ms", delivery->retries,
                     job->label.text, delivery->due_ms - now_ms);
    srl_monitor_lock(&sink->monitor);
    sink->reporter.counters.retries++;
    srl_monitor_unlock(&sink->monitor);
    srl_report_load(&sink->reporter, SRLOAD_EVENT_RETRY, &job->label, job->batch->row_count,
                    detail);
}

static void report_late_answer(srload_sink *sink, const srl_job *fence, srl_verdict_kind kind)
{
    srl_report_load(&sink->reporter, SRLOAD_EVENT_WARNING, &fence->label, 0,
                    srl_error_new("late_answer", "load %s was reported in doubt; %s",
                                  fence->label.text,
                                  kind == SRL_VERDICT_LABEL_COMMITTED ? "it did commit"
                                  : kind == SRL_VERDICT_LABEL_ABORTED ? "it did not commit"
                                                                      : "it can no longer commit"));
}

static srl_verdict advance(const srl_visit *visit, srl_job *job)
{
    srload_sink *sink = visit->sink;
    srl_delivery *delivery = &job->delivery;
    srl_moment moment = {.step_started_ms = srl_now_ms(),
                         .random = rand_r(&visit->worker->random) / (double)RAND_MAX};
    srl_verdict verdict = make_request(visit, job);
    if (verdict.is_postponed) {
        return verdict;
    }
    moment.now_ms = srl_now_ms();

    /* A request that close cut short is no failed attempt, and must not hide the real error. */
    bool was_interrupted = strcmp(srload_error_cause(verdict.detail), "interrupted") == 0;
    srl_policy policy = sink->policy;
    policy.max_retries = was_interrupted ? -1 : policy.max_retries;
    int64_t retries = delivery->retries;
    bool has_real_error = delivery->is_doomed || (was_interrupted && job->last_error != NULL);
    srl_delivery_advance(delivery, &policy, &verdict, &moment);

    if (verdict.detail != NULL && !has_real_error) {
        set_last_error(sink, job, srl_error_copy(verdict.detail));
    }
    if (delivery->retries > retries && !was_interrupted) {
        srl_report_retry(sink, job, moment.now_ms);
    }
    return verdict;
}

static void count_load(srload_sink *sink, srl_job *job)
{
    const srl_delivery *delivery = &job->delivery;
    srl_progress *progress = &job->progress;
    uint64_t size = job->sifting != NULL ? srl_sieve_load_size(&job->sifting->sieve)
                                         : job->batch->rows.count - job->batch->rows.left_out_count;
    progress->load_count++;
    progress->sent_count += size;
    progress->filtered_count += delivery->rows_filtered;
    progress->invisible_count += sink->policy.wait_visible && !delivery->is_visible ? size : 0;
    progress->last_label = job->label;
    progress->is_last_visible = delivery->is_visible;
    /* A transaction whose rows were all filtered has ended already. */
    if (job->spare_entry != NULL && !delivery->is_visible) {
        srl_prepared **end = &progress->prepared;
        while (*end != NULL) {
            end = &(*end)->next;
        }
        *end = job->spare_entry;
        **end = (srl_prepared){
            .label = job->label, .row_count = size, .filtered_count = delivery->rows_filtered};
        job->spare_entry = NULL;
    }
    if (!delivery->has_counts && sink->store.capabilities.filters_rows) {
        srl_report_load(
            &sink->reporter, SRLOAD_EVENT_WARNING, &job->label, job->batch->row_count,
            srl_error_new("counts_unknown",
                          "a load's reply was lost, so any rows that it filtered count as loaded"));
    }
}

static void conclude_load(srload_sink *sink, srl_job *job, srl_verdict *verdict)
{
    if (job->delivery.outcome == SRL_LOADED) {
        count_load(sink, job);
    }
    srl_isolate_advance(sink, job, verdict);
}

static bool has_rows_at_hand(srload_sink *sink, srl_job *job)
{
    if (!srl_batch_needs_read_back(job->batch)) {
        return true;
    }
    srload_error *problem = NULL;
    srload_status status = srl_job_read_back(sink, job, &problem);
    if (problem != NULL) {
        set_last_error(sink, job, problem);
    }
    if (status != SRLOAD_OK) {
        job->delivery.due_ms = srl_deadline_after(problem != NULL ? 1000 : ROOM_PAUSE_MS);
    }
    return status == SRLOAD_OK;
}

static bool has_unchecked_rows(const srl_job *job)
{
    return job->sifting != NULL && job->sifting->has_unchecked_rows;
}

/* What is in the spool is not given up, unless it has committed. */
static void stop(srload_sink *sink, srl_job *job)
{
    srl_delivery *delivery = &job->delivery;
    bool is_spooled = srl_job_outlives_sink(sink, job);
    if (job->awaits_recheck) {
        /* The next sink on the spool learns of the commit by its label, and checks the table. */
        if (is_spooled && sink->store.by_label != NULL) {
            return;
        }
        srl_recheck_stop(sink, job);
        if (delivery->step == SRL_STEP_DONE) {
            conclude_load(sink, job, &(srl_verdict){0});
            return;
        }
    } else if (has_unchecked_rows(job) && !is_spooled) {
        srl_recheck_stop(sink, job);
    }
    if (delivery->step != SRL_STEP_DONE && (!is_spooled || delivery->is_committed)) {
        srl_delivery_give_up(delivery, SRL_REASON_STOPPED);
        conclude_load(sink, job, &(srl_verdict){0});
    }
}

/* Than that the whole load may have arrived. */
static bool knows_better_than_spool(const srl_job *job)
{
    const srl_delivery *delivery = &job->delivery;
    return (job->sifting != NULL && job->sifting->fates != NULL) ||
           (!delivery->has_body_astray && !delivery->is_unresolved && !delivery->is_committed);
}

/* A load is counted only once the table has been checked after its commit. */
static void recheck(const srl_visit *visit, srl_job *job)
{
    if (srl_recheck(visit, job) && job->delivery.step == SRL_STEP_DONE) {
        conclude_load(visit->sink, job, &(srl_verdict){0});
    }
}

void srl_take_step(const srl_visit *visit, srl_job *job)
{
    srload_sink *sink = visit->sink;
    srl_delivery *delivery = &job->delivery;
    if (visit->connection == NULL) {
        stop(sink, job);
        return;
    }
    if (job->awaits_recheck) {
        recheck(visit, job);
        return;
    }
    if (!has_rows_at_hand(sink, job) || delivery->step == SRL_STEP_DONE) {
        return;
    }
    bool was_committed = delivery->is_committed;
    srl_verdict verdict = advance(visit, job);
    if (job->batch->is_fence) {
        if (delivery->step == SRL_STEP_DONE) {
            srl_buffer_save_doubt_ended(sink->buffer, job->batch);
        }
        if (delivery->step == SRL_STEP_DONE && verdict.kind >= SRL_VERDICT_LABEL_COMMITTED) {
            report_late_answer(sink, job, verdict.kind);
        }
    } else if (delivery->is_committed && !was_committed) {
        recheck(visit, job);
    } else if (delivery->step == SRL_STEP_DONE) {
        if (has_unchecked_rows(job)) {
            srl_recheck_once(visit, job);
        }
        conclude_load(sink, job, &verdict);
    } else if (job->is_stored_as_sent && knows_better_than_spool(job)) {
        srl_job_save(sink, job, SRL_SAVED_UNSENT, NULL);
    }
    srl_verdict_free(&verdict);
}
