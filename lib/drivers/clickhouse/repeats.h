/* Decides whether rows that are sent again are stored once, in the table and in all its views. */
#ifndef SRL_CLICKHOUSE_REPEATS_H
#define SRL_CLICKHOUSE_REPEATS_H

#include "drivers/clickhouse/catalog.h"

/* Before this release, two views of one target could take each other's rows for a repeat. */
#define SRL_CLICKHOUSE_VIEW_TOKENS_RELEASE 2408

/* Sets the schema's `drops_repeats`, and the window that this rests on. */
srload_status srl_clickhouse_plan_repeats(const srl_clickhouse_catalog *self, srload_error **err);

/*
 * Returns whether the pending rows may be sent. It stops the verdict if an earlier attempt may have
 * stored them, and the table may since have forgotten its token.
 */
bool srl_clickhouse_is_within_window(const srl_clickhouse_attempt *attempt);

#endif
