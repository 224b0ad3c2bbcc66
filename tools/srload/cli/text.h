/* Spans of text, and the small functions on them that the readers and the settings share. */
#ifndef CLI_TEXT_H
#define CLI_TEXT_H

#include <stdbool.h>
#include <string.h>
#include <strings.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define UTF8_BOM "\xEF\xBB\xBF"

typedef struct span {
    const char *data;
    size_t size;
} span;

/* Expands to the arguments of "%.*s" that print the start of a span. */
#define EXCERPT(text) excerpt_size(text), (text).data

static inline int excerpt_size(span text)
{
    size_t size = text.size < 60 ? text.size : 60;
    while (size > 0 && size < text.size && (text.data[size] & 0xC0) == 0x80) {
        size--;
    }
    return (int)size;
}

static inline span span_of(const char *text)
{
    return (span){text, strlen(text)};
}

static inline span span_between(const char *start, const char *end)
{
    return (span){start, (size_t)(end - start)};
}

static inline bool span_equals(span one, span other)
{
    return one.size == other.size && memcmp(one.data, other.data, one.size) == 0;
}

static inline bool span_has(span text, char byte)
{
    return memchr(text.data, byte, text.size) != NULL;
}

/* Compares a span with a word, ignoring ASCII case. */
static inline bool span_equals_any_case(span text, const char *word)
{
    return text.size == strlen(word) && strncasecmp(text.data, word, text.size) == 0;
}

static inline int to_lower(char byte)
{
    return byte >= 'A' && byte <= 'Z' ? byte - 'A' + 'a' : byte;
}

/* Removes `prefix`, in any ASCII case, from the front of `text` if it is there. */
static inline bool span_skip_prefix(span *text, const char *prefix)
{
    size_t size = 0;
    for (; prefix[size] != '\0'; size++) {
        if (size == text->size || to_lower(text->data[size]) != to_lower(prefix[size])) {
            return false;
        }
    }
    *text = (span){text->data + size, text->size - size};
    return true;
}

static inline bool is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

/* Returns the value of a hex digit, or -1. */
static inline int hex_digit(char byte)
{
    int letter = to_lower(byte);
    return is_digit(byte) ? byte - '0' : letter >= 'a' && letter <= 'f' ? letter - 'a' + 10 : -1;
}

static inline bool is_line_end(char byte)
{
    return byte == '\n' || byte == '\r';
}

static inline bool is_space(char byte)
{
    return byte == ' ' || byte == '\t' || is_line_end(byte);
}

static inline const char *skip_space(const char *at, const char *end)
{
    while (at < end && is_space(*at)) {
        at++;
    }
    return at;
}

/* Returns the text without the white space and no-break spaces around it. */
static inline span span_trim(span text)
{
    const char *start = text.data, *end = start + text.size;
    while (start < end &&
           (is_space(*start) || (end - start > 1 && !memcmp(start, "\xC2\xA0", 2)))) {
        start += is_space(*start) ? 1 : 2;
    }
    while (start < end &&
           (is_space(end[-1]) || (end - start > 1 && !memcmp(end - 2, "\xC2\xA0", 2)))) {
        end -= is_space(end[-1]) ? 1 : 2;
    }
    return span_between(start, end);
}

#endif
