#include "delivery/next_load.h"

#include "delivery/journal.h"
#include "delivery/saved.h"

int64_t srl_trial_loads_max(const srl_job *job)
{
    const srl_delivery_settings *settings = &job->delivery->settings;
    int64_t left = job->rows != NULL                 ? job->rows->search.loads_left
                   : settings->isolate_max_loads > 0 ? settings->isolate_max_loads
                                                     : INT64_MAX;

    /* One load is kept for the good rows. Trials are not paced, so they must fit in a burst. */
    return settings->isolates_bad_rows && left > 0 ? SRL_MIN(left - 1, SRL_PACE_LOAD_BURST * 3 / 5)
                                                   : 0;
}

static void add_prepared(srl_job *job, uint64_t row_count)
{
    srl_prepared **end = &job->progress.prepared;
    while (*end != NULL) {
        end = &(*end)->next;
    }
    *end = job->spare_prepared;
    **end = (srl_prepared){.label = job->load.label,
                           .row_count = row_count,
                           .filtered_count = job->load.rows_filtered};
    job->spare_prepared = NULL;
}

static void count_load(srl_job *job)
{
    const srl_delivery *delivery = job->delivery;
    const srl_load_state *load = &job->load;
    srl_progress *progress = &job->progress;
    uint64_t size = srl_job_load_size(job);
    bool is_visible = load->effect == SRL_EFFECT_VISIBLE;
    progress->load_count++;
    progress->sent_count += size;
    progress->filtered_count += load->rows_filtered;
    progress->invisible_count += delivery->settings.policy.wait_visible && !is_visible ? size : 0;
    progress->last_label = load->label;
    progress->is_last_visible = is_visible;
    if (load->effect == SRL_EFFECT_PREPARED) {
        add_prepared(job, size);
    }
    if (!load->has_counts && delivery->parts.store->capabilities.filters_rows) {
        srl_job_warn(job, srl_error_new("counts_unknown", "a load's reply was lost, so any rows "
                                                          "that it filtered count as loaded"));
    }
}

/* Gives the load's outcome to its own rows only, so that the rows after it can still be loaded. */
static bool abandon_load(srl_job *job)
{
    const srl_delivery *delivery = job->delivery;
    bool is_last = job->rows == NULL || job->rows->search.end == job->batch->row_count;

    /* A later change to a key must not go before one that the host or the server may yet apply. */
    bool would_overtake = delivery->settings.stops_on_failure ||
                          (delivery->keeps_order && srl_load_is_unresolved(&job->load));
    if (is_last || would_overtake || job->load.reason == SRL_REASON_STOPPED) {
        return false;
    }
    srload_error *why = srl_job_describe_failure(job);
    bool is_abandoned = srl_row_table_abandon_load(job->rows, &job->load, why);
    srload_error_free(why);
    return is_abandoned;
}

/* Returns false where the load's outcome is that of all the rows that are left. */
static bool choose_next_rows(srl_job *job, srl_verdict *verdict)
{
    const srl_delivery_settings *settings = &job->delivery->settings;
    if (verdict->kind == SRL_VERDICT_NO_ROWS || job->load.outcome == SRL_LOADED) {
        if (job->rows != NULL) {
            srl_bisect_pass(&job->rows->search);
        }
        return job->rows != NULL;
    }
    if (verdict->kind != SRL_VERDICT_BAD_ROWS || !settings->isolates_bad_rows ||
        !srl_job_track_rows(job)) {
        return abandon_load(job);
    }
    if (verdict->is_too_large) {
        return srl_row_table_shrink_load(job->rows, job->batch, verdict, &job->load.label,
                                         settings->compression != SRL_COMPRESSION_NONE) ||
               abandon_load(job);
    }
    job->rows->search.loads_left -= verdict->trial_count;
    srl_row_table_reject_load(job->rows, verdict, &job->load.label);
    return true;
}

static int64_t next_due_ms(srl_delivery *delivery, int64_t load_count, bool has_committed)
{
    if (!delivery->parts.store->capabilities.needs_paced_loads) {
        return 0;
    }
    srl_monitor_lock(delivery->parts.monitor);
    int64_t due_ms = srl_pace_count(&delivery->pace, load_count, has_committed, srl_now_ms());
    srl_monitor_unlock(delivery->parts.monitor);
    return due_ms;
}

void srl_conclude_load(srl_job *job, srl_verdict *verdict)
{
    srl_load_state *load = &job->load;
    bool has_committed = srl_load_is_committed(load) || load->effect == SRL_EFFECT_PREPARED;
    srl_journal_end_load(job);
    if (load->outcome == SRL_LOADED) {
        count_load(job);
    }
    if (!choose_next_rows(job, verdict)) {
        return;
    }
    srl_bisect *search = &job->rows->search;
    if (srl_bisect_size(search) == 0) {
        search->first = search->end = search->count;
        srl_load_end_batch(load, SRL_LOADED, SRL_REASON_VERDICT);
    } else if (search->loads_left-- <= 0) {
        srl_load_end_batch(load, SRL_FAILED, SRL_REASON_ISOLATION_EXHAUSTED);
    } else {
        job->has_warned_of_repeats = false;
        srl_load_begin_next(load,
                            next_due_ms(job->delivery, 1 + verdict->trial_count, has_committed));
        srl_save(job, SRL_SAVED_UNSENT, NULL);
    }
}
