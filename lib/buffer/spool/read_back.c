/* Brings a batch's rows from its file into memory, for the worker that is about to send them. */
#include "base/alloc.h"
#include "buffer/spool/spooling.h"

/*
 * Where the table has gained keys, later batches that were under way now wait for this one. They
 * keep their rows in memory meanwhile, so this one must not wait for their room.
 */
static bool is_awaited_in_memory(const srl_buffer *buffer, const srl_batch *batch)
{
    if (!buffer->keeps_order || buffer->queue != batch) {
        return false;
    }
    const srl_batch *later = batch->next;
    while (later != NULL && (later->is_claimed || later->rows.first == NULL)) {
        later = later->next;
    }
    return later != NULL;
}

/*
 * A sink with a larger memory limit may have left a batch that would never fit in this one's. A
 * full batch of this sink is not such, though the head of its last record may pass the half.
 */
static bool is_oversized_and_alone(const srl_buffer *buffer, const srl_batch *batch, size_t room)
{
    const srl_memory *memory = &buffer->memory;
    return room >
               (memory->budget->limit - memory->copy_room_bytes) / 2 + SRL_ROW_OVERHEAD_MAX_BYTES &&
           memory->used <= srl_budget_held_max(memory->budget) &&
           srl_buffer_oldest(buffer) == batch;
}

static srload_status take_room(srl_buffer *buffer, srl_batch *batch, srload_error **err)
{
    size_t room = batch->file->record_bytes + batch->row_count * sizeof(srl_slot);
    srl_monitor_lock(buffer->monitor);
    bool may_overdraw = batch->file->is_lost || is_oversized_and_alone(buffer, batch, room) ||
                        is_awaited_in_memory(buffer, batch);
    srload_status status = srl_rows_extend(&batch->rows, &buffer->memory, room,
                                           may_overdraw ? SRL_FOR_ACCEPTED_ROWS : SRL_FOR_ROWS);
    srl_monitor_unlock(buffer->monitor);
    return status == SRLOAD_ERR_NOMEM ? srl_fail_nomem(err) : status;
}

/* The records were read into the batch's one block, and the rows move down over their heads. */
static srload_status unpack(srl_batch *batch, srl_read_back *found, srload_error **err)
{
    srl_record_reader reader = srl_spool_file_records(batch->file, batch->rows.last->bytes);
    size_t row_end_size = batch->shape->format.row_end.size;
    batch->has_lost_rows = false;
    for (srl_record record; srl_record_next(&reader, &record);) {
        bool is_lost = record.is_lost || record.row.size < row_end_size;
        srl_slot flags = ((record.traits & SRL_ROW_IS_RAW) != 0 ? SRL_SLOT_RAW : 0) |
                         (is_lost ? SRL_SLOT_LOST : 0);
        srl_rows_add(&batch->rows, record.row, srl_span_of(""), flags);
        if (record.supersedes != 0 && !is_lost) {
            srl_rows_supersede(&batch->rows, record.supersedes - 1);
        }
        batch->traits |= record.traits;
        batch->has_lost_rows |= is_lost;
        if (record.outcome == SRL_SAVED_ROW_NONE) {
            continue;
        }
        if (found->outcomes == NULL && (found->outcomes = srl_alloc(batch->row_count, 1)) == NULL) {
            return srl_fail_nomem(err);
        }
        found->outcomes[record.index] = record.outcome;
    }
    return SRLOAD_OK;
}

/* The file is then read like one that was cut short before its first record. */
void srl_buffer_give_up_rows(srl_batch *batch)
{
    batch->file->is_lost = true;
    batch->file->record_bytes = 0;
}

void srl_buffer_unread(srl_buffer *buffer, srl_batch *batch)
{
    srl_rows_release(&batch->rows, &buffer->memory);
    srl_budget_announce(buffer->memory.budget);
}

srload_status srl_buffer_read_back(srl_buffer *buffer, srl_batch *batch, srl_read_back *found,
                                   srload_error **err)
{
    srl_spool_file *file = batch->file;
    *found = (srl_read_back){0};
    if (!srl_spool_file_is_readable(file)) {
        srl_buffer_give_up_rows(batch);
    }
    SRL_TRY(take_room(buffer, batch, err));
    srload_status status = srl_spool_file_read(file, batch->rows.last->bytes, err);
    if (status == SRLOAD_OK) {
        status = unpack(batch, found, err);
    }
    if (status != SRLOAD_OK) {
        srl_buffer_unread(buffer, batch);
    } else if (batch->has_lost_rows) {
        file->is_damaged = true;
        found->damage = srl_spool_file_describe_damage(file);
    }
    return status;
}

srload_error *srl_buffer_describe_lost_rows(const srl_batch *batch)
{
    const srl_spool_file *file = batch->file;
    return srl_spool_file_is_findable(file)
               ? srl_error_new("spool_damaged", "their records are damaged; the file is kept as %s",
                               srl_spool_damaged_path(file->spool, &file->name).text)
               : srl_spool_file_describe_damage(file);
}
