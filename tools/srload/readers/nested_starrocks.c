/* Reads nested values as StarRocks prints them, and lists as its SQL and Python write them. */
#include <stdio.h>

#include "readers/json_split.h"
#include "readers/nested_text.h"

typedef struct parser {
    const char *at, *end;
    buffer *out;
} parser;

/* Returns the next byte that is no space, or '\0'. It copies the spaces, to leave JSON as it is. */
static char peek(parser *self)
{
    for (; self->at < self->end && is_space(*self->at); self->at++) {
        buffer_put(self->out, (span){self->at, 1});
    }
    return (char)(self->at < self->end ? *self->at : '\0');
}

static bool copy_mark(parser *self, char mark)
{
    bool is_there = peek(self) == mark;
    if (is_there) {
        buffer_put(self->out, (span){self->at++, 1});
    }
    return is_there;
}

/* Returns the quote that closes the one at `at`, or NULL. */
static const char *closing_quote(const char *at, const char *end)
{
    for (char quote = *at++; at < end; at += *at == '\\' && at + 1 < end ? 2 : 1) {
        if (*at == quote) {
            return at;
        }
    }
    return NULL;
}

/* Returns the end of the JSON value at `at`, as far as its brackets and quotes tell, or NULL. */
static const char *end_of_document(const char *at, const char *end)
{
    size_t depth = 0;
    for (; at < end && (depth > 0 || (*at != ',' && *at != ']' && *at != '}')); at++) {
        if (*at == '"' && (at = closing_quote(at, end)) == NULL) {
            return NULL;
        }
        depth += *at == '[' || *at == '{';
        depth -= *at == ']' || *at == '}';
    }
    return depth == 0 ? at : NULL;
}

bool nested_put_document(buffer *out, span text)
{
    const char *end = text.data + text.size;
    buffer_put(out, text);
    return skip_space(text.data, end) < end && end_of_document(text.data, end) == end;
}

static bool copy_document(parser *self)
{
    const char *start = self->at;
    self->at = end_of_document(start, self->end);
    return self->at != NULL && nested_put_document(self->out, span_between(start, self->at));
}

/* Reads a string in either kind of quotes. It keeps JSON's escapes, for the library to read. */
static bool read_string(parser *self)
{
    const char *end = closing_quote(self->at, self->end), *pending = self->at + 1;
    if (end == NULL) {
        return false;
    }
    buffer_put(self->out, span_of("\""));
    for (const char *at = pending; at < end; at++) {
        if (*at == '\\') {
            if (*++at == '\'') {
                buffer_put(self->out, span_between(pending, at - 1));
                pending = at;
            }
        } else if ((unsigned char)*at < ' ' || *at == '"') {
            buffer_put(self->out, span_between(pending, at));
            self->out->size += (size_t)sprintf(buffer_room(self->out, 6), "\\u%04x", *at);
            pending = at + 1;
        }
    }
    buffer_put(self->out, span_between(pending, end));
    buffer_put(self->out, span_of("\""));
    self->at = end + 1;
    return true;
}

/* Reads '{"a": 1}', in which a backslash escapes the next byte. */
static bool read_quoted_document(parser *self)
{
    const char *end = closing_quote(self->at, self->end);
    if (end == NULL) {
        return false;
    }
    char *start = buffer_room(self->out, (size_t)(end - self->at)), *out = start;
    for (const char *at = self->at + 1; at < end; at++) {
        at += *at == '\\';
        *out++ = *at;
    }
    self->at = end + 1;
    self->out->size += (size_t)(out - start);
    return skip_space(start, out) < out && end_of_document(start, out) == out;
}

static span take_word(parser *self)
{
    const char *start = self->at;
    while (self->at < self->end && !is_space(*self->at) && strchr(",:[]{}\"'", *self->at) == NULL) {
        self->at++;
    }
    return span_between(start, self->at);
}

static bool is_null(span word)
{
    return span_equals_any_case(word, "null") || span_equals(word, span_of("None"));
}

/* Any bare word but JSON's own goes as a string, such as nan. Text must have had its quotes. */
static bool read_word(parser *self, const value_type *type)
{
    span word = take_word(self), digits = word;
    span_skip_prefix(&digits, "-");
    if (is_null(word)) {
        buffer_put(self->out, span_of("null"));
    } else if ((digits.size > 0 && is_digit(*digits.data)) || span_equals(word, span_of("true")) ||
               span_equals(word, span_of("false"))) {
        buffer_put(self->out, word);
    } else if (word.size > 0 && !cell_is_verbatim(&type->cell)) {
        json_put_string(self->out, word);
    } else {
        return false;
    }
    return true;
}

static bool read_value(parser *self, const value_type *type);

static bool read_member(parser *self, const value_type *type)
{
    char first = peek(self);
    size_t start = self->out->size;
    if (first == '"' || first == '\'') {
        if (!read_string(self)) {
            return false;
        }
    } else {
        span key = take_word(self);
        if (key.size == 0 || is_null(key)) {
            return false;
        }
        json_put_string(self->out, key);
    }
    span name = {self->out->data + start + 1, self->out->size - start - 2};
    const value_type *part =
        type->shape == SHAPE_MAP ? &type->parts[1] : value_type_field(type, name, 0);
    return copy_mark(self, ':') && (part != NULL ? read_value(self, part) : copy_document(self));
}

static bool read_items(parser *self, const value_type *type, char closer)
{
    for (bool is_first = true; !copy_mark(self, closer); is_first = false) {
        if ((!is_first && !copy_mark(self, ',')) ||
            !(type->shape == SHAPE_ARRAY ? read_value(self, type->parts)
                                         : read_member(self, type))) {
            return false;
        }
    }
    return true;
}

/* The recursion follows the type, so no text can make it deep. */
static bool read_value(parser *self, const value_type *type)
{
    if (type->shape != SHAPE_SCALAR && copy_mark(self, type->shape == SHAPE_ARRAY ? '[' : '{')) {
        return read_items(self, type, type->shape == SHAPE_ARRAY ? ']' : '}');
    }
    char first = peek(self);
    if (type->shape == SHAPE_SCALAR && type->kind == SRLOAD_KIND_JSON) {
        return first == '\'' ? read_quoted_document(self) : copy_document(self);
    }
    return first == '[' || first == '{'    ? copy_document(self)
           : first == '"' || first == '\'' ? read_string(self)
                                           : read_word(self, type);
}

bool starrocks_nested_to_json(span text, const value_type *type, buffer *out)
{
    parser self = {text.data, text.data + text.size, out};
    return read_value(&self, type) && self.at == self.end;
}
