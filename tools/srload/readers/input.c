#include "readers/input.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/message.h"
#include "readers/marks.h"

enum {
    ROW_MAX_MIB = 64,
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

static void check_start(input *in)
{
    while (in->end - in->at < 4 && input_more(in)) {
    }
    span start = span_between(in->at, in->end);
    if (span_skip_prefix(&start, "PK\3\4") || span_skip_prefix(&start, "\xD0\xCF\x11\xE0")) {
        input_fail(in, EXIT_BAD_INPUT, "this is a workbook or a zip file; save it as CSV");
    } else if (span_skip_prefix(&start, "\xFF\xFE") || span_skip_prefix(&start, "\xFE\xFF")) {
        input_fail(in, EXIT_BAD_INPUT, "the text is not UTF-8; try --encoding UTF-%d",
                   start.size >= 2 && memcmp(start.data, "\0\0", 2) == 0 ? 32 : 16);
    } else if (start.size >= 2 && memchr(start.data, '\0', 2) != NULL) {
        input_fail(in, EXIT_BAD_INPUT, "the text is not UTF-8; try --encoding UTF-16%s",
                   start.data[0] == '\0' ? "BE" : "LE");
    } else {
        span_skip_prefix(&start, UTF8_BOM);
        in->at = start.data;
        return;
    }
    in->at = in->end;
    in->has_ended = true;
    in->is_complete = false;
}

input *input_open(const source *from, const char *encoding, bool (*should_stop)(void))
{
    int file =
        source_is_standard_input(from) ? STDIN_FILENO : open(from->path, O_RDONLY | O_CLOEXEC);
    if (file < 0) {
        return NULL;
    }
    input *in = check_alloc(calloc(1, sizeof *in));
    in->source = from;
    in->name = from->name;
    in->bytes.file = file;
    in->bytes.should_stop = should_stop;
    in->at = in->end = in->window = check_alloc(calloc(1, 1));
    in->read_size = INPUT_CHUNK_BYTES;
    in->encoding = encoding;
    in->converter = encoding != NULL ? iconv_open("UTF-8", encoding) : NULL;
    check_start(in);
    in->line = 1;
    return in;
}

void input_close(input *in)
{
    if (in->encoding != NULL) {
        iconv_close(in->converter);
    }
    input_bytes_close(&in->bytes);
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
