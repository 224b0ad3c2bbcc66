/* A row that Debezium's transform has flattened, which is any object of no other shape. */
#include "input/cdc/shape.h"

static srload_status check_upsert_marker(const srl_json_token *marker, srload_error **err)
{
    static const char *const upserts[] = {"\"false\"", "false", "\"c\"", "\"u\"",
                                          "\"r\"",     "0",     NULL};
    if (marker == NULL || srl_cdc_has_any_text(marker, upserts)) {
        return SRLOAD_OK;
    }
    return srl_cdc_refuse_event(err,
                                "%s, in __deleted or __op, marks neither an upsert nor a delete",
                                srl_excerpt_of(marker->text).text);
}

/* Any object could be a flattened row, so this refuses the messages of other tools. */
static srload_status check_is_row(const srl_cdc_members *top, const srl_layout *layout,
                                  srload_error **err)
{
    srl_envelope_names names = 0;
    srl_envelope_names unknown_names = 0;
    bool has_column = false;
    for (size_t i = 0; i < top->count; i++) {
        const srl_cdc_member *member = &top->items[i];
        names |= member->envelope_name;
        unknown_names |= member->field_index == SIZE_MAX ? member->envelope_name : 0;
        has_column |= member->field_index != SIZE_MAX;
    }
    if (has_column && (srl_cdc_is_marked(top) || !srl_may_be_envelope(names, unknown_names))) {
        return SRLOAD_OK;
    }
    srl_outline outline = {.layout = layout};
    SRL_TRY(srl_outline_add_json(&outline, top->text, err));
    return srl_outline_check(&outline, err);
}

static srload_status read_flat(srl_cdc_event *event, const srl_layout *layout, srload_error **err)
{
    const srl_json_token *deleted = event->top.by_role[SRL_ROLE_DELETED_MARKER];
    const srl_json_token *op = event->top.by_role[SRL_ROLE_OP_MARKER];
    SRL_TRY(check_is_row(&event->top, layout, err));
    event->is_unmarked = !srl_cdc_is_marked(&event->top);
    event->row = srl_cdc_image_of(event, layout, &event->top, SRL_CDC_FLAT);
    if (srl_cdc_has_text(deleted, "\"true\"") || srl_cdc_has_text(deleted, "true") ||
        srl_cdc_has_text(op, "\"d\"") || srl_cdc_has_text(op, "1")) {
        event->action = SRL_CDC_DELETE;
        return SRLOAD_OK;
    }
    event->action = SRL_CDC_UPSERT;
    SRL_TRY(check_upsert_marker(deleted, err));
    return check_upsert_marker(op, err);
}

const srl_cdc_shape srl_cdc_flat = {.description = "a flattened row", .unwrap = read_flat};
