/*
 * The rows of a long list are seldom in the processor's cache, and each is a chain of misses: the
 * dict, then its entries, then its values. Each link is fetched one step before the next needs it.
 */
#ifndef SRLOAD_PREFETCH_H
#define SRLOAD_PREFETCH_H

#include "peek.h"

enum {
    LINE_BYTES = 64,
    STEP_VALUES = 100,
    OBJECT_BYTES = 48,
};

/* Returns the number of rows that take about as long to read as a miss. */
static inline Py_ssize_t prefetch_step(size_t column_count)
{
    return (Py_ssize_t)(STEP_VALUES / column_count) + 1;
}

/* What is read of a str, a Decimal or a dict may lie in a second line. */
INLINE void prefetch_object(const PyObject *object)
{
    __builtin_prefetch(object);
    __builtin_prefetch((const char *)object + OBJECT_BYTES);
}

/* Which word points to the entries is not in the stable ABI, but a wrong guess costs only time. */
INLINE void prefetch_entries(PyObject *row)
{
    enum {
        ENTRIES_WORD = 4,
        ENTRY_BYTES = 20, /* This has a share of the index. */
    };
    if (PyDict_CheckExact(row)) {
        const char *entries = ((const char *const *)row)[ENTRIES_WORD];
        for (Py_ssize_t at = 0; at < dict_size(row) * ENTRY_BYTES + LINE_BYTES; at += LINE_BYTES) {
            __builtin_prefetch(entries + at);
        }
    }
}

INLINE void prefetch_values(PyObject *row)
{
    const dict_entry *entries = PyDict_CheckExact(row) ? peek_entries(row) : NULL;
    for (Py_ssize_t i = 0; entries != NULL && i < dict_size(row); i++) {
        prefetch_object(entries[i].value);
    }
    for (Py_ssize_t i = 0; READS_IN_PLACE && PyTuple_CheckExact(row) && i < item_count(row); i++) {
        prefetch_object(item_at(row, i));
    }
}

INLINE void prefetch_rows(PyObject *rows, Py_ssize_t index, Py_ssize_t step)
{
    if (index + 3 * step < item_count(rows)) {
        prefetch_object(item_at(rows, index + 3 * step));
        prefetch_entries(item_at(rows, index + 2 * step));
        prefetch_values(item_at(rows, index + step));
    }
}

#endif
