/* Encodes one row of values into a workspace. Only the stages (stage.h) include this file. */
#ifndef SRL_STAGE_ROW_H
#define SRL_STAGE_ROW_H

#include "append/workspace.h"

static inline srl_encoder *encoder_for(srl_workspace *workspace, const srl_shape *shape)
{
    srl_encoder *encoder =
        shape == workspace->current ? &workspace->encoder : &workspace->wide_encoder;
    encoder->is_change = workspace->staged.is_change;
    return encoder;
}

/* Gives the row its key, if the buffer will want that for this row or after an earlier one. */
static inline void add_key(srl_workspace *workspace, const srload_value *values, srl_row *row)
{
    srl_staged *staged = &workspace->staged;
    if (staged->keyless_count == staged->count &&
        !srl_buffer_wants_key(workspace->keyed_buffer, row->is_delete)) {
        staged->keyless_count++;
    } else if (srl_spell_key(&row->shape->layout, values, &workspace->key)) {
        row->key = srl_buf_span(&workspace->key);
    }
}

/* Stages a row whose bytes are already in place. */
static inline void push_row(srl_workspace *workspace, srl_row *row, srl_shape *shape,
                            const srload_value *values, bool is_delete, unsigned traits)
{
    row->shape = shape;
    row->traits = traits;
    row->is_delete = is_delete;
    row->key = (srl_span){0};
    if (workspace->keyed_buffer != NULL) {
        add_key(workspace, values, row);
    }
    workspace->staged.count++;
}

/*
 * Encodes and stages a row. If it can, the encoder writes it at offset `used` of the staging area.
 */
static inline srload_status encode(srl_workspace *workspace, srl_row *row, size_t used,
                                   srl_shape *shape, const srload_value *values, bool is_delete,
                                   srload_error **err)
{
    srl_encoder *encoder = encoder_for(workspace, shape);
    SRL_TRY(srl_encode_row_at(encoder, workspace->staging + used, workspace->staging_size - used,
                              values, is_delete, &row->bytes, err));
    push_row(workspace, row, shape, values, is_delete, encoder->traits);
    return SRLOAD_OK;
}

/* Moves bytes to offset `*used` of the staging area, unless they are there. False without room. */
static inline bool move_to_staging(srl_workspace *workspace, size_t *used, srl_span *bytes)
{
    char *end = workspace->staging + *used;
    if (bytes->data != end) {
        if (bytes->size > workspace->staging_size - *used) {
            return false;
        }
        bytes->data = memcpy(end, bytes->data, bytes->size);
    }
    *used += bytes->size;
    return true;
}

/*
 * Moves a staged row out of the buffers that the next row will reuse. Returns whether another may
 * follow it in this pass.
 */
static inline bool keep_row(srl_workspace *workspace, size_t *used, srl_row *row)
{
    return move_to_staging(workspace, used, &row->bytes) &&
           (row->key.data == NULL || move_to_staging(workspace, used, &row->key));
}

/* Returns where the next of many rows is to be staged. */
static inline srl_row *next_row(srl_workspace *workspace)
{
    return &workspace->rows[workspace->staged.count - workspace->staged.run.count];
}

/* Moves the row that has just been staged to the end of the run, if it can. */
static inline bool join_run(srl_workspace *workspace, size_t *used, srl_row *row)
{
    srl_run *run = &workspace->staged.run;
    srl_span row_end = row->shape->format.row_end;
    size_t size = row->bytes.size + row_end.size;
    if (row != workspace->rows || !srl_row_suits_run(row) ||
        (run->count > 0 && run->shape != row->shape) || size > workspace->staging_size - *used) {
        return false;
    }
    move_to_staging(workspace, used, &row->bytes);
    for (size_t i = 0; i < row_end.size; i++) {
        workspace->staging[(*used)++] = row_end.data[i];
    }
    workspace->entries[run->count] = srl_run_entry_of(size, row->traits);
    *run = (srl_run){row->shape, workspace->staging, *used, workspace->entries, run->count + 1};
    return true;
}

/* Keeps one of many rows, and returns whether this pass has room for another like it. */
static inline bool has_room_after(srl_workspace *workspace, size_t *used, srl_row *row)
{
    size_t room_bytes = row->shape->format.fast_path.room_bytes;
    size_t wanted = row->bytes.size + (room_bytes != SIZE_MAX ? room_bytes : 0);
    bool is_kept =
        join_run(workspace, used, row) ||
        (keep_row(workspace, used, row) && row < &workspace->rows[SRL_STAGED_ROWS_MAX - 1]);
    return is_kept && workspace->staged.count < workspace->staged.max_count &&
           workspace->staging_size - *used >= wanted;
}

/* Chooses between the two shapes of a table that has gained columns. */
srl_shape *srl_stage_choose_shape(srl_workspace *workspace, const srload_value *values);

/* Returns the shape for values that were matched by name to the fields of the widest. */
static inline srl_shape *shape_for(srl_workspace *workspace, const srload_value *values)
{
    return workspace->widest == workspace->current ? workspace->current
                                                   : srl_stage_choose_shape(workspace, values);
}

SRL_RARE srload_status srl_stage_fail_without_columns(const srl_layout *layout, srload_error **err);

#endif
