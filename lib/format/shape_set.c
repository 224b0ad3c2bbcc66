#include "format/shape_set.h"

#include "schema/schema_json.h"

/* Whether a column is new, and can be given a value without an expression. */
static bool is_gained(const srl_layout *first, const srl_column *column)
{
    return first->names.count == 0 && srl_schema_find(&first->schema, column->name) == NULL &&
           column->generated_from == NULL && !srl_type_is_sketch(&column->type);
}

static bool has_gained_columns(const srl_layout *first, const srl_schema *table)
{
    for (size_t i = 0; i < table->count; i++) {
        if (is_gained(first, &table->columns[i])) {
            return true;
        }
    }
    return false;
}

/* Lists the fields of the first layout in their order, and then any that the table has gained. */
static srload_status list_fields(const srl_layout *first, const srl_schema *table,
                                 bool adds_columns, srl_names *names, srload_error **err)
{
    for (size_t i = 0; i < first->count; i++) {
        SRL_TRY(srl_names_add(names, first->fields[i].name, err));
    }
    for (size_t i = 0; adds_columns && i < table->count; i++) {
        if (is_gained(first, &table->columns[i])) {
            SRL_TRY(srl_names_add(names, srl_span_of(table->columns[i].name), err));
        }
    }
    return SRLOAD_OK;
}

/* A dropped column keeps its position in a row, where it now needs no value. */
static srload_status keep_dropped(srl_schema *schema, const srl_layout *first, srload_error **err)
{
    for (size_t i = 0; i < first->count; i++) {
        const srl_field *field = &first->fields[i];
        srl_column *column;
        if (field->column != NULL && srl_schema_find(schema, field->name.data) == NULL) {
            SRL_TRY(srl_schema_add(schema, field->name, &column, err));
            column->nullability = SRL_NULLABLE;
            column->default_kind = SRL_DEFAULT_NONE;
            SRL_TRY(srl_type_parse(field->type_sql, &column->type, err));
        }
    }
    return SRLOAD_OK;
}

static void release_twins(srl_twins *twins)
{
    srl_shape_release(twins->compact);
    srl_shape_release(twins->full);
    *twins = (srl_twins){0};
}

/* Makes a shape with the options of the first, for the table as it is now. */
static srload_status build(const srl_shape *first, const srl_schema *table, bool adds_columns,
                           srl_twins *out, srload_error **err)
{
    SRL_TRY(srl_shape_new(first->row_format, &first->config, &out->full, err));
    srl_shape *shape = out->full;
    shape->format.destination = first->format.destination;
    SRL_TRY(srl_layout_add_keys(&shape->layout, &first->layout.keys, err));
    shape->layout.has_exact_names = first->layout.has_exact_names;
    shape->has_derived_names = true;
    srl_names_free(&shape->layout.names);
    SRL_TRY(list_fields(&first->layout, table, adds_columns, &shape->layout.names, err));
    SRL_TRY(srl_schema_copy(&shape->layout.schema, table, err));
    SRL_TRY(keep_dropped(&shape->layout.schema, &first->layout, err));
    srload_error *warnings = NULL;
    srload_status status = srl_shape_build(shape, first->format.row_max_bytes, &warnings, err);
    srload_error_free(warnings);
    return status == SRLOAD_OK ? srl_shape_new_compact(shape, &out->compact, err) : status;
}

static srload_status build_or_warn(const srl_shape *first, const srl_schema *table,
                                   bool adds_columns, srl_twins *out, srload_error **warnings)
{
    if (adds_columns ? !has_gained_columns(&first->layout, table) : first->layout.count == 0) {
        return SRLOAD_OK;
    }
    srload_error *problem = NULL;
    srload_status status = build(first, table, adds_columns, out, &problem);
    if (status != SRLOAD_OK) {
        srl_error_prefix(&problem, "the sink cannot follow the table's change");
        srl_warn(warnings, problem);
        release_twins(out);
    }
    return status;
}

srload_status srl_new_shapes_build(const srl_shape *first, const srl_schema *table,
                                   srl_new_shapes *out, srload_error **warnings, srload_error **err)
{
    *out = (srl_new_shapes){0};
    if (build_or_warn(first, table, false, &out->current, warnings) == SRLOAD_ERR_NOMEM ||
        build_or_warn(first, table, true, &out->wide, warnings) == SRLOAD_ERR_NOMEM) {
        release_twins(&out->current);
        return srl_fail_nomem(err);
    }
    return SRLOAD_OK;
}

static void choose_shapes(srl_shape_set *set)
{
    const srl_twins *current = &set->held.current;
    const srl_twins *wide = &set->held.wide;
    bool is_compact = !set->avoids_compact && current->compact != NULL &&
                      (wide->full == NULL || wide->compact != NULL);
    set->current = is_compact ? current->compact : current->full;
    set->wide = is_compact ? wide->compact : wide->full;
    set->version++;
}

srload_status srl_shape_set_start(srl_shape_set *set, srload_error **err)
{
    set->held.current.full = srl_shape_hold(set->first);
    SRL_TRY(srl_shape_new_compact(set->first, &set->held.current.compact, err));
    choose_shapes(set);
    return SRLOAD_OK;
}

void srl_shape_set_replace(srl_shape_set *set, srl_new_shapes shapes)
{
    if (shapes.current.full != NULL || shapes.wide.full != NULL || set->wide != NULL) {
        srl_buf_free(&set->cdc_history); /* It described the fields of the old widest shape. */
    }
    if (shapes.current.full != NULL) {
        release_twins(&set->held.current);
        set->held.current = shapes.current;
    }
    release_twins(&set->held.wide);
    set->held.wide = shapes.wide;
    set->pads_rows = false;
    choose_shapes(set);
}

void srl_shape_set_avoid_compact(srl_shape_set *set, bool avoids_compact)
{
    set->avoids_compact = avoids_compact;
    choose_shapes(set);
}

void srl_shape_set_free(srl_shape_set *set)
{
    release_twins(&set->held.wide);
    release_twins(&set->held.current);
    srl_shape_release(set->first);
    srl_buf_free(&set->cdc_history);
}
