/* Connects through ODBC, and begins and ends transactions. */
#include "drivers/sql/modules/odbc/odbc.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "base/text/text.h"
#include "drivers/driver.h"

static bool check(srl_db_session *session, SQLRETURN code)
{
    return srl_odbc_check(session, SQL_HANDLE_DBC, ((srl_odbc *)session->connection)->handle, code);
}

/* A value gets braces only where it needs them, since some ODBC drivers keep them. */
static void put_attribute(srl_buf *out, const char *key, const char *value)
{
    if (value == NULL) {
        return;
    }
    srl_span text = srl_span_of(value);
    bool is_plain = strpbrk(value, ";{}") == NULL && srl_span_trim(text).size == text.size;
    bool has_separator = out->size == 0 || out->data[out->size - 1] == ';';
    srl_buf_printf(out, "%s%s=%s", has_separator ? "" : ";", key, is_plain ? "" : "{");
    for (; *value != '\0'; value++) {
        srl_buf_put(out, (char[]){*value, *value}, *value == '}' ? 2 : 1);
    }
    srl_buf_put_text(out, is_plain ? "" : "}");
}

char *srl_odbc_write_attributes(const srl_db_settings *settings)
{
    srl_buf out = {0};
    srl_buf_put_text(&out, settings->odbc_text);
    put_attribute(&out, "Database", settings->database);
    put_attribute(&out, "UID", settings->net.user);
    srl_setting property;
    for (size_t i = 0; srl_config_next(settings->config, SRL_QUERY_PREFIX, &i, &property);) {
        put_attribute(&out, property.key, property.value);
    }
    if (srl_text_has_nocase(settings->odbc_text, "sqlite")) {
        /*
         * By default, SQLite's driver would create a missing file, and wait 100 seconds for a lock.
         */
        srl_buf_printf(&out, ";NoCreat=1;Timeout=%" PRId64, settings->net.connect_timeout_ms);
    }
    put_attribute(&out, "PWD", settings->net.password);
    return srl_buf_take(&out);
}

static bool allocate(srl_odbc *self)
{
    return SQL_SUCCEEDED(SQLAllocHandle(SQL_HANDLE_ENV, NULL, &self->environment)) &&
           SQL_SUCCEEDED(SQLSetEnvAttr(self->environment, SQL_ATTR_ODBC_VERSION,
                                       srl_odbc_number(SQL_OV_ODBC3), 0)) &&
           SQL_SUCCEEDED(SQLAllocHandle(SQL_HANDLE_DBC, self->environment, &self->handle));
}

static bool learn_dialect(srl_db_session *session)
{
    srl_odbc *self = (srl_odbc *)session->connection;
    char name[64] = "";
    char quote[8] = "";
    SQLUSMALLINT transactions = SQL_TC_NONE;
    if (!check(session, SQLGetInfo(self->handle, SQL_DBMS_NAME, name, sizeof name, NULL)) ||
        !check(session,
               SQLGetInfo(self->handle, SQL_IDENTIFIER_QUOTE_CHAR, quote, sizeof quote, NULL)) ||
        !check(session, SQLGetInfo(self->handle, SQL_TXN_CAPABLE, &transactions, 0, NULL))) {
        return false;
    }
    self->common.dialect = srl_text_starts_nocase(name, "SQLite") ? &srl_db_sqlite
                           : strcmp(name, "PostgreSQL") == 0      ? &srl_db_odbc_postgresql
                                                                  : &srl_db_standard;
    self->common.quote = quote[0];
    return (transactions != SQL_TC_NONE && quote[0] > ' ') ||
           srl_db_fail(session, SRL_DB_BAD_REQUEST, "%s lacks transactions or quoted names", name);
}

/* SQLite ignores foreign keys unless each connection asks for them. */
static bool enforce_foreign_keys(srl_db_session *session, const char *attributes)
{
    return session->connection->dialect != &srl_db_sqlite ||
           srl_text_has_nocase(attributes, "FKSupport=") ||
           srl_odbc_run(session, &(srl_db_statement){"PRAGMA foreign_keys = ON", .times = 1},
                        &(srl_db_result){0});
}

/* A driver that lists no wide type may reject a wide value, as PostgreSQL's ANSI driver does. */
static bool learn_wide_text(srl_db_session *session)
{
    SQLHSTMT statement = srl_odbc_new_statement(session);
    if (statement == NULL) {
        return false;
    }
    ((srl_odbc *)session->connection)->has_wide_text =
        SQL_SUCCEEDED(SQLGetTypeInfo(statement, SQL_WVARCHAR)) &&
        SQL_SUCCEEDED(SQLFetch(statement));
    SQLFreeHandle(SQL_HANDLE_STMT, statement);
    return true;
}

bool srl_odbc_connect(srl_db_session *session, const char *attributes)
{
    const srl_db_settings *settings = session->settings;
    srl_odbc *self = srl_alloc(1, sizeof *self);
    if ((session->connection = (srl_db_connection *)self) == NULL || !allocate(self)) {
        return srl_db_fail_nomem(session);
    }
    SQLSetConnectAttr(self->handle, SQL_ATTR_LOGIN_TIMEOUT,
                      srl_odbc_number((settings->net.connect_timeout_ms + 999) / 1000), 0);
    SQLRETURN code = SQLDriverConnect(self->handle, NULL, (SQLCHAR *)attributes, SQL_NTS, NULL, 0,
                                      NULL, SQL_DRIVER_NOPROMPT);
    if (!check(session, code)) {
        return false;
    }
    SQLSetConnectAttr(self->handle, SQL_ATTR_CONNECTION_TIMEOUT,
                      srl_odbc_number((settings->load_timeout_ms + 999) / 1000), 0);
    return learn_dialect(session) && learn_wide_text(session) &&
           enforce_foreign_keys(session, attributes);
}

bool srl_odbc_transact(srl_db_session *session, srl_db_step step)
{
    SQLHDBC handle = ((srl_odbc *)session->connection)->handle;
    bool begins = step == SRL_DB_BEGIN;
    if (!begins && !check(session, SQLEndTran(SQL_HANDLE_DBC, handle,
                                              step == SRL_DB_COMMIT ? SQL_COMMIT : SQL_ROLLBACK))) {
        return false;
    }
    return check(session, SQLSetConnectAttr(
                              handle, SQL_ATTR_AUTOCOMMIT,
                              srl_odbc_number(begins ? SQL_AUTOCOMMIT_OFF : SQL_AUTOCOMMIT_ON), 0));
}

/*
 * Rolls back first, since some drivers would commit an open transaction and others refuse to close.
 */
void srl_odbc_close(srl_db_connection *common)
{
    srl_odbc *self = (srl_odbc *)common;
    if (self->handle != NULL) {
        SQLEndTran(SQL_HANDLE_DBC, self->handle, SQL_ROLLBACK);
        SQLDisconnect(self->handle);
        SQLFreeHandle(SQL_HANDLE_DBC, self->handle);
    }
    if (self->environment != NULL) {
        SQLFreeHandle(SQL_HANDLE_ENV, self->environment);
    }
    srl_free(self);
}
