#include "format/shape.h"

#include "base/alloc.h"
#include "base/text/json_tree.h"
#include "schema/schema_json.h"

static bool is_in(const srl_option_table *table, const char *key)
{
    for (size_t i = 0; i < table->count; i++) {
        if (srl_option_matches(&table->options[i], key)) {
            return true;
        }
    }
    return false;
}

srload_status srl_shape_new(const srload_config *config, srl_shape **out, srload_error **err)
{
    srl_shape *shape = *out = srl_alloc(1, sizeof *shape);
    if (shape == NULL) {
        return srl_fail_nomem(err);
    }
    shape->holders = 1;
    for (size_t i = 0; i < config->count; i++) {
        const srl_setting *setting = &config->settings[i];
        if (is_in(&srl_row_option_table, setting->key) ||
            is_in(&srl_format_option_table, setting->key) ||
            is_in(&srl_dialect_option_table, setting->key)) {
            SRL_TRY(srl_config_put(&shape->config, setting->key, setting->value, err));
        }
    }
    SRL_TRY(srl_layout_init(&shape->layout, &shape->config, err));
    return srl_format_init(&shape->format, &shape->config, err);
}

static char *describe(const srl_shape *shape)
{
    srl_buf out = {0};
    const char *joint = "";
    srl_buf_put_text(&out, "{\"options\":{");
    for (size_t i = 0; i < shape->config.count; i++) {
        const srl_setting *setting = &shape->config.settings[i];
        if (strcmp(setting->key, "schema") != 0) {
            srl_buf_put_text(&out, joint);
            srl_json_put_string(&out, srl_span_of(setting->key));
            srl_buf_put_char(&out, ':');
            srl_json_put_string(&out, srl_span_of(setting->value));
            joint = ",";
        }
    }
    srl_buf_put_text(&out, "},\"table\":");
    srl_schema_put_json(&out, &shape->layout.schema);
    srl_buf_put_char(&out, '}');
    return srl_buf_take(&out);
}

srload_status srl_shape_build(srl_shape *shape, size_t row_max_bytes, srload_error **warnings,
                              srload_error **err)
{
    const srl_layout *layout = &shape->layout;
    SRL_TRY(srl_layout_build(&shape->layout, &shape->config, warnings, err));
    SRL_TRY(srl_encoder_init(&shape->encoder, layout, &shape->format, row_max_bytes, err));
    SRL_TRY(srl_json_row_init(&shape->json_row, layout, err));
    SRL_TRY(srl_cdc_change_init(&shape->change, layout, &shape->config, err));
    SRL_TRY(srl_decoder_init(&shape->raw_decoder, layout, &shape->format, err));
    shape->description = describe(shape);
    return shape->description != NULL ? SRLOAD_OK : srl_fail_nomem(err);
}

static srload_status read_description(json_t *object, srload_config *config, srl_shape **out,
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
    SRL_TRY(srl_shape_new(config, out, err));
    SRL_TRY(srl_schema_from_json(json_object_get(object, "table"), &(*out)->layout.schema, err));
    return srl_shape_build(*out, SRL_ROW_MAX_BYTES, warnings, err);
}

srload_status srl_shape_from_description(const char *description, srl_shape **out,
                                         srload_error **err)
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
    srload_status status = read_description(object, &config, out, &warnings, err);
    srload_error_free(warnings);
    srl_config_clear(&config);
    json_decref(object);
    return status;
}

void srl_shape_release(srl_shape *shape)
{
    if (shape == NULL || --shape->holders > 0) {
        return;
    }
    srl_decoder_free(&shape->raw_decoder);
    srl_cdc_change_free(&shape->change);
    srl_json_row_free(&shape->json_row);
    srl_encoder_free(&shape->encoder);
    srl_layout_free(&shape->layout);
    srl_config_clear(&shape->config);
    srl_free(shape->description);
    srl_free(shape);
}
