#include "value/json_value.h"

#include "base/text/codec.h"
#include "base/text/text.h"

srload_value srl_json_value(const srl_json_token *token, const srl_type *type, srl_buf *strings)
{
    srl_span text = token->text;
    if (token->kind == SRL_JSON_NULL) {
        return srload_null();
    }
    if (token->kind == SRL_JSON_STRING && type->kind != SRL_JSON) {
        text = srl_json_string(token, strings);
        return srload_text(text.data, text.size);
    }
    if (token->kind >= SRL_JSON_ARRAY || type->kind == SRL_JSON || type->kind == SRL_ANY) {
        return srload_json(text.data, text.size);
    }
    return token->kind == SRL_JSON_BOOL ? srload_bool(text.data[0] == 't')
                                        : srload_decimal(text.data, text.size);
}

/* Reads an integer of up to 18 characters, which is far cheaper to check as such than as text. */
static bool read_short_integer(const srl_json_token *token, int64_t *integer)
{
    if (token->kind != SRL_JSON_NUMBER) {
        return false;
    }
    srl_span number = token->text;
    bool is_negative = number.data[0] == '-';
    int64_t magnitude = 0;
    for (size_t i = is_negative; i < number.size; i++) {
        if (i >= 18 || !srl_is_digit(number.data[i])) {
            return false;
        }
        magnitude = 10 * magnitude + (number.data[i] - '0');
    }
    *integer = is_negative ? -magnitude : magnitude;
    return true;
}

srload_status srl_json_cell(const srl_json_token *token, const srl_type *type,
                            const srl_rules *rules, srl_buf *scratch, srl_cell *cell,
                            srload_error **err)
{
    srl_buf_reset(scratch);
    int64_t integer;
    if (type->kind >= SRL_TINYINT && type->kind <= SRL_BIGINT &&
        read_short_integer(token, &integer)) {
        srload_value number = srload_int(integer);
        return srl_check_integer(type, &number, rules, cell, err);
    }
    srload_value value = srl_json_value(token, type, scratch);
    bool is_base64 =
        type->kind == SRL_VARBINARY && value.kind == SRLOAD_KIND_TEXT && value.size > 0;
    if (is_base64 && !token->has_escapes) {
        srl_buf_put_span(scratch, srl_value_span(&value));
    }
    if (scratch->failed) {
        return srl_fail_nomem(err);
    }
    if (is_base64) {
        size_t size = value.size;
        if (!srl_decode_base64(scratch->data, &size)) {
            return srl_refuse(err, "invalid_base64", "in JSON, VARBINARY must be padded base64");
        }
        value = srload_bytes(scratch->data, size);
    }
    return srl_check_for(type)(type, &value, rules, cell, err);
}
