/*
 * Exponential backoff with jitter. The retries of loads, commits and rollbacks all take their waits
 * from srl_backoff_ms(), so this is the place to change the formula. delivery/policy.h says when a
 * load uses it. The module has no state.
 */
#ifndef SRL_BACKOFF_H
#define SRL_BACKOFF_H

#include <stdint.h>

/*
 * These come from the options retry_backoff_ms, retry_backoff_multiplier and max_retry_backoff_ms.
 */
typedef struct srl_backoff {
    int64_t first_ms;
    double multiplier;
    int64_t max_ms;
} srl_backoff;

/*
 * Returns wait number n, counted from 0: min(first_ms * multiplier^n, max_ms). `random` runs from 0
 * to 1, and takes up to a fifth off.
 */
int64_t srl_backoff_ms(const srl_backoff *backoff, int64_t n, double random);

#endif
