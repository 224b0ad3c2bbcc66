/* Reads the server's settings and the table's columns and engine, and decides how loads will go. */
#ifndef SRL_CLICKHOUSE_TABLE_H
#define SRL_CLICKHOUSE_TABLE_H

#include "drivers/clickhouse/clickhouse.h"

srload_status srl_clickhouse_read_schema(srl_connection *connection, srl_schema *schema,
                                         srload_error **warnings, srload_error **err);
srload_status srl_clickhouse_has_same_schema(srl_connection *connection,
                                             const srl_schema_digest *known, bool *is_same,
                                             srload_error **err);

#endif
