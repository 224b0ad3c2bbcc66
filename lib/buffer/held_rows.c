/*
 * Undelivered rows that wait for the host. They are in memory, in the file of their batch, or in
 * both: a file makes the next sink report them again, and lets a whole batch give up its memory.
 */
#include "base/alloc.h"
#include "buffer/spool/file.h"
#include "buffer/storage.h"

void srl_buffer_hold(srl_buffer *buffer, const srl_batch *batch, srl_held_rows *held)
{
    held->shape = srl_shape_hold(batch->shape);
    held->file = held->rows.count > 0 ? buffer->storage->pin(batch) : NULL;
}

bool srl_held_rows_outlive_sink(const srl_held_rows *held)
{
    return held->file != NULL && srl_spool_file_is_findable(held->file);
}

bool srl_held_rows_evict(srl_held_rows *held, srl_memory *memory)
{
    bool is_whole_file = held->file != NULL && held->rows.count == held->file->row_count &&
                         srl_spool_file_is_findable(held->file);
    if (is_whole_file) {
        srl_rows_release(&held->rows, memory);
    }
    return is_whole_file;
}

static srl_span without_row_end(const srl_held_rows *held, srl_span row)
{
    return (srl_span){row.data, row.size - held->shape->format.row_end.size};
}

static bool visit_file(const srl_held_rows *held, srl_row_visitor *visit, void *context)
{
    const srl_spool_file *file = held->file;
    char *records = srl_alloc(file->record_bytes, 1);
    bool goes_on = records != NULL;
    if (goes_on && srl_spool_file_read(file, records, NULL) == SRLOAD_OK) {
        srl_record_reader reader = srl_spool_file_records(file, records);
        for (srl_record record; goes_on && srl_record_next(&reader, &record);) {
            goes_on = record.is_lost || visit(context, without_row_end(held, record.row),
                                              (record.traits & SRL_ROW_IS_RAW) != 0);
        }
    }
    srl_free(records);
    return goes_on;
}

bool srl_held_rows_visit(const srl_held_rows *held, srl_row_visitor *visit, void *context)
{
    if (srl_held_rows_are_evicted(held)) {
        return visit_file(held, visit, context);
    }
    srl_row_cursor cursor = {.block = held->rows.first};
    srl_span row;
    for (srl_slot slot; srl_rows_next(&cursor, &row, &slot);) {
        if (!visit(context, without_row_end(held, row), (slot & SRL_SLOT_RAW) != 0)) {
            return false;
        }
    }
    return true;
}

void srl_held_rows_keep_file(srl_held_rows *held)
{
    held->file->is_kept = true;
}

void srl_held_rows_disown(srl_held_rows *held)
{
    srl_spool_file_release(held->file);
    held->file = NULL;
}

void srl_held_rows_release(srl_held_rows *held, srl_memory *memory)
{
    srl_rows_release(&held->rows, memory);
    srl_held_rows_disown(held);
    srl_shape_release(held->shape);
    held->shape = NULL;
}
