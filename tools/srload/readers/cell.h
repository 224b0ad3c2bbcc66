/*
 * Converts a CSV cell, as people write it, to a value. The library then checks that the value suits
 * its column.
 */
#ifndef READERS_CELL_H
#define READERS_CELL_H

#include <srload.h>

#include "cli/text.h"

typedef struct cell {
    span text;
    bool is_quoted;
} cell;

typedef enum empty_meaning {
    EMPTY_IS_NULL,
    EMPTY_IS_TEXT,
    EMPTY_IS_DEFAULT
} empty_meaning;

typedef enum date_order {
    ORDER_UNKNOWN,
    ORDER_DMY,
    ORDER_MDY
} date_order;

typedef struct cell_rules {
    empty_meaning empty;
    cell *nulls; /* These cells stand for NULL. */
    size_t null_count;
    date_order order;
    char decimal_mark; /* It is '\0' if the user has named none. */
    /* 1.234 may mean 1234, until a number such as 1.5 shows that the point is the decimal mark. */
    bool is_point_ambiguous;
} cell_rules;

typedef enum column_kind {
    COLUMN_TEXT,
    COLUMN_INTEGER,
    COLUMN_NUMBER,
    COLUMN_TIME,
    COLUMN_OTHER
} column_kind;

enum {
    CELL_BUFFER_BYTES = 128
};

typedef struct cell_column {
    column_kind kind;
    /* Holds the text of a value that had to be rewritten. */
    char buffer[CELL_BUFFER_BYTES];
} cell_column;

column_kind column_kind_of(const srload_sink *sink, size_t index);

/*
 * Converts a cell. Returns NULL, or an error as the rest of a sentence that begins with the cell.
 */
const char *cell_read(const cell *given, cell_column *column, cell_rules *rules, srload_value *out);

/* Returns a hint to add to the library's refusal of this cell, or "". */
const char *cell_hint(const cell *given, const cell_column *column, const cell_rules *rules);

/*
 * These two leave `text` as it is, or rewrite it into `buffer` in the form that the library reads
 * and point `text` there. They return NULL or an error, as cell_read() does.
 */
const char *normalize_date(span *text, char *buffer, date_order order);
const char *normalize_number(span *text, char *buffer, bool is_integer, const cell_rules *rules);

#endif
