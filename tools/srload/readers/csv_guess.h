/* Finds a CSV file's names where no table tells them, and adds them to a sink that infers. */
#ifndef READERS_CSV_GUESS_H
#define READERS_CSV_GUESS_H

#include "readers/csv_search.h"

/*
 * Chooses among the dialects by the shape of the first rows. It leaves the input's position
 * alone, and the row spoilt. If it returns false, the input has an error.
 */
bool csv_guess_columns(const csv_search *search);

#endif
