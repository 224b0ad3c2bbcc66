/* Describes the types of a table's columns and of their parts, as far as a reader must know them.
 */
#ifndef READERS_VALUE_TYPE_H
#define READERS_VALUE_TYPE_H

#include "readers/cell.h"

typedef enum value_shape {
    SHAPE_SCALAR, /* A JSON column counts as one, since its parts have no types. */
    SHAPE_ARRAY,
    SHAPE_MAP,
    SHAPE_STRUCT
} value_shape;

typedef struct value_type {
    srload_kind kind;
    value_shape shape;
    span name;                /* A column and a field of a STRUCT have one. A NUL follows it. */
    struct value_type *parts; /* These are an element, a key and a value, or the fields. */
    size_t part_count;
    bool has_integer; /* It or any of its parts is an integer. */
    cell_column cell;
} value_type;

/* Returns a STRUCT whose fields are the sink's columns. It must not outlive the sink. */
value_type value_type_of_table(const srload_sink *sink);
void value_type_clear(value_type *type);

/* Finds a STRUCT's field in any ASCII case, or returns NULL. Field `first` is tried first. */
value_type *value_type_field(const value_type *type, span name, size_t first);

#endif
