/*
 * A sink's one lock, with the condition on which its callers wait. The sink owns the monitor and
 * lends it to its modules, whose headers say which of their functions need it held.
 */
#ifndef SRL_MONITOR_H
#define SRL_MONITOR_H

#include "base/os/clock.h"
#include "base/os/interrupt.h"

typedef struct srl_monitor {
    pthread_mutex_t lock;
    pthread_cond_t has_progress; /* It is signalled when a batch ends or an event is posted. */

    /* Open sets these, so that a module can give the sender work without knowing it. */
    void (*wake_sender)(void *sender, int64_t at_ms);
    void *sender;
} srl_monitor;

void srl_monitor_init(srl_monitor *monitor);
void srl_monitor_destroy(srl_monitor *monitor);

static inline void srl_monitor_lock(srl_monitor *monitor)
{
    pthread_mutex_lock(&monitor->lock);
}

static inline void srl_monitor_unlock(srl_monitor *monitor)
{
    pthread_mutex_unlock(&monitor->lock);
}

void srl_monitor_lock_contended(srl_monitor *monitor);

/* Takes the lock for a call that several threads may make for every row. */
static inline void srl_monitor_lock_with_backoff(srl_monitor *monitor)
{
    if (pthread_mutex_trylock(&monitor->lock) != 0) {
        srl_monitor_lock_contended(monitor);
    }
}

/* Releases the lock until it is notified. Returns false, without waiting, after the deadline. */
static inline bool srl_monitor_wait(srl_monitor *monitor, int64_t deadline_ms)
{
    return srl_wait_until(&monitor->has_progress, &monitor->lock, deadline_ms);
}

/* Waits likewise in a public call, and also returns false once the host has interrupted it. */
static inline bool srl_monitor_wait_interruptibly(srl_monitor *monitor, int64_t deadline_ms)
{
    return srl_wait_interruptibly(&monitor->has_progress, &monitor->lock, deadline_ms);
}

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
