/* Plans one field of a layout, and words the refusals of a missing value. */
#include "row/layout.h"
#include "schema/sql.h"

srload_status srl_field_init(srl_field *field, const srl_layout *layout, srload_error **err)
{
    const srl_column *column = field->column;
    field->is_computed = column == NULL || srl_layout_expression(layout, column) != NULL;
    field->type = field->is_computed ? &srl_any_type : &column->type;
    field->check = srl_check_for(field->type);
    field->is_key = column != NULL && column->is_key;
    field->refuses_null =
        !field->is_computed && (column->nullability == SRL_NOT_NULL ||
                                (column->is_key && (layout->schema.model == SRL_MODEL_PRIMARY ||
                                                    layout->options.enable_upsert_delete)));
    for (size_t i = 0; i < layout->mapping_count; i++) {
        field->feeds_expression |=
            srl_sql_refers_to(layout->mappings[i].expression, field->name.data);
    }
    field->absent_value = srload_null();
    field->absent_refusal = layout->dialect->plan_absence(field, layout);

    srl_buf sql = {0};
    srl_type_put_sql(&sql, field->type);
    field->type_sql = srl_buf_take(&sql);
    return field->type_sql != NULL ? SRLOAD_OK : srl_fail_nomem(err);
}

srload_status srl_field_refuse_null(const srl_field *field, srload_error **err)
{
    bool is_counted = field->column->default_kind == SRL_DEFAULT_AUTO_INCREMENT;
    return srl_refuse(err, "not_null", "it is NOT NULL, so it needs a value%s",
                      is_counted ? "; for AUTO_INCREMENT, leave it out of the option columns" : "");
}

srload_status srl_field_refuse_absent(const srl_field *field, srload_error **err)
{
    return srl_refuse(err, "absent",
                      "it has no value, and %s; give one, or leave the column out "
                      "of the option columns",
                      field->absent_refusal);
}

srload_status srl_refuse_absent_key(srload_error **err)
{
    return srl_refuse(err, "absent", "a delete needs every key");
}
