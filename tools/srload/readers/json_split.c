#include "readers/json_split.h"

#include <srload.h>

static bool take_mark(span *rest, char mark)
{
    const char *end = rest->data + rest->size, *at = skip_space(rest->data, end);
    bool is_next = at < end && *at == mark;
    *rest = span_between(at + is_next, end);
    return is_next;
}

static bool take_value(span *rest, span *value)
{
    const char *end = rest->data + rest->size;
    value->data = skip_space(rest->data, end);
    if (srload_json_measure(value->data, (size_t)(end - value->data), &value->size, NULL) !=
        SRLOAD_OK) {
        return false;
    }
    *rest = span_between(value->data + value->size, end);
    return true;
}

bool json_next_member(span *rest, span *key, span *value)
{
    span after = *rest;
    if ((take_mark(&after, ',') || take_mark(&after, '{')) && take_value(&after, key) &&
        key->data[0] == '"' && take_mark(&after, ':') && take_value(&after, value)) {
        *rest = after;
        return true;
    }
    return false;
}

bool json_next_element(span *rest, span *value)
{
    span after = *rest;
    if ((take_mark(&after, ',') || take_mark(&after, '[')) && take_value(&after, value)) {
        *rest = after;
        return true;
    }
    return false;
}

span json_text_of(span string, buffer *scratch)
{
    span inside = {string.data + 1, string.size - 2};
    if (memchr(inside.data, '\\', inside.size) == NULL) {
        return inside;
    }
    scratch->size = 0;
    char *text = buffer_room(scratch, string.size);
    return (span){text, srload_json_unquote(string.data, string.size, text)};
}

void json_put_string(buffer *out, span text)
{
    char *at = buffer_room(out, 2 + strlen("\\u0000") * text.size);
    *at++ = '"';
    for (size_t i = 0; i < text.size; i++) {
        unsigned char byte = (unsigned char)text.data[i];
        if (byte < ' ' || byte == '"' || byte == '\\') {
            at = mempcpy(at, "\\u00", strlen("\\u00"));
            *at++ = (char)('0' + byte / 16);
            *at++ = "0123456789abcdef"[byte % 16];
        } else {
            *at++ = (char)byte;
        }
    }
    *at++ = '"';
    out->size = (size_t)(at - out->data);
}
