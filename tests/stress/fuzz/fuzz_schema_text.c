/* Column definitions, and the SQL tokens beneath them: what is written reads back the same. */
#include "schema/sql.h"
#include "stress/fuzz/fuzz.h"
#include "stress/fuzz/schemas.h"

static void put_definitions(srl_buf *out, const srl_schema *schema)
{
    for (size_t i = 0; i < schema->count; i++) {
        const srl_column *column = &schema->columns[i];
        srl_buf_printf(out, "%s`%s` ", i > 0 ? ", " : "", column->name);
        srl_type_put_sql(out, &column->type);
        srl_buf_put_text(out, column->nullability == SRL_NOT_NULL ? " NOT NULL" : "");
        if (column->default_kind == SRL_DEFAULT_CONSTANT) {
            srl_buf_put_text(out, " DEFAULT ");
            srl_sql_put_string(out, column->default_text);
        }
    }
}

static void require_same_columns(const srl_schema *again, const srl_schema *schema)
{
    require(again->count == schema->count);
    for (size_t i = 0; i < schema->count; i++) {
        const srl_column *ours = &again->columns[i];
        const srl_column *given = &schema->columns[i];
        require_same(srl_span_of(ours->name), srl_span_of(given->name));
        require(ours->type.kind == given->type.kind && ours->type.length == given->type.length);
        require(srl_type_agrees(&ours->type, &given->type));
        require(ours->nullability == given->nullability);
        if (given->default_kind == SRL_DEFAULT_CONSTANT) {
            require(ours->default_kind == SRL_DEFAULT_CONSTANT);
            require_same(srl_span_of(ours->default_text), srl_span_of(given->default_text));
        }
    }
}

static void try_as_definitions(const char *text)
{
    srl_schema schema = {0};
    srl_schema again = {0};
    srl_buf written = {0};
    if (is_accepted(srl_schema_parse(text, &schema, ERR), SRLOAD_ERR_USAGE)) {
        require(schema.count > 0);
        require_sound_schema(&schema);
        put_definitions(&written, &schema);
        require(srl_schema_parse(srl_buf_text(&written), &again, ERR) == SRLOAD_OK);
        require_same_columns(&again, &schema);
    }
    srl_buf_free(&written);
    srl_schema_free(&again);
    srl_schema_free(&schema);
}

/* An expression goes into a header's list, where it must end at the comma that follows it. */
static void try_as_expression(const char *text)
{
    srl_buf list = {0};
    if (srl_sql_put_expression(&list, text)) {
        require(srl_span_is_one_line(srl_buf_span(&list)));
        srl_buf_put_text(&list, ",next");
        srl_sql sql = srl_sql_read(srl_buf_span(&list));
        require(srl_sql_skip_expression(&sql) && srl_sql_take(&sql, ","));
        require(srl_sql_take(&sql, "next") && sql.kind == SRL_SQL_END);
    }
    srl_buf_free(&list);
}

static void try_as_string(const char *text)
{
    srl_buf quoted = {0};
    srl_buf unquoted = {0};
    srl_sql_put_string(&quoted, text);
    srl_sql sql = srl_sql_read(srl_buf_span(&quoted));
    require(sql.kind == SRL_SQL_STRING && sql.token.size == quoted.size);
    srl_sql_put_unquoted(&unquoted, &sql);
    require_same(srl_buf_span(&unquoted), srl_span_of(text));
    srl_buf_free(&quoted);
    srl_buf_free(&unquoted);
}

void fuzz(srl_span input)
{
    const char *text = text_of(input);
    try_as_definitions(text);
    try_as_expression(text);
    try_as_string(text);
}
