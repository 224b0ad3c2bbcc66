#include "append/stage_arrow.h"

#include "append/stage_row.h"

void srl_arrow_input_free(srl_arrow_input *input)
{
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

SRL_FLAT srload_status srl_stage_arrow(srl_workspace *workspace, void *input, size_t first,
                                       srload_error **err)
{
    srl_arrow_input *arrow = input;
    srl_arrow_rows *reader = &arrow->reader;
    if (arrow->shape != workspace->widest) {
        SRL_TRY(match_columns(arrow, workspace->widest, err));
    }
    size_t row_count = (size_t)arrow->batch->length;
    if (first == row_count) {
        return SRLOAD_OK;
    }
    workspace->staged.dropped = reader->dropped.size > 0 ? &reader->dropped : NULL;
    if (first < arrow->chunk_first || first >= arrow->chunk_end) {
        size_t count;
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
    workspace->staged.has_more = first + workspace->staged.count < row_count;
    return SRLOAD_OK;
}
