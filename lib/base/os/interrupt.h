/*
 * Lets the host interrupt the waits of one of its threads; see srload_thread_set_interrupt().
 *
 * The module owns one record for each thread on which the host has set a check. Only that thread
 * touches the record, so no lock guards it. The library's own threads never have one, and nothing
 * here changes their waits.
 */
#ifndef SRL_INTERRUPT_H
#define SRL_INTERRUPT_H

#include <pthread.h>

#include "base/error.h"

/* Whether the calling thread's check has asked to stop. This does not call the host. */
bool srl_thread_is_interrupted(void);

/*
 * Calls the check if it is due, and returns whether the thread is interrupted. The caller must hold
 * no lock, since the host may call the library from its check.
 */
bool srl_interrupt_poll(void);

/* Shortens a sleep of `duration_ms`, so that it ends when the check is next due. */
int64_t srl_interrupt_limit_ms(int64_t duration_ms);

/* Sleeps for `duration_ms`, or until the thread is interrupted. The caller must hold no lock. */
void srl_sleep_interruptibly(int64_t duration_ms);

/*
 * Waits as srl_wait_until() does, and also returns false once the thread is interrupted. It
 * releases `lock` while it calls the check, so the caller must hold no other lock.
 */
bool srl_wait_interruptibly(pthread_cond_t *signal, pthread_mutex_t *lock, int64_t deadline_ms);

#endif
