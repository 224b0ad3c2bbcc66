#include "readers/csv_row.h"

#include <stdlib.h>

#include "cli/message.h"
#include "readers/marks.h"

/* Returns the closing quote of a cell whose opening one was the last mark, or NULL. */
static inline const char *find_closing_quote(csv_row *row, marks *found, const char *end)
{
    for (const char *mark; (mark = marks_next(found)) < end;) {
        if (*mark != '"') {
            row->line_count += *mark == '\n' || (*mark == '\r' && mark[1] != '\n');
        } else if (mark[1] == '"') {
            row->has_doubled_quotes = true;
            marks_next(found);
        } else {
            return mark;
        }
    }
    return NULL;
}

static void unescape_cells(csv_row *row)
{
    if (row->unescaped_capacity < row->text.size) {
        row->unescaped_capacity = row->text.size;
        row->unescaped = check_alloc(realloc(row->unescaped, row->unescaped_capacity));
    }
    char *out = row->unescaped;
    for (size_t i = 0; i < row->count && i < CSV_CELLS_MAX; i++) {
        span *text = &row->cells[i].text;
        const char *start = out, *at = text->data, *end = at + text->size, *quote;
        while (row->cells[i].is_quoted && (quote = memchr(at, '"', (size_t)(end - at))) != NULL) {
            out = mempcpy(out, at, (size_t)(quote + 1 - at));
            at = quote + 2;
        }
        if (out > start) {
            out = mempcpy(out, at, (size_t)(end - at));
            *text = span_between(start, out);
        }
    }
}

static const char *skip_spaces(const char *at, char separator)
{
    while (*at == ' ' && separator != ' ') {
        at++;
    }
    return at;
}

/*
 * Reads a cell that starts at `at` and whose first mark is a quote. Returns the mark that ends it,
 * or NULL. The quote opens the cell only if nothing but spaces comes before it.
 */
static inline const char *split_at_quote(csv_row *row, marks *found, const char *at,
                                         const char *quote, const char *end, cell *out)
{
    bool is_quoted = skip_spaces(at, row->separator) == quote;
    const char *closing = is_quoted ? find_closing_quote(row, found, end) : quote, *mark;
    if (closing == NULL) {
        return NULL;
    }
    while (*(mark = marks_next(found)) == '"') {
    }
    row->has_stray_text |= is_quoted && skip_spaces(closing + 1, row->separator) != mark;
    *out = (cell){is_quoted ? span_between(quote + 1, closing) : span_between(at, mark), is_quoted};
    return mark;
}

/* The window ends in a '\n', so these loops need no other bound. */
bool csv_row_split(csv_row *row, const input *in, const char *start)
{
    const char separator = row->separator;
    marks found = marks_from(start, separator, row->ignores_quotes ? '\n' : '"');
    row->has_doubled_quotes = row->has_stray_text = false;
    row->line_count = 1;
    size_t count = 0;
    const char *mark;
    for (const char *at = start;; at = mark + 1) {
        cell *each = &row->cells[count < CSV_CELLS_MAX ? count : CSV_CELLS_MAX];
        count++;
        mark = marks_next(&found);
        *each = (cell){span_between(at, mark), false};
        if (*mark == separator) {
            continue;
        }
        if (*mark == '"' && (mark = split_at_quote(row, &found, at, mark, in->end, each)) == NULL) {
            return false;
        }
        if (*mark != separator) {
            break;
        }
    }
    row->count = count;
    row->text = span_between(start, mark);
    row->next = input_after_line_end(in, mark);
    if (row->has_doubled_quotes && row->next != NULL) {
        unescape_cells(row);
    }
    return row->next != NULL;
}

bool csv_row_is_blank(const csv_row *row)
{
    for (size_t i = 0; i < row->text.size; i++) {
        if (row->text.data[i] != row->separator && !is_space(row->text.data[i])) {
            return false;
        }
    }
    return true;
}

bool csv_row_is_spaced(const csv_row *row)
{
    bool has_space = false;
    for (size_t i = 1; i < row->count; i++) {
        const cell *each = &row->cells[i];
        if (!each->is_quoted && each->text.size > 0) {
            if (each->text.data[0] != ' ') {
                return false;
            }
            has_space = true;
        }
    }
    return has_space;
}

void csv_row_drop_spaces(csv_row *row)
{
    for (size_t i = 1; i < row->count; i++) {
        if (!row->cells[i].is_quoted) {
            span_skip_prefix(&row->cells[i].text, " ");
        }
    }
}

void csv_row_clear(csv_row *row)
{
    free(row->unescaped);
}
