/*
 * Reads a cell whose column has no type yet. It only says what the cell could be, by the flags that
 * a load would apply to it; the library chooses the column's type from all its cells.
 */
#ifndef READERS_CELL_GUESS_H
#define READERS_CELL_GUESS_H

#include "readers/cell.h"

/*
 * This is cell_read() for a COLUMN_GUESSED. A cell that can only be text makes the column a
 * COLUMN_TEXT.
 */
const char *cell_guess(const cell *given, cell_column *column, cell_rules *rules,
                       srload_value *out);

/* Whether a header's cell is a number or a date, as a row's would be. */
bool cell_looks_like_data(span text);

#endif
