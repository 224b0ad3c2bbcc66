/* A finished batch's undelivered rows become events: one for each run that shares a reason. */
#include <inttypes.h>

#include "base/alloc.h"
#include "delivery/job.h"

/* The rows from `first` to `end` that have a fault, which is this one. */
typedef struct run {
    uint64_t first, end, count;
    uint16_t fault;
} run;

srload_error *srl_describe_last_load(const srl_job *job)
{
    const srl_delivery *delivery = &job->delivery;
    const char *last = srload_error_message(job->last_error);
    switch (delivery->reason) {
    case SRL_REASON_RETRIES_EXHAUSTED:
        return srl_error_new("retries_exhausted", "gave up at attempt %" PRId64 ": %s",
                             delivery->retries + 1, last);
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
    case SRL_REASON_SIFTED_ENOUGH:
        return srl_error_new("isolation_exhausted",
                             "isolate_max_loads were spent, so these may be good or bad: %s", last);
    default:
        return srl_error_copy(job->last_error);
    }
}

static srload_error *describe(const srl_job *job, uint16_t fault)
{
    switch (fault) {
    case SRL_FAULT_LAST_LOAD:
        return srl_describe_last_load(job);
    case SRL_FAULT_NOT_REACHED:
        return srl_error_new("not_sent", "another part of their batch is in doubt");
    case SRL_FAULT_LOST:
        return srl_buffer_describe_lost_rows(job->batch);
    case SRL_FAULT_UNEXPLAINED:
        return srl_error_new("bad_rows", "they were rejected, and the reason was not kept");
    default:
        return srl_error_copy(job->sifting->reasons[fault - SRL_FAULT_FIRST_REASON].error);
    }
}

static bool is_doubt(const srl_job *job, uint16_t fault)
{
    return fault >= SRL_FAULT_FIRST_REASON
               ? job->sifting->reasons[fault - SRL_FAULT_FIRST_REASON].is_doubt
               : fault == SRL_FAULT_LAST_LOAD && job->delivery.outcome == SRL_IN_DOUBT;
}

static void write_event(srl_event *event, const srl_job *job, uint16_t fault)
{
    event->kind = is_doubt(job, fault) ? SRLOAD_EVENT_IN_DOUBT : SRLOAD_EVENT_FAILED;
    event->detail = describe(job, fault);
    if (fault >= SRL_FAULT_FIRST_REASON) {
        event->label = job->sifting->reasons[fault - SRL_FAULT_FIRST_REASON].label;
    } else if (fault == SRL_FAULT_LAST_LOAD) {
        event->label = job->label;
    }
}

/* Start with a zeroed run. */
static bool next_run(const srl_sieve *sieve, run *found)
{
    *found = (run){.end = found->end};
    for (uint64_t i = found->end; i < sieve->count; i++) {
        uint16_t fault = sieve->faults[i];
        if (fault != 0 && found->count > 0 && fault != found->fault) {
            break;
        }
        if (fault != 0) {
            *found = (run){found->count > 0 ? found->first : i, i + 1, found->count + 1, fault};
        }
    }
    return found->count > 0;
}

/* Rows that cannot be copied stay with this one, so it is in doubt if any is. */
static run choose_heir(const srl_job *job, uint64_t *undelivered_count)
{
    run best = {0};
    for (run each = {0}; next_run(&job->sifting->sieve, &each);) {
        int rank = is_doubt(job, each.fault) - is_doubt(job, best.fault);
        best = rank > 0 || (rank == 0 && each.count > best.count) ? each : best;
        *undelivered_count += each.count;
    }
    return best;
}

typedef struct copier {
    srl_job *job;
    srl_memory *memory;
    srl_row_cursor cursor;
    uint64_t index;
} copier;

static bool copy_rows(copier *self, const run *wanted, srl_rows *copies)
{
    srl_span row;
    srl_slot slot;
    while (self->index < wanted->end && srl_rows_next(&self->cursor, &row, &slot)) {
        uint64_t i = self->index++;
        if (i < wanted->first || self->job->sifting->sieve.faults[i] == 0 ||
            (slot & SRL_SLOT_LOST) != 0) {
            continue;
        }
        if (srl_rows_room(copies) <= row.size &&
            srl_rows_extend(copies, self->memory, row.size + sizeof slot, SRL_FOR_ACCEPTED_ROWS) !=
                SRLOAD_OK) {
            return false;
        }
        srl_rows_add(copies, row, srl_span_of(""), slot & SRL_SLOT_RAW);
    }
    return true;
}

/* NULL without memory. */
static srl_event *copy_run(copier *self, const run *wanted)
{
    srl_rows copies = {0};
    srl_event *event = copy_rows(self, wanted, &copies) ? srl_alloc(1, sizeof *event) : NULL;
    if (event == NULL) {
        srl_rows_release(&copies, self->memory);
        return NULL;
    }
    write_event(event, self->job, wanted->fault);
    event->held.rows = copies;
    event->row_count = wanted->count;
    memset(self->job->sifting->sieve.faults + wanted->first, 0,
           (wanted->end - wanted->first) * sizeof(uint16_t));
    return event;
}

/* One run inherits the batch's event and blocks, so that most rows are never copied. */
static srl_event *inherit(srl_job *job, uint16_t fault, uint64_t row_count)
{
    srl_event *event = job->note;
    write_event(event, job, fault);
    event->row_count = row_count;
    event->held.rows = job->batch->rows;
    job->batch->rows = (srl_rows){0};
    job->note = NULL;
    return event;
}

static srl_event *hand_back_runs(srl_job *job, srl_memory *memory)
{
    const srl_sieve *sieve = &job->sifting->sieve;
    uint64_t left_count = 0;
    run heir = choose_heir(job, &left_count);
    if (left_count == 0) {
        return NULL;
    }
    copier self = {job, memory, {.block = job->batch->rows.first}, 0};
    srl_event *events = NULL;
    srl_event **end = &events;
    for (run each = {0}; next_run(sieve, &each);) {
        *end = each.first == heir.first ? job->note : copy_run(&self, &each);
        if (*end != NULL) {
            left_count -= *end != job->note ? each.count : 0;
            end = &(*end)->next;
        }
    }
    srl_rows_keep(&job->batch->rows, memory, sieve->faults);
    inherit(job, heir.fault, left_count);
    return events;
}

srl_event *srl_hand_back(srl_job *job, srl_memory *memory)
{
    if (job->sifting != NULL) {
        srl_sifting_end(job);
        return hand_back_runs(job, memory);
    }
    return job->delivery.outcome != SRL_LOADED
               ? inherit(job, SRL_FAULT_LAST_LOAD, job->batch->row_count)
               : NULL;
}
