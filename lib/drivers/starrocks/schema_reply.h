/*
 * Fills a schema from each of the server's three lists of a table's columns. It makes no requests.
 */
#ifndef SRL_STARROCKS_SCHEMA_REPLY_H
#define SRL_STARROCKS_SCHEMA_REPLY_H

#include "base/text/json_tree.h"
#include "schema/schema.h"

srload_status srl_starrocks_parse_v2_schema(const json_t *result, srl_schema *schema,
                                            srload_error **err);
srload_status srl_starrocks_parse_v1_schema(const json_t *properties, srl_schema *schema,
                                            srload_error **err);

/* Reads the rows of DESC. */
srload_status srl_starrocks_parse_description(const json_t *rows, srl_schema *schema,
                                              srload_error **err);

#endif
