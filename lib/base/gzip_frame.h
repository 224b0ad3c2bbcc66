/*
 * Wraps a source in gzip's framing without compressing it, so that a reader can tell a truncated
 * body from a whole one.
 */
#ifndef SRL_GZIP_FRAME_H
#define SRL_GZIP_FRAME_H

#include <stdint.h>

#include "base/buf.h"
#include "base/source.h"

typedef struct srl_gzip_frame {
    srl_source source;
    srl_source *inner;
    size_t bytes_left, block_bytes_left;
    uint32_t checksum;
    bool is_ended;
    srl_span framing; /* This part of `scratch` has not been read yet. */
    unsigned char scratch[10];
} srl_gzip_frame;

/* The inner source must not be empty, and the build must have zlib. */
srl_source *srl_gzip_frame_init(srl_gzip_frame *frame, srl_source *inner);

#endif
