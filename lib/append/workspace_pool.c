#include "append/workspace_pool.h"

#include "base/alloc.h"

enum {
    SMALL_BUFFER_BYTES = 16 << 10, /* Ordinary rows need no more than this. */
    KEPT_MS = 1000,
};

void srl_workspace_pool_init(srl_workspace_pool *pool, srl_monitor *monitor, srl_memory *memory,
                             const srl_buffer *keyed_buffer)
{
    *pool = (srl_workspace_pool){
        .monitor = monitor, .memory = memory, .keyed_buffer = keyed_buffer, .expiry_ms = SRL_NEVER};
}

/* Returns false, with nothing changed, if the limit has no room for more. */
static bool set_charge(srl_workspace_pool *pool, srl_workspace_slot *slot, size_t bytes)
{
    size_t total = pool->charged_bytes - slot->charged_bytes + bytes;
    if (total != pool->charged_bytes && !srl_memory_keep_scratch(pool->memory, total)) {
        return false;
    }
    pool->charged_bytes = total;
    slot->charged_bytes = bytes;
    return true;
}

/* The caller must have taken the slot. */
static void empty_slot(srl_workspace_pool *pool, srl_workspace_slot *slot)
{
    srl_workspace_free(slot->workspace);
    slot->workspace = NULL;
    slot->is_recalled = false;
    set_charge(pool, slot, 0);
}

void srl_workspace_pool_free(srl_workspace_pool *pool)
{
    for (srl_workspace_slot *slot = &pool->first, *next; slot != NULL; slot = next) {
        next = slot->next;
        empty_slot(pool, slot);
        if (slot != &pool->first) {
            srl_free(slot);
        }
    }
}

static srl_workspace_slot *add_slot(srl_workspace_pool *pool)
{
    srl_workspace_slot *slot = srl_alloc(1, sizeof *slot);
    if (slot != NULL) {
        atomic_init(&slot->is_taken, true);
        srl_monitor_lock(pool->monitor);
        atomic_init(&slot->next, pool->first.next);
        pool->first.next = slot;
        srl_monitor_unlock(pool->monitor);
    }
    return slot;
}

static srl_workspace_slot *take_free_slot(srl_workspace_pool *pool)
{
    srl_workspace_slot *slot = &pool->first;
    do {
        if (srl_workspace_slot_try_take(slot)) {
            return slot;
        }
    } while ((slot = slot->next) != NULL);
    return add_slot(pool);
}

srl_workspace_slot *srl_workspace_pool_take_any(srl_workspace_pool *pool, srl_workspace_slot *empty)
{
    srl_workspace_slot *slot = empty != NULL ? empty : take_free_slot(pool);
    if (slot == NULL) {
        return NULL;
    }
    atomic_store_explicit(&slot->last_user, pthread_self(), memory_order_relaxed);
    slot->streak = 0;
    if (slot->workspace == NULL &&
        (slot->workspace = srl_workspace_new(pool->keyed_buffer)) == NULL) {
        slot->is_taken = false;
        return NULL;
    }
    return slot;
}

uint64_t srl_workspace_pool_dry_row_count(const srl_workspace_pool *pool)
{
    uint64_t count = 0;
    for (const srl_workspace_slot *slot = &pool->first; slot != NULL; slot = slot->next) {
        count += slot->dry_row_count;
    }
    return count;
}

SRL_OUT_OF_LINE void srl_workspace_pool_charge(srl_workspace_pool *pool, srl_workspace_slot *slot)
{
    slot->seen_growth_count = srl_buf_growth_count();
    if (slot->is_recalled) {
        empty_slot(pool, slot);
        return;
    }
    size_t bytes = srl_workspace_buffer_bytes(slot->workspace);
    bool is_small = bytes <= SMALL_BUFFER_BYTES;
    if (slot != &pool->first) {
        bytes += srl_workspace_fixed_bytes(slot->workspace);
    } else if (is_small) {
        return;
    }
    /*
     * A small workspace stays until it expires even without room, or each row would allocate one.
     */
    if (bytes > slot->charged_bytes && !set_charge(pool, slot, bytes) && !is_small) {
        empty_slot(pool, slot);
    } else if (pool->expiry_ms == SRL_NEVER) {
        pool->expiry_ms = srl_deadline_after(KEPT_MS);
        srl_monitor_wake_sender(pool->monitor, pool->expiry_ms);
    }
}

/* Frees a workspace now if it is idle, and otherwise when its user is done with it. */
static void recall(srl_workspace_pool *pool, srl_workspace_slot *slot)
{
    if (srl_workspace_slot_try_take(slot)) {
        empty_slot(pool, slot);
        slot->is_taken = false;
    } else {
        slot->is_recalled = true;
        srl_workspace_slot_mark_unmeasured(slot);
    }
}

static void recall_charged(srl_workspace_pool *pool)
{
    for (srl_workspace_slot *slot = &pool->first; slot != NULL; slot = slot->next) {
        if (slot->charged_bytes > 0) {
            recall(pool, slot);
        }
    }
}

void srl_workspace_pool_make_room(srl_workspace_pool *pool, srl_workspace_slot *own)
{
    /* The rows of a call that is under way are outside the limit. */
    set_charge(pool, own, 0);
    srl_workspace_slot_mark_unmeasured(own);
    recall_charged(pool);
}

int64_t srl_workspace_pool_expire(srl_workspace_pool *pool, bool is_room_needed)
{
    bool is_due = pool->expiry_ms != SRL_NEVER && pool->expiry_ms <= srl_now_ms();
    if (is_due || is_room_needed) {
        recall_charged(pool);
    }
    if (is_due) {
        for (srl_workspace_slot *slot = pool->first.next; slot != NULL; slot = slot->next) {
            recall(pool, slot);
        }
        pool->expiry_ms = SRL_NEVER;
    }
    return pool->expiry_ms;
}
