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
    DEFAULT = 12,
    CELL_COUNT
};

/* SQL Server's driver has these two types of its own. */
enum {
    MICROSOFT_TIME = -154,
    MICROSOFT_DATETIMEOFFSET = -155,
};

#define TEXT_NAMES "*char*,*text*,*clob*,*string*,*graphic*,sysname"

/*
 * The first entry that has ODBC's type and the database's own name for it applies. The name matters
 * because a driver passes a type that ODBC lacks off as a near one, such as an ENUM as a CHAR. In
 * our name, `S` stands for the column's size and `D` for its digits.
 */
static const struct {
    int type;
    const char *own_names, *name;
} types[] = {
    {SQL_BIT, "*", "boolean"},
    {SQL_TINYINT, "*", "tinyint"},
    {SQL_SMALLINT, "!year,*", "smallint"},
    {SQL_INTEGER, "*", "integer"},
    {SQL_BIGINT, "*", "bigint"},
    {SQL_REAL, "*", "real"},
    {SQL_FLOAT, "!*money,*", "double"},
    {SQL_DOUBLE, "!*money,!number,*", "double"},
    {SQL_DECIMAL, "*", "decimal(S,D)"},
    {SQL_NUMERIC, "*", "decimal(S,D)"},
    {SQL_CHAR, TEXT_NAMES, "char(S)"},
    {SQL_WCHAR, TEXT_NAMES, "char(S)"},
    {SQL_VARCHAR, TEXT_NAMES, "varchar(S)"},
    {SQL_WVARCHAR, TEXT_NAMES, "varchar(S)"},
    {SQL_LONGVARCHAR, TEXT_NAMES, "text"},
    {SQL_WLONGVARCHAR, TEXT_NAMES, "text"},
    {SQL_BINARY, "*", "binary(S)"},
    {SQL_VARBINARY, "*", "varbinary(S)"},
    {SQL_LONGVARBINARY, "*", "blob"},
    {SQL_GUID, "*", "uuid"},
    {SQL_TYPE_DATE, "*", "date"},
    {SQL_TYPE_TIME, "time", "time(D)"},
    {MICROSOFT_TIME, "time", "time(D)"},
    {MICROSOFT_DATETIMEOFFSET, "datetimeoffset", "timestamp(D) with time zone"},
    {SQL_TYPE_TIMESTAMP, "timestamptz,* with time zone", "timestamp(D) with time zone"},
    {SQL_TYPE_TIMESTAMP, "!smalldatetime,!* with *,!*_ltz,!*_tz,*", "timestamp(D)"},
};

/* What is known of a table besides ODBC's own catalogue. */
typedef struct database {
    char name[64];
    srl_db_result columns; /* On PostgreSQL, this is the result of its dialect's query. */
} database;

static const char *find_name(const database *db, const char **cells)
{
    long type = strtol(cells[TYPE], NULL, 10);
    if (srl_is_listed("mysql*,mariadb*", db->name) &&
        srl_is_listed("timestamp", cells[TYPE_NAME])) {
        return NULL; /* The server would read it in the session's zone. */
    }
    if (srl_is_listed("*SQL Server*", db->name) && srl_is_listed("datetime", cells[TYPE_NAME])) {
        return "timestamp(2)"; /* It counts 300ths of a second, so only 100ths are exact. */
    }
    for (size_t i = 0; i < SRL_COUNT(types); i++) {
        if (types[i].type == type && srl_is_listed(types[i].own_names, cells[TYPE_NAME])) {
            return types[i].name;
        }
    }
    return NULL;
}

static void put_type(srl_buf *out, const database *db, const char **cells)
{
    const char *name = find_name(db, cells);
    if (name == NULL) {
        srl_buf_printf(out, "%s (through ODBC)", cells[TYPE_NAME]);
        return;
    }
    for (; *name != '\0'; name++) {
        if (*name == 'S' || *name == 'D') {
            srl_buf_printf(out, "%ld", strtol(cells[*name == 'S' ? SIZE : DIGITS], NULL, 10));
        } else {
            srl_buf_put_char(out, *name);
        }
    }
    srl_buf_put_text(out, srl_text_has_nocase(cells[TYPE_NAME], "unsigned") ? " unsigned" : "");
}

/* Copies the column's row from the database's own catalogue, if that has been read. */
static bool put_own_column(srl_db_result *out, const database *db, const char *name)
{
    const char *own[SRL_DB_COLUMN_CELLS];
    for (size_t at = 0; srl_db_next_row(&db->columns, &at, own, SRL_COUNT(own));) {
        if (strcmp(own[SRL_DB_COLUMN_NAME], name) == 0) {
            own[SRL_DB_TABLE_SUPPORTS_COPY] = "0";
            for (size_t i = 0; i < SRL_COUNT(own); i++) {
                srl_db_put_cell(out, srl_span_of(own[i]));
            }
            return true;
        }
    }
    return false;
}

/* The catalogue does not show every way to fill a column, so each counts as having a default. */
static void put_column(srl_db_result *out, const database *db, const char **cells)
{
    out->width = SRL_DB_COLUMN_CELLS;
    if (put_own_column(out, db, cells[COLUMN])) {
        return;
    }
    bool is_not_null = strcmp(cells[IS_NULLABLE], "0") == 0;
    const char *unstated_default = is_not_null ? "DEFAULT" : "NULL";
    srl_db_put_cell(out, srl_span_of(cells[COLUMN]));
    put_type(&out->cells, db, cells);
    srl_buf_put_char(&out->cells, '\0');
    srl_db_put_cell(out, srl_span_of(is_not_null ? "1" : "0"));
    srl_db_put_cell(out,
                    srl_span_of(cells[DEFAULT][0] != '\0' ? cells[DEFAULT] : unstated_default));
    for (size_t i = SRL_DB_COLUMN_DEFAULT + 1; i < SRL_DB_COLUMN_CELLS; i++) {
        srl_db_put_cell(out, srl_span_of("0"));
    }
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
                 const database *db, srl_db_result *out)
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
        if (db != NULL) {
            put_column(out, db, cells);
        } else {
            put_key(out, cells);
        }
        out->count++;
    }
    return true;
}

/* Lists the columns, or without `db` the primary key. */
static bool list(srl_db_session *session, const srl_db_table_name *name, const database *db,
                 srl_db_result *out)
{
    SQLHSTMT statement = srl_odbc_new_statement(session);
    if (statement == NULL) {
        return false;
    }
    SQLCHAR *schema = name->schema[0] != '\0' ? (SQLCHAR *)name->schema : NULL;
    SQLCHAR *table = (SQLCHAR *)name->table;
    SQLRETURN code;
    if (db == NULL) {
        code = SQLPrimaryKeys(statement, NULL, 0, schema, SQL_NTS, table, SQL_NTS);
    } else {
        code = SQLColumns(statement, NULL, 0, schema, SQL_NTS, table, SQL_NTS, NULL, 0);
    }
    srl_db_result found = {0};
    bool is_listed = srl_odbc_take_result(session, statement, code, &found) &&
                     (!found.cells.failed || srl_db_fail_nomem(session)) &&
                     pick(session, name, &found, db, out);
    srl_buf_free(&found.cells);
    SQLFreeHandle(SQL_HANDLE_STMT, statement);
    return is_listed;
}

/* PostgreSQL's driver hides domains, identities and most limits, so the server is asked. */
static bool ask_database(srl_db_session *session, const srl_db_table_name *name, database *db)
{
    SQLHDBC handle = ((srl_odbc *)session->connection)->handle;
    srl_db_value values[] = {{SRL_DB_TEXT, srl_span_of(name->schema)},
                             {SRL_DB_TEXT, srl_span_of(name->table)}};
    srl_db_statement query = {srl_db_postgresql.columns, values, SRL_COUNT(values), 1};
    return srl_odbc_check(session, SQL_HANDLE_DBC, handle,
                          SQLGetInfo(handle, SQL_DBMS_NAME, db->name, sizeof db->name, NULL)) &&
           (session->connection->dialect != &srl_db_odbc_postgresql ||
            srl_odbc_run(session, &query, &db->columns)) &&
           (!db->columns.cells.failed || srl_db_fail_nomem(session));
}

bool srl_odbc_describe(srl_db_session *session, const srl_db_table_name *name,
                       srl_db_result *columns, srl_db_result *keys)
{
    database db = {0};
    bool is_described = ask_database(session, name, &db) && list(session, name, &db, columns) &&
                        (columns->count == 0 || list(session, name, NULL, keys));
    srl_buf_free(&db.columns.cells);
    return is_described;
}
