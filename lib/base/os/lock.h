/* Taking a lock that several threads may want for every row. */
#ifndef SRL_LOCK_H
#define SRL_LOCK_H

#include <pthread.h>

void srl_lock_contended(pthread_mutex_t *lock);

static inline void srl_lock_politely(pthread_mutex_t *lock)
{
    if (pthread_mutex_trylock(lock) != 0) {
        srl_lock_contended(lock);
    }
}

#endif
