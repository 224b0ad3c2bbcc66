/* The public calls that describe a sink's columns, as they were at open or have been inferred. */
#include "api/sink.h"

typedef struct column {
    const char *name, *type_sql;
    const srl_type *type;
} column;

/* The columns of a sink that infers may grow meanwhile, but a name or a settled type never moves.
 */
static size_t find_inferred(const srload_sink *sink, size_t index, column *found)
{
    srload_sink *shared = (srload_sink *)sink;
    if (srl_sink_check_owner(sink, NULL) != SRLOAD_OK) {
        return 0;
    }
    srl_monitor_lock(&shared->monitor);
    const srl_inference *inference = sink->inference;
    size_t count = inference->count;
    if (index < count) {
        const srl_inferred_column *each = &inference->columns[index];
        *found = inference->is_settled ? (column){each->name, each->type_sql, &each->type}
                                       : (column){each->name, "ANY", &srl_any_type};
    }
    srl_monitor_unlock(&shared->monitor);
    return count;
}

size_t srload_sink_column_count(const srload_sink *sink)
{
    return srl_sink_infers(sink) ? find_inferred(sink, SIZE_MAX, &(column){0})
           : sink != NULL        ? sink->shapes.first->layout.count
                                 : 0;
}

/* Past the last column, every member is NULL. */
static column column_at(const srload_sink *sink, size_t index)
{
    column found = {0};
    if (srl_sink_infers(sink)) {
        find_inferred(sink, index, &found);
    } else if (index < srload_sink_column_count(sink)) {
        const srl_field *field = &sink->shapes.first->layout.fields[index];
        found = (column){field->name.data, field->type_sql, field->type};
    }
    return found;
}

const char *srload_sink_column_name(const srload_sink *sink, size_t index)
{
    return column_at(sink, index).name;
}

const char *srload_sink_column_type(const srload_sink *sink, size_t index)
{
    return column_at(sink, index).type_sql;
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
    const srl_type *type = column_at(sink, index).type;
    return type != NULL ? value_kind_of(type->kind) : 0;
}

srload_kind srload_sink_part_kind(const srload_sink *sink, const size_t *path, size_t depth,
                                  const char **name)
{
    const srl_type *type = path != NULL && depth > 0 ? column_at(sink, path[0]).type : NULL;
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
