/*
 * Checks the table again after a load has committed. It may have changed since the check before
 * the load, and the server then alters values and reports success. Nobody can tell whether the
 * change or the load came first, so the rows that it would have altered are in doubt.
 */
#include "api/sink.h"
#include "base/alloc.h"

enum {
    PAUSE_MAX_MS = 2000 /* A check is cheap, and a flush is waiting for it. */
};

/* Puts all the rows of the current load in doubt. Takes the reason over. */
static void doubt_load(srload_sink *sink, srl_job *job, srload_error *reason)
{
    if (job->sifting != NULL) {
        srl_screen_doubt_load(job, reason);
        return;
    }
    srl_delivery_end(&job->delivery, SRL_IN_DOUBT);
    srl_monitor_lock(&sink->monitor);
    srl_error_replace(&job->last_error, reason);
    srl_monitor_unlock(&sink->monitor);
}

static srload_status screen_stored_rows(srload_sink *sink, srl_job *job, srload_error **err)
{
    srl_monitor_lock(&sink->monitor);
    srl_table *table = srl_table_hold(sink->tables.table);
    bool is_out_of_order = sink->keeps_order && job->may_overtake;
    srl_monitor_unlock(&sink->monitor);

    srload_status status = SRLOAD_OK;
    if (is_out_of_order) {
        doubt_load(sink, job,
                   srl_error_new("table_changed",
                                 "it committed beside earlier loads while the table was replaced "
                                 "by one with keys, so an older row may overwrite each of these"));
    } else if (table != NULL && table != job->table) {
        status = srl_screen(job, &table->schema, SRL_SCREEN_STORED, sink->options.isolate_max_loads,
                            &(bool){false}, err);
    }
    srl_monitor_lock(&sink->monitor);
    srl_table_release(table);
    srl_monitor_unlock(&sink->monitor);
    return status;
}

static bool may_alter_rows(srload_sink *sink)
{
    srl_monitor_lock(&sink->monitor);
    bool may_alter = sink->tables.table != NULL ? !sink->tables.table->schema.takes_other_fields
                                                : sink->tables.needs_verification;
    srl_monitor_unlock(&sink->monitor);
    return may_alter;
}

/* False, with an error, where it must be tried again. */
static bool try_recheck(const srl_visit *visit, srl_job *job, srload_error **err)
{
    srload_sink *sink = visit->sink;
    srl_monitor_lock(&sink->monitor);
    srl_check_need need = {.after_number = sink->tables.begun_count};
    srl_monitor_unlock(&sink->monitor);
    if (!may_alter_rows(sink)) {
        return true;
    }
    srl_check_result result =
        srl_schema_refresh_check(&sink->refresh, visit->connection, need, err);
    if (result == SRL_CHECK_NO_TABLE || result == SRL_CHECK_MISMATCH) {
        doubt_load(sink, job,
                   srl_error_new("table_changed", "it committed, but the table has changed: %s",
                                 srload_error_message(*err)));
        return true;
    }
    return result == SRL_CHECK_PASSED && screen_stored_rows(sink, job, err) == SRLOAD_OK;
}

/* The server does not say which rows it filtered, so they may be among those in doubt. */
static void end_recheck(srl_job *job)
{
    job->awaits_recheck = false;
    if (job->sifting != NULL) {
        job->sifting->has_unchecked_rows = false;
        job->delivery.rows_filtered =
            SRL_MIN(job->delivery.rows_filtered, srl_sieve_load_size(&job->sifting->sieve));
    }
}

static void give_up(srload_sink *sink, srl_job *job, const char *cause, const srload_error *problem)
{
    doubt_load(sink, job,
               srl_error_new(cause,
                             "it committed, but the table could not be checked afterwards for a "
                             "change that would have altered these rows: %s",
                             srload_error_message(problem)));
    end_recheck(job);
}

void srl_recheck_stop(srload_sink *sink, srl_job *job)
{
    srl_monitor_lock(&sink->monitor);
    bool is_due =
        job->awaits_recheck || srl_table_cache_next_check_ms(&sink->tables) <= srl_now_ms();
    srl_monitor_unlock(&sink->monitor);
    if (is_due && may_alter_rows(sink)) {
        give_up(sink, job, "closed", job->last_error);
    }
    end_recheck(job);
}

bool srl_recheck(const srl_visit *visit, srl_job *job)
{
    srload_sink *sink = visit->sink;
    srl_delivery *delivery = &job->delivery;
    srload_error *problem = NULL;
    if (try_recheck(visit, job, &problem)) {
        srload_error_free(problem);
        end_recheck(job);
        return true;
    }
    bool was_interrupted = strcmp(srload_error_cause(problem), "interrupted") == 0;
    srl_monitor_lock(&sink->monitor);
    srl_error_replace(&job->last_error, problem);
    srl_monitor_unlock(&sink->monitor);
    if (!was_interrupted && sink->policy.max_retries >= 0 &&
        delivery->retries >= sink->policy.max_retries) {
        give_up(sink, job, "retries_exhausted", job->last_error);
        return true;
    }
    job->awaits_recheck = true;
    if (!was_interrupted) {
        int64_t now_ms = srl_now_ms();
        int64_t pause_ms = srl_backoff_ms(&sink->policy, delivery->retries++, 0);
        delivery->due_ms = now_ms + SRL_MIN(pause_ms, PAUSE_MAX_MS);
        srl_report_retry(sink, job, now_ms);
    }
    return false;
}

void srl_recheck_once(const srl_visit *visit, srl_job *job)
{
    srload_error *problem = NULL;
    if (!try_recheck(visit, job, &problem)) {
        give_up(visit->sink, job, "retries_exhausted", problem);
    }
    end_recheck(job);
    srload_error_free(problem);
}
