/* Says how a file spells its rows, and tells that from its start where the flags leave it open. */
#ifndef READERS_CSV_DIALECT_H
#define READERS_CSV_DIALECT_H

#include "readers/csv_row.h"
#include "readers/reader.h"

/*
 * Returns the dialect of the text at the input's position, if its cells have this separator. It
 * may read more input, and uses `row` as scratch.
 */
csv_dialect csv_dialect_of(input *in, const reading_rules *rules, span separator, csv_row *row);

/* Returns what an empty cell means in a dialect, where --empty does not say. */
empty_meaning csv_dialect_empty(const csv_dialect *dialect);

#endif
