#include "delivery/job.h"

#include <inttypes.h>

_Static_assert(sizeof(srl_batch) + sizeof(srl_job) + sizeof(srl_event) <= SRL_ROWS_OVERHEAD_BYTES,
               "a batch must cost no more than it is charged");

srl_job *srl_job_new(srl_delivery *delivery, srl_batch *batch)
{
    srl_job *job = srl_alloc(1, sizeof *job);
    if (job == NULL || (job->spare_event = srl_alloc(1, sizeof *job->spare_event)) == NULL) {
        srl_free(job);
        return NULL;
    }
    if (delivery->settings.has_journal && (job->entry = srl_alloc(1, sizeof *job->entry)) == NULL) {
        srl_job_free(job);
        return NULL;
    }
    job->delivery = delivery;
    job->batch = batch;
    batch->job = job;
    return job;
}

static void free_members(srl_job *job)
{
    if (job->entry != NULL) {
        srl_ranges_free(&job->entry->rows);
        srl_free(job->entry->ending);
        srl_free(job->entry);
    }
    srl_table_release(job->table);
    srl_row_table_free(job->rows);
    srl_prepared_free_list(job->progress.prepared);
    srl_free(job->spare_prepared);
    srl_free(job->spare_event);
    srload_error_free(job->last_error);
}

void srl_job_free(srl_job *job)
{
    free_members(job);
    srl_free(job);
}

void srl_job_become_fence(srl_job *job)
{
    free_members(job);
    *job = (srl_job){.delivery = job->delivery, .batch = job->batch, .load = job->load};
    srl_load_raise_fence(&job->load);
}

void srl_job_publish(srl_job *job)
{
    job->batch->summary =
        (srl_load_summary){.is_past_sending = job->load.step != SRL_STEP_SEND,
                           .may_arrive_late = srl_load_has_live_attempt(&job->load),
                           .has_row_outcomes = job->rows != NULL};
}

bool srl_job_track_rows(srl_job *job)
{
    if (job->rows == NULL) {
        job->rows = srl_row_table_new(job->batch, job->delivery->settings.isolate_max_loads);
    }
    return job->rows != NULL;
}

uint64_t srl_job_load_size(const srl_job *job)
{
    const srl_rows *rows = &job->batch->rows;
    return job->rows != NULL ? srl_bisect_size(&job->rows->search)
                             : rows->count - rows->superseded_count;
}

void srl_job_set_error(srl_job *job, srload_error *error)
{
    srl_monitor_lock(job->delivery->parts.monitor);
    srl_error_replace(&job->last_error, error);
    srl_monitor_unlock(job->delivery->parts.monitor);
}

srload_error *srl_job_describe_failure(const srl_job *job)
{
    const char *last = srload_error_message(job->last_error);
    switch (job->load.reason) {
    case SRL_REASON_RETRIES_EXHAUSTED:
        return srl_error_new("retries_exhausted", "gave up at attempt %" PRId64 ": %s",
                             job->load.retries + 1, last);
    case SRL_REASON_LABEL_FORGOTTEN:
        return srl_error_new("label_forgotten",
                             "the server knows neither the label nor an earlier one, so it may "
                             "have forgotten a commit; before that: %s",
                             last);
    case SRL_REASON_LABEL_CLASH:
        return srl_error_new("label_clash",
                             "the label was already committed at its first attempt, so a proxy "
                             "may have repeated the request: %s",
                             last);
    case SRL_REASON_STOPPED:
        return srl_error_new("closed", "the sink was closed first%s%s", last[0] != '\0' ? ": " : "",
                             last);
    case SRL_REASON_ISOLATION_EXHAUSTED:
        return srl_error_new("isolation_exhausted",
                             "isolate_max_loads were spent, so these may be good or bad: %s", last);
    default:
        return srl_error_copy(job->last_error);
    }
}

static void report(const srl_job *job, srload_event_type kind, srload_error *detail)
{
    srl_report_load(job->delivery->parts.reporter, kind, &job->load.label, job->batch->row_count,
                    detail);
}

void srl_job_warn(const srl_job *job, srload_error *warning)
{
    report(job, SRLOAD_EVENT_WARNING, warning);
}

void srl_job_report_retry(const srl_job *job, int64_t now_ms)
{
    const srl_delivery_parts *parts = &job->delivery->parts;
    srload_error *detail = job->last_error != NULL
                               ? srl_error_copy(job->last_error)
                               : srl_error_new("server_error", "the server gave no reason");
    srl_error_prefix(&detail, "retry %" PRId64 " of load %s in %" PRId64 " ms", job->load.retries,
                     job->load.label.text, job->load.due_ms - now_ms);
    srl_monitor_lock(parts->monitor);
    srl_reporter_count(parts->reporter, SRL_COUNTER_RETRIES, 1);
    srl_monitor_unlock(parts->monitor);
    report(job, SRLOAD_EVENT_RETRY, detail);
}
