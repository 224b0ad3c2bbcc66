/* A set of the offsets of one partition, kept as ranges, and its text. */
#ifndef CONSUME_OFFSETS_H
#define CONSUME_OFFSETS_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* A zeroed set is empty. Its ranges ascend and do not touch; `end` is not part of one. */
typedef struct offsets {
    struct offset_range {
        int64_t first, end;
    } * ranges;
    size_t count, capacity;
} offsets;

void offsets_add(offsets *self, int64_t first, int64_t end);
void offsets_add_all(offsets *self, const offsets *more);
bool offsets_has(const offsets *self, int64_t offset);
/* Removes the ranges that lie wholly before `offset`. */
void offsets_drop_before(offsets *self, int64_t offset);
void offsets_clear(offsets *self);

/* The text gives each range's gap and length. "7+3,1+2" is 7, 8, 9, 11 and 12; "0+0" is empty. */
void offsets_write(const offsets *self, FILE *out);
/* Adds the offsets of such a text. Returns false if it is malformed or NULL. */
bool offsets_read(offsets *self, const char *text);

#endif
