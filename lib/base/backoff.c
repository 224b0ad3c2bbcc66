#include "base/backoff.h"

#include <math.h>

int64_t srl_backoff_ms(const srl_backoff *backoff, int64_t n, double random)
{
    double growth = fmin(pow(backoff->multiplier, (double)n), 1e18);
    double wait = fmin((double)backoff->first_ms * growth, (double)backoff->max_ms);
    return (int64_t)ceil(wait * (1 - random / 5));
}
