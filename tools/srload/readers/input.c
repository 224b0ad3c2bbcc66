#include "readers/input.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/message.h"
#include "readers/decompress.h"
#include "readers/gzip.h"
#include "readers/marks.h"

enum {
    ROW_MAX_MIB = 64,
    LAYERS_MAX = 4, /* A file can be made to decompress to itself. */
    CONVERTED_MAX_BYTES = 4 * INPUT_CHUNK_BYTES,
};

bool input_knows_encoding(const char *encoding)
{
    iconv_t converter = iconv_open("UTF-8", encoding);
    return (intptr_t)converter != -1 && iconv_close(converter) == 0;
}

/*
 * A UTF-8 byte order mark overrides --encoding, so that a file of refused rows loads with the same
 * flags.
 */
static size_t switch_to_utf8(input *in, char *out)
{
    iconv_close(in->converter);
    in->encoding = NULL;
    memcpy(out, in->unconverted, in->unconverted_size);
    return in->unconverted_size;
}

static size_t read_converted(input *in, char *out)
{
    char *to = out;
    while (to == out && in->bytes.error_code == EXIT_OK) {
        size_t size = input_bytes_read(&in->bytes, in->unconverted + in->unconverted_size,
                                       sizeof in->unconverted - in->unconverted_size);
        in->unconverted_size += size;
        if (in->line == 0 && out == in->window && memcmp(in->unconverted, UTF8_BOM, 3) == 0) {
            return switch_to_utf8(in, out);
        }
        char *from = in->unconverted;
        size_t capacity = CONVERTED_MAX_BYTES;
        bool has_failed =
            iconv(in->converter, &from, &in->unconverted_size, &to, &capacity) == SIZE_MAX;
        if (has_failed && (errno == EILSEQ || (errno == EINVAL && size == 0))) {
            input_fail(in, EXIT_BAD_INPUT, "the text is not valid %s; check --encoding",
                       in->encoding);
        }
        memmove(in->unconverted, from, in->unconverted_size);
        if (size == 0) {
            /* Some converters hold a letter back in case an accent follows, and this flushes it. */
            iconv(in->converter, NULL, NULL, &to, &capacity);
            break;
        }
    }
    return (size_t)(to - out);
}

static void read_text(input *in)
{
    size_t kept = (size_t)(in->end - in->at);
    memmove(in->window, in->at, in->at != in->window ? kept : 0);
    size_t room = (in->encoding != NULL ? CONVERTED_MAX_BYTES : in->read_size) + MARKS_BLOCK_BYTES;
    if (in->capacity < kept + room) {
        in->capacity = kept + 2 * room;
        in->window = check_alloc(realloc(in->window, in->capacity));
    }
    char *out = in->window + kept;
    size_t size = in->encoding != NULL ? read_converted(in, out)
                                       : input_bytes_read(&in->bytes, out, in->read_size);
    if (size >= in->read_size && in->read_size < INPUT_READ_MAX_BYTES) {
        in->read_size *= 2;
    }
    memset(out + size, '\n', MARKS_BLOCK_BYTES);
    in->at = in->window;
    in->end = out + size;
    in->has_ended = size == 0;
    in->is_complete = in->has_ended && in->bytes.error_code == EXIT_OK;
}

bool input_more(input *in)
{
    size_t kept = (size_t)(in->end - in->at), limit = (size_t)ROW_MAX_MIB << 20;
    if (in->has_ended) {
        return false;
    }
    if (kept > limit) {
        input_fail(in, EXIT_BAD_INPUT, "the row is longer than %d MiB; is a quote not closed?",
                   ROW_MAX_MIB);
        return false;
    }
    /* Each try scans the row from its start, so the text is doubled to keep the work linear. */
    size_t wanted = kept < INPUT_CHUNK_BYTES ? 0 : 2 * kept < limit ? 2 * kept : limit;
    do {
        read_text(in);
    } while (!in->has_ended && (size_t)(in->end - in->at) <= wanted);
    return true;
}

void input_refuse(input *in, const char *message)
{
    input_fail(in, EXIT_BAD_INPUT, "%s", message);
    in->at = in->end;
    in->has_ended = true;
    in->is_complete = false;
}

static void check_encoding(input *in)
{
    while (in->end - in->at < 4 && input_more(in)) {
    }
    span start = span_between(in->at, in->end);
    const char *message = describe_wide_text(start);
    if (message != NULL) {
        input_refuse(in, message);
    } else {
        span_skip_prefix(&start, UTF8_BOM);
        in->at = start.data;
    }
}

/* Puts layers on the bytes until they are no longer compressed, and returns what they then are. */
static file_kind decompress(input_bytes *bytes)
{
    for (int depth = 0; depth <= LAYERS_MAX; depth++) {
        file_kind kind = file_kind_of(bytes);
        if (kind == KIND_GZIP) {
            gzip_push(bytes);
        } else if (kind == KIND_ZSTD || kind == KIND_BZIP2 || kind == KIND_XZ) {
            decompress_push(bytes, kind);
        } else {
            return kind;
        }
        if (bytes->error_code != EXIT_OK) {
            return KIND_NOT_READ;
        }
    }
    input_bytes_fail(bytes, EXIT_BAD_INPUT, "this is compressed more than %d times", LAYERS_MAX);
    return KIND_NOT_READ;
}

static void close_converter(input *in)
{
    if (in->encoding != NULL) {
        iconv_close(in->converter);
    }
    in->encoding = NULL;
}

/* Puts the window at the start of a file or member. */
static void begin(input *in, file_kind kind)
{
    close_converter(in);
    in->at = in->end = memset(in->window, '\n', MARKS_BLOCK_BYTES);
    in->line = in->unconverted_size = 0;
    in->is_complete = in->has_ended = false;
    in->read_size = INPUT_CHUNK_BYTES;
    in->is_parquet = kind == KIND_PARQUET;
    if (kind == KIND_ZIP) {
        input_fail(in, EXIT_BAD_INPUT, "this is a zip file within another; unpack that first");
    }
    if (kind == KIND_TEXT) {
        in->encoding = in->named_encoding;
        in->converter = in->encoding != NULL ? iconv_open("UTF-8", in->encoding) : NULL;
        check_encoding(in);
    } else {
        in->has_ended = true;
    }
    in->line = 1;
}

bool input_next_member(input *in)
{
    const char *path = in->zip != NULL ? zip_next(in->zip) : NULL;
    if (path == NULL) {
        return false;
    }
    source_clear(&in->member);
    source_of_member(&in->member, in->file, path);
    in->source = &in->member;
    in->name = in->member.name;
    begin(in, decompress(&in->bytes));
    return true;
}

input *input_open(const source *from, const char *encoding, bool (*should_stop)(void))
{
    int file =
        source_is_standard_input(from) ? STDIN_FILENO : open(from->path, O_RDONLY | O_CLOEXEC);
    if (file < 0) {
        return NULL;
    }
    input *in = check_alloc(calloc(1, sizeof *in));
    in->source = in->file = from;
    in->name = from->name;
    in->named_encoding = encoding;
    in->window = check_alloc(malloc(MARKS_BLOCK_BYTES));
    input_bytes_open(&in->bytes, file, should_stop);
    file_kind kind = decompress(&in->bytes);
    if (kind != KIND_ZIP) {
        begin(in, kind);
        return in;
    }
    in->zip = zip_push(&in->bytes, from->name);
    if (!input_next_member(in)) {
        begin(in, in->bytes.error_code == EXIT_OK ? KIND_TEXT : KIND_NOT_READ);
    }
    return in;
}

int input_seekable_file(input *in)
{
    return input_bytes_as_file(&in->bytes);
}

void input_close(input *in)
{
    close_converter(in);
    input_bytes_close(&in->bytes);
    source_clear(&in->member);
    free(in->window);
    free(in);
}

void input_advance(input *in, const char *to)
{
    for (; in->at < to; in->at++) {
        in->line +=
            *in->at == '\n' || (*in->at == '\r' && (in->at + 1 == in->end || in->at[1] != '\n'));
    }
}
