/* Splits one row of CSV into cells that point into the input, and so copies almost nothing. */
#ifndef READERS_CSV_ROW_H
#define READERS_CSV_ROW_H

#include <stdlib.h>

#include "cli/message.h"
#include "readers/reader.h"

enum {
    /* This is a spreadsheet's limit. Further cells are counted, but not kept. */
    CSV_CELLS_MAX = 16384
};

typedef struct csv_dialect {
    span separator;
    /* If it is unknown, quotes are text, but a row is refused where one begins a cell. */
    quoting quoting;
    bool has_escapes;
    bool is_guessed;   /* The file's start has told the quoting, so a row may contradict it. */
    bool ends_in_crlf; /* In a database's text, a row ends in CRLF and not in LF. */
} csv_dialect;

static inline bool csv_has_tabs(const csv_dialect *dialect)
{
    return dialect->separator.size == 1 && dialect->separator.data[0] == '\t';
}

/* Whether escapes alone protect the text, as in the default exports of MySQL and PostgreSQL. */
static inline bool csv_is_database_text(const csv_dialect *dialect)
{
    return dialect->has_escapes &&
           (dialect->quoting == QUOTING_NONE || dialect->quoting == QUOTING_UNKNOWN);
}

typedef struct csv_row {
    csv_dialect dialect;

    span text;              /* This is the row without its line end. */
    const char *next;       /* The next row starts here. */
    uint64_t line_count;    /* A row with quotes may span several lines. */
    bool has_stray_text;    /* Text follows a cell's closing quote. */
    bool has_escaped_quote; /* A backslash escapes a quote within quotes. */
    const char *problem;    /* This says why its escapes cannot be read, or is NULL. */
    size_t count;
    cell cells[CSV_CELLS_MAX + 1]; /* The last is scratch for the cells that are not kept. */

    char *unescaped; /* Holds the text of the cells that had doubled quotes or escapes. */
    size_t unescaped_capacity;
} csv_row;

/*
 * Splits the row that starts at `start`. Returns false if the row does not end within the window.
 * The texts of its cells last until the window moves.
 */
bool csv_row_split(csv_row *row, const input *in, const char *start);

/* Splits the row at an offset from the input's position. Returns whether it suits the dialect. */
static inline bool csv_row_try(csv_row *row, const input *in, size_t offset,
                               const csv_dialect *dialect)
{
    row->dialect = *dialect;
    return csv_row_split(row, in, in->at + offset) && row->count <= CSV_CELLS_MAX &&
           !row->has_stray_text;
}

/* csv_row_split() calls this for a dialect that needs it. */
bool csv_row_split_escaped(csv_row *row, const input *in, const char *start);

/*
 * Returns where to unescape the cell that starts at `at`. That is at the same offset as in the
 * window, so the text lasts as long as the other cells do.
 */
static inline char *csv_row_unescaped_at(csv_row *row, const input *in, const char *at)
{
    if (row->unescaped_capacity < in->capacity) {
        row->unescaped_capacity = in->capacity;
        free(row->unescaped);
        row->unescaped = check_alloc(malloc(row->unescaped_capacity));
    }
    return row->unescaped + (at - in->window);
}

/* The row must have at most CSV_CELLS_MAX cells. */
static inline bool csv_row_ends_in_separator(const csv_row *row)
{
    const cell *last = &row->cells[row->count - 1];
    return !last->is_quoted && !last->is_null && span_trim(last->text).size == 0;
}

/* Whether the row has nothing but separators and white space. */
bool csv_row_is_blank(const csv_row *row);

/* Whether a space begins each unquoted cell that follows a separator, as in "1, tea". */
bool csv_row_is_spaced(const csv_row *row);
void csv_row_drop_spaces(csv_row *row);

void csv_row_clear(csv_row *row);

#endif
