/*
 * A cell is a value that has passed its column's check, in the one form that the row formats know.
 * It lives on the caller's stack, and may point into the value that it came from.
 */
#ifndef SRL_CELL_H
#define SRL_CELL_H

#include "base/text/digits.h"
#include "schema/calendar.h"
#include "schema/type.h"

/* This fits any scalar as text: a sign, a point, a leading zero and the longest decimal. */
#define SRL_CELL_TEXT_MAX (SRL_DECIMAL_DIGITS_MAX + 4)

typedef enum srl_cell_kind {
    SRL_CELL_INTEGER,  /* `integer` holds it. */
    SRL_CELL_REAL,     /* `real` holds it. */
    SRL_CELL_DATE,     /* `integer` holds the days since 1970. */
    SRL_CELL_DATETIME, /* `integer` holds the microseconds since 1970, on a wall clock. */
    SRL_CELL_DIGITS,   /* `text` holds a number that a double might change. */
    SRL_CELL_TEXT,     /* `text` holds valid UTF-8. */
    SRL_CELL_BYTES,    /* `text` holds any bytes. */
    SRL_CELL_JSON,     /* `text` holds valid JSON, whose parts format/nested.h checks. */
} srl_cell_kind;

typedef struct srl_cell {
    srl_cell_kind kind;
    union {
        int64_t integer;
        double real;
    };
    srl_span text; /* It points into the caller's value, or at `scratch`. */
    char scratch[SRL_CELL_TEXT_MAX];
} srl_cell;

static inline bool srl_cell_has_text(const srl_cell *cell)
{
    return cell->kind >= SRL_CELL_DIGITS;
}

/* Writes a cell that has no text of its own, and returns the end. */
static inline char *srl_cell_write(char *out, const srl_cell *cell)
{
    switch (cell->kind) {
    case SRL_CELL_INTEGER:
        return srl_write_int(out, cell->integer);
    case SRL_CELL_REAL:
        return srl_write_double(out, cell->real);
    case SRL_CELL_DATE:
        return srl_write_date(out, cell->integer);
    default:
        return srl_write_datetime(out, cell->integer);
    }
}

/* Makes the cell's text what was written to its scratch. */
static inline void srl_cell_end_scratch(srl_cell *cell, const char *end)
{
    cell->text = (srl_span){cell->scratch, (size_t)(end - cell->scratch)};
}

/* Returns any cell as plain text, which is the same for equal values. */
static inline srl_span srl_cell_spell(srl_cell *cell)
{
    if (!srl_cell_has_text(cell)) {
        srl_cell_end_scratch(cell, srl_cell_write(cell->scratch, cell));
    }
    return cell->text;
}

#endif
