#include "append/workspace.h"

#include "base/alloc.h"

enum {
    STAGED_TEXT_BYTES = 16 << 10, /* Staged rows should stay in the nearest cache. */
    BYTES_PER_FIELD = 256,        /* The readers and encoders need about this much for a field. */
};

const srl_staged srl_nothing_staged = {.max_count = SRL_RUN_ROWS_MAX};

srl_workspace *srl_workspace_new(const srl_buffer *keyed_buffer)
{
    srl_workspace *workspace = srl_alloc(1, sizeof *workspace);
    if (workspace != NULL) {
        workspace->keyed_buffer = keyed_buffer;
        srl_workspace_invalidate(workspace);
    }
    return workspace;
}

/* Leaves the workspace as srl_workspace_new() made it. */
static void clear(srl_workspace *workspace)
{
    srl_free(workspace->staging);
    srl_buf_free(&workspace->key);
    srl_cdc_change_free(&workspace->change);
    srl_json_row_free(&workspace->named);
    srl_decoder_free(&workspace->raw_decoder);
    srl_encoder_free(&workspace->wide_encoder);
    srl_encoder_free(&workspace->encoder);
    srl_shape_release(workspace->widest);
    srl_shape_release(workspace->current);
    *workspace = (srl_workspace){.keyed_buffer = workspace->keyed_buffer};
    srl_workspace_invalidate(workspace);
}

void srl_workspace_free(srl_workspace *workspace)
{
    if (workspace != NULL) {
        clear(workspace);
        srl_free(workspace);
    }
}

size_t srl_workspace_buffer_bytes(const srl_workspace *workspace)
{
    return srl_encoder_bytes(&workspace->encoder) + srl_encoder_bytes(&workspace->wide_encoder) +
           workspace->raw_decoder.converted.capacity + workspace->raw_decoder.scratch.capacity +
           srl_json_row_bytes(&workspace->named) + srl_cdc_change_bytes(&workspace->change) +
           workspace->key.capacity;
}

size_t srl_workspace_fixed_bytes(const srl_workspace *workspace)
{
    size_t field_count = workspace->widest != NULL ? workspace->widest->layout.count : 0;
    return sizeof *workspace + workspace->staging_size + field_count * BYTES_PER_FIELD;
}

static srload_status set_up(srl_workspace *workspace, srl_shape *current, srl_shape *widest,
                            srload_error **err)
{
    workspace->current = srl_shape_hold(current);
    workspace->widest = srl_shape_hold(widest);
    SRL_TRY(srl_encoder_init(&workspace->encoder, &current->format, err));
    if (widest != current) {
        SRL_TRY(srl_encoder_init(&workspace->wide_encoder, &widest->format, err));
    }
    SRL_TRY(srl_decoder_init(&workspace->raw_decoder, &current->format, err));
    SRL_TRY(srl_json_row_init(&workspace->named, &widest->layout, err));
    SRL_TRY(srl_cdc_change_init(&workspace->change, &widest->layout, &widest->config, err));

    /* The fast path writes in place only where no row that fits could be too large. */
    size_t room_bytes = widest->format.fast_path.room_bytes;
    workspace->staging_size = SRL_MIN(STAGED_TEXT_BYTES + (room_bytes != SIZE_MAX ? room_bytes : 0),
                                      widest->format.row_max_bytes);
    workspace->staging = srl_alloc(workspace->staging_size, 1);
    return workspace->staging != NULL ? SRLOAD_OK : srl_fail_nomem(err);
}

srload_status srl_workspace_sync(srl_workspace *workspace, const srl_shape_set *shapes,
                                 srload_error **err)
{
    srl_shape *widest = shapes->wide != NULL ? shapes->wide : shapes->current;
    if (workspace->current != shapes->current || workspace->widest != widest) {
        clear(workspace);
        srload_status status = set_up(workspace, shapes->current, widest, err);
        if (status != SRLOAD_OK) {
            clear(workspace);
            return status;
        }
    }
    srl_span history = srl_buf_span(&shapes->cdc_history);
    memset(workspace->change.history, 0, srl_cdc_history_size(&widest->layout));
    memcpy(workspace->change.history, history.data, history.size);
    workspace->change.table = shapes->table;
    workspace->pads_rows = shapes->pads_rows;
    workspace->version = shapes->version;
    return SRLOAD_OK;
}

srload_status srl_workspace_publish(srl_workspace *workspace, srl_shape_set *shapes,
                                    srload_error **err)
{
    srl_buf *shared = &shapes->cdc_history;
    size_t size = srl_cdc_history_size(&workspace->widest->layout);
    bool has_new_history =
        workspace->staged.is_change &&
        (shared->size != size || memcmp(shared->data, workspace->change.history, size) != 0);
    if (has_new_history) {
        /* Only the first copy allocates, so a failure loses nothing. */
        srl_buf_reset(shared);
        srl_buf_put(shared, workspace->change.history, size);
        if (shared->failed) {
            return srl_fail_nomem(err);
        }
    }
    if (has_new_history || workspace->pads_rows != shapes->pads_rows) {
        shapes->pads_rows = workspace->pads_rows;
        workspace->version = ++shapes->version;
    }
    return SRLOAD_OK;
}
