/* The public calls of two-phase commit. */
#include "api/sink.h"
#include "base/alloc.h"
#include "delivery/flush.h"

/* Checks the arguments that these calls share. On success the caller holds the lock. */
static srload_status enter(srload_sink *sink, const void *argument, int32_t timeout_ms,
                           srload_error **err)
{
    if (argument == NULL) {
        return srl_bad_argument(err, "the handle or out is NULL");
    }
    SRL_TRY(srl_check_timeout(timeout_ms, err));
    SRL_TRY(srl_sink_lock(sink, err));
    return sink->settings.policy.transactional
               ? SRLOAD_OK
               : srl_sink_unlock(sink,
                                 srl_bad_argument(err, "this needs the option transactional"));
}

static srload_status prepare_locked(srload_sink *sink, int32_t timeout_ms, char **out,
                                    srload_error **err)
{
    srl_txn_boundary boundary =
        srl_txn_boundary_at(sink->txn, srl_buffer_last_sequence(sink->buffer));
    SRL_TRY(srl_flush(&sink->delivery, timeout_ms, err));
    if (sink->delivery.phase != SRL_OPEN) {
        return srl_fail_closed(err);
    }
    bool has_later_rows = srl_buffer_last_sequence(sink->buffer) != boundary.last_sequence;
    return srl_txn_make_checkpoint(sink->txn, boundary, has_later_rows, out, err);
}

srload_status srload_sink_prepare(srload_sink *sink, int32_t timeout_ms, char **out,
                                  srload_error **err)
{
    if (out != NULL) {
        *out = NULL;
    }
    SRL_TRY(enter(sink, out, timeout_ms, err));
    return srl_sink_unlock(sink, prepare_locked(sink, timeout_ms, out, err));
}

void srload_text_free(char *text)
{
    srl_wipe_free(text);
}

static srload_status end_checkpoint(srload_sink *sink, const char *handle, int32_t timeout_ms,
                                    srl_txn_action action, srload_error **err)
{
    SRL_TRY(enter(sink, handle, timeout_ms, err));
    srl_monitor_unlock(&sink->monitor);
    return srl_txn_end_checkpoint(sink->txn, handle, action, srl_deadline_after(timeout_ms), err);
}

srload_status srload_sink_commit(srload_sink *sink, const char *handle, int32_t timeout_ms,
                                 srload_error **err)
{
    return end_checkpoint(sink, handle, timeout_ms, SRL_TXN_COMMIT, err);
}

srload_status srload_sink_rollback(srload_sink *sink, const char *handle, int32_t timeout_ms,
                                   srload_error **err)
{
    return end_checkpoint(sink, handle, timeout_ms, SRL_TXN_ROLL_BACK, err);
}

srload_status srload_sink_recover(srload_sink *sink, const char *handle, int32_t timeout_ms,
                                  srload_error **err)
{
    return end_checkpoint(sink, handle, timeout_ms, SRL_TXN_RECOVER, err);
}
