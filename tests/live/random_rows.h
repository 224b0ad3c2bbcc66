/* Draws rows for the table random_values, and appends them. A row is an array of its values. */
#ifndef TEST_RANDOM_ROWS_H
#define TEST_RANDOM_ROWS_H

#include "live/draw.h"

/* A test takes so many of the first columns. */
enum {
    PLAIN_COLUMN_COUNT = 25, /* CSV carries all their values, but for some texts. */
    CSV_COLUMN_COUNT = 27,   /* The sink chooses CSV for these. */
    RANDOM_COLUMN_COUNT = 30,
};

typedef struct random_column {
    const char *name;
    const shape *type;
} random_column;

extern const random_column random_columns[RANDOM_COLUMN_COUNT];

/* Starts from SRLOAD_SEED, or from 1, and returns that. */
unsigned long long draw_from_chosen_seed(void);
json_t *draw_row(int column_count);

/* The option may be NULL. */
srload_sink *open_random_table(int column_count, const char *option);

/* Appends it as typed values if `k` is even, and otherwise as JSON. */
srload_status append_random_row(srload_sink *sink, int k, const json_t *row);

/* The SQL that reads a column so that little hangs on how the server renders a result. */
const char *reading_sql(const char *name, const shape *type);
bool is_read_as_hex(const shape *type);

#endif
