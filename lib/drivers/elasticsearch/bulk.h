/* Sends a load to _bulk, and reads what became of each row. */
#ifndef SRL_ELASTICSEARCH_BULK_H
#define SRL_ELASTICSEARCH_BULK_H

#include "drivers/elasticsearch/elasticsearch.h"

srl_verdict srl_elasticsearch_send(srl_connection *connection, const srl_row_load *load);

/*
 * Marks or rejects each row by its item in a reply with the status 200. Returns whether more rows
 * may be sent.
 */
bool srl_elasticsearch_judge_items(const srl_bulk *bulk, srl_row_list rows, srl_reply *reply,
                                   srl_verdict *verdict);

#endif
