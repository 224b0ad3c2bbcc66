#include "row/dialect.h"

#include "row/layout.h"

const char *srl_plan_constant_default(srl_field *field, const srl_layout *layout)
{
    srl_cell cell;
    field->absent_value = srload_cstr(field->column->default_text);
    return field->check(field->type, &field->absent_value, &layout->rules, &cell, NULL) == SRLOAD_OK
               ? NULL
               : "its DEFAULT does not pass the column's own check";
}

static const char *plan_omission(srl_field *field, const srl_layout *layout)
{
    srl_default_kind kind = field->column != NULL ? field->column->default_kind : SRL_DEFAULT_NONE;
    if (field->is_key && kind != SRL_DEFAULT_CONSTANT) {
        return "it is a key";
    }
    if (kind == SRL_DEFAULT_CONSTANT && !layout->options.partial_update) {
        return srl_plan_constant_default(field, layout);
    }
    if (kind == SRL_DEFAULT_EXPRESSION || kind == SRL_DEFAULT_AUTO_INCREMENT) {
        return "this destination does not compute its DEFAULT for single rows";
    }
    field->is_optional =
        kind == SRL_DEFAULT_BY_STORE || !field->refuses_null || layout->options.partial_update;
    field->is_optional &= !field->is_key;
    return NULL;
}

static const char *check_column(const srl_layout *layout, const srl_schema *table,
                                const srl_column *column)
{
    (void)table;
    return srl_type_is_sketch(&column->type) &&
                   srl_index_find(&layout->index, srl_span_of(column->name), &(size_t){0})
               ? "BITMAP and HLL are filled by an expression, which this destination does not take"
               : NULL;
}

const srl_dialect srl_standard_dialect = {
    .keeps_instants = true,
    .passes_unknown_fields = true,
    .has_unlimited_strings = true,
    .plan_absence = plan_omission,
    .check_column = check_column,
};

const srl_dialect srl_rechecking_dialect = {
    .keeps_instants = true,
    .passes_unknown_fields = true,
    .has_unlimited_strings = true,
    .rechecks_nested_limits = true,
    .plan_absence = plan_omission,
    .check_column = check_column,
};
