#include "load/dropped.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/message.h"

enum {
    SHOWN_MAX = 3,
    LINE_BYTES = 76
};

bool dropped_fields_take(dropped_fields *self, const srload_event *event)
{
    const char *name = srload_event_column(event);
    if (name == NULL || strcmp(srload_event_cause(event), "ignored_field") != 0) {
        return false;
    }
    self->names = check_alloc(reallocarray(self->names, self->count + 1, sizeof *self->names));
    self->names[self->count++] = check_alloc(strdup(name));
    if (self->count <= SHOWN_MAX) {
        print_message("warning: %s", srload_event_message(event));
    }
    return true;
}

void dropped_fields_print(const dropped_fields *self)
{
    if (self->count <= SHOWN_MAX) {
        return;
    }
    print_message("these %zu fields were ignored:", self->count);
    for (size_t i = 0; i < self->count;) {
        char line[512];
        size_t size = 0;
        do {
            size += (size_t)snprintf(line + size, sizeof line - size, "%s\"%.256s\"",
                                     size > 0 ? " " : "", self->names[i++]);
        } while (i < self->count && size + strlen(self->names[i]) + strlen(" \"\"") <= LINE_BYTES);
        print_detail("%s", line);
    }
}

void dropped_fields_clear(dropped_fields *self)
{
    while (self->count > 0) {
        free(self->names[--self->count]);
    }
    free(self->names);
}
