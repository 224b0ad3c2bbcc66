#include "base/thread.h"

#include <signal.h>

#include "base/real.h"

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
