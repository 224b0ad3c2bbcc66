/* Decides what the server's errors mean, by their codes. Their HTTP status tells nothing. */
#ifndef SRL_CLICKHOUSE_VERDICT_H
#define SRL_CLICKHOUSE_VERDICT_H

#include "drivers/clickhouse/clickhouse.h"

/* Returns the server's code for the error in a reply, or 0. */
long srl_clickhouse_code(const srl_reply *reply);

/* Returns the number of the row that the error names, counted from 1, or 0. */
size_t srl_clickhouse_row_number(const srl_reply *reply);

/*
 * Returns whether the reply to a statement about these rows is a success, and otherwise stops the
 * verdict. `side_effect` is added to the reason for a rejected row.
 */
bool srl_clickhouse_judge(const srl_clickhouse_attempt *attempt, const srl_reply *reply,
                          srl_row_list rows, const char *side_effect);

/* Fails a query with the status that fits its reply. */
srload_status srl_clickhouse_fail(const srl_clickhouse *store, const srl_reply *reply,
                                  srload_error **err);

/*
 * Stops the verdict of a load because one of its queries has failed. It takes over the problem,
 * which is NULL if the answer was incomplete.
 */
bool srl_clickhouse_stop_after_query(srl_verdict *verdict, srload_error *problem);

#endif
