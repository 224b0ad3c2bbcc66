/* MariaDB and MySQL through libmariadb's calls that do not block, but to look a host up. */
#ifndef SRL_MARIADB_H
#define SRL_MARIADB_H

#include <mysql.h>

#include "drivers/sql/client.h"

typedef struct srl_mariadb {
    srl_db_connection common;
    MYSQL *handle;
    uint64_t packet_max_bytes; /* 0 until it is known. */
} srl_mariadb;

static inline MYSQL *srl_mariadb_handle(const srl_db_session *session)
{
    return ((srl_mariadb *)session->connection)->handle;
}

/* `*out = call(subject, ...)`, within the session's time. */
#define SRL_FIRST(first, ...) first
#define SRL_AWAIT(session, out, call, ...)                                                         \
    for (int wanted = call##_start(out, __VA_ARGS__); wanted != 0;)                                \
    wanted = call##_cont(out, SRL_FIRST(__VA_ARGS__, 0), srl_mariadb_wait(session, wanted))

int srl_mariadb_wait(srl_db_session *session, int wanted);

/* With the last error of the statement or, for NULL, of the connection. */
bool srl_mariadb_fail(srl_db_session *session, MYSQL_STMT *prepared);

bool srl_mariadb_run(srl_db_session *session, const srl_db_statement *statement,
                     srl_db_result *result);

#endif
