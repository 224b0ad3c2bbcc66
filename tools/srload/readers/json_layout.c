/*
 * The library's reader finds the end of a valid row. The rest of this file decides how much text a
 * broken one takes with it. In JSON Lines that is its line. A row that is spread over lines takes
 * all of them, so that an object inside it never passes for a row.
 *
 * Each function returns NULL where only more text can tell, so the outcome does not depend on how
 * the file is cut into reads.
 */
#include "readers/json_layout.h"

#include <srload.h>

#include "readers/marks.h"

static bool is_one_of(char byte, const char *bytes)
{
    return byte != '\0' && strchr(bytes, byte) != NULL;
}

static bool is_in_array(json_place place)
{
    return place >= JSON_AFTER_BRACKET;
}

static const char *if_known(const input *in, const char *at)
{
    return at < in->end || in->is_complete ? at : NULL;
}

static const char *line_end(const input *in, const char *at)
{
    marks found = marks_from(at, '\n', '\n');
    return if_known(in, marks_next(&found));
}

/* ---- Between the rows ----------------------------------------------------------------------- */

/* Skips white space and the byte order marks of joined files. Returns false at the window's end. */
static bool skip_blanks(input *in)
{
    for (;;) {
        const char *at = skip_space(in->at, in->end);
        span rest = span_between(at, in->end);
        /* A CR at the end stays unread, since its LF may follow. */
        input_advance(in, at - (at == in->end && at > in->at && at[-1] == '\r'));
        if (!span_skip_prefix(&rest, UTF8_BOM)) {
            return rest.size > 0 && (*at != UTF8_BOM[0] || line_end(in, at) != NULL);
        }
        in->at = rest.data;
    }
}

/* Skips what stands between rows, up to a row or a misplaced mark. Returns false without either. */
static bool skip_punctuation(input *in, json_place *place)
{
    for (; skip_blanks(in); in->at++) {
        char mark = *in->at;
        if (mark == '[' && !is_in_array(*place)) {
            /* Among JSON Lines, a line such as "[INFO] done" is one bad row. */
            const char *next = if_known(in, skip_space(in->at + 1, in->end));
            if (next == NULL || (*place == JSON_AFTER_ROW && !is_one_of(*next, "{]"))) {
                return next != NULL;
            }
            *place = JSON_AFTER_BRACKET;
        } else if (mark == ']' && is_in_array(*place)) {
            *place = JSON_AFTER_ARRAY;
        } else if (mark == ',' && *place == JSON_AFTER_ELEMENT) {
            *place = JSON_AFTER_COMMA;
        } else if (mark != ',' || is_in_array(*place)) {
            return true;
        }
    }
    return false;
}

static bool is_misplaced(const input *in, json_place place)
{
    return place == JSON_AFTER_ELEMENT || (is_in_array(place) && is_one_of(*in->at, ",}"));
}

/*
 * Returns where the row ends, given the end of a value outside any array. Text after it on its line
 * is part of the row, which is then broken, unless that text begins another.
 */
static const char *end_with_line(const input *in, const char *end)
{
    const char *at = end;
    while (is_one_of(*at, " \t,")) {
        at++;
    }
    if (if_known(in, at) == NULL) {
        return NULL;
    }
    bool is_alone = is_line_end(*at) || is_one_of(*at, "{[" UTF8_BOM);
    return is_alone && is_one_of(*in->at, "{[") ? end : line_end(in, at);
}

/* ---- A broken row --------------------------------------------------------------------------- */

/* Returns the closing quote of the string at `at`, or else the end of its line. */
static const char *closing_quote(const char *at)
{
    for (at++; *at != '"' && !is_line_end(*at); at++) {
        at += *at == '\\' && !is_line_end(at[1]);
    }
    return at;
}

/* Whether the line after a row's first goes on with that row. `last` ends the first line. */
static bool continues_row(char last, const char *next)
{
    if (last == '[') {
        return !is_line_end(next[-1]) || *next != '{';
    }
    while (is_one_of(*next, ", \t")) {
        next++;
    }
    if (*next == '"' && *(next = closing_quote(next)) == '"') {
        return next[1 + strspn(next + 1, " \t")] == ':';
    }
    return is_one_of(*next, "}]") || (last == '{' && !is_one_of(*next, "{\r\n"));
}

typedef struct recovery {
    const input *in;
    bool is_element;
    bool is_spread; /* The row is known to go on past its first line. */
    bool is_indented;
    size_t depth;
    char last; /* This is the last byte so far that is no white space. */
    const char *problem;
} recovery;

/* Decides at a line end whether the row goes on. Returns the next text, or else `at` or NULL. */
static const char *cross_line_end(recovery *self, const char *at)
{
    const char *next = skip_space(at, self->in->end);
    if (self->is_element) {
        return next < self->in->end ? next : NULL;
    }
    if (line_end(self->in, next) == NULL) {
        return NULL;
    }
    bool is_at_margin = is_line_end(next[-1]);
    if (!self->is_spread) {
        self->is_spread = next < self->in->end && continues_row(self->last, next);
        self->is_indented = !is_at_margin;
        return self->is_spread ? next : at;
    }
    /* If an object begins where no part of this row can, then this row was cut short. */
    bool is_next_row = *next == '{' && is_at_margin &&
                       (self->is_indented || (self->depth == 1 && self->last != ':'));
    return is_next_row ? at : next < self->in->end ? next : NULL;
}

/* Finds the end of a broken row by its brackets. */
static const char *balanced_end(recovery *self)
{
    const input *in = self->in;
    for (const char *at = in->at;;) {
        char byte = *at;
        if (self->depth == 0 && at > in->at && (is_space(byte) || is_one_of(byte, ",]}"))) {
            return if_known(in, at);
        }
        if (is_line_end(byte)) {
            const char *next = cross_line_end(self, at);
            if (next == NULL || next == at) {
                return next;
            }
            at = next;
            continue;
        }
        if (byte == '"' && *(at = closing_quote(at)) != '"') {
            if (at < in->end && (self->is_element || self->is_spread)) {
                self->problem = "a string in this JSON value is not closed on its line";
                return NULL;
            }
            return self->is_element ? NULL : if_known(in, at);
        }
        at++;
        self->last = (char)(is_space(byte) ? self->last : byte);
        self->depth += byte == '{' || byte == '[';
        if (is_one_of(byte, "]}") && self->depth > 0 && --self->depth == 0) {
            return at;
        }
    }
}

/*
 * Finds the end of a row whose reading stopped at `stop`. If that may be for want of text, only
 * closed brackets show that it is not.
 */
static const char *broken_row_end(const input *in, json_place place, const char *stop,
                                  const char **problem)
{
    recovery scan = {in, .is_element = is_in_array(place)};
    const char *end = balanced_end(&scan);
    *problem = scan.problem;
    if (end == NULL || (end < stop && line_end(in, stop) == NULL)) {
        return NULL;
    }
    return scan.is_element ? end : end_with_line(in, end);
}

/* ---- Rows ----------------------------------------------------------------------------------- */

/* Returns the end of the row at the input's position, whether it is valid or broken. */
static const char *row_end(const input *in, json_place place, bool *is_valid, const char **problem)
{
    size_t size;
    *is_valid = srload_json_measure(in->at, (size_t)(in->end - in->at), &size, NULL) == SRLOAD_OK;
    const char *stop = in->at + size;
    if (!*is_valid) {
        return broken_row_end(in, place, stop, problem);
    }
    if (is_in_array(place)) {
        /* More digits may follow a number. */
        return is_one_of(stop[-1], "}]\"") ? stop : if_known(in, stop);
    }
    const char *end = end_with_line(in, stop);
    *is_valid = end == stop;
    return end;
}

static json_place after_row(json_place place)
{
    return is_in_array(place) ? JSON_AFTER_ELEMENT : JSON_AFTER_ROW;
}

bool json_skip_to_object(input *in, json_place *place)
{
    return skip_punctuation(in, place) && *in->at == '{' && *place != JSON_AFTER_ELEMENT;
}

bool json_end_object(input *in, json_place *place, const char *end)
{
    bool is_row = is_in_array(*place) || end_with_line(in, end) == end;
    in->at = end;
    *place = after_row(*place);
    return is_row;
}

bool json_find_row(input *in, json_place *place, json_row *row)
{
    const char *problem = NULL;
    bool has_row;
    do {
        has_row = skip_punctuation(in, place);
        if (has_row && is_misplaced(in, *place)) {
            input_fail(in, EXIT_BAD_INPUT, "expected %s, not \"%c\"",
                       *place == JSON_AFTER_ELEMENT ? "a comma or ]" : "a JSON object", *in->at);
            return false;
        }
        const char *end = has_row ? row_end(in, *place, &row->is_valid, &problem) : NULL;
        if (end != NULL) {
            row->text = span_between(in->at, end);
            row->line = in->line;
            input_advance(in, end);
            *place = after_row(*place);
            return true;
        }
    } while (problem == NULL && input_more(in));

    if (has_row || is_in_array(*place)) {
        input_fail(in, EXIT_BAD_INPUT, "%s",
                   problem != NULL ? problem
                   : has_row       ? "the file ends within this JSON value"
                                   : "the file ends within a JSON array");
    }
    return false;
}
