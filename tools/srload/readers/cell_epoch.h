/* Reads a date or time that is given as a count since 1970, in the unit that --epoch names. */
#ifndef READERS_CELL_EPOCH_H
#define READERS_CELL_EPOCH_H

#include "readers/cell.h"

/* Whether a cell of a DATE or DATETIME column is a number, and not plainly a date like 20240102. */
bool cell_is_count(span text, bool is_date_column, const cell_rules *rules);

/*
 * Rewrites such a number into `buffer` as a time in UTC, and points `text` there. Returns NULL or
 * an error, as cell_read() does.
 */
const char *normalize_epoch(span *text, char *buffer, const cell_rules *rules);

#endif
