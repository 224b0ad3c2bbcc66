/*
 * Reads what only SHOW CREATE TABLE tells: which columns the server computes, and from what; how
 * the fields of a STRUCT are spelt; and the table's properties. The statement's grammar grows with
 * each release, so this looks for those things and passes over the rest.
 */
#ifndef SRL_STARROCKS_DEFINITION_H
#define SRL_STARROCKS_DEFINITION_H

#include "base/text/json_tree.h"
#include "schema/schema.h"

/*
 * Completes the schema from the statement's rows. It sets `*has_flat_json` only if the table has
 * that property.
 */
srload_status srl_starrocks_parse_definition(const json_t *rows, srl_schema *schema,
                                             bool *has_flat_json, srload_error **err);

#endif
