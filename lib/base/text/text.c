#include "base/text/text.h"

#include <stdio.h>

#include "base/alloc.h"
#include "base/text/utf8.h"

bool srl_span_is_nocase(srl_span text, const char *word)
{
    for (size_t i = 0; i < text.size; i++) {
        if (word[i] == '\0' || srl_lower(text.data[i]) != srl_lower(word[i])) {
            return false;
        }
    }
    return word[text.size] == '\0';
}

bool srl_text_is_nocase(const char *text, const char *word)
{
    return srl_span_is_nocase(srl_span_of(text), word);
}

bool srl_text_starts_nocase(const char *text, const char *prefix)
{
    return srl_span_is_nocase((srl_span){text, strnlen(text, strlen(prefix))}, prefix);
}

bool srl_text_has_nocase(const char *text, const char *part)
{
    for (; *text != '\0'; text++) {
        if (srl_text_starts_nocase(text, part)) {
            return true;
        }
    }
    return false;
}

bool srl_text_is_made_of(const char *text, const char *others)
{
    for (; *text != '\0'; text++) {
        if (!srl_is_letter(*text) && !srl_is_digit(*text) && strchr(others, *text) == NULL) {
            return false;
        }
    }
    return true;
}

bool srl_span_is_one_line(srl_span text)
{
    for (size_t i = 0; i < text.size; i++) {
        if (srl_is_control(text.data[i])) {
            return false;
        }
    }
    return srl_utf8_valid_size(text) == text.size;
}

srl_span srl_span_trim(srl_span text)
{
    while (text.size > 0 && srl_is_space(text.data[0])) {
        text.data++;
        text.size--;
    }
    while (text.size > 0 && srl_is_space(text.data[text.size - 1])) {
        text.size--;
    }
    return text;
}

srl_span srl_span_without_bom(srl_span text)
{
    bool has_bom = text.size >= 3 && memcmp(text.data, "\xEF\xBB\xBF", 3) == 0;
    return has_bom ? (srl_span){text.data + 3, text.size - 3} : text;
}

bool srl_next_item(srl_span *list, char separator, srl_span *item)
{
    while (list->size > 0) {
        const char *end = memchr(list->data, separator, list->size);
        size_t size = end != NULL ? (size_t)(end - list->data) : list->size;
        *item = srl_span_trim((srl_span){list->data, size});
        size += end != NULL;
        *list = (srl_span){list->data + size, list->size - size};
        if (item->size > 0) {
            return true;
        }
    }
    return false;
}

static bool matches(srl_span pattern, srl_span name)
{
    bool has_any_start = pattern.data[0] == '*';
    bool has_any_end = pattern.size > has_any_start && pattern.data[pattern.size - 1] == '*';
    size_t size = pattern.size - has_any_start - has_any_end;
    for (size_t start = 0; start + size <= name.size && (start == 0 || has_any_start); start++) {
        size_t same = 0;
        while (same < size && srl_lower(name.data[start + same]) ==
                                  srl_lower(pattern.data[has_any_start + same])) {
            same++;
        }
        if (same == size && (has_any_end || start + size == name.size)) {
            return true;
        }
    }
    return false;
}

bool srl_span_is_listed(const char *names, srl_span name)
{
    srl_span list = srl_span_of(names);
    for (srl_span item; srl_next_item(&list, ',', &item);) {
        bool is_exception = item.data[0] == '!';
        if (matches((srl_span){item.data + is_exception, item.size - is_exception}, name)) {
            return !is_exception;
        }
    }
    return false;
}

bool srl_is_listed(const char *names, const char *name)
{
    return srl_span_is_listed(names, srl_span_of(name));
}

static size_t edit_distance(const char *a, const char *b)
{
    enum {
        COMPARED_BYTES = 64
    };
    size_t a_size = strnlen(a, COMPARED_BYTES);
    size_t b_size = strnlen(b, COMPARED_BYTES);
    size_t row[COMPARED_BYTES + 1];
    for (size_t j = 0; j <= b_size; j++) {
        row[j] = j;
    }
    for (size_t i = 0; i < a_size; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 0; j < b_size; j++) {
            size_t replaced = diagonal + (srl_lower(a[i]) != srl_lower(b[j]));
            diagonal = row[j + 1];
            row[j + 1] = SRL_MIN(replaced, SRL_MIN(row[j], diagonal) + 1);
        }
    }
    return row[b_size];
}

void srl_nearest_consider(srl_nearest *nearest, const char *candidate)
{
    size_t distance = edit_distance(nearest->word, candidate);
    if (nearest->best == NULL || distance < nearest->distance) {
        nearest->best = candidate;
        nearest->distance = distance;
    }
}

/*
 * Finds C1 controls, the line and paragraph separators, and the characters that reverse the text
 * after them.
 */
static bool is_wide_control(const char *at, size_t size)
{
    unsigned char last = (unsigned char)at[size - 1];
    return (size == 2 && at[0] == '\xC2' && last < 0xA0) ||
           (size == 3 && memcmp(at, "\xE2\x80", 2) == 0 && last >= 0xA8 && last <= 0xAE) ||
           (size == 3 && memcmp(at, "\xE2\x81", 2) == 0 && last >= 0xA6 && last <= 0xA9);
}

void srl_printable(char *out, size_t capacity, srl_span text)
{
    const char *last_safe = out + capacity - sizeof "\\xNN...";
    const char *at = text.data;
    const char *end = at + text.size;
    while (at < end && out <= last_safe) {
        if (*at >= ' ' && *at <= '~') {
            *out++ = *at++;
            continue;
        }
        size_t size = srl_utf8_char_size(at, end);
        if (size == 0 || srl_is_control(*at) || is_wide_control(at, size)) {
            out += snprintf(out, 5, "\\x%02X", (unsigned char)*at++);
        } else {
            out = mempcpy(out, at, size);
            at += size;
        }
    }
    snprintf(out, 4, "%s", at < end ? "..." : "");
}

srl_excerpt srl_excerpt_of(srl_span text)
{
    srl_excerpt excerpt;
    srl_printable(excerpt.text, sizeof excerpt.text, text);
    return excerpt;
}
