/*
 * A sink's one lock, with the condition on which its callers wait. The sink owns the monitor and
 * lends it to its modules, whose headers say which of their functions need it held.
 *
 * The lock has two halves. Whoever holds the *latch*, a flag, has the sink to itself. Threads queue
 * and wait on the mutex, and take the latch after it. An append that only copies one row takes the
 * latch alone, which costs half as much as a mutex, since no one needs waking when it is released.
 */
#ifndef SRL_MONITOR_H
#define SRL_MONITOR_H

#include <stdatomic.h>

#include "base/os/clock.h"
#include "base/os/interrupt.h"

typedef struct srl_monitor {
    atomic_bool is_latched;
    pthread_mutex_t lock;
    pthread_cond_t has_progress; /* It is signalled when a batch ends or an event is posted. */

    /* Open sets these, so that a module can give the sender work without knowing it. */
    void (*wake_sender)(void *sender, int64_t at_ms);
    void *sender;
} srl_monitor;

void srl_monitor_init(srl_monitor *monitor);
void srl_monitor_destroy(srl_monitor *monitor);

void srl_monitor_lock(srl_monitor *monitor);
void srl_monitor_unlock(srl_monitor *monitor);

/* Takes the lock for a call that several threads may make for every row. */
void srl_monitor_lock_with_backoff(srl_monitor *monitor);

static inline bool srl_monitor_try_latch(srl_monitor *monitor)
{
    return !atomic_exchange_explicit(&monitor->is_latched, true, memory_order_acquire);
}

bool srl_monitor_latch_contended(srl_monitor *monitor);

/*
 * Takes the lock for a few steps that make no system call, and do not wait or notify. It gives up
 * after some milliseconds, and returns whether it has the latch.
 */
static inline bool srl_monitor_latch(srl_monitor *monitor)
{
    return srl_monitor_try_latch(monitor) || srl_monitor_latch_contended(monitor);
}

static inline void srl_monitor_unlatch(srl_monitor *monitor)
{
    atomic_store_explicit(&monitor->is_latched, false, memory_order_release);
}

/* Releases the lock until it is notified. Returns false, without waiting, after the deadline. */
bool srl_monitor_wait(srl_monitor *monitor, int64_t deadline_ms);

/* Waits likewise in a public call, and also returns false once the host has interrupted it. */
bool srl_monitor_wait_interruptibly(srl_monitor *monitor, int64_t deadline_ms);

/* Wakes every thread that waits, so that each checks its condition again. */
static inline void srl_monitor_notify(srl_monitor *monitor)
{
    pthread_cond_broadcast(&monitor->has_progress);
}

/* Has the sender look for work at this time, or at an earlier one that was asked for before. */
static inline void srl_monitor_wake_sender(srl_monitor *monitor, int64_t at_ms)
{
    monitor->wake_sender(monitor->sender, at_ms);
}

#endif
