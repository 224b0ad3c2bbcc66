/* Decides how upserts go: by the engine's own replacing, or by a delete before each insert. */
#ifndef SRL_CLICKHOUSE_UPSERTS_H
#define SRL_CLICKHOUSE_UPSERTS_H

#include "drivers/clickhouse/catalog.h"

/* Marks the columns of a list of names as the schema's keys. */
srload_status srl_clickhouse_mark_keys(const srl_clickhouse_catalog *self, const char *list,
                                       srload_error **err);

/* It also marks the schema's keys, and fails for a table on which the last change would not win. */
srload_status srl_clickhouse_plan_upserts(const srl_clickhouse_catalog *self, bool *deletes_first,
                                          srload_error **err);

#endif
