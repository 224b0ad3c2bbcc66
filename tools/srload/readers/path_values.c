#include "readers/path_values.h"

#include <ctype.h>
#include <stdlib.h>

#include "cli/message.h"

/* Undoes %XX. As in Hive, any other percent sign is itself, and so is a plus. */
static char *unescape(span text)
{
    char *plain = check_alloc(malloc(text.size + 1)), *to = plain;
    for (const char *at = text.data, *end = at + text.size; at < end; at++) {
        bool has_digits = *at == '%' && end - at > 2 && isxdigit((unsigned char)at[1]) &&
                          isxdigit((unsigned char)at[2]);
        long byte = has_digits ? strtol((char[]){at[1], at[2], '\0'}, NULL, 16) : 0;
        *to++ = (char)(byte != 0 ? byte : *at);
        at += byte != 0 ? 2 : 0;
    }
    *to = '\0';
    return plain;
}

static void forget(path_values *values, const char *key)
{
    size_t kept = 0;
    for (size_t i = 0; i < values->count; i++) {
        if (strcasecmp(values->items[i].key, key) == 0) {
            free(values->items[i].key);
            free(values->items[i].text);
        } else {
            values->items[kept++] = values->items[i];
        }
    }
    values->count = kept;
}

static void put(path_values *values, path_value value)
{
    forget(values, value.key);
    values->items = check_alloc(reallocarray(values->items, values->count + 1, sizeof value));
    values->items[values->count++] = value;
}

void path_values_copy(path_values *out, const path_values *from)
{
    for (size_t i = 0; i < from->count; i++) {
        path_value value = from->items[i];
        value.key = check_alloc(strdup(value.key));
        value.text = value.text != NULL ? check_alloc(strdup(value.text)) : NULL;
        put(out, value);
    }
}

static void add(path_values *values, span key, span text, bool is_named)
{
    bool is_null = span_equals(text, span_of("__HIVE_DEFAULT_PARTITION__"));
    put(values, (path_value){unescape(key), is_null ? NULL : unescape(text), is_named});
}

/* Returns the part of the path after its last `..`, since the file is not in the folders before. */
static const char *after_last_step_up(const char *path)
{
    for (const char *step; (step = strstr(path, "/../")) != NULL;) {
        path = step + strlen("/..");
    }
    return path;
}

void path_values_read(path_values *out, const char *path, size_t named_size)
{
    const char *at = after_last_step_up(path);
    for (const char *end; (end = strchr(at, '/')) != NULL; at = end + 1) {
        const char *sign = memchr(at, '=', (size_t)(end - at));
        if (sign != NULL && sign > at) {
            add(out, span_between(at, sign), span_between(sign + 1, end), at < path + named_size);
        }
    }
}

void path_values_free(path_values *values)
{
    for (size_t i = 0; i < values->count; i++) {
        free(values->items[i].key);
        free(values->items[i].text);
    }
    free(values->items);
    *values = (path_values){0};
}
