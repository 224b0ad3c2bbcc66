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
#define SRL_BUSY_STREAK 4096

/* A slot lasts as long as its pool, so threads can walk the list without the lock. */
typedef struct srl_workspace_slot {
    _Atomic(struct srl_workspace_slot *) next;

    /* A thread prefers the slot that it had last, whose memory is still in its cache. */
    _Atomic pthread_t last_user;

    /* Every thread reads the members above, and only the slot's user writes those below. */
    char padding[SRL_CACHE_LINE_BYTES];

    atomic_bool is_taken;
    _Atomic pthread_t keeper; /* This thread has left the slot taken, for its next row; or 0. */
    size_t streak;            /* The last user has appended so many single rows. */
    srl_workspace *workspace; /* It belongs to whoever has taken the slot, and may be NULL. */

    /* Under dry_run its users count their rows here, so that threads write to nothing in common. */
    _Atomic uint64_t dry_row_count;

    /* The rest changes only under the monitor. */
    size_t charged_bytes;
    atomic_size_t seen_growth_count; /* srl_buf_growth_count() when it was last measured. */
    bool is_recalled; /* The workspace must be freed as soon as its user is done with it. */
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

static inline bool srl_workspace_slot_try_resume(srl_workspace_slot *slot, pthread_t self)
{
    if (atomic_load_explicit(&slot->keeper, memory_order_relaxed) != self) {
        return false;
    }
    atomic_store_explicit(&slot->keeper, 0, memory_order_relaxed);
    return true;
}

/* Takes a slot with a workspace, without the lock. Returns NULL without memory. */
static inline srl_workspace_slot *srl_workspace_pool_take(srl_workspace_pool *pool)
{
    pthread_t self = pthread_self();
    srl_workspace_slot *slot = &pool->first;
    do {
        if (atomic_load_explicit(&slot->last_user, memory_order_relaxed) == self &&
            (srl_workspace_slot_try_resume(slot, self) || srl_workspace_slot_try_take(slot))) {
            return slot->workspace != NULL ? slot : srl_workspace_pool_take_any(pool, slot);
        }
    } while ((slot = slot->next) != NULL);
    return srl_workspace_pool_take_any(pool, NULL);
}

/* Whether the workspace is known to be no larger than it is counted, and is not recalled. */
static inline bool srl_workspace_slot_is_measured(const srl_workspace_slot *slot)
{
    return atomic_load_explicit(&slot->seen_growth_count, memory_order_relaxed) ==
           srl_buf_growth_count();
}

/* Gives back a slot that is measured. */
static inline void srl_workspace_slot_release(srl_workspace_slot *slot)
{
    atomic_store_explicit(&slot->is_taken, false, memory_order_release);
}

static inline void srl_workspace_slot_count_dry_row(srl_workspace_slot *slot)
{
    uint64_t count = atomic_load_explicit(&slot->dry_row_count, memory_order_relaxed);
    atomic_store_explicit(&slot->dry_row_count, count + 1, memory_order_relaxed);
}

uint64_t srl_workspace_pool_dry_row_count(const srl_workspace_pool *pool);

/* The rest needs the lock. */

/* Makes the next srl_workspace_pool_give_back() measure the slot's workspace. */
static inline void srl_workspace_slot_mark_unmeasured(srl_workspace_slot *slot)
{
    slot->seen_growth_count = SIZE_MAX;
}

/* Gives a slot back. The pool may free its workspace, and the staged rows with it. */
static inline void srl_workspace_pool_give_back(srl_workspace_pool *pool, srl_workspace_slot *slot)
{
    if (!srl_workspace_slot_is_measured(slot)) {
        srl_workspace_pool_charge(pool, slot);
    }
    srl_workspace_slot_release(slot);
}

/*
 * Gives back a slot that is measured, after a single row. A busy thread keeps the exempt one, which
 * is never recalled, and so saves an atomic exchange for each row.
 */
static inline void srl_workspace_pool_give_back_or_keep(srl_workspace_pool *pool,
                                                        srl_workspace_slot *slot)
{
    if (slot == &pool->first && slot->charged_bytes == 0 && ++slot->streak >= SRL_BUSY_STREAK) {
        atomic_store_explicit(&slot->keeper, pthread_self(), memory_order_relaxed);
    } else {
        srl_workspace_slot_release(slot);
    }
}

/* Gives the room of all workspaces to rows. `own` is the caller's slot, which keeps its rows. */
void srl_workspace_pool_make_room(srl_workspace_pool *pool, srl_workspace_slot *own);

/* For the sender: frees what is due, and returns when to call again. */
int64_t srl_workspace_pool_expire(srl_workspace_pool *pool, bool is_room_needed);

#endif
