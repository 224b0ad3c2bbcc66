/* A sink's counters. */
#include "api/sink.h"
#include "base/alloc.h"
#include "base/text/text.h"

#define COUNTER(member) #member, offsetof(srl_counters, member)

static const struct {
    const char *name;
    size_t offset;
} counters[] = {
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

const char *srload_counter_name(size_t index)
{
    return index < SRL_COUNT(counters) ? counters[index].name : NULL;
}

/* The counters that are kept, with those that follow from the sink's state. */
static srl_counters take_reading(const srload_sink *sink)
{
    const srl_batch *oldest = srl_sink_oldest_batch(sink);
    int64_t now_ms = srl_now_ms();
    int64_t oldest_ms = oldest != NULL ? oldest->created_ms : now_ms;
    srl_mark_limit limit = srl_notes_mark_limit(&sink->notes, sink->parked_limit);
    if (oldest != NULL) {
        limit =
            srl_mark_limit_earlier(limit, (srl_mark_limit){oldest->sequence, oldest->mark_before});
    }
    for (const srl_prepared *entry = sink->ledger; entry != NULL; entry = entry->next) {
        limit = srl_mark_limit_earlier(limit, entry->limit);
        oldest_ms = SRL_MIN(oldest_ms, entry->created_ms);
    }

    srl_counters reading = sink->counters;
    reading.rows_pending = srl_sink_rows_pending(sink);
    reading.rows_discarded = sink->notes.rows_discarded;
    reading.events_dropped = sink->notes.events_dropped;
    reading.bytes_buffered = sink->memory.used;
    reading.bytes_spooled = sink->spool.used_bytes;
    reading.oldest_pending_ms = (uint64_t)(now_ms - oldest_ms);
    reading.since_last_load_ms = (uint64_t)(now_ms - sink->last_load_ms);
    reading.mark_settled = limit.batch != 0 ? limit.position : sink->last_mark;
    return reading;
}

srload_status srload_sink_stat(srload_sink *sink, const char *name, uint64_t *out,
                               srload_error **err)
{
    if (name == NULL || out == NULL) {
        return srl_bad_argument(err, "the name or out is NULL");
    }
    SRL_TRY(srl_sink_lock(sink, err));
    srl_counters reading = take_reading(sink);
    srl_sink_unlock(sink, SRLOAD_OK);

    for (size_t i = 0; i < SRL_COUNT(counters); i++) {
        if (strcmp(name, counters[i].name) == 0) {
            memcpy(out, (const char *)&reading + counters[i].offset, sizeof *out);
            return SRLOAD_OK;
        }
    }
    srl_nearest nearest = {.word = name};
    for (size_t i = 0; i < SRL_COUNT(counters); i++) {
        srl_nearest_consider(&nearest, counters[i].name);
    }
    return srl_bad_argument(err, "there is no counter \"%s\"; the nearest is %s",
                            srl_excerpt_of(srl_span_of(name)).text, nearest.best);
}
