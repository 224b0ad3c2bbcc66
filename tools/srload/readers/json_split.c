#include "readers/json_split.h"

static const char *string_end(const char *at, const char *end, bool *is_broken)
{
    for (at++; at < end && *at != '"'; at++) {
        at += *at == '\\' && at + 1 < end;
        if (is_line_end(*at)) {
            *is_broken = true;
            return NULL;
        }
    }
    return at < end ? at + 1 : NULL;
}

const char *json_value_end(const char *at, const char *end, bool *is_broken)
{
    const char *start = at;
    for (size_t depth = 0; at != NULL && at < end;) {
        char byte = *at;
        bool closes = byte == '}' || byte == ']';
        if (depth == 0 && at > start && (closes || byte == ',' || is_space(byte))) {
            return at;
        }
        at = byte == '"' ? string_end(at, end, is_broken) : at + 1;
        depth += byte == '{' || byte == '[';
        depth -= closes && depth > 0;
        if (depth == 0 && (closes || byte == '"')) {
            return at;
        }
    }
    return NULL;
}

/* Takes one of the marks, and the value after it. */
static bool take_value(span *rest, const char *marks, span *value)
{
    const char *end = rest->data + rest->size;
    const char *mark = skip_space(rest->data, end);
    if (mark == end || *mark == '\0' || strchr(marks, *mark) == NULL) {
        return false;
    }
    const char *start = skip_space(mark + 1, end);
    const char *after = json_value_end(start, end, &(bool){false});
    if (after != NULL) {
        *value = span_between(start, after);
        *rest = span_between(after, end);
    }
    return after != NULL;
}

bool json_next_member(span *rest, span *key, span *value)
{
    span after = *rest;
    if (take_value(&after, "{,", key) && take_value(&after, ":", value)) {
        *rest = after;
        return true;
    }
    return false;
}
