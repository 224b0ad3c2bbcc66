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

/* A message's own `id` may pass for the key, and as a row it would blank every other column. */
static srload_status check_holds_no_object(const srl_cdc_members *top, const srl_layout *layout,
                                           srload_error **err)
{
    for (size_t i = 0; i < top->count; i++) {
        const srl_cdc_member *member = &top->items[i];
        srl_span name = srl_buf_span(&member->name);
        if (member->field_index == SIZE_MAX &&
            srl_member_content_of_json(layout, name, member->value.text).is_object) {
            return srl_refuse(err, "not_a_row",
                              "this message is of no known shape: it has no column but the key, "
                              "and the row may be inside `%s`",
                              srl_excerpt_of(name).text);
        }
    }
    return SRLOAD_OK;
}

/* Any object could be a flattened row, so this refuses the messages of other tools. */
static srload_status check_is_row(const srl_cdc_members *top, const srl_layout *layout,
                                  srload_error **err)
{
    srl_envelope_names names = 0;
    srl_envelope_names unknown_names = 0;
    bool has_column = false;
    bool has_value = false;
    for (size_t i = 0; i < top->count; i++) {
        const srl_cdc_member *member = &top->items[i];
        names |= member->envelope_name;
        unknown_names |= member->field_index == SIZE_MAX ? member->envelope_name : 0;
        has_column |= member->field_index != SIZE_MAX;
        has_value = has_value || (member->field_index != SIZE_MAX &&
                                  !layout->fields[member->field_index].is_key);
    }
    if (has_column && srl_cdc_is_marked(top)) {
        return SRLOAD_OK;
    }
    if (!has_column || srl_may_be_envelope(names, unknown_names)) {
        srl_outline outline = {.layout = layout, .is_event = true};
        SRL_TRY(srl_outline_add_json(&outline, top->text, err));
        SRL_TRY(srl_outline_check(&outline, err));
    }
    bool would_blank = has_column && !has_value && layout->count > layout->key_count;
    return would_blank ? check_holds_no_object(top, layout, err) : SRLOAD_OK;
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
