/* Decides what the reply to a put or a delete means for its rows. It keeps no state. */
#ifndef SRL_HBASE_VERDICT_H
#define SRL_HBASE_VERDICT_H

#include "drivers/hbase/hbase.h"

/*
 * Marks the rows of one request, or rejects its only row. `deleted_key` is the row key of a delete,
 * and NULL for puts. Returns whether the attempt may go on.
 */
bool srl_hbase_judge(const srl_hbase *store, const srl_row_load *load, srl_row_list rows,
                     const srl_span *deleted_key, srl_reply *reply, srl_verdict *verdict);

#endif
