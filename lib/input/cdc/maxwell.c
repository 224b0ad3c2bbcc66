/* Maxwell's message, which has one row in `data` and does not tell the columns' types. */
#include "base/alloc.h"
#include "input/cdc/shape.h"

static bool has_member(const srl_json_token *object, const char *name)
{
    return srl_json_find(object->text, name).text.size > 0;
}

/* A table that logs such messages has columns with their names, which the row in `data` lacks. */
static bool is_logged(const srl_cdc_members *top)
{
    const srl_json_token *const *has = top->by_role;
    return srl_cdc_is_column(has[SRL_ROLE_DATABASE]) && srl_cdc_is_column(has[SRL_ROLE_TABLE]) &&
           srl_cdc_is_column(has[SRL_ROLE_TYPE]) && !has_member(has[SRL_ROLE_DATA], "table") &&
           !srl_cdc_has_text(has[SRL_ROLE_DATA], "{}");
}

static bool is_row_message(const srl_cdc_members *top)
{
    const srl_json_token *const *has = top->by_role;
    return srl_cdc_is_kind(has[SRL_ROLE_DATA], SRL_JSON_OBJECT) &&
           srl_cdc_is_kind(has[SRL_ROLE_DATABASE], SRL_JSON_STRING) &&
           srl_cdc_is_kind(has[SRL_ROLE_TABLE], SRL_JSON_STRING) &&
           srl_cdc_is_kind(has[SRL_ROLE_TYPE], SRL_JSON_STRING) && !srl_cdc_is_marked(top) &&
           !is_logged(top);
}

/* A Maxwell that reads the same server reports the rows in which another keeps its state. */
static bool is_bookkeeping(const srl_cdc_members *top)
{
    static const char *const tables[] = {"\"heartbeats\"", "\"bootstrap\"", "\"positions\"", NULL};
    return srl_cdc_has_any_text(top->by_role[SRL_ROLE_TABLE], tables) &&
           srl_span_is_listed("\"maxwell*", top->by_role[SRL_ROLE_DATABASE]->text) &&
           has_member(top->by_role[SRL_ROLE_DATA], "client_id");
}

static srl_cdc_kind kind_for(const srl_type *column)
{
    switch (column->kind) {
    case SRL_VARBINARY:
        return SRL_CDC_BASE64;
    case SRL_DATE:
    case SRL_DATETIME:
        return SRL_CDC_UNTYPED_TIME;
    case SRL_CHAR:
    case SRL_VARCHAR:
    case SRL_JSON:
        return SRL_CDC_UNTYPED;
    default:
        return srl_type_is_nested(column) ? SRL_CDC_JSON : SRL_CDC_PLAIN;
    }
}

static srload_status unwrap_row(srl_cdc_event *event, const srl_layout *layout,
                                srl_cdc_action action, const srl_zone *zone, srload_error **err)
{
    const srl_json_token *const *has = event->top.by_role;
    srl_cdc_encoding *encodings = srl_cdc_event_encodings(event, layout);
    if (encodings == NULL) {
        return srl_fail_nomem(err);
    }
    for (size_t i = 0; i < layout->count; i++) {
        encodings[i] = (srl_cdc_encoding){kind_for(layout->fields[i].type), .yields_to_hint = true};
    }
    event->action = action;
    event->row = (srl_cdc_image){&event->after, encodings, .zone = zone};
    if (action == SRL_CDC_UPSERT && srl_cdc_is_kind(has[SRL_ROLE_OLD], SRL_JSON_OBJECT)) {
        event->earlier = (srl_cdc_image){&event->before, encodings, zone, .has_only_changes = true};
        SRL_TRY(srl_cdc_members_read(&event->before, layout, has[SRL_ROLE_OLD]->text, err));
    }
    return srl_cdc_members_read(&event->after, layout, has[SRL_ROLE_DATA]->text, err);
}

/* The binary log has each TIMESTAMP in UTC, while a bootstrap has it in its session's zone. */
static srload_status unwrap(srl_cdc_event *event, const srl_layout *layout, srload_error **err)
{
    static const srl_zone utc;
    static const char *const upserts[] = {"\"insert\"", "\"update\"", NULL};
    static const char *const notices[] = {"\"bootstrap-start\"", "\"bootstrap-complete\"",
                                          "\"heartbeat\"", NULL};
    const srl_json_token *type = event->top.by_role[SRL_ROLE_TYPE];
    if (is_bookkeeping(&event->top) || srl_cdc_has_any_text(type, notices)) {
        return SRLOAD_OK;
    }
    if (srl_cdc_has_any_text(type, upserts)) {
        return unwrap_row(event, layout, SRL_CDC_UPSERT, &utc, err);
    }
    if (srl_cdc_has_text(type, "\"delete\"")) {
        return unwrap_row(event, layout, SRL_CDC_DELETE, &utc, err);
    }
    if (srl_cdc_has_text(type, "\"bootstrap-insert\"")) {
        return unwrap_row(event, layout, SRL_CDC_UPSERT, layout->cdc_zone, err);
    }
    return srl_cdc_refuse_event(err, "%s is no known type of Maxwell message",
                                srl_excerpt_of(type->text).text);
}

const srl_cdc_shape srl_cdc_maxwell = {.description = "a Maxwell message",
                                       .matches = is_row_message,
                                       .unwrap = unwrap,
                                       .mixes_tables = true};

/* A row that records such a statement has some column of its own, such as its key. */
static bool has_other_column(const srl_cdc_members *top)
{
    static const char own_names[] =
        "type,database,table,charset,old,def,ts,sql,position,gtid,schema_id";
    for (size_t i = 0; i < top->count; i++) {
        const srl_cdc_member *member = &top->items[i];
        if (member->field_index != SIZE_MAX &&
            !srl_span_is_listed(own_names, srl_buf_span(&member->name))) {
            return true;
        }
    }
    return false;
}

static bool is_ddl(const srl_cdc_members *top)
{
    static const char *const types[] = {"\"table-create\"",
                                        "\"table-alter\"",
                                        "\"table-drop\"",
                                        "\"database-create\"",
                                        "\"database-alter\"",
                                        "\"database-drop\"",
                                        NULL};
    const srl_json_token *const *has = top->by_role;
    return has[SRL_ROLE_SQL] != NULL && has[SRL_ROLE_DATABASE] != NULL &&
           srl_cdc_has_any_text(has[SRL_ROLE_TYPE], types) && !srl_cdc_is_marked(top) &&
           !has_other_column(top) &&
           !(srl_cdc_is_column(has[SRL_ROLE_SQL]) && srl_cdc_is_column(has[SRL_ROLE_TYPE]));
}

const srl_cdc_shape srl_cdc_maxwell_ddl = {.description = "DDL from Maxwell", .matches = is_ddl};
