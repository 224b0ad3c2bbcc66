/*
 * Keeps the places of rows in the input's window that go to the library in one call. A batch never
 * reports a row. It ends before any row that needs a message, and puts the input back at the first
 * row that the library has not taken, so that the reader meets that row again alone.
 */
#ifndef READERS_BATCH_H
#define READERS_BATCH_H

#include "readers/input.h"

typedef struct batch {
    input *in;
    size_t count;
    input_position *starts; /* These are where the rows begin, and then where the next one does. */
    uint64_t
        *lines; /* A row's text begins on this line, which is later if it follows white space. */
    /* The limit is at most the capacity. It falls when the library takes only some rows. */
    size_t limit, capacity;
} batch;

void batch_init(batch *self, input *in, size_t capacity);
void batch_clear(batch *self);

/* Starts a row at the input's position. Returns false if the batch has no room for it. */
static inline bool batch_start_row(batch *self)
{
    self->starts[self->count] = input_tell(self->in);
    self->lines[self->count] = self->in->line;
    return self->count < self->limit;
}

/* Says on which line the text of the row that was started begins, if not on that of its start. */
static inline void batch_set_line(batch *self, uint64_t line)
{
    self->lines[self->count] = line;
}

/* Adds the row that was started. Start another before batch_end(), even if it is not added. */
static inline void batch_add_row(batch *self)
{
    self->count++;
}

/* Empties the batch, and leaves the input after its first `taken` rows. */
void batch_end(batch *self, size_t taken);

#endif
