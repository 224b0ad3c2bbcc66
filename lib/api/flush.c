/* The calls that wait for outcomes, and those that answer to them. */
#include <inttypes.h>

#include "api/sink.h"
#include "base/alloc.h"

enum {
    LOCK_GRACE_MS = 200 /* Sinks that share a dead-letter file often close together. */
};

/* Whether the undelivered rows alone leave no room to read the next batch from the spool. */
static bool awaits_poll(const srload_sink *sink)
{
    const srl_batch *oldest = srl_buffer_oldest(sink->buffer);
    size_t held = sink->reporter.events.held_bytes;
    return held > srl_budget_held_max(sink->member.budget) && held == sink->memory->used &&
           !sink->reporter.events.can_free_room && oldest != NULL &&
           oldest->job->crowded_out_bytes > 0 && oldest->job->crowded_out_bytes <= held;
}

/*
 * Whether a batch up to this one is pending and, unless the host acts, will go on. Where the table
 * has gained keys, one that had begun may be out of the sender's reach behind one that is held
 * back.
 */
static bool has_work_up_to(const srload_sink *sink, uint64_t sequence)
{
    int64_t held_count = 0;
    for (const srl_batch *batch = srl_buffer_first(sink->buffer);
         batch != NULL && batch->sequence <= sequence; batch = batch->next) {
        if (batch->is_fence) {
            continue;
        }
        /* The room that it lacks may be that of a batch which is held back. */
        bool is_crowded_out =
            srl_sink_is_halted(sink) && !batch->is_claimed && batch->job->crowded_out_bytes > 0;
        if (srl_sink_holds_back(sink, batch->job) || is_crowded_out) {
            held_count++;
        } else if (batch->is_claimed || held_count < sink->in_flight_max) {
            return !awaits_poll(sink);
        }
    }
    return false;
}

static bool is_pending_up_to(const srload_sink *sink, uint64_t sequence)
{
    const srl_batch *oldest = srl_buffer_oldest(sink->buffer);
    return oldest != NULL && oldest->sequence <= sequence;
}

/* Waits until it is known whether the rows that dead sinks have left are this sink's to load. */
static void await_undecided_files(srload_sink *sink, int64_t deadline_ms)
{
    srl_buffer *buffer = sink->buffer;
    if (!srl_buffer_has_undecided_files(buffer)) {
        return;
    }
    srl_buffer_seal(buffer);

    /* The survey that decides may still have to report a file that cannot be read. */
    while ((srl_buffer_has_undecided_files(buffer) || srl_buffer_is_surveying(buffer)) &&
           sink->phase < SRL_STOPPING &&
           srl_monitor_wait_interruptibly(&sink->monitor, deadline_ms)) {
    }
}

/* Sends what has been appended and waits for it. Returns the last batch concerned. */
static uint64_t drain(srload_sink *sink, int64_t deadline_ms)
{
    await_undecided_files(sink, deadline_ms);
    uint64_t sequence = srl_buffer_last_sequence(sink->buffer);
    srl_buffer_seal(sink->buffer);
    while (has_work_up_to(sink, sequence) &&
           srl_monitor_wait_interruptibly(&sink->monitor, deadline_ms)) {
    }
    return sequence;
}

void srl_sink_explain_wait(const srload_sink *sink, srload_error **err)
{
    const srl_batch *head = srl_buffer_first(sink->buffer);
    if (head == NULL || srl_buffer_explain_wait(sink->buffer, err)) {
        return;
    }
    const srload_error *last = NULL;
    for (const srl_batch *batch = head; batch != NULL && last == NULL; batch = batch->next) {
        last = batch->job->last_error;
    }
    const char *activity = head->is_fence      ? "until a load in doubt can no longer commit"
                           : awaits_poll(sink) ? "for poll to collect the undelivered rows"
                                               : head->job->activity;
    srl_error_suffix(err, "; waiting %s%s%s", activity != NULL ? activity : "to send",
                     last != NULL ? "; the last error was: " : "", srload_error_message(last));
}

/* What close has left without an outcome, or short of the one that was asked for. */
static srload_status report_leftovers(const srload_sink *sink, srload_error **err)
{
    SRL_TRY(srl_buffer_check_leftovers(sink->buffer, err));
    if (sink->phase >= SRL_STOPPING && sink->reporter.counters.rows_prepared > 0) {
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
    srl_sink_explain_wait(sink, err);
    return SRLOAD_ERR_TIMEOUT;
}

srload_status srl_sink_flush(srload_sink *sink, int32_t timeout_ms, srload_error **err)
{
    SRL_TRY(srl_check_timeout(timeout_ms, err));
    bool was_closed = sink->phase >= SRL_STOPPING;
    uint64_t sequence = drain(sink, srl_deadline_after(timeout_ms));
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
    srl_sink_explain_wait(sink, err);
    return SRLOAD_ERR_TIMEOUT;
}

srload_status srload_sink_flush(srload_sink *sink, int32_t timeout_ms, srload_error **err)
{
    SRL_TRY(srl_sink_lock(sink, err));
    return srl_sink_unlock(sink, srl_sink_flush(sink, timeout_ms, err));
}

/* From here the workers touch only local files. */
static srload_status stop_sending(srload_sink *sink, int64_t deadline_ms, srload_error **err)
{
    srl_buffer_seal(sink->buffer);
    srl_sender_stop(sink, SRL_STOPPING);
    deadline_ms = SRL_MAX(deadline_ms, srl_deadline_after(LOCK_GRACE_MS));
    while (srl_buffer_first(sink->buffer) != NULL || srl_buffer_is_surveying(sink->buffer)) {
        if (!srl_monitor_wait_interruptibly(&sink->monitor, deadline_ms)) {
            SRL_TRY(check_not_interrupted(sink, err));
            srl_dead_letters_stop_waiting(&sink->reporter.dead_letters);
            deadline_ms = SRL_NEVER;
        }
    }
    return SRLOAD_OK;
}

static srload_status close_locked(srload_sink *sink, int32_t timeout_ms, srload_error **err)
{
    SRL_TRY(srl_check_timeout(timeout_ms, err));
    int64_t deadline_ms = srl_deadline_after(timeout_ms);
    sink->phase = sink->phase == SRL_OPEN ? SRL_CLOSING : sink->phase;
    srl_buffer_begin_close(sink->buffer);
    srl_sink_wake_callers(sink);
    if (sink->policy.transactional) {
        /* No checkpoint can follow, so to prepare more would be in vain. */
        SRL_TRY(stop_sending(sink, deadline_ms, err));
        srl_txn_roll_back_unlisted(sink->txn, deadline_ms);
    } else {
        drain(sink, deadline_ms);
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
    srl_sink_wake_sender(sink);
    srl_sink_wake_callers(sink);
    return srl_sink_unlock(sink, SRLOAD_OK);
}

srload_status srload_sink_mark(srload_sink *sink, uint64_t position, srload_error **err)
{
    SRL_TRY(srl_sink_lock(sink, err));
    if (sink->phase != SRL_OPEN) {
        return srl_sink_unlock(sink, srl_fail_closed(err));
    }
    /* A host commits what has settled, and would never read those rows again. */
    srl_buffer_mark(sink->buffer, sink->options.dry_run ? 0 : position);
    return srl_sink_unlock(sink, SRLOAD_OK);
}
