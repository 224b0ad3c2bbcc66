#include "readers/json_split.h"

#include <srload.h>

/* Reads the value that follows one of two marks, and returns its end or NULL. */
static inline const char *value_after(const char *at, const char *end, char mark, char other,
                                      span *value)
{
    at = skip_space(at, end);
    if (at == end || (*at != mark && *at != other)) {
        return NULL;
    }
    at = skip_space(at + 1, end);
    size_t size;
    if (srload_json_measure(at, (size_t)(end - at), &size, NULL) != SRLOAD_OK) {
        return NULL;
    }
    *value = (span){at, size};
    return at + size;
}

bool json_next_member(span *rest, span *key, span *value)
{
    const char *end = rest->data + rest->size, *at = value_after(rest->data, end, ',', '{', key);
    if (at == NULL || key->data[0] != '"' || (at = value_after(at, end, ':', ':', value)) == NULL) {
        return false;
    }
    *rest = span_between(at, end);
    return true;
}

bool json_next_element(span *rest, span *value)
{
    const char *end = rest->data + rest->size, *at = value_after(rest->data, end, ',', '[', value);
    if (at == NULL) {
        return false;
    }
    *rest = span_between(at, end);
    return true;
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
