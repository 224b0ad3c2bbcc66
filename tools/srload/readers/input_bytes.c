#include "readers/input_bytes.h"

#include <errno.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/message.h"

enum {
    WAIT_MS = 100,
    GZIP_ONLY = 16
};

void input_bytes_fail(input_bytes *bytes, exit_code error_code, const char *format, ...)
{
    if (bytes->error_code == EXIT_OK) {
        bytes->error_code = error_code;
        va_list values;
        va_start(values, format);
        vsnprintf(bytes->error_message, sizeof bytes->error_message, format, values);
        va_end(values);
    }
}

/* Returns the number of bytes read, which is 0 at the end and after an error. */
static size_t read_file(input_bytes *bytes, void *out, size_t capacity)
{
    ssize_t size = -1;
    while (size < 0 && !bytes->should_stop()) {
        if (poll(&(struct pollfd){bytes->file, POLLIN, 0}, 1, WAIT_MS) <= 0) {
            continue;
        }
        size = read(bytes->file, out, capacity);
        if (size < 0 && errno != EINTR && errno != EAGAIN) {
            input_bytes_fail(bytes, EXIT_FILE, "cannot read on: %s", strerror(errno));
            return 0;
        }
    }
    /* Ctrl-C also ends the writer of a pipe, in mid-row. That is no end of the input. */
    if (bytes->should_stop()) {
        bytes->error_code = EXIT_INTERRUPTED;
        return 0;
    }
    return (size_t)size;
}

/* Reads more bytes into `raw`, after those that are unread. */
static bool read_raw(input_bytes *bytes)
{
    z_stream *stream = &bytes->stream;
    size_t size =
        read_file(bytes, bytes->raw + stream->avail_in, sizeof bytes->raw - stream->avail_in);
    stream->next_in = bytes->raw;
    stream->avail_in += (uInt)size;
    return size > 0;
}

static void begin(input_bytes *bytes)
{
    bytes->has_begun = true;
    while (bytes->stream.avail_in < 2 && read_raw(bytes)) {
    }
    bytes->is_gzip = bytes->stream.avail_in >= 2 && memcmp(bytes->raw, "\x1F\x8B", 2) == 0;
    if (bytes->is_gzip && inflateInit2(&bytes->stream, MAX_WBITS + GZIP_ONLY) != Z_OK) {
        check_alloc(NULL);
    }
}

/* This does not use gzread(), which waits for a full buffer and ignores damage after a member. */
static size_t decompress(input_bytes *bytes, char *out, size_t capacity)
{
    z_stream *stream = &bytes->stream;
    stream->next_out = (Bytef *)out;
    stream->avail_out = (uInt)capacity;
    while (stream->avail_out == capacity && bytes->error_code == EXIT_OK) {
        bytes->is_within_member |= stream->avail_in > 0;
        int status = inflate(stream, Z_NO_FLUSH);
        if (status == Z_STREAM_END) {
            bytes->is_within_member = false;
            inflateReset(stream);
        } else if (status != Z_OK && status != Z_BUF_ERROR) {
            input_bytes_fail(bytes, EXIT_BAD_INPUT,
                             "the gzip data is damaged (%s), here or in the rows before",
                             stream->msg != NULL ? stream->msg : zError(status));
        } else if (status == Z_BUF_ERROR && !read_raw(bytes)) {
            if (bytes->is_within_member) {
                input_bytes_fail(bytes, EXIT_BAD_INPUT, "the gzip data is cut short");
            }
            break;
        }
    }
    return capacity - stream->avail_out;
}

size_t input_bytes_read(input_bytes *bytes, char *out, size_t capacity)
{
    z_stream *stream = &bytes->stream;
    if (!bytes->has_begun) {
        begin(bytes);
        if (stream->avail_in == 0) {
            return 0;
        }
    }
    if (bytes->is_gzip) {
        return decompress(bytes, out, capacity);
    }
    if (bytes->error_code != EXIT_OK) {
        return 0;
    }
    if (stream->avail_in == 0) {
        return read_file(bytes, out, capacity);
    }
    size_t size = capacity < stream->avail_in ? capacity : stream->avail_in;
    memcpy(out, stream->next_in, size);
    stream->next_in += size;
    stream->avail_in -= (uInt)size;
    return size;
}

void input_bytes_close(input_bytes *bytes)
{
    if (bytes->is_gzip) {
        inflateEnd(&bytes->stream);
    }
    if (bytes->file != STDIN_FILENO) {
        close(bytes->file);
    }
}
