/* The one limit that rows, keys and scratch count against, and each sink's share of it. */
#ifndef SRL_MEMORY_H
#define SRL_MEMORY_H

#include <pthread.h>
#include <stdint.h>

#include "base/error.h"

typedef struct srl_block {
    struct srl_block *next;
    size_t capacity;
    size_t used;
    size_t count;
    char bytes[];
} srl_block;

/* A pool's. Its lock is the last that anyone takes. */
typedef struct srl_budget {
    size_t limit;
    size_t block_bytes; /* Blocks grow to this size, and only those are kept for reuse. */
    bool is_shared;

    pthread_mutex_t lock;
    pthread_cond_t has_changed;
    uint64_t change_count;
    size_t used;
    size_t scratch_bytes;
    _Atomic size_t reserved; /* The sum of the sinks', each rounded down to a page. */
    srl_block *spares;
    size_t spare_bytes;
} srl_budget;

typedef struct srl_memory {
    srl_budget *budget;
    size_t spare_max_bytes;
    size_t copy_room_bytes; /* Rows leave this free, for compressed copies. */
    _Atomic size_t used;
    _Atomic size_t reserved; /* For the keys of the filling batch's deletes. */

    /* With the sink's lock. See scratch.h. */
    size_t scratch_bytes;
    int64_t scratch_end_ms;
    size_t seen_growth_count;
} srl_memory;

void srl_budget_init(srl_budget *budget, size_t limit, bool is_shared);
void srl_budget_free(srl_budget *budget);

/* While undelivered rows hold no more than this, the largest row still fits beside them. */
static inline size_t srl_budget_held_max(const srl_budget *budget)
{
    return budget->limit / 4;
}

/* Read before looking for room, so that a wait misses nothing that happens meanwhile. */
uint64_t srl_budget_changes(srl_budget *budget);
bool srl_budget_await_change(srl_budget *budget, uint64_t seen, int64_t deadline_ms);

/* Wakes those who wait for room, for them to look again. */
void srl_budget_announce(srl_budget *budget);

/* Sets what the sink's keys take. They may overdraw, and then no block is given until they go. */
void srl_memory_reserve(srl_memory *memory, size_t bytes);

/* Sets what the sink's scratch takes. False, with nothing changed, where there is no room. */
bool srl_memory_keep_scratch(srl_memory *memory, size_t bytes);

typedef enum srl_purpose {
    SRL_FOR_ROWS,
    SRL_FOR_A_COPY,        /* It may use the room that is kept for copies. */
    SRL_FOR_ACCEPTED_ROWS, /* The sink has accepted them already, so it may overdraw. */
} srl_purpose;

typedef struct srl_block_request {
    size_t capacity;
    size_t cost;
    srl_purpose purpose;
} srl_block_request;

/* SRLOAD_ERR_FULL or SRLOAD_ERR_NOMEM. */
srload_status srl_memory_take(srl_memory *memory, srl_block_request request, srl_block **out);

/* Takes `cost` off the sink's share, and the block back unless it is NULL. */
void srl_memory_give(srl_memory *memory, srl_block *block, size_t cost);

#endif
