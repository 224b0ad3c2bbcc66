/* Splits one row of CSV into cells that point into the input, and so copies almost nothing. */
#ifndef READERS_CSV_ROW_H
#define READERS_CSV_ROW_H

#include "readers/cell.h"
#include "readers/input.h"

enum {
    /* This is a spreadsheet's limit. Further cells are counted, but not kept. */
    CSV_CELLS_MAX = 16384
};

typedef struct csv_row {
    char separator;
    bool ignores_quotes;

    span text;           /* This is the row without its line end. */
    const char *next;    /* The next row starts here. */
    uint64_t line_count; /* A row with quotes may span several lines. */
    bool has_stray_text; /* Text follows a cell's closing quote. */
    size_t count;
    cell cells[CSV_CELLS_MAX + 1]; /* The last is scratch for the cells that are not kept. */

    char *unescaped; /* Holds the text of the cells that had doubled quotes. */
    size_t unescaped_capacity;
} csv_row;

/*
 * Splits the row that starts at `start`. Returns false if the row does not end within the window.
 * The texts of its cells last until the window moves.
 */
bool csv_row_split(csv_row *row, const input *in, const char *start);

/* Whether the row has nothing but separators and white space. */
bool csv_row_is_blank(const csv_row *row);

/* Whether a space begins each unquoted cell that follows a separator, as in "1, tea". */
bool csv_row_is_spaced(const csv_row *row);
void csv_row_drop_spaces(csv_row *row);

void csv_row_clear(csv_row *row);

#endif
