/* A source gives bytes in pieces, and can start again from the first. A request's body is one. */
#ifndef SRL_SOURCE_H
#define SRL_SOURCE_H

#include "base/buf.h"

typedef struct srl_source {
    size_t size;
    void (*rewind)(struct srl_source *source);
    /* It returns 0 at the end. Returning 0 any earlier aborts the request. */
    size_t (*read)(struct srl_source *source, char *out, size_t max);
} srl_source;

/* Copies up to `max` bytes off the start of `unread`, and returns how many. */
static inline size_t srl_span_read(srl_span *unread, char *out, size_t max)
{
    size_t size = unread->size < max ? unread->size : max;
    memcpy(out, unread->data, size);
    *unread = (srl_span){unread->data + size, unread->size - size};
    return size;
}

#endif
