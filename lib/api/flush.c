/* The calls that wait for outcomes, and those that answer to them. */
#include <inttypes.h>

#include "api/sink.h"
#include "base/alloc.h"

static bool is_pending_up_to(const srload_sink *sink, uint64_t sequence)
{
    const srl_batch *oldest = srl_buffer_oldest(sink->buffer);
    return oldest != NULL && oldest->sequence <= sequence;
}

/* What close has left without an outcome, or short of the one that was asked for. */
static srload_status report_leftovers(const srload_sink *sink, srload_error **err)
{
    SRL_TRY(srl_buffer_check_leftovers(sink->buffer, err));
    if (sink->delivery.phase >= SRL_STOPPING && sink->reporter.counters.rows_prepared > 0) {
        return srl_fail(err, SRLOAD_ERR_TIMEOUT, "not_committed",
                        "%" PRIu64 " rows are prepared, and wait for their checkpoint's commit",
                        sink->reporter.counters.rows_prepared);
    }
    return sink->reporter.rows_not_visible == 0
               ? SRLOAD_OK
               : srl_fail(err, SRLOAD_ERR_TIMEOUT, "not_visible",
                          "%" PRIu64 " rows are committed, but were not yet visible at close",
                          sink->reporter.rows_not_visible);
}

/* Whoever interrupts a call may not look at its result, so it must show no failure. */
static srload_status check_not_interrupted(const srload_sink *sink, srload_error **err)
{
    if (!srl_thread_is_interrupted()) {
        return SRLOAD_OK;
    }
    srl_error_give(err, srl_error_new("timeout", "the wait was interrupted; call again"));
    srl_backlog_explain(&sink->delivery, err);
    return SRLOAD_ERR_TIMEOUT;
}

srload_status srl_sink_flush(srload_sink *sink, int32_t timeout_ms, srload_error **err)
{
    SRL_TRY(srl_check_timeout(timeout_ms, err));
    bool was_closed = sink->delivery.phase >= SRL_STOPPING;
    uint64_t sequence = srl_backlog_drain(&sink->delivery, srl_deadline_after(timeout_ms));
    SRL_TRY(check_not_interrupted(sink, err));
    SRL_TRY(srl_event_queue_show_failures(&sink->reporter.events, err));
    if (was_closed) {
        return srl_fail_closed(err);
    }
    if (!is_pending_up_to(sink, sequence)) {
        return report_leftovers(sink, err);
    }
    srl_counters counters = sink->reporter.counters;
    counters.rows_appended += srl_buffer_read_stats(sink->buffer).rows_accepted;
    srl_error_give(err, srl_error_new("timeout", "%" PRIu64 " rows are still pending after %d ms",
                                      srl_rows_pending(&counters), (int)timeout_ms));
    srl_backlog_explain(&sink->delivery, err);
    return SRLOAD_ERR_TIMEOUT;
}

srload_status srload_sink_flush(srload_sink *sink, int32_t timeout_ms, srload_error **err)
{
    SRL_TRY(srl_sink_lock(sink, err));
    return srl_sink_unlock(sink, srl_sink_flush(sink, timeout_ms, err));
}

static srload_status stop_sending(srload_sink *sink, int64_t deadline_ms, srload_error **err)
{
    srl_delivery_stop(&sink->delivery);
    return srl_backlog_await_empty(&sink->delivery, deadline_ms) ? SRLOAD_OK
                                                                 : check_not_interrupted(sink, err);
}

static srload_status close_locked(srload_sink *sink, int32_t timeout_ms, srload_error **err)
{
    SRL_TRY(srl_check_timeout(timeout_ms, err));
    int64_t deadline_ms = srl_deadline_after(timeout_ms);
    srl_delivery_begin_close(&sink->delivery);
    if (sink->policy.transactional) {
        /* No checkpoint can follow, so to prepare more would be in vain. */
        SRL_TRY(stop_sending(sink, deadline_ms, err));
        srl_txn_roll_back_unlisted(sink->txn, deadline_ms);
    } else {
        srl_backlog_drain(&sink->delivery, deadline_ms);
        SRL_TRY(check_not_interrupted(sink, err));
        SRL_TRY(stop_sending(sink, deadline_ms, err));
    }
    SRL_TRY(check_not_interrupted(sink, err));
    srload_status status = srl_event_queue_show_failures(&sink->reporter.events, err);
    bool is_in_spool = srl_event_queue_is_in_spool(&sink->reporter.events);

    /* Another sink would report the undelivered rows too, while the host is about to poll them. */
    if (!is_in_spool || srl_buffer_read_stats(sink->buffer).rows_parked > 0) {
        srl_buffer_hand_over(sink->buffer);
    }
    if (status == SRLOAD_OK) {
        return report_leftovers(sink, err);
    }
    if (is_in_spool && !sink->options.discard_undelivered) {
        srl_error_suffix(err, ". The spool keeps them until you poll or acknowledge");
    }
    /* A host that hears only of the failure might append these again. */
    srload_error *leftovers = NULL;
    if (report_leftovers(sink, &leftovers) != SRLOAD_OK) {
        srl_error_suffix(err, ". Besides, %s", srload_error_message(leftovers));
    }
    srload_error_free(leftovers);
    return status;
}

srload_status srload_sink_close(srload_sink *sink, int32_t timeout_ms, srload_error **err)
{
    SRL_TRY(srl_sink_lock(sink, err));
    return srl_sink_unlock(sink, close_locked(sink, timeout_ms, err));
}

srload_status srload_sink_sync(srload_sink *sink, srload_error **err)
{
    SRL_TRY(srl_sink_lock(sink, err));
    return srl_sink_unlock(sink, srl_buffer_sync(sink->buffer, err));
}

srload_status srload_sink_acknowledge(srload_sink *sink, srload_error **err)
{
    SRL_TRY(srl_sink_lock(sink, err));
    srl_event_queue_acknowledge(&sink->reporter.events);
    srl_delivery_wake(&sink->delivery);
    srl_reporter_wake_callers(&sink->reporter);
    return srl_sink_unlock(sink, SRLOAD_OK);
}

srload_status srload_sink_mark(srload_sink *sink, uint64_t position, srload_error **err)
{
    SRL_TRY(srl_sink_lock(sink, err));
    if (sink->delivery.phase != SRL_OPEN) {
        return srl_sink_unlock(sink, srl_fail_closed(err));
    }
    /* A host commits what has settled, and would never read those rows again. */
    srl_buffer_mark(sink->buffer, sink->options.dry_run ? 0 : position);
    return srl_sink_unlock(sink, SRLOAD_OK);
}
