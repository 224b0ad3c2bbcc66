/* Canal's flat message, which has the rows of one statement in `data`, with each value as text. */
#include "input/cdc/shape.h"

/* A table that logs such messages has a column `isDdl`, which its source then lacks. */
static bool is_logged(const srl_cdc_members *top)
{
    const srl_json_token *types = top->by_role[SRL_ROLE_MYSQL_TYPE];
    return srl_cdc_is_column(top->by_role[SRL_ROLE_IS_DDL]) &&
           (types == NULL || srl_json_find(types->text, "isDdl").kind == SRL_JSON_NULL);
}

static bool is_canal(const srl_cdc_members *top)
{
    const srl_json_token *const *has = top->by_role;
    return srl_cdc_is_kind(has[SRL_ROLE_IS_DDL], SRL_JSON_BOOL) &&
           srl_cdc_is_kind(has[SRL_ROLE_TYPE], SRL_JSON_STRING) &&
           (has[SRL_ROLE_DATA] != NULL || has[SRL_ROLE_SQL] != NULL) && !srl_cdc_is_marked(top) &&
           !is_logged(top);
}

static srload_status take_row(srl_json_reader *rows, const char *name, srl_cdc_members *members,
                              const srl_layout *layout, srload_error **err)
{
    srl_json_token row;
    if (!srl_json_next(rows, NULL, &row) || row.kind != SRL_JSON_OBJECT) {
        return srl_cdc_refuse_event(err, "this Canal message lacks a row in \"%s\"", name);
    }
    return srl_cdc_members_read(members, layout, row.text, err);
}

static bool has_next(const srl_json_reader *rows)
{
    return srl_span_trim((srl_span){rows->at, (size_t)(rows->end - rows->at)}).data[0] == ',';
}

static srload_status unwrap_next(srl_cdc_event *event, const srl_layout *layout, srload_error **err)
{
    srl_cdc_rest *rest = &event->rest;
    SRL_TRY(srl_cdc_mysql_types_read(&event->mysql_types, layout, rest->types, err));
    srl_cdc_image image = {.named = event->mysql_types.encodings, .zone = layout->cdc_zone};

    event->action = rest->action;
    event->row = image;
    event->row.members = &event->after;
    SRL_TRY(take_row(&rest->rows, "data", &event->after, layout, err));
    if (rest->has_earlier_rows) {
        event->earlier = image;
        event->earlier.members = &event->before;
        event->earlier.has_only_changes = true;
        SRL_TRY(take_row(&rest->earlier_rows, "old", &event->before, layout, err));
    }
    rest->shape = has_next(&rest->rows) ? &srl_cdc_canal : NULL;
    return SRLOAD_OK;
}

static bool enter_list(const srl_json_token *list, srl_json_reader *reader)
{
    *reader = srl_json_read(list != NULL ? list->text : srl_span_of(""));
    return srl_json_enter(reader, '[');
}

static srload_status unwrap_rows(srl_cdc_event *event, const srl_layout *layout,
                                 srl_cdc_action action, srload_error **err)
{
    const srl_json_token *const *has = event->top.by_role;
    srl_cdc_rest *rest = &event->rest;
    if (!enter_list(has[SRL_ROLE_DATA], &rest->rows)) {
        return srl_cdc_refuse_event(err, "this Canal message has no list of rows in \"data\"; "
                                         "the source needs binlog_format=ROW");
    }
    rest->action = action;
    rest->has_earlier_rows = srl_cdc_has_text(has[SRL_ROLE_TYPE], "\"UPDATE\"") &&
                             has[SRL_ROLE_OLD] != NULL && has[SRL_ROLE_OLD]->kind != SRL_JSON_NULL;
    if (rest->has_earlier_rows && !enter_list(has[SRL_ROLE_OLD], &rest->earlier_rows)) {
        return srl_cdc_refuse_event(err, "this Canal message has no list of rows in \"old\"");
    }
    rest->types =
        has[SRL_ROLE_MYSQL_TYPE] != NULL ? has[SRL_ROLE_MYSQL_TYPE]->text : srl_span_of("null");
    return unwrap_next(event, layout, err);
}

/* A topic has many tables, and the user must not empty this one for the sake of another. */
static srload_status refuse_truncate(const srl_cdc_members *top, srload_error **err)
{
    const srl_json_token *table = top->by_role[SRL_ROLE_TABLE];
    srload_status status = srl_cdc_refuse_truncate(err);
    if (table != NULL) {
        srl_error_suffix(err, "; but if %s is not this table's source, set the option cdc_tables",
                         srl_excerpt_of(table->text).text);
    }
    return status;
}

static srload_status unwrap(srl_cdc_event *event, const srl_layout *layout, srload_error **err)
{
    static const char *const notices[] = {"\"QUERY\"", "\"GTID\"", "\"XACOMMIT\"", "\"MHEARTBEAT\"",
                                          NULL};
    const srl_json_token *type = event->top.by_role[SRL_ROLE_TYPE];
    if (srl_cdc_has_text(type, "\"INSERT\"") || srl_cdc_has_text(type, "\"UPDATE\"")) {
        return unwrap_rows(event, layout, SRL_CDC_UPSERT, err);
    }
    if (srl_cdc_has_text(type, "\"DELETE\"")) {
        return unwrap_rows(event, layout, SRL_CDC_DELETE, err);
    }
    if (srl_cdc_has_text(type, "\"TRUNCATE\"")) {
        return refuse_truncate(&event->top, err);
    }
    if (srl_cdc_has_text(type, "\"XAROLLBACK\"")) {
        return srl_cdc_refuse_event(err, "the source has rolled back an XA transaction whose rows "
                                         "Canal had sent; copy those rows again, and go on");
    }
    return srl_cdc_has_text(event->top.by_role[SRL_ROLE_IS_DDL], "true") ||
                   srl_cdc_has_any_text(type, notices)
               ? SRLOAD_OK
               : srl_cdc_refuse_event(err, "%s is no known type of Canal message",
                                      srl_excerpt_of(type->text).text);
}

const srl_cdc_shape srl_cdc_canal = {.description = "a Canal message",
                                     .matches = is_canal,
                                     .unwrap = unwrap,
                                     .unwrap_next = unwrap_next,
                                     .mixes_tables = true};
