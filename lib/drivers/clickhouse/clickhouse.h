/*
 * The ClickHouse driver, which inserts rows as JSONEachRow over HTTP. docs/clickhouse.md has what
 * it relies on in the server. Its state for a sink never changes after open, so no lock guards it.
 */
#ifndef SRL_CLICKHOUSE_H
#define SRL_CLICKHOUSE_H

#include "drivers/clickhouse/table_data.h"
#include "drivers/common/web.h"

/* A statement ends once it is this long, to stay below the server's max_query_size. */
#define SRL_CLICKHOUSE_SQL_MAX_BYTES 200000

extern const srl_row_format srl_clickhouse_row_format;

typedef struct srl_clickhouse {
    srl_web web;
    srl_target_options target;
    bool split_mode;
    const char *sharding_key;
    bool lightweight_delete;
    srl_row_options rows;
    char *identity;
} srl_clickhouse;

/* One attempt at a load, and the server to which its rows are now going. */
typedef struct srl_clickhouse_attempt {
    srl_connection *connection;
    const srl_clickhouse *store;
    const srl_row_load *load;
    const srl_clickhouse_table *data;
    srl_verdict *verdict;
    const srl_address *server; /* A shard's replica, or NULL for the option url. */
    const char *database, *table;
    const char *id; /* The query id and token, which the same rows have in every attempt. */
} srl_clickhouse_attempt;

#endif
