/*
 * Follows a table that only passes its rows on to the tables that store them. Values are checked
 * for the first, and the others would wrap or cut those that do not fit their own types.
 */
#ifndef SRL_CLICKHOUSE_STORAGE_H
#define SRL_CLICKHOUSE_STORAGE_H

#include "drivers/clickhouse/catalog.h"

/*
 * Marks the columns that cannot be checked for that reason. In split mode it reads the shards, and
 * `self->table` afterwards describes their local table.
 */
srload_status srl_clickhouse_find_storage(srl_clickhouse_catalog *self, srload_error **err);

#endif
