/*
 * A set of rows of a load's files. One number names a row: its file's number in the state, and
 * below that its index in the file, as --skip counts. A file that has been read to its end has all
 * the indexes after its last row too, so any number of finished files make one range.
 */
#ifndef LOAD_ROW_SET_H
#define LOAD_ROW_SET_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef uint64_t row_id;

#define ROW_INDEX_BITS 40
#define FILE_COUNT_MAX ((UINT64_C(1) << (64 - ROW_INDEX_BITS)) - 1)

static inline row_id row_id_of(size_t file, uint64_t index)
{
    return (uint64_t)file << ROW_INDEX_BITS | index;
}

static inline size_t row_file(row_id row)
{
    return (size_t)(row >> ROW_INDEX_BITS);
}

static inline uint64_t row_index(row_id row)
{
    return row - row_id_of(row_file(row), 0);
}

typedef struct row_range {
    row_id first, end;
} row_range;

static inline row_range rows_of_file(size_t file)
{
    return (row_range){row_id_of(file, 0), row_id_of(file + 1, 0)};
}

/* The ranges ascend, and no two touch. A zeroed set is empty. */
typedef struct row_set {
    row_range *ranges;
    size_t count, capacity;
} row_set;

/* This is quick only near the end of the set. */
void row_set_add(row_set *set, row_range rows);
void row_set_add_all(row_set *set, const row_set *more);
void row_set_remove(row_set *set, row_range rows);

/* Returns the first range that ends after `row`, or NULL. */
const row_range *row_set_find(const row_set *set, row_id row);

bool row_set_has_all(const row_set *set, row_range rows);
bool row_set_has_any(const row_set *set, row_range rows);
uint64_t row_set_size(const row_set *set);

void row_set_clear(row_set *set);

#endif
