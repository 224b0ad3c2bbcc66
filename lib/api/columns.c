/* The public calls that describe a sink's columns, as they were at open. They need no lock. */
#include "api/sink.h"

size_t srload_sink_column_count(const srload_sink *sink)
{
    return sink != NULL ? sink->shapes.first->layout.count : 0;
}

const char *srload_sink_column_name(const srload_sink *sink, size_t index)
{
    return index < srload_sink_column_count(sink)
               ? sink->shapes.first->layout.fields[index].name.data
               : NULL;
}

const char *srload_sink_column_type(const srload_sink *sink, size_t index)
{
    return index < srload_sink_column_count(sink)
               ? sink->shapes.first->layout.fields[index].type_sql
               : NULL;
}

static srload_kind value_kind_of(srl_type_kind kind)
{
    switch (kind) {
    case SRL_BOOLEAN:
        return SRLOAD_KIND_BOOL;
    case SRL_TINYINT:
    case SRL_SMALLINT:
    case SRL_INT:
    case SRL_BIGINT:
    case SRL_LARGEINT:
        return SRLOAD_KIND_INT;
    case SRL_FLOAT:
    case SRL_DOUBLE:
        return SRLOAD_KIND_DOUBLE;
    case SRL_DECIMAL:
        return SRLOAD_KIND_DECIMAL;
    case SRL_CHAR:
    case SRL_VARCHAR:
        return SRLOAD_KIND_TEXT;
    case SRL_VARBINARY:
        return SRLOAD_KIND_BYTES;
    case SRL_DATE:
        return SRLOAD_KIND_DATE;
    case SRL_DATETIME:
        return SRLOAD_KIND_DATETIME;
    case SRL_JSON:
    case SRL_ARRAY:
    case SRL_MAP:
    case SRL_STRUCT:
        return SRLOAD_KIND_JSON;
    case SRL_ANY:
    case SRL_BITMAP: /* These two are filled by an expression, so a row sees them as ANY. */
    case SRL_HLL:
    case SRL_TYPE_KIND_COUNT:
        break;
    }
    return SRLOAD_KIND_ABSENT;
}

srload_kind srload_sink_column_kind(const srload_sink *sink, size_t index)
{
    return index < srload_sink_column_count(sink)
               ? value_kind_of(sink->shapes.first->layout.fields[index].type->kind)
               : 0;
}

srload_kind srload_sink_part_kind(const srload_sink *sink, const size_t *path, size_t depth,
                                  const char **name)
{
    const srl_type *type = path != NULL && depth > 0 && path[0] < srload_sink_column_count(sink)
                               ? sink->shapes.first->layout.fields[path[0]].type
                               : NULL;
    for (size_t i = 1; type != NULL && i < depth; i++) {
        type = path[i] < type->child_count ? &type->children[path[i]] : NULL;
    }
    if (name != NULL) {
        *name = type == NULL ? NULL
                : depth == 1 ? srload_sink_column_name(sink, path[0])
                             : type->field_name;
    }
    return type != NULL ? value_kind_of(type->kind) : 0;
}
