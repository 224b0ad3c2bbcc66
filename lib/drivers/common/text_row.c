#include "drivers/common/text_row.h"

#include "base/text/text.h"

bool srl_is_bare_in_json(const srl_type *type, srl_span text)
{
    if (type->kind == SRL_FLOAT || type->kind == SRL_DOUBLE) {
        /* NaN and infinity are strings. */
        return text.size > 0 && srl_is_digit(text.data[text.size - 1]);
    }
    return (type->kind >= SRL_BOOLEAN && type->kind <= SRL_DECIMAL) || type->kind == SRL_JSON ||
           srl_type_is_nested(type);
}

srl_json_token srl_json_token_of(srl_span json)
{
    switch (json.size > 0 ? json.data[0] : 'n') {
    case 'n':
        return (srl_json_token){SRL_JSON_NULL, .text = json};
    case 't':
    case 'f':
        return (srl_json_token){SRL_JSON_BOOL, .text = json};
    case '[':
        return (srl_json_token){SRL_JSON_ARRAY, .text = json};
    case '{':
        return (srl_json_token){SRL_JSON_OBJECT, .text = json};
    case '"':
        return (srl_json_token){SRL_JSON_STRING, memchr(json.data, '\\', json.size) != NULL, json};
    default:
        return (srl_json_token){SRL_JSON_NUMBER, .text = json};
    }
}

void srl_put_member_name(srl_buf *out, size_t start, srl_span name)
{
    srl_buf_put_char(out, out->size == start ? '{' : ',');
    srl_json_put_string(out, name);
    srl_buf_put_char(out, ':');
}

void srl_end_row_object(srl_buf *out, size_t start, bool is_delete)
{
    if (is_delete) {
        srl_put_member_name(out, start, srl_span_of(SRL_OP_NAME));
        srl_buf_put_char(out, '1');
    }
    srl_buf_put_text(out, out->size == start ? "{}" : "}");
}
