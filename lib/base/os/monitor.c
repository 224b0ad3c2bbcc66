#include "base/os/monitor.h"

#include <time.h>

enum {
    SPINS = 3,
    LATCH_SPINS = 50,
    SPIN_STEPS = 300, /* This many steps take about as long as one row. */
    NAPS = 32,
    NAP_NS = 50000,
};

void srl_monitor_init(srl_monitor *monitor)
{
    pthread_mutex_init(&monitor->lock, NULL);
    pthread_cond_init(&monitor->has_progress, NULL);
}

void srl_monitor_destroy(srl_monitor *monitor)
{
    pthread_cond_destroy(&monitor->has_progress);
    pthread_mutex_destroy(&monitor->lock);
}

/* Waits out a row or two at first, and then leaves a busy holder alone for a while. */
static void back_off(int tries, int spin_count)
{
    if (tries < spin_count) {
        for (volatile int step = 0; step < SPIN_STEPS; step++) {
        }
    } else {
        nanosleep(&(struct timespec){.tv_nsec = NAP_NS}, NULL);
    }
}

bool srl_monitor_latch_contended(srl_monitor *monitor)
{
    for (int tries = 0; tries < SPINS + NAPS; tries++) {
        back_off(tries, SPINS);
        if (srl_monitor_try_latch(monitor)) {
            return true;
        }
    }
    return false;
}

/* With the mutex: only an append can have the latch, and that is done in a moment if it runs. */
static void await_latch(srl_monitor *monitor)
{
    for (int tries = 0; !srl_monitor_try_latch(monitor); tries += tries < LATCH_SPINS) {
        back_off(tries, LATCH_SPINS);
    }
}

void srl_monitor_lock(srl_monitor *monitor)
{
    pthread_mutex_lock(&monitor->lock);
    await_latch(monitor);
}

void srl_monitor_unlock(srl_monitor *monitor)
{
    srl_monitor_unlatch(monitor);
    pthread_mutex_unlock(&monitor->lock);
}

/*
 * A thread that queues for a mutex makes its holder call the kernel at each unlock, which costs
 * many rows. So this one queues only after some milliseconds.
 */
void srl_monitor_lock_with_backoff(srl_monitor *monitor)
{
    for (int tries = 0; tries < SPINS + NAPS; tries++) {
        if (pthread_mutex_trylock(&monitor->lock) == 0) {
            await_latch(monitor);
            return;
        }
        back_off(tries, SPINS);
    }
    srl_monitor_lock(monitor);
}

bool srl_monitor_wait(srl_monitor *monitor, int64_t deadline_ms)
{
    srl_monitor_unlatch(monitor);
    bool has_waited = srl_wait_until(&monitor->has_progress, &monitor->lock, deadline_ms);
    await_latch(monitor);
    return has_waited;
}

bool srl_monitor_wait_interruptibly(srl_monitor *monitor, int64_t deadline_ms)
{
    srl_monitor_unlatch(monitor);
    bool has_waited = srl_wait_interruptibly(&monitor->has_progress, &monitor->lock, deadline_ms);
    await_latch(monitor);
    return has_waited;
}
