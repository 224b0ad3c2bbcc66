#include "cli/notes.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/text.h"

enum {
    SHOWN_MAX = 3
};

typedef struct kind {
    struct kind *next;
    const char *format;
    uint64_t count;
    char last[4096];
} kind;

/* There is at most one for each format in the program. */
static kind *kinds;
static _Thread_local bool is_muted;

void mute_notes(bool mutes)
{
    is_muted = mutes;
}

static kind *kind_of(const char *format)
{
    kind **link = &kinds;
    while (*link != NULL && (*link)->format != format) {
        link = &(*link)->next;
    }
    if (*link == NULL) {
        *link = check_alloc(calloc(1, sizeof **link));
        (*link)->format = format;
    }
    return *link;
}

__attribute__((format(printf, 3, 0))) static void add(const char *file, uint64_t line,
                                                      const char *format, va_list values)
{
    char text[2048];
    vsnprintf(text, sizeof text, format, values);
    flockfile(stderr);
    kind *found = kind_of(format);
    bool is_shown = ++found->count <= SHOWN_MAX;
    if (is_shown && file != NULL) {
        print_message_at(file, line, "%s", text);
    } else if (is_shown) {
        print_message("%s", text);
    } else if (file != NULL) {
        snprintf(found->last, sizeof found->last, "%s:%" PRIu64 ": %s", file, line, text);
    } else {
        snprintf(found->last, sizeof found->last, "%s", text);
    }
    funlockfile(stderr);
}

void print_unmuted_note(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    add(NULL, 0, format, values);
    va_end(values);
}

void print_note(const char *format, ...)
{
    if (is_muted) {
        return;
    }
    va_list values;
    va_start(values, format);
    add(NULL, 0, format, values);
    va_end(values);
}

void print_note_at(const char *file, uint64_t line, const char *format, ...)
{
    if (is_muted) {
        return;
    }
    va_list values;
    va_start(values, format);
    add(file, line, format, values);
    va_end(values);
}

void print_omitted_notes(void)
{
    flockfile(stderr);
    for (kind *each; (each = kinds) != NULL; free(each)) {
        kinds = each->next;
        if (each->count > SHOWN_MAX) {
            print_message("%" PRIu64 " more like this: %s", each->count - SHOWN_MAX, each->last);
        }
    }
    funlockfile(stderr);
}
