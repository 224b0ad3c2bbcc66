/*
 * A run is encoded rows that lie end to end, each followed by its row_end, so that they can be
 * copied in one piece. They have one shape, none is a delete, and none comes with its key.
 */
#ifndef SRL_RUN_H
#define SRL_RUN_H

#include "format/shape.h"

/* An entry holds a row's size, with its row_end, and above that the row's traits. */
typedef uint32_t srl_run_entry;
#define SRL_RUN_SIZE_BITS 28

typedef struct srl_run {
    srl_shape *shape;
    const char *bytes;
    size_t size;
    const srl_run_entry *entries;
    size_t count;
} srl_run;

static inline srl_run_entry srl_run_entry_of(size_t size, unsigned traits)
{
    return (srl_run_entry)size | traits << SRL_RUN_SIZE_BITS;
}

static inline size_t srl_run_entry_size(srl_run_entry entry)
{
    return entry & ((1U << SRL_RUN_SIZE_BITS) - 1);
}

static inline unsigned srl_run_entry_traits(srl_run_entry entry)
{
    return entry >> SRL_RUN_SIZE_BITS;
}

/* Takes the first `count` rows, which have `size` bytes, off the run. */
static inline void srl_run_skip(srl_run *run, size_t count, size_t size)
{
    run->bytes += size;
    run->size -= size;
    run->entries += count;
    run->count -= count;
}

#endif
