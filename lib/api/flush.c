/* The public calls that wait for outcomes, acknowledge failures and set marks. */
#include "delivery/flush.h"

#include "api/infer.h"

srload_status srload_sink_flush(srload_sink *sink, int32_t timeout_ms, srload_error **err)
{
    SRL_TRY(srl_sink_check(sink, err));
    SRL_TRY(srl_check_timeout(timeout_ms, err));
    srl_monitor_lock_with_backoff(&sink->monitor);
    return srl_sink_unlock(sink, srl_flush(&sink->delivery, timeout_ms, err));
}

static srload_status close_locked(srload_sink *sink, int32_t timeout_ms, srload_error **err)
{
    SRL_TRY(srl_check_timeout(timeout_ms, err));
    int64_t deadline_ms = srl_deadline_after(timeout_ms);
    SRL_TRY(srl_close_sending(&sink->delivery, deadline_ms, err));
    if (sink->settings.policy.transactional) {
        srl_txn_roll_back_unlisted(sink->txn, deadline_ms);
    }
    return srl_close_finish(&sink->delivery, err);
}

srload_status srload_sink_close(srload_sink *sink, int32_t timeout_ms, srload_error **err)
{
    if (srl_sink_infers(sink)) {
        return srl_sink_close_inference(sink, err);
    }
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
    /* A dry run settles no mark, or the host would commit it and never read those rows again. */
    srl_buffer_mark(sink->buffer, sink->settings.options.dry_run ? 0 : position);
    return srl_sink_unlock(sink, SRLOAD_OK);
}
