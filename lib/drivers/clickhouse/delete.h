/* Deletes keys by as few statements as the server's limits allow, and waits until they are gone. */
#ifndef SRL_CLICKHOUSE_DELETE_H
#define SRL_CLICKHOUSE_DELETE_H

#include "drivers/clickhouse/clickhouse.h"

/*
 * Rejects the rows that have no key, and drops them from the list. Returns false if it has stopped
 * the verdict.
 */
bool srl_clickhouse_delete(const srl_clickhouse_attempt *attempt, srl_row_list *rows);

#endif
