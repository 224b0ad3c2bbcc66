#include "base/os/monitor.h"

#include <time.h>

enum {
    SPINS = 3,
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

/*
 * A thread that queues for a mutex makes its holder call the kernel at each unlock, which costs
 * many rows. So this one waits out a row or two, then leaves a busy holder alone for a while, and
 * queues only after some milliseconds.
 */
void srl_monitor_lock_contended(srl_monitor *monitor)
{
    for (int tries = 0; tries < SPINS + NAPS; tries++) {
        if (tries < SPINS) {
            for (volatile int step = 0; step < SPIN_STEPS; step++) {
            }
        } else {
            nanosleep(&(struct timespec){.tv_nsec = NAP_NS}, NULL);
        }
        if (pthread_mutex_trylock(&monitor->lock) == 0) {
            return;
        }
    }
    srl_monitor_lock(monitor);
}
