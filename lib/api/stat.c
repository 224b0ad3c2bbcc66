/* A sink's counters. */
#include "api/sink.h"
#include "base/alloc.h"

const char *srload_counter_name(size_t index)
{
    return srl_counter_name(index);
}

/* The counters that are kept, with those that follow from the sink's state. */
static srl_counters take_reading(const srload_sink *sink)
{
    const srl_batch *oldest = srl_buffer_oldest(sink->buffer);
    int64_t now_ms = srl_now_ms();
    int64_t oldest_ms = oldest != NULL ? oldest->created_ms : now_ms;
    srl_mark_limit limit = srl_event_queue_mark_limit(&sink->reporter.events, (srl_mark_limit){0});
    srl_txn_include_prepared(sink->txn, &limit, &oldest_ms);

    srl_counters reading = srl_reporter_read_counters(&sink->reporter, now_ms);
    srl_buffer_stats buffered = srl_buffer_read_stats(sink->buffer);
    reading.rows_appended += buffered.rows_accepted;
    reading.rows_pending = srl_rows_pending(&reading);
    reading.bytes_buffered = buffered.bytes_in_memory;
    reading.bytes_spooled = buffered.bytes_on_disk;
    reading.oldest_pending_ms = (uint64_t)(now_ms - oldest_ms);
    reading.mark_settled = srl_buffer_settled_mark(sink->buffer, limit);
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

    return srl_counters_get(&reading, name, out, err);
}
