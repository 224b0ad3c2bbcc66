/*
 * Turns the cells of a CSV row into values, by the header, and appends them. A row alone is read
 * with every message that it deserves. A row of a batch is read without any, or not at all.
 */
#ifndef READERS_CSV_VALUES_H
#define READERS_CSV_VALUES_H

#include "readers/csv_header.h"

typedef struct csv_values csv_values;

/* Call it right after reading the header, while the row still holds its cells. */
csv_values *csv_values_new(reader *base, const csv_header *header, const csv_row *row);
void csv_values_free(csv_values *self);

/* Returns how many rows a batch may have. */
size_t csv_values_capacity(const csv_values *self);

/* These two read the row that was given above, which must have at least as many cells as the
 * header. */
srload_status csv_values_append_row(csv_values *self);
/* Stores it as row `index` of the batch. Returns false if it must be appended alone. */
bool csv_values_store_row(csv_values *self, size_t index);

/* Appends the first `count` rows that were stored. */
srload_status csv_values_append_batch(const csv_values *self, size_t count, size_t *taken,
                                      srload_error **error);

#endif
