/*
 * Makes one attempt at a load, in rounds. A round checks each row against its index, and sends
 * those that pass. Most loads take one. But the server maps a new field by its first value, so the
 * other rows with that field wait for the next round, which knows what the server chose.
 */
#ifndef SRL_ELASTICSEARCH_SEND_H
#define SRL_ELASTICSEARCH_SEND_H

#include "drivers/elasticsearch/elasticsearch.h"

srl_verdict srl_elasticsearch_send(srl_connection *connection, const srl_row_load *load);

#endif
