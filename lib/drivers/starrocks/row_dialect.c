/*
 * These are Stream Load's rules for laying out rows. A load names the same columns for all its
 * rows, so a row cannot leave a value out. An absent value is replaced instead, or refused.
 */
#include "base/alloc.h"
#include "base/text/text.h"
#include "drivers/starrocks/row_format.h"
#include "schema/sql.h"

/* The server chooses between the value and the expression as text, which not all types survive. */
static const char *plan_expression_default(srl_field *field)
{
    srl_type_kind kind = field->type->kind;
    if (kind != SRL_DATETIME && kind != SRL_DATE && kind != SRL_VARCHAR && kind != SRL_CHAR &&
        kind != SRL_LARGEINT) {
        return "its DEFAULT cannot be applied to single rows";
    }
    if (field->feeds_expression) {
        return "an expression reads it, and would not see its DEFAULT";
    }
    field->absent_expression = field->column->default_text;
    return NULL;
}

static const char *plan_absence(srl_field *field, const srl_layout *layout)
{
    srl_default_kind kind = field->column != NULL ? field->column->default_kind : SRL_DEFAULT_NONE;
    if (layout->options.partial_update) {
        return "a partial update would overwrite it";
    }
    if (field->is_computed && kind != SRL_DEFAULT_NONE) {
        return "its expression would take the place of its DEFAULT";
    }
    switch (kind) {
    case SRL_DEFAULT_NONE:
        return NULL;
    case SRL_DEFAULT_CONSTANT:
        /* The server takes spellings that the checks do not, such as 2020-1-1. */
        return srl_plan_constant_default(field, layout) == NULL ? NULL
                                                                : plan_expression_default(field);
    case SRL_DEFAULT_EXPRESSION:
        return plan_expression_default(field);
    case SRL_DEFAULT_AUTO_INCREMENT:
        return "AUTO_INCREMENT cannot be applied to single rows";
    default:
        return "its DEFAULT is not known";
    }
}

/* Whether the expression fills a BITMAP or HLL in a usual way, which cannot fail in silence. */
static bool is_sketch_call(const char *expression, srl_span *input)
{
    static const char *const functions[] = {"to_bitmap", "bitmap_hash", "bitmap_empty", "hll_hash",
                                            "hll_empty"};
    for (size_t i = 0; i < SRL_COUNT(functions); i++) {
        if (srl_sql_read_call(expression, functions[i], input)) {
            return true;
        }
    }
    return false;
}

static srload_status check_mapping(const srl_layout *layout, const srl_mapping *mapping,
                                   srload_error **warnings, srload_error **err)
{
    const char *name = mapping->column->name;
    srl_span input;
    size_t place;
    if (!is_sketch_call(mapping->expression, &input)) {
        srl_warn(warnings, srl_error_new("unchecked",
                                         "the result of expression.%s goes unchecked: where it "
                                         "fails, the server stores NULL",
                                         name));
    } else if (input.size > 0 && !srl_is_digit(input.data[0]) &&
               !srl_index_find(&layout->index, input, &place)) {
        return srl_bad_option(
            err, "expression.%s reads `%s`, which no row has; add it to the option columns", name,
            srl_excerpt_of(input).text);
    }
    return SRLOAD_OK;
}

static const char *problem_with_version_column(const srl_layout *layout)
{
    const srl_column *column = layout->version_column;
    size_t place;
    if (column->is_key || srl_type_has_length(&column->type) || column->type.kind >= SRL_JSON) {
        return "merge_condition needs a number, date or time that is not a key";
    }
    if (!srl_index_find(&layout->index, srl_span_of(column->name), &place) &&
        srl_layout_expression(layout, column) == NULL && layout->options.partial_update) {
        return "merge_condition compares it; add it to the option columns";
    }
    return NULL;
}

static const char *check_column(const srl_layout *layout, const srl_schema *table,
                                const srl_column *column)
{
    const srl_column *known = srl_schema_find(&layout->schema, column->name);
    bool is_computed =
        srl_layout_expression(layout, known) != NULL || column->generated_from != NULL;
    bool needs_value = srl_index_find(&layout->index, srl_span_of(column->name), &(size_t){0}) ||
                       (!layout->options.partial_update && table->model == SRL_MODEL_MERGING);
    if (srl_type_is_sketch(&column->type) && needs_value && !is_computed) {
        return "BITMAP and HLL are filled by an expression; set the option expression.NAME, such "
               "as to_bitmap(NAME), hll_hash(NAME) or hll_empty()";
    }
    return known != NULL && known == layout->version_column ? problem_with_version_column(layout)
                                                            : NULL;
}

/* NaN and infinity do not survive the cast that the server makes for a generated column. */
static void warn_of_table(const srl_layout *layout, const srl_schema *table,
                          srload_error **warnings)
{
    for (size_t i = 0; i < table->count; i++) {
        const srl_column *real = &table->columns[i];
        for (size_t j = 0; real->generated_from != NULL && j < layout->count; j++) {
            const srl_field *field = &layout->fields[j];
            srl_type_kind kind = field->type->kind;
            if ((kind == SRL_FLOAT || kind == SRL_DOUBLE) &&
                !srl_schema_generates_from(&layout->schema, field->name.data) &&
                srl_sql_refers_to(real->generated_from, field->name.data)) {
                srl_warn(warnings,
                         srl_error_new("unchecked",
                                       "the generated column `%s` reads `%s`, which makes the "
                                       "server cast it; add the former to the option schema",
                                       real->name, field->name.data));
            }
        }
    }
}

const srl_dialect srl_stream_load_dialect = {
    .parses_by_column_type = true,
    .has_untold_types = true, /* The server would make NULL of a part that does not fit. */
    .lacks_json_null = true,
    .writes_bytes_as_hex = true,
    .rechecks_nested_limits = true,
    .plan_absence = plan_absence,
    .check_column = check_column,
    .check_mapping = check_mapping,
    .warn_of_table = warn_of_table,
};
