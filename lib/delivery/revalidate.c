#include "delivery/revalidate.h"

#include "format/table_diff.h"

/* ---- Rows against a table ------------------------------------------------------------------ */

typedef enum scope {
    PENDING_ROWS, /* Every row from the current load on is checked. */
    STORED_ROWS,  /* Only the rows that the current load has stored are checked. */
} scope;

/* Each kind has one error, so that spoilt rows which follow one another come back in one event. */
typedef struct spoilt_rows {
    srl_skip_reason failure, doubt; /* Each is SRL_SKIP_NONE until a row gets it. */
} spoilt_rows;

/* Whether an attempt at the current load has stored the row, or may have. */
static bool may_be_stored(const srl_job *job, uint64_t index)
{
    const srl_row_table *rows = job->rows;
    if (rows != NULL && index >= rows->search.end) {
        return false;
    }
    return srl_load_is_committed(&job->load) ||
           (rows != NULL && rows->tracks_writes ? rows->search.rows[index].state != SRL_ROW_UNSENT
                                                : srl_load_has_live_attempt(&job->load));
}

/* The errors are placeholders until all the rows are seen. Returns false without memory. */
static bool skip_spoilt_row(srl_job *job, spoilt_rows *spoilt, uint64_t index)
{
    if (!srl_job_track_rows(job)) {
        return false;
    }
    bool is_doubt = may_be_stored(job, index);
    if (is_doubt && spoilt->doubt == SRL_SKIP_NONE) {
        spoilt->doubt = srl_row_table_add_doubt(job->rows, srl_error_nomem(), &job->load.label);
    } else if (!is_doubt && spoilt->failure == SRL_SKIP_NONE) {
        spoilt->failure = srl_row_table_add_failure(job->rows, srl_error_nomem(), &(srl_label){""});
    }
    srl_skip_reason reason = is_doubt ? spoilt->doubt : spoilt->failure;
    if (reason != SRL_SKIP_NONE) {
        srl_bisect_skip_row(&job->rows->search, index, reason);
    }
    return reason != SRL_SKIP_NONE;
}

static bool is_in_scope(const srl_job *job, scope wanted, uint64_t index)
{
    const srl_bisect *search = job->rows != NULL ? &job->rows->search : NULL;
    return (search == NULL ||
            (index >= search->first && search->rows[index].skip_reason == SRL_SKIP_NONE)) &&
           (wanted == PENDING_ROWS || may_be_stored(job, index));
}

/* Returns false without memory. */
static bool find_spoilt_rows(srl_job *job, srl_table_diff *diff, scope wanted, spoilt_rows *spoilt)
{
    srl_row_cursor cursor = {.block = job->batch->rows.first};
    srl_span row;
    srl_slot slot;
    for (uint64_t i = 0; srl_rows_next(&cursor, &row, &slot); i++) {
        if ((slot & (SRL_SLOT_SUPERSEDED | SRL_SLOT_LOST)) != 0 || !is_in_scope(job, wanted, i)) {
            continue;
        }
        bool fits;
        row.size -= job->batch->shape->format.row_end.size;
        if (!srl_table_diff_check_row(diff, row, &fits) ||
            (!fits && !skip_spoilt_row(job, spoilt, i))) {
            return false;
        }
    }
    return true;
}

static void explain(srl_job *job, const srl_table_diff *diff, const spoilt_rows *spoilt)
{
    srl_row_error *failure = srl_row_table_error(job->rows, spoilt->failure);
    srl_row_error *doubt = srl_row_table_error(job->rows, spoilt->doubt);
    if (failure != NULL) {
        srl_error_replace(&failure->error, srl_table_diff_explain(diff));
    }
    if (doubt != NULL) {
        srl_error_replace(&doubt->error, srl_table_diff_explain(diff));
        srl_error_prefix(&doubt->error, "%s, and the table changed meanwhile",
                         srl_load_is_committed(&job->load) ? "it committed"
                                                           : "it may have committed");
    }
}

static srload_status check_rows(srl_job *job, const srl_table *table, scope wanted, bool *has_found,
                                srload_error **err)
{
    const srl_batch *batch = job->batch;
    const srl_schema *sent_for =
        wanted == STORED_ROWS && job->table != NULL ? &job->table->schema : NULL;
    srl_table_diff diff;
    spoilt_rows spoilt = {0};
    bool is_complete =
        srl_table_diff_init(&diff, &batch->shape->format, batch->traits, &table->schema,
                            sent_for) &&
        (!srl_table_diff_matters(&diff) || find_spoilt_rows(job, &diff, wanted, &spoilt));
    explain(job, &diff, &spoilt);
    srl_table_diff_free(&diff);
    *has_found = spoilt.failure != SRL_SKIP_NONE || spoilt.doubt != SRL_SKIP_NONE;
    return is_complete ? SRLOAD_OK : srl_fail_nomem(err);
}

/* ---- Before a commit ----------------------------------------------------------------------- */

srload_status srl_revalidate_unsent(srl_job *job, srl_table *table, srload_error **err)
{
    if (table != NULL && table != job->table) {
        bool has_found = false;
        srload_status status = check_rows(job, table, PENDING_ROWS, &has_found, err);
        if (has_found) {
            srl_load_change_rows(&job->load);
        }
        SRL_TRY(status);
        srl_table_release(job->table);
        job->table = srl_table_hold(table);
    }
    job->has_unchecked_rows = false;
    return SRLOAD_OK;
}

/* Whatever follows needs a check that begins after this. Returns whether the table has changed. */
static bool require_later_check(srl_job *job)
{
    const srl_delivery_parts *parts = &job->delivery->parts;
    srl_monitor_lock(parts->monitor);
    job->last_check_number = srl_table_cache_last_begun(parts->tables);
    bool has_changed = srl_table_cache_current(parts->tables) != job->table;
    srl_monitor_unlock(parts->monitor);
    return has_changed;
}

/* A prepared load has not committed, so a change leaves no doubt: it is aborted, and goes again. */
static void revalidate_prepared(const srl_work_item *work, srl_job *job, srl_verdict *verdict)
{
    srload_error *problem = NULL;
    srl_check_need need = {.after_number = job->last_check_number};
    if (srl_schema_refresh_check(work->delivery->parts.refresh, work->connection, need, &problem) ==
            SRL_CHECK_PASSED &&
        require_later_check(job)) {
        problem = srl_error_new("table_changed", "the table changed while it was prepared");
    }
    if (problem != NULL) {
        srl_verdict_free(verdict);
        *verdict = (srl_verdict){.kind = SRL_VERDICT_RETRY, .has_begun = true, .detail = problem};
    }
}

void srl_revalidate_end_attempt(const srl_work_item *work, srl_job *job, srl_verdict *verdict)
{
    require_later_check(job);
    if (work->delivery->settings.policy.transactional && verdict->kind == SRL_VERDICT_COMMITTED &&
        !verdict->is_visible) {
        revalidate_prepared(work, job, verdict);
    }
}

/* ---- After a commit ------------------------------------------------------------------------ */

/* Puts in doubt all that the current load has stored, and takes the error over. */
static void doubt_stored_rows(srl_job *job, srload_error *why)
{
    if (job->rows == NULL) {
        srl_load_doubt(&job->load);
        srl_job_set_error(job, why);
        return;
    }
    srl_bisect *search = &job->rows->search;
    srl_skip_reason reason = srl_row_table_add_doubt(job->rows, why, &job->load.label);
    if (reason == SRL_SKIP_NONE) {
        srl_load_doubt(&job->load);
        return;
    }
    for (uint64_t i = search->first; i < search->end; i++) {
        if (may_be_stored(job, i)) {
            srl_bisect_skip_row(search, i, reason);
        }
    }
}

static srload_status check_stored_rows(srl_job *job, srload_error **err)
{
    const srl_delivery_parts *parts = &job->delivery->parts;
    srl_monitor_lock(parts->monitor);
    srl_table *table = srl_table_hold(srl_table_cache_current(parts->tables));
    bool is_out_of_order = job->delivery->keeps_order && job->may_overtake;
    srl_monitor_unlock(parts->monitor);

    srload_status status = SRLOAD_OK;
    if (is_out_of_order) {
        doubt_stored_rows(
            job, srl_error_new("table_changed",
                               "it committed beside earlier loads while the table was replaced "
                               "by one with keys, so an older row may overwrite each of these"));
    } else if (table != NULL && table != job->table) {
        status = check_rows(job, table, STORED_ROWS, &(bool){false}, err);
    }
    srl_table_release(table);
    return status;
}

/* The caller holds the monitor. */
static bool may_alter_rows(const srl_table_cache *tables)
{
    const srl_schema *table = srl_table_cache_schema(tables);
    return table != NULL ? !table->takes_other_fields : srl_table_cache_needs_verification(tables);
}

/* Returns false, with an error, where it must be tried again. */
static bool try_check(const srl_work_item *work, srl_job *job, srload_error **err)
{
    const srl_delivery_parts *parts = &work->delivery->parts;
    srl_monitor_lock(parts->monitor);
    srl_check_need need = {.after_number = srl_table_cache_last_begun(parts->tables)};
    bool is_needed = may_alter_rows(parts->tables);
    srl_monitor_unlock(parts->monitor);
    if (!is_needed) {
        return true;
    }
    srl_check_result result = srl_schema_refresh_check(parts->refresh, work->connection, need, err);
    if (result == SRL_CHECK_NO_TABLE || result == SRL_CHECK_MISMATCH) {
        doubt_stored_rows(job, srl_error_new("table_changed",
                                             "it committed, but the table has changed: %s",
                                             srload_error_message(*err)));
        return true;
    }
    return result == SRL_CHECK_PASSED && check_stored_rows(job, err) == SRLOAD_OK;
}

static void give_up(srl_job *job, const char *cause, const srload_error *problem)
{
    doubt_stored_rows(
        job, srl_error_new(cause,
                           "it committed, but the table could not be checked afterwards for a "
                           "change that would have altered these rows: %s",
                           srload_error_message(problem)));
}

static void end_check(srl_job *job)
{
    job->has_unchecked_rows = false;
    srl_load_end_revalidation(&job->load, &job->delivery->settings.policy, srl_job_load_size(job));
}

void srl_revalidate_committed(const srl_work_item *work, srl_job *job)
{
    srload_error *problem = NULL;
    if (try_check(work, job, &problem)) {
        srload_error_free(problem);
        end_check(job);
        return;
    }
    srl_job_set_error(job, problem);
    if (srl_error_is(problem, SRL_ERROR_INTERRUPTED)) {
        return;
    }
    int64_t now_ms = srl_now_ms();
    if (srl_load_retry_revalidation(&job->load, &work->delivery->settings.policy, now_ms)) {
        srl_job_report_retry(job, now_ms);
    } else {
        give_up(job, "retries_exhausted", problem);
        end_check(job);
    }
}

void srl_revalidate_partial_load(const srl_work_item *work, srl_job *job)
{
    if (!job->has_unchecked_rows) {
        return;
    }
    srload_error *problem = NULL;
    if (!try_check(work, job, &problem)) {
        give_up(job, "retries_exhausted", problem);
    }
    end_check(job);
    srload_error_free(problem);
}

void srl_revalidate_at_close(srl_job *job)
{
    const srl_delivery_parts *parts = &job->delivery->parts;
    srl_monitor_lock(parts->monitor);
    bool is_due = job->load.step == SRL_STEP_REVALIDATE ||
                  srl_table_cache_next_check_ms(parts->tables) <= srl_now_ms();
    bool is_needed = is_due && may_alter_rows(parts->tables);
    srl_monitor_unlock(parts->monitor);
    if (is_needed) {
        give_up(job, "closed", job->last_error);
    }
    end_check(job);
}
