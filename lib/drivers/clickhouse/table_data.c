#include "drivers/clickhouse/table_data.h"

#include <string.h>

#include "base/alloc.h"

static bool is_same_text(const char *a, const char *b)
{
    return a == b || (a != NULL && b != NULL && strcmp(a, b) == 0);
}

static bool is_same_shard(const srl_clickhouse_shard *a, const srl_clickhouse_shard *b)
{
    bool is_same = a->weight == b->weight && a->replica_count == b->replica_count;
    for (size_t i = 0; is_same && i < a->replica_count; i++) {
        is_same = is_same_text(a->replicas[i].host, b->replicas[i].host) &&
                  is_same_text(a->replicas[i].native_port, b->replicas[i].native_port) &&
                  is_same_text(a->replicas[i].database, b->replicas[i].database);
    }
    return is_same;
}

static bool equals(const srl_driver_data *first, const srl_driver_data *second)
{
    const srl_clickhouse_table *a = (const srl_clickhouse_table *)first;
    const srl_clickhouse_table *b = (const srl_clickhouse_table *)second;
    bool is_same =
        a->types.count == b->types.count && is_same_text(a->settings, b->settings) &&
        a->has_token == b->has_token && a->waits_for_mutations == b->waits_for_mutations &&
        a->window.blocks == b->window.blocks && a->window.seconds == b->window.seconds &&
        a->deletes_first == b->deletes_first && is_same_text(a->local_table, b->local_table) &&
        is_same_text(a->sharding, b->sharding) && a->shard_count == b->shard_count;
    for (size_t i = 0; is_same && i < a->types.count; i++) {
        is_same = is_same_text(a->types.items[i], b->types.items[i]);
    }
    for (size_t i = 0; is_same && i < a->shard_count; i++) {
        is_same = is_same_shard(&a->shards[i], &b->shards[i]);
    }
    return is_same;
}

static void destroy(srl_driver_data *data)
{
    srl_clickhouse_table *table = (srl_clickhouse_table *)data;
    for (size_t i = 0; i < table->shard_count; i++) {
        const srl_clickhouse_shard *shard = &table->shards[i];
        for (size_t j = 0; j < shard->replica_count; j++) {
            srl_free(shard->replicas[j].host);
            srl_free(shard->replicas[j].native_port);
            srl_free(shard->replicas[j].database);
        }
        srl_free(shard->replicas);
    }
    srl_free(table->shards);
    srl_free(table->sharding);
    srl_free(table->local_table);
    srl_free(table->settings);
    srl_names_free(&table->types);
    srl_free(table);
}

srl_clickhouse_table *srl_clickhouse_table_attach(srl_schema *schema)
{
    srl_clickhouse_table *table = srl_alloc(1, sizeof *table);
    if (table != NULL) {
        table->base = (srl_driver_data){1, equals, destroy};
        schema->driver_data = &table->base;
    }
    return table;
}
