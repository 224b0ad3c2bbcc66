#include "report/counters.h"

#include "base/alloc.h"
#include "base/text/text.h"

static const char *const names[SRL_COUNTER_COUNT] = {
    [SRL_COUNTER_ROWS_APPENDED] = "rows_appended",
    [SRL_COUNTER_ROWS_LOADED] = "rows_loaded",
    [SRL_COUNTER_ROWS_FILTERED] = "rows_filtered",
    [SRL_COUNTER_ROWS_FAILED] = "rows_failed",
    [SRL_COUNTER_ROWS_IN_DOUBT] = "rows_in_doubt",
    [SRL_COUNTER_ROWS_PENDING] = "rows_pending",
    [SRL_COUNTER_ROWS_PREPARED] = "rows_prepared",
    [SRL_COUNTER_ROWS_REFUSED] = "rows_refused",
    [SRL_COUNTER_ROWS_DISCARDED] = "rows_discarded",
    [SRL_COUNTER_ROWS_DEAD_LETTERED] = "rows_dead_lettered",
    [SRL_COUNTER_LOADS] = "loads",
    [SRL_COUNTER_RETRIES] = "retries",
    [SRL_COUNTER_EVENTS_DROPPED] = "events_dropped",
    [SRL_COUNTER_BYTES_BUFFERED] = "bytes_buffered",
    [SRL_COUNTER_BYTES_SPOOLED] = "bytes_spooled",
    [SRL_COUNTER_OLDEST_PENDING_MS] = "oldest_pending_ms",
    [SRL_COUNTER_SINCE_LAST_LOAD_MS] = "since_last_load_ms",
    [SRL_COUNTER_MARK_SETTLED] = "mark_settled",
    [SRL_COUNTER_TOMBSTONES_SKIPPED] = "tombstones_skipped",
    [SRL_COUNTER_VALUES_IGNORED] = "values_ignored",
};

const char *srl_counter_name(size_t index)
{
    return index < SRL_COUNT(names) ? names[index] : NULL;
}

srload_status srl_counters_get(const srl_counters *counters, const char *name, uint64_t *out,
                               srload_error **err)
{
    for (size_t i = 0; i < SRL_COUNT(names); i++) {
        if (strcmp(name, names[i]) == 0) {
            *out = counters->values[i];
            return SRLOAD_OK;
        }
    }
    srl_nearest nearest = {.word = name};
    for (size_t i = 0; i < SRL_COUNT(names); i++) {
        srl_nearest_consider(&nearest, names[i]);
    }
    return srl_bad_argument(err, "there is no counter \"%s\"; the nearest is %s",
                            srl_excerpt_of(srl_span_of(name)).text, nearest.best);
}
