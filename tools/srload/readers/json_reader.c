/* Reads JSON objects: one on each line, or spread over lines, in arrays or one after another. */
#include <stdlib.h>

#include "cli/message.h"
#include "readers/batch.h"
#include "readers/json_split.h"
#include "readers/marks.h"
#include "readers/reader.h"

enum {
    BATCH_ROWS_MAX = 1 << 14
};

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
    batch rows;
    const char *objects[BATCH_ROWS_MAX];
    size_t sizes[BATCH_ROWS_MAX];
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

static const char *next_line_end(const char *at)
{
    marks found = marks_from(at, '\n', '\n');
    return marks_next(&found);
}

static const char *find_line_end(input *in)
{
    for (;;) {
        const char *end = next_line_end(in->at);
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

/* Adds the next line to the batch, if the window holds all of it. */
static bool gather_line(json_reader *self)
{
    input *in = self->base.in;
    const char *start = skip_space(in->at, in->end), *end = next_line_end(start);
    if (start < in->end) {
        input_advance(in, start);
    }
    if (!batch_start_row(&self->rows) || end == in->end) {
        return false;
    }
    self->objects[self->rows.count] = start;
    self->sizes[self->rows.count] = (size_t)(end - start);
    in->at = end;
    batch_add_row(&self->rows);
    return true;
}

static srload_status append_lines(reader *base, size_t *taken, srload_error **error)
{
    json_reader *self = (json_reader *)base;
    while (gather_line(self)) {
    }
    srload_status status = srload_sink_append_json_rows(base->sink, self->objects, self->sizes,
                                                        self->rows.count, taken, error);
    batch_end(&self->rows, *taken);
    return status;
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
        base->append_batch = self->is_by_line && !has_dead_letters ? append_lines : NULL;
    }
    return true;
}

static void close_reader(reader *base)
{
    json_reader *self = (json_reader *)base;
    batch_clear(&self->rows);
    free(self);
}

reader *json_reader_open(reader base)
{
    json_reader *self = check_alloc(calloc(1, sizeof *self));
    self->base = base;
    self->base.ignores_line_ends = true;
    self->base.next = next;
    self->base.close = close_reader;
    batch_init(&self->rows, base.in, BATCH_ROWS_MAX);

    /* An object that is spread over lines has its brace alone on the first. */
    input *in = base.in;
    if (skip_whitespace(in) && *in->at != '[') {
        const char *end = find_line_end(in);
        self->is_by_line =
            end == NULL || !span_equals_any_case(span_trim(span_between(in->at, end)), "{");
    }
    return &self->base;
}
