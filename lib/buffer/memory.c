#include "buffer/memory.h"

#include <unistd.h>

#include "base/alloc.h"
#include "base/os/clock.h"
#include "base/os/interrupt.h"

enum {
    FULL_BLOCK_BYTES = 256 << 10,
    /* At least so many blocks fit in the limit, so that part-filled ones waste little of it. */
    BLOCKS_PER_BUFFER = 32,
    /*
     * The pool's `reserved` moves in such steps, so that few rows write to memory that it shares.
     */
    RESERVE_STEP_BYTES = 4096,
    /* Scratch space may take one part in so many of the limit. */
    SCRATCH_SHARE = 4,
};

void srl_budget_init(srl_budget *budget, size_t limit, bool is_shared)
{
    *budget =
        (srl_budget){.limit = limit,
                     .block_bytes = SRL_MIN(FULL_BLOCK_BYTES, limit / BLOCKS_PER_BUFFER / 8 * 8),
                     .is_shared = is_shared};
    pthread_mutex_init(&budget->lock, NULL);
    pthread_cond_init(&budget->has_changed, NULL);
}

static srl_block *take_spare(srl_budget *budget, srl_block **list)
{
    srl_block *block = *list;
    *list = block->next;
    budget->spare_bytes -= sizeof *block + block->capacity;
    return block;
}

/* Returns false if there is none. */
static bool free_one_spare(srl_budget *budget)
{
    srl_block **list = budget->large_spares != NULL ? &budget->large_spares : &budget->spares;
    if (*list == NULL) {
        return false;
    }
    srl_free(take_spare(budget, list));
    return true;
}

void srl_budget_free(srl_budget *budget)
{
    while (free_one_spare(budget)) {
    }
    pthread_cond_destroy(&budget->has_changed);
    pthread_mutex_destroy(&budget->lock);
}

uint64_t srl_budget_changes(srl_budget *budget)
{
    pthread_mutex_lock(&budget->lock);
    uint64_t count = budget->change_count;
    pthread_mutex_unlock(&budget->lock);
    return count;
}

bool srl_budget_await_change(srl_budget *budget, uint64_t seen, int64_t deadline_ms)
{
    pthread_mutex_lock(&budget->lock);
    while (budget->change_count == seen &&
           srl_wait_interruptibly(&budget->has_changed, &budget->lock, deadline_ms)) {
    }
    bool has_changed = budget->change_count != seen;
    pthread_mutex_unlock(&budget->lock);
    return has_changed;
}

void srl_budget_announce(srl_budget *budget)
{
    pthread_mutex_lock(&budget->lock);
    budget->change_count++;
    pthread_cond_broadcast(&budget->has_changed);
    pthread_mutex_unlock(&budget->lock);
}

void srl_memory_reserve(srl_memory *memory, size_t bytes)
{
    size_t more_steps = bytes / RESERVE_STEP_BYTES - memory->reserved / RESERVE_STEP_BYTES;
    memory->reserved = bytes;
    if (more_steps != 0) {
        memory->budget->reserved += more_steps * RESERVE_STEP_BYTES;
    }
}

static size_t taken_bytes(const srl_memory *memory)
{
    const srl_budget *budget = memory->budget;
    return budget->used + budget->scratch_bytes + budget->reserved +
           memory->reserved % RESERVE_STEP_BYTES;
}

/* Frees spare blocks until so many more bytes fit beside those that are left. */
static void free_spares_for(const srl_memory *memory, size_t bytes)
{
    srl_budget *budget = memory->budget;
    while (taken_bytes(memory) + bytes + budget->spare_bytes > budget->limit &&
           free_one_spare(budget)) {
    }
}

bool srl_memory_keep_scratch(srl_memory *memory, size_t bytes)
{
    srl_budget *budget = memory->budget;
    size_t before = memory->scratch_bytes;
    pthread_mutex_lock(&budget->lock);
    size_t sum = budget->scratch_bytes - before + bytes;
    bool fits = bytes <= before ||
                (sum <= budget->limit / SCRATCH_SHARE &&
                 taken_bytes(memory) - before + bytes + memory->copy_room_bytes <= budget->limit);
    if (fits) {
        budget->scratch_bytes = sum;
        memory->scratch_bytes = bytes;
        free_spares_for(memory, 0);
    }
    pthread_mutex_unlock(&budget->lock);
    if (bytes < before) {
        srl_budget_announce(budget);
    }
    return fits;
}

/*
 * In a pool a sink grows only while it holds less than is free. So one stalled table stops at half
 * of the limit, two at a third each, and the others always find room.
 */
static bool has_room(const srl_memory *memory, srl_block_request request)
{
    const srl_budget *budget = memory->budget;
    size_t taken = taken_bytes(memory);
    if (request.purpose != SRL_FOR_ROWS) {
        return request.purpose == SRL_FOR_ACCEPTED_ROWS || taken + request.cost <= budget->limit;
    }
    return taken + request.cost + memory->copy_room_bytes <= budget->limit &&
           (!budget->is_shared || memory->used < budget->limit - taken);
}

static srl_block *find_block(const srl_memory *memory, srl_block_request request)
{
    srl_budget *budget = memory->budget;
    if (request.capacity == budget->block_bytes && budget->spares != NULL) {
        return take_spare(budget, &budget->spares);
    }
    srl_block *large = request.capacity > budget->block_bytes && budget->large_spares != NULL
                           ? take_spare(budget, &budget->large_spares)
                           : NULL;
    free_spares_for(memory, request.cost);
    srl_block *block = srl_realloc(large, sizeof(srl_block) + request.capacity);
    if (block == NULL) {
        srl_free(large);
    }
    return block;
}

/* Takes all of a block's page faults at once, so that they delay one append and not many. */
static void populate(srl_block *block)
{
    size_t skipped = -(uintptr_t)block->bytes % (size_t)getpagesize();
    madvise(block->bytes + skipped, block->capacity - skipped, MADV_POPULATE_WRITE);
}

srload_status srl_memory_take(srl_memory *memory, srl_block_request request, srl_block **out)
{
    srl_budget *budget = memory->budget;
    pthread_mutex_lock(&budget->lock);
    bool may_take = has_room(memory, request);
    bool is_fresh = budget->spares == NULL;
    *out = may_take ? find_block(memory, request) : NULL;
    if (*out != NULL) {
        **out = (srl_block){.capacity = request.capacity};
        budget->used += request.cost;
        memory->used += request.cost;
    }
    pthread_mutex_unlock(&budget->lock);
    if (*out != NULL && is_fresh && request.capacity == FULL_BLOCK_BYTES) {
        populate(*out);
    }
    return *out != NULL ? SRLOAD_OK : may_take ? SRLOAD_ERR_NOMEM : SRLOAD_ERR_FULL;
}

/* Returns NULL for a block that is not to be kept. */
static srl_block **spare_list_for(const srl_memory *memory, const srl_block *block)
{
    srl_budget *budget = memory->budget;
    if (budget->spare_bytes >= memory->spare_max_bytes) {
        return NULL;
    }
    if (block->capacity == budget->block_bytes) {
        return &budget->spares;
    }
    bool is_large = memory->reads_batches_whole && block->capacity > budget->block_bytes &&
                    budget->used + block->capacity < budget->limit;
    return is_large ? &budget->large_spares : NULL;
}

void srl_memory_give(srl_memory *memory, srl_block *block, size_t cost)
{
    srl_budget *budget = memory->budget;
    pthread_mutex_lock(&budget->lock);
    budget->used -= cost;
    memory->used -= cost;

    /* Blocks are reused, since fresh memory costs a page fault for every twenty rows or so. */
    srl_block **list = block != NULL ? spare_list_for(memory, block) : NULL;
    if (list != NULL) {
        block->next = *list;
        *list = block;
        budget->spare_bytes += sizeof *block + block->capacity;
        block = NULL;
    }
    pthread_mutex_unlock(&budget->lock);
    srl_free(block);
}
