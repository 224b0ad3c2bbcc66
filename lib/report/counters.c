#include "report/counters.h"

#include "base/alloc.h"
#include "base/text/text.h"

#define COUNTER(member) #member, offsetof(srl_counters, member)

static const struct {
    const char *name;
    size_t offset;
} names[] = {
    {COUNTER(rows_appended)},
    {COUNTER(rows_loaded)},
    {COUNTER(rows_filtered)},
    {COUNTER(rows_failed)},
    {COUNTER(rows_in_doubt)},
    {COUNTER(rows_pending)},
    {COUNTER(rows_prepared)},
    {COUNTER(rows_refused)},
    {COUNTER(rows_discarded)},
    {COUNTER(rows_dead_lettered)},
    {COUNTER(loads)},
    {COUNTER(retries)},
    {COUNTER(events_dropped)},
    {COUNTER(bytes_buffered)},
    {COUNTER(bytes_spooled)},
    {COUNTER(oldest_pending_ms)},
    {COUNTER(since_last_load_ms)},
    {COUNTER(mark_settled)},
    {COUNTER(tombstones_skipped)},
    {COUNTER(values_ignored)},
};

const char *srl_counter_name(size_t index)
{
    return index < SRL_COUNT(names) ? names[index].name : NULL;
}

srload_status srl_counters_get(const srl_counters *counters, const char *name, uint64_t *out,
                               srload_error **err)
{
    for (size_t i = 0; i < SRL_COUNT(names); i++) {
        if (strcmp(name, names[i].name) == 0) {
            memcpy(out, (const char *)counters + names[i].offset, sizeof *out);
            return SRLOAD_OK;
        }
    }
    srl_nearest nearest = {.word = name};
    for (size_t i = 0; i < SRL_COUNT(names); i++) {
        srl_nearest_consider(&nearest, names[i].name);
    }
    return srl_bad_argument(err, "there is no counter \"%s\"; the nearest is %s",
                            srl_excerpt_of(srl_span_of(name)).text, nearest.best);
}
