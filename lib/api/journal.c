/* The public calls of a host that keeps a journal. */
#include "delivery/journal.h"
#include "api/sink.h"
#include "txn/aftermath.h"

srload_status srload_sink_permit(srload_sink *sink, const char *label, srload_error **err)
{
    if (label == NULL) {
        return srl_bad_argument(err, "the label is NULL");
    }
    SRL_TRY(srl_sink_lock(sink, err));
    srl_journal_permit(&sink->delivery, label);
    return srl_sink_unlock(sink, SRLOAD_OK);
}

/* A store without labels cannot be asked, so its guarantee says which way to err, if any. */
static srload_status resolve_by_guarantee(srload_sink *sink, const srl_ticket *ticket,
                                          int *is_loaded, srload_error **err)
{
    const char *guarantee = srload_sink_guarantee(sink);
    if (strcmp(guarantee, "exactly_once") == 0) {
        return srl_fail(err, SRLOAD_ERR_IN_DOUBT, "no_reply",
                        "the destination cannot be asked what became of load %s",
                        ticket->label.text);
    }
    *is_loaded = strcmp(guarantee, "at_most_once") == 0;
    if (!*is_loaded) {
        srl_report(&sink->reporter, SRLOAD_EVENT_WARNING,
                   srl_error_new("may_repeat",
                                 "rows of load %s go again although they may have arrived",
                                 ticket->label.text));
    }
    return SRLOAD_OK;
}

srload_status srload_sink_resolve(srload_sink *sink, const char *ticket, int32_t timeout_ms,
                                  int *is_loaded, srload_error **err)
{
    if (ticket == NULL || is_loaded == NULL) {
        return srl_bad_argument(err, "the ticket or is_loaded is NULL");
    }
    *is_loaded = 0;
    SRL_TRY(srl_check_timeout(timeout_ms, err));
    SRL_TRY(srl_sink_check(sink, err));
    srl_ticket parsed;
    SRL_TRY(srl_ticket_read(ticket, &parsed, err));
    if (parsed.table != srl_ticket_table(sink->store.identity)) {
        return srl_fail(err, SRLOAD_ERR_USAGE, "bad_ticket", "the ticket is for another table");
    }
    if (sink->store.by_label == NULL) {
        return resolve_by_guarantee(sink, &parsed, is_loaded, err);
    }
    srl_resolver resolver;
    bool has_committed = false;
    srload_status status = srl_resolver_open(&resolver, &sink->store, &sink->settings.policy,
                                             srl_deadline_after(timeout_ms), err);
    if (status == SRLOAD_OK) {
        status = srl_aftermath_settle(&resolver, &parsed, &has_committed, err);
    }
    srl_resolver_close(&resolver);
    *is_loaded = has_committed;
    return status;
}

static srload_status read_stamp(const srl_store *store, const char *earlier, int32_t timeout_ms,
                                srl_buf *stamp, srload_error **err)
{
    if (store->table.stamp == NULL) {
        return SRLOAD_OK;
    }
    srl_connection *connection;
    SRL_TRY(srl_store_connect(store, srl_deadline_after(timeout_ms), &connection, err));
    srload_status status = store->table.stamp(connection, earlier, stamp, err);
    srl_store_disconnect(store, connection);
    return status;
}

srload_status srload_sink_stamp_table(srload_sink *sink, const char *earlier, int32_t timeout_ms,
                                      char **out, srload_error **err)
{
    if (out == NULL) {
        return srl_bad_argument(err, "out is NULL");
    }
    *out = NULL;
    SRL_TRY(srl_check_timeout(timeout_ms, err));
    SRL_TRY(srl_sink_check(sink, err));
    srl_buf stamp = {0};
    srload_status status =
        read_stamp(&sink->store, earlier != NULL ? earlier : "", timeout_ms, &stamp, err);
    if (status == SRLOAD_OK && (*out = srl_buf_take(&stamp)) == NULL) {
        status = srl_fail_nomem(err);
    }
    srl_buf_free(&stamp);
    return status;
}
