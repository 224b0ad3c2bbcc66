#include "readers/input_bytes.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/message.h"

enum {
    WAIT_MS = 100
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

void *byte_layer_push(input_bytes *bytes, size_t size)
{
    byte_layer *layer = check_alloc(calloc(1, size));
    layer->bytes = bytes;
    layer->below = bytes->top;
    layer->ahead.data = layer->buffer;
    bytes->top = layer;
    return layer;
}

void byte_layer_pop(input_bytes *bytes)
{
    byte_layer *layer = bytes->top;
    bytes->top = layer->below;
    if (layer->clear != NULL) {
        layer->clear(layer);
    }
    free(layer);
}

static size_t read_file(byte_layer *self, char *out, size_t capacity)
{
    input_bytes *bytes = self->bytes;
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
    bytes->stored_offset += (uint64_t)size;
    return (size_t)size;
}

void input_bytes_open(input_bytes *bytes, int file, bool (*should_stop)(void))
{
    *bytes = (input_bytes){.file = file, .should_stop = should_stop};
    byte_layer *layer = byte_layer_push(bytes, sizeof *layer);
    layer->read = read_file;
}

void input_bytes_close(input_bytes *bytes)
{
    while (bytes->top != NULL) {
        byte_layer_pop(bytes);
    }
    if (bytes->file != STDIN_FILENO) {
        close(bytes->file);
    }
}

/* A terminal can be read again after its end, so a layer remembers that it has ended. */
static size_t read_new(byte_layer *layer, char *out, size_t capacity)
{
    if (layer->has_ended || layer->bytes->error_code != EXIT_OK) {
        return 0;
    }
    size_t size = layer->read(layer, out, capacity);
    layer->has_ended = size == 0;
    return size;
}

span byte_layer_take(byte_layer *layer)
{
    span taken = layer->ahead;
    layer->ahead = (span){layer->buffer, 0};
    return taken.size > 0
               ? taken
               : (span){layer->buffer, read_new(layer, layer->buffer, sizeof layer->buffer)};
}

span input_bytes_peek(input_bytes *bytes, size_t wanted)
{
    byte_layer *layer = bytes->top;
    for (size_t size = 1; size > 0 && layer->ahead.size < wanted; layer->ahead.size += size) {
        size = read_new(layer, layer->buffer + layer->ahead.size,
                        sizeof layer->buffer - layer->ahead.size);
    }
    return layer->ahead;
}

size_t input_bytes_read(input_bytes *bytes, char *out, size_t capacity)
{
    span *ahead = &bytes->top->ahead;
    if (ahead->size == 0) {
        return read_new(bytes->top, out, capacity);
    }
    size_t size = capacity < ahead->size ? capacity : ahead->size;
    memcpy(out, ahead->data, size);
    *ahead = (span){ahead->data + size, ahead->size - size};
    return size;
}

static bool write_all(int file, span text)
{
    while (text.size > 0) {
        ssize_t size = write(file, text.data, text.size);
        if (size < 0 && errno != EINTR) {
            return false;
        }
        text = span_between(text.data + (size > 0 ? size : 0), text.data + text.size);
    }
    return true;
}

/* The copy has no name once it is open, so no kill leaves it behind. */
static int copy_to_file(input_bytes *bytes)
{
    const char *folder = getenv("TMPDIR");
    folder = folder != NULL && folder[0] != '\0' ? folder : "/tmp";
    char *path = NULL;
    if (asprintf(&path, "%s/srload-XXXXXX", folder) < 0) {
        check_alloc(NULL);
    }
    int file = mkostemp(path, O_CLOEXEC);
    bool is_written = file >= 0 && unlink(path) == 0;
    for (span taken; is_written && (taken = byte_layer_take(bytes->top)).size > 0;) {
        is_written = write_all(file, taken);
    }
    if (!is_written) {
        input_bytes_fail(bytes, EXIT_FILE,
                         "this is read from its end, and cannot be copied to %s ($TMPDIR) for "
                         "that: %s",
                         folder, strerror(errno));
    }
    free(path);
    if (file >= 0 && bytes->error_code != EXIT_OK) {
        close(file);
        return -1;
    }
    return file;
}

int input_bytes_as_file(input_bytes *bytes)
{
    struct stat status;
    /* Standard input may be a file of which another program has read the start. */
    bool is_whole_file = bytes->top->below == NULL && fstat(bytes->file, &status) == 0 &&
                         S_ISREG(status.st_mode) &&
                         lseek(bytes->file, 0, SEEK_CUR) == (off_t)bytes->top->ahead.size;
    if (!is_whole_file) {
        return copy_to_file(bytes);
    }
    int file = fcntl(bytes->file, F_DUPFD_CLOEXEC, 0);
    if (file < 0) {
        input_bytes_fail(bytes, EXIT_FILE, "cannot read on: %s", strerror(errno));
    }
    return file;
}
