/* Matches the cells of a file without a header to the columns, by their order. */
#ifndef READERS_CSV_ORDER_H
#define READERS_CSV_ORDER_H

#include "readers/csv_search.h"

/*
 * Fills the header's targets, and gives the row the dialect that fits the first row. If it
 * returns false, the input has an error.
 */
bool csv_order_read(const csv_search *self);

#endif
