/* Sends queries and statements to the server. */
#ifndef SRL_CLICKHOUSE_REQUEST_H
#define SRL_CLICKHOUSE_REQUEST_H

#include "base/text/json_tree.h"
#include "drivers/clickhouse/clickhouse.h"

/*
 * Runs a SELECT whose results are all strings, and frees its SQL. `server` is NULL for the option
 * url. The caller releases `*rows`, a list of lists.
 */
srload_status srl_clickhouse_select(srl_connection *connection, const srl_address *server,
                                    srl_buf *sql, json_t **rows, srload_error **err);

/* Returns a cell of such a list, or "" if there is none. */
const char *srl_clickhouse_cell(const json_t *rows, size_t row, size_t column);

/*
 * Runs a statement, and frees the path. An error in the reply is the statement's own, so no other
 * address is tried.
 */
void srl_clickhouse_run(srl_connection *connection, srl_request request, const srl_buf *sql,
                        srl_buf *path, srl_reply *reply);

/* Makes the path for a statement that changes the table. `step` is added to its query id. */
srl_buf srl_clickhouse_path(const srl_clickhouse_attempt *attempt, const char *step);

#endif
