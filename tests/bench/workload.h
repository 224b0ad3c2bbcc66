/* A table, and made-up rows for it that are the same on every run. */
#ifndef BENCH_WORKLOAD_H
#define BENCH_WORKLOAD_H

#include <srload.h>
#include <stdbool.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

enum {
    COLUMNS_MAX = 200
};

typedef struct column {
    char name[24];
    const char *type;
    int size, scale; /* The size is a length, or a precision. */
    bool has_nulls;
} column;

typedef struct workload {
    size_t column_count;
    column (*column_at)(size_t place);
    size_t distinct_rows;                                 /* A power of two. */
    srload_value (*make_value)(size_t row, size_t place); /* NULL for the wiki edits. */
    bool is_keyed;                                        /* By its first column. */
} workload;

extern const workload wiki_workload;

/* Takes wiki, orders, wide or logs, and exits on any other name. */
const workload *workload_named(const char *name);

/* The workload of this process, once workload_generate() has made its rows. */
extern column columns[COLUMNS_MAX];
void workload_generate(const workload *load);

/* Fills the array from a record in memory, as a caller of the library must. The rows repeat. */
void workload_row(const workload *load, uint64_t index, srload_value *out);

/* Formats text that lasts until the process ends. */
__attribute__((format(printf, 1, 2))) srload_value made_text(const char *format, ...);

#endif
