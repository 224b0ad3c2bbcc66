#include "drivers/hbase/timestamp.h"

#include "base/alloc.h"
#include "base/os/clock.h"

enum {
    /* One millisecond is the timestamp's own, and the other covers the rounding of two clocks. */
    WAIT_MS = 2
};

int64_t srl_hbase_steady_time(_Atomic int64_t *lead_ms, int64_t unix_ms, int64_t monotonic_ms)
{
    int64_t lead = unix_ms - monotonic_ms;
    int64_t greatest = *lead_ms;
    while (greatest < lead && !atomic_compare_exchange_weak(lead_ms, &greatest, lead)) {
    }
    return monotonic_ms + SRL_MAX(greatest, lead);
}

/*
 * A counter would run ahead of the clock, and a change in the future hides those of the next sink.
 */
int64_t srl_hbase_next_timestamp(void)
{
    static _Atomic int64_t lead_ms = INT64_MIN;

    /* The wall clock is read first, so that a pause between the readings cannot add to the lead. */
    int64_t unix_ms = srl_unix_ms();
    int64_t timestamp = srl_hbase_steady_time(&lead_ms, unix_ms, srl_now_ms());
    srl_sleep_ms(WAIT_MS);
    return timestamp;
}
