#include "readers/csv_row.h"

#include "readers/marks.h"

/*
 * Reads the text after an opening quote, and returns the closing quote, or NULL. From the first
 * doubled quote on, it copies each block that it searches, and keeps the part up to the first mark.
 */
static const char *read_quoted(csv_row *row, const input *in, const char *start, span *text)
{
    char *copy = NULL, *out = NULL;
    for (const char *at = start, *end = in->end; at < end;) {
        size_t size = marks_first_in_block(at, '"');
        if (copy != NULL) {
            out = (char *)memcpy(out, at, MARKS_BLOCK_BYTES) + size;
        }
        const char *mark = at += size;
        if (size == MARKS_BLOCK_BYTES) {
            continue;
        }
        if (*mark == '"' && mark[1] != '"') {
            *text = copy != NULL ? span_between(copy, out) : span_between(start, mark);
            return mark;
        }
        if (*mark == '"' && copy == NULL) {
            copy = csv_row_unescaped_at(row, in, start);
            out = mempcpy(copy, start, (size_t)(mark - start));
        }
        if (copy != NULL) {
            *out++ = *mark;
        }
        row->line_count += *mark == '\n' || (*mark == '\r' && mark[1] != '\n');
        at += *mark == '"' ? 2 : 1;
    }
    return NULL;
}

static const char *skip_spaces(const char *at, char separator)
{
    while (*at == ' ' && separator != ' ') {
        at++;
    }
    return at;
}

static inline const char *skip_quotes(marks *found, const char *mark)
{
    while (*mark == '"') {
        mark = marks_next(found);
    }
    return mark;
}

/*
 * Goes on with a cell whose text has been read up to a quote. Returns the mark that ends the cell,
 * or NULL. The quote opens the cell only if nothing but spaces comes before it.
 */
static inline const char *split_at_quote(csv_row *row, const input *in, marks *found, cell *out)
{
    const char *at = out->text.data, *quote = at + out->text.size, *mark = marks_next(found);
    if (skip_spaces(at, (char)found->one) != quote) {
        mark = skip_quotes(found, mark);
        out->text = span_between(at, mark);
        return mark;
    }
    *out = (cell){span_between(quote + 1, mark), .is_quoted = true};
    const char *closing = mark;
    if (*mark != '"' || mark[1] == '"') {
        if ((closing = read_quoted(row, in, quote + 1, &out->text)) == NULL) {
            return NULL;
        }
        marks_skip_to(found, closing + 1);
    }
    mark = skip_quotes(found, marks_next(found));
    row->has_stray_text |= skip_spaces(closing + 1, (char)found->one) != mark;
    return mark;
}

/* The window ends in a '\n', so these loops need no other bound. */
bool csv_row_split(csv_row *row, const input *in, const char *start)
{
    if (row->dialect.has_escapes || row->dialect.separator.size > 1) {
        return csv_row_split_escaped(row, in, start);
    }
    const char separator = row->dialect.separator.data[0];
    marks found = marks_from(start, separator, row->dialect.quoting == QUOTING_NONE ? '\n' : '"');
    row->has_stray_text = false;
    row->line_count = 1;
    size_t count = 0;
    const char *mark;
    for (const char *at = start;; at = mark + 1) {
        cell *each = &row->cells[count < CSV_CELLS_MAX ? count : CSV_CELLS_MAX];
        count++;
        mark = marks_next(&found);
        *each = (cell){.text = span_between(at, mark)};
        if (*mark == separator) {
            continue;
        }
        if (*mark == '"' && (mark = split_at_quote(row, in, &found, each)) == NULL) {
            return false;
        }
        if (*mark != separator) {
            break;
        }
    }
    row->count = count;
    row->text = span_between(start, mark);
    row->next = input_after_line_end(in, mark);
    return row->next != NULL;
}

bool csv_row_is_blank(const csv_row *row)
{
    const span separator = row->dialect.separator;
    for (const char *at = row->text.data, *end = at + row->text.size; at < end;) {
        bool is_separator =
            *at == *separator.data && memcmp(at, separator.data, separator.size) == 0;
        if (!is_separator && !is_space(*at)) {
            return false;
        }
        at += is_separator ? separator.size : 1;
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
