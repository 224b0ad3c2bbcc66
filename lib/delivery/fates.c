/* Loads for a store without labels, whose driver says what became of each row. */
#include <inttypes.h>

#include "api/sink.h"
#include "base/alloc.h"

static bool is_open(const srl_sifting *sifting, uint64_t index)
{
    return sifting->sieve.faults[index] == 0 && sifting->fates[index] != SRL_ROW_WRITTEN;
}

static uint64_t count_from(const srl_sifting *sifting, uint64_t first, srl_row_state fate)
{
    uint64_t count = 0;
    for (uint64_t i = first; i < sifting->sieve.count; i++) {
        count += sifting->sieve.faults[i] == 0 && sifting->fates[i] == fate;
    }
    return count;
}

/* Among the rows that no finished load accounts for. */
static uint64_t count_fates(const srl_job *job, srl_row_state fate)
{
    return count_from(job->sifting, job->sifting->sieve.first, fate);
}

bool srl_fates_narrow(const srl_job *job, srl_selection *load)
{
    const srl_sifting *sifting = job->sifting;
    if (sifting == NULL || sifting->fates == NULL) {
        return false;
    }
    uint64_t first = load->first;
    while (first < load->end && !is_open(sifting, first)) {
        first++;
    }
    /* A request must have the same rows when it goes again, for the store to know it. */
    if (count_from(sifting, first, SRL_ROW_WRITTEN) > 0) {
        return true;
    }
    load->first = first;
    return count_from(sifting, first, SRL_ROW_MAYBE_WRITTEN) > 0;
}

/* A dead sink may have sent any of them. */
static bool begin(srload_sink *sink, srl_job *job)
{
    if (!srl_sifting_begin(job, sink->options.isolate_max_loads)) {
        return false;
    }
    srl_sifting *sifting = job->sifting;
    if (sifting->fates == NULL && (sifting->fates = srl_alloc(job->batch->row_count, 1)) != NULL &&
        job->delivery.is_unresolved) {
        memset(sifting->fates, SRL_ROW_MAYBE_WRITTEN, job->batch->row_count);
    }
    return sifting->fates != NULL;
}

static void warn_of_repeats(srload_sink *sink, srl_job *job, const srl_row_load *load)
{
    uint64_t count = count_fates(job, SRL_ROW_MAYBE_WRITTEN);
    if (count > 0 && !job->sifting->has_warned && !srl_drops_repeats(sink, load->base.table)) {
        job->sifting->has_warned = true;
        srl_report_load(
            &sink->reporter, SRLOAD_EVENT_WARNING, &job->label, job->batch->row_count,
            srl_error_new("may_repeat",
                          "rows of load %s go again although they may have arrived: %" PRIu64,
                          job->label.text, count));
    }
}

bool srl_fates_list_due(srload_sink *sink, srl_job *job, srl_body *body, srl_row_load *load)
{
    if (!begin(sink, job) ||
        (load->pending.items = srl_alloc(body->row_count, sizeof(srl_row_ref))) == NULL) {
        return false;
    }
    load->states = job->sifting->fates;
    body->source.rewind(&body->source);
    srl_span row;
    for (uint64_t index; srl_body_next_row(&body->source, &row, &index);) {
        if (is_open(job->sifting, index)) {
            load->pending.items[load->pending.count++] =
                (srl_row_ref){row.data, (uint32_t)row.size, (uint32_t)index};
        }
    }
    warn_of_repeats(sink, job, load);
    return true;
}

void srl_fates_take(srl_job *job, srl_verdict *verdict)
{
    srl_sifting *sifting = job->sifting;
    srl_delivery *delivery = &job->delivery;
    if (verdict->kind != SRL_VERDICT_BAD_ROWS) {
        srl_sifting_set_rejected_aside(job, verdict);
    }
    uint64_t written_count = count_fates(job, SRL_ROW_WRITTEN);
    if (written_count > sifting->written_count) {
        /* The limits on retries are for a server that takes nothing. */
        delivery->retries = 0;
        delivery->has_unlisted_errors = false;
        job->progress.last_label = job->label;
    }
    sifting->has_unchecked_rows = written_count > 0 && written_count != sifting->written_count;
    sifting->written_count = written_count;
    delivery->is_unresolved = count_fates(job, SRL_ROW_MAYBE_WRITTEN) > 0;
    delivery->has_body_astray = delivery->is_unresolved || written_count > 0;
}

void srl_fates_doubt_rejections(srl_sifting *sifting)
{
    for (uint64_t i = 0; sifting->fates != NULL && i < sifting->sieve.count; i++) {
        uint16_t fault = sifting->sieve.faults[i];
        if (fault >= SRL_FAULT_FIRST_REASON && sifting->fates[i] == SRL_ROW_MAYBE_WRITTEN) {
            srl_fault_reason *reason = &sifting->reasons[fault - SRL_FAULT_FIRST_REASON];
            if (!reason->is_doubt) {
                sifting->has_unstored_faults = true;
                srl_error_prefix(&reason->error, "an earlier attempt may have stored it");
            }
            reason->is_doubt = true;
        }
    }
}

void srl_fates_conclude(srl_job *job, bool may_reject_repeats)
{
    srl_delivery *delivery = &job->delivery;
    if (job->sifting == NULL || job->sifting->fates == NULL) {
        return;
    }
    if (may_reject_repeats) {
        srl_fates_doubt_rejections(job->sifting);
    }
    if (delivery->outcome != SRL_LOADED) {
        delivery->is_unresolved = count_fates(job, SRL_ROW_MAYBE_WRITTEN) > 0;
        delivery->outcome = delivery->is_unresolved ? SRL_IN_DOUBT : SRL_FAILED;
    }
}

void srl_fates_end(srl_job *job)
{
    srl_sifting *sifting = job->sifting;
    bool is_doubt = job->delivery.outcome == SRL_IN_DOUBT;
    for (uint64_t i = sifting->sieve.first; i < sifting->sieve.count; i++) {
        if (is_open(sifting, i)) {
            sifting->sieve.faults[i] = is_doubt && sifting->fates[i] == SRL_ROW_UNSENT
                                           ? SRL_FAULT_NOT_REACHED
                                           : SRL_FAULT_LAST_LOAD;
        }
    }
}
