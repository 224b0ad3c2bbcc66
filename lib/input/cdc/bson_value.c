#include "input/cdc/bson_value.h"

#include "base/alloc.h"
#include "base/text/codec.h"
#include "base/text/number.h"
#include "base/text/text.h"
#include "schema/calendar.h"

/* Returns a string's characters as they are spelt, and nothing for any other value. */
static srl_span inside(srl_json_token token)
{
    return token.kind == SRL_JSON_STRING ? (srl_span){token.text.data + 1, token.text.size - 2}
                                         : srl_span_of("");
}

static bool is_text(srl_span text, const char *expected)
{
    return srl_span_equals(text, srl_span_of(expected));
}

static bool read_integer(srl_span text, int64_t *integer)
{
    srl_number number;
    return srl_number_parse(text, &number) && srl_number_to_int(&number, integer);
}

static bool read_numeral(srl_span text, srl_bson_value *value)
{
    bool is_finite =
        !is_text(text, "NaN") && !is_text(text, "Infinity") && !is_text(text, "-Infinity");
    value->kind = is_finite ? SRL_BSON_PLAIN : SRL_BSON_NON_FINITE;
    value->content = (srl_json_token){.kind = SRL_JSON_NUMBER, .text = text};
    return !is_finite || (srl_json_parse(text, &value->content, NULL) == SRLOAD_OK &&
                          value->content.kind == SRL_JSON_NUMBER);
}

static bool read_number(srl_bson_value *value)
{
    return read_numeral(inside(value->content), value);
}

static bool read_symbol(srl_bson_value *value)
{
    return value->content.kind == SRL_JSON_STRING;
}

static bool read_object_id(srl_bson_value *value)
{
    value->kind = SRL_BSON_OBJECT_ID;
    return inside(value->content).size == 24;
}

/* The strict form has a number, the canonical form a $numberLong, and the relaxed form text. */
static bool read_date(srl_bson_value *value)
{
    value->kind = SRL_BSON_DATE;
    if (value->content.kind == SRL_JSON_OBJECT) {
        return read_integer(inside(srl_json_find(value->content.text, "$numberLong")),
                            &value->millis);
    }
    srl_time_text time;
    if (!srl_time_parse(inside(value->content), &time)) {
        return read_integer(value->content.text, &value->millis);
    }
    value->millis = time.micros / 1000 - time.offset_seconds * INT64_C(1000);
    return time.has_offset && !time.has_surplus && time.micros % 1000 == 0;
}

static bool read_timestamp(srl_bson_value *value)
{
    int64_t seconds;
    int64_t ordinal;
    if (!read_integer(srl_json_find(value->content.text, "t").text, &seconds) ||
        !read_integer(srl_json_find(value->content.text, "i").text, &ordinal)) {
        return false;
    }
    value->kind = SRL_BSON_TIMESTAMP;
    value->timestamp = (uint64_t)seconds << 32 | (uint64_t)ordinal;
    return (uint64_t)seconds <= UINT32_MAX && (uint64_t)ordinal <= UINT32_MAX;
}

static bool decode_uuid(srl_span text, bool (*decode)(char *, size_t *), srl_bson_value *value)
{
    char digits[2 * SRL_UUID_BYTES];
    size_t size = 0;
    for (size_t i = 0; i < text.size; i++) {
        if (size == sizeof digits) {
            return false;
        }
        digits[size] = text.data[i];
        size += text.data[i] != '-';
    }
    if (!decode(digits, &size) || size != SRL_UUID_BYTES) {
        return false;
    }
    value->kind = SRL_BSON_UUID;
    memcpy(value->uuid, digits, size);
    return true;
}

static bool read_uuid(srl_bson_value *value)
{
    return decode_uuid(inside(value->content), srl_decode_hex, value);
}

/* A UUID of the old subtype 3 stays a binary, since each driver gave its bytes another order. */
static bool read_bytes(srl_json_token subtype, srl_bson_value *value)
{
    value->kind = SRL_BSON_BINARY;
    if (is_text(inside(subtype), "04") || is_text(inside(subtype), "4")) {
        decode_uuid(inside(value->content), srl_decode_base64, value);
    }
    return value->content.kind == SRL_JSON_STRING && subtype.kind == SRL_JSON_STRING;
}

static bool read_binary(srl_bson_value *value)
{
    srl_span object = value->content.text;
    value->content = srl_json_find(object, "base64");
    return read_bytes(srl_json_find(object, "subType"), value);
}

static bool read_wrapper(srl_span object, srl_bson_value *value)
{
    static const struct {
        const char *name;
        bool (*read)(srl_bson_value *value);
    } wrappers[] = {
        {"$oid", read_object_id},        {"$date", read_date},
        {"$numberLong", read_number},    {"$numberInt", read_number},
        {"$numberDecimal", read_number}, {"$numberDouble", read_number},
        {"$binary", read_binary},        {"$uuid", read_uuid},
        {"$timestamp", read_timestamp},  {"$symbol", read_symbol},
    };
    srl_span members = srl_span_trim((srl_span){object.data + 1, object.size - 1});
    if (members.size < 2 || members.data[1] != '$') {
        return false;
    }
    srl_json_reader reader = srl_bson_reader(object);
    srl_json_token name;
    srl_json_token next_name;
    srl_json_token next;
    if (!srl_json_enter(&reader, '{') || !srl_json_next(&reader, &name, &value->content)) {
        return false;
    }
    /* Only the strict form of a binary has two members. */
    if (srl_json_next(&reader, &next_name, &next)) {
        return is_text(inside(name), "$binary") && is_text(inside(next_name), "$type") &&
               read_bytes(next, value) && !srl_json_next(&reader, &next_name, &next);
    }
    for (size_t i = 0; i < SRL_COUNT(wrappers); i++) {
        if (is_text(inside(name), wrappers[i].name)) {
            return wrappers[i].read(value);
        }
    }
    return false;
}

srl_bson_value srl_bson_value_of(const srl_json_token *token)
{
    srl_bson_value value = {0};
    bool is_read = token->kind == SRL_JSON_OBJECT
                       ? read_wrapper(token->text, &value)
                       : token->kind == SRL_JSON_NUMBER && read_numeral(token->text, &value);
    return is_read ? value : (srl_bson_value){.content = *token};
}
