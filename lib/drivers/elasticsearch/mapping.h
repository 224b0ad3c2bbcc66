/*
 * Reads an index's mapping as a schema. The server keeps a document as it is given, but would index
 * 3.5 as 3, so the top-level fields are checked.
 */
#ifndef SRL_ELASTICSEARCH_MAPPING_H
#define SRL_ELASTICSEARCH_MAPPING_H

#include "base/text/json_tree.h"
#include "drivers/elasticsearch/elasticsearch.h"

srload_status srl_elasticsearch_read_schema(srl_connection *connection, srl_schema *schema,
                                            srload_error **warnings, srload_error **err);

/* Fills the schema from one index's part of the reply. */
srload_status srl_elasticsearch_parse_mapping(json_t *index, srl_schema *schema,
                                              srload_error **err);

#endif
