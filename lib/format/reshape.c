/* A shape for a table that has changed since the sink was opened. */
#include "base/alloc.h"
#include "format/shape.h"
#include "schema/schema_json.h"

/* Whether a column is new, and can be given a value without an expression. */
static bool is_gained(const srl_layout *first, const srl_column *column)
{
    return first->names.count == 0 && srl_schema_find(&first->schema, column->name) == NULL &&
           column->generated_from == NULL && column->type.kind < SRL_BITMAP;
}

/* Returns how many are gained. */
static size_t put_columns(srl_buf *out, const srl_layout *first, const srl_schema *gains)
{
    size_t count = 0;
    for (size_t i = 0; i < first->count; i++) {
        srl_buf_printf(out, "%s`%s`", i > 0 ? "," : "", first->fields[i].name.data);
    }
    for (size_t i = 0; gains != NULL && i < gains->count; i++) {
        if (is_gained(first, &gains->columns[i])) {
            srl_buf_printf(out, "%s`%s`", out->size > 0 ? "," : "", gains->columns[i].name);
            count++;
        }
    }
    return count;
}

/* A dropped column keeps its place in a row, where it now needs no value. */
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

static srload_status build(const srl_shape *first, const srl_schema *table, const char *columns,
                           srload_config *config, srl_shape **out, srload_error **err)
{
    SRL_TRY(srl_config_copy(config, &first->config, err));
    SRL_TRY(srl_config_put(config, "columns", columns, err));
    SRL_TRY(srl_shape_new(first->row_format, config, out, err));
    (*out)->format.destination = first->format.destination;
    SRL_TRY(srl_schema_copy(&(*out)->layout.schema, table, err));
    SRL_TRY(keep_dropped(&(*out)->layout.schema, &first->layout, err));
    srload_error *warnings = NULL;
    srload_status status = srl_shape_build(*out, first->format.row_max_bytes, &warnings, err);
    srload_error_free(warnings);
    return status;
}

srload_status srl_shape_follow(const srl_shape *first, const srl_schema *table, bool adds_columns,
                               srl_shape **out, srload_error **err)
{
    *out = NULL;
    srl_buf columns = {0};
    srload_config config = {0};
    size_t gained_count = put_columns(&columns, &first->layout, adds_columns ? table : NULL);
    const char *names = srl_buf_text(&columns);
    srload_status status = columns.failed ? srl_fail_nomem(err) : SRLOAD_OK;
    if (status == SRLOAD_OK && (adds_columns ? gained_count : first->layout.count) > 0) {
        status = build(first, table, names, &config, out, err);
    }
    srl_config_clear(&config);
    srl_buf_free(&columns);
    return status;
}
