#include "readers/csv_width.h"

#include "cli/notes.h"
#include "readers/csv_backslashes.h"

/* One row with a stray separator must not set the width, so the second has to agree with it. */
enum {
    SAMPLE_ROWS = 2
};

/* Splits the first row that is not blank from `*offset` on, and moves the offset past it. */
static bool peek(csv_row *row, input *in, size_t *offset)
{
    do {
        while (in->at + *offset == in->end || !csv_row_split(row, in, in->at + *offset)) {
            if (!input_more(in)) {
                return false;
            }
        }
        *offset = (size_t)(row->next - in->at);
    } while (csv_row_is_blank(row) && *offset < INPUT_READ_MAX_BYTES);
    return row->count <= CSV_CELLS_MAX;
}

csv_width csv_width_of(size_t header_count, csv_row *row, const reader *base)
{
    const input *in = base->in;
    bool drops_cells = base->rules->header_line == 0 && base->rules->ignores_unknown_names;
    csv_width found = {header_count, false};
    size_t offset = 0;
    for (size_t i = 0; i < SAMPLE_ROWS && peek(row, base->in, &offset); i++) {
        bool ends_in_separator = row->count == header_count + 1 && csv_row_ends_in_separator(row);
        if (row->count <= header_count || (i > 0 && row->count != found.count) ||
            !(ends_in_separator || drops_cells)) {
            return (csv_width){header_count, false};
        }
        found = (csv_width){row->count, !drops_cells};
    }
    if (found.count > header_count && drops_cells) {
        print_note_at(in->name, in->line,
                      "the rows have %zu cells, and those after the first %zu are dropped",
                      found.count, header_count);
    } else if (found.count > header_count && base->rules->header_line != 0) {
        print_note_at(in->name, in->line,
                      "unlike the header, the rows end in a separator, which is dropped");
    }
    return found;
}

static srload_status refuse(csv_width width, const csv_row *row, reader *base)
{
    bool has_last_separator =
        width.ends_in_separator && row->count <= CSV_CELLS_MAX && csv_row_ends_in_separator(row);
    size_t count = row->count - has_last_separator, wanted = width.count - width.ends_in_separator;
    if (count == wanted) {
        return reader_refuse_as(base, "column_count", NULL,
                                "a separator ends the file's first rows, but not this one");
    }
    const char *hint = csv_escapes_hint(base->rules, row->text);
    if (hint[0] == '\0' && count < wanted) {
        hint = "; --short-rows reads the missing ones as empty";
    } else if (hint[0] == '\0' && base->rules->header_line == 0 &&
               !base->rules->ignores_unknown_names) {
        hint = "; if each row has spare cells, pass --ignore-unknown";
    }
    return reader_refuse_as(base, "column_count", NULL, "the row has %zu %s, not %zu%s", count,
                            count == 1 ? "cell" : "cells", wanted, hint);
}

srload_status csv_width_fit(csv_width width, csv_row *row, reader *base)
{
    const reading_rules *rules = base->rules;
    if (row->count < width.count && rules->allows_short_rows) {
        /* An empty cell of a database's text is an empty string, but a missing one is not. */
        cell missing = {{"", 0},
                        .is_null = rules->has_escapes && rules->cells.empty == EMPTY_UNSET};
        while (row->count < width.count) {
            row->cells[row->count++] = missing;
        }
        return SRLOAD_OK;
    }
    return row->count == width.count && (!width.ends_in_separator || csv_row_ends_in_separator(row))
               ? SRLOAD_OK
               : refuse(width, row, base);
}
