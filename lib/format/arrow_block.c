#include "format/arrow_block.h"

#include "base/alloc.h"

enum {
    CACHE_LINE_BYTES = 64,
};

/*
 * The processor cannot predict short runs of reads that jump from column to column. This must be
 * inline, because GCC drops a call that does nothing but prefetch.
 */
SRL_INLINE void prefetch_next_slice(const srl_arrow_slice *slice)
{
    const srl_arrow_column *column = slice->column;
    if (column->kind <= SRL_ARROW_BOOL || column->kind >= SRL_ARROW_LIST) {
        return;
    }
    int64_t first = slice->slot + (int64_t)slice->count;
    int64_t end =
        SRL_MIN(first + (int64_t)slice->count, column->array->offset + column->array->length);
    for (int64_t at = end * column->width - 1; at >= first * column->width;
         at -= CACHE_LINE_BYTES) {
        __builtin_prefetch((const char *)column->array->buffers[1] + at);
    }
}

static srl_row_set put_valid_values(const srl_arrow_slice *slice)
{
    const srl_arrow_column *column = slice->column;
    if (slice->field->kind == SRL_FAST_NONE || slice->valid == 0) {
        return slice->valid;
    }
    const srl_arrow_column *values = column->dictionary != NULL ? column->dictionary : column;
    if (values->value_kind == SRLOAD_KIND_TEXT && values->array->length > 0) {
        return srl_arrow_put_texts(slice);
    }
    return values == column ? srl_arrow_put_numbers(slice) : slice->valid;
}

/* Only an encoder with a state of its own, such as a source of UUIDs, can vary an absent value. */
static void put_absent_column(srl_row_block *block, srl_encoder *encoder,
                              const srload_value *values, size_t index, srl_row_set rows)
{
    while ((rows &= ~block->left_out) != 0) {
        srl_row_set alike = encoder->state == NULL ? rows : rows & -rows;
        srl_row_block_put_value(block, encoder, values, index, alike);
        rows &= ~alike;
    }
}

static void put_column(srl_row_block *block, srl_encoder *encoder, srl_arrow_rows *reader,
                       size_t index, int64_t batch_slot, size_t count, srl_row_set rows)
{
    const srl_fast_path *fast = &block->format->fast_path;
    const srl_arrow_column *column = reader->columns[index];
    int64_t slot = column->array->offset + batch_slot;
    srl_arrow_slice slice = {.column = column,
                             .slot = slot,
                             .count = count,
                             .valid = rows & srl_arrow_valid_bits(column, slot, count),
                             .fast = fast,
                             .field = &fast->fields[index],
                             .recent_times = encoder->recent_times,
                             .out = srl_row_block_column(block, index)};
    prefetch_next_slice(&slice);
    srl_row_set rest = put_valid_values(&slice);
    srl_row_set nulls = rows & ~slice.valid;
    if (!slice.field->takes_null) {
        rest |= nulls;
    } else if (nulls != 0) {
        srl_row_block_put_nulls(block, index, nulls);
    }
    while ((rest &= ~block->left_out) != 0) {
        size_t row = srl_row_set_pop(&rest);
        if (srl_arrow_rows_read_one(reader, index, slot + (int64_t)row)) {
            srl_row_block_put_value(block, encoder, reader->values, index, srl_row_set_of(row));
        } else {
            srl_row_block_refuse(block, row);
        }
    }
}

void srl_arrow_fill_block(srl_row_block *block, srl_encoder *encoder, srl_arrow_rows *reader,
                          int64_t first, size_t count)
{
    int64_t slot = reader->batch.array->offset + first;
    srl_row_set all = srl_row_set_below(count);
    srl_row_block_reset(block);
    block->left_out = all & ~srl_arrow_valid_bits(&reader->batch, slot, count);
    for (size_t i = 0; i < block->format->fast_path.count && (all & ~block->left_out) != 0; i++) {
        srl_row_set rows = all & ~block->left_out;
        if (reader->columns[i] != NULL) {
            put_column(block, encoder, reader, i, slot, count, rows);
        } else {
            put_absent_column(block, encoder, reader->values, i, rows);
        }
    }
}
