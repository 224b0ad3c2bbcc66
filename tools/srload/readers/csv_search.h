/* The state that csv_header.c, csv_order.c and csv_guess.c share while they look at a file. */
#ifndef READERS_CSV_SEARCH_H
#define READERS_CSV_SEARCH_H

#include "readers/csv_header.h"

#define USUAL_SEPARATORS ",\t;|"

typedef struct csv_search {
    csv_header *header;
    csv_row *row;
    input *in;
    srload_sink *sink;
    const reading_rules *rules;
    const reader *base;
    /* There is one for each possible separator. */
    csv_dialect dialects[sizeof USUAL_SEPARATORS - 1];
    size_t dialect_count;
} csv_search;

#endif
