#include "input/cdc/extended_json.h"

#include <inttypes.h>

#include "base/text/codec.h"
#include "base/text/text.h"
#include "input/cdc/bson_value.h"
#include "schema/calendar.h"

static const srl_type document = {.kind = SRL_JSON};

static bool is_integer(const srl_type *type)
{
    return type->kind >= SRL_TINYINT && type->kind <= SRL_LARGEINT;
}

static bool is_time(const srl_type *type)
{
    return type->kind == SRL_DATE || type->kind == SRL_DATETIME;
}

static bool is_document(const srl_type *type)
{
    return type->kind == SRL_JSON || type->kind == SRL_ANY;
}

/* Any other type would parse the text, and base64 or hex may happen to be a number. */
static bool keeps_text(const srl_type *type)
{
    return srl_type_has_length(type) || is_document(type);
}

static void put_uuid(srl_buf *out, const char *bytes, const srl_type *type)
{
    srl_buf_put_char(out, '"');
    for (size_t i = 0; i < SRL_UUID_BYTES; i++) {
        bool starts_group = i == 4 || i == 6 || i == 8 || i == 10;
        srl_buf_printf(out, starts_group && type->kind != SRL_VARBINARY ? "-%02x" : "%02x",
                       (unsigned char)bytes[i]);
    }
    srl_buf_put_char(out, '"');
}

/* The text always has three decimals, so that it sorts as the times do. */
static bool put_instant(srl_buf *out, int64_t millis)
{
    if (!srl_day_is_storable(srl_floor_div(millis, SRL_MICROS_PER_DAY / 1000))) {
        return false;
    }
    int64_t seconds = srl_floor_div(millis, 1000);
    char text[32] = "";
    srl_write_datetime(text, seconds * SRL_MICROS_PER_SECOND);
    srl_buf_printf(out, "\"%.10sT%.8s.%03dZ\"", text, text + SRL_DATE_BYTES + 1,
                   (int)(millis - seconds * 1000));
    return true;
}

/* Returns false if the value has no plain form that means the same to this type. */
static bool put_unwrapped(srl_buf *out, const srl_bson_value *value, const srl_type *type)
{
    srl_span content = value->content.text;
    if (value->kind == SRL_BSON_NON_FINITE) {
        srl_buf_printf(out, is_document(type) ? "{\"$numberDouble\":\"%.*s\"}" : "\"%.*s\"",
                       (int)content.size, content.data);
    } else if (value->kind == SRL_BSON_DATE && is_integer(type)) {
        srl_buf_printf(out, "%" PRId64, value->millis);
    } else if (value->kind == SRL_BSON_DATE) {
        return (is_time(type) || keeps_text(type)) && put_instant(out, value->millis);
    } else if (value->kind == SRL_BSON_TIMESTAMP && is_integer(type)) {
        srl_buf_printf(out, "%" PRIu64, value->timestamp);
    } else if (value->kind == SRL_BSON_TIMESTAMP) {
        srl_buf_printf(out, "{\"t\":%" PRIu64 ",\"i\":%" PRIu64 "}", value->timestamp >> 32,
                       value->timestamp & UINT32_MAX);
    } else if (!keeps_text(type)) {
        return false;
    } else if (value->kind == SRL_BSON_UUID) {
        put_uuid(out, value->uuid, type);
    } else {
        srl_buf_put_span(out, content);
    }
    return true;
}

/* A part that its type has no place for is written as in a document, and the check refuses it. */
static const srl_type *type_of_element(const srl_type *type, size_t place)
{
    if (type->kind == SRL_ARRAY) {
        return &type->children[0];
    }
    if (type->limits.is_positional && place < type->child_count) {
        return &type->children[place];
    }
    return type->limits.accepts_arrays ? type : &document;
}

static const srl_type *type_of_member(const srl_type *type, const srl_json_token *key, srl_buf *out)
{
    if (type->kind != SRL_STRUCT) {
        return type->kind == SRL_MAP ? &type->children[1] : &document;
    }
    /* The output's free room serves as scratch for a name with escapes. */
    size_t size = out->size;
    srl_span name = srl_json_string(key, out);
    out->size = size;
    for (size_t i = 0; i < type->child_count; i++) {
        if (srl_span_is_nocase(name, type->children[i].field_name)) {
            return &type->children[i];
        }
    }
    return &document;
}

static srload_status put_value(srl_buf *out, const srl_json_token *token, const srl_type *type,
                               srl_bson_kind *kind, srload_error **err);

static srload_status put_parts(srl_buf *out, const srl_json_token *token, const srl_type *type,
                               srload_error **err)
{
    bool is_array = token->kind == SRL_JSON_ARRAY;
    srl_json_reader reader = srl_bson_reader(token->text);
    srl_json_token key;
    srl_json_token part;
    srl_json_enter(&reader, is_array ? '[' : '{');
    srl_buf_put_char(out, is_array ? '[' : '{');
    for (size_t i = 0; srl_json_next(&reader, is_array ? NULL : &key, &part); i++) {
        srl_buf_put_text(out, i > 0 ? "," : "");
        if (!is_array) {
            srl_buf_put_span(out, key.text);
            srl_buf_put_char(out, ':');
        }
        SRL_TRY(put_value(out, &part,
                          is_array ? type_of_element(type, i) : type_of_member(type, &key, out),
                          &(srl_bson_kind){0}, err));
    }
    srl_buf_put_char(out, is_array ? ']' : '}');
    return SRLOAD_OK;
}

/* `kind` becomes the type of what was unwrapped. */
static srload_status put_value(srl_buf *out, const srl_json_token *token, const srl_type *type,
                               srl_bson_kind *kind, srload_error **err)
{
    srl_bson_value value = srl_bson_value_of(token);
    if (value.kind != SRL_BSON_PLAIN && put_unwrapped(out, &value, type)) {
        *kind = value.kind;
    } else if (value.kind == SRL_BSON_DATE && is_time(type)) {
        return srl_refuse(err, "out_of_range",
                          "the date %" PRId64 " ms is outside the years 0000 to 9999",
                          value.millis);
    } else if (value.kind == SRL_BSON_PLAIN && value.content.kind < SRL_JSON_ARRAY) {
        srl_buf_put_span(out, value.content.text);
    } else {
        return put_parts(out, token, type, err);
    }
    return SRLOAD_OK;
}

static srl_cdc_kind encoding_of(srl_bson_kind kind, const srl_type *column)
{
    if (column->kind == SRL_JSON) {
        return SRL_CDC_JSON;
    }
    if (column->kind == SRL_VARBINARY && (kind == SRL_BSON_OBJECT_ID || kind == SRL_BSON_UUID)) {
        return SRL_CDC_HEX;
    }
    if (column->kind == SRL_VARBINARY && kind == SRL_BSON_BINARY) {
        return SRL_CDC_BASE64;
    }
    return kind == SRL_BSON_DATE && is_time(column) ? SRL_CDC_ZONED : SRL_CDC_PLAIN;
}

srload_status srl_extended_json_rewrite(const srl_json_token *value, const srl_type *column,
                                        srl_buf *out, srl_cdc_encoding *encoding,
                                        srload_error **err)
{
    srl_bson_kind kind = SRL_BSON_PLAIN;
    SRL_TRY(put_value(out, value, column, &kind, err));
    *encoding = (srl_cdc_encoding){.kind = encoding_of(kind, column)};
    return SRLOAD_OK;
}
