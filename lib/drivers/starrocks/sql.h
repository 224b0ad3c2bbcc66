/*
 * Runs statements over the FE's HTTP port. All are SHOW or DESC, which the FE answers by itself: a
 * SELECT, even from information_schema, would need a BE and a warehouse.
 */
#ifndef SRL_STARROCKS_SQL_H
#define SRL_STARROCKS_SQL_H

#include "base/text/json_tree.h"
#include "drivers/starrocks/starrocks.h"

/*
 * The caller releases `*rows`, an array of objects. It is NULL after a failure, and if the server
 * takes no SQL over HTTP.
 */
srload_status srl_starrocks_show(srl_connection *connection, const char *statement, json_t **rows,
                                 srload_error **err);

#endif
