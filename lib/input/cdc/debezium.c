/* Debezium's envelope, and its messages that hold no row. */
#include "input/cdc/shape.h"

static bool is_envelope(const srl_cdc_members *top)
{
    const srl_json_token *const *has = top->by_role;
    return srl_cdc_is_kind(has[SRL_ROLE_OP], SRL_JSON_STRING) &&
           (srl_cdc_is_kind(has[SRL_ROLE_SOURCE], SRL_JSON_OBJECT) ||
            srl_cdc_is_kind(has[SRL_ROLE_BEFORE], SRL_JSON_OBJECT) ||
            srl_cdc_is_kind(has[SRL_ROLE_AFTER], SRL_JSON_OBJECT));
}

static srload_status read_image(srl_cdc_event *event, const srl_layout *layout, srl_cdc_part part,
                                srl_cdc_image *image, srload_error **err)
{
    bool is_before = part == SRL_CDC_BEFORE;
    const srl_json_token *object = event->top.by_role[is_before ? SRL_ROLE_BEFORE : SRL_ROLE_AFTER];
    if (!srl_cdc_is_kind(object, SRL_JSON_OBJECT)) {
        return srl_cdc_refuse_event(err, "its operation needs a row in \"%s\"",
                                    is_before ? "before" : "after");
    }
    *image = srl_cdc_image_of(event, layout, is_before ? &event->before : &event->after, part);
    return srl_cdc_members_read(image->members, layout, object->text, err);
}

static srload_status read_envelope(srl_cdc_event *event, const srl_layout *layout,
                                   srload_error **err)
{
    const srl_json_token *op = event->top.by_role[SRL_ROLE_OP];
    if (srl_cdc_has_text(op, "\"u\"") &&
        srl_cdc_is_kind(event->top.by_role[SRL_ROLE_BEFORE], SRL_JSON_OBJECT)) {
        SRL_TRY(read_image(event, layout, SRL_CDC_BEFORE, &event->earlier, err));
    }
    if (srl_cdc_has_text(op, "\"c\"") || srl_cdc_has_text(op, "\"u\"") ||
        srl_cdc_has_text(op, "\"r\"")) {
        event->action = SRL_CDC_UPSERT;
        return read_image(event, layout, SRL_CDC_AFTER, &event->row, err);
    }
    if (srl_cdc_has_text(op, "\"d\"")) {
        event->action = SRL_CDC_DELETE;
        return read_image(event, layout, SRL_CDC_BEFORE, &event->row, err);
    }
    if (srl_cdc_has_text(op, "\"t\"")) {
        return srl_cdc_refuse_truncate(err);
    }
    return srl_cdc_has_text(op, "\"m\"") ? SRLOAD_OK
                                         : srl_cdc_refuse_event(err, "%s is no known operation",
                                                                srl_excerpt_of(op->text).text);
}

const srl_cdc_shape srl_cdc_debezium = {
    .description = "a Debezium envelope", .matches = is_envelope, .unwrap = read_envelope};

/* Recognises a heartbeat, a change of schema, and the boundary of a transaction. */
static bool holds_no_row(const srl_cdc_members *top)
{
    const srl_json_token *const *has = top->by_role;
    return (has[SRL_ROLE_TS_MS] != NULL && top->count == 1) ||
           (has[SRL_ROLE_DDL] != NULL && srl_cdc_is_kind(has[SRL_ROLE_SOURCE], SRL_JSON_OBJECT)) ||
           (has[SRL_ROLE_EVENT_COUNT] != NULL && has[SRL_ROLE_DATA_COLLECTIONS] != NULL &&
            (srl_cdc_has_text(has[SRL_ROLE_STATUS], "\"BEGIN\"") ||
             srl_cdc_has_text(has[SRL_ROLE_STATUS], "\"END\"")));
}

const srl_cdc_shape srl_cdc_debezium_notice = {.description = "a notice from Debezium",
                                               .matches = holds_no_row};
