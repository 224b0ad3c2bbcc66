#include "base/gzip_frame.h"

#include <endian.h>

#include "base/alloc.h"

#ifdef HAVE_ZLIB
#include <zlib.h>
#else
#define crc32_z(checksum, bytes, size) (checksum)
#endif

enum {
    HEAD_BYTES = 10,
    BLOCK_HEAD_BYTES = 5,
    BLOCK_MAX_BYTES = 0xFFFF,
    TAIL_BYTES = 8,
};

static void give(srl_gzip_frame *frame, const void *bytes, size_t size)
{
    frame->framing = (srl_span){memcpy(frame->scratch, bytes, size), size};
}

static void rewind_frame(srl_source *source)
{
    srl_gzip_frame *frame = (srl_gzip_frame *)source;
    *frame = (srl_gzip_frame){frame->source, frame->inner, .bytes_left = frame->inner->size};
    frame->inner->rewind(frame->inner);
    give(frame, (unsigned char[HEAD_BYTES]){0x1F, 0x8B, 8, [9] = 0xFF}, HEAD_BYTES);
}

static void begin_block(srl_gzip_frame *frame)
{
    size_t size = frame->block_bytes_left = SRL_MIN(frame->bytes_left, BLOCK_MAX_BYTES);
    frame->bytes_left -= size;
    give(frame,
         (unsigned char[]){frame->bytes_left == 0, size & 0xFF, size >> 8, ~size & 0xFF,
                           ~size >> 8 & 0xFF},
         BLOCK_HEAD_BYTES);
}

static size_t read_frame(srl_source *source, char *out, size_t max)
{
    srl_gzip_frame *frame = (srl_gzip_frame *)source;
    size_t size = 0;
    while (size < max) {
        size_t taken = 0;
        if (frame->framing.size > 0) {
            taken = srl_span_read(&frame->framing, out + size, max - size);
        } else if (frame->block_bytes_left > 0) {
            taken = frame->inner->read(frame->inner, out + size,
                                       SRL_MIN(frame->block_bytes_left, max - size));
            if (taken == 0) {
                return 0;
            }
            frame->checksum =
                (uint32_t)crc32_z(frame->checksum, (unsigned char *)out + size, taken);
            frame->block_bytes_left -= taken;
        } else if (frame->bytes_left > 0) {
            begin_block(frame);
        } else if (!frame->is_ended) {
            give(frame,
                 (uint32_t[]){htole32(frame->checksum), htole32((uint32_t)frame->inner->size)},
                 TAIL_BYTES);
            frame->is_ended = true;
        } else {
            break;
        }
        size += taken;
    }
    return size;
}

srl_source *srl_gzip_frame_init(srl_gzip_frame *frame, srl_source *inner)
{
    size_t block_count = (inner->size + BLOCK_MAX_BYTES - 1) / BLOCK_MAX_BYTES;
    frame->source =
        (srl_source){HEAD_BYTES + block_count * BLOCK_HEAD_BYTES + inner->size + TAIL_BYTES,
                     rewind_frame, read_frame};
    frame->inner = inner;
    rewind_frame(&frame->source);
    return &frame->source;
}
