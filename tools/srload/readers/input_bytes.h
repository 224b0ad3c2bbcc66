/* Reads the bytes of a file or a pipe as they arrive, and decompresses them if they are gzip. */
#ifndef READERS_INPUT_BYTES_H
#define READERS_INPUT_BYTES_H

#include <stdbool.h>
#include <zlib.h>

#include "cli/exit_code.h"

enum {
    INPUT_CHUNK_BYTES = 64 << 10
};

typedef struct input_bytes {
    int file;
    bool (*should_stop)(void); /* It is called while a read waits. */

    /* This says why no more can be read. It is EXIT_INTERRUPTED if should_stop() returned true. */
    exit_code error_code;
    char error_message[512];

    bool has_begun, is_gzip, is_within_member;
    /* The stream's input is the unread part of `raw`, even if the file is not gzip. */
    z_stream stream;
    unsigned char raw[INPUT_CHUNK_BYTES];
} input_bytes;

/* Returns the number of bytes read, which is 0 at the end and after an error. */
size_t input_bytes_read(input_bytes *bytes, char *out, size_t capacity);
void input_bytes_close(input_bytes *bytes);

/* Records an error, unless there is an earlier one. */
__attribute__((format(printf, 3, 4))) void
input_bytes_fail(input_bytes *bytes, exit_code error_code, const char *format, ...);

#endif
