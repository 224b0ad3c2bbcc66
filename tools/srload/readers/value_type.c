#include "readers/value_type.h"

#include <stdlib.h>

#include "cli/message.h"

enum {
    PATH_MAX_DEPTH = 64 /* The library lets types nest half as deeply. */
};

/* Reads the parts of the type that the first `depth` indexes of `path` lead to. */
static void read_parts(value_type *type, const srload_sink *sink, size_t *path, size_t depth)
{
    path[depth] = 0;
    while (srload_sink_part_kind(sink, path, depth + 1, NULL) != 0) {
        path[depth]++;
    }
    type->part_count = path[depth];
    if (type->part_count == 0) {
        return;
    }
    type->parts = check_alloc(calloc(type->part_count, sizeof *type->parts));
    for (path[depth] = 0; path[depth] < type->part_count; path[depth]++) {
        value_type *part = &type->parts[path[depth]];
        const char *name;
        part->kind = srload_sink_part_kind(sink, path, depth + 1, &name);
        part->name = span_of(name != NULL ? name : "");
        part->has_integer = part->kind == SRLOAD_KIND_INT;
        part->cell = cell_column_of(part->kind);
        type->shape = name != NULL ? SHAPE_STRUCT : type->part_count == 1 ? SHAPE_ARRAY : SHAPE_MAP;
        read_parts(part, sink, path, depth + 1);
        type->has_integer |= part->has_integer;
    }
}

value_type value_type_of_table(const srload_sink *sink)
{
    value_type table = {.kind = SRLOAD_KIND_JSON, .shape = SHAPE_STRUCT, .name = {"", 0}};
    size_t path[PATH_MAX_DEPTH];
    read_parts(&table, sink, path, 0);
    return table;
}

void value_type_clear(value_type *type)
{
    for (size_t i = 0; i < type->part_count; i++) {
        value_type_clear(&type->parts[i]);
    }
    free(type->parts);
}

value_type *value_type_field(const value_type *type, span name, size_t first)
{
    if (first < type->part_count && span_equals(name, type->parts[first].name)) {
        return &type->parts[first];
    }
    for (size_t i = 0; i < type->part_count; i++) {
        span field = type->parts[i].name;
        if (field.size == name.size && strncasecmp(field.data, name.data, name.size) == 0) {
            return &type->parts[i];
        }
    }
    return NULL;
}
