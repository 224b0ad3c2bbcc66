/* A set of row numbers, kept as ranges in ascending order. A zeroed set is empty. */
#ifndef SRL_RANGES_H
#define SRL_RANGES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct srl_range {
    uint64_t first, end;
} srl_range;

typedef struct srl_ranges {
    srl_range *items;
    size_t count;
    bool failed; /* Memory ran out, so the set lacks some of its numbers. */
} srl_ranges;

/* Adds the numbers from `first` up to `end`, which must be above all that the set has. */
void srl_ranges_add(srl_ranges *ranges, uint64_t first, uint64_t end);

srl_ranges srl_ranges_copy(const srl_ranges *ranges);

/* Counts the numbers in the set. */
uint64_t srl_ranges_size(const srl_ranges *ranges);

/* Leaves the set empty. */
void srl_ranges_free(srl_ranges *ranges);

#endif
