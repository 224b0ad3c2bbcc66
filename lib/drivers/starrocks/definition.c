#include "drivers/starrocks/definition.h"

#include "base/alloc.h"
#include "base/text/text.h"
#include "schema/sql.h"

/*
 * Each column has a line that starts with its name. A comment may have lines too, but its quotes
 * are escaped, so none of those follows a closing quote. Returns what follows the name, or NULL.
 */
static const char *find_column(const char *text, const char *name, bool is_first)
{
    const char *start = is_first ? "(\n  `" : "\",\n  `";
    size_t size = strlen(name);
    while ((text = strstr(text, start)) != NULL) {
        text += strlen(start);
        if (strncmp(text, name, size) == 0 && srl_text_starts_nocase(text + size, "` ")) {
            return text + size + 1;
        }
    }
    return NULL;
}

static srload_status complete_type(srl_sql *sql, srl_type *type, srload_error **err)
{
    srl_type whole = {0};
    srload_status status = srl_type_take(sql, &whole, NULL);
    bool is_incomplete = type->kind == SRL_ANY || (srl_type_has_length(type) && type->length == 0);
    if (status == SRLOAD_OK && is_incomplete && srl_type_agrees(type, &whole)) {
        *type = whole;
    } else {
        srl_type_free(&whole);
    }
    return status == SRLOAD_ERR_NOMEM ? srl_fail_nomem(err) : SRLOAD_OK;
}

/* Every definition ends in a COMMENT, and so may each field of a STRUCT, but with other quotes. */
static bool is_at_end(const srl_sql *sql)
{
    srl_sql next = *sql;
    return sql->kind == SRL_SQL_END || sql->kind == SRL_SQL_UNCLOSED ||
           (srl_sql_take(&next, "COMMENT") && next.token.data[0] == '"');
}

/*
 * For a column that was added with a computed DEFAULT, DESC gives the value that the existing rows
 * got, as if it were a constant.
 */
static srload_status correct_default(srl_sql sql, srl_column *column, srload_error **err)
{
    bool is_computed =
        srl_sql_at(&sql, "(") || srl_sql_at(&sql, "CURRENT_TIMESTAMP") || srl_sql_at(&sql, "now");
    srload_status status = is_computed ? srl_default_take(&sql, column, NULL) : SRLOAD_OK;
    if (status == SRLOAD_ERR_USAGE) {
        column->default_kind = SRL_DEFAULT_UNKNOWN;
    }
    return status == SRLOAD_ERR_NOMEM ? srl_fail_nomem(err) : SRLOAD_OK;
}

/* Reads one column's definition, and moves `text` to its end. */
static srload_status read_column(srl_span *text, srl_column *column, srload_error **err)
{
    srl_sql sql = srl_sql_read(*text);
    SRL_TRY(complete_type(&sql, &column->type, err));
    const char *expression = NULL;
    for (; !is_at_end(&sql); srl_sql_advance(&sql)) {
        if (expression == NULL && srl_sql_at(&sql, "AUTO_INCREMENT")) {
            column->default_kind = SRL_DEFAULT_AUTO_INCREMENT;
        } else if (expression == NULL && srl_sql_at(&sql, "DEFAULT")) {
            srl_sql_advance(&sql);
            SRL_TRY(correct_default(sql, column, err));
            break; /* A generated column has none, and a DEFAULT may hold the word AS. */
        } else if (expression == NULL && srl_sql_at(&sql, "AS")) {
            expression = sql.token.data + sql.token.size;
        }
    }
    *text = (srl_span){sql.token.data, (size_t)(sql.end - sql.token.data)};
    if (expression == NULL) {
        return SRLOAD_OK;
    }
    srl_span trimmed = srl_span_trim((srl_span){expression, (size_t)(text->data - expression)});
    column->generated_from = srl_strndup(trimmed.data, trimmed.size);
    return column->generated_from != NULL ? SRLOAD_OK : srl_fail_nomem(err);
}

/* Returns the rest of the first line that begins with `start`, or a span without data. */
static srl_span line_after(const char *text, const char *start)
{
    const char *line = strstr(text, start);
    const char *rest = line != NULL ? line + strlen(start) : NULL;
    return (srl_span){rest, rest != NULL ? strcspn(rest, "\n") : 0};
}

/* Newer releases show no column for a partition expression, but have it in PARTITION BY. */
static srload_status read_hidden_column(const char *rest, srl_column *column, srload_error **err)
{
    srl_span clause = line_after(rest, "\nPARTITION BY ");
    column->generated_from = srl_strndup(clause.data != NULL ? clause.data : "", clause.size);
    return column->generated_from != NULL ? SRLOAD_OK : srl_fail_nomem(err);
}

/*
 * The FE takes the year 0 for a leap year, and the BE does not. With partitions of a day or less,
 * the FE would make one that ends on 0000-02-29, after which a BE can crash at the table's next
 * load.
 */
static void limit_partition_column(const char *rest, srl_schema *schema)
{
    srl_span call = line_after(rest, "\nPARTITION BY date_trunc(");
    if (call.data == NULL) {
        return;
    }
    srl_sql sql = srl_sql_read(call);
    bool is_short = srl_span_is_nocase(sql.token, "'day'") ||
                    srl_span_is_nocase(sql.token, "'hour'") ||
                    srl_span_is_nocase(sql.token, "'minute'");
    srl_sql_advance(&sql);
    size_t place;
    if (is_short && srl_sql_take(&sql, ",") &&
        srl_index_find(&schema->index, srl_sql_name(&sql), &place)) {
        schema->columns[place].type.limits.is_partitioned_by_day = true;
    }
}

srload_status srl_starrocks_parse_definition(const json_t *rows, srl_schema *schema,
                                             bool *has_flat_json, srload_error **err)
{
    srl_span rest = srl_span_of(srl_json_member(json_array_get(rows, 0), "Create Table"));
    for (size_t i = 0; i < schema->count; i++) {
        srl_column *column = &schema->columns[i];
        bool is_for_partitions = column->generated_from != NULL;
        srl_free(column->generated_from);
        column->generated_from = NULL;
        const char *found = find_column(rest.data, column->name, i == 0);
        if (found != NULL) {
            rest = (srl_span){found, rest.size - (size_t)(found - rest.data)};
            SRL_TRY(read_column(&rest, column, err));
        } else if (is_for_partitions) {
            SRL_TRY(read_hidden_column(rest.data, column, err));
        } else {
            return srl_fail(err, SRLOAD_ERR_CONNECT, "bad_reply",
                            "SHOW CREATE TABLE lacks the column `%s`, which the server has just "
                            "listed",
                            column->name);
        }
    }
    schema->knows_generated = true;
    limit_partition_column(rest.data, schema);
    srl_span flat_json = line_after(rest.data, "\n\"flat_json.enable\" = \"");
    if (flat_json.data != NULL) {
        *has_flat_json = srl_text_starts_nocase(flat_json.data, "true");
    }
    return SRLOAD_OK;
}
