#include "base/os/lock.h"

#include <time.h>

enum {
    SPINS = 3,
    SPIN_STEPS = 300, /* About the time of a row. */
    NAPS = 32,
    NAP_NS = 50000,
};

/*
 * A thread that queues for a mutex makes its holder call the kernel at each unlock, which costs
 * many rows. So this one waits out a row or two, then leaves a busy holder alone for a while, and
 * queues only after some milliseconds.
 */
void srl_lock_contended(pthread_mutex_t *lock)
{
    for (int tries = 0; tries < SPINS + NAPS; tries++) {
        if (tries < SPINS) {
            for (volatile int step = 0; step < SPIN_STEPS; step++) {
            }
        } else {
            nanosleep(&(struct timespec){.tv_nsec = NAP_NS}, NULL);
        }
        if (pthread_mutex_trylock(lock) == 0) {
            return;
        }
    }
    pthread_mutex_lock(lock);
}
