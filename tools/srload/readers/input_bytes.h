/*
 * Reads the bytes of a file or a pipe as they arrive. They pass through a stack of layers: the file
 * is at the bottom, and each layer above it undoes one compression.
 */
#ifndef READERS_INPUT_BYTES_H
#define READERS_INPUT_BYTES_H

#include "cli/exit_code.h"
#include "cli/text.h"

enum {
    INPUT_CHUNK_BYTES = 64 << 10
};

typedef struct input_bytes {
    int file;
    bool (*should_stop)(void); /* It is called while a read waits. */

    /* This says why no more can be read. It is EXIT_INTERRUPTED if should_stop() returned true. */
    exit_code error_code;
    char error_message[512];

    uint64_t stored_offset; /* Reading has come this far in the file as it is stored. */
    struct byte_layer *top;
} input_bytes;

typedef struct byte_layer {
    /* Waits for some bytes, and returns how many. It returns 0 at the end and after an error. */
    size_t (*read)(struct byte_layer *self, char *out, size_t capacity);
    void (*clear)(struct byte_layer *self); /* It may be NULL. */

    input_bytes *bytes;
    struct byte_layer *below;
    bool has_ended;
    span ahead; /* These bytes of `buffer` have been looked at, and are still to be read. */
    char buffer[INPUT_CHUNK_BYTES];
} byte_layer;

/* Takes over `file`, and closes it in the end unless it is standard input. */
void input_bytes_open(input_bytes *bytes, int file, bool (*should_stop)(void));
void input_bytes_close(input_bytes *bytes);

/* Returns the number of bytes read, which is 0 at the end and after an error. */
size_t input_bytes_read(input_bytes *bytes, char *out, size_t capacity);

/* Returns the first bytes, without reading them: `wanted` or more, unless there are no more. */
span input_bytes_peek(input_bytes *bytes, size_t wanted);

/*
 * Returns a file that holds the top layer's bytes from offset 0, or -1 after an error. It is the
 * input's own file if that will do, or else a temporary copy. Nothing may have been read yet. The
 * caller closes it.
 */
int input_bytes_as_file(input_bytes *bytes);

/* Records an error, unless there is an earlier one. */
__attribute__((format(printf, 3, 4))) void
input_bytes_fail(input_bytes *bytes, exit_code error_code, const char *format, ...);

/* Puts a layer on top. It is a zeroed struct of `size` bytes that begins with a byte_layer. */
void *byte_layer_push(input_bytes *bytes, size_t size);
void byte_layer_pop(input_bytes *bytes);

/* Reads a layer's next bytes into its own buffer, where they last until its next read. */
span byte_layer_take(byte_layer *layer);

#endif
