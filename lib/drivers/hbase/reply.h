/* Reads the gateway's replies, in which a failure comes as a Java exception. It keeps no state. */
#ifndef SRL_HBASE_REPLY_H
#define SRL_HBASE_REPLY_H

#include "net/http.h"

bool srl_hbase_reply_has(const srl_reply *reply, const char *words);

/* Cuts the stack trace off the reply's body, and makes the rest one line. */
void srl_hbase_trim_reply(srl_reply *reply);

/* Whether the request was refused for one of its rows, which it does not name, or for its size. */
bool srl_hbase_blames_some_row(const srl_reply *reply);

#endif
