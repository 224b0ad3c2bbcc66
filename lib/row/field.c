/* Decides one field's check, and what it sends when it is absent or part of a delete. */
#include "row/layout.h"
#include "schema/sql.h"

static void find_readers(srl_field *field, const srl_layout *layout)
{
    if (layout->dialect.standard_json) {
        return; /* Only Stream Load reads a field as text first. */
    }
    const char *name = field->name.data;
    for (size_t i = 0; i < layout->mapping_count; i++) {
        const char *expression = layout->mappings[i].expression;
        field->feeds_expression |= srl_sql_refers_to(expression, name);
        field->feeds_bitmap |= srl_sql_is_call(expression, "to_bitmap", name);
    }

    /* A generated column cannot be listed, so where every column is, there is none. */
    const srl_schema *schema = &layout->schema;
    field->may_feed_generated =
        !schema->knows_generated && layout->names.count > 0 && layout->names.count < schema->count;
    field->feeds_generated = srl_schema_generates_from(schema, name);
}

static const char *plan_constant_default(srl_field *field, const srl_layout *layout)
{
    srl_cell cell;
    field->absent_value = srload_cstr(field->column->default_text);
    return field->check(field->type, &field->absent_value, &layout->rules, &cell, NULL) == SRLOAD_OK
               ? NULL
               : "its DEFAULT does not pass the column's own check";
}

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
    if (field->column->default_kind == SRL_DEFAULT_EXPRESSION) {
        field->absent_uuid = srl_uuid_form_of(field->absent_expression);
    }
    return NULL;
}

static const char *plan_omission(srl_field *field, const srl_layout *layout, srl_default_kind kind)
{
    if (field->is_key && kind != SRL_DEFAULT_CONSTANT) {
        return "it is a key";
    }
    if (kind == SRL_DEFAULT_CONSTANT && !layout->options.partial_update) {
        return plan_constant_default(field, layout);
    }
    if (kind == SRL_DEFAULT_EXPRESSION || kind == SRL_DEFAULT_AUTO_INCREMENT) {
        return "this destination does not compute its DEFAULT for single rows";
    }
    field->is_optional =
        kind == SRL_DEFAULT_BY_STORE || !field->refuses_null || layout->options.partial_update;
    field->is_optional &= !field->is_key;
    return NULL;
}

/* Returns why the field cannot be absent, or NULL. */
static const char *plan_absence(srl_field *field, const srl_layout *layout, bool is_computed)
{
    field->absent_value = srload_null();
    srl_default_kind kind = field->column != NULL ? field->column->default_kind : SRL_DEFAULT_NONE;
    if (layout->dialect.standard_json) {
        return plan_omission(field, layout, kind);
    }
    if (layout->options.partial_update) {
        return "a partial update would overwrite it";
    }
    if (is_computed && kind != SRL_DEFAULT_NONE) {
        return "its expression would take the place of its DEFAULT";
    }
    switch (kind) {
    case SRL_DEFAULT_NONE:
        return NULL;
    case SRL_DEFAULT_CONSTANT:
        /* The server takes spellings that the checks do not, such as 2020-1-1. */
        return plan_constant_default(field, layout) == NULL ? NULL : plan_expression_default(field);
    case SRL_DEFAULT_EXPRESSION:
        return plan_expression_default(field);
    case SRL_DEFAULT_AUTO_INCREMENT:
        return "AUTO_INCREMENT cannot be applied to single rows";
    default:
        return "its DEFAULT is not known";
    }
}

static srload_value filler_for(const srl_field *field)
{
    bool may_be_null = field->column == NULL || field->column->nullability == SRL_NULLABLE;
    if (may_be_null && !field->feeds_expression) {
        return srload_null();
    }
    switch (field->type->kind) {
    case SRL_ANY:
        return field->feeds_expression ? srload_int(0) : srload_null();
    case SRL_VARBINARY:
        return srload_cstr("");
    case SRL_DATE:
    case SRL_DATETIME:
        return srload_date(0);
    case SRL_ARRAY:
        return srload_cstr("[]");
    case SRL_JSON:
    case SRL_MAP:
    case SRL_STRUCT:
        return srload_cstr("{}");
    default:
        return srload_int(0);
    }
}

srload_status srl_field_init(srl_field *field, const srl_layout *layout, srload_error **err)
{
    static const srl_type any = {.kind = SRL_ANY};
    const srl_column *column = field->column;
    bool is_computed = column == NULL || srl_layout_expression(layout, column) != NULL;

    field->type = is_computed ? &any : &column->type;
    field->check = srl_check_for(field->type);
    field->is_key = column != NULL && column->is_key;
    field->refuses_null =
        !is_computed && (column->nullability == SRL_NOT_NULL ||
                         (column->is_key && (layout->schema.model == SRL_MODEL_PRIMARY ||
                                             layout->options.enable_upsert_delete)));
    find_readers(field, layout);
    field->absent_refusal = plan_absence(field, layout, is_computed);
    field->filler = filler_for(field);

    srl_buf sql = {0};
    srl_type_put_sql(&sql, field->type);
    field->type_sql = srl_buf_take(&sql);
    return field->type_sql != NULL ? SRLOAD_OK : srl_fail_nomem(err);
}
