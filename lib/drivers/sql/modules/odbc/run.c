/*
 * Runs statements through ODBC. It binds one row at a time, because ODBC drivers disagree on what
 * becomes of an array of parameters that has a bad row.
 */
#include "base/alloc.h"
#include "base/os/clock.h"
#include "base/text/number.h"
#include "base/text/utf8.h"
#include "drivers/sql/modules/odbc/odbc.h"

enum {
    SHORT_MAX_BYTES = 4000, /* Some databases need a LONG type for a longer value. */
    DATE_BYTES = 10,
    SECOND_BYTES = 19, /* This is the size of a time without a fraction. */
};

/*
 * SQLite's driver gives every error the same SQLSTATE, so this goes by SQLite's own number and
 * text.
 */
static srl_db_error_class classify_for_sqlite(SQLINTEGER number, const char *message)
{
    static const srl_db_error_class error_classes[] = {
        [1] = SRL_DB_BAD_REQUEST, [5] = SRL_DB_LOCKED,      [6] = SRL_DB_LOCKED,
        [8] = SRL_DB_DENIED,      [13] = SRL_DB_OVERLOADED, [18] = SRL_DB_BAD_ROW,
        [19] = SRL_DB_BAD_ROW,    [20] = SRL_DB_BAD_ROW};
    srl_db_error_class error_class =
        (size_t)number < SRL_COUNT(error_classes) ? error_classes[number] : 0;
    return strstr(message, "UNIQUE constraint") != NULL ? SRL_DB_DUPLICATE
           : strstr(message, "no such table") != NULL   ? SRL_DB_NO_TABLE
           : error_class != SRL_DB_OK                   ? error_class
                                                        : SRL_DB_UNKNOWN_ERROR;
}

bool srl_odbc_check(srl_db_session *session, SQLSMALLINT type, SQLHANDLE handle, SQLRETURN code)
{
    if (SQL_SUCCEEDED(code) || code == SQL_NO_DATA) {
        return true;
    }
    char state[6] = "HY000";
    char message[SQL_MAX_MESSAGE_LENGTH] = "the driver gives no reason";
    SQLINTEGER number = 0;
    SQLGetDiagRec(type, handle, 1, (SQLCHAR *)state, &number, (SQLCHAR *)message, sizeof message,
                  &(SQLSMALLINT){0});
    const srl_db_dialect *dialect = session->connection->dialect;
    srl_db_error_class error_class = srl_db_classify_sqlstate(state);
    if (dialect == NULL) {
        error_class = strncmp(state, "01", 2) == 0
                          ? SRL_DB_BAD_REQUEST /* There is no such driver. */
                      : error_class >= SRL_DB_UNKNOWN_ERROR ? SRL_DB_UNREACHABLE
                                                            : error_class;
    } else if (dialect->family == SRL_DB_SQLITE && error_class == SRL_DB_UNKNOWN_ERROR) {
        error_class = classify_for_sqlite(number, message);
    } else if (strcmp(state, "42501") == 0 && strstr(message, "row-level security") != NULL) {
        /* PostgreSQL gives a row policy's refusal the same SQLSTATE as a missing privilege. */
        error_class = SRL_DB_BAD_ROW;
    } else if (strcmp(state, "23000") == 0) {
        /* It may be another constraint, but the label table has no other. */
        error_class = SRL_DB_DUPLICATE;
    }
    return srl_db_fail(session, error_class, "%s (SQLSTATE %s)", message, state);
}

SQLHSTMT srl_odbc_new_statement(srl_db_session *session)
{
    SQLHDBC handle = ((srl_odbc *)session->connection)->handle;
    SQLHSTMT statement = NULL;
    if (!srl_db_check_deadline(session) ||
        !srl_odbc_check(session, SQL_HANDLE_DBC, handle,
                        SQLAllocHandle(SQL_HANDLE_STMT, handle, &statement))) {
        return NULL;
    }
    int64_t left_ms = SRL_MIN(session->end_ms, session->request_end_ms) - srl_now_ms();
    SQLSetStmtAttr(statement, SQL_ATTR_QUERY_TIMEOUT,
                   srl_odbc_number(SRL_MAX(left_ms, 0) / 1000 + 1), 0);
    return statement;
}

static bool take_cell(srl_db_session *session, SQLHSTMT statement, size_t place,
                      srl_db_result *result)
{
    char text[256];
    SQLLEN size;
    SQLRETURN code;
    do {
        text[0] = '\0';
        size = 0;
        code =
            SQLGetData(statement, (SQLUSMALLINT)(place + 1), SQL_C_CHAR, text, sizeof text, &size);
        srl_buf_put_text(&result->cells, SQL_SUCCEEDED(code) && size != SQL_NULL_DATA ? text : "");
    } while (code == SQL_SUCCESS_WITH_INFO);
    srl_buf_put_char(&result->cells, '\0');
    return srl_odbc_check(session, SQL_HANDLE_STMT, statement, code);
}

bool srl_odbc_take_result(srl_db_session *session, SQLHSTMT statement, SQLRETURN code,
                          srl_db_result *result)
{
    SQLSMALLINT width = 0;
    SQLLEN count = 0;
    if (SQL_SUCCEEDED(code) && SQL_SUCCEEDED(code = SQLNumResultCols(statement, &width)) &&
        width == 0) {
        code = SQLRowCount(statement, &count);
        result->count += count != 0; /* A count of -1 means that it is not known. */
    }
    result->width = (size_t)width;
    for (; width > 0 && SQL_SUCCEEDED(code = SQLFetch(statement)); result->count++) {
        for (size_t i = 0; i < result->width; i++) {
            if (!take_cell(session, statement, i, result)) {
                return false;
            }
        }
    }
    bool is_taken = srl_odbc_check(session, SQL_HANDLE_STMT, statement, code);
    SQLFreeStmt(statement, SQL_CLOSE);
    return is_taken;
}

/* The memory that ODBC reads for one bound parameter. */
typedef struct slot {
    SQLLEN size;
    int64_t integer;
    double real;
    unsigned char bit;
    srl_buf wide_text;
} slot;

/* Converts UTF-8 to UTF-16, which never has more units than that has bytes. Returns the end. */
static SQLWCHAR *write_utf16(SQLWCHAR *out, srl_span text)
{
    _Static_assert(sizeof *out == 2, "wide text is UTF-16");
    const char *end = text.data + text.size;
    for (const char *at = text.data; at < end;) {
        size_t size = SRL_MAX(srl_utf8_char_size(at, end), 1);
        uint32_t code = (unsigned char)*at++ & (size > 1 ? 0x7FU >> size : 0xFFU);
        for (; size > 1; size--) {
            code = code << 6 | (*at++ & 0x3FU);
        }
        if (code >= 0x10000) {
            *out++ = (SQLWCHAR)(0xD800 | (code - 0x10000) >> 10);
            code = 0xDC00 | (code & 0x3FF);
        }
        *out++ = (SQLWCHAR)code;
    }
    return out;
}

/* Makes room for the text as UTF-16, so that binding cannot run out of memory. */
static bool reserve(slot *bound, srl_span text)
{
    return srl_buf_room(&bound->wide_text, (text.size + 1) * sizeof(SQLWCHAR)) != NULL;
}

/* Narrow text would be converted to the server's code page, with `?` for what that lacks. */
static SQLRETURN bind_wide(SQLHSTMT statement, SQLUSMALLINT place, srl_span text, slot *bound)
{
    SQLWCHAR *wide = (SQLWCHAR *)bound->wide_text.data;
    size_t count = (size_t)(write_utf16(wide, text) - wide);
    wide[count] = 0;
    bound->size = (SQLLEN)(count * sizeof *wide);
    return SQLBindParameter(statement, place, SQL_PARAM_INPUT, SQL_C_WCHAR,
                            count > SHORT_MAX_BYTES ? SQL_WLONGVARCHAR : SQL_WVARCHAR,
                            SRL_MAX(count, 1), 0, wide, bound->size, &bound->size);
}

/* An instant goes as text too, since ODBC's timestamp has no zone, and a driver would drop its Z.
 */
static bool is_text(const srl_db_value *value)
{
    return value->kind == SRL_DB_TEXT ||
           (value->kind == SRL_DB_DATETIME && value->text.data[value->text.size - 1] == 'Z');
}

static SQLRETURN bind_narrow(SQLHSTMT statement, SQLUSMALLINT place, const srl_db_value *value,
                             slot *bound)
{
    srl_span text = value->text;
    bool is_long = text.size > SHORT_MAX_BYTES;
    SQLSMALLINT type = is_long ? SQL_LONGVARCHAR : SQL_VARCHAR;
    size_t digits = 0;
    if (value->kind == SRL_DB_BYTES) {
        type = is_long ? SQL_LONGVARBINARY : SQL_VARBINARY;
    } else if (value->kind == SRL_DB_NUMBER) {
        const char *point = memchr(text.data, '.', text.size);
        type = SQL_DECIMAL;
        digits = point != NULL ? text.size - (size_t)(point + 1 - text.data) : 0;
    } else if (value->kind == SRL_DB_DATE || (value->kind == SRL_DB_DATETIME && !is_text(value))) {
        type = text.size == DATE_BYTES ? SQL_TYPE_DATE : SQL_TYPE_TIMESTAMP;
        digits = text.size > SECOND_BYTES ? text.size - SECOND_BYTES - 1 : 0;
    }
    bound->size = value->kind == SRL_DB_NULL ? SQL_NULL_DATA : (SQLLEN)text.size;
    return SQLBindParameter(statement, place, SQL_PARAM_INPUT,
                            value->kind == SRL_DB_BYTES ? SQL_C_BINARY : SQL_C_CHAR, type,
                            SRL_MAX(text.size, 1), (SQLSMALLINT)digits, (void *)text.data,
                            (SQLLEN)text.size, &bound->size);
}

/*
 * A real number is bound as a double, since not every database parses text to the nearest one.
 * SQLite gets every number that it can hold as one, since a column without a type would keep text.
 */
static SQLRETURN bind(SQLHSTMT statement, SQLUSMALLINT place, const srl_db_value *value,
                      const srl_odbc *connection, slot *bound)
{
    srl_number number;
    bool is_real = value->kind == SRL_DB_REAL;
    bool is_number = (is_real || (value->kind == SRL_DB_NUMBER &&
                                  connection->common.dialect->family == SRL_DB_SQLITE)) &&
                     srl_number_parse(value->text, &number);
    if (is_number && !is_real && srl_number_to_int(&number, &bound->integer)) {
        return SQLBindParameter(statement, place, SQL_PARAM_INPUT, SQL_C_SBIGINT, SQL_BIGINT, 0, 0,
                                &bound->integer, 0, NULL);
    }
    if (is_number && (is_real || srl_number_fits_double(&number))) {
        bound->real = srl_number_to_double(&number);
        return SQLBindParameter(statement, place, SQL_PARAM_INPUT, SQL_C_DOUBLE, SQL_DOUBLE, 0, 0,
                                &bound->real, 0, NULL);
    }
    if (value->kind == SRL_DB_BOOLEAN) {
        bound->bit = value->text.data[0] == 't';
        return SQLBindParameter(statement, place, SQL_PARAM_INPUT, SQL_C_BIT, SQL_BIT, 1, 0,
                                &bound->bit, 0, NULL);
    }
    if (is_text(value) && connection->has_wide_text) {
        return bind_wide(statement, place, value->text, bound);
    }
    return bind_narrow(statement, place, value, bound);
}

static bool run_prepared(srl_db_session *session, SQLHSTMT handle, slot *slots,
                         const srl_db_statement *statement, srl_db_result *result)
{
    SQLSMALLINT marker_count = 0;
    SQLRETURN code = SQLPrepare(handle, (SQLCHAR *)statement->sql, SQL_NTS);
    if (SQL_SUCCEEDED(code)) {
        code = SQLNumParams(handle, &marker_count);
    }
    bool is_ok = srl_odbc_check(session, SQL_HANDLE_STMT, handle, code) &&
                 srl_db_check_markers(session, statement, (size_t)marker_count);
    for (size_t time = 0; is_ok && time < statement->times; time++) {
        for (size_t i = 0; SQL_SUCCEEDED(code) && i < statement->width; i++) {
            const srl_db_value *value = &statement->values[time * statement->width + i];
            if (is_text(value) && !reserve(&slots[i], value->text)) {
                return srl_db_fail_nomem(session);
            }
            code = bind(handle, (SQLUSMALLINT)(i + 1), value, (srl_odbc *)session->connection,
                        &slots[i]);
        }
        is_ok = srl_db_check_deadline(session) &&
                srl_odbc_take_result(session, handle,
                                     SQL_SUCCEEDED(code) ? SQLExecute(handle) : code, result);
    }
    return is_ok;
}

bool srl_odbc_run(srl_db_session *session, const srl_db_statement *statement, srl_db_result *result)
{
    slot *slots = srl_alloc(statement->width, sizeof *slots);
    if (slots == NULL) {
        return srl_db_fail_nomem(session);
    }
    SQLHSTMT handle = srl_odbc_new_statement(session);
    bool has_run = handle != NULL && run_prepared(session, handle, slots, statement, result);
    if (handle != NULL) {
        SQLFreeHandle(SQL_HANDLE_STMT, handle);
    }
    for (size_t i = 0; i < statement->width; i++) {
        srl_buf_free(&slots[i].wide_text);
    }
    srl_free(slots);
    return has_run;
}
