/* A finished batch's undelivered rows become events: one for each run that shares a reason. */
#include <inttypes.h>

#include "base/alloc.h"
#include "buffer/batch.h"

/* The rows from `first` to `end` that have a fault, which is this one. */
typedef struct run {
    uint64_t first, end, count;
    uint16_t fault;
} run;

srload_error *srl_describe_last_load(const srl_batch *batch)
{
    const srl_delivery *delivery = &batch->delivery;
    const char *last = srload_error_message(batch->last_error);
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
        return srl_error_copy(batch->last_error);
    }
}

static srload_error *describe(const srl_batch *batch, uint16_t fault)
{
    switch (fault) {
    case SRL_FAULT_LAST_LOAD:
        return srl_describe_last_load(batch);
    case SRL_FAULT_NOT_REACHED:
        return srl_error_new("not_sent", "another part of their batch is in doubt");
    case SRL_FAULT_LOST:
        if (!srl_spool_is_safe(batch->file)) {
            return srl_spool_describe_loss(batch->file);
        }
        return srl_error_new("spool_damaged", "their records are damaged; the file is kept as %s",
                             srl_spool_damaged_path(batch->file->spool, &batch->file->name).text);
    case SRL_FAULT_UNEXPLAINED:
        return srl_error_new("bad_rows", "they were rejected, and the reason was not kept");
    default:
        return srl_error_copy(batch->sifting->reasons[fault - SRL_FAULT_FIRST_REASON].error);
    }
}

static bool is_doubt(const srl_batch *batch, uint16_t fault)
{
    return fault >= SRL_FAULT_FIRST_REASON
               ? batch->sifting->reasons[fault - SRL_FAULT_FIRST_REASON].is_doubt
               : fault == SRL_FAULT_LAST_LOAD && batch->delivery.outcome == SRL_IN_DOUBT;
}

static void write_event(srl_event *event, const srl_batch *batch, uint16_t fault)
{
    event->kind = is_doubt(batch, fault) ? SRLOAD_EVENT_IN_DOUBT : SRLOAD_EVENT_FAILED;
    event->detail = describe(batch, fault);
    if (fault >= SRL_FAULT_FIRST_REASON) {
        event->label = batch->sifting->reasons[fault - SRL_FAULT_FIRST_REASON].label;
    } else if (fault == SRL_FAULT_LAST_LOAD) {
        event->label = batch->label;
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
static run choose_heir(const srl_batch *batch, uint64_t *undelivered_count)
{
    run best = {0};
    for (run each = {0}; next_run(&batch->sifting->sieve, &each);) {
        int rank = is_doubt(batch, each.fault) - is_doubt(batch, best.fault);
        best = rank > 0 || (rank == 0 && each.count > best.count) ? each : best;
        *undelivered_count += each.count;
    }
    return best;
}

typedef struct copier {
    srl_batch *batch;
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
        if (i < wanted->first || self->batch->sifting->sieve.faults[i] == 0 ||
            (slot & SRL_SLOT_LOST) != 0) {
            continue;
        }
        if (srl_rows_room(copies) <= row.size &&
            srl_rows_extend(copies, self->memory, row.size + sizeof slot, SRL_FOR_OWED_ROWS) !=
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
    write_event(event, self->batch, wanted->fault);
    event->rows = copies;
    event->row_count = wanted->count;
    memset(self->batch->sifting->sieve.faults + wanted->first, 0,
           (wanted->end - wanted->first) * sizeof(uint16_t));
    return event;
}

/* One run inherits the batch's event and blocks, so that most rows are never copied. */
static srl_event *inherit(srl_batch *batch, uint16_t fault, uint64_t row_count)
{
    srl_event *event = batch->note;
    write_event(event, batch, fault);
    event->row_count = row_count;
    event->rows = batch->rows;
    batch->rows = (srl_rows){0};
    batch->note = NULL;
    return event;
}

static srl_event *hand_back_runs(srl_batch *batch, srl_memory *memory)
{
    const srl_sieve *sieve = &batch->sifting->sieve;
    uint64_t left_count = 0;
    run heir = choose_heir(batch, &left_count);
    if (left_count == 0) {
        return NULL;
    }
    copier self = {batch, memory, {.block = batch->rows.first}, 0};
    srl_event *events = NULL;
    srl_event **end = &events;
    for (run each = {0}; next_run(sieve, &each);) {
        *end = each.first == heir.first ? batch->note : copy_run(&self, &each);
        if (*end != NULL) {
            left_count -= *end != batch->note ? each.count : 0;
            end = &(*end)->next;
        }
    }
    srl_rows_keep(&batch->rows, memory, sieve->faults);
    inherit(batch, heir.fault, left_count);
    return events;
}

srl_event *srl_hand_back(srl_batch *batch, srl_memory *memory)
{
    if (batch->sifting != NULL) {
        srl_sifting_end(batch);
        return hand_back_runs(batch, memory);
    }
    return batch->delivery.outcome != SRL_LOADED
               ? inherit(batch, SRL_FAULT_LAST_LOAD, batch->row_count)
               : NULL;
}
