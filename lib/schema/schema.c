#include "schema/schema.h"

#include "base/alloc.h"
#include "base/text/text.h"
#include "schema/sql.h"
#include "schema/type_parts.h"

srload_status srl_schema_add(srl_schema *schema, srl_span name, srl_column **column,
                             srload_error **err)
{
    if (schema->count == SRL_COLUMNS_MAX) {
        return srl_bad_option(err, "more than the limit of %d columns", SRL_COLUMNS_MAX);
    }
    if (schema->count > 0) {
        const srl_type *last = &schema->columns[schema->count - 1].type;
        SRL_TRY(srl_type_count_parts(last, &schema->type_part_count, err));
    }
    *column = srl_push(&schema->columns, &schema->count, sizeof **column);
    if (*column == NULL || ((*column)->name = srl_strndup(name.data, name.size)) == NULL) {
        return srl_fail_nomem(err);
    }
    return srl_index_add(&schema->index, (*column)->name, schema->count - 1, err);
}

srl_column *srl_schema_find(const srl_schema *schema, const char *name)
{
    size_t place;
    return srl_index_find(&schema->index, srl_span_of(name), &place) ? &schema->columns[place]
                                                                     : NULL;
}

srload_status srl_schema_require(const srl_schema *schema, const char *option, const char *name,
                                 srl_column **column, srload_error **err)
{
    size_t place;
    if (srl_index_find(&schema->index, srl_span_of(name), &place)) {
        *column = &schema->columns[place];
        return SRLOAD_OK;
    }
    srl_nearest nearest = {.word = name};
    for (size_t i = 0; i < schema->count; i++) {
        srl_nearest_consider(&nearest, schema->columns[i].name);
    }
    srl_error_give(err, srl_error_new("unknown_column",
                                      "the option %s names it, but the table has no such column; "
                                      "the nearest is `%s`",
                                      option, nearest.best != NULL ? nearest.best : ""));
    srl_error_blame(err, name);
    return SRLOAD_ERR_USAGE;
}

bool srl_schema_generates_from(const srl_schema *schema, const char *name)
{
    for (size_t i = 0; i < schema->count; i++) {
        const char *expression = schema->columns[i].generated_from;
        if (expression != NULL && srl_sql_refers_to(expression, name)) {
            return true;
        }
    }
    return false;
}

srload_status srl_column_set_default(srl_column *column, srl_default_kind kind, const char *text,
                                     srload_error **err)
{
    /* CURRENT_TIMESTAMP comes in many spellings, and sometimes in the place of a constant. */
    srl_sql sql = srl_sql_read(srl_span_of(text));
    bool is_time = column->type.kind == SRL_DATETIME || column->type.kind == SRL_DATE;
    srl_buf copy = {0};
    if ((is_time || kind == SRL_DEFAULT_EXPRESSION) && srl_sql_take(&sql, "current_timestamp")) {
        kind = SRL_DEFAULT_EXPRESSION;
        srl_buf_printf(&copy, "now%s", sql.kind == SRL_SQL_END ? "()" : sql.token.data);
    } else {
        srl_buf_put_text(&copy, text);
    }
    srl_free(column->default_text);
    column->default_kind = kind;
    column->default_text = srl_buf_take(&copy);
    return column->default_text != NULL ? SRLOAD_OK : srl_fail_nomem(err);
}

srload_status srl_column_mark_unchecked(srl_column *column, const char *store_type,
                                        srload_error **err)
{
    if (!srl_type_holds(&column->type, SRL_ANY)) {
        srl_type_free(&column->type);
        column->type = srl_any_type;
    }
    srl_free(column->type.unchecked_name);
    column->type.unchecked_name = srl_strdup(store_type);
    return column->type.unchecked_name != NULL ? SRLOAD_OK : srl_fail_nomem(err);
}

void srl_schema_free(srl_schema *schema)
{
    for (size_t i = 0; i < schema->count; i++) {
        srl_column *column = &schema->columns[i];
        srl_free(column->name);
        srl_type_free(&column->type);
        srl_free(column->default_text);
        srl_free(column->generated_from);
    }
    srl_free(schema->columns);
    srl_config_clear(&schema->format_options);
    srl_driver_data_release(schema->driver_data);
    srl_keymap_free(&schema->index);
    *schema = (srl_schema){0};
}
