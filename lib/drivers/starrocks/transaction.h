/*
 * Two-phase commit by the server's transaction interface. Each transaction has one load, since a
 * load within a transaction cannot be repeated. delivery/store.h describes these calls.
 */
#ifndef SRL_STARROCKS_TRANSACTION_H
#define SRL_STARROCKS_TRANSACTION_H

#include "drivers/starrocks/starrocks.h"

srl_verdict srl_starrocks_prepare(srl_connection *connection, const srl_whole_load *load);
srl_verdict srl_starrocks_commit(srl_connection *connection, const char *label);
void srl_starrocks_cancel(srl_connection *connection, const char *label);
bool srl_starrocks_block_label(srl_connection *connection, const char *label, int64_t duration_ms);
void srl_starrocks_roll_back(srl_connection *connection, const char *label);
bool srl_starrocks_leave_label(srl_connection *connection, const char *label);

#endif
