#include "drivers/hive/storage.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/text/text.h"
#include "drivers/hive/columns.h"
#include "drivers/hive/metastore.h"

#define TEXT_INPUT "org.apache.hadoop.mapred.TextInputFormat"
#define TEXT_SERDE "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe"

/* The maps in which Hive looks for a property. The first that has it wins. */
typedef struct properties {
    const srl_thrift *maps[4];
    size_t count;
} properties;

/* Where one of these properties is set, it must have one of the listed values. */
static const struct {
    const char *name, *values;
} restrictions[] = {
    {"transactional", "false"},
    {"immutable", "false"},
    {"storage_handler", ""},
    {"line.delim", "\n"},
    {"textinputformat.record.delimiter", "\n"},
    {"serialization.encoding", "UTF-8"},
    {"timestamp.formats", ""},
    {"hive.serialization.decode.binary.as.base64", "true"},
};

static void add_maps(properties *self, const srl_thrift *subject, int parameters_id, int storage_id)
{
    const srl_thrift *serde =
        srl_thrift_field(srl_thrift_field(subject, storage_id), SRL_HIVE_STORAGE_SERDE);
    self->maps[self->count++] = srl_thrift_field(subject, parameters_id);
    self->maps[self->count++] = srl_thrift_field(serde, SRL_HIVE_SERDE_PARAMETERS);
}

static const srl_span *find_property(const properties *self, const char *name)
{
    for (size_t i = 0; i < self->count; i++) {
        const srl_thrift *value = srl_thrift_find(self->maps[i], name);
        if (value != NULL) {
            return &value->text;
        }
    }
    return NULL;
}

static srload_status refuse_setting(const char *what, srl_span value, srload_error **err)
{
    return srl_fail(err, SRLOAD_ERR_USAGE, "unsupported_table", "its %s is %s", what,
                    srl_excerpt_of(value).text);
}

static srload_status require_class(const char *what, const char *name, const char *wanted,
                                   srload_error **err)
{
    return strcmp(name, wanted) == 0 ? SRLOAD_OK
                                     : srl_fail(err, SRLOAD_ERR_USAGE, "unsupported_table",
                                                "its %s is %.200s, and the sink writes only for %s",
                                                what, name, strrchr(wanted, '.') + 1);
}

static srload_status check_kind(const srl_thrift *storage, const properties *all,
                                srload_error **err)
{
    for (size_t i = 0; i < SRL_COUNT(restrictions); i++) {
        const srl_span *value = find_property(all, restrictions[i].name);
        if (value != NULL && !srl_span_is_nocase(*value, restrictions[i].values)) {
            return srl_fail(err, SRLOAD_ERR_USAGE, "unsupported_table", "it has the property %s=%s",
                            restrictions[i].name, srl_excerpt_of(*value).text);
        }
    }
    if (srl_thrift_field(storage, SRL_HIVE_STORAGE_BUCKET_COUNT)->number > 0 ||
        srl_thrift_field(storage, SRL_HIVE_STORAGE_HAS_SUBDIRECTORIES)->number != 0) {
        return srl_fail(err, SRLOAD_ERR_USAGE, "unsupported_table",
                        "it is bucketed, or skewed into directories");
    }
    const srl_thrift *serde = srl_thrift_field(storage, SRL_HIVE_STORAGE_SERDE);
    SRL_TRY(require_class("input format", srl_thrift_text(storage, SRL_HIVE_STORAGE_INPUT_FORMAT),
                          TEXT_INPUT, err));
    return require_class("SerDe", srl_thrift_text(serde, SRL_HIVE_SERDE_CLASS), TEXT_SERDE, err);
}

/* Hive takes a number from -128 to 127 for a byte's code, and any other text for its first byte. */
static srload_status put_byte(srload_config *options, const char *key, const srl_span *text,
                              srload_error **err)
{
    if (text == NULL || text->size == 0) {
        return SRLOAD_OK;
    }
    char *end;
    long code = strtol(text->data, &end, 10);
    if (srl_is_space(text->data[0]) || end != text->data + text->size || code < INT8_MIN ||
        code > INT8_MAX) {
        code = (uint8_t)text->data[0];
    }
    char spelling[sizeof "\\xFF"];
    snprintf(spelling, sizeof spelling, "\\x%02X", (uint8_t)code);
    return srl_config_put(options, key, spelling, err);
}

static srload_status put_text(srload_config *options, const properties *all, const char *key,
                              srload_error **err)
{
    const char *name = key + strlen(SRL_HIVE_SERDE_PREFIX);
    const srl_span *text = find_property(all, name);
    if (text == NULL) {
        return SRLOAD_OK;
    }
    return strlen(text->data) == text->size ? srl_config_put(options, key, text->data, err)
                                            : refuse_setting(name, *text, err);
}

/* Hive 2 and Spark read only a misspelt name for this separator, and later versions only the right
 * one. */
static srload_status check_collection_separator(const properties *all, const srl_schema *schema,
                                                srload_error **err)
{
    const srl_span *old = find_property(all, "colelction.delim");
    const srl_span *new = find_property(all, "collection.delim");
    bool is_clear = old == NULL || srl_span_equals(*old, new != NULL ? *new : srl_span_of("\2"));
    for (size_t i = 0; !is_clear && i < schema->count; i++) {
        if (srl_type_is_nested(&schema->columns[i].type)) {
            return srl_fail(err, SRLOAD_ERR_USAGE, "unsupported_table",
                            "only some versions of Hive read its property colelction.delim; "
                            "set collection.delim to the same");
        }
    }
    return SRLOAD_OK;
}

/* Turns the properties into the options that a user would give for a directory. */
static srload_status put_serde(srload_config *options, const properties *all, srload_error **err)
{
    static const srl_span backslash = {"\\", 1};
    const srl_span *field = find_property(all, "field.delim");
    const srl_span *escape = find_property(all, "escape.delim");
    const srl_span *crlf = find_property(all, "serialization.escape.crlf");
    SRL_TRY(put_byte(options, "column_separator",
                     field != NULL ? field : find_property(all, "serialization.format"), err));
    SRL_TRY(
        put_byte(options, "serde.collection.delim", find_property(all, "collection.delim"), err));
    SRL_TRY(put_byte(options, "serde.mapkey.delim", find_property(all, "mapkey.delim"), err));
    SRL_TRY(put_byte(options, "serde.escape.delim",
                     escape != NULL && escape->size == 0 ? &backslash : escape, err));
    SRL_TRY(srl_config_put(options, "serde.serialization.escape.crlf",
                           crlf != NULL && srl_span_is_nocase(*crlf, "true") ? "true" : "false",
                           err));
    SRL_TRY(put_text(options, all, "serde.serialization.null.format", err));
    SRL_TRY(put_text(options, all, "serde.skip.header.line.count", err));
    return put_text(options, all, "serde.skip.footer.line.count", err);
}

/* Hive's STRING has no limit. */
static void lift_string_limits(srl_type *type)
{
    if (type->is_string) {
        type->is_string = false;
        type->length = 0;
    }
    for (size_t i = 0; i < type->child_count; i++) {
        lift_string_limits(&type->children[i]);
    }
}

static srload_status add_columns(const srl_thrift *list, srl_schema *schema, srload_error **err)
{
    for (size_t i = 0; i < list->count; i++) {
        const char *name = srl_thrift_text(&list->items[i], SRL_HIVE_COLUMN_NAME);
        const char *type = srl_thrift_text(&list->items[i], SRL_HIVE_COLUMN_TYPE);
        srl_column *column;
        SRL_TRY(srl_schema_add(schema, srl_span_of(name), &column, err));
        column->nullability = SRL_NULLABLE;
        column->default_kind = SRL_DEFAULT_NONE;
        srload_status status = srl_type_parse(type, &column->type, NULL);
        if (status == SRLOAD_ERR_NOMEM) {
            return srl_fail_nomem(err);
        }
        if (status != SRLOAD_OK) {
            return srl_fail(err, SRLOAD_ERR_USAGE, "unsupported_table",
                            "its column `%s` has the type %.200s", name, type);
        }
        lift_string_limits(&column->type);
    }
    return SRLOAD_OK;
}

static srload_status put_partition_keys(srload_config *options, const srl_thrift *keys,
                                        srload_error **err)
{
    srl_buf list = {0};
    for (size_t i = 0; i < keys->count; i++) {
        srl_buf_printf(&list, "%s`%s`", i > 0 ? "," : "",
                       srl_thrift_text(&keys->items[i], SRL_HIVE_COLUMN_NAME));
    }
    char *text = srl_buf_take(&list);
    srload_status status =
        text != NULL ? srl_config_put(options, "partition_by", text, err) : srl_fail_nomem(err);
    srl_free(text);
    return status;
}

/* Hive matches a partition's columns to the table's by position, and others do so by name. */
static srload_status check_order(const srl_thrift *own, const srl_thrift *of_table,
                                 srload_error **err)
{
    for (size_t i = 0; i < SRL_MIN(own->count, of_table->count); i++) {
        const char *name = srl_thrift_text(&own->items[i], SRL_HIVE_COLUMN_NAME);
        const char *wanted = srl_thrift_text(&of_table->items[i], SRL_HIVE_COLUMN_NAME);
        if (!srl_text_is_nocase(name, wanted)) {
            return srl_fail(err, SRLOAD_ERR_USAGE, "unsupported_table",
                            "it has `%s` where the table has `%s`; alter the table with CASCADE",
                            name, wanted);
        }
    }
    return SRLOAD_OK;
}

srload_status srl_hive_read_storage(const srl_thrift *table, const srl_thrift *partition,
                                    srl_schema *schema, srload_error **err)
{
    const char *type = srl_thrift_text(table, SRL_HIVE_TABLE_TYPE);
    if (strcmp(type, "EXTERNAL_TABLE") != 0 && strcmp(type, "MANAGED_TABLE") != 0) {
        return refuse_setting("type", srl_span_of(type), err);
    }
    const srl_thrift *of_table = srl_thrift_field(table, SRL_HIVE_TABLE_STORAGE);
    const srl_thrift *storage = of_table;
    properties all = {0};
    if (partition != NULL) {
        storage = srl_thrift_field(partition, SRL_HIVE_PARTITION_STORAGE);
        add_maps(&all, partition, SRL_HIVE_PARTITION_PARAMETERS, SRL_HIVE_PARTITION_STORAGE);
    }
    add_maps(&all, table, SRL_HIVE_TABLE_PARAMETERS, SRL_HIVE_TABLE_STORAGE);
    SRL_TRY(check_kind(storage, &all, err));

    const srl_thrift *columns = srl_thrift_field(storage, SRL_HIVE_STORAGE_COLUMNS);
    const srl_thrift *keys = srl_thrift_field(table, SRL_HIVE_TABLE_PARTITION_KEYS);
    SRL_TRY(check_order(columns, srl_thrift_field(of_table, SRL_HIVE_STORAGE_COLUMNS), err));
    SRL_TRY(add_columns(columns, schema, err));
    SRL_TRY(add_columns(keys, schema, err));
    SRL_TRY(check_collection_separator(&all, schema, err));
    SRL_TRY(put_partition_keys(&schema->format_options, keys, err));
    SRL_TRY(put_serde(&schema->format_options, &all, err));
    schema->knows_generated = true;

    srl_hive_options options = {0};
    srload_status status = srl_hive_options_read(&options, &schema->format_options, err);
    if (status == SRLOAD_OK) {
        status = srl_hive_fit_table(&options, schema, err);
    }
    srl_hive_options_free(&options);
    return status;
}
