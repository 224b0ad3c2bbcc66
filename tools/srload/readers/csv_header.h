/* Finds a CSV file's header and separator, by the names of the table's columns. */
#ifndef READERS_CSV_HEADER_H
#define READERS_CSV_HEADER_H

#include "readers/csv_names.h"
#include "readers/path_columns.h"

typedef struct csv_header {
    char *lines;             /* A file of such rows must begin with these lines. */
    span text;               /* This is the header, within those lines. */
    bool is_spaced;          /* A space follows each of the header's separators. */
    char sep_line_separator; /* A line such as sep=; has named it. */
    size_t count;
    /* This many cells name a column. It is 0 if the file has no header. */
    size_t known_count;
    path_columns path; /* The file lacks these columns, and its path fills them. */
    csv_initials initials;
    size_t targets[CSV_CELLS_MAX];
} csv_header;

/*
 * Reads the header, sets the row's dialect, and leaves the input at the first row of data. If it
 * returns false, the input was empty or has an error.
 */
bool csv_header_read(csv_header *header, csv_row *row, const reader *base);

/*
 * Whether a row repeats the header, in any case or order, as in files that were concatenated. The
 * row must have at least as many cells as the header.
 */
bool csv_header_is_repeated(const csv_header *header, const csv_row *row, const reader *base);

#endif
