#include "input/cdc/mysql_value.h"

#include "base/text/text.h"

static char *spare_room(const srl_cdc_conversion *how)
{
    return how->strings->data + how->strings->size;
}

static srload_status convert_latin1(const srl_cdc_conversion *how, srload_value *value,
                                    srload_error **err)
{
    if (value->kind != SRLOAD_KIND_TEXT) {
        return srl_cdc_refuse_value(how, value, err);
    }
    srl_span text = srl_value_span(value);
    char *out = spare_room(how);
    for (size_t i = 0; i < text.size; i++) {
        unsigned byte = (unsigned char)text.data[i];
        if (byte > 0xC3) {
            return srl_refuse(err, "bad_value",
                              "Canal writes each byte as a character up to U+00FF, and \"%s\" has "
                              "another",
                              srl_excerpt_of(text).text);
        }
        *out++ = (char)(byte < 0x80 ? byte : byte << 6 | (text.data[++i] & 0x3F));
    }
    *value = srl_cdc_keep_bytes(how, (size_t)(out - spare_room(how)));
    return SRLOAD_OK;
}

static bool read_unsigned(const srl_json_token *token, uint64_t *number)
{
    size_t quote = token->kind == SRL_JSON_STRING;
    bool is_valid = token->text.size > 2 * quote;
    *number = 0;
    for (size_t i = quote; is_valid && i < token->text.size - quote; i++) {
        is_valid = srl_is_digit(token->text.data[i]) &&
                   !__builtin_mul_overflow(*number, 10, number) &&
                   !__builtin_add_overflow(*number, token->text.data[i] - '0', number);
    }
    return is_valid;
}

/*
 * Takes the next label off a list such as 'a','it''s', and writes it at `out`. Returns its end, or
 * NULL if there is none. Canal's parsers differ on a backslash, so a label with one is not certain.
 */
static char *take_label(srl_span *list, char *out, bool *is_certain)
{
    const char *end = list->data + list->size;
    const char *at = memchr(list->data, '\'', list->size);
    if (at == NULL) {
        return NULL;
    }
    char *start = out;
    for (at++; at < end && (*at != '\'' || (++at < end && *at == '\'')); at++) {
        *is_certain &= *at != '\\';
        *out++ = *at;
    }
    *list = (srl_span){at, (size_t)(end - at)};
    while (out > start && out[-1] == ' ') {
        out--; /* MySQL drops these from a definition. */
    }
    return out;
}

/* An ENUM counts its labels from 1, and has 0 for the empty text. A SET has a bit for each. */
static srload_status convert_labels(const srl_cdc_conversion *how, uint64_t number,
                                    srload_value *value, srload_error **err)
{
    bool is_set = how->encoding.kind == SRL_CDC_SET_BITS;
    srl_span list = how->encoding.labels.size > 0 ? how->encoding.labels : srl_span_of("");
    char *out = spare_room(how);
    bool has_label = false;
    for (uint64_t left = number; left != 0; left = is_set ? left >> 1 : left - 1) {
        bool is_chosen = is_set ? (left & 1) != 0 : left == 1;
        bool is_certain = true;
        char *end = take_label(&list, out + has_label, &is_certain);
        if (end == NULL || (is_chosen && !is_certain)) {
            return srl_refuse(err, "bad_value",
                              "Canal gives this %s as the number %llu, and \"mysqlType\" does not "
                              "tell its label for certain",
                              is_set ? "SET" : "ENUM", (unsigned long long)number);
        }
        if (is_chosen) {
            memset(out, ',', has_label);
            out = end;
            has_label = true;
        }
    }
    *value = srl_cdc_keep(how->strings, SRLOAD_KIND_TEXT, out);
    return SRLOAD_OK;
}

/* Writes a list of labels at `out` as MySQL shows a SET. Returns its end, or NULL for no list. */
static char *join_labels(const srl_json_token *list, char *out)
{
    srl_json_reader reader = srl_json_read(list->text);
    if (!srl_json_enter(&reader, '[')) {
        return NULL;
    }
    size_t count = 0;
    for (srl_json_token label; srl_json_next(&reader, NULL, &label); count++) {
        if (label.kind != SRL_JSON_STRING) {
            return NULL;
        }
        if (count > 0) {
            *out++ = ',';
        }
        srl_json_unescape(label.text.data + 1, reader.end, &out);
    }
    return out;
}

/* Maxwell writes a SET as an array, and a JSON column's document in place. */
static srload_status convert_untyped(const srl_cdc_conversion *how, const srl_json_token *token,
                                     srload_value *value, srload_error **err)
{
    if (how->type->kind != SRL_JSON) {
        return token->kind != SRL_JSON_ARRAY || join_labels(token, spare_room(how)) == NULL
                   ? SRLOAD_OK
                   : srl_refuse(err, "ambiguous",
                                "%s may be a SET or a JSON array, and Maxwell does not "
                                "say" SRL_CDC_SET_HINT "set or json",
                                srl_excerpt_of(token->text).text);
    }
    if (token->kind == SRL_JSON_STRING &&
        srl_json_parse(srl_value_span(value), &(srl_json_token){0}, NULL) == SRLOAD_OK) {
        return srl_refuse(err, "ambiguous",
                          "%s may be a JSON string, or a document in a text column, and Maxwell "
                          "does not say" SRL_CDC_SET_HINT "json or plain",
                          srl_excerpt_of(token->text).text);
    }
    *value = srload_json(token->text.data, token->text.size);
    return SRLOAD_OK;
}

srload_status srl_cdc_convert_mysql(const srl_cdc_conversion *how, const srl_json_token *token,
                                    srload_value *value, srload_error **err)
{
    uint64_t number;
    char *end;
    switch (how->encoding.kind) {
    case SRL_CDC_LATIN1:
        return convert_latin1(how, value, err);
    case SRL_CDC_UNSIGNED:
        if (!read_unsigned(token, &number)) {
            return srl_refuse(err, "bad_value", "%s is no value of an unsigned column or a BIT",
                              srl_excerpt_of(token->text).text);
        }
        *value = srload_uint(number);
        return SRLOAD_OK;
    case SRL_CDC_ENUM_INDEX:
    case SRL_CDC_SET_BITS:
        return read_unsigned(token, &number) ? convert_labels(how, number, value, err) : SRLOAD_OK;
    case SRL_CDC_SET:
        if ((end = join_labels(token, spare_room(how))) != NULL) {
            *value = srl_cdc_keep(how->strings, SRLOAD_KIND_TEXT, end);
        }
        return value->kind == SRLOAD_KIND_TEXT ? SRLOAD_OK : srl_cdc_refuse_value(how, value, err);
    default:
        return convert_untyped(how, token, value, err);
    }
}
