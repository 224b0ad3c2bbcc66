#include "readers/gzip.h"

#define ZLIB_CONST
#include <zlib.h>

#include "cli/message.h"

enum {
    GZIP_ONLY = 16
};

typedef struct gzip_layer {
    byte_layer base;
    z_stream stream;
    bool is_within_member;
} gzip_layer;

static bool take_more(gzip_layer *self)
{
    span packed = byte_layer_take(self->base.below);
    self->stream.next_in = (const Bytef *)packed.data;
    self->stream.avail_in = (uInt)packed.size;
    return packed.size > 0;
}

static size_t read_gzip(byte_layer *base, char *out, size_t capacity)
{
    gzip_layer *self = (gzip_layer *)base;
    z_stream *stream = &self->stream;
    stream->next_out = (Bytef *)out;
    stream->avail_out = (uInt)capacity;
    while (stream->avail_out == capacity && base->bytes->error_code == EXIT_OK) {
        self->is_within_member |= stream->avail_in > 0;
        int status = inflate(stream, Z_NO_FLUSH);
        if (status == Z_STREAM_END) {
            self->is_within_member = false;
            inflateReset(stream);
        } else if (status != Z_OK && status != Z_BUF_ERROR) {
            input_bytes_fail(base->bytes, EXIT_BAD_INPUT,
                             "the gzip data is damaged (%s), here or in the rows before",
                             stream->msg != NULL ? stream->msg : zError(status));
        } else if (status == Z_BUF_ERROR && !take_more(self)) {
            if (self->is_within_member) {
                input_bytes_fail(base->bytes, EXIT_BAD_INPUT, "the gzip data is cut short");
            }
            break;
        }
    }
    return capacity - stream->avail_out;
}

static void clear(byte_layer *base)
{
    inflateEnd(&((gzip_layer *)base)->stream);
}

void gzip_push(input_bytes *bytes)
{
    gzip_layer *self = byte_layer_push(bytes, sizeof *self);
    self->base.read = read_gzip;
    self->base.clear = clear;
    if (inflateInit2(&self->stream, MAX_WBITS + GZIP_ONLY) != Z_OK) {
        check_alloc(NULL);
    }
}
