/* Decides how upserts go: by the engine's own replacing, or by a delete before each insert. */
#ifndef SRL_CLICKHOUSE_UPSERTS_H
#define SRL_CLICKHOUSE_UPSERTS_H

#include "drivers/clickhouse/catalog.h"

/* It also marks the schema's keys, and fails for a table on which the last change would not win. */
srload_status srl_clickhouse_plan_upserts(const srl_clickhouse_catalog *self, bool *deletes_first,
                                          srload_error **err);

#endif
