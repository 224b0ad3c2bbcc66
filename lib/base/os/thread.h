/*
 * Starts and joins the library's threads, and keeps their signals away from the host. The module
 * has no state, and needs no lock.
 */
#ifndef SRL_THREAD_H
#define SRL_THREAD_H

#include <pthread.h>
#include <signal.h>

/*
 * Starts a thread with all signals blocked, so that the host's handlers never run on it. Returns an
 * errno.
 */
int srl_thread_start(pthread_t *id, void *(*run)(void *), void *argument);

/* Joins a thread that ends in time. One that is stuck in another library goes on by itself. */
void srl_thread_end(pthread_t id, int wait_ms);

/* Between these, a write to a closed pipe or socket raises no SIGPIPE, on a host's thread too. */
void srl_hold_sigpipe(sigset_t *before);
void srl_drop_sigpipe(const sigset_t *before);

#endif
