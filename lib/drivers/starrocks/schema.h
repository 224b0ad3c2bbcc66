/*
 * Looks a table up. Its columns come from the v2 endpoint or, where the release has none or the
 * account may only insert, from DESC. SHOW CREATE TABLE adds what neither tells. A server without
 * SQL over HTTP has only the v1 endpoint.
 *
 * To learn whether the table has changed, it repeats the request that gave the columns, and
 * compares a digest of the reply.
 */
#ifndef SRL_STARROCKS_SCHEMA_H
#define SRL_STARROCKS_SCHEMA_H

#include "drivers/starrocks/starrocks.h"

srload_status srl_starrocks_read_schema(srl_connection *connection, srl_schema *schema,
                                        srload_error **warnings, srload_error **err);
srload_status srl_starrocks_has_same_schema(srl_connection *connection,
                                            const srl_schema_digest *known, bool *is_same,
                                            srload_error **err);

/* Whether the schema was read in a way that only releases from 3.2 offer. */
bool srl_starrocks_is_recent_schema(const srl_schema *schema);

#endif
