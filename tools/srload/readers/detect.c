#include "readers/detect.h"

#include <fcntl.h>

#include "cli/notes.h"
#include "readers/file_kind.h"
#include "readers/members_reader.h"
#include "readers/parquet_module.h"

/*
 * JSON begins as `{"id"` or `[{` does. One bracket is not enough, since a CSV file's title may
 * begin with it.
 */
static bool begins_as_json(input *in)
{
    for (;;) {
        const char *first = skip_space(in->at, in->end);
        if (first < in->end && *first != '[') {
            return *first == '{';
        }
        const char *second = first < in->end ? skip_space(first + 1, in->end) : first;
        if (second < in->end) {
            return strchr("{[]", *second) != NULL;
        }
        if (!input_more(in)) {
            return first < in->end;
        }
    }
}

static bool is_json_input(input *in, const reading_rules *rules)
{
    return rules->format == FORMAT_BY_CONTENT ? begins_as_json(in) : rules->format != FORMAT_CSV;
}

/* The flags may say that a file is CSV whatever it looks like, or that it begins with a row. */
static const char *describe_if_other(span start, const reading_rules *rules)
{
    bool is_open = rules->format == FORMAT_BY_CONTENT && rules->header_line == HEADER_BY_NAMES;
    return is_open ? describe_other_text(start) : NULL;
}

static reader *open_by_format(reader base)
{
    input *in = base.in;
    if (in->is_parquet) {
        return parquet_reader_open(base);
    }
    if (base.rules->format == FORMAT_PARQUET) {
        input_refuse(in, "this file does not begin as Parquet does");
    }
    if (is_json_input(in, base.rules)) {
        return json_reader_open(base);
    }
    const char *message = describe_if_other(span_between(in->at, in->end), base.rules);
    if (message != NULL) {
        input_refuse(in, message);
    }
    return csv_reader_open(base);
}

reader *reader_open(input *in, srload_sink *sink, const reading_rules *rules)
{
    reader base = {.in = in, .sink = sink, .rules = rules, .preamble = {"", 0}};
    return in->zip != NULL ? members_reader_open(base, open_by_format) : open_by_format(base);
}

static bool never(void)
{
    return false;
}

bool source_is_json(const source *file, const reading_rules *rules)
{
    input *in = input_open(file, rules->encoding, never);
    bool is_json = in != NULL && !in->is_parquet && is_json_input(in, rules);
    if (in != NULL) {
        input_close(in);
    }
    return is_json;
}

/* This decompresses nothing, which for many small files would double the work. */
static void check_kind(input_bytes *bytes, const reading_rules *rules)
{
    file_kind kind = file_kind_of(bytes);
    span start = input_bytes_peek(bytes, 1);
    if (kind == KIND_ZIP) {
        zip_push(bytes, NULL);
    } else if (kind == KIND_PARQUET) {
        parquet_module_load(bytes);
    } else if (kind == KIND_TEXT && rules->encoding == NULL) {
        const char *message = describe_wide_text(start);
        span_skip_prefix(&start, UTF8_BOM);
        message = message != NULL ? message : describe_if_other(start, rules);
        if (message != NULL) {
            input_bytes_fail(bytes, EXIT_BAD_INPUT, "%s", message);
        }
    }
}

exit_code check_kinds(const source_list *sources, const reading_rules *rules)
{
    exit_code code = EXIT_OK;
    for (size_t i = 0; i < sources->count && sources->count > 1; i++) {
        const source *each = &sources->items[i];
        int file = source_is_regular(each) ? open(each->path, O_RDONLY | O_CLOEXEC) : -1;
        if (file < 0) {
            continue;
        }
        input_bytes bytes;
        input_bytes_open(&bytes, file, never);
        check_kind(&bytes, rules);
        if (bytes.error_code != EXIT_OK) {
            print_note("%s: %s", each->name, bytes.error_message);
            code = bytes.error_code;
        }
        input_bytes_close(&bytes);
    }
    if (code != EXIT_OK) {
        print_omitted_notes();
    }
    return code;
}
