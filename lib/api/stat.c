/* The public calls that read a sink's counters, and what a repeat would do. */
#include "api/sink.h"

const char *srload_counter_name(size_t index)
{
    return srl_counter_name(index);
}

/* Gathers the counters from the modules that keep them. */
static srl_counters read_counters(const srload_sink *sink)
{
    const srl_batch *oldest = srl_buffer_oldest(sink->buffer);
    int64_t now_ms = srl_now_ms();
    int64_t oldest_ms = oldest != NULL ? oldest->created_ms : now_ms;
    srl_mark_limit limit = srl_event_queue_mark_limit(&sink->reporter.events, (srl_mark_limit){0});
    srl_txn_include_prepared(sink->txn, &limit, &oldest_ms);

    srl_counters counters = srl_reporter_read_counters(&sink->reporter, sink->buffer);
    uint64_t dry_row_count = srl_appender_dry_row_count(sink->appender);
    counters.values[SRL_COUNTER_ROWS_APPENDED] += dry_row_count;
    counters.values[SRL_COUNTER_ROWS_FILTERED] += dry_row_count;
    counters.values[SRL_COUNTER_OLDEST_PENDING_MS] = (uint64_t)(now_ms - oldest_ms);
    counters.values[SRL_COUNTER_MARK_SETTLED] = srl_buffer_settled_mark(sink->buffer, limit);
    return counters;
}

srload_status srload_sink_stat(srload_sink *sink, const char *name, uint64_t *out,
                               srload_error **err)
{
    if (name == NULL || out == NULL) {
        return srl_bad_argument(err, "the name or out is NULL");
    }
    SRL_TRY(srl_sink_lock(sink, err));
    srl_counters counters = read_counters(sink);
    srl_sink_unlock(sink, SRLOAD_OK);

    return srl_counters_get(&counters, name, out, err);
}

const char *srload_sink_guarantee(srload_sink *sink)
{
    if (srl_sink_lock(sink, NULL) != SRLOAD_OK) {
        return NULL;
    }
    const char *guarantee = srl_delivery_guarantee(&sink->delivery);
    srl_monitor_unlock(&sink->monitor);
    return guarantee;
}

int srload_sink_has_primary_key(srload_sink *sink)
{
    if (srl_sink_lock(sink, NULL) != SRLOAD_OK) {
        return 0;
    }
    const srl_schema *table = srl_table_cache_schema(&sink->tables);
    bool has_key = table != NULL && table->model == SRL_MODEL_PRIMARY;
    srl_monitor_unlock(&sink->monitor);
    return has_key;
}
