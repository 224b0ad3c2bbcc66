/* Says how many cells the rows of a file must have, and refuses those that have not. */
#ifndef READERS_CSV_WIDTH_H
#define READERS_CSV_WIDTH_H

#include "readers/csv_row.h"

typedef struct csv_width {
    size_t count;
    bool ends_in_separator; /* Each row does, and the count includes the empty cell after that. */
} csv_width;

/*
 * Looks at the first rows, and uses `row` as scratch. The width is the header's, unless they agree
 * in having more cells and those may be dropped.
 */
csv_width csv_width_of(size_t header_count, csv_row *row, const reader *base);

/* Fills a short row up if the rules allow that, and refuses any other row that does not fit. */
srload_status csv_width_fit(csv_width width, csv_row *row, reader *base);

#endif
