/* Writes Hadoop's container for Snappy, which is not Snappy's own stream format. */
#include <snappy-c.h>

#include "base/alloc.h"
#include "base/os/module.h"
#include "drivers/hive/codec.h"

static void put_block(srl_buf *out, srl_span plain)
{
    size_t size = snappy_max_compressed_length(plain.size);
    char *compressed = srl_realloc(NULL, size);
    if (compressed == NULL ||
        snappy_compress(plain.data, plain.size, compressed, &size) != SNAPPY_OK) {
        out->failed = true;
    } else {
        srl_hive_put_word(out, plain.size);
        srl_hive_put_word(out, size);
        srl_buf_put(out, compressed, size);
    }
    srl_free(compressed);
}

static const srl_hive_codec codec = {.put_block = put_block, .closing = {"", 0}};

SRL_MODULE(codec);
