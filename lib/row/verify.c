#include "row/verify.h"

#include "base/text/text.h"
#include "row/unchecked.h"
#include "row/widening.h"

static srload_status refuse(const char *cause, const char *column, const char *problem,
                            srload_error **err)
{
    srl_error_give(err, srl_error_new(cause, "%s", problem));
    srl_error_blame(err, column);
    return SRLOAD_ERR_USAGE;
}

static bool is_computed(const srl_layout *layout, const char *name)
{
    return srl_layout_expression(layout, srl_schema_find(&layout->schema, name)) != NULL;
}

/* Returns what is wrong with the way the sink fills this column of the table, or NULL. */
static const char *problem_with(const srl_layout *layout, const srl_schema *table,
                                const srl_column *column)
{
    size_t place;
    bool is_listed = srl_index_find(&layout->index, srl_span_of(column->name), &place);
    bool is_partial = layout->options.partial_update;

    const char *problem = layout->dialect->check_column != NULL
                              ? layout->dialect->check_column(layout, table, column)
                              : NULL;
    if (problem != NULL || is_listed || is_computed(layout, column->name) ||
        column->generated_from != NULL) {
        return problem;
    }
    if (column->is_key && (is_partial || layout->options.enable_upsert_delete)) {
        return "updates and deletes need every key; add it to the option columns";
    }
    if (!is_partial && column->nullability == SRL_NOT_NULL &&
        column->default_kind == SRL_DEFAULT_NONE && table->knows_generated) {
        return "it is NOT NULL and has no DEFAULT; add it to the option columns";
    }
    return NULL;
}

srload_status srl_layout_check_table(const srl_layout *layout, const srl_schema *table,
                                     srload_error **err)
{
    const srl_row_options *options = &layout->options;
    const char *key_option = options->enable_upsert_delete    ? "enable_upsert_delete"
                             : options->partial_update        ? "partial_update"
                             : layout->version_column != NULL ? "merge_condition"
                                                              : NULL;
    if (key_option != NULL && table->model != SRL_MODEL_PRIMARY &&
        table->model != SRL_MODEL_UNKNOWN) {
        return srl_bad_option(err, "%s needs a primary-key table, and this is not one", key_option);
    }
    for (size_t i = 0; i < table->count; i++) {
        const char *problem = problem_with(layout, table, &table->columns[i]);
        if (problem != NULL) {
            return refuse("bad_option", table->columns[i].name, problem, err);
        }
    }
    return SRLOAD_OK;
}

static srload_status refuse_type(const srl_column *declared, const srl_column *real,
                                 srload_error **err)
{
    srl_buf problem = {0};
    srl_buf_put_text(&problem, "the option schema says ");
    srl_type_put_sql(&problem, &declared->type);
    srl_buf_put_text(&problem, ", but the table has ");
    srl_type_put_sql(&problem, &real->type);
    srload_status status = refuse("schema_mismatch", declared->name, srl_buf_text(&problem), err);
    srl_buf_free(&problem);
    return status;
}

static srload_status verify_column(const srl_layout *layout, const srl_column *declared,
                                   const srl_schema *table, srload_error **err)
{
    const srl_column *real = srl_schema_find(table, declared->name);
    const char *problem = NULL;
    if (real == NULL) {
        problem = "the option schema has it, but the table does not";
    } else if (real->generated_from != NULL) {
        problem =
            "the table generates it; leave it out of the option schema, or declare it with AS";
    } else if (srl_check_is_void(layout, &declared->type, real)) {
        return srl_refuse_unchecked(real, err);
    } else if (declared->type.kind == SRL_JSON && real->type.kind == SRL_JSON &&
               real->type.child_count > 0) {
        problem = "the option schema cannot tell the types of its paths; leave that option unset";
    } else if (!srl_type_widens_to(&declared->type, &real->type, layout->dialect)) {
        return refuse_type(declared, real, err);
    } else if (!layout->dialect->rechecks_nested_limits && srl_type_is_nested(&real->type) &&
               srl_type_narrows(&real->type, &declared->type)) {
        problem = "the option schema cannot tell the limits of its parts; leave that option unset";
    } else if (layout->key_count > 0 && table->model != SRL_MODEL_UNKNOWN &&
               declared->is_key != real->is_key) {
        problem = "the option primary_key and the table disagree on whether it is a key";
    } else if (layout->options.partial_update && strcmp(declared->name, real->name) != 0) {
        problem = "the table spells it in another case, which a partial update may not match";
    }
    return problem != NULL ? refuse("schema_mismatch", declared->name, problem, err) : SRLOAD_OK;
}

srload_status srl_layout_verify(const srl_layout *layout, const srl_schema *table,
                                srload_error **err)
{
    if (table->takes_other_fields) {
        return SRLOAD_OK;
    }
    for (size_t i = 0; i < layout->count; i++) {
        if (layout->fields[i].column != NULL) {
            SRL_TRY(verify_column(layout, layout->fields[i].column, table, err));
        }
    }
    for (size_t i = 0; i < layout->mapping_count; i++) {
        SRL_TRY(verify_column(layout, layout->mappings[i].column, table, err));
    }
    return srl_layout_check_table(layout, table, err);
}

/* Constants are compared as values, so "1.5" and "1.50" are the same DEFAULT. */
static bool is_same_constant(const srl_layout *layout, const srl_field *field, const char *text)
{
    srload_value real = srload_cstr(text);
    srl_cell ours;
    srl_cell theirs;
    if (strcmp(text, field->column->default_text) == 0) {
        return true;
    }
    return field->check(field->type, &field->absent_value, &layout->rules, &ours, NULL) ==
               SRLOAD_OK &&
           field->check(field->type, &real, &layout->rules, &theirs, NULL) == SRLOAD_OK &&
           srl_span_equals(srl_cell_spell(&ours), srl_cell_spell(&theirs));
}

static bool has_same_default(const srl_layout *layout, const srl_field *field,
                             const srl_column *real)
{
    if (real->default_kind != field->column->default_kind) {
        return real->default_kind == SRL_DEFAULT_UNKNOWN ||
               real->default_kind == SRL_DEFAULT_BY_STORE;
    }
    return real->default_kind == SRL_DEFAULT_CONSTANT
               ? is_same_constant(layout, field, real->default_text)
               : real->default_kind != SRL_DEFAULT_EXPRESSION ||
                     srl_text_is_nocase(real->default_text, field->column->default_text);
}

srload_status srl_layout_verify_defaults(const srl_layout *layout, const srl_schema *table,
                                         srload_error **err)
{
    for (size_t i = 0; i < layout->count; i++) {
        const srl_field *field = &layout->fields[i];
        const srl_column *real = srl_schema_find(table, field->name.data);
        if (field->column != NULL && real != NULL && field->absent_refusal == NULL &&
            !has_same_default(layout, field, real)) {
            return refuse("schema_mismatch", real->name,
                          "the option schema and the table disagree on its DEFAULT, and the load "
                          "has absent values; they come back as the option would fill them",
                          err);
        }
    }
    return SRLOAD_OK;
}

static void warn_of_loose(const srl_field *field, const srl_column *real, srload_error **warnings)
{
    const char *lack = real->nullability == SRL_NOT_NULL && !field->refuses_null ? "NOT NULL"
                       : real->type.length != 0 && field->type->length == 0      ? "length"
                                                                                 : NULL;
    if (lack != NULL) {
        srl_warn(
            warnings,
            srl_error_new(
                "unchecked",
                "the option schema lacks the table's %s for `%s`, so only the server checks that",
                lack, real->name));
    }
}

void srl_layout_warn_of_table(const srl_layout *layout, const srl_schema *table,
                              srload_error **warnings)
{
    for (size_t i = 0; i < layout->count; i++) {
        const srl_column *real = srl_schema_find(table, layout->fields[i].name.data);
        if (real != NULL && layout->fields[i].type->kind != SRL_ANY) {
            warn_of_loose(&layout->fields[i], real, warnings);
        }
    }
    if (layout->dialect->warn_of_table != NULL) {
        layout->dialect->warn_of_table(layout, table, warnings);
    }
}
