/* Describes a table by ODBC's catalogue calls, in the form of a dialect's queries. */
#include <stdlib.h>

#include "base/alloc.h"
#include "base/text/text.h"
#include "drivers/sql/modules/odbc/odbc.h"

/* These are the cells in a row of SQLColumns(). SQLPrimaryKeys() has the same first four. */
enum {
    CATALOGUE,
    SCHEMA,
    TABLE,
    COLUMN,
    TYPE,
    TYPE_NAME,
    SIZE,
    DIGITS = 8,
    IS_NULLABLE = 10,
    CELL_COUNT
};

/* Among the arguments, `s` stands for the column's size and `d` for its digits. */
static const struct {
    int type;
    const char *name, *arguments;
} types[] = {
    {SQL_BIT, "boolean", ""},        {SQL_TINYINT, "tinyint", ""},
    {SQL_SMALLINT, "smallint", ""},  {SQL_INTEGER, "integer", ""},
    {SQL_BIGINT, "bigint", ""},      {SQL_REAL, "real", ""},
    {SQL_FLOAT, "double", ""},       {SQL_DOUBLE, "double", ""},
    {SQL_DECIMAL, "decimal", "sd"},  {SQL_NUMERIC, "decimal", "sd"},
    {SQL_CHAR, "char", "s"},         {SQL_WCHAR, "char", "s"},
    {SQL_VARCHAR, "varchar", "s"},   {SQL_WVARCHAR, "varchar", "s"},
    {SQL_LONGVARCHAR, "text", ""},   {SQL_WLONGVARCHAR, "text", ""},
    {SQL_BINARY, "binary", "s"},     {SQL_VARBINARY, "varbinary", "s"},
    {SQL_LONGVARBINARY, "blob", ""}, {SQL_GUID, "uuid", ""},
    {SQL_TYPE_DATE, "date", ""},     {SQL_TYPE_TIMESTAMP, "timestamp", "d"},
};

static void put_type(srl_buf *out, const char **cells)
{
    long type = strtol(cells[TYPE], NULL, 10);
    for (size_t i = 0; i < SRL_COUNT(types); i++) {
        if (types[i].type == type) {
            srl_buf_put_text(out, types[i].name);
            for (const char *each = types[i].arguments; *each != '\0'; each++) {
                srl_buf_printf(out, "%s%ld%s", each == types[i].arguments ? "(" : ",",
                               strtol(cells[*each == 's' ? SIZE : DIGITS], NULL, 10),
                               each[1] == '\0' ? ")" : "");
            }
        }
    }
    srl_buf_put_text(out, srl_text_has_nocase(cells[TYPE_NAME], "unsigned") ? " unsigned" : "");
    srl_buf_put_char(out, '\0');
}

/* The catalogue does not show every way to fill a column, so each counts as having a default. */
static void put_column(srl_db_result *out, const char **cells)
{
    out->width = SRL_DB_COLUMN_DEFAULT + 1;
    srl_db_put_cell(out, srl_span_of(cells[COLUMN]));
    put_type(&out->cells, cells);
    srl_db_put_cell(out, srl_span_of(strcmp(cells[IS_NULLABLE], "0") == 0 ? "1" : "0"));
    srl_db_put_cell(out, srl_span_of("1"));
}

static void put_key(srl_db_result *out, const char **cells)
{
    out->width = SRL_DB_KEY_CELLS;
    srl_db_put_cell(out, srl_span_of(""));
    srl_db_put_cell(out, srl_span_of("1"));
    srl_db_put_cell(out, srl_span_of(cells[COLUMN]));
}

/*
 * Keeps the rows of exactly this table. ODBC takes names as patterns, and a missing schema as any.
 */
static bool pick(srl_db_session *session, const srl_db_table_name *name, const srl_db_result *found,
                 void (*put)(srl_db_result *, const char **), srl_db_result *out)
{
    const char *cells[CELL_COUNT];
    const char *schema = NULL;
    for (size_t at = 0; srl_db_next_row(found, &at, cells, CELL_COUNT);) {
        if (strcmp(cells[TABLE], name->table) != 0 ||
            (name->schema[0] != '\0' && strcmp(cells[SCHEMA], name->schema) != 0)) {
            continue;
        }
        if (schema != NULL && strcmp(schema, cells[SCHEMA]) != 0) {
            return srl_db_fail(session, SRL_DB_BAD_REQUEST,
                               "several schemas have a table `%s`; name it as SCHEMA.NAME",
                               name->table);
        }
        schema = cells[SCHEMA];
        put(out, cells);
        out->count++;
    }
    return true;
}

static bool list(srl_db_session *session, const srl_db_table_name *name, bool wants_keys,
                 srl_db_result *out)
{
    SQLHSTMT statement = srl_odbc_new_statement(session);
    if (statement == NULL) {
        return false;
    }
    SQLCHAR *schema = name->schema[0] != '\0' ? (SQLCHAR *)name->schema : NULL;
    SQLCHAR *table = (SQLCHAR *)name->table;
    SQLRETURN code;
    if (wants_keys) {
        code = SQLPrimaryKeys(statement, NULL, 0, schema, SQL_NTS, table, SQL_NTS);
    } else {
        code = SQLColumns(statement, NULL, 0, schema, SQL_NTS, table, SQL_NTS, NULL, 0);
    }
    srl_db_result found = {0};
    bool is_listed = srl_odbc_take_result(session, statement, code, &found) &&
                     (!found.cells.failed || srl_db_fail_nomem(session)) &&
                     pick(session, name, &found, wants_keys ? put_key : put_column, out);
    srl_buf_free(&found.cells);
    SQLFreeHandle(SQL_HANDLE_STMT, statement);
    return is_listed;
}

bool srl_odbc_describe(srl_db_session *session, const srl_db_table_name *name,
                       srl_db_result *columns, srl_db_result *keys)
{
    return list(session, name, false, columns) &&
           (columns->count == 0 || list(session, name, true, keys));
}
