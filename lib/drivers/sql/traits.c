#include "drivers/sql/traits.h"

#include "base/alloc.h"
#include "base/text/number.h"
#include "base/text/text.h"

typedef struct table_data {
    srl_driver_data base;
    srl_db_table_traits table;
    size_t count;
    srl_db_column_traits columns[];
} table_data;

static bool has_same_traits(const srl_driver_data *first, const srl_driver_data *second)
{
    const table_data *a = (const table_data *)first;
    const table_data *b = (const table_data *)second;
    return memcmp(&a->table, &b->table, sizeof a->table) == 0 && a->count == b->count &&
           memcmp(a->columns, b->columns, a->count * sizeof *a->columns) == 0;
}

static void destroy_data(srl_driver_data *data)
{
    srl_free(data);
}

srload_status srl_db_add_traits(srl_schema *schema, srl_db_table_traits **table,
                                srl_db_column_traits **columns, srload_error **err)
{
    table_data *data = srl_alloc(1, sizeof *data + schema->count * sizeof *data->columns);
    if (data == NULL) {
        return srl_fail_nomem(err);
    }
    *data = (table_data){{1, has_same_traits, destroy_data}, .count = schema->count};
    schema->driver_data = &data->base;
    *table = &data->table;
    *columns = data->columns;
    return SRLOAD_OK;
}

static const table_data *data_of(const srl_schema *schema)
{
    return schema != NULL ? (const table_data *)schema->driver_data : NULL;
}

srl_db_table_traits srl_db_traits_of(const srl_schema *schema)
{
    return data_of(schema) != NULL ? data_of(schema)->table : (srl_db_table_traits){0};
}

srl_db_column_traits srl_db_column_traits_of(const srl_schema *schema, const srl_column *column)
{
    return data_of(schema) != NULL ? data_of(schema)->columns[column - schema->columns]
                                   : (srl_db_column_traits){0};
}

/* Returns what follows the quoted text that begins here, in which a doubled quote is one. */
static const char *skip_quoted(const char *sql)
{
    char quote = *sql;
    while (sql != NULL && *sql == quote) {
        sql = strchr(sql + 1, quote);
        sql = sql != NULL ? sql + 1 : NULL;
    }
    return sql != NULL ? sql : "'";
}

bool srl_db_is_literal(const char *sql)
{
    if (srl_text_starts_nocase(sql, "ARRAY[")) {
        return strchr(sql, '(') == NULL && !srl_text_has_nocase(sql, "CURRENT_");
    }
    /* SQL Server puts every default in brackets. */
    size_t depth = strspn(sql, "(");
    sql += depth;
    size_t prefix_size = sql[0] != '\0' && strchr("bBeEnNxX", sql[0]) != NULL && sql[1] == '\'';
    const char *rest = sql + strcspn(sql, ":)");
    srl_span word = {sql, (size_t)(rest - sql)};
    if (sql[prefix_size] == '\'' || sql[0] == '"') {
        rest = skip_quoted(sql + prefix_size);
    } else if (!srl_number_parse(word, &(srl_number){0}) &&
               !srl_span_is_listed("null,true,false,0x*", word)) {
        return false;
    }
    /* PostgreSQL puts an operator in brackets, so nothing can follow a cast that is in none. */
    return (depth == 0 && strncmp(rest, "::", 2) == 0) || rest[strspn(rest, ")")] == '\0';
}
