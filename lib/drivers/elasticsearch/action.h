/* Writes a row's two lines in a bulk request: what to do with which document, and the document. */
#ifndef SRL_ELASTICSEARCH_ACTION_H
#define SRL_ELASTICSEARCH_ACTION_H

#include "drivers/elasticsearch/elasticsearch.h"

/* Finds the fields in the index's name, and checks the rest of the name. */
srload_status srl_elasticsearch_read_index(srl_elasticsearch *store, srload_error **err);

/* Gives the name of a row's index, which may lie in bulk->name. */
srload_status srl_elasticsearch_name_index(const srl_bulk *bulk, const srl_row_ref *row,
                                           srl_span *name, srload_error **err);

/* Adds a row's action line. It is SRLOAD_ERR_ROW if the row gives no valid index or _id. */
srload_status srl_elasticsearch_put_action(const srl_bulk *bulk, const srl_row_ref *row,
                                           bool is_delete, srl_buf *out, srload_error **err);

#endif
