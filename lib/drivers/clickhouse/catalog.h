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
    json_t *table; /* The engine's name, the whole engine, the sorting key and the partition key. */
} srl_clickhouse_catalog;

/* Returns the value of one of the server's settings, or NULL if it has no such setting. */
const char *srl_clickhouse_setting(const srl_clickhouse_catalog *self, const char *name);

#endif
