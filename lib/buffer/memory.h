/*
 * The memory limit, buffer_max_bytes. Rows, keys, scratch space and compressed bodies all count
 * against it. An srl_budget is the limit of one pool, and an srl_memory is the share of it that one
 * sink holds. The budget has a lock of its own, which is always the last to be taken, so none of
 * these functions needs the sink's lock unless it says so.
 */
#ifndef SRL_MEMORY_H
#define SRL_MEMORY_H

#include <pthread.h>
#include <stdint.h>

#include "base/error.h"

/* A piece of memory for rows. rows.h says how they lie in it. */
typedef struct srl_block {
    struct srl_block *next;
    size_t capacity;
    size_t used;
    size_t count;
    char bytes[];
} srl_block;

/* The limit of a pool, or of a sink that names none. */
typedef struct srl_budget {
    size_t limit;
    size_t block_bytes; /* Blocks grow to this size, and smaller ones are not reused. */
    bool is_shared;

    pthread_mutex_t lock;
    pthread_cond_t has_changed;
    uint64_t change_count;
    size_t used;
    size_t scratch_bytes;
    _Atomic size_t reserved; /* The sum of the sinks' `reserved`, each rounded down to a page. */
    srl_block *spares;       /* Blocks that are kept for reuse. */
    srl_block *large_spares; /* These are larger, and are resized for their next use. */
    size_t spare_bytes;
} srl_budget;

typedef struct srl_memory {
    srl_budget *budget;
    size_t spare_max_bytes;   /* The sink frees a block once the pool has this much for reuse. */
    size_t copy_room_bytes;   /* Rows leave so much of the limit free for compressed bodies. */
    bool reads_batches_whole; /* Each batch then needs one large block. */
    _Atomic size_t used;
    _Atomic size_t reserved; /* The memory that the filling batch's keys take. */

    /* The sink's lock guards this. It is what idle workspaces take (append/workspace_pool.h). */
    size_t scratch_bytes;
} srl_memory;

void srl_budget_init(srl_budget *budget, size_t limit, bool is_shared);
void srl_budget_free(srl_budget *budget);

/* While undelivered rows hold no more than this, the largest row still fits beside them. */
static inline size_t srl_budget_held_max(const srl_budget *budget)
{
    return budget->limit / 4;
}

/* Read this count before looking for room, so that a wait misses no change that comes meanwhile. */
uint64_t srl_budget_changes(srl_budget *budget);
bool srl_budget_await_change(srl_budget *budget, uint64_t seen, int64_t deadline_ms);

/* Wakes the threads that wait for room, so that they look again. */
void srl_budget_announce(srl_budget *budget);

/*
 * With the sink's lock: sets the memory that its keys take. Keys may exceed the limit, and then no
 * block is given out until they are freed.
 */
void srl_memory_reserve(srl_memory *memory, size_t bytes);

/*
 * With the sink's lock: sets the memory that its scratch space takes. It returns false, and changes
 * nothing, where there is no room.
 */
bool srl_memory_keep_scratch(srl_memory *memory, size_t bytes);

typedef enum srl_purpose {
    SRL_FOR_ROWS,
    SRL_FOR_A_COPY,        /* A compressed body may use the room that is kept for those. */
    SRL_FOR_ACCEPTED_ROWS, /* These cannot be refused, so they may exceed the limit. */
} srl_purpose;

typedef struct srl_block_request {
    size_t capacity;
    size_t cost; /* What to charge against the limit, which includes any overhead. */
    srl_purpose purpose;
} srl_block_request;

/* Gives out a block and charges its cost. It fails with SRLOAD_ERR_FULL or SRLOAD_ERR_NOMEM. */
srload_status srl_memory_take(srl_memory *memory, srl_block_request request, srl_block **out);

/* Takes `cost` off the sink's share. It also frees the block or keeps it for reuse, unless NULL. */
void srl_memory_give(srl_memory *memory, srl_block *block, size_t cost);

#endif
