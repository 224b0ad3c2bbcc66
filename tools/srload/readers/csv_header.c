#include "readers/csv_header.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/notes.h"
#include "readers/csv_dialect.h"
#include "readers/csv_guess.h"
#include "readers/csv_order.h"
#include "readers/csv_search.h"

enum {
    SEARCHED_LINES = 100
};

/* A candidate for the header is a line together with a separator to split it by. */
typedef struct candidate {
    /* The offset counts from the input's position, since the window may move. */
    size_t offset;
    const csv_dialect *dialect;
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
static bool split(const csv_search *self, size_t offset, const csv_dialect *dialect)
{
    return csv_row_try(self->row, self->in, offset, dialect);
}

/* Splits a line, and applies --rename to its cells. */
static bool split_names(const csv_search *self, size_t offset, const csv_dialect *dialect)
{
    bool is_split = split(self, offset, dialect);
    for (size_t i = 0; is_split && i < self->row->count; i++) {
        span *text = &self->row->cells[i].text;
        span name = span_trim(*text), other = renamed(self->rules, name);
        *text = other.data != name.data ? other : *text;
    }
    return is_split;
}

static candidate score_line(const csv_search *self, size_t offset, const csv_dialect *dialect)
{
    candidate line = {offset, dialect, 0, 0};
    size_t count = split_names(self, offset, dialect) ? self->row->count : 0;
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
static candidate find_header(const csv_search *self)
{
    uint64_t given = self->rules->header_line;
    uint64_t last = given == HEADER_BY_NAMES ? SEARCHED_LINES : given;
    candidate best = {0};
    size_t offset = 0, next;
    for (uint64_t line = self->in->line; line <= last && (next = line_after(self->in, offset)) > 0;
         line++, offset = next) {
        for (size_t i = 0; i < self->dialect_count; i++) {
            if (given == HEADER_BY_NAMES || line == given) {
                candidate each = score_line(self, offset, &self->dialects[i]);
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

static bool skip_title(const csv_search *self, candidate header)
{
    input *in = self->in;
    size_t title_count = 0;
    uint64_t header_line = in->line;
    for (size_t offset = 0; offset < header.offset; offset = line_after(in, offset)) {
        header_line++;
    }
    for (size_t left = header.offset, size; left > 0; left -= size) {
        size = line_after(in, 0);
        size_t filled = split(self, 0, header.dialect) ? count_filled(self->row) : 1;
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
        print_note_at(in->name, in->line, "this is the header; the lines above it are skipped");
    }
    return true;
}

/* A cell whose name is empty or taken fills the column of its place, if the table has that. */
static size_t target_of_cell(const csv_search *self, span name, size_t index)
{
    size_t target = csv_target_of(self->sink, name, index),
           count = srload_sink_column_count(self->sink);
    bool lacks_name = target == TARGET_UNNAMED;
    for (size_t i = 0; i < index && target < count; i++) {
        lacks_name |= self->header->targets[i] == target;
    }
    size_t numbered = lacks_name ? csv_numbered_target(self->sink, index) : count;
    return numbered < count ? numbered : target;
}

static bool match_cell(const csv_search *self, size_t index)
{
    size_t *targets = self->header->targets;
    span name = span_trim(self->row->cells[index].text);
    size_t target = targets[index] = target_of_cell(self, name, index);
    if (target == TARGET_UNKNOWN && !self->rules->ignores_unknown_names) {
        input_fail(self->in, EXIT_BAD_INPUT,
                   "the header has \"%.*s\", which is none of the columns that are loaded; "
                   "--rename gives it a column, and --ignore-unknown drops its cells",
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
    const char *column = srload_sink_column_name(self->sink, target);
    path_columns_yield(&self->header->path, self->base, column != NULL ? span_of(column) : name);
    return true;
}

static void warn_of_missing_columns(const csv_search *self)
{
    size_t count = 0;
    const char *column, *first = NULL;
    for (size_t target = 0; (column = srload_sink_column_name(self->sink, target)) != NULL;
         target++) {
        size_t i = 0;
        while (i < self->header->count && self->header->targets[i] != target) {
            i++;
        }
        if (i == self->header->count &&
            path_columns_find(&self->header->path, span_of(column)) == NULL && count++ == 0) {
            first = column;
        }
    }
    if (count > 0 && !self->rules->infers) {
        print_note_at(self->in->name, self->in->line,
                      "columns that the header lacks get their DEFAULT or NULL: `%s`%s", first,
                      count > 1 ? " and more" : "");
    }
}

static void warn_of_unused_renames(const csv_search *self)
{
    for (size_t i = 0; i < self->rules->rename_count; i++) {
        span from = self->rules->renames[i].from;
        size_t place = 0;
        while (place < self->row->count &&
               !span_equals(span_trim(self->row->cells[place].text), from)) {
            place++;
        }
        if (place == self->row->count) {
            print_note_at(self->in->name, self->in->line,
                          "the header has no \"%.*s\" for --rename; its case counts",
                          EXCERPT(from));
        }
    }
}

/*
 * Keeps the lines with which the file of refused rows must begin, so that it loads with the same
 * flags. A header that --header has placed keeps its line number. Without a header a sep= line is
 * added, since refused rows may be too irregular to show the separator.
 */
static void save_preamble(const csv_search *self, span text)
{
    char separator = self->row->dialect.separator.data[0];
    bool needs_sep = self->rules->separator[0] == '\0' &&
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
static void fail_without_header(const csv_search *self)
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
                   "--header none, and see also --separator, --rename and --format",
                   srload_sink_column_name(self->sink, 0));
    }
}

static bool read_names(const csv_search *self)
{
    csv_header *header = self->header;
    candidate best = find_header(self);
    if (best.known_count == 0) {
        fail_without_header(self);
        return false;
    }
    if (!skip_title(self, best) || !split(self, 0, best.dialect)) {
        return false;
    }
    header->is_spaced = csv_row_is_spaced(self->row);
    warn_of_unused_renames(self);
    split_names(self, 0, best.dialect);
    for (header->count = 0; header->count < self->row->count; header->count++) {
        if (!match_cell(self, header->count)) {
            return false;
        }
    }
    warn_of_missing_columns(self);
    csv_initials_fill(&header->initials, self->sink);
    header->known_count = best.known_count;
    save_preamble(self, self->row->text);
    input_advance(self->in, self->row->next);
    return true;
}

static bool use_columns_in_order(const csv_search *self)
{
    if (!csv_order_read(self)) {
        return false;
    }
    save_preamble(self, span_of(""));
    return true;
}

/* Reads a line such as "sep=;", by which Excel names the separator. */
static void read_sep_line(csv_search *self, size_t size)
{
    span line = {self->in->at, size};
    bool is_quoted = span_skip_prefix(&line, "\"");
    if (span_skip_prefix(&line, "sep=") && line.size >= 2 && !is_line_end(line.data[0]) &&
        line.data[0] != '"' && (is_quoted ? line.data[1] == '"' : is_line_end(line.data[1]))) {
        self->header->sep_line_separator = line.data[0];
        input_advance(self->in, self->in->at + size);
    }
}

/* Returns the size of the first line that is not blank, or 0. */
static size_t skip_blank_lines(const csv_search *self)
{
    input *in = self->in;
    bool may_be_row = self->rules->has_escapes && self->rules->header_line == 0;
    size_t size;
    while ((size = line_after(in, 0)) > 0 && !may_be_row &&
           span_trim((span){in->at, size}).size == 0) {
        input_advance(in, in->at + size);
    }
    return size;
}

static void list_dialects(csv_search *self)
{
    const char *named = &self->header->sep_line_separator;
    span given = self->rules->separator[0] != '\0' ? span_of(self->rules->separator)
                                                   : (span){named, *named != '\0'};
    self->dialect_count = given.size > 0 ? 1 : COUNT(self->dialects);
    for (size_t i = 0; i < self->dialect_count; i++) {
        span separator = given.size > 0 ? given : (span){&USUAL_SEPARATORS[i], 1};
        self->dialects[i] = csv_dialect_of(self->in, self->rules, separator, self->row);
    }
}

bool csv_header_read(csv_header *header, csv_row *row, const reader *base)
{
    csv_search self = {header, row, base->in, base->sink, .rules = base->rules, .base = base};
    if (srload_sink_column_count(base->sink) == 0 && !base->rules->adds_columns) {
        input_fail(base->in, EXIT_USAGE,
                   "the sink knows no columns, so CSV needs --columns or the option schema; the "
                   "console finds them in a pipe under --format csv");
        return false;
    }
    read_sep_line(&self, skip_blank_lines(&self));
    if (skip_blank_lines(&self) == 0) {
        return false;
    }
    list_dialects(&self);
    if ((base->rules->adds_columns && !csv_guess_columns(&self)) ||
        !path_columns_choose(&header->path, base)) {
        return false;
    }
    return base->rules->header_line == 0 ? use_columns_in_order(&self) : read_names(&self);
}

bool csv_header_is_repeated(const csv_header *header, const csv_row *row, const reader *base)
{
    /* One word may well be a value, and names that were renamed are no columns' names. */
    if (header->known_count < 2 || base->rules->rename_count > 0) {
        return header->known_count > 0 && span_equals(row->text, header->text);
    }
    if (!csv_may_have_names(&header->initials, row, header->known_count)) {
        return false;
    }
    for (size_t i = 0; i < header->count; i++) {
        size_t target = header->targets[i];
        if (target != TARGET_UNKNOWN && target != TARGET_UNNAMED &&
            !csv_names_target(row, base->sink, target)) {
            return false;
        }
    }
    return true;
}
