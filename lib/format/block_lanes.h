/*
 * Checks and writes a row block's column of numbers or times eight rows at a time, where the
 * processor has AVX-512. It takes only values that the general path would, with
 * the same bytes, and leaves the rare ones to the fast path.
 */
#ifndef SRL_BLOCK_LANES_H
#define SRL_BLOCK_LANES_H

#include "format/row_block.h"

/* This says which of the fast path's functions suits both the numbers and their field. */
typedef enum srl_conversion {
    SRL_WRITE_INTEGER,
    SRL_WRITE_REAL,
    SRL_WRITE_INTEGER_AS_REAL,
    SRL_WRITE_SCALED,
    SRL_WRITE_REAL_AS_DECIMAL,
    SRL_WRITE_DATE, /* This one and those after it are for times. */
    SRL_WRITE_DATETIME,
    SRL_WRITE_INSTANT,
} srl_conversion;

typedef struct srl_number_column {
    const int64_t *numbers; /* A real is given by its bits. */
    size_t count;
    int scale; /* It is 0 unless the numbers are decimals. */
    const srl_fast_field *field;
    srl_recent_time *recent;
    srl_block_column out;
} srl_number_column;

/* Returns the rows that it has written. It may spoil the column's fields in the other rows. */
srl_row_set srl_write_in_lanes(const srl_number_column *column, srl_conversion how);

#endif
