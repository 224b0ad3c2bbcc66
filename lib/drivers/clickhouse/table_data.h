/* What the driver keeps with a table's schema, to know how loads must go to it. */
#ifndef SRL_CLICKHOUSE_TABLE_DATA_H
#define SRL_CLICKHOUSE_TABLE_DATA_H

#include "schema/schema.h"

/* The server applies this setting after an insert's constraints and computed columns. */
#define SRL_CLICKHOUSE_FREE_SPACE "min_free_disk_bytes_to_perform_insert"

/* One server of a shard, as system.clusters names it. */
typedef struct srl_clickhouse_replica {
    char *host;
    char *native_port;
    char *database;
} srl_clickhouse_replica;

typedef struct srl_clickhouse_shard {
    uint32_t weight;
    srl_clickhouse_replica *replicas;
    size_t replica_count;
} srl_clickhouse_shard;

/* How long a table remembers an insert's token. */
typedef struct srl_clickhouse_window {
    int64_t blocks;  /* An insert makes one block in each partition. */
    int64_t seconds; /* It is 0 if time sets no limit. */
} srl_clickhouse_window;

typedef struct srl_clickhouse_table {
    srl_driver_data base;
    srl_names types; /* Each column's type as the server spells it, in the schema's order. */
    char *settings;  /* The driver's settings that this server has, as part of a URL. */
    bool has_token;  /* Inserts carry an insert_deduplication_token. */
    bool waits_for_mutations; /* The server answers a delete only once it has run. */
    bool deletes_first;    /* An upsert must delete its key, or the engine would keep both rows. */
    bool can_demand_space; /* SRL_CLICKHOUSE_FREE_SPACE in a request holds for this table. */

    srl_clickhouse_window window; /* It is empty unless the guarantee rests on the token. */

    /* The rest is for a Distributed table, and is otherwise empty. */
    char *local_table; /* The table's name on the shards. */
    char *sharding;    /* The expression that places a row, or "" if any shard will do. */
    srl_clickhouse_shard *shards;
    size_t shard_count;
} srl_clickhouse_table;

/* Gives the schema an empty one, which the schema then owns. NULL without memory. */
srl_clickhouse_table *srl_clickhouse_table_attach(srl_schema *schema);

static inline const srl_clickhouse_table *srl_clickhouse_table_of(const srl_schema *schema)
{
    return (const srl_clickhouse_table *)schema->driver_data;
}

/* The type of one of the schema's columns, as the server spells it. */
static inline const char *srl_clickhouse_type_of(const srl_schema *schema, const srl_column *column)
{
    return srl_clickhouse_table_of(schema)->types.items[column - schema->columns];
}

#endif
