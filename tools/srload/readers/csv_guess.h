/* Finds a CSV file's names where no table tells them, and adds them to a sink that infers. */
#ifndef READERS_CSV_GUESS_H
#define READERS_CSV_GUESS_H

#include "readers/csv_row.h"

/*
 * Chooses among `count` dialects by the shape of the first rows. It leaves the input's position
 * alone, and `row` spoilt. If it returns false, the input has an error.
 */
bool csv_guess_columns(const reader *base, csv_row *row, const csv_dialect *dialects, size_t count);

#endif
