/* A source gives bytes in pieces, and can start again from the first. A request's body is one. */
#ifndef SRL_SOURCE_H
#define SRL_SOURCE_H

#include <stddef.h>

typedef struct srl_source {
    size_t size;
    void (*rewind)(struct srl_source *source);
    /* It returns 0 at the end. Returning 0 any earlier aborts the request. */
    size_t (*read)(struct srl_source *source, char *out, size_t max);
} srl_source;

#endif
