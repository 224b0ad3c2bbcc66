#include "drivers/starrocks/schema_reply.h"

#include "base/alloc.h"
#include "base/text/text.h"
#include "schema/type_parts.h"

#include <stdlib.h>

/* The v1 endpoint gives its numbers as strings. */
static int64_t number_member(const json_t *object, const char *key)
{
    const json_t *member = json_object_get(object, key);
    return json_is_string(member) ? strtoll(json_string_value(member), NULL, 10)
                                  : json_integer_value(member);
}

/* A type that makes no sense is left unknown. The column then goes unchecked, with a warning. */
static void read_scalar_type(const char *name, const json_t *sizes, srl_type *type)
{
    type->kind = srl_type_kind_named(srl_span_of(name));
    int64_t length = number_member(sizes, "columnSize");
    int64_t precision = number_member(sizes, "precision");
    int64_t scale = number_member(sizes, "scale");
    if (srl_type_has_length(type) && length > 0 && length <= INT32_MAX) {
        type->length = (uint32_t)length;
    } else if (type->kind == SRL_DECIMAL && precision >= 1 && precision <= SRL_DECIMAL_DIGITS_MAX &&
               scale >= 0 && scale <= precision) {
        type->precision = (int)precision;
        type->scale = (int)scale;
    } else if (type->kind == SRL_DECIMAL || srl_type_is_nested(type)) {
        type->kind = SRL_ANY;
    }
}

typedef struct type_reader {
    size_t part_count;
    srload_error **err;
} type_reader;

static srload_status read_v2_type(type_reader *self, const json_t *view, srl_type *type, int depth);

static srload_status add_child(type_reader *self, srl_type *type, const json_t *view,
                               const char *field_name, int depth)
{
    srl_type *child;
    SRL_TRY(srl_type_add_child(type, &self->part_count, &child, self->err));
    if (field_name != NULL && (child->field_name = srl_strdup(field_name)) == NULL) {
        return srl_fail_nomem(self->err);
    }
    return read_v2_type(self, view, child, depth + 1);
}

static srload_status read_v2_type(type_reader *self, const json_t *view, srl_type *type, int depth)
{
    const char *name = srl_json_member(view, "name");
    const json_t *fields = json_object_get(view, "fields");
    type->kind = depth < SRL_TYPE_DEPTH_MAX ? srl_type_kind_named(srl_span_of(name)) : SRL_ANY;
    if (type->kind == SRL_ARRAY) {
        return add_child(self, type, json_object_get(view, "itemType"), NULL, depth);
    }
    if (type->kind == SRL_MAP) {
        SRL_TRY(add_child(self, type, json_object_get(view, "keyType"), NULL, depth));
        return add_child(self, type, json_object_get(view, "valueType"), NULL, depth);
    }
    if (type->kind != SRL_STRUCT || json_array_size(fields) == 0) {
        read_scalar_type(name, view, type);
        return SRLOAD_OK;
    }
    for (size_t i = 0; i < json_array_size(fields); i++) {
        const json_t *field = json_array_get(fields, i);
        SRL_TRY(add_child(self, type, json_object_get(field, "type"),
                          srl_json_member(field, "name"), depth));
    }
    return SRLOAD_OK;
}

static srload_status read_v2_default(const json_t *view, srl_column *column, srload_error **err)
{
    const char *expression = srl_json_member(view, "defaultExpr");
    const char *constant = json_string_value(json_object_get(view, "defaultValue"));
    const char *kind = srl_json_member(view, "defaultValueType");
    if (json_is_true(json_object_get(view, "isAutoIncrement"))) {
        column->default_kind = SRL_DEFAULT_AUTO_INCREMENT;
    } else if (expression[0] != '\0') {
        return srl_column_set_default(column, SRL_DEFAULT_EXPRESSION, expression, err);
    } else if (constant != NULL) {
        return srl_column_set_default(column, SRL_DEFAULT_CONSTANT, constant, err);
    } else if (kind[0] == '\0' || strcmp(kind, "NULL") == 0) {
        column->default_kind = SRL_DEFAULT_NONE;
    }
    return SRLOAD_OK;
}

/* The server calls the models DUP_KEYS, PRIMARY_KEYS and so on. */
static srl_table_model model_named(const char *name)
{
    return srl_text_starts_nocase(name, "DUP")   ? SRL_MODEL_DUPLICATE
           : srl_text_starts_nocase(name, "PRI") ? SRL_MODEL_PRIMARY
           : srl_text_starts_nocase(name, "UNI") || srl_text_starts_nocase(name, "AGG")
               ? SRL_MODEL_MERGING
               : SRL_MODEL_UNKNOWN;
}

/* The server adds a generated column for each partition expression, and does not say so. */
static srload_status add_column(srl_schema *schema, const char *name, srl_column **column,
                                srload_error **err)
{
    SRL_TRY(srl_schema_add(schema, srl_span_of(name), column, err));
    if (!srl_text_starts_nocase(name, "__generated_partition_column_")) {
        return SRLOAD_OK;
    }
    (*column)->generated_from = srl_strdup("");
    return (*column)->generated_from != NULL ? SRLOAD_OK : srl_fail_nomem(err);
}

/*
 * Records what a column of any index tells about the table. The table's own columns must be known
 * by now.
 */
static void record_other_column(srl_schema *schema, const char *name)
{
    if (name[0] != '\0' && srl_schema_find(schema, name) == NULL) {
        /* A column with neither prefix is being added, and may read any other. */
        schema->has_views |= !srl_text_starts_nocase(name, "__starrocks_shadow_");
        schema->is_being_altered |= !srl_text_starts_nocase(name, "mv_");
    }
}

/*
 * Returns the table's own columns. The member `columns` also has those of views and of a change
 * under way, which no load may name.
 */
static const json_t *base_columns(const json_t *result)
{
    const json_t *indexes = json_object_get(result, "indexMetas");
    for (size_t i = 0; i < json_array_size(indexes); i++) {
        const json_t *index = json_array_get(indexes, i);
        if (json_equal(json_object_get(index, "indexId"), json_object_get(result, "baseIndexId"))) {
            return json_object_get(index, "columns");
        }
    }
    return json_object_get(result, "columns");
}

srload_status srl_starrocks_parse_v2_schema(const json_t *result, srl_schema *schema,
                                            srload_error **err)
{
    const json_t *views = base_columns(result);
    type_reader types = {.err = err};
    schema->model = model_named(srl_json_member(result, "keysType"));
    for (size_t i = 0; i < json_array_size(views); i++) {
        const json_t *view = json_array_get(views, i);
        const json_t *allows_null = json_object_get(view, "isAllowNull");
        srl_column *column;
        SRL_TRY(add_column(schema, srl_json_member(view, "name"), &column, err));
        SRL_TRY(read_v2_type(&types, json_object_get(view, "type"), &column->type, 0));
        column->is_key = json_is_true(json_object_get(view, "isKey"));
        if (json_is_boolean(allows_null)) {
            column->nullability = json_is_true(allows_null) ? SRL_NULLABLE : SRL_NOT_NULL;
        }
        SRL_TRY(read_v2_default(view, column, err));
    }
    const json_t *all = json_object_get(result, "columns");
    for (size_t i = 0; i < json_array_size(all); i++) {
        record_other_column(schema, srl_json_member(json_array_get(all, i), "name"));
    }
    return SRLOAD_OK;
}

srload_status srl_starrocks_parse_v1_schema(const json_t *properties, srl_schema *schema,
                                            srload_error **err)
{
    for (size_t i = 0; i < json_array_size(properties); i++) {
        const json_t *property = json_array_get(properties, i);
        srl_column *column;
        SRL_TRY(
            srl_schema_add(schema, srl_span_of(srl_json_member(property, "name")), &column, err));
        read_scalar_type(srl_json_member(property, "type"), property, &column->type);
    }
    return SRLOAD_OK;
}

/* DESC writes a STRUCT's fields in lower case, so such a type is left for SHOW CREATE TABLE. */
static srload_status read_described_type(const char *text, srl_type *type, srload_error **err)
{
    srload_status status = srl_type_parse(text, type, NULL);
    if (status != SRLOAD_OK || srl_type_holds(type, SRL_STRUCT)) {
        srl_type_free(type);
    }
    return status == SRLOAD_ERR_NOMEM ? srl_fail_nomem(err) : SRLOAD_OK;
}

static srload_status read_described_column(const json_t *row, srl_schema *schema,
                                           srload_error **err)
{
    srl_column *column;
    SRL_TRY(add_column(schema, srl_json_member(row, "Field"), &column, err));
    SRL_TRY(read_described_type(srl_json_member(row, "Type"), &column->type, err));
    column->is_key = srl_text_is_nocase(srl_json_member(row, "Key"), "true");
    column->nullability =
        srl_text_is_nocase(srl_json_member(row, "Null"), "NO") ? SRL_NOT_NULL : SRL_NULLABLE;
    const char *value = json_string_value(json_object_get(row, "Default"));
    if (value == NULL) {
        column->default_kind = SRL_DEFAULT_NONE;
        return SRLOAD_OK;
    }
    bool is_computed = srl_text_has_nocase(srl_json_member(row, "Extra"), "DEFAULT_GENERATED");
    return srl_column_set_default(
        column, is_computed ? SRL_DEFAULT_EXPRESSION : SRL_DEFAULT_CONSTANT, value, err);
}

/* The table's own index comes first, and an empty row stands before each of the others. */
srload_status srl_starrocks_parse_description(const json_t *rows, srl_schema *schema,
                                              srload_error **err)
{
    schema->model = model_named(srl_json_member(json_array_get(rows, 0), "IndexKeysType"));
    if (schema->model == SRL_MODEL_UNKNOWN) {
        return srl_fail(err, SRLOAD_ERR_USAGE, "unknown_table",
                        "it is a view or an external table, which takes no loads");
    }
    bool is_own_index = true;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        const char *name = srl_json_member(row, "Field");
        is_own_index &= name[0] != '\0';
        if (is_own_index) {
            SRL_TRY(read_described_column(row, schema, err));
        } else {
            record_other_column(schema, name);
        }
    }
    return SRLOAD_OK;
}
