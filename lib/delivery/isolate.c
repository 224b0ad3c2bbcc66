#include "delivery/isolate.h"

#include "api/sink.h"
#include "base/alloc.h"

int64_t srl_isolate_trials_max(const srload_sink *sink, const srl_job *job)
{
    int64_t limit = sink->options.isolate_max_loads;
    int64_t left = job->sifting != NULL ? job->sifting->sieve.loads_left
                   : limit > 0          ? limit
                                        : INT64_MAX;

    /* One load is kept for the good rows. Trials follow one another without a pause. */
    return sink->options.on_bad_row == SRL_ON_BAD_ROW_ISOLATE && left > 0
               ? SRL_MIN(left - 1, SRL_PACE_LOAD_BURST * 3 / 5)
               : 0;
}

static int64_t next_due_ms(srload_sink *sink, int64_t load_count, bool has_committed)
{
    if (!sink->store.capabilities.needs_paced_loads) {
        return 0;
    }
    srl_monitor_lock(&sink->monitor);
    int64_t due_ms = srl_pace_count(&sink->pace, load_count, has_committed, srl_now_ms());
    srl_monitor_unlock(&sink->monitor);
    return due_ms;
}

/* Gives the load's outcome to its own rows only, so that the rows after it can still be loaded. */
static bool skip_load(const srload_sink *sink, srl_job *job)
{
    const srl_delivery *delivery = &job->delivery;
    bool is_last = job->sifting == NULL || job->sifting->sieve.end == job->batch->row_count;

    /* A later change to a key must not go before one that the host or the server may yet apply. */
    bool would_overtake = sink->options.on_failure == SRL_ON_FAILURE_STOP ||
                          (sink->keeps_order && delivery->is_unresolved);
    return !is_last && !would_overtake && delivery->reason != SRL_REASON_STOPPED &&
           srl_sifting_skip(job);
}

/* Returns false where the load's outcome is that of all the rows that are left. */
static bool choose_next_load(const srload_sink *sink, srl_job *job, srl_verdict *verdict)
{
    if (verdict->kind == SRL_VERDICT_NO_ROWS || job->delivery.outcome == SRL_LOADED) {
        if (job->sifting != NULL) {
            srl_sieve_pass(&job->sifting->sieve);
        }
        return job->sifting != NULL;
    }
    if (verdict->kind != SRL_VERDICT_BAD_ROWS ||
        sink->options.on_bad_row != SRL_ON_BAD_ROW_ISOLATE ||
        !srl_sifting_begin(job, sink->options.isolate_max_loads)) {
        return skip_load(sink, job);
    }
    if (verdict->is_too_large) {
        return srl_sifting_shrink(job, verdict,
                                  sink->options.compression != SRL_COMPRESSION_NONE) ||
               skip_load(sink, job);
    }
    job->sifting->sieve.loads_left -= verdict->trial_count;
    srl_sifting_reject(job, verdict);
    return true;
}

void srl_isolate_advance(srload_sink *sink, srl_job *job, srl_verdict *verdict)
{
    bool has_committed = job->delivery.is_committed || verdict->kind == SRL_VERDICT_COMMITTED;
    if (!choose_next_load(sink, job, verdict)) {
        return;
    }
    srl_sieve *sieve = &job->sifting->sieve;
    if (srl_sieve_load_size(sieve) == 0) {
        sieve->first = sieve->end = sieve->count;
        job->delivery = (srl_delivery){.step = SRL_STEP_DONE, .outcome = SRL_LOADED};
    } else if (sieve->loads_left-- <= 0) {
        job->delivery = (srl_delivery){
            .step = SRL_STEP_DONE, .outcome = SRL_FAILED, .reason = SRL_REASON_SIFTED_ENOUGH};
    } else {
        job->sifting->has_warned = false;
        job->delivery =
            (srl_delivery){.needs_new_label = true,
                           .due_ms = next_due_ms(sink, 1 + verdict->trial_count, has_committed)};
        srl_job_save(sink, job, SRL_SAVED_UNSENT, NULL);
    }
}
