#include "append/stage.h"

#include "append/stage_row.h"
#include "base/alloc.h"
#include "format/fast_object.h"
#include "input/named_row.h"

/* ---- One row -------------------------------------------------------------------------------- */

SRL_OUT_OF_LINE srl_shape *srl_stage_choose_shape(srl_workspace *workspace,
                                                  const srload_value *values)
{
    const srl_layout *narrow = &workspace->current->layout;
    const srl_layout *wide = &workspace->widest->layout;
    if (narrow->schema.takes_other_fields) {
        return workspace->widest; /* Rows with fields that have no column need the widest. */
    }
    bool has_gained_value = false;
    bool may_pad = true;
    for (size_t i = narrow->count; i < wide->count; i++) {
        const srl_field *field = &wide->fields[i];
        has_gained_value |= values[i].kind != SRLOAD_KIND_ABSENT;
        may_pad &= field->absent_refusal == NULL &&
                   (!field->refuses_null || field->column->default_kind != SRL_DEFAULT_NONE);
    }
    if (has_gained_value && may_pad && !workspace->pads_rows) {
        workspace->pads_rows = workspace->staged.starts_padding = true;
    }
    return has_gained_value || workspace->pads_rows ? workspace->widest : workspace->current;
}

srload_status srl_stage_fail_without_columns(const srl_layout *layout, srload_error **err)
{
    return srl_bad_argument(
        err, "%s",
        layout->schema.takes_other_fields
            ? "the sink knows no columns, so it takes only rows with names; set schema or columns"
            : "with schema=none and no columns, the sink takes only raw rows");
}

static srload_status check_not_null(const void *data, size_t size, srload_error **err)
{
    return data != NULL || size == 0 ? SRLOAD_OK : srl_bad_argument(err, "the row is NULL");
}

/* ---- Values by position --------------------------------------------------------------------- */

static inline srload_status check_values(const srl_layout *layout, const srl_values_input *given,
                                         bool is_delete, srload_error **err)
{
    SRL_TRY(check_not_null(given->values, given->count, err));
    if (layout->count == 0) {
        return srl_stage_fail_without_columns(layout, err);
    }
    if (is_delete && !layout->options.enable_upsert_delete) {
        return srl_bad_argument(err, "a delete needs the option enable_upsert_delete");
    }
    return given->count == layout->count
               ? SRLOAD_OK
               : srl_refuse(err, "column_count",
                            "the row has %zu values, but the sink has %zu columns", given->count,
                            layout->count);
}

/* Extends a row of the current shape to the widest, with absent values. */
SRL_OUT_OF_LINE static const srload_value *pad(srl_workspace *workspace, const srload_value *values)
{
    size_t given_count = workspace->current->layout.count;
    for (size_t i = 0; i < workspace->widest->layout.count; i++) {
        workspace->named.values[i] = i < given_count ? values[i] : srload_absent();
    }
    return workspace->named.values;
}

static inline srload_status encode_values(srl_workspace *workspace, srl_row *row, size_t used,
                                          const srload_value *values, bool is_delete,
                                          srload_error **err)
{
    srl_shape *shape = workspace->current;
    if (workspace->pads_rows) {
        shape = workspace->widest;
        values = pad(workspace, values);
    }
    return encode(workspace, row, used, shape, values, is_delete, err);
}

SRL_FLAT srload_status srl_stage_row(srl_workspace *workspace, void *input, size_t first,
                                     srload_error **err)
{
    (void)first;
    const srl_values_input *given = input;
    SRL_TRY(check_values(&workspace->current->layout, given, given->is_delete, err));
    return encode_values(workspace, workspace->rows, 0, given->values, given->is_delete, err);
}

SRL_FLAT srload_status srl_stage_rows(srl_workspace *workspace, void *input, size_t first,
                                      srload_error **err)
{
    const srl_values_input *given = input;
    SRL_TRY(check_values(&workspace->current->layout, given, false, err));
    const srload_value *values = given->values + first * given->count;
    size_t left = given->row_count - first;
    for (size_t used = 0;; values += given->count) {
        srl_row *row = next_row(workspace);
        SRL_TRY(encode_values(workspace, row, used, values, false, err));
        if (!has_room_after(workspace, &used, row) || workspace->staged.count == left) {
            break;
        }
    }
    workspace->staged.has_more = first + workspace->staged.count < given->row_count;
    return SRLOAD_OK;
}

/* ---- Values by name, JSON, and raw rows ----------------------------------------------------- */

static srload_status check_takes_names(const srl_workspace *workspace, srload_error **err)
{
    const srl_layout *layout = &workspace->current->layout;
    return layout->count > 0 || layout->schema.takes_other_fields
               ? SRLOAD_OK
               : srl_stage_fail_without_columns(layout, err);
}

/* Stages the row that the workspace's reader of named fields has just read. */
static inline srload_status encode_named(srl_workspace *workspace, size_t used, srload_error **err)
{
    const srl_json_row *read = &workspace->named;
    srl_row *row = next_row(workspace);

    /* A delete has no values to lose. */
    if (!read->is_delete && read->dropped.failed) {
        return srl_fail_nomem(err);
    }
    if (!read->is_delete && read->dropped.size > 0) {
        workspace->staged.dropped = &read->dropped;
    }
    if (read->others.size == 0 && !read->others.failed && read->layout->count > 0) {
        return encode(workspace, row, used, shape_for(workspace, read->values), read->values,
                      read->is_delete, err);
    }
    srl_encoder *encoder = encoder_for(workspace, workspace->widest);
    SRL_TRY(srl_encode_open_row(encoder, read->values, &read->others, read->is_delete, err));
    row->bytes = srl_buf_span(&encoder->row);
    push_row(workspace, row, workspace->widest, read->values, read->is_delete, encoder->traits);
    return SRLOAD_OK;
}

SRL_FLAT srload_status srl_stage_named(srl_workspace *workspace, void *input, size_t first,
                                       srload_error **err)
{
    (void)first;
    const srl_named_input *given = input;
    SRL_TRY(check_not_null(given->values, given->count, err));
    SRL_TRY(check_takes_names(workspace, err));
    SRL_TRY(srl_named_row_read(&workspace->named, given->names, given->values, given->count, err));
    return encode_named(workspace, 0, err);
}

/* Checks the caller's text, and sees that an empty one has a pointer. */
static srload_status check_text(const srl_workspace *workspace, srl_span *text, srload_error **err)
{
    const srl_format *format = &workspace->current->format;
    SRL_TRY(check_not_null(text->data, text->size, err));
    text->data = text->data != NULL ? text->data : "";
    return text->size <= format->row_max_bytes ? SRLOAD_OK : srl_refuse_large_row(format, err);
}

/* Stages an object that the fast path can turn into a row in one pass, or else returns false. */
static inline bool copy_object(srl_workspace *workspace, size_t used, srl_span text)
{
    char *place = workspace->staging + used;
    char *end = workspace->widest == workspace->current
                    ? srl_fast_write_object(&workspace->encoder, &workspace->named, text, place,
                                            workspace->staging_size - used)
                    : NULL;
    if (end != NULL) {
        srl_row *row = next_row(workspace);
        row->bytes = (srl_span){place, (size_t)(end - place)};
        push_row(workspace, row, workspace->current, workspace->named.values, false, 0);
    }
    return end != NULL;
}

SRL_FLAT srload_status srl_stage_json(srl_workspace *workspace, void *input, size_t first,
                                      srload_error **err)
{
    (void)first;
    srl_span *text = input;
    SRL_TRY(check_takes_names(workspace, err));
    SRL_TRY(check_text(workspace, text, err));
    if (copy_object(workspace, 0, *text)) {
        return SRLOAD_OK;
    }
    SRL_TRY(srl_json_row_read(&workspace->named, *text, err));
    return encode_named(workspace, 0, err);
}

/* A row that drops fields has a pass to itself, since the appender must see their names. */
SRL_FLAT srload_status srl_stage_json_rows(srl_workspace *workspace, void *input, size_t first,
                                           srload_error **err)
{
    const srl_json_rows_input *given = input;
    srl_staged *staged = &workspace->staged;
    SRL_TRY(check_takes_names(workspace, err));
    for (size_t used = 0, i = first; i < given->row_count; i++) {
        srl_span text = {given->objects[i], given->sizes[i]};
        SRL_TRY(check_text(workspace, &text, err));
        srl_row *row = next_row(workspace);
        if (!copy_object(workspace, used, text)) {
            SRL_TRY(srl_json_row_read(&workspace->named, text, err));
            if (i > first && workspace->named.dropped.size > 0) {
                break;
            }
            SRL_TRY(encode_named(workspace, used, err));
        }
        if (staged->dropped != NULL || !has_room_after(workspace, &used, row)) {
            break;
        }
    }
    staged->has_more = first + staged->count < given->row_count;
    return SRLOAD_OK;
}

srload_status srl_stage_raw(srl_workspace *workspace, void *input, size_t first, srload_error **err)
{
    (void)first;
    srl_span *text = input;
    srl_row *row = workspace->rows;
    *row = (srl_row){.shape = workspace->current};
    SRL_TRY(check_text(workspace, text, err));
    SRL_TRY(srl_encode_raw(&workspace->encoder, *text, &row->bytes, err));
    row->traits = workspace->encoder.traits;
    if (workspace->keyed_buffer != NULL &&
        srl_decode_key(&workspace->raw_decoder, row->bytes, &row->is_delete, &workspace->key)) {
        row->key = srl_buf_span(&workspace->key);
    }
    workspace->staged.count = 1;
    return SRLOAD_OK;
}
