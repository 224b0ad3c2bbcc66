/* Sends a load: each shard gets its own rows, and the deletes go before the inserts. */
#ifndef SRL_CLICKHOUSE_INSERT_H
#define SRL_CLICKHOUSE_INSERT_H

#include "drivers/clickhouse/clickhouse.h"

srl_verdict srl_clickhouse_send(srl_connection *connection, const srl_row_load *load);

#endif
