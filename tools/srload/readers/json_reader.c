/* Reads JSON objects: one on each line, or spread over lines, in arrays or one after another. */
#include <stdlib.h>

#include "cli/message.h"
#include "readers/json_split.h"
#include "readers/reader.h"

typedef enum array_state {
    OUTSIDE,
    AFTER_BRACKET,
    AFTER_COMMA,
    AFTER_ELEMENT
} array_state;

typedef struct json_reader {
    reader base;
    bool is_by_line;
    array_state state;
} json_reader;

/* Skips white space. Returns false if nothing else is left. */
static bool skip_whitespace(input *in)
{
    for (;;) {
        const char *at = skip_space(in->at, in->end);
        if (at < in->end) {
            input_advance(in, at);
            return true;
        }
        /* A CR at the end stays unread, since its LF may follow. */
        input_advance(in, at - (at > in->at && at[-1] == '\r'));
        if (!input_more(in)) {
            return false;
        }
    }
}

static const char *find_line_end(input *in)
{
    for (;;) {
        const char *end = rawmemchr(in->at, '\n');
        const char *earlier = memchr(in->at, '\r', (size_t)(end - in->at));
        end = earlier != NULL ? earlier : end;
        if (end < in->end || in->is_complete) {
            return end;
        }
        if (!input_more(in)) {
            return NULL;
        }
    }
}

/* Takes one line as the row, so that a malformed line does not affect the next. */
static bool next_line(reader *self)
{
    input *in = self->in;
    const char *end = skip_whitespace(in) ? find_line_end(in) : NULL;
    if (end == NULL) {
        return false;
    }
    self->row = span_between(in->at, end);
    self->line = in->line;
    in->at = end;
    return true;
}

/* Skips the brackets and commas of an outer array. Returns false if no value follows. */
static bool find_value(json_reader *self)
{
    input *in = self->base.in;
    for (; skip_whitespace(in); in->at++) {
        char mark = *in->at;
        if (mark == '[' && self->state == OUTSIDE) {
            self->state = AFTER_BRACKET;
        } else if (mark == ']' && self->state != OUTSIDE) {
            self->state = OUTSIDE;
        } else if (mark == ',' && self->state == AFTER_ELEMENT) {
            self->state = AFTER_COMMA;
        } else if (self->state == AFTER_ELEMENT || mark == ',' || mark == ']' || mark == '}') {
            input_fail(in, EXIT_BAD_INPUT, "expected %s, not \"%c\"",
                       self->state == AFTER_ELEMENT ? "a comma or ]" : "a JSON object", mark);
            return false;
        } else {
            self->state = self->state == OUTSIDE ? OUTSIDE : AFTER_ELEMENT;
            return true;
        }
    }
    if (self->state != OUTSIDE) {
        input_fail(in, EXIT_BAD_INPUT, "the file ends within a JSON array");
    }
    return false;
}

static bool next_value(json_reader *self)
{
    input *in = self->base.in;
    if (!find_value(self)) {
        return false;
    }
    bool is_broken = false;
    const char *end;
    while ((end = json_value_end(in->at, in->end, &is_broken)) == NULL) {
        if (is_broken || !input_more(in)) {
            input_fail(in, EXIT_BAD_INPUT, "%s",
                       is_broken ? "a string in this JSON value is not closed on its line"
                                 : "the file ends within this JSON value");
            return false;
        }
    }
    self->base.row = span_between(in->at, end);
    self->base.line = in->line;
    input_advance(in, end);
    return true;
}

static srload_status append_object(reader *self)
{
    srload_error *error = NULL;
    return reader_report(
        self, srload_sink_append_json(self->sink, self->row.data, self->row.size, &error), &error);
}

static bool next(reader *base)
{
    json_reader *self = (json_reader *)base;
    if (!(self->is_by_line ? next_line(base) : next_value(self))) {
        return false;
    }
    if (base->append == NULL) {
        file_format format = base->rules->format;
        bool has_dead_letters =
            format == FORMAT_BY_CONTENT ? is_dead_letter(base->row) : format == FORMAT_DEAD_LETTERS;
        base->append = has_dead_letters ? append_dead_letter : append_object;
    }
    return true;
}

static void close_reader(reader *self)
{
    free(self);
}

reader *json_reader_open(reader base)
{
    json_reader *self = check_alloc(calloc(1, sizeof *self));
    self->base = base;
    self->base.ignores_line_ends = true;
    self->base.next = next;
    self->base.close = close_reader;

    /* An object that is spread over lines has its brace alone on the first. */
    input *in = base.in;
    if (skip_whitespace(in) && *in->at != '[') {
        const char *end = find_line_end(in);
        self->is_by_line =
            end == NULL || !span_equals_any_case(span_trim(span_between(in->at, end)), "{");
    }
    return &self->base;
}
