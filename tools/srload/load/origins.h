/*
 * Remembers the file and line of the rows that the sink has taken, for when the server rejects one.
 * Rows on consecutive lines share an entry, and the oldest entries give way, so its memory is
 * bounded. The main thread adds rows, and any thread may look one up.
 */
#ifndef LOAD_ORIGINS_H
#define LOAD_ORIGINS_H

#include <pthread.h>
#include <stdatomic.h>

#include "readers/reader.h"

typedef struct origin {
    const char *file; /* It is NULL if the place is not known. */
    uint64_t line;
} origin;

typedef struct origins {
    /* This many rows can be looked up. The main thread raises it after it has recorded them. */
    _Atomic uint64_t row_count;

    pthread_mutex_t lock; /* The main thread changes the rest only with this. */
    struct stretch *ring;
    uint64_t stretch_count;
    char **names;
    size_t name_count;
} origins;

void origins_init(origins *self);
void origins_clear(origins *self);

/* Adds the reader's current row. */
void origins_add_row(origins *self, const reader *from);

/* Adds the rows that the reader's `append_batch` has just taken. */
void origins_add_batch(origins *self, const reader *from, size_t count);

/* Finds a row by its srload_event_first_row_number(). The name lasts until origins_clear(). */
origin origins_find(origins *self, uint64_t number);

#endif
