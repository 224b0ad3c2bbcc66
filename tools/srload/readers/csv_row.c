#include "readers/csv_row.h"

#include <stdlib.h>

#include "cli/message.h"

/* Returns the closing quote, or NULL. */
static const char *find_closing_quote(const char *at, const char *end, bool *has_doubled)
{
    while ((at = memchr(at, '"', (size_t)(end - at))) != NULL && at[1] == '"') {
        *has_doubled = true;
        at += 2;
    }
    return at;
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
        if (row->cells[i].is_quoted) {
            const char *start = out;
            for (size_t at = 0; at < text->size; at += text->data[at] == '"' ? 2 : 1) {
                *out++ = text->data[at];
            }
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

/* The window ends in a '\n', so these loops need no other bound. */
bool csv_row_split(csv_row *row, const input *in, const char *at)
{
    const char separator = row->separator;
    const char *start = at;
    bool has_doubled = false;
    size_t count = 0;
    row->has_quotes = row->has_stray_text = false;
    for (;; at++) {
        cell found = {{at, 0}, false};
        const char *quote = skip_spaces(at, separator);
        if (*quote == '"' && !row->ignores_quotes) {
            const char *closing = find_closing_quote(quote + 1, in->end, &has_doubled);
            if (closing == NULL) {
                return false;
            }
            found = (cell){span_between(quote + 1, closing), true};
            at = skip_spaces(closing + 1, separator);
            row->has_quotes = true;
            row->has_stray_text |= *at != separator && !is_line_end(*at);
        }
        while (*at != separator && !is_line_end(*at)) {
            at++;
        }
        found.text.size = found.is_quoted ? found.text.size : (size_t)(at - found.text.data);
        if (count++ < CSV_CELLS_MAX) {
            row->cells[count - 1] = found;
        }
        if (*at != separator) {
            break;
        }
    }
    row->count = count;
    row->text = span_between(start, at);
    row->next = input_after_line_end(in, at);
    if (has_doubled && row->next != NULL) {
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
