#include "readers/decompress.h"

#include "cli/message.h"
#include "readers/libarchive.h"

typedef struct compressed_layer {
    byte_layer base;
    const libarchive *call;
    struct archive *archive;
    const char *kind;
    la_int64_t given_size; /* libarchive has been given this many bytes. */
    bool is_empty;
} compressed_layer;

static la_ssize_t give_bytes(struct archive *archive, void *context, const void **out)
{
    (void)archive;
    compressed_layer *self = context;
    span packed = byte_layer_take(self->base.below);
    *out = packed.data;
    self->given_size += (la_int64_t)packed.size;
    return packed.size == 0 && self->base.bytes->error_code != EXIT_OK ? ARCHIVE_FATAL
                                                                       : (la_ssize_t)packed.size;
}

/* libarchive ends in silence where what follows a bzip2 stream is not the start of another. */
static void check_end(compressed_layer *self)
{
    if (self->call->filter_bytes(self->archive, -1) < self->given_size ||
        byte_layer_take(self->base.below).size > 0) {
        input_bytes_fail(self->base.bytes, EXIT_BAD_INPUT,
                         "the %s data cannot be read (other bytes follow its end)", self->kind);
    }
}

static size_t read_compressed(byte_layer *base, char *out, size_t capacity)
{
    compressed_layer *self = (compressed_layer *)base;
    la_ssize_t size = self->is_empty ? 0 : self->call->read_data(self->archive, out, capacity);
    if (size < 0) {
        libarchive_fail(base->bytes, self->kind, self->archive);
        return 0;
    }
    if (size == 0) {
        check_end(self);
    }
    return (size_t)size;
}

static void clear(byte_layer *base)
{
    compressed_layer *self = (compressed_layer *)base;
    self->call->read_free(self->archive);
}

static void open_stream(compressed_layer *self)
{
    const libarchive *call = self->call;
    call->read_support_format_raw(self->archive);
    call->read_support_format_empty(self->archive);
    struct archive_entry *entry;
    int status = call->read_open(self->archive, self, NULL, give_bytes, NULL);
    status = status == ARCHIVE_OK ? call->read_next_header(self->archive, &entry) : status;
    self->is_empty = status == ARCHIVE_EOF;
    /* Bytes that the filter did not recognise would pass through as they are. */
    if (status < ARCHIVE_OK || call->filter_count(self->archive) < 2) {
        libarchive_fail(self->base.bytes, self->kind, self->archive);
    }
}

void decompress_push(input_bytes *bytes, file_kind kind)
{
    const char *name = kind == KIND_ZSTD ? "zstd" : kind == KIND_XZ ? "xz" : "bzip2";
    const libarchive *call = libarchive_load(bytes, name);
    if (call == NULL) {
        return;
    }
    compressed_layer *self = byte_layer_push(bytes, sizeof *self);
    self->base.read = read_compressed;
    self->base.clear = clear;
    self->call = call;
    self->kind = name;
    self->archive = check_alloc(call->read_new());
    int status = kind == KIND_ZSTD ? call->read_support_filter_zstd(self->archive)
                 : kind == KIND_XZ ? call->read_support_filter_xz(self->archive)
                                   : call->read_support_filter_bzip2(self->archive);
    if (status == ARCHIVE_OK) {
        open_stream(self);
    } else {
        input_bytes_fail(bytes, EXIT_OTHER,
                         "this libarchive was built without %s; unpack the file first", name);
    }
}
