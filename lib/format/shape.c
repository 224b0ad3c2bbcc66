#include "format/shape.h"

#include "base/alloc.h"
#include "base/text/json_tree.h"
#include "format/standard_json.h"
#include "input/cdc/encoding.h"
#include "schema/schema_json.h"

/* Version 1 of the spool names no format. It marks standard JSON by this option instead. */
#define STANDARD_JSON_OPTION "standard_json"

static bool is_in(const srl_option_table *table, const char *key)
{
    for (size_t i = 0; i < table->count; i++) {
        if (srl_option_matches(&table->options[i], key)) {
            return true;
        }
    }
    return false;
}

/* Whether an option bears on the bytes of a row. */
static bool is_part_of_shape(const srl_row_format *row_format, const char *key)
{
    for (const srl_option_table *const *table = row_format->option_tables;
         table != NULL && *table != NULL; table++) {
        if (is_in(*table, key)) {
            return true;
        }
    }
    return is_in(&srl_row_option_table, key);
}

static srl_shape *allocate(const srl_row_format *row_format)
{
    srl_shape *shape = srl_alloc(1, sizeof *shape);
    if (shape != NULL) {
        atomic_init(&shape->references, 1);
        shape->row_format = row_format;
    }
    return shape;
}

static srload_status take_options(srl_shape *shape, const srload_config *config, srload_error **err)
{
    for (size_t i = 0; i < config->count; i++) {
        const srl_setting *setting = &config->settings[i];
        if (is_part_of_shape(shape->row_format, setting->key)) {
            SRL_TRY(srl_config_put(&shape->config, setting->key, setting->value, err));
        }
    }
    return SRLOAD_OK;
}

srload_status srl_shape_new(const srl_row_format *row_format, const srload_config *config,
                            srl_shape **out, srload_error **err)
{
    srl_shape *shape = *out = allocate(row_format);
    if (shape == NULL) {
        return srl_fail_nomem(err);
    }
    SRL_TRY(take_options(shape, config, err));
    SRL_TRY(srl_format_open(&shape->format, row_format, &shape->config, err));
    return srl_layout_init(&shape->layout, shape->format.ops->dialect, &shape->config, err);
}

static void put_option(srl_buf *out, const char *key, srl_span value)
{
    bool is_first = out->size > 0 && out->data[out->size - 1] == '{';
    srl_buf_put_text(out, is_first ? "" : ",");
    srl_json_put_string(out, srl_span_of(key));
    srl_buf_put_char(out, ':');
    srl_json_put_string(out, value);
}

/* A manifest gives a list of names as the option that would set it. */
static void put_names(srl_buf *out, const char *key, const srl_names *names)
{
    srl_buf list = {0};
    for (size_t i = 0; i < names->count; i++) {
        srl_buf_printf(&list, "%s`%s`", i > 0 ? "," : "", names->items[i]);
    }
    put_option(out, key, srl_buf_span(&list));
    out->failed |= list.failed;
    srl_buf_free(&list);
}

static char *describe(const srl_shape *shape)
{
    srl_buf out = {0};
    srl_buf_printf(&out, "{\"format\":\"%s\",\"options\":{", shape->format.ops->name);
    if (strcmp(shape->format.ops->name, srl_standard_json_format.name) == 0) {
        put_option(&out, STANDARD_JSON_OPTION, srl_span_of("true"));
    }
    for (size_t i = 0; i < shape->config.count; i++) {
        const srl_setting *setting = &shape->config.settings[i];
        bool is_replaced = shape->has_derived_names && strcmp(setting->key, "columns") == 0;
        if (strcmp(setting->key, "primary_key") == 0) {
            put_names(&out, setting->key, &shape->layout.keys);
        } else if (strcmp(setting->key, "schema") != 0 && !is_replaced) {
            put_option(&out, setting->key, srl_span_of(setting->value));
        }
    }
    if (shape->has_derived_names) {
        put_names(&out, "columns", &shape->layout.names);
    }
    srl_buf_put_text(&out, "},\"table\":");
    srl_schema_put_json(&out, &shape->layout.schema);
    srl_buf_put_char(&out, '}');
    return srl_buf_take(&out);
}

/* Each reader of change events parses the hints for itself, but a bad one must be found now. */
static srload_status check_cdc_hints(const srl_shape *shape, srload_error **err)
{
    srl_cdc_encoding *hints = srl_alloc(shape->layout.count, sizeof *hints);
    srload_status status = hints != NULL
                               ? srl_cdc_read_hints(&shape->layout, &shape->config, hints, err)
                               : srl_fail_nomem(err);
    srl_free(hints);
    return status;
}

srload_status srl_shape_build(srl_shape *shape, size_t row_max_bytes, srload_error **warnings,
                              srload_error **err)
{
    const srl_layout *layout = &shape->layout;
    SRL_TRY(srl_layout_build(&shape->layout, &shape->config, warnings, err));
    SRL_TRY(srl_format_plan(&shape->format, layout, row_max_bytes, err));
    SRL_TRY(check_cdc_hints(shape, err));
    shape->description = describe(shape);
    return shape->description != NULL ? SRLOAD_OK : srl_fail_nomem(err);
}

static srload_status build_compact(srl_shape *full, const srload_config *options, srl_shape **out,
                                   srload_error **err)
{
    srl_shape *shape = *out = allocate(full->row_format);
    if (shape == NULL) {
        return srl_fail_nomem(err);
    }
    shape->full = srl_shape_hold(full);
    shape->layout = full->layout;
    shape->has_derived_names = full->has_derived_names;
    shape->format.destination = full->format.destination;
    SRL_TRY(take_options(shape, &full->config, err));
    SRL_TRY(take_options(shape, options, err));
    SRL_TRY(srl_format_open(&shape->format, shape->row_format, &shape->config, err));
    SRL_TRY(srl_format_plan(&shape->format, &shape->layout, full->format.row_max_bytes, err));
    shape->description = describe(shape);
    return shape->description != NULL ? SRLOAD_OK : srl_fail_nomem(err);
}

srload_status srl_shape_new_compact(srl_shape *full, srl_shape **out, srload_error **err)
{
    *out = NULL;
    if (full->format.ops->choose_compact == NULL) {
        return SRLOAD_OK;
    }
    srload_config options = {0};
    srload_status status = full->format.ops->choose_compact(&full->format, &options, err);
    if (status == SRLOAD_OK && options.count > 0) {
        status = build_compact(full, &options, out, err);
    }
    srl_config_clear(&options);
    return status;
}

static srload_status read_description(const srl_row_format *row_format, json_t *object,
                                      srload_config *config, srl_shape **out,
                                      srload_error **warnings, srload_error **err)
{
    const char *key;
    json_t *value;
    json_t *options = json_object_get(object, "options");
    json_object_foreach(options, key, value)
    {
        if (json_is_string(value) && strcmp(key, "schema") != 0) {
            SRL_TRY(srl_config_put(config, key, json_string_value(value), err));
        }
    }
    /* A driver whose own format is newer than version 1 used to store standard JSON. */
    bool is_standard =
        srl_config_has(config, STANDARD_JSON_OPTION) && !row_format->is_in_spool_version_1;
    SRL_TRY(srl_shape_new(is_standard ? &srl_standard_json_format : row_format, config, out, err));
    const srl_row_format *chosen = (*out)->format.ops;
    const char *name = srl_json_member(object, "format");
    if (name[0] != '\0' ? strcmp(name, chosen->name) != 0 : !chosen->is_in_spool_version_1) {
        return srl_bad_option(err, "the rows are in a format that this destination does not read");
    }
    SRL_TRY(srl_schema_from_json(json_object_get(object, "table"), &(*out)->layout.schema, err));
    return srl_shape_build(*out, SRL_ROW_MAX_BYTES, warnings, err);
}

srload_status srl_shape_from_description(const srl_row_format *row_format, const char *description,
                                         srl_shape **out, srload_error **err)
{
    *out = NULL;
    json_t *object;
    if (srl_json_tree(srl_span_of(description), &object, NULL) == SRLOAD_ERR_NOMEM) {
        return srl_fail_nomem(err);
    }
    if (object == NULL) {
        return srl_bad_option(err, "the columns and their options cannot be read back");
    }
    srload_config config = {0};
    srload_error *warnings = NULL;
    srload_status status = read_description(row_format, object, &config, out, &warnings, err);
    srload_error_free(warnings);
    srl_config_clear(&config);
    json_decref(object);
    return status;
}

void srl_shape_release(srl_shape *shape)
{
    if (shape == NULL || --shape->references > 0) {
        return;
    }
    srl_format_close(&shape->format);
    if (shape->full == NULL) {
        srl_layout_free(&shape->layout);
    }
    srl_shape_release(shape->full);
    srl_config_clear(&shape->config);
    srl_free(shape->description);
    srl_free(shape);
}
