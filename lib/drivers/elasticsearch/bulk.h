/* Sends rows to _bulk, and reads what became of each row. */
#ifndef SRL_ELASTICSEARCH_BULK_H
#define SRL_ELASTICSEARCH_BULK_H

#include "drivers/elasticsearch/elasticsearch.h"

/* Sends rows that have a valid index and _id. Returns whether more rows may be sent. */
bool srl_elasticsearch_send_rows(srl_connection *connection, const srl_bulk *bulk,
                                 srl_row_list rest, srl_verdict *verdict);

/*
 * Marks or rejects each row by its item in a reply with the status 200. Returns whether more rows
 * may be sent.
 */
bool srl_elasticsearch_judge_items(const srl_bulk *bulk, srl_row_list rows, srl_reply *reply,
                                   srl_verdict *verdict);

#endif
