#include "base/os/thread.h"

#include <time.h>

#include "base/text/real.h"

int srl_thread_start(pthread_t *id, void *(*run)(void *), void *argument)
{
    sigset_t all;
    sigset_t previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);

    /* A thread inherits the floating-point modes, as it does the signal mask. */
    srl_real_modes host;
    srl_real_modes_reset(&host);
    int error = pthread_create(id, NULL, run, argument);
    srl_real_modes_restore(&host);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return error;
}

void srl_thread_end(pthread_t id, int wait_ms)
{
    struct timespec end;
    clock_gettime(CLOCK_REALTIME, &end);
    long nanoseconds = end.tv_nsec + wait_ms % 1000 * 1000000L;
    end.tv_sec += wait_ms / 1000 + nanoseconds / 1000000000;
    end.tv_nsec = nanoseconds % 1000000000;
    if (pthread_timedjoin_np(id, NULL, &end) != 0) {
        pthread_detach(id);
    }
}

static sigset_t only_sigpipe(void)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGPIPE);
    return set;
}

void srl_hold_sigpipe(sigset_t *before)
{
    sigset_t held = only_sigpipe();
    pthread_sigmask(SIG_BLOCK, &held, before);
}

void srl_drop_sigpipe(const sigset_t *before)
{
    sigset_t held = only_sigpipe();
    if (!sigismember(before, SIGPIPE)) {
        sigtimedwait(&held, NULL, &(struct timespec){0});
        pthread_sigmask(SIG_UNBLOCK, &held, NULL);
    }
}
