#include "append/stage_arrow.h"

#include "append/stage_row.h"
#include "base/alloc.h"

enum {
    PAUSE_ROWS = 1024, /* A block that is filled in vain costs little beside this many rows. */
};

static void free_block(srl_arrow_input *input)
{
    srl_row_block_free(&input->block);
    srl_shape_release(input->block_shape);
    input->block = (srl_row_block){0};
    input->block_shape = NULL;
    input->block_first = input->block_end = input->pause_rows = 0;
}

void srl_arrow_input_free(srl_arrow_input *input)
{
    free_block(input);
    srl_arrow_rows_free(&input->reader);
    srl_shape_release(input->shape);

    /* Other threads may be reading `schema` and `batch`, so those are not even written again. */
    input->reader = (srl_arrow_rows){0};
    input->shape = NULL;
    input->chunk_first = input->chunk_end = 0;
}

static srload_status match_columns(srl_arrow_input *input, srl_shape *shape, srload_error **err)
{
    srl_arrow_input_free(input);
    if (shape->layout.count == 0) {
        return srl_stage_fail_without_columns(&shape->layout, err);
    }
    input->reader.layout = &shape->layout;
    input->reader.row_max_bytes = shape->format.row_max_bytes;
    SRL_TRY(srl_arrow_rows_init(&input->reader, input->schema, input->batch, err));
    input->shape = srl_shape_hold(shape);
    return SRLOAD_OK;
}

/* Returns the shape that the rows take in a block, or NULL if they cannot go through one. */
static srl_shape *shape_for_block(srl_workspace *workspace, const srl_arrow_rows *reader)
{
    if (reader->ops != NULL ||
        (workspace->keyed_buffer != NULL && srl_buffer_wants_key(workspace->keyed_buffer, false))) {
        return NULL;
    }
    srl_shape *shape = shape_for(workspace, reader->values);
    return shape->format.fast_path.room_bytes != SIZE_MAX ? shape : NULL;
}

static bool block_holds(const srl_arrow_input *arrow, size_t row)
{
    return row >= arrow->block_first && row < arrow->block_end;
}

/* Fills the block with some of the rows up to `end`, unless its last ones were mostly in vain. */
static void fill_block(srl_arrow_input *arrow, srl_encoder *encoder, size_t first, size_t end)
{
    srl_row_block *block = &arrow->block;
    size_t last_count = arrow->block_end - arrow->block_first;
    arrow->block_first = arrow->block_end = first;
    if (last_count > 0 && 2 * (size_t)__builtin_popcountll(block->left_out) > last_count + 1) {
        arrow->pause_rows = PAUSE_ROWS;
    }
    if (arrow->pause_rows == 0) {
        size_t count = SRL_MIN(block->capacity, end - first);
        srl_arrow_fill_block(block, encoder, &arrow->reader, (int64_t)first, count);
        arrow->block_end += count;
        arrow->chunk_end = 0;
    }
}

/* Adds up to `count` rows of the block to the run, and returns how many. */
static size_t join_rows(srl_workspace *workspace, const srl_row_block *block, size_t first,
                        size_t count)
{
    srl_run *run = &workspace->staged.run;
    srl_run_entry *entries = workspace->entries + run->count;
    size_t size = run->size;
    count = srl_row_block_join(block, first, count, workspace->staging + size,
                               workspace->staging_size - size, entries);
    for (size_t i = 0; i < count; i++) {
        size += entries[i];
        entries[i] = srl_run_entry_of(entries[i], block->traits[first + i]);
    }
    run->size = size;
    run->count += count;
    return count;
}

/* Stages rows up to the first that must go by itself, which may be the very first. */
static srload_status stage_by_columns(srl_workspace *workspace, srl_arrow_input *arrow,
                                      srl_shape *shape, size_t first, srload_error **err)
{
    srl_staged *staged = &workspace->staged;
    srl_row_block *block = &arrow->block;
    size_t row_count = (size_t)arrow->batch->length;
    if (arrow->block_shape != shape) {
        free_block(arrow);
        SRL_TRY(srl_row_block_init(block, &shape->format, row_count, err));
        arrow->block_shape = srl_shape_hold(shape);
    }
    staged->run = (srl_run){shape, workspace->staging, .entries = workspace->entries};
    for (size_t row = first, end = SRL_MIN(row_count, first + staged->max_count); row < end;) {
        if (!block_holds(arrow, row)) {
            fill_block(arrow, encoder_for(workspace, shape), row, end);
        }
        size_t count = SRL_MIN(end, arrow->block_end) - row;
        if (count == 0 || join_rows(workspace, block, row - arrow->block_first, count) < count) {
            break;
        }
        row += count;
    }
    staged->count = staged->keyless_count = staged->run.count;
    if (staged->count == 0 && block_holds(arrow, first)) {
        block->left_out |= srl_row_set_of(first - arrow->block_first); /* It may be too large. */
    }
    return SRLOAD_OK;
}

/* Returns how many rows, from `first` on, are of no use to leave to the block. */
static size_t count_single_rows(const srl_arrow_input *arrow, size_t first)
{
    size_t count = (size_t)arrow->batch->length - first;
    srl_row_set joinable =
        block_holds(arrow, first) ? ~arrow->block.left_out >> (first - arrow->block_first) : 0;
    return joinable != 0 ? SRL_MIN(count, SRL_MAX(srl_row_set_first(joinable), 1)) : count;
}

SRL_FLAT static srload_status stage_by_rows(srl_workspace *workspace, srl_arrow_input *arrow,
                                            size_t first, srload_error **err)
{
    srl_arrow_rows *reader = &arrow->reader;
    if (first < arrow->chunk_first || first >= arrow->chunk_end) {
        size_t count = count_single_rows(arrow, first);
        arrow->chunk_end = 0;
        SRL_TRY(srl_arrow_rows_read(reader, (int64_t)first, &count, err));
        arrow->chunk_first = first;
        arrow->chunk_end = first + count;
    }
    size_t field_count = reader->layout->count;
    const srload_value *values = reader->values + (first - arrow->chunk_first) * field_count;
    const bool *is_delete = reader->deletes + (first - arrow->chunk_first);
    size_t left = arrow->chunk_end - first;
    for (size_t used = 0;; values += field_count, is_delete++) {
        srl_row *row = next_row(workspace);
        SRL_TRY(
            encode(workspace, row, used, shape_for(workspace, values), values, *is_delete, err));
        if (!has_room_after(workspace, &used, row) || workspace->staged.count == left) {
            break;
        }
    }
    arrow->pause_rows -= SRL_MIN(arrow->pause_rows, workspace->staged.count);
    return SRLOAD_OK;
}

srload_status srl_stage_arrow(srl_workspace *workspace, void *input, size_t first,
                              srload_error **err)
{
    srl_arrow_input *arrow = input;
    srl_staged *staged = &workspace->staged;
    if (arrow->shape != workspace->widest) {
        SRL_TRY(match_columns(arrow, workspace->widest, err));
    }
    size_t row_count = (size_t)arrow->batch->length;
    if (first == row_count) {
        return SRLOAD_OK;
    }
    staged->dropped = arrow->reader.dropped.size > 0 ? &arrow->reader.dropped : NULL;
    srl_shape *shape = shape_for_block(workspace, &arrow->reader);
    if (shape != NULL) {
        SRL_TRY(stage_by_columns(workspace, arrow, shape, first, err));
    }
    if (staged->count == 0) {
        SRL_TRY(stage_by_rows(workspace, arrow, first, err));
    }
    staged->has_more = first + staged->count < row_count;
    return SRLOAD_OK;
}
