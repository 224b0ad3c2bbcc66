/*
 * Splits a row that has backslash escapes or a separator of several bytes. csv_row.c has the
 * shorter loop that all other files take.
 */
#include <ctype.h>

#include "readers/csv_row.h"
#include "readers/marks.h"

static const char quotes_unclear[] = "a cell begins with a quote, which may enclose it or be text; "
                                     "pass --quoting mysql or spark for the first, or --no-quotes";

/* This is a cell's text so far. It stays in the window until an escape makes a copy necessary. */
typedef struct cell_text {
    const char *start;
    const char *pending; /* The window's text from here on is not copied yet. */
    char *copy, *out;
} cell_text;

/* Puts `byte` in the place of the window's text between `from` and `to`. Returns `to`. */
static const char *replace(cell_text *text, csv_row *row, const input *in, const char *from,
                           const char *to, char byte)
{
    if (text->copy == NULL) {
        text->copy = text->out = csv_row_unescaped_at(row, in, text->start);
    }
    text->out = mempcpy(text->out, text->pending, (size_t)(from - text->pending));
    *text->out++ = byte;
    return text->pending = to;
}

static inline span finish(const cell_text *text, const char *end)
{
    return text->copy == NULL ? span_between(text->start, end)
                              : span_between(text->copy, mempcpy(text->out, text->pending,
                                                                 (size_t)(end - text->pending)));
}

/* Reads up to `count` digits, and returns their end. */
static const char *read_code(const char *at, int base, int count, char *out)
{
    int code = 0;
    for (; count > 0 && hex_digit(*at) >= 0 && hex_digit(*at) < base; count--) {
        code = code * base + hex_digit(*at++);
    }
    *out = (char)code;
    return at;
}

/*
 * Reads what follows a backslash. Returns its end, or NULL if it is no escape. \0 is always a NUL:
 * MySQL writes it before any byte, while PostgreSQL reads \012 but never writes it.
 */
static const char *read_escape(const char *at, char *out)
{
    static const char letters[] = "0bfnrtvZ", bytes[] = "\0\b\f\n\r\t\v\x1A";
    *out = *at;
    if (!isalnum((unsigned char)*at)) {
        return at + 1;
    }
    const char *letter = strchr(letters, *at);
    if (letter != NULL) {
        *out = bytes[letter - letters];
        return at + 1;
    }
    if (*at == 'x') {
        return hex_digit(at[1]) >= 0 ? read_code(at + 1, 16, 2, out) : NULL;
    }
    return *at <= '7' ? read_code(at, 8, *at <= '3' ? 3 : 2, out) : NULL;
}

static inline bool is_separator(const csv_dialect *dialect, const char *at)
{
    span separator = dialect->separator;
    return *at == *separator.data &&
           (separator.size == 1 || memcmp(at, separator.data, separator.size) == 0);
}

/* In a database's text only one kind of line end ends a row. The window's last byte always does. */
static inline bool is_row_end(const csv_dialect *dialect, const input *in, const char *at)
{
    if (!is_line_end(*at) || !csv_is_database_text(dialect)) {
        return is_line_end(*at);
    }
    if (!dialect->ends_in_crlf) {
        return *at == '\n';
    }
    return *at == '\r' ? at[1] == '\n' : at == in->end || (at + 1 == in->end && in->has_ended);
}

static inline bool is_cell_end(const csv_dialect *dialect, const input *in, const char *at)
{
    return is_separator(dialect, at) || is_row_end(dialect, in, at);
}

/* Recognises a bytea of PostgreSQL's CSV, whose backslash is no escape whatever the flags say. */
static bool is_bytea(const csv_dialect *dialect, const input *in, const char *at)
{
    if (at[1] != 'x') {
        return false;
    }
    const char *end = at + 2;
    while (hex_digit(*end) >= 0) {
        end++;
    }
    return end - at != 4 && (end - at) % 2 == 0 && (is_cell_end(dialect, in, end) || *end == '"');
}

/* Unescapes what begins at a backslash, and returns its end. */
static const char *unescape(cell_text *text, csv_row *row, const input *in, const char *backslash)
{
    if (backslash + 1 == in->end) {
        row->problem = "the file ends within an escape";
        return in->end;
    }
    if (backslash == text->start && is_bytea(&row->dialect, in, backslash)) {
        return backslash + 1;
    }
    char byte;
    const char *end = read_escape(backslash + 1, &byte);
    if (end == NULL) {
        row->problem = "a backslash begins no escape; if it is text, drop --backslash-escapes, or "
                       "for a file of Spark's pass --quoting spark";
        return backslash + 1;
    }
    row->line_count += backslash[1] == '\n';
    return replace(text, row, in, backslash, end, byte);
}

static inline const char *next_mark(marks *found, const char *at)
{
    const char *mark;
    while ((mark = marks_next(found)) < at) {
    }
    return mark;
}

/* Reads the text after an opening quote, and returns the closing quote, or NULL. */
static const char *read_quoted(csv_row *row, const input *in, const char *start, cell *out)
{
    const csv_dialect *dialect = &row->dialect;
    cell_text text = {start, .pending = start};
    marks found = marks_from(start, '"', dialect->has_escapes ? '\\' : '"');
    for (const char *at = start, *mark; (mark = next_mark(&found, at)) < in->end;) {
        at = mark + 1;
        if (*mark == '"' && *at != '"') {
            *out = (cell){finish(&text, mark), .is_quoted = true};
            return mark;
        }
        if (*mark == '"') {
            at = replace(&text, row, in, mark, mark + 2, '"');
        } else if (*mark != '\\') {
            row->line_count += *mark == '\n' || *at != '\n';
        } else if (dialect->quoting != QUOTING_SPARK || *at == '"' || *at == '\\') {
            row->has_escaped_quote |= *at == '"';
            at = unescape(&text, row, in, mark);
        }
    }
    return NULL;
}

/* Refuses an escape outside quotes that speaks against the quoting that was guessed. */
static void check_guess(csv_row *row, const char *start, const char *backslash)
{
    if (row->dialect.quoting == QUOTING_MYSQL && isalnum((unsigned char)backslash[1])) {
        row->problem = "a backslash outside quotes is text to Spark and an escape to MySQL; pass "
                       "--quoting spark or --quoting mysql";
    } else if (*start == '"' && backslash[1] == '"') {
        row->problem = quotes_unclear;
    }
}

/* Reads a cell without quotes, and returns the mark that ends it. */
static inline const char *read_bare(csv_row *row, const input *in, marks *found, const char *start,
                                    cell *out)
{
    const csv_dialect *dialect = &row->dialect;
    cell_text text = {start, .pending = start};
    const char *mark;
    for (const char *at = start; !is_cell_end(dialect, in, mark = next_mark(found, at));) {
        at = mark + 1;
        row->line_count += *mark == '\n';
        if (*mark != '\\' || !dialect->has_escapes) {
            continue;
        }
        if (mark == start && *at == 'N' && is_cell_end(dialect, in, at + 1)) {
            *out = (cell){{start, 0}, .is_null = true};
            return next_mark(found, at);
        }
        at = unescape(&text, row, in, mark);
        if (dialect->is_guessed) {
            check_guess(row, start, mark);
        }
    }
    *out = (cell){.text = finish(&text, mark)};
    return mark;
}

static const char *skip_spaces(const csv_dialect *dialect, const char *at)
{
    while (*at == ' ' && !is_separator(dialect, at)) {
        at++;
    }
    return at;
}

/* Reads a cell from its opening quote on, and returns the mark that ends it, or NULL. */
static const char *read_enclosed(csv_row *row, const input *in, marks *found, const char *quote,
                                 cell *out)
{
    const char *closing = read_quoted(row, in, quote + 1, out);
    if (closing == NULL) {
        return NULL;
    }
    const char *end = skip_spaces(&row->dialect, closing + 1);
    while (!is_cell_end(&row->dialect, in, end)) {
        row->has_stray_text = true;
        end++;
    }
    return next_mark(found, end);
}

/* The window ends in a '\n', so these loops need no other bound. */
bool csv_row_split_escaped(csv_row *row, const input *in, const char *start)
{
    const csv_dialect *dialect = &row->dialect;
    const bool has_quotes = dialect->quoting != QUOTING_NONE && dialect->quoting != QUOTING_UNKNOWN;
    const bool escapes_bare_cells = dialect->has_escapes && dialect->quoting != QUOTING_SPARK;
    marks found = marks_from(start, *dialect->separator.data, escapes_bare_cells ? '\\' : '\n');
    row->has_stray_text = row->has_escaped_quote = false;
    row->problem = NULL;
    row->line_count = 1;
    size_t count = 0;
    const char *mark;
    for (const char *at = start;; at = mark + dialect->separator.size) {
        cell *each = &row->cells[count < CSV_CELLS_MAX ? count : CSV_CELLS_MAX];
        count++;
        const char *first = has_quotes ? skip_spaces(dialect, at) : at;
        if (*first == '"' && dialect->quoting == QUOTING_UNKNOWN) {
            row->problem = quotes_unclear;
        }
        mark = *first == '"' && has_quotes ? read_enclosed(row, in, &found, first, each)
                                           : read_bare(row, in, &found, at, each);
        if (mark == NULL) {
            return false;
        }
        if (is_line_end(*mark)) {
            break;
        }
    }
    row->count = count;
    row->text = span_between(start, mark);
    row->next = input_after_line_end(in, mark);
    return row->next != NULL;
}
