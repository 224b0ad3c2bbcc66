/* Finds the shard that each row belongs on: its sharding key, modulo the sum of the weights. */
#ifndef SRL_CLICKHOUSE_PLACEMENT_H
#define SRL_CLICKHOUSE_PLACEMENT_H

#include "drivers/clickhouse/clickhouse.h"

#define SRL_CLICKHOUSE_NOWHERE UINT32_MAX

/*
 * Fills `shards` for each pending row, with SRL_CLICKHOUSE_NOWHERE for one that it has rejected.
 * Returns false if it has stopped the verdict.
 */
bool srl_clickhouse_place(const srl_clickhouse_attempt *attempt, uint32_t *shards);

#endif
