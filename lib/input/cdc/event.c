#include "input/cdc/event.h"

#include "base/alloc.h"
#include "base/text/text.h"

#define refuse_event(err, ...) srl_refuse(err, "bad_event", __VA_ARGS__)

static bool is_kind(const srl_json_token *token, srl_json_kind kind)
{
    return token != NULL && token->kind == kind;
}

/* Compares a token's text byte for byte, since Debezium writes no needless escapes. */
static inline bool has_text(const srl_json_token *token, const char *json)
{
    return token != NULL && srl_span_equals(token->text, srl_span_of(json));
}

static bool skip_prefix(srl_span *text, srl_span start)
{
    bool is_there = text->size >= start.size && memcmp(text->data, start.data, start.size) == 0;
    *text = is_there ? (srl_span){text->data + start.size, text->size - start.size} : *text;
    return is_there;
}

/* A schema is most of an event and rarely changes, so one that is known is skipped unread. */
static bool read_behind_known_schema(srl_cdc_event *event, const srl_layout *layout, srl_span text)
{
    return event->schema.text.size > 0 && skip_prefix(&text, srl_span_of("{\"schema\":")) &&
           skip_prefix(&text, srl_buf_span(&event->schema.text)) &&
           skip_prefix(&text, srl_span_of(",\"payload\":")) && text.size > 0 &&
           text.data[--text.size] == '}' &&
           srl_cdc_members_read(&event->top, layout, text, NULL) == SRLOAD_OK;
}

static srload_status read_top(srl_cdc_event *event, const srl_layout *layout, srl_span text,
                              srload_error **err)
{
    if (text.size == 0 || srl_span_equals(text, srl_span_of("null"))) {
        event->action = SRL_CDC_TOMBSTONE;
        return SRLOAD_OK;
    }
    if (text.data[0] != '{') {
        return refuse_event(err, "an event is a JSON object, and this starts \"%s\"",
                            srl_excerpt_of(text).text);
    }
    if (read_behind_known_schema(event, layout, text)) {
        event->is_wrapped = true;
        return SRLOAD_OK;
    }
    return srl_cdc_members_read(&event->top, layout, text, err);
}

/* Leaves the members of the innermost payload in `top`, unless it is a tombstone. */
static srload_status unwrap(srl_cdc_event *event, const srl_layout *layout, srl_span text,
                            srload_error **err)
{
    event->action = SRL_CDC_SKIP;
    event->is_wrapped = event->is_envelope = false;
    event->row = event->earlier = (srl_cdc_image){0};
    SRL_TRY(read_top(event, layout, srl_span_trim(srl_span_without_bom(text)), err));

    const srl_json_token *const *has = event->top.by_role;
    while (event->action != SRL_CDC_TOMBSTONE && event->top.count == 2 &&
           has[SRL_ROLE_SCHEMA] != NULL && has[SRL_ROLE_PAYLOAD] != NULL) {
        event->is_wrapped = true;
        SRL_TRY(srl_cdc_schema_read(&event->schema, layout, has[SRL_ROLE_SCHEMA]->text, err));
        SRL_TRY(read_top(event, layout, has[SRL_ROLE_PAYLOAD]->text, err));
    }
    return SRLOAD_OK;
}

static srl_cdc_image image_of(const srl_cdc_event *event, const srl_layout *layout,
                              srl_cdc_members *members, srl_cdc_part part)
{
    return (srl_cdc_image){
        members, event->is_wrapped ? &event->schema.encodings[part * layout->count] : NULL};
}

static srload_status read_image(srl_cdc_event *event, const srl_layout *layout, srl_cdc_part part,
                                srl_cdc_image *image, srload_error **err)
{
    bool is_before = part == SRL_CDC_BEFORE;
    const srl_json_token *object = event->top.by_role[is_before ? SRL_ROLE_BEFORE : SRL_ROLE_AFTER];
    if (!is_kind(object, SRL_JSON_OBJECT)) {
        return refuse_event(err, "its operation needs a row in \"%s\"",
                            is_before ? "before" : "after");
    }
    *image = image_of(event, layout, is_before ? &event->before : &event->after, part);
    return srl_cdc_members_read(image->members, layout, object->text, err);
}

static srload_status read_envelope(srl_cdc_event *event, const srl_layout *layout,
                                   srload_error **err)
{
    const srl_json_token *op = event->top.by_role[SRL_ROLE_OP];
    event->is_envelope = true;
    if (has_text(op, "\"u\"") && is_kind(event->top.by_role[SRL_ROLE_BEFORE], SRL_JSON_OBJECT)) {
        SRL_TRY(read_image(event, layout, SRL_CDC_BEFORE, &event->earlier, err));
    }
    if (has_text(op, "\"c\"") || has_text(op, "\"u\"") || has_text(op, "\"r\"")) {
        event->action = SRL_CDC_UPSERT;
        return read_image(event, layout, SRL_CDC_AFTER, &event->row, err);
    }
    if (has_text(op, "\"d\"")) {
        event->action = SRL_CDC_DELETE;
        return read_image(event, layout, SRL_CDC_BEFORE, &event->row, err);
    }
    if (has_text(op, "\"t\"")) {
        return srl_refuse(err, "truncate",
                          "the source table was truncated, which no load can express; flush, "
                          "truncate this table too, and go on");
    }
    return has_text(op, "\"m\"")
               ? SRLOAD_OK
               : refuse_event(err, "%s is no known operation", srl_excerpt_of(op->text).text);
}

static srload_status check_upsert_marker(const srl_json_token *marker, srload_error **err)
{
    static const char *const upserts[] = {"\"false\"", "false", "\"c\"", "\"u\"", "\"r\"", "0"};
    for (size_t i = 0; i < SRL_COUNT(upserts); i++) {
        if (marker == NULL || has_text(marker, upserts[i])) {
            return SRLOAD_OK;
        }
    }
    return refuse_event(err, "%s, in __deleted or __op, marks neither an upsert nor a delete",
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
    if (has_column && !srl_may_be_envelope(names, unknown_names)) {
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
    event->row = image_of(event, layout, &event->top, SRL_CDC_FLAT);
    if (has_text(deleted, "\"true\"") || has_text(deleted, "true") || has_text(op, "\"d\"") ||
        has_text(op, "1")) {
        event->action = SRL_CDC_DELETE;
        return SRLOAD_OK;
    }
    event->action = SRL_CDC_UPSERT;
    SRL_TRY(check_upsert_marker(deleted, err));
    return check_upsert_marker(op, err);
}

/* Recognises a heartbeat, a change of schema, and the boundary of a transaction. */
static bool holds_no_row(const srl_cdc_members *top)
{
    const srl_json_token *const *has = top->by_role;
    return (has[SRL_ROLE_TS_MS] != NULL && top->count == 1) ||
           (has[SRL_ROLE_DDL] != NULL && is_kind(has[SRL_ROLE_SOURCE], SRL_JSON_OBJECT)) ||
           (has[SRL_ROLE_EVENT_COUNT] != NULL && has[SRL_ROLE_DATA_COLLECTIONS] != NULL &&
            (has_text(has[SRL_ROLE_STATUS], "\"BEGIN\"") ||
             has_text(has[SRL_ROLE_STATUS], "\"END\"")));
}

srload_status srl_cdc_event_read(srl_cdc_event *event, const srl_layout *layout, srl_span text,
                                 srload_error **err)
{
    SRL_TRY(unwrap(event, layout, text, err));
    const srl_json_token *const *has = event->top.by_role;
    if (event->action == SRL_CDC_TOMBSTONE) {
        return SRLOAD_OK;
    }
    if (event->top.repeats_role) {
        return refuse_event(err, "a member that tells its meaning is there twice");
    }
    if (is_kind(has[SRL_ROLE_OP], SRL_JSON_STRING) &&
        (is_kind(has[SRL_ROLE_SOURCE], SRL_JSON_OBJECT) ||
         is_kind(has[SRL_ROLE_BEFORE], SRL_JSON_OBJECT) ||
         is_kind(has[SRL_ROLE_AFTER], SRL_JSON_OBJECT))) {
        return read_envelope(event, layout, err);
    }
    return holds_no_row(&event->top) ? SRLOAD_OK : read_flat(event, layout, err);
}

srload_status srl_cdc_key_read(srl_cdc_event *event, const srl_layout *layout, srl_span text,
                               srload_error **err)
{
    srload_status status = unwrap(event, layout, text, NULL);
    if (status == SRLOAD_OK && event->action != SRL_CDC_TOMBSTONE) {
        event->action = SRL_CDC_DELETE;
        event->row = image_of(event, layout, &event->top, SRL_CDC_FLAT);
    } else {
        event->action = SRL_CDC_TOMBSTONE;
    }
    return status == SRLOAD_ERR_NOMEM ? srl_fail_nomem(err) : SRLOAD_OK;
}

size_t srl_cdc_event_bytes(const srl_cdc_event *event)
{
    return event->schema.text.capacity + srl_cdc_members_bytes(&event->top) +
           srl_cdc_members_bytes(&event->before) + srl_cdc_members_bytes(&event->after);
}

void srl_cdc_event_free(srl_cdc_event *event)
{
    srl_cdc_schema_free(&event->schema);
    srl_cdc_members_free(&event->top);
    srl_cdc_members_free(&event->before);
    srl_cdc_members_free(&event->after);
}
