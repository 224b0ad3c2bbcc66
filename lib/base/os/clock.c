#include "base/os/clock.h"

#include <time.h>

static int64_t read_clock_ms(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

int64_t srl_now_ms(void)
{
    return read_clock_ms(CLOCK_MONOTONIC);
}

int64_t srl_unix_ms(void)
{
    return read_clock_ms(CLOCK_REALTIME);
}

void srl_sleep_ms(int64_t duration_ms)
{
    nanosleep(&(struct timespec){duration_ms / 1000, duration_ms % 1000 * 1000000}, NULL);
}

int64_t srl_deadline_after(int64_t timeout_ms)
{
    /* The clock is rounded down, so one more keeps a wait from ending early. */
    return timeout_ms < 0 ? SRL_NEVER : srl_now_ms() + timeout_ms + (timeout_ms > 0);
}

bool srl_wait_until(pthread_cond_t *signal, pthread_mutex_t *lock, int64_t deadline_ms)
{
    if (deadline_ms == SRL_NEVER) {
        pthread_cond_wait(signal, lock);
        return true;
    }
    if (srl_now_ms() >= deadline_ms) {
        return false;
    }
    struct timespec until = {deadline_ms / 1000, deadline_ms % 1000 * 1000000};
    pthread_cond_clockwait(signal, lock, CLOCK_MONOTONIC, &until);
    return true;
}
