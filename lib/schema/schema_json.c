#include "schema/schema_json.h"

#include "base/alloc.h"
#include "base/text/json.h"
#include "base/text/json_tree.h"

static const char *const models[] = {"unknown", "duplicate", "primary", "merging", NULL};
static const char *const nullabilities[] = {"unknown", "yes", "no", NULL};
static const char *const default_kinds[] = {"unknown",        "none",     "constant", "expression",
                                            "auto_increment", "by_store", NULL};

/* Each of these flags is written only if it is true. */
#define FLAG(name) #name, offsetof(srl_schema, name)
static const struct {
    const char *name;
    size_t offset;
} flags[] = {
    {FLAG(takes_other_fields)}, {FLAG(drops_repeats)}, {FLAG(has_views)}, {FLAG(is_being_altered)}};

static void put_optional(srl_buf *out, const char *name, const char *text)
{
    if (text != NULL) {
        srl_buf_printf(out, ",\"%s\":", name);
        srl_json_put_string(out, srl_span_of(text));
    }
}

static bool has_typed_paths(const srl_type *type)
{
    return type->kind == SRL_JSON && type->child_count > 0;
}

/* The paths are stored as the SQL of a STRUCT that has them as its fields. */
static void put_typed_paths(srl_buf *out, srl_type type)
{
    srl_buf sql = {0};
    type.kind = SRL_STRUCT;
    srl_type_put_sql(&sql, &type);
    srl_json_put_string(out, srl_buf_span(&sql));
    srl_buf_put_char(out, ',');
    out->failed |= sql.failed;
    srl_buf_free(&sql);
}

static bool has_limits(const srl_type *type)
{
    for (size_t i = 0; i < type->child_count; i++) {
        if (has_limits(&type->children[i])) {
            return true;
        }
    }
    return has_typed_paths(type) || srl_limits_are_set(&type->limits);
}

/* Writes the limits of the type and then those of each part, depth first. */
static void put_limits(srl_buf *out, const srl_type *type)
{
    if (has_typed_paths(type)) {
        put_typed_paths(out, *type);
    }
    srl_limits_put_json(out, &type->limits);
    for (size_t i = 0; i < type->child_count; i++) {
        srl_buf_put_char(out, ',');
        put_limits(out, &type->children[i]);
    }
}

static void put_column(srl_buf *out, const srl_column *column)
{
    srl_buf type = {0};
    srl_type_put_sql(&type, &column->type);
    srl_buf_printf(out, "{\"key\":%s", column->is_key ? "true" : "false");
    put_optional(out, "name", column->name);
    put_optional(out, "type", srl_buf_text(&type));
    put_optional(out, "unchecked", column->type.unchecked_name);
    put_optional(out, "nullable", nullabilities[column->nullability]);
    put_optional(out, "default_kind", default_kinds[column->default_kind]);
    put_optional(out, "default", column->default_text);
    put_optional(out, "generated_from", column->generated_from);
    if (has_limits(&column->type)) {
        srl_buf_put_text(out, ",\"limits\":[");
        put_limits(out, &column->type);
        srl_buf_put_char(out, ']');
    }
    srl_buf_put_char(out, '}');
    out->failed |= type.failed;
    srl_buf_free(&type);
}

static void put_format_options(srl_buf *out, const srload_config *options)
{
    for (size_t i = 0; i < options->count; i++) {
        srl_buf_put_text(out, i > 0 ? "," : ",\"format_options\":{");
        srl_json_put_string(out, srl_span_of(options->settings[i].key));
        srl_buf_put_char(out, ':');
        srl_json_put_string(out, srl_span_of(options->settings[i].value));
    }
    srl_buf_put_text(out, options->count > 0 ? "}" : "");
}

void srl_schema_put_json(srl_buf *out, const srl_schema *schema)
{
    srl_buf_printf(out, "{\"model\":\"%s\",\"knows_generated\":%s,\"columns\":[",
                   models[schema->model], schema->knows_generated ? "true" : "false");
    for (size_t i = 0; i < schema->count; i++) {
        srl_buf_put_text(out, i > 0 ? "," : "");
        put_column(out, &schema->columns[i]);
    }
    srl_buf_put_char(out, ']');
    put_format_options(out, &schema->format_options);
    for (size_t i = 0; i < SRL_COUNT(flags); i++) {
        if (*(const bool *)((const char *)schema + flags[i].offset)) {
            srl_buf_printf(out, ",\"%s\":true", flags[i].name);
        }
    }
    srl_buf_put_char(out, '}');
}

/* A word that is not listed counts as the first, "unknown". */
static int place_of(const char *const *words, const char *word)
{
    for (int i = 0; words[i] != NULL; i++) {
        if (strcmp(words[i], word) == 0) {
            return i;
        }
    }
    return 0;
}

static bool copy_optional(char **copy, const char *text)
{
    return text == NULL || (*copy = srl_strdup(text)) != NULL;
}

static srload_status read_typed_paths(const char *sql, srl_type *type, srload_error **err)
{
    srl_type paths = {0};
    srload_status status = srl_type_parse(sql, &paths, err);
    if (status == SRLOAD_OK && paths.kind == SRL_STRUCT) {
        type->children = paths.children;
        type->child_count = paths.child_count;
        paths.children = NULL;
        paths.child_count = 0;
    }
    srl_type_free(&paths);
    return status;
}

static srload_status read_limits(const json_t *list, size_t *place, srl_type *type,
                                 srload_error **err)
{
    const char *paths = json_string_value(json_array_get(list, *place));
    if (type->kind == SRL_JSON && paths != NULL) {
        ++*place;
        SRL_TRY(read_typed_paths(paths, type, err));
    }
    SRL_TRY(srl_limits_from_json(json_array_get(list, (*place)++), &type->limits, err));
    for (size_t i = 0; i < type->child_count; i++) {
        SRL_TRY(read_limits(list, place, &type->children[i], err));
    }
    return SRLOAD_OK;
}

static srload_status read_column(json_t *object, srl_schema *schema, srload_error **err)
{
    const char *name = srl_json_member(object, "name");
    const char *type = srl_json_member(object, "type");
    const char *default_text = json_string_value(json_object_get(object, "default"));
    const char *generated_from = json_string_value(json_object_get(object, "generated_from"));
    if (!json_is_string(json_object_get(object, "name")) || type[0] == '\0') {
        return srl_bad_option(err, "a column's description is not whole");
    }
    srl_column *column;
    SRL_TRY(srl_schema_add(schema, srl_span_of(name), &column, err));
    column->is_key = json_is_true(json_object_get(object, "key"));
    column->nullability = place_of(nullabilities, srl_json_member(object, "nullable"));
    column->default_kind = place_of(default_kinds, srl_json_member(object, "default_kind"));
    if (default_text == NULL && (column->default_kind == SRL_DEFAULT_CONSTANT ||
                                 column->default_kind == SRL_DEFAULT_EXPRESSION)) {
        column->default_kind = SRL_DEFAULT_UNKNOWN;
    }
    if (!copy_optional(&column->default_text, default_text) ||
        !copy_optional(&column->generated_from, generated_from)) {
        return srl_fail_nomem(err);
    }
    SRL_TRY(srl_type_parse(type, &column->type, err));
    const char *unchecked = json_string_value(json_object_get(object, "unchecked"));
    if (unchecked != NULL) {
        SRL_TRY(srl_column_mark_unchecked(column, unchecked, err));
    }
    return read_limits(json_object_get(object, "limits"), &(size_t){0}, &column->type, err);
}

static srload_status read_format_options(json_t *object, srload_config *options, srload_error **err)
{
    const char *key;
    json_t *value;
    json_object_foreach(object, key, value)
    {
        if (json_is_string(value)) {
            SRL_TRY(srl_config_put(options, key, json_string_value(value), err));
        }
    }
    return SRLOAD_OK;
}

srload_status srl_schema_from_json(json_t *object, srl_schema *schema, srload_error **err)
{
    json_t *columns = json_object_get(object, "columns");
    if (!json_is_array(columns)) {
        return srl_bad_option(err, "the table's description is not whole");
    }
    schema->model = place_of(models, srl_json_member(object, "model"));
    schema->knows_generated = json_is_true(json_object_get(object, "knows_generated"));
    for (size_t i = 0; i < SRL_COUNT(flags); i++) {
        *(bool *)((char *)schema + flags[i].offset) =
            json_is_true(json_object_get(object, flags[i].name));
    }
    for (size_t i = 0; i < json_array_size(columns); i++) {
        SRL_TRY(read_column(json_array_get(columns, i), schema, err));
    }
    return read_format_options(json_object_get(object, "format_options"), &schema->format_options,
                               err);
}

srload_status srl_schema_copy(srl_schema *copy, const srl_schema *schema, srload_error **err)
{
    srl_buf text = {0};
    srl_schema_put_json(&text, schema);
    json_t *object = NULL;
    srload_status status =
        text.failed ? srl_fail_nomem(err) : srl_json_tree(srl_buf_span(&text), &object, err);
    if (status == SRLOAD_OK) {
        copy->driver_data = srl_driver_data_hold(schema->driver_data);
        status = srl_schema_from_json(object, copy, err);
    }
    json_decref(object);
    srl_buf_free(&text);
    return status;
}
