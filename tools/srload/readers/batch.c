#include "readers/batch.h"

#include <stdlib.h>

#include "cli/message.h"

void batch_init(batch *self, input *in, size_t capacity)
{
    *self = (batch){.in = in, .limit = capacity, .capacity = capacity};
    self->starts = check_alloc(malloc((capacity + 1) * sizeof *self->starts));
    self->lines = check_alloc(malloc((capacity + 1) * sizeof *self->lines));
}

void batch_clear(batch *self)
{
    if (self->in != NULL) {
        self->in->batch_lines = NULL;
    }
    free(self->starts);
    free(self->lines);
}

/*
 * The rows after a refused one are read again. So that many bad rows cost only linear time, a batch
 * is at most about twice as long as the one before it has proved to be good.
 */
void batch_end(batch *self, size_t taken)
{
    size_t limit = taken < self->count ? taken + 1 : self->limit + taken;
    self->limit = limit < self->capacity ? limit : self->capacity;
    input_seek(self->in, self->starts[taken]);
    self->in->batch_lines = self->lines;
    self->count = 0;
}
