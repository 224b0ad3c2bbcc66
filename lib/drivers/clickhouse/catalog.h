/* What the driver has read from the system tables so far, while it reads a table's schema. */
#ifndef SRL_CLICKHOUSE_CATALOG_H
#define SRL_CLICKHOUSE_CATALOG_H

#include "base/text/json_tree.h"
#include "drivers/clickhouse/clickhouse.h"

typedef struct srl_clickhouse_catalog {
    srl_connection *connection;
    const srl_clickhouse *store;
    srl_schema *schema;
    srl_clickhouse_table *data;

    /* The results of queries, each a list of rows. */
    json_t *server; /* A name and a value in each row. */
    json_t *columns;

    /* The engine's name, the whole engine, the sorting key, the partition key and a count of views.
     */
    json_t *table;

    long release; /* For example, 1816 for release 18.16. */
} srl_clickhouse_catalog;

/* Returns the value of one of the server's settings, or NULL if it has no such setting. */
const char *srl_clickhouse_setting(const srl_clickhouse_catalog *self, const char *name);

/* Completes a query about one table. `select` must end in the column with the table's name. */
void srl_clickhouse_put_table_query(srl_buf *sql, const char *select, srl_target_options table);

/* Runs such a query, and replaces `*rows`. It is SRLOAD_ERR_USAGE if there is no such table. */
srload_status srl_clickhouse_ask_about(srl_clickhouse_catalog *self, const srl_address *server,
                                       srl_target_options table, const char *select, json_t **rows,
                                       srload_error **err);

/* Replaces `self->table`. */
srload_status srl_clickhouse_ask_for_engine(srl_clickhouse_catalog *self, const srl_address *server,
                                            srl_target_options table, srload_error **err);

bool srl_clickhouse_is_replicated(const char *engine);

#endif
