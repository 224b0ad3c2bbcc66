/* Writes the container of lzop, which is what Hadoop expects in a .lzo file. */
#include <lzo/lzo1x.h>

#include "base/alloc.h"
#include "base/os/module.h"
#include "drivers/hive/codec.h"

typedef struct workspace {
    lzo_align_t dictionary[LZO1X_1_MEM_COMPRESS / sizeof(lzo_align_t) + 1];
    unsigned char compressed[SRL_HIVE_BLOCK_BYTES + SRL_HIVE_BLOCK_BYTES / 16 + 64 + 3];
} workspace;

static void put_checksum(srl_buf *out, const void *data, size_t size)
{
    srl_hive_put_word(out, lzo_adler32(1, data, size));
}

static void put_opening(srl_buf *out)
{
    static const char magic[] = "\x89LZO\0\r\n\x1A\n";
    static const unsigned char header[] = {
        0x10, 0x10,             /* This is the version of lzop. */
        0x20, 0x50,             /* This is the version of its library. */
        0x09, 0x40,             /* This is the oldest version that can read the file. */
        1,    5,                /* The method is LZO1X-1, at level 5. */
        0,    0,    0,    1,    /* Each block has the Adler-32 of its plain bytes. */
        0,    0,    0x81, 0xA4, /* It is a regular file, of mode 644. */
        0,    0,    0,    0,    /* The low half of its time is 0. */
        0,    0,    0,    0,    /* So is the high half. */
        0,                      /* Its name is empty. */
    };
    out->failed |= lzo_init() != LZO_E_OK;
    srl_buf_put(out, magic, sizeof magic - 1);
    srl_buf_put(out, header, sizeof header);
    put_checksum(out, header, sizeof header);
}

static void put_block(srl_buf *out, srl_span plain)
{
    workspace *work = srl_realloc(NULL, sizeof *work);
    lzo_uint size = 0;
    if (work == NULL || lzo1x_1_compress((const unsigned char *)plain.data, plain.size,
                                         work->compressed, &size, work->dictionary) != LZO_E_OK) {
        out->failed = true;
    } else {
        /* Equal sizes mark a block that is stored as it is. */
        srl_span body = size < plain.size ? (srl_span){(char *)work->compressed, size} : plain;
        srl_hive_put_word(out, plain.size);
        srl_hive_put_word(out, body.size);
        put_checksum(out, plain.data, plain.size);
        srl_buf_put_span(out, body);
    }
    srl_free(work);
}

static const srl_hive_codec codec = {put_opening, put_block, {"\0\0\0\0", 4}};

SRL_MODULE(codec);
