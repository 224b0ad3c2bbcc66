/* Sends a load that commits by itself, and asks what became of a label. */
#ifndef SRL_STARROCKS_LOAD_H
#define SRL_STARROCKS_LOAD_H

#include "base/text/json_tree.h"
#include "drivers/starrocks/starrocks.h"

srl_verdict srl_starrocks_send(srl_connection *connection, const srl_whole_load *load);
srl_verdict srl_starrocks_ask(srl_connection *connection, const char *label);

/* Adds the rejected rows to a verdict of bad rows, from the error log that the reply names. */
void srl_starrocks_explain_bad_rows(srl_connection *connection, const srl_whole_load *load,
                                    const srl_reply *reply, const json_t *object,
                                    srl_verdict *verdict);

#endif
