#include "delivery/hand_back.h"

/* Of the rows from `first` to `end`, `count` are skipped, and all for this reason. */
typedef struct run {
    uint64_t first, end, count;
    srl_skip_reason reason;
} run;

static srload_error *describe(const srl_job *job, srl_skip_reason reason)
{
    switch (reason) {
    case SRL_SKIP_LAST_LOAD:
        return srl_job_describe_failure(job);
    case SRL_SKIP_NOT_REACHED:
        return srl_error_new("not_sent", "another part of their batch is in doubt");
    case SRL_SKIP_LOST:
        return srl_buffer_describe_lost_rows(job->batch);
    case SRL_SKIP_UNEXPLAINED:
        return srl_error_new("bad_rows", "they were rejected, and the reason was not kept");
    default:
        return srl_error_copy(srl_row_table_error(job->rows, reason)->error);
    }
}

static bool is_doubt(const srl_job *job, srl_skip_reason reason)
{
    const srl_row_error *kept = srl_row_table_error(job->rows, reason);
    return kept != NULL ? kept->is_doubt
                        : reason == SRL_SKIP_LAST_LOAD && job->load.outcome == SRL_IN_DOUBT;
}

static void write_event(srl_event *event, const srl_job *job, const run *rows)
{
    srl_skip_reason reason = rows->reason;
    uint64_t batch_start = job->batch->first_row_number;
    const srl_row_error *kept = srl_row_table_error(job->rows, reason);
    event->first_row_number = batch_start > 0 ? batch_start + rows->first : 0;
    event->kind = is_doubt(job, reason) ? SRLOAD_EVENT_IN_DOUBT : SRLOAD_EVENT_FAILED;
    event->detail = describe(job, reason);
    if (kept != NULL) {
        event->label = kept->label;
    } else if (reason == SRL_SKIP_LAST_LOAD) {
        event->label = job->load.label;
    }
}

/* For a journal, lists the rows from `first` to `end` that are still marked as undelivered. */
static void list_rows(srl_event *event, const srl_job *job, uint64_t first, uint64_t end)
{
    uint64_t start = job->batch->first_row_number;
    for (uint64_t i = first; job->entry != NULL && i < end; i++) {
        if (job->rows == NULL || job->rows->search.rows[i].skip_reason != SRL_SKIP_NONE) {
            srl_ranges_add(&event->ranges, start + i, start + i + 1);
        }
    }
}

/* Finds the run after `*found`. A zeroed run gives the first. */
static bool next_run(const srl_bisect *search, run *found)
{
    *found = (run){.end = found->end};
    for (uint64_t i = found->end; i < search->count; i++) {
        srl_skip_reason reason = search->rows[i].skip_reason;
        if (reason == SRL_SKIP_NONE) {
            continue;
        }
        if (found->count > 0 && reason != found->reason) {
            break;
        }
        *found = (run){found->count > 0 ? found->first : i, i + 1, found->count + 1, reason};
    }
    return found->count > 0;
}

/*
 * One run keeps the batch's own blocks and its spare event, so that most rows are never copied.
 * Rows that there is no memory to copy stay with it, so it must be a run in doubt if there is one.
 */
static run choose_main_run(const srl_job *job, uint64_t *undelivered_count)
{
    run best = {0};
    for (run each = {0}; next_run(&job->rows->search, &each);) {
        int rank = is_doubt(job, each.reason) - is_doubt(job, best.reason);
        best = rank > 0 || (rank == 0 && each.count > best.count) ? each : best;
        *undelivered_count += each.count;
    }
    return best;
}

static srl_event *take_batch_rows(srl_job *job, const run *rows, uint64_t row_count)
{
    srl_event *event = job->spare_event;
    write_event(event, job, rows);
    list_rows(event, job, 0, job->batch->row_count);
    event->row_count = row_count;
    event->held.rows = job->batch->rows;
    job->batch->rows = (srl_rows){0};
    job->spare_event = NULL;
    return event;
}

static bool is_skipped(const void *entries, uint64_t index)
{
    return ((const srl_row_entry *)entries)[index].skip_reason != SRL_SKIP_NONE;
}

/* Walks through the batch once, for all the runs that are copied. */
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
        if (i < wanted->first || !is_skipped(self->job->rows->search.rows, i) ||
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

/* Moves a run's rows out of the row table into an event. Returns NULL without memory. */
static srl_event *copy_run(copier *self, const run *wanted)
{
    srl_rows copies = {0};
    srl_event *event = copy_rows(self, wanted, &copies) ? srl_alloc(1, sizeof *event) : NULL;
    if (event == NULL) {
        srl_rows_release(&copies, self->memory);
        return NULL;
    }
    write_event(event, self->job, wanted);
    list_rows(event, self->job, wanted->first, wanted->end);
    event->held.rows = copies;
    event->row_count = wanted->count;
    memset(self->job->rows->search.rows + wanted->first, 0,
           (wanted->end - wanted->first) * sizeof(srl_row_entry));
    return event;
}

static srl_event *hand_back_runs(srl_job *job)
{
    const srl_bisect *search = &job->rows->search;
    uint64_t left_count = 0;
    run main_run = choose_main_run(job, &left_count);
    if (left_count == 0) {
        return NULL;
    }
    srl_memory *memory = srl_buffer_memory(job->delivery->parts.buffer);
    copier self = {job, memory, {.block = job->batch->rows.first}, 0};
    srl_event *events = NULL;
    srl_event **end = &events;
    for (run each = {0}; next_run(search, &each);) {
        bool is_main = each.first == main_run.first;
        *end = is_main ? job->spare_event : copy_run(&self, &each);
        if (is_main || *end != NULL) {
            left_count -= is_main ? 0 : each.count;
            end = &(*end)->next;
        }
    }
    srl_rows_keep(&job->batch->rows, memory, is_skipped, search->rows);
    take_batch_rows(job, &main_run, left_count);
    return events;
}

srl_event *srl_hand_back(srl_job *job)
{
    if (job->rows != NULL) {
        srl_row_table_end(job->rows, job->load.outcome);
        return hand_back_runs(job);
    }
    return job->load.outcome != SRL_LOADED
               ? take_batch_rows(job, &(run){.reason = SRL_SKIP_LAST_LOAD}, job->batch->row_count)
               : NULL;
}
