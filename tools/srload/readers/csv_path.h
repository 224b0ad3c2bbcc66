/*
 * Gives a refused row the cells that its file's path filled, so that it loads the same from the
 * file of rejects. They come first under a header, and otherwise where their columns are.
 */
#ifndef READERS_CSV_PATH_H
#define READERS_CSV_PATH_H

#include "cli/buffer.h"
#include "readers/csv_header.h"

/* Each of these writes to `out`, and returns its text. */
span csv_path_preamble(const csv_header *header, const csv_row *row, buffer *out);
span csv_path_row(const csv_header *header, const csv_row *row, const reader *base, buffer *out);

#endif
