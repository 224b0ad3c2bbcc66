#include "input/cdc/source_table.h"

#define NAME_THE_TABLES "; set the option cdc_tables to the tables that belong here"

/* Returns the characters of a string as they are spelt, and nothing for any other member. */
static srl_span name_in(const srl_cdc_members *top, srl_cdc_role role)
{
    const srl_json_token *name = top->by_role[role];
    return name != NULL && name->kind == SRL_JSON_STRING
               ? (srl_span){name->text.data + 1, name->text.size - 2}
               : srl_span_of("");
}

srload_status srl_cdc_is_unlisted(const srl_layout *layout, const srl_cdc_members *top,
                                  srl_buf *scratch, bool *is_unlisted, srload_error **err)
{
    const char *list = layout->options.cdc_tables;
    *is_unlisted = false;
    if (list == NULL || name_in(top, SRL_ROLE_TABLE).size == 0) {
        return SRLOAD_OK;
    }
    srl_buf_reset(scratch);
    if (name_in(top, SRL_ROLE_DATABASE).size > 0) {
        srl_json_put_bare(scratch, top->by_role[SRL_ROLE_DATABASE]);
    }
    srl_buf_put_char(scratch, '.');
    srl_json_put_bare(scratch, top->by_role[SRL_ROLE_TABLE]);
    *is_unlisted = !srl_span_is_listed(list, srl_buf_span(scratch));
    return scratch->failed ? srl_fail_nomem(err) : SRLOAD_OK;
}

/* A copy may lack some of its source's columns, or have more, but seldom both. */
static bool has_other_columns(const srl_layout *layout, const srl_cdc_members *row)
{
    size_t matched = 0;
    for (size_t i = 0; i < row->count; i++) {
        matched += row->items[i].field_index != SIZE_MAX;
    }
    return matched < row->count && matched < layout->count;
}

srload_status srl_cdc_check_source_table(srl_cdc_source_table *known, const srl_layout *layout,
                                         const char *target, const srl_cdc_members *top,
                                         const srl_cdc_members *row, srload_error **err)
{
    srl_span table = name_in(top, SRL_ROLE_TABLE);
    if (layout->options.cdc_tables != NULL || table.size == 0) {
        return SRLOAD_OK;
    }
    srl_excerpt database = srl_excerpt_of(name_in(top, SRL_ROLE_DATABASE));
    srl_excerpt name = srl_excerpt_of(table);
    if (known->is_known) {
        return strcmp(known->name.text, name.text) == 0 &&
                       strcmp(known->database.text, database.text) == 0
                   ? SRLOAD_OK
                   : srl_refuse(err, "other_table",
                                "this row is of %s.%s, and the earlier ones were of "
                                "%s.%s" NAME_THE_TABLES,
                                database.text, name.text, known->database.text, known->name.text);
    }
    if ((target == NULL || !srl_span_is_nocase(table, target)) && has_other_columns(layout, row)) {
        return srl_refuse(err, "other_table",
                          "this row is of %s.%s, which has another name and other "
                          "columns" NAME_THE_TABLES,
                          database.text, name.text);
    }
    /* Readers compare their histories as bytes, so the bytes behind a name must stay zero. */
    known->is_known = true;
    memcpy(known->database.text, database.text, strlen(database.text));
    memcpy(known->name.text, name.text, strlen(name.text));
    return SRLOAD_OK;
}
