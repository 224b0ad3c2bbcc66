/*
 * One attempt at a load, on a sender thread and without the sink's lock. Each part is written in
 * the load's staging directory, and then renamed to the name that the label gives it. That name is
 * the record of what is stored, so a later attempt can find out what an earlier one did.
 */
#ifndef SRL_HIVE_SEND_H
#define SRL_HIVE_SEND_H

#include "delivery/store.h"

srl_verdict srl_hive_send(srl_connection *connection, const srl_row_load *load);

/* Checks that the table's directory exists, and holds only text. */
srload_status srl_hive_probe(srl_connection *connection, srload_error **err);

#endif
