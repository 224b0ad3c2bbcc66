/*
 * Decides what a reply to a load, or to a question about its label, means. It makes no requests.
 * `object` is the reply's body as srl_reply_object() gives it.
 */
#ifndef SRL_STARROCKS_VERDICT_H
#define SRL_STARROCKS_VERDICT_H

#include "base/text/json_tree.h"
#include "drivers/starrocks/starrocks.h"

srl_verdict srl_starrocks_judge_load(const srl_starrocks *starrocks, srl_reply *reply,
                                     const json_t *object, uint64_t row_count);

/* This is for any call of the transaction interface. SRL_VERDICT_COMMITTED stands for its OK. */
srl_verdict srl_starrocks_judge_transaction(const srl_starrocks *starrocks, srl_reply *reply,
                                            const json_t *object, uint64_t row_count);

/* This is for the reply of get_load_state. */
srl_verdict srl_starrocks_judge_state(const srl_starrocks *starrocks, srl_reply *reply,
                                      const json_t *object);

#endif
