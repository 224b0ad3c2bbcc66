/* Limits the size of a table's nested types, so that a short reply cannot use much memory. */
#ifndef SRL_TYPE_PARTS_H
#define SRL_TYPE_PARTS_H

#include "base/error.h"
#include "schema/type.h"

/* A part is an element, a key, a value or a field, at any depth. */
#define SRL_TYPE_PARTS_MAX 100000

/* Adds an empty child to a nested type, and counts it in `*part_count`. */
srload_status srl_type_add_child(srl_type *type, size_t *part_count, srl_type **child,
                                 srload_error **err);

/* Counts all the parts of a finished type in `*part_count`. */
srload_status srl_type_count_parts(const srl_type *type, size_t *part_count, srload_error **err);

#endif
