/* Matches the cells of a file without a header to the columns, by their order. */
#ifndef READERS_CSV_ORDER_H
#define READERS_CSV_ORDER_H

#include "readers/csv_header.h"

/*
 * Fills the header's targets, and gives `row` the one of `dialects` that fits the first row. If it
 * returns false, the input has an error.
 */
bool csv_order_read(csv_header *header, csv_row *row, const reader *base,
                    const csv_dialect *dialects, size_t dialect_count);

#endif
