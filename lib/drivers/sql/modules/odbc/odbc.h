/* Any database through its ODBC driver. These calls block, so only agent.c makes them. */
#ifndef SRL_ODBC_H
#define SRL_ODBC_H

#include <sql.h>
#include <sqlext.h>

#include "drivers/sql/client.h"

typedef struct srl_odbc {
    srl_db_connection common;
    SQLHENV environment;
    SQLHDBC handle;
} srl_odbc;

/* An attribute's value. */
static inline SQLPOINTER srl_odbc_number(int64_t number)
{
    return (SQLPOINTER)(intptr_t)number; // NOLINT(performance-no-int-to-ptr)
}

/* Fails with the handle's diagnosis, unless the code is one of success. */
bool srl_odbc_check(srl_db_session *session, SQLSMALLINT type, SQLHANDLE handle, SQLRETURN code);

/* One that may take as long as the session has left. Free it, unless it is NULL. */
SQLHSTMT srl_odbc_new_statement(srl_db_session *session);

/* After a call that returned `code`: adds the rows that it gave, or counts those it changed. */
bool srl_odbc_take_result(srl_db_session *session, SQLHSTMT statement, SQLRETURN code,
                          srl_db_result *result);

/* The connection string, which has the password; or NULL without memory. */
char *srl_odbc_write_attributes(const srl_db_settings *settings);

/* These are as in srl_db_client. */
bool srl_odbc_connect(srl_db_session *session, const char *attributes);
void srl_odbc_close(srl_db_connection *common);
bool srl_odbc_transact(srl_db_session *session, srl_db_step step);
bool srl_odbc_run(srl_db_session *session, const srl_db_statement *statement,
                  srl_db_result *result);
bool srl_odbc_describe(srl_db_session *session, const srl_db_table_name *name,
                       srl_db_result *columns, srl_db_result *keys);

#endif
