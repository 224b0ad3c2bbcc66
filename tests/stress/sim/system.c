/* What the library gets in place of threads, clocks and entropy. sim.mk wraps each name here. */
#include <pthread.h>
#include <signal.h>

#include "stress/sim/fibers.h"
#include "stress/sim/history.h"

/* A declaration as well, since no header has these. */
#define WRAP(name, ...)                                                                            \
    int __wrap_##name(__VA_ARGS__);                                                                \
    int __wrap_##name(__VA_ARGS__)

#define UNUSED __attribute__((unused))

static const int64_t boot_ms = 1000000;
static const int64_t epoch_ms = INT64_C(1800000000000);

WRAP(clock_gettime, clockid_t clock, struct timespec *out)
{
    int64_t ms = now_ms + (clock == CLOCK_REALTIME ? epoch_ms : boot_ms);
    *out = (struct timespec){ms / 1000, ms % 1000 * 1000000};
    return 0;
}

static int64_t ms_of(const struct timespec *time)
{
    return time->tv_sec * 1000 + time->tv_nsec / 1000000;
}

WRAP(nanosleep, const struct timespec *duration, UNUSED struct timespec *left)
{
    fiber_sleep(ms_of(duration));
    return 0;
}

WRAP(getentropy, unsigned char *out, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        out[i] = (unsigned char)roll();
    }
    return 0;
}

WRAP(rand_r, UNUSED unsigned *state)
{
    return (int)(roll() >> 33);
}

WRAP(pthread_create, pthread_t *out, UNUSED const pthread_attr_t *how, void *(*run)(void *),
     void *argument)
{
    *out = (pthread_t)fiber_start("sender", run, argument);
    return 0;
}

WRAP(pthread_join, pthread_t thread, UNUSED void **result)
{
    fiber_join((int)thread);
    return 0;
}

WRAP(pthread_setname_np, UNUSED pthread_t thread, UNUSED const char *name)
{
    return 0;
}

WRAP(pthread_sigmask, UNUSED int how, UNUSED const sigset_t *set, UNUSED sigset_t *previous)
{
    return 0;
}

/* A mutex starts zeroed, and its first byte says whether it is held. */
WRAP(pthread_mutex_lock, pthread_mutex_t *mutex)
{
    if (chance(plan.preemption_percent)) {
        fiber_sleep(0);
    }
    char *is_held = (char *)mutex;
    while (*is_held) {
        fiber_wait(mutex, NEVER);
    }
    *is_held = true;
    return 0;
}

/* Time stands still while a lock is held, so there is nothing to learn from a failed try. */
WRAP(pthread_mutex_trylock, pthread_mutex_t *mutex)
{
    return __wrap_pthread_mutex_lock(mutex);
}

WRAP(pthread_mutex_unlock, pthread_mutex_t *mutex)
{
    char *is_held = (char *)mutex;
    promise(*is_held, "a mutex is unlocked twice");
    *is_held = false;
    wake_all(mutex);
    return 0;
}

static int wait_for(pthread_cond_t *condition, pthread_mutex_t *mutex, int64_t until_ms)
{
    __wrap_pthread_mutex_unlock(mutex);
    fiber_wait(condition, until_ms);
    return __wrap_pthread_mutex_lock(mutex);
}

WRAP(pthread_cond_wait, pthread_cond_t *condition, pthread_mutex_t *mutex)
{
    return wait_for(condition, mutex, NEVER);
}

WRAP(pthread_cond_clockwait, pthread_cond_t *condition, pthread_mutex_t *mutex,
     UNUSED clockid_t clock, const struct timespec *until)
{
    return wait_for(condition, mutex, ms_of(until) - boot_ms);
}

WRAP(pthread_cond_signal, pthread_cond_t *condition)
{
    wake_one(condition);
    return 0;
}

WRAP(pthread_cond_broadcast, pthread_cond_t *condition)
{
    wake_all(condition);
    return 0;
}
