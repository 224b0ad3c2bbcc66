#include "readers/csv_header.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/message.h"

#define USUAL_SEPARATORS ",;\t|"

enum {
    SEARCHED_LINES = 100
};

typedef struct search {
    csv_header *header;
    csv_row *row;
    input *in;
    srload_sink *sink;
    const reading_rules *rules;
    char separators[sizeof USUAL_SEPARATORS];
} search;

/* A candidate for the header is a line together with a separator to split it by. */
typedef struct candidate {
    /* The offset counts from the input's position, since the window may move. */
    size_t offset;
    char separator;
    size_t known_count, unknown_count;
} candidate;

/* Returns the offset at which the line at `offset` ends, or 0 if there is no such line. */
static size_t line_after(input *in, size_t offset)
{
    for (;;) {
        const char *at = in->at + offset;
        while (!is_line_end(*at)) {
            at++;
        }
        const char *next = input_after_line_end(in, at);
        if (next != NULL) {
            return next > in->at + offset ? (size_t)(next - in->at) : 0;
        }
        if (!input_more(in)) {
            return 0;
        }
    }
}

/*
 * Splits a line without reading more input. A title may have an unmatched quote, which would
 * otherwise swallow the file, and no column's name holds a line end.
 */
static bool split(const search *self, size_t offset, char separator)
{
    self->row->separator = separator;
    return csv_row_split(self->row, self->in, self->in->at + offset) &&
           self->row->count <= CSV_CELLS_MAX && !self->row->has_stray_text;
}

static candidate score_line(const search *self, size_t offset, char separator)
{
    candidate line = {offset, separator, 0, 0};
    size_t count = split(self, offset, separator) ? self->row->count : 0;
    bool has_column = false;
    for (size_t i = 0; i < count; i++) {
        size_t target = csv_target_of(self->sink, self->row->cells[i].text, i);
        line.unknown_count += target == TARGET_UNKNOWN;
        line.known_count += target != TARGET_UNKNOWN && target != TARGET_UNNAMED;
        has_column |= target < srload_sink_column_count(self->sink);
    }
    line.known_count = has_column ? line.known_count : 0; /* __op alone makes no row. */
    return line;
}

/*
 * Finds the line that names the most columns. The search ends early at a line that names more than
 * half of them and nothing else.
 */
static candidate find_header(const search *self)
{
    uint64_t given = self->rules->header_line;
    uint64_t last = given == HEADER_BY_NAMES ? SEARCHED_LINES : given;
    candidate best = {0};
    size_t offset = 0, next;
    for (uint64_t line = self->in->line; line <= last && (next = line_after(self->in, offset)) > 0;
         line++, offset = next) {
        for (const char *mark = self->separators; *mark != '\0'; mark++) {
            if (given == HEADER_BY_NAMES || line == given) {
                candidate each = score_line(self, offset, *mark);
                best = each.known_count > best.known_count ? each : best;
            }
        }
        if (best.unknown_count == 0 &&
            best.known_count > srload_sink_column_count(self->sink) / 2) {
            break;
        }
    }
    return best;
}

static size_t count_filled(const csv_row *row)
{
    size_t count = 0;
    for (size_t i = 0; i < row->count; i++) {
        count += span_trim(row->cells[i].text).size > 0;
    }
    return count;
}

/*
 * Whether a line above the header looks like data, as in a file that was sorted together with its
 * header. Two cells alone may be a title's label and its value.
 */
static bool may_be_row(size_t filled_count, candidate header)
{
    size_t width = header.known_count + header.unknown_count;
    return filled_count >= width || (filled_count > 2 && filled_count > width / 2);
}

static bool skip_title(const search *self, candidate header)
{
    input *in = self->in;
    size_t title_count = 0;
    uint64_t header_line = in->line;
    for (size_t offset = 0; offset < header.offset; offset = line_after(in, offset)) {
        header_line++;
    }
    for (size_t left = header.offset, size; left > 0; left -= size) {
        size = line_after(in, 0);
        size_t filled = split(self, 0, header.separator) ? count_filled(self->row) : 1;
        if (may_be_row(filled, header) && self->rules->header_line == HEADER_BY_NAMES) {
            input_fail(in, EXIT_BAD_INPUT,
                       "this may be a row, but the header seems to be on line %" PRIu64
                       "; --header %" PRIu64 " skips what is above that",
                       header_line, header_line);
            return false;
        }
        title_count += filled > 0;
        input_advance(in, in->at + size);
    }
    if (title_count > 0) {
        print_message_at(in->name, in->line, "this is the header; the lines above it are skipped");
    }
    return true;
}

static bool match_cell(const search *self, size_t index)
{
    size_t *targets = self->header->targets;
    span name = span_trim(self->row->cells[index].text);
    size_t target = targets[index] = csv_target_of(self->sink, name, index);
    if (target == TARGET_UNKNOWN && !self->rules->ignores_unknown_names) {
        input_fail(self->in, EXIT_BAD_INPUT,
                   "the header has \"%.*s\", which is none of the columns that are loaded; "
                   "--ignore-unknown drops its cells",
                   EXCERPT(name));
        return false;
    }
    for (size_t i = 0; i < index && target != TARGET_UNKNOWN && target != TARGET_UNNAMED; i++) {
        if (targets[i] == target) {
            input_fail(self->in, EXIT_BAD_INPUT,
                       "the header has \"%.*s\" twice, as cells %zu and %zu", EXCERPT(name), i + 1,
                       index + 1);
            return false;
        }
    }
    return true;
}

static void warn_of_missing_columns(const search *self)
{
    size_t count = 0;
    const char *column, *first = NULL;
    for (size_t target = 0; (column = srload_sink_column_name(self->sink, target)) != NULL;
         target++) {
        size_t i = 0;
        while (i < self->header->count && self->header->targets[i] != target) {
            i++;
        }
        if (i == self->header->count && count++ == 0) {
            first = column;
        }
    }
    if (count > 0) {
        print_message_at(self->in->name, self->in->line,
                         "columns that the header lacks get their DEFAULT or NULL: `%s`%s", first,
                         count > 1 ? " and more" : "");
    }
}

/*
 * Keeps the lines with which the file of refused rows must begin, so that it loads with the same
 * flags. A header that --header has placed keeps its line number. Without a header a sep= line is
 * added, since refused rows may be too irregular to show the separator.
 */
static void save_preamble(const search *self, span text)
{
    char separator = self->row->separator;
    bool needs_sep = self->rules->separator == '\0' &&
                     (text.size == 0 || strchr(USUAL_SEPARATORS, separator) == NULL);
    size_t above_count = self->rules->header_line != HEADER_BY_NAMES ? self->in->line - 1 : 0;
    size_t blank_count = text.size > 0 && above_count > needs_sep ? above_count - needs_sep : 0;
    char *start = self->header->lines =
        check_alloc(malloc(blank_count + text.size + sizeof "sep=,\n\n"));
    start += needs_sep ? sprintf(start, "sep=%c\n", separator) : 0;
    start = (char *)memset(start, '\n', blank_count) + blank_count;
    char *end = mempcpy(start, text.data, text.size);
    end[0] = text.size > 0 ? '\n' : '\0';
    end[1] = '\0';
    self->header->text = span_between(start, end);
}

/* JSON Lines below a comment or a fence are taken for CSV, which the message should then say. */
static void fail_without_header(const search *self)
{
    input *in = self->in;
    size_t offset = line_after(in, 0);
    span second_line = span_between(in->at + offset, in->end);
    if (self->rules->format == FORMAT_BY_CONTENT && span_skip_prefix(&second_line, "{\"")) {
        input_fail(
            in, EXIT_BAD_INPUT,
            "this line is neither a header nor JSON, but the next is JSON; remove it, or pass "
            "--format json to have it refused as a bad row");
    } else {
        input_fail(in, EXIT_BAD_INPUT,
                   "found no header that names a column such as `%s`; for a file without one, pass "
                   "--header none, and see also --separator and --format",
                   srload_sink_column_name(self->sink, 0));
    }
}

static bool read_names(const search *self)
{
    csv_header *header = self->header;
    candidate best = find_header(self);
    if (best.known_count == 0) {
        fail_without_header(self);
        return false;
    }
    if (!skip_title(self, best) || !split(self, 0, best.separator)) {
        return false;
    }
    for (header->count = 0; header->count < self->row->count; header->count++) {
        if (!match_cell(self, header->count)) {
            return false;
        }
    }
    warn_of_missing_columns(self);
    csv_initials_fill(&header->initials, self->sink);
    header->known_count = best.known_count;
    header->is_spaced = csv_row_is_spaced(self->row);
    save_preamble(self, self->row->text);
    input_advance(self->in, self->row->next);
    return true;
}

/* Without a header, the separator is the one that gives the first row a cell for each column. */
static bool use_columns_in_order(const search *self)
{
    csv_header *header = self->header;
    for (header->count = 0; header->count < srload_sink_column_count(self->sink); header->count++) {
        header->targets[header->count] = header->count;
    }
    bool has_choice = self->separators[1] != '\0' && header->count > 1;
    char found = self->separators[0];
    size_t fitting_count = 0;
    for (const char *mark = self->separators; has_choice && *mark != '\0'; mark++) {
        bool is_split;
        while (!(is_split = split(self, 0, *mark)) &&
               self->in->end - self->in->at < INPUT_CHUNK_BYTES && input_more(self->in)) {
        }
        if (is_split && self->row->count == header->count) {
            found = *mark;
            fitting_count++;
        }
    }
    if (has_choice && fitting_count != 1) {
        input_fail(self->in, EXIT_BAD_INPUT,
                   "%s separator splits this row into the %zu columns; pass --separator%s",
                   fitting_count > 1 ? "more than one" : "no usual", header->count,
                   fitting_count > 1 ? "" : ", or name the file's columns with --columns");
        return false;
    }
    self->row->separator = found;
    save_preamble(self, span_of(""));
    return true;
}

/* Reads a line such as "sep=;", by which Excel names the separator. */
static void read_sep_line(search *self, size_t size)
{
    span line = {self->in->at, size};
    bool is_quoted = span_skip_prefix(&line, "\"");
    if (span_skip_prefix(&line, "sep=") && line.size >= 2 && !is_line_end(line.data[0]) &&
        line.data[0] != '"' && (is_quoted ? line.data[1] == '"' : is_line_end(line.data[1]))) {
        if (self->rules->separator == '\0') {
            memcpy(self->separators, (char[]){line.data[0], '\0'}, 2);
        }
        input_advance(self->in, self->in->at + size);
    }
}

/* Returns the size of the first line that is not blank, or 0. */
static size_t skip_blank_lines(input *in)
{
    size_t size;
    while ((size = line_after(in, 0)) > 0 && span_trim((span){in->at, size}).size == 0) {
        input_advance(in, in->at + size);
    }
    return size;
}

bool csv_header_read(csv_header *header, csv_row *row, const reader *base)
{
    search self = {header, row, base->in, base->sink, base->rules, USUAL_SEPARATORS};
    if (base->rules->separator != '\0') {
        memcpy(self.separators, (char[]){base->rules->separator, '\0'}, 2);
    }
    if (srload_sink_column_count(base->sink) == 0) {
        input_fail(base->in, EXIT_USAGE,
                   "the sink knows no columns, so CSV needs --columns or the option schema");
        return false;
    }
    read_sep_line(&self, skip_blank_lines(base->in));
    return skip_blank_lines(base->in) > 0 &&
           (base->rules->header_line == 0 ? use_columns_in_order(&self) : read_names(&self));
}

bool csv_header_is_repeated(const csv_header *header, const csv_row *row, const srload_sink *sink)
{
    if (header->known_count < 2) { /* One word may well be a value. */
        return span_equals(row->text, header->text);
    }
    if (!csv_may_have_names(&header->initials, row, header->known_count)) {
        return false;
    }
    for (size_t i = 0; i < header->count; i++) {
        size_t target = header->targets[i];
        if (target != TARGET_UNKNOWN && target != TARGET_UNNAMED &&
            !csv_names_target(row, sink, target)) {
            return false;
        }
    }
    return true;
}
