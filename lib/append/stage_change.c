/* Stages the changes of one message from a change stream, one in each pass. */
#include "append/stage.h"
#include "append/stage_row.h"

static srload_status check_takes_changes(const srl_layout *layout, srload_error **err)
{
    if (!layout->options.enable_upsert_delete) {
        return srl_bad_argument(err, "change events need the option enable_upsert_delete");
    }
    if (layout->schema.takes_other_fields && layout->key_count > 0 &&
        layout->count == layout->key_count) {
        return srl_bad_argument(err, "the sink knows only the keys, so change events would lose "
                                     "every other field; set the option columns or schema");
    }
    return layout->key_count > 0
               ? SRLOAD_OK
               : srl_bad_argument(err, "change events need the table's keys; set primary_key");
}

static srload_status encode_image(srl_workspace *workspace, size_t used, const srload_value *values,
                                  bool is_delete, srload_error **err)
{
    return encode(workspace, &workspace->rows[workspace->staged.count], used,
                  shape_for(workspace, values), values, is_delete, err);
}

/* Finds out whether a row would be refused, and stages nothing. */
static srload_status try_image(srl_workspace *workspace, const srload_value *values, bool is_delete,
                               srload_error **err)
{
    return srl_encode_row(encoder_for(workspace, shape_for(workspace, values)), values, is_delete,
                          err);
}

static srload_status try_change(srl_workspace *workspace, srload_error **err)
{
    const srl_cdc_change *change = &workspace->change;
    SRL_TRY(try_image(workspace, change->values, change->action == SRL_CDC_DELETE, err));
    return change->moves_key ? try_image(workspace, change->old_key, true, err) : SRLOAD_OK;
}

/* Tries every change before the first is staged, so that a refusal leaves none of them taken. */
SRL_OUT_OF_LINE static srload_status try_all(srl_workspace *workspace,
                                             const srl_change_input *given, srload_error **err)
{
    srl_cdc_change *change = &workspace->change;
    size_t number = 1;
    srload_status status = try_change(workspace, err);
    for (; status == SRLOAD_OK && change->event.rest.shape != NULL; number++) {
        status = srl_cdc_change_read_next(change, &change->event.rest, err);
        status = status == SRLOAD_OK ? try_change(workspace, err) : status;
    }
    if (status != SRLOAD_OK) {
        srl_error_suffix(err, " (row %zu of the message)", number);
        return status;
    }
    return srl_cdc_change_read(change, given->key, given->event, err);
}

static void note_end(srl_change_input *given, const srl_cdc_change *change)
{
    given->end_row = given->first_row + 1 + change->moves_key;
    if ((given->has_next = change->event.rest.shape != NULL)) {
        given->next = change->event.rest;
    }
}

/* Reads the change that has the row of this number, going on from where the last pass was. */
static srload_status read_change(srl_workspace *workspace, srl_change_input *given, size_t row,
                                 srload_error **err)
{
    srl_cdc_change *change = &workspace->change;
    if (row == 0 || given->end_row == 0 || (given->first_row == 0 && row < given->end_row)) {
        SRL_TRY(srl_cdc_change_read(change, given->key, given->event, err));
        if (row == 0 && change->event.rest.shape != NULL) {
            SRL_TRY(try_all(workspace, given, err));
        }
        given->first_row = 0;
        note_end(given, change);
    } else if (row < given->end_row) {
        SRL_TRY(srl_cdc_change_read_next(change, &given->start, err));
    }
    while (row >= given->end_row && given->has_next) {
        SRL_TRY(srl_cdc_change_read_next(change, &given->next, err));
        given->start = given->next;
        given->first_row = given->end_row;
        note_end(given, change);
    }
    return SRLOAD_OK;
}

/* Stages an update that moves its row to another key. */
SRL_RARE static srload_status encode_moved_row(srl_workspace *workspace, srload_error **err)
{
    /* The new row is tried first, so that its refusal does not delete the old one. */
    const srl_cdc_change *change = &workspace->change;
    SRL_TRY(try_image(workspace, change->values, false, err));

    size_t used = 0;
    SRL_TRY(encode_image(workspace, used, change->old_key, true, err));
    return keep_row(workspace, &used, workspace->rows)
               ? encode_image(workspace, used, change->values, false, err)
               : SRLOAD_OK;
}

srload_status srl_stage_change(srl_workspace *workspace, void *input, size_t first,
                               srload_error **err)
{
    srl_change_input *given = input;
    srl_cdc_change *change = &workspace->change;
    srl_staged *staged = &workspace->staged;
    SRL_TRY(check_takes_changes(&workspace->current->layout, err));
    staged->is_change = true;
    if (given->event.size > SRL_ROW_MAX_BYTES || given->key.size > SRL_ROW_MAX_BYTES) {
        return srl_refuse(err, "row_too_large", "an event may have %zu bytes", SRL_ROW_MAX_BYTES);
    }
    SRL_TRY(read_change(workspace, given, first, err));
    if (change->action == SRL_CDC_SKIP || change->action == SRL_CDC_TOMBSTONE) {
        staged->is_tombstone = change->action == SRL_CDC_TOMBSTONE;
        return SRLOAD_OK;
    }
    staged->dropped = change->dropped.size > 0 ? &change->dropped : NULL;
    SRL_TRY(
        change->moves_key && first == given->first_row
            ? encode_moved_row(workspace, err)
            : encode_image(workspace, 0, change->values, change->action == SRL_CDC_DELETE, err));
    staged->message = first == 0 && given->has_next ? &given->event : NULL;
    staged->has_more = given->has_next || first + staged->count < given->end_row;
    return SRLOAD_OK;
}
