/* A buffer of text that grows as needed. It starts zeroed, and free() releases its data. */
#ifndef CLI_BUFFER_H
#define CLI_BUFFER_H

#include <stdlib.h>

#include "cli/message.h"
#include "cli/text.h"

typedef struct buffer {
    char *data;
    size_t size, capacity;
} buffer;

/* Returns the end of the text, with room for `size` more bytes. The text may have moved. */
static inline char *buffer_room(buffer *self, size_t size)
{
    if (self->capacity - self->size <= size) {
        self->capacity = 2 * self->size + size + 1;
        /* NOLINTNEXTLINE(clang-analyzer-optin.portability.UnixAPI): no size is near SIZE_MAX. */
        self->data = check_alloc(realloc(self->data, self->capacity));
    }
    return self->data + self->size;
}

static inline void buffer_put(buffer *self, span text)
{
    memcpy(buffer_room(self, text.size), text.data, text.size);
    self->size += text.size;
}

#endif
