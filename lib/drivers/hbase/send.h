/*
 * One attempt at a load, on a sender thread and without the sink's lock. The deletes go first, and
 * make the earlier puts of their keys needless. The other puts follow under a later timestamp.
 * That is one round. A load takes several if a null must delete a cell that the load itself puts.
 */
#ifndef SRL_HBASE_SEND_H
#define SRL_HBASE_SEND_H

#include "delivery/store.h"

srl_verdict srl_hbase_send(srl_connection *connection, const srl_row_load *load);

#endif
