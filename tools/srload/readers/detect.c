#include "readers/detect.h"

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

reader *reader_open(input *in, srload_sink *sink, const reading_rules *rules)
{
    reader base = {.in = in, .sink = sink, .rules = rules, .preamble = {"", 0}};
    bool is_json =
        rules->format == FORMAT_BY_CONTENT ? begins_as_json(in) : rules->format != FORMAT_CSV;
    return is_json ? json_reader_open(base) : csv_reader_open(base);
}
