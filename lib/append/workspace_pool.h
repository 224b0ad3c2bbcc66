/*
 * Lends workspaces to the threads that append. A sink has as many as have ever been needed at once,
 * so threads never wait for one another's encoding. Taking one needs no lock.
 *
 * The pool also counts idle workspaces against the memory limit, and frees them after a second or
 * as soon as rows need the room. One workspace with small buffers is exempt: it is part of what an
 * open sink costs. The sink's monitor guards this accounting.
 */
#ifndef SRL_WORKSPACE_POOL_H
#define SRL_WORKSPACE_POOL_H

#include "append/workspace.h"

#define SRL_CACHE_LINE_BYTES 64

/* A slot lasts as long as its pool, so threads can walk the list without the lock. */
typedef struct srl_workspace_slot {
    _Atomic(struct srl_workspace_slot *) next;

    /* A thread prefers the slot that it had last, whose memory is still in its cache. */
    _Atomic pthread_t last_user;

    /* Every thread reads the members above, and only the slot's user writes those below. */
    char padding[SRL_CACHE_LINE_BYTES];

    atomic_bool is_taken;
    srl_workspace *workspace; /* It belongs to whoever has taken the slot, and may be NULL. */

    /* The monitor guards the rest. */
    size_t charged_bytes;
    size_t seen_growth_count; /* It was last measured when srl_buf_growth_count() was this. */
    bool is_recalled;         /* The workspace must be freed as soon as its user is done with it. */
} srl_workspace_slot;

typedef struct srl_workspace_pool {
    srl_monitor *monitor;
    srl_memory *memory;
    const srl_buffer *keyed_buffer; /* New workspaces get this. */
    size_t charged_bytes;
    int64_t expiry_ms; /* When to free all that is not exempt; SRL_NEVER if there is nothing. */
    srl_workspace_slot first;
} srl_workspace_pool;

void srl_workspace_pool_init(srl_workspace_pool *pool, srl_monitor *monitor, srl_memory *memory,
                             const srl_buffer *keyed_buffer);

/* No slot may be taken. This gives the pool's share of the memory limit back. */
void srl_workspace_pool_free(srl_workspace_pool *pool);

/* These are the slow halves of the inline functions. `empty` is a slot already taken, or NULL. */
srl_workspace_slot *srl_workspace_pool_take_any(srl_workspace_pool *pool,
                                                srl_workspace_slot *empty);
void srl_workspace_pool_charge(srl_workspace_pool *pool, srl_workspace_slot *slot);

static inline bool srl_workspace_slot_try_take(srl_workspace_slot *slot)
{
    return !atomic_exchange_explicit(&slot->is_taken, true, memory_order_acquire);
}

/* Takes a slot with a workspace, without the lock. Returns NULL without memory. */
static inline srl_workspace_slot *srl_workspace_pool_take(srl_workspace_pool *pool)
{
    pthread_t self = pthread_self();
    srl_workspace_slot *slot = &pool->first;
    do {
        if (atomic_load_explicit(&slot->last_user, memory_order_relaxed) == self &&
            srl_workspace_slot_try_take(slot)) {
            return slot->workspace != NULL ? slot : srl_workspace_pool_take_any(pool, slot);
        }
    } while ((slot = slot->next) != NULL);
    return srl_workspace_pool_take_any(pool, NULL);
}

/* The rest needs the lock. */

/* Makes the next srl_workspace_pool_give_back() measure the slot's workspace. */
static inline void srl_workspace_slot_mark_unmeasured(srl_workspace_slot *slot)
{
    slot->seen_growth_count = SIZE_MAX;
}

/* Gives a slot back. The pool may free its workspace, and the staged rows with it. */
static inline void srl_workspace_pool_give_back(srl_workspace_pool *pool, srl_workspace_slot *slot)
{
    if (slot->seen_growth_count != srl_buf_growth_count()) {
        srl_workspace_pool_charge(pool, slot);
    }
    atomic_store_explicit(&slot->is_taken, false, memory_order_release);
}

/* Gives the room of all workspaces to rows. `own` is the caller's slot, which keeps its rows. */
void srl_workspace_pool_make_room(srl_workspace_pool *pool, srl_workspace_slot *own);

/* For the sender: frees what is due, and returns when to call again. */
int64_t srl_workspace_pool_expire(srl_workspace_pool *pool, bool is_room_needed);

#endif
