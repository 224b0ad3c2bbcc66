/* HBase orders the changes to a row by their timestamps alone, whenever they arrive. */
#include "base/alloc.h"
#include "base/os/clock.h"
#include "drivers/hbase/hbase.h"

enum {
    PASSING_MS = 2 /* One for the timestamp's own, and one for the rounding of two clocks. */
};

int64_t srl_hbase_steady_time(_Atomic int64_t *lead_ms, int64_t unix_ms, int64_t monotonic_ms)
{
    int64_t lead = unix_ms - monotonic_ms;
    int64_t greatest = *lead_ms;
    while (greatest < lead && !atomic_compare_exchange_weak(lead_ms, &greatest, lead)) {
    }
    return monotonic_ms + SRL_MAX(greatest, lead);
}

/* It waits where a counter would run ahead, since a change in the future hides the next sink's. */
int64_t srl_hbase_next_timestamp(void)
{
    static _Atomic int64_t lead_ms = INT64_MIN;
    int64_t unix_ms = srl_unix_ms(); /* First, so that a pause here cannot add to the lead. */
    int64_t timestamp = srl_hbase_steady_time(&lead_ms, unix_ms, srl_now_ms());
    srl_sleep_ms(PASSING_MS);
    return timestamp;
}
