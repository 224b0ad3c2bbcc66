#include "delivery/attempt.h"

#include "delivery/journal.h"
#include "delivery/order.h"
#include "delivery/previous_label.h"
#include "delivery/revalidate.h"
#include "delivery/saved.h"
#include "delivery/send.h"

static void choose_label(srl_job *job)
{
    srl_labels *labels = job->delivery->parts.labels;
    if (job->load.label.text[0] == '\0' || job->load.needs_new_label) {
        srl_label label = srl_label_of(labels->stem, ++labels->last_number);
        srl_load_set_label(&job->load, &label);
        job->is_label_saved = false;
    }
}

static srload_status get_ready(const srl_work_item *work, srl_job *job, srload_error **err)
{
    choose_label(job);
    srl_previous_label_choose(work, job);
    if (work->delivery->settings.policy.transactional && job->spare_prepared == NULL &&
        (job->spare_prepared = srl_alloc(1, sizeof *job->spare_prepared)) == NULL) {
        return srl_fail_nomem(err);
    }
    return srl_save_before_attempt(job, err);
}

/* Returns false if the attempt waits for the host's permit, so that there is no verdict. */
static bool revalidate_and_send(const srl_work_item *work, srl_job *job, srl_table *table,
                                srl_verdict *verdict)
{
    *verdict = (srl_verdict){.kind = SRL_VERDICT_RETRY};
    if (srl_revalidate_unsent(job, table, &verdict->detail) != SRLOAD_OK) {
        return true;
    }
    if (job->rows != NULL) {
        /* Lost rows are skipped only now, since a load that went out earlier had them whole. */
        srl_row_table_skip_lost(job->rows, job->batch, job->rows->search.first);
        if (srl_job_load_size(job) == 0) {
            verdict->kind = SRL_VERDICT_NO_ROWS;
            return true;
        }
    }
    bool may_send;
    if (get_ready(work, job, &verdict->detail) != SRLOAD_OK ||
        srl_journal_admit(job, &may_send, &verdict->detail) != SRLOAD_OK) {
        return true;
    }
    if (may_send) {
        *verdict = srl_send(work, job, table);
    }
    return may_send;
}

static bool has_stale_answer(const srl_job *job)
{
    return srl_load_has_stale_answer(&job->load, &job->delivery->settings.policy, srl_now_ms());
}

static srl_check_result check_table(const srl_work_item *work, srl_job *job, srload_error **err)
{
    /* A postponed attempt has had its check. On a slow server, another would outlast the answer. */
    if (srl_load_was_postponed(&job->load) && !has_stale_answer(job)) {
        return SRL_CHECK_PASSED;
    }
    srl_check_need need = {job->last_check_number, job->batch->sequence};
    return srl_schema_refresh_check(work->delivery->parts.refresh, work->connection, need, err);
}

bool srl_attempt(const srl_work_item *work, srl_job *job, srl_verdict *verdict)
{
    const srl_delivery_parts *parts = &work->delivery->parts;
    job->attempt_started_ms = srl_now_ms();
    choose_label(job);
    srl_check_result result = check_table(work, job, &verdict->detail);
    if (result != SRL_CHECK_PASSED) {
        verdict->kind = result == SRL_CHECK_MISMATCH ? SRL_VERDICT_REFUSED : SRL_VERDICT_RETRY;
        return true;
    }
    if (has_stale_answer(job)) {
        srl_load_ask_again(&job->load);
        return false;
    }
    srl_monitor_lock(parts->monitor);
    if (!srl_order_admits(job)) {
        srl_monitor_unlock(parts->monitor);
        return false;
    }
    srl_table *table = srl_table_hold(srl_table_cache_current(parts->tables));
    const srload_error *mismatch = srl_table_cache_default_mismatch(parts->tables);
    if (mismatch != NULL && (job->batch->traits & SRL_ROW_HAS_ABSENT) != 0) {
        srl_verdict_stop(verdict, SRL_VERDICT_REFUSED, srl_error_copy(mismatch));
    }
    srl_monitor_unlock(parts->monitor);

    bool has_verdict = verdict->detail != NULL || revalidate_and_send(work, job, table, verdict);
    srl_table_release(table);
    if (has_verdict) {
        srl_revalidate_end_attempt(work, job, verdict);
    }
    return has_verdict;
}
