/*
 * Learns what tells one cluster from another. A cluster has no id, but from version 21 each server
 * and most tables have a UUID.
 */
#ifndef SRL_CLICKHOUSE_IDENTIFY_H
#define SRL_CLICKHOUSE_IDENTIFY_H

#include "drivers/clickhouse/clickhouse.h"

srload_status srl_clickhouse_identify(srl_connection *connection, srl_buf *description,
                                      srload_error **err);

#endif
