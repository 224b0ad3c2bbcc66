/*
 * A run is a number of rows that have been read into values in the order of the sink's columns, for
 * one call of the library. This is the fast path. It takes rows whose keys are the columns' exact
 * names and whose values are built in, so it runs none of the caller's code and refuses nothing.
 * What it declines goes to row.c. A run holds references to whatever its values point into, so
 * it stays good while the GIL is released.
 */
#ifndef SRLOAD_RUN_H
#define SRLOAD_RUN_H

#include "native.h"

/* A run is small enough to be in the processor's cache still when the library reads it. */
enum {
    RUN_VALUES_MAX = 4096,
    RUN_ROWS_MAX = 1024,

    /*
     * A run ends with the row that passes either of these. Text that stays in its str is not in the
     * cache anyway, so there may be enough of it for the library's threads.
     */
    RUN_TEXT_BYTES = 128 << 10,
    RUN_ALL_TEXT_BYTES = 4 << 20,
};

/* A value that needs a call of the interpreter. It is read once its row has been walked. */
typedef struct deferred_value {
    PyObject **held;
    srload_value *value;
} deferred_value;

typedef struct row_run {
    size_t row_count, held_count, text_size;
    size_t byte_count; /* The size of all texts, wherever they lie. */
    PyObject *rows[RUN_ROWS_MAX];
    srload_value values[RUN_VALUES_MAX];
    PyObject *held[RUN_VALUES_MAX];
    deferred_value deferred[RUN_VALUES_MAX];
    char text[2 * RUN_TEXT_BYTES];
} row_run;

/* Returns an empty run, or raises. Each call has its own, since another may begin in a wait. */
row_run *run_take(void);
void run_give_back(row_run *run);
void run_clear(row_run *run);

/*
 * These fill an empty run with one row, or from a list or tuple. They return false on meeting a row
 * that they decline, or with an exception: the interpreter may run out of memory, and its str()
 * runs the handlers of signals.
 */
bool run_read_row(row_run *run, sink_object *sink, PyObject *row);
bool run_read_rows(row_run *run, sink_object *sink, PyObject *rows, size_t first);

#endif
