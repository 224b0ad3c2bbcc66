/* Writes and reads a schema as JSON, to store, copy or compare it. See docs/spool.md. */
#ifndef SRL_SCHEMA_JSON_H
#define SRL_SCHEMA_JSON_H

#include <jansson.h>

#include "schema/schema.h"

void srl_schema_put_json(srl_buf *out, const srl_schema *schema);

/* These fill an empty schema, which must be freed even after a failure. */
srload_status srl_schema_from_json(json_t *object, srl_schema *schema, srload_error **err);
srload_status srl_schema_copy(srl_schema *copy, const srl_schema *schema, srload_error **err);

#endif
