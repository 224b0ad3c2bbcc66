/* Chooses the columns to read from a Parquet file, by the names of the sink's. */
#ifndef READERS_PARQUET_COLUMNS_H
#define READERS_PARQUET_COLUMNS_H

#include "parquet/module.h"
#include "readers/path_columns.h"

typedef struct parquet_columns {
    parquet_column *items;
    size_t count;
    path_columns path; /* This holds the texts of the constants. */
} parquet_columns;

/* The input has an error if this returns false. Clear the columns in either case. */
bool parquet_columns_choose(parquet_columns *out, const parquet_calls *calls,
                            const parquet_file *file, const reader *base);
void parquet_columns_clear(parquet_columns *self);

#endif
