/*
 * The interface of a module that compresses files for the option compress_codec. It has no state.
 */
#ifndef SRL_HIVE_CODEC_H
#define SRL_HIVE_CODEC_H

#include "base/buf.h"

/* Hadoop's decoders have buffers of a fixed size, which hold such a block in every version. */
#define SRL_HIVE_BLOCK_BYTES ((size_t)64 << 10)

/* The option compress_codec has this many choices, of which the first is none. */
#define SRL_HIVE_CODEC_COUNT 3

/* A file is the opening, its blocks and the closing. A function that fails sets out->failed. */
typedef struct srl_hive_codec {
    void (*put_opening)(srl_buf *out); /* It may be NULL. */
    void (*put_block)(srl_buf *out, srl_span plain);
    srl_span closing;
} srl_hive_codec;

/* Adds a 32-bit big-endian number, as both containers have them. */
static inline void srl_hive_put_word(srl_buf *out, size_t word)
{
    for (int shift = 24; shift >= 0; shift -= 8) {
        srl_buf_put_char(out, (char)(word >> shift));
    }
}

#endif
