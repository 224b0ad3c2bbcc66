/* Gives monotonic time in milliseconds, and waits that end at a deadline. */
#ifndef SRL_CLOCK_H
#define SRL_CLOCK_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

#define SRL_NEVER INT64_MAX

int64_t srl_now_ms(void);

/* Reads the wall clock, which serves only for times that must outlast the process. */
int64_t srl_unix_ms(void);

void srl_sleep_ms(int64_t duration_ms);

/* Returns when a wait of `timeout_ms` that starts now is over. A negative one never is. */
int64_t srl_deadline_after(int64_t timeout_ms);

/* Waits for a signal or the deadline. Returns false, without waiting, after the deadline. */
bool srl_wait_until(pthread_cond_t *signal, pthread_mutex_t *lock, int64_t deadline_ms);

#endif
