/* What must hold of a schema, wherever it was read from. */
#ifndef TEST_FUZZ_SCHEMAS_H
#define TEST_FUZZ_SCHEMAS_H

#include "schema/schema.h"

/* Each column is found by its name, and its type is one that the checks can work with. */
void require_sound_schema(const srl_schema *schema);

#endif
