/* The driver for Elasticsearch and OpenSearch. docs/elasticsearch.md has the facts it relies on. */
#ifndef SRL_ELASTICSEARCH_H
#define SRL_ELASTICSEARCH_H

#include <stdatomic.h>

#include "base/text/json_tree.h"
#include "drivers/common/template.h"
#include "drivers/common/web.h"

typedef struct srl_elasticsearch {
    srl_web web;
    srl_target_options target;
    const char *index_type;
    srl_names keys; /* Of which an _id is joined. */
    srl_template index;
    char *identity;
    _Atomic int64_t last_version;
} srl_elasticsearch;

/* One attempt at a load. */
typedef struct srl_bulk {
    const srl_elasticsearch *store;
    const srl_row_load *load;
    int64_t version;
    srl_buf *name; /* Scratch. */
    srl_buf *text;
} srl_bulk;

/* action.c */

/* Reads the fields out of the index's name, and checks the rest of it. */
srload_status srl_elasticsearch_read_index(srl_elasticsearch *store, srload_error **err);

/* Adds the lines for one row. SRLOAD_ERR_ROW where it has no sound index or _id. */
srload_status srl_elasticsearch_put_action(const srl_bulk *bulk, const srl_row_ref *row,
                                           srl_buf *out, srload_error **err);

/* bulk.c */
srl_verdict srl_elasticsearch_send(srl_connection *link, const srl_row_load *load);

/* Settles or rejects each row by its item in a reply of 200. Returns whether more may be sent. */
bool srl_elasticsearch_judge_items(const srl_bulk *bulk, srl_row_list rows, srl_reply *reply,
                                   srl_verdict *verdict);

/* mapping.c */
srload_status srl_elasticsearch_read_schema(srl_connection *link, srl_schema *schema,
                                            srload_error **warnings, srload_error **err);
srload_status srl_elasticsearch_parse_mapping(json_t *index, srl_schema *schema,
                                              srload_error **err);

#endif
