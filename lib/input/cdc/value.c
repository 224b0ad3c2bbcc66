#include "input/cdc/value.h"

#include <math.h>

#include "base/alloc.h"
#include "base/text/codec.h"
#include "base/text/number.h"
#include "base/text/scaled.h"
#include "base/text/text.h"
#include "input/cdc/mysql_value.h"
#include "input/cdc/placeholder.h"
#include "input/cdc/times.h"

static srload_status refuse_placeholder(srload_error **err)
{
    return srl_refuse(err, "unavailable_value",
                      "Debezium sent its placeholder for a large value that did not change; set "
                      "REPLICA IDENTITY FULL on the source table, or use the reselect "
                      "post-processor");
}

/* Decodes hex, or base64 of either alphabet, into the spare room of `strings`. */
static srload_status decode(const srl_cdc_conversion *how, const srload_value *value,
                            srl_span *bytes, srload_error **err)
{
    srl_span text = value->kind == SRLOAD_KIND_TEXT ? srl_value_span(value) : srl_span_of("?");
    char *out = how->strings->data + how->strings->size;
    size_t size = 0;
    for (; size < text.size; size++) {
        char byte = text.data[size];
        out[size] = (char)(byte == '-' ? '+' : byte == '_' ? '/' : byte);
    }
    bool is_hex = how->encoding.kind == SRL_CDC_HEX;
    while (!is_hex && size % 4 != 0) {
        out[size++] = '=';
    }
    if (!(is_hex ? srl_decode_hex : srl_decode_base64)(out, &size)) {
        return srl_cdc_refuse_value(how, value, err);
    }
    *bytes = (srl_span){out, size};
    return srl_span_equals(*bytes, srl_span_of(SRL_CDC_PLACEHOLDER)) ? refuse_placeholder(err)
                                                                     : SRLOAD_OK;
}

/* A decimal is big-endian and signed, while bits are little-endian and unsigned. */
static srload_status convert_binary_number(const srl_cdc_conversion *how, srload_value *value,
                                           srload_error **err)
{
    srl_span bytes = {"", 0};
    SRL_TRY(decode(how, value, &bytes, err));
    bool is_bits = how->encoding.kind == SRL_CDC_BITS;
    if (bytes.size == 0 && !is_bits) {
        return srl_cdc_refuse_value(how, value, err);
    }
    if (bytes.size + is_bits > SRL_SCALED_BYTES_MAX) {
        return srl_refuse(err, "out_of_range", "a number of %zu bytes is past the limit of %d",
                          bytes.size, SRL_SCALED_BYTES_MAX);
    }
    char integer[SRL_SCALED_BYTES_MAX + 1];
    for (size_t i = 0; i < bytes.size; i++) {
        integer[i] = bytes.data[is_bits ? i : bytes.size - 1 - i];
    }
    integer[bytes.size] = 0;
    char *end = srl_write_scaled(how->strings->data + how->strings->size,
                                 (srl_span){integer, bytes.size + is_bits}, how->encoding.scale);
    *value = srl_cdc_keep(how->strings, SRLOAD_KIND_DECIMAL, end);
    return SRLOAD_OK;
}

static srload_status convert_variable_decimal(srl_cdc_conversion how, srload_value *value,
                                              srload_error **err)
{
    srl_span object = value->kind == SRLOAD_KIND_JSON ? srl_value_span(value) : srl_span_of("");
    srl_json_token digits = srl_json_find(object, "value");
    if (digits.kind != SRL_JSON_STRING ||
        !srl_cdc_parse_scale(srl_json_find(object, "scale").text, &how.encoding.scale)) {
        return srl_cdc_refuse_value(&how, value, err);
    }
    srl_span text = srl_json_string(&digits, how.strings);
    *value = srload_text(text.data, text.size);
    return convert_binary_number(&how, value, err);
}

static srload_status convert_uint64(const srl_cdc_conversion *how, srload_value *value,
                                    srload_error **err)
{
    srl_number number;
    int64_t wrapped = value->as.i64;
    if (value->kind == SRLOAD_KIND_DECIMAL && srl_number_parse(srl_value_span(value), &number) &&
        srl_number_scale(&number) == 0) {
        if (!number.is_negative) {
            return SRLOAD_OK;
        }
        if (!srl_number_to_int(&number, &wrapped)) {
            return srl_refuse(err, "out_of_range", "the number is below any 64-bit integer");
        }
    } else if (value->kind != SRLOAD_KIND_INT) {
        return srl_cdc_refuse_value(how, value, err);
    }
    *value = srload_uint((uint64_t)wrapped);
    return SRLOAD_OK;
}

static srload_status convert_bytes(srl_cdc_conversion how, srload_value *value, srload_error **err)
{
    srl_span bytes = {"", 0};
    bool is_guessed = how.encoding.kind == SRL_CDC_UNKNOWN;
    how.encoding.kind = is_guessed ? SRL_CDC_BASE64 : how.encoding.kind;
    SRL_TRY(decode(&how, value, &bytes, err));
    if (is_guessed) {
        SRL_TRY(srl_cdc_guess_base64(srl_value_span(value), how.evidence, err));
    }
    *value = srl_cdc_keep_bytes(&how, bytes.size);
    return SRLOAD_OK;
}

static bool is_numeric(const srl_type *type)
{
    return type->kind >= SRL_BOOLEAN && type->kind <= SRL_DECIMAL;
}

/* A LARGEINT mostly copies a BIGINT UNSIGNED, whose upper half Debezium writes as negative. */
static srload_status check_is_not_wrapped(const srl_json_token *token, srload_error **err)
{
    srl_number number;
    int64_t whole;
    return token->kind == SRL_JSON_NUMBER && token->text.data[0] == '-' &&
                   srl_number_parse(token->text, &number) && srl_number_to_int(&number, &whole) &&
                   whole < 0
               ? srl_refuse(err, "ambiguous",
                            "%s may be a BIGINT UNSIGNED that has wrapped, and the event does not "
                            "say" SRL_CDC_SET_HINT "uint64 or plain",
                            srl_excerpt_of(token->text).text)
               : SRLOAD_OK;
}

static srload_status undo_encoding(srl_cdc_conversion how, const srl_json_token *token,
                                   srload_value *value, srload_error **err)
{
    srl_type_kind column = how.type->kind;
    switch (how.encoding.kind) {
    case SRL_CDC_UNKNOWN:
        if (column == SRL_LARGEINT) {
            SRL_TRY(check_is_not_wrapped(token, err));
        }
        return column == SRL_DATE || column == SRL_DATETIME ? srl_cdc_convert_time(how, value, err)
               : column == SRL_VARBINARY                    ? convert_bytes(how, value, err)
               : value->kind == SRLOAD_KIND_JSON && is_numeric(how.type)
                   ? convert_variable_decimal(how, value, err)
                   : SRLOAD_OK;
    case SRL_CDC_PLAIN:
    case SRL_CDC_BOOLEAN:
        return SRLOAD_OK;
    case SRL_CDC_DECIMAL:
        return value->kind == SRLOAD_KIND_INT || value->kind == SRLOAD_KIND_DECIMAL
                   ? SRLOAD_OK
                   : convert_binary_number(&how, value, err);
    case SRL_CDC_BITS:
        return convert_binary_number(&how, value, err);
    case SRL_CDC_VARIABLE_DECIMAL:
        return convert_variable_decimal(how, value, err);
    case SRL_CDC_UINT64:
        return convert_uint64(&how, value, err);
    case SRL_CDC_BASE64:
    case SRL_CDC_HEX:
        return column == SRL_VARCHAR || column == SRL_CHAR ? SRLOAD_OK
                                                           : convert_bytes(how, value, err);
    case SRL_CDC_JSON:
        *value = srload_json(token->text.data, token->text.size);
        return SRLOAD_OK;
    default:
        return how.encoding.kind >= SRL_CDC_LATIN1 ? srl_cdc_convert_mysql(&how, token, value, err)
                                                   : srl_cdc_convert_time(how, value, err);
    }
}

/* Reads NaN and infinity, which Debezium writes as strings for doubles and decimals. */
static bool read_non_finite(srl_span text, srload_value *value)
{
    static const struct {
        const char *word;
        double real;
    } words[] = {{"nan", NAN},
                 {"infinity", INFINITY},
                 {"-infinity", -INFINITY},
                 {"positive_infinity", INFINITY},
                 {"negative_infinity", -INFINITY}};
    for (size_t i = 0; i < SRL_COUNT(words); i++) {
        if (srl_span_is_nocase(text, words[i].word)) {
            *value = srload_double(words[i].real);
            return true;
        }
    }
    return false;
}

/* Without the option rounding, the column's check refuses what does not fit. */
static srload_status fit_number(const srl_cdc_conversion *how, srload_value *value,
                                srload_error **err)
{
    const srl_type *type = how->type;
    srl_number number;
    if (type->kind == SRL_BOOLEAN && !srl_value_has_span(value)) {
        bool is_rounded = how->rules->rounding && value->kind <= SRLOAD_KIND_UINT;
        *value = is_rounded ? srload_bool(value->as.i64 != 0) : *value;
    } else if (value->kind != SRLOAD_KIND_DECIMAL && value->kind != SRLOAD_KIND_TEXT) {
        return SRLOAD_OK;
    } else if (!srl_number_parse(srl_value_span(value), &number)) {
        if (!read_non_finite(srl_value_span(value), value) && type->kind != SRL_BOOLEAN) {
            return srl_refuse(
                err, "bad_value",
                "\"%s\" is not a number; if it is base64, set the column's " SRL_CDC_HINT_PREFIX
                "NAME to decimal:SCALE or bits",
                srl_excerpt_of(srl_value_span(value)).text);
        }
    } else if (!how->rules->rounding) {
        value->kind = type->kind == SRL_BOOLEAN ? SRLOAD_KIND_DECIMAL : value->kind;
    } else if (type->kind == SRL_BOOLEAN) {
        *value = srload_bool(number.count > 0);
    } else if (type->kind != SRL_FLOAT && type->kind != SRL_DOUBLE &&
               srl_number_scale(&number) > type->scale) {
        srl_number_round(&number, type->scale);
        if (number.point > SRL_DECIMAL_DIGITS_MAX - type->scale) {
            return srl_refuse(err, "out_of_range", "%s has too many digits for any column",
                              srl_excerpt_of(srl_value_span(value)).text);
        }
        char *end = srl_number_write(how->strings->data + how->strings->size, &number);
        *value = srl_cdc_keep(how->strings, SRLOAD_KIND_DECIMAL, end);
    }
    return SRLOAD_OK;
}

/* This is out of line, so that the many plain values do not pay for its stack frame. */
SRL_OUT_OF_LINE static srload_status decode_and_fit(const srl_cdc_conversion *how,
                                                    const srl_json_token *token,
                                                    srload_value *value, srload_error **err)
{
    SRL_TRY(undo_encoding(*how, token, value, err));
    if (how->type->kind == SRL_JSON && how->lacks_json_null && value->kind == SRLOAD_KIND_TEXT &&
        srl_span_equals(srl_span_trim(srl_value_span(value)), srl_span_of("null"))) {
        *value = srload_null(); /* The source's user can write this at any time, so it must load. */
    }
    if (!is_numeric(how->type) || value->kind == SRLOAD_KIND_NULL) {
        return SRLOAD_OK;
    }
    /* Other text counts as evidence too, but fit_number() has a better message for it. */
    srl_number number;
    if (how->encoding.kind == SRL_CDC_UNKNOWN && value->kind == SRLOAD_KIND_TEXT &&
        how->type->kind != SRL_BOOLEAN &&
        srl_cdc_guess_digits(srl_value_span(value), how->evidence, NULL) != SRLOAD_OK &&
        srl_number_parse(srl_value_span(value), &number)) {
        return srl_cdc_guess_digits(srl_value_span(value), how->evidence, err);
    }
    return fit_number(how, value, err);
}

/* Most numbers are small integers, and converting them here spares the check a second parse. */
static srload_value read_number(srl_span text)
{
    bool is_negative = text.data[0] == '-';
    int64_t number = 0;
    size_t at = is_negative;
    for (; at < text.size && at < 18 && srl_is_digit(text.data[at]); at++) {
        number = number * 10 + (text.data[at] - '0');
    }
    return at < text.size || (is_negative && number == 0)
               ? srload_decimal(text.data, text.size)
               : srload_int(is_negative ? -number : number);
}

srload_status srl_cdc_convert(const srl_cdc_conversion *how, const srl_json_token *token,
                              srload_value *value, srload_error **err)
{
    if (token->kind == SRL_JSON_NULL) {
        *value = srload_null();
        return SRLOAD_OK;
    }
    if (token->kind == SRL_JSON_NUMBER) {
        *value = read_number(token->text);
    } else if (token->kind == SRL_JSON_BOOL) {
        *value = srload_bool(token->text.data[0] == 't');
    } else {
        bool is_string = token->kind == SRL_JSON_STRING;
        srl_span text = is_string ? srl_json_string(token, how->strings) : token->text;
        if (srl_cdc_is_placeholder(text)) {
            return refuse_placeholder(err);
        }
        *value = srload_span(is_string ? SRLOAD_KIND_TEXT : SRLOAD_KIND_JSON, text.data, text.size);
    }
    srl_type_kind column = how->type->kind;
    bool needs_no_conversion =
        how->encoding.kind == SRL_CDC_UNKNOWN &&
        (column == SRL_VARCHAR || (value->kind == SRLOAD_KIND_INT && column >= SRL_TINYINT &&
                                   column <= SRL_DECIMAL && column != SRL_LARGEINT));
    return needs_no_conversion ? SRLOAD_OK : decode_and_fit(how, token, value, err);
}
