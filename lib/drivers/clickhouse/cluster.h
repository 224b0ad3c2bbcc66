/* Finds the shards behind a Distributed table, and the expression that chooses among them. */
#ifndef SRL_CLICKHOUSE_CLUSTER_H
#define SRL_CLICKHOUSE_CLUSTER_H

#include "drivers/clickhouse/clickhouse.h"

/*
 * Fills the part of `data` that is for a Distributed table. `engine` is the Distributed table's
 * whole engine.
 */
srload_status srl_clickhouse_read_cluster(srl_connection *connection, const char *engine,
                                          const srl_schema *schema, srl_clickhouse_table *data,
                                          srload_error **err);

/* Gives the address at which a replica speaks HTTP. */
srload_status srl_clickhouse_address(const srl_clickhouse *store,
                                     const srl_clickhouse_replica *replica, srl_address *address,
                                     srload_error **err);

#endif
