/* Reads column definitions, the way CREATE TABLE and SHOW CREATE TABLE write them. */
#include "base/alloc.h"
#include "base/text/number.h"
#include "base/text/text.h"
#include "schema/schema.h"
#include "schema/sql.h"
#include "schema/type_parts.h"

enum {
    STRING_BYTES = 65533
};

static srload_status expected(const srl_sql *sql, const char *what, srload_error **err)
{
    if (sql->kind == SRL_SQL_END) {
        return srl_bad_option(err, "expected %s, but the text ends", what);
    }
    srl_span rest = {sql->token.data, (size_t)(sql->end - sql->token.data)};
    return srl_bad_option(err, "expected %s at \"%s\"", what, srl_excerpt_of(rest).text);
}

static srload_status expect(srl_sql *sql, const char *word, srload_error **err)
{
    return srl_sql_take(sql, word) ? SRLOAD_OK : expected(sql, word, err);
}

static srload_status take_count(srl_sql *sql, int64_t min, int64_t max, int64_t *count,
                                srload_error **err)
{
    srl_number number;
    if (!srl_number_parse(sql->token, &number) || !srl_number_to_int(&number, count) ||
        *count < min || *count > max) {
        return expected(sql, "a size that the type allows", err);
    }
    srl_sql_advance(sql);
    return SRLOAD_OK;
}

/* Reads "(16)" or "(9,2)". The display width of INT(11) is ignored. */
static srload_status take_sizes(srl_sql *sql, srl_type *type, srload_error **err)
{
    int64_t size = 0;
    int64_t scale = 0;
    if (type->kind == SRL_DECIMAL) {
        SRL_TRY(take_count(sql, 1, SRL_DECIMAL_DIGITS_MAX, &size, err));
        if (srl_sql_take(sql, ",")) {
            SRL_TRY(take_count(sql, 0, size, &scale, err));
        }
        type->precision = (int)size;
        type->scale = (int)scale;
    } else {
        SRL_TRY(take_count(sql, srl_type_has_length(type), INT32_MAX, &size, err));
        type->length = srl_type_has_length(type) ? (uint32_t)size : 0;
    }
    return expect(sql, ")", err);
}

static srload_status take_type(srl_sql *sql, srl_type *type, int depth, srload_error **err);

static bool is_at_type(const srl_sql *sql)
{
    return srl_type_kind_named(sql->token) != SRL_ANY || srl_sql_at(sql, "ANY");
}

/* A field's name may come without backticks, even if it is one such as user-id. */
static srl_span take_field_name(srl_sql *sql)
{
    srl_span name = srl_sql_name(sql);
    bool is_bare = sql->kind == SRL_SQL_WORD;
    srl_sql_advance(sql);
    srl_span longer = name;
    for (srl_sql at = *sql;
         is_bare && at.kind != SRL_SQL_END && strchr(",:<>", at.token.data[0]) == NULL;) {
        srl_sql next = at;
        srl_sql_advance(&next);
        if (memchr(longer.data, '`', longer.size) != NULL) {
            break;
        }
        if (is_at_type(&at) && !is_at_type(&next)) {
            *sql = at;
            return longer;
        }
        longer.size = (size_t)(at.token.data + at.token.size - longer.data);
        at = next;
    }
    return name;
}

static srload_status take_child(srl_sql *sql, srl_type *type, int depth, srload_error **err)
{
    srl_type *child;
    SRL_TRY(srl_type_add_child(type, &sql->type_part_count, &child, err));
    if (type->kind == SRL_STRUCT) {
        if (srl_sql_name(sql).size == 0) {
            return expected(sql, "a field's name", err);
        }
        srl_span name = take_field_name(sql);
        if ((child->field_name = srl_strndup(name.data, name.size)) == NULL) {
            return srl_fail_nomem(err);
        }
        srl_sql_take(sql, ":"); /* Some dialects of SQL put a colon here. */
    }
    SRL_TRY(take_type(sql, child, depth + 1, err));
    if (type->kind == SRL_STRUCT && srl_sql_take(sql, "COMMENT")) {
        srl_sql_advance(sql);
    }
    return SRLOAD_OK;
}

static srload_status take_children(srl_sql *sql, srl_type *type, int depth, srload_error **err)
{
    if (depth == SRL_TYPE_DEPTH_MAX) {
        return srl_bad_option(err, "a type nests deeper than the limit of %d", SRL_TYPE_DEPTH_MAX);
    }
    SRL_TRY(expect(sql, "<", err));
    SRL_TRY(take_child(sql, type, depth, err));
    if (type->kind == SRL_MAP) {
        SRL_TRY(expect(sql, ",", err));
        SRL_TRY(take_child(sql, type, depth, err));
    }
    while (type->kind == SRL_STRUCT && srl_sql_take(sql, ",")) {
        SRL_TRY(take_child(sql, type, depth, err));
    }
    return expect(sql, ">", err);
}

static srload_status take_type(srl_sql *sql, srl_type *type, int depth, srload_error **err)
{
    type->kind = srl_type_kind_named(sql->token);
    if (!is_at_type(sql)) {
        return expected(sql, "a type", err);
    }
    type->is_string = srl_sql_at(sql, "STRING") || srl_sql_at(sql, "TEXT");
    type->length = type->is_string ? STRING_BYTES : 0;
    type->precision = type->kind == SRL_DECIMAL ? 10 : 0;
    srl_sql_advance(sql);
    if (srl_type_is_nested(type)) {
        return take_children(sql, type, depth, err);
    }
    return srl_sql_take(sql, "(") ? take_sizes(sql, type, err) : SRLOAD_OK;
}

srload_status srl_type_take(srl_sql *sql, srl_type *type, srload_error **err)
{
    return take_type(sql, type, 0, err);
}

srload_status srl_type_parse(const char *text, srl_type *type, srload_error **err)
{
    srl_sql sql = srl_sql_read(srl_span_of(text));
    SRL_TRY(take_type(&sql, type, 0, err));
    return sql.kind == SRL_SQL_END ? SRLOAD_OK : expected(&sql, "the type's end", err);
}

/* Adds the text from the token to where its expression ends. */
static bool take_expression(srl_sql *sql, srl_buf *text)
{
    const char *start = sql->token.data;
    bool is_whole = srl_sql_skip_expression(sql);
    srl_buf_put(text, start, (size_t)(sql->token.data - start));
    return is_whole;
}

/*
 * Reads a DEFAULT such as 'text', -1.5, TRUE, CURRENT_TIMESTAMP(3) or (uuid()). Returns
 * SRL_DEFAULT_UNKNOWN for anything else.
 */
static srl_default_kind take_default_text(srl_sql *sql, srl_buf *text)
{
    if (sql->kind == SRL_SQL_STRING) {
        srl_sql_put_unquoted(text, sql);
        srl_sql_advance(sql);
        return SRL_DEFAULT_CONSTANT;
    }
    bool is_constant = false;
    if (!srl_sql_at(sql, "(")) {
        srl_buf_put_text(text, srl_sql_take(sql, "-") ? "-" : "");
        if (sql->kind != SRL_SQL_WORD) {
            return SRL_DEFAULT_UNKNOWN;
        }
        is_constant = !srl_is_letter(sql->token.data[0]) || srl_sql_at(sql, "TRUE") ||
                      srl_sql_at(sql, "FALSE");
        srl_buf_put_span(text, sql->token);
        srl_sql_advance(sql);
    }
    if (!is_constant && srl_sql_take(sql, "(")) {
        bool is_call = text->size > 0;
        srl_buf_put_text(text, is_call ? "(" : "");
        if (!take_expression(sql, text) || !srl_sql_take(sql, ")")) {
            return SRL_DEFAULT_UNKNOWN;
        }
        srl_buf_put_text(text, is_call ? ")" : "");
    }
    return is_constant ? SRL_DEFAULT_CONSTANT : SRL_DEFAULT_EXPRESSION;
}

srload_status srl_default_take(srl_sql *sql, srl_column *column, srload_error **err)
{
    if (srl_sql_take(sql, "NULL")) {
        return SRLOAD_OK;
    }
    srl_buf text = {0};
    srl_default_kind kind = take_default_text(sql, &text);
    const char *spelling = srl_buf_text(&text);
    srload_status status = text.failed ? srl_fail_nomem(err)
                           : kind == SRL_DEFAULT_UNKNOWN
                               ? expected(sql, "a default", err)
                               : srl_column_set_default(column, kind, spelling, err);
    srl_buf_free(&text);
    return status;
}

static srload_status take_generation(srl_sql *sql, srl_column *column, srload_error **err)
{
    srl_buf text = {0};
    bool is_whole = take_expression(sql, &text);
    column->generated_from = srl_buf_take(&text);
    return column->generated_from == NULL ? srl_fail_nomem(err)
           : is_whole                     ? SRLOAD_OK
                                          : expected(sql, "a whole expression", err);
}

static srload_status take_attribute(srl_sql *sql, srl_column *column, srload_error **err)
{
    static const char *const without_effect[] = {
        "NULL",         "KEY",       "SUM",
        "MIN",          "MAX",       "REPLACE",
        "BITMAP_UNION", "HLL_UNION", "REPLACE_IF_NOT_NULL",
    };
    for (size_t i = 0; i < SRL_COUNT(without_effect); i++) {
        if (srl_sql_take(sql, without_effect[i])) {
            return SRLOAD_OK;
        }
    }
    if (srl_sql_take(sql, "NOT")) {
        column->nullability = SRL_NOT_NULL;
        return expect(sql, "NULL", err);
    }
    if (srl_sql_take(sql, "AUTO_INCREMENT")) {
        column->default_kind = SRL_DEFAULT_AUTO_INCREMENT;
        return SRLOAD_OK;
    }
    if (srl_sql_take(sql, "DEFAULT")) {
        return srl_default_take(sql, column, err);
    }
    if (srl_sql_take(sql, "AS")) {
        return take_generation(sql, column, err);
    }
    if (srl_sql_at(sql, "PRIMARY")) {
        return srl_bad_option(err, "name the keys in the option primary_key");
    }
    if (srl_sql_take(sql, "COMMENT") && sql->kind == SRL_SQL_STRING) {
        srl_sql_advance(sql);
        return SRLOAD_OK;
    }
    return expected(sql, "a comma, NOT NULL, DEFAULT or another attribute", err);
}

static bool is_at_list_end(const srl_sql *sql)
{
    return sql->kind == SRL_SQL_END || srl_sql_at(sql, ")");
}

static srload_status skip_index(srl_sql *sql, srload_error **err)
{
    srl_sql_advance(sql);
    srl_sql_advance(sql);
    if (!srl_sql_at(sql, "(") || !srl_sql_skip_expression(sql)) {
        return expected(sql, "an index's columns (a column named index needs backticks)", err);
    }
    srl_sql_take(sql, ",");
    return SRLOAD_OK;
}

static srload_status take_definition(srl_sql *sql, srl_schema *schema, srload_error **err)
{
    /* Both words are reserved, so a column of that name is in backticks. */
    if (srl_sql_at(sql, "CREATE")) {
        return srl_bad_option(
            err, "give only the column definitions, from between the brackets of CREATE TABLE");
    }
    if (srl_sql_at(sql, "INDEX") && schema->count > 0) {
        return skip_index(sql, err);
    }
    srl_span name = srl_sql_name(sql);
    if (name.size == 0) {
        return expected(sql, "a column's name", err);
    }
    srl_column *column;
    SRL_TRY(srl_schema_add(schema, name, &column, err));
    column->nullability = SRL_NULLABLE;
    column->default_kind = SRL_DEFAULT_NONE;
    srl_sql_advance(sql);

    srload_status status = take_type(sql, &column->type, 0, err);
    while (status == SRLOAD_OK && !is_at_list_end(sql) && !srl_sql_take(sql, ",")) {
        status = take_attribute(sql, column, err);
    }
    if (status != SRLOAD_OK) {
        srl_error_blame(err, column->name);
    }
    return status;
}

srload_status srl_schema_parse(const char *text, srl_schema *schema, srload_error **err)
{
    srl_sql sql = srl_sql_read(srl_span_of(text));
    bool is_bracketed = srl_sql_take(&sql, "(");
    schema->knows_generated = true;
    do {
        SRL_TRY(take_definition(&sql, schema, err));
    } while (!is_at_list_end(&sql));
    if (is_bracketed) {
        SRL_TRY(expect(&sql, ")", err));
    }
    return sql.kind == SRL_SQL_END ? SRLOAD_OK : expected(&sql, "the end of the definitions", err);
}
