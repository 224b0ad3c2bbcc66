/*
 * The inside of the module for ODBC. These functions block, so only a connection's own thread calls
 * them (see thread.c).
 */
#ifndef SRL_ODBC_H
#define SRL_ODBC_H

#include <sql.h>
#include <sqlext.h>

#include "drivers/common/db_client.h"
#include "drivers/sql/dialect.h"

typedef struct srl_odbc {
    srl_db_connection common;
    SQLHENV environment;
    SQLHDBC handle;
    bool has_wide_text;
} srl_odbc;

/* Converts a number to the form in which ODBC takes an attribute's value. */
static inline SQLPOINTER srl_odbc_number(int64_t number)
{
    return (SQLPOINTER)(intptr_t)number; // NOLINT(performance-no-int-to-ptr)
}

/* Fails the session with the handle's diagnostic record, unless the code means success. */
bool srl_odbc_check(srl_db_session *session, SQLSMALLINT type, SQLHANDLE handle, SQLRETURN code);

/*
 * Makes a statement handle whose timeout is the session's remaining time. The caller frees it. It
 * is NULL after a failure.
 */
SQLHSTMT srl_odbc_new_statement(srl_db_session *session);

/*
 * Adds the rows that a call gave to the result, or counts those that it changed. `code` is what the
 * call returned.
 */
bool srl_odbc_take_result(srl_db_session *session, SQLHSTMT statement, SQLRETURN code,
                          srl_db_result *result);

/* Returns the connection string, which holds the password, or NULL without memory. */
char *srl_odbc_write_attributes(const srl_db_settings *settings);

/* These do the work of the functions of the same names in srl_db_client. */
bool srl_odbc_connect(srl_db_session *session, const char *attributes);
void srl_odbc_close(srl_db_connection *common);
bool srl_odbc_transact(srl_db_session *session, srl_db_step step);
bool srl_odbc_run(srl_db_session *session, const srl_db_statement *statement,
                  srl_db_result *result);
bool srl_odbc_describe(srl_db_session *session, const srl_db_table_name *name,
                       srl_db_result *columns, srl_db_result *keys);

#endif
