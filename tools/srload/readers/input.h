/*
 * A sliding window on a file's text, converted to UTF-8. It grows only to hold one read and the
 * longest row. Only the main thread uses it.
 */
#ifndef READERS_INPUT_H
#define READERS_INPUT_H

#include <iconv.h>
#include <stdint.h>

#include "cli/text.h"
#include "readers/input_bytes.h"
#include "readers/source.h"
#include "readers/zip.h"

enum {
    /* Reads start at INPUT_CHUNK_BYTES, and double up to this while the file fills them. */
    INPUT_READ_MAX_BYTES = 1 << 20
};

typedef struct input {
    const source *source; /* In a zip file, this is the current member. */
    const char *name;
    /* The text between these is unread. A '\n' follows it, and then padding for marks.h. */
    const char *at, *end;
    uint64_t line;    /* `at` is on this line. */
    bool is_complete; /* The file has ended without an error, at `end`. */
    bool has_ended;   /* No more text will come, with or without an error. */
    bool is_parquet;  /* There is then no text, and input_seekable_file() gives the bytes. */
    /* The rows of the last batch (batch.h) began on these lines. Without one it is NULL. */
    const uint64_t *batch_lines;
    input_bytes bytes;

    const source *file;
    zip_layer *zip; /* It is NULL unless the file is a zip file. */
    source member;

    char *window;
    size_t capacity, read_size;
    const char *named_encoding;
    const char *encoding; /* It is NULL for UTF-8. */
    iconv_t converter;
    size_t unconverted_size;
    char unconverted[INPUT_CHUNK_BYTES];
} input;

/* A position lasts until the window moves. */
typedef struct input_position {
    const char *at;
    uint64_t line;
} input_position;

/* Ends reading, for a reason that the caller of the reader will report. */
#define input_fail(in, error_code, ...) input_bytes_fail(&(in)->bytes, error_code, __VA_ARGS__)

bool input_knows_encoding(const char *encoding);

/* Returns NULL, with errno, where the file cannot be opened. `from` must outlast the input. */
input *input_open(const source *from, const char *encoding, bool (*should_stop)(void));
void input_close(input *in);

/* Starts over on a zip file's next member. Returns false if there is none, or after an error. */
bool input_next_member(input *in);

/* Returns a file with the whole content, for the caller to close, or -1 after an error. */
int input_seekable_file(input *in);

/* Ends reading as input_fail() does, and drops the text that is in the window. */
void input_refuse(input *in, const char *message);

/*
 * Moves the window on. True means that a row which was incomplete is worth another try: there is
 * more text, or `is_complete` has become true.
 */
bool input_more(input *in);

/* Returns how many of the file's bytes have been read, before any decompression. */
static inline uint64_t input_stored_offset(const input *in)
{
    return in->bytes.stored_offset;
}

static inline input_position input_tell(const input *in)
{
    return (input_position){in->at, in->line};
}

static inline void input_seek(input *in, input_position to)
{
    in->at = to.at;
    in->line = to.line;
}

/* Passes over the text before `to`, and counts its lines: LF, CRLF or CR ends one. */
void input_advance(input *in, const char *to);

/* Returns the position after the line end at `at`, or NULL if only more text can tell. */
static inline const char *input_after_line_end(const input *in, const char *at)
{
    if (at == in->end) {
        return in->is_complete ? at : NULL;
    }
    if (*at == '\r' && at + 1 == in->end) {
        return in->has_ended ? at + 1 : NULL;
    }
    return at + 1 + (at[0] == '\r' && at[1] == '\n');
}

#endif
