#include "delivery/flush.h"

#include <inttypes.h>

#include "delivery/backlog.h"

static uint64_t read_counter(const srl_delivery *delivery, srl_counter counter)
{
    return srl_reporter_read_counters(delivery->parts.reporter, delivery->parts.buffer)
        .values[counter];
}

static bool is_pending_up_to(const srl_delivery *delivery, uint64_t sequence)
{
    const srl_batch *oldest = srl_buffer_oldest(delivery->parts.buffer);
    return oldest != NULL && oldest->sequence <= sequence;
}

/* Fails if rows are left without an outcome, or short of the one that the host asked for. */
static srload_status check_leftovers(const srl_delivery *delivery, srload_error **err)
{
    SRL_TRY(srl_buffer_check_leftovers(delivery->parts.buffer, err));
    uint64_t prepared_count = read_counter(delivery, SRL_COUNTER_ROWS_PREPARED);
    if (delivery->phase >= SRL_STOPPING && prepared_count > 0) {
        return srl_fail(err, SRLOAD_ERR_TIMEOUT, "not_committed",
                        "%" PRIu64 " rows are prepared, and wait for their checkpoint's commit",
                        prepared_count);
    }
    return delivery->parts.reporter->rows_not_visible == 0
               ? SRLOAD_OK
               : srl_fail(err, SRLOAD_ERR_TIMEOUT, "not_visible",
                          "%" PRIu64 " rows are committed, but were not yet visible at close",
                          delivery->parts.reporter->rows_not_visible);
}

/* Whoever interrupts a call may not look at its result, so it must show no failure. */
static srload_status check_not_interrupted(const srl_delivery *delivery, srload_error **err)
{
    if (!srl_thread_is_interrupted()) {
        return SRLOAD_OK;
    }
    srl_error_give(err, srl_error_new("timeout", "the wait was interrupted; call again"));
    srl_backlog_explain(delivery, err);
    return SRLOAD_ERR_TIMEOUT;
}

srload_status srl_flush(srl_delivery *delivery, int32_t timeout_ms, srload_error **err)
{
    bool was_closed = delivery->phase >= SRL_STOPPING;
    uint64_t sequence = srl_backlog_drain(delivery, srl_deadline_after(timeout_ms));
    SRL_TRY(check_not_interrupted(delivery, err));
    SRL_TRY(srl_event_queue_show_failures(&delivery->parts.reporter->events, err));
    if (was_closed) {
        return srl_fail_closed(err);
    }
    if (!is_pending_up_to(delivery, sequence)) {
        return check_leftovers(delivery, err);
    }
    srl_error_give(err, srl_error_new("timeout", "%" PRIu64 " rows are still pending after %d ms",
                                      read_counter(delivery, SRL_COUNTER_ROWS_PENDING),
                                      (int)timeout_ms));
    srl_backlog_explain(delivery, err);
    return SRLOAD_ERR_TIMEOUT;
}

srload_status srl_close_sending(srl_delivery *delivery, int64_t deadline_ms, srload_error **err)
{
    srl_delivery_begin_close(delivery);

    /* No checkpoint can follow a close, so it would be useless to prepare more transactions. */
    if (!delivery->settings.policy.transactional) {
        srl_backlog_drain(delivery, deadline_ms);
        SRL_TRY(check_not_interrupted(delivery, err));
    }
    srl_delivery_stop(delivery);
    return srl_backlog_await_empty(delivery, deadline_ms) ? SRLOAD_OK
                                                          : check_not_interrupted(delivery, err);
}

srload_status srl_close_finish(srl_delivery *delivery, srload_error **err)
{
    SRL_TRY(check_not_interrupted(delivery, err));
    srload_status status = srl_event_queue_show_failures(&delivery->parts.reporter->events, err);
    bool is_in_spool = srl_event_queue_is_in_spool(&delivery->parts.reporter->events);

    /*
     * The spool stays ours while the host can poll its undelivered rows, or another sink would
     * report them too.
     */
    if (!is_in_spool || srl_buffer_read_stats(delivery->parts.buffer).rows_parked > 0) {
        srl_buffer_hand_over(delivery->parts.buffer);
    }
    if (status == SRLOAD_OK) {
        return check_leftovers(delivery, err);
    }
    if (is_in_spool && !delivery->parts.reporter->events.discards_rows) {
        srl_error_suffix(err, ". The spool keeps them until you poll or acknowledge");
    }
    /* A host that hears only of the failure might append these again. */
    srload_error *leftovers = NULL;
    if (check_leftovers(delivery, &leftovers) != SRLOAD_OK) {
        srl_error_suffix(err, ". Besides, %s", srload_error_message(leftovers));
    }
    srload_error_free(leftovers);
    return status;
}
