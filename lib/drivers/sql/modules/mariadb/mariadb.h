/*
 * The inside of the module for MariaDB and MySQL. It uses libmariadb without blocking, except to
 * resolve a host's name. A connection belongs to one thread at a time.
 */
#ifndef SRL_MARIADB_H
#define SRL_MARIADB_H

#include <mysql.h>

#include "drivers/common/db_client.h"
#include "drivers/sql/dialect.h"

typedef struct srl_mariadb {
    srl_db_connection common;
    MYSQL *handle;
    /* This is the server's max_allowed_packet, or 0 until it is known. */
    uint64_t packet_max_bytes;
} srl_mariadb;

static inline MYSQL *srl_mariadb_handle(const srl_db_session *session)
{
    return ((srl_mariadb *)session->connection)->handle;
}

/*
 * SRL_AWAIT does `*out = call(...)` by the call's non-blocking form, within the session's
 * deadlines.
 */
#define SRL_FIRST(first, ...) first
#define SRL_AWAIT(session, out, call, ...)                                                         \
    for (int wanted = call##_start(out, __VA_ARGS__); wanted != 0;)                                \
    wanted = call##_cont(out, SRL_FIRST(__VA_ARGS__, 0), srl_mariadb_wait(session, wanted))

int srl_mariadb_wait(srl_db_session *session, int wanted);

/* Fails the session with the last error of the statement, or of the connection if that is NULL. */
bool srl_mariadb_fail(srl_db_session *session, MYSQL_STMT *prepared);

bool srl_mariadb_run(srl_db_session *session, const srl_db_statement *statement,
                     srl_db_result *result);

#endif
