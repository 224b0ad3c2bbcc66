/* Decides what the reply to a put or a delete means for its rows. It keeps no state. */
#ifndef SRL_HBASE_VERDICT_H
#define SRL_HBASE_VERDICT_H

#include "drivers/hbase/delete_path.h"

/*
 * Marks the rows of one request, or rejects its only row. `delete` is NULL for puts.
 * Returns whether the attempt may go on.
 */
bool srl_hbase_judge(const srl_hbase *store, const srl_row_load *load, srl_row_list rows,
                     const srl_hbase_delete *delete, srl_reply *reply, srl_verdict *verdict);

#endif
