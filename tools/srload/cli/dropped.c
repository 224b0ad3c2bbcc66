#include "cli/dropped.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    SHOWN_MAX = 3,
    LINE_BYTES = 76
};

/* The lock of stderr guards these while names are being added. */
static char **names;
static size_t count;

void dropped_add(const char *name, const char *format, ...)
{
    flockfile(stderr);
    size_t index = 0;
    while (index < count && strcmp(names[index], name) != 0) {
        index++;
    }
    if (index == count) {
        names = check_alloc(reallocarray(names, count + 1, sizeof *names));
        names[count++] = check_alloc(strdup(name));
        char text[2048];
        va_list values;
        va_start(values, format);
        vsnprintf(text, sizeof text, format, values);
        va_end(values);
        if (count <= SHOWN_MAX) {
            print_message("%s", text);
        }
    }
    funlockfile(stderr);
}

const char *dropped_name(size_t index)
{
    return index < count ? names[index] : NULL;
}

void dropped_print(void)
{
    if (count <= SHOWN_MAX) {
        return;
    }
    print_message("these %zu fields were ignored:", count);
    for (size_t i = 0; i < count;) {
        char line[512];
        size_t size = 0;
        do {
            size += (size_t)snprintf(line + size, sizeof line - size, "%s\"%.256s\"",
                                     size > 0 ? " " : "", names[i++]);
        } while (i < count && size + strlen(names[i]) + strlen(" \"\"") <= LINE_BYTES);
        print_detail("%s", line);
    }
}

void dropped_clear(void)
{
    while (count > 0) {
        free(names[--count]);
    }
    free(names);
    names = NULL;
}
