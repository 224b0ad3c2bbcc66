#include "txn/txn.h"

#include "base/alloc.h"
#include "txn/commit.h"

struct srl_txn {
    srl_txn_settings settings;
    srl_ledger ledger;
    uint64_t first_unlisted_label; /* Every earlier label has ended, or is in a checkpoint. */
};

srload_status srl_txn_new(const srl_txn_settings *settings, srl_txn **out, srload_error **err)
{
    if ((*out = srl_alloc(1, sizeof **out)) == NULL) {
        return srl_fail_nomem(err);
    }
    **out = (srl_txn){.settings = *settings,
                      .ledger = {.reporter = settings->reporter},
                      .first_unlisted_label = 1};
    return SRLOAD_OK;
}

void srl_txn_free(srl_txn *txn)
{
    if (txn != NULL) {
        srl_prepared_free_list(txn->ledger.first);
        srl_free(txn);
    }
}

void srl_txn_add_prepared(srl_txn *txn, srl_prepared *loads)
{
    srl_ledger_add(&txn->ledger, loads);
}

void srl_txn_include_prepared(const srl_txn *txn, srl_mark_limit *limit, int64_t *oldest_ms)
{
    for (const srl_prepared *entry = txn->ledger.first; entry != NULL; entry = entry->next) {
        *limit = srl_mark_limit_earlier(*limit, entry->limit);
        *oldest_ms = SRL_MIN(*oldest_ms, entry->created_ms);
    }
}

srl_txn_boundary srl_txn_boundary_at(const srl_txn *txn, uint64_t last_sequence)
{
    return (srl_txn_boundary){last_sequence, txn->settings.labels->last_number + 1};
}

static bool belongs_in_checkpoint(const srl_prepared *entry, srl_txn_boundary boundary)
{
    return !entry->is_listed && entry->limit.batch <= boundary.last_sequence;
}

static char *write_handle(const srl_txn *txn, srl_txn_boundary boundary)
{
    const srl_labels *labels = txn->settings.labels;
    srl_checkpoint checkpoint = {.next_number = boundary.next_label_number};
    memcpy(checkpoint.stem.text, labels->stem, sizeof labels->stem);
    bool is_whole = true;
    for (srl_prepared *entry = txn->ledger.first; entry != NULL && is_whole; entry = entry->next) {
        if (belongs_in_checkpoint(entry, boundary)) {
            is_whole = srl_checkpoint_add(&checkpoint, &entry->label, NULL) == SRLOAD_OK;
        }
    }
    char *handle =
        is_whole ? srl_checkpoint_write(&checkpoint, txn->settings.store->identity) : NULL;
    srl_free(checkpoint.labels);
    return handle;
}

srload_status srl_txn_make_checkpoint(srl_txn *txn, srl_txn_boundary boundary, bool has_later_rows,
                                      char **handle, srload_error **err)
{
    if ((*handle = write_handle(txn, boundary)) == NULL) {
        return srl_fail_nomem(err);
    }
    for (srl_prepared *entry = txn->ledger.first; entry != NULL; entry = entry->next) {
        entry->is_listed |= belongs_in_checkpoint(entry, boundary);
    }
    /* Without later rows no label is open, and close needs no request. */
    uint64_t first_open =
        has_later_rows ? boundary.next_label_number : txn->settings.labels->last_number + 1;
    txn->first_unlisted_label = SRL_MAX(txn->first_unlisted_label, first_open);
    return SRLOAD_OK;
}

static srload_status open_resolver(const srl_txn *txn, srl_resolver *resolver, int64_t deadline_ms,
                                   srload_error **err)
{
    return srl_resolver_open(resolver, txn->settings.store, txn->settings.policy, deadline_ms, err);
}

static srload_status run_action(srl_txn *txn, const srl_resolver *resolver,
                                const srl_checkpoint *checkpoint, srl_txn_action action,
                                srload_error **err)
{
    switch (action) {
    case SRL_TXN_COMMIT:
        return srl_commit_checkpoint(resolver, &txn->ledger, checkpoint, err);
    case SRL_TXN_ROLL_BACK:
        return srl_roll_back_checkpoint(resolver, &txn->ledger, checkpoint, err);
    default:
        return strcmp(checkpoint->stem.text, txn->settings.labels->stem) == 0
                   ? srl_bad_argument(err, "the handle is this sink's own; commit it instead")
                   : srl_recover_checkpoint(resolver, &txn->ledger, checkpoint, err);
    }
}

srload_status srl_txn_end_checkpoint(srl_txn *txn, const char *handle, srl_txn_action action,
                                     int64_t deadline_ms, srload_error **err)
{
    srl_checkpoint checkpoint;
    srl_resolver resolver = {0};
    srload_status status =
        srl_checkpoint_read(handle, txn->settings.store->identity, &checkpoint, err);
    if (status == SRLOAD_OK) {
        status = open_resolver(txn, &resolver, deadline_ms, err);
    }
    if (status == SRLOAD_OK) {
        if (action != SRL_TXN_ROLL_BACK) {
            resolver.max_retries = txn->settings.policy->max_commit_retries;
        }
        status = run_action(txn, &resolver, &checkpoint, action, err);
    }
    srl_resolver_close(&resolver);
    srl_free(checkpoint.labels);
    return status;
}

void srl_txn_roll_back_unlisted(srl_txn *txn, int64_t deadline_ms)
{
    for (srl_prepared *entry = txn->ledger.first, *next; entry != NULL; entry = next) {
        next = entry->next;
        if (!entry->is_listed) {
            srl_ledger_end(&txn->ledger, entry->label.text, SRL_FAILED,
                           srl_error_new("no_checkpoint", "they were in no checkpoint at close; "
                                                          "prepare and commit first"));
        }
    }
    /* A transaction that is missed here can never commit, and expires on the server. */
    const srl_labels *labels = txn->settings.labels;
    srl_monitor *monitor = txn->settings.reporter->monitor;
    srl_resolver resolver;
    srload_status status = open_resolver(txn, &resolver, deadline_ms, NULL);
    while (status == SRLOAD_OK && txn->first_unlisted_label <= labels->last_number) {
        uint64_t number = txn->first_unlisted_label;
        srl_label label = srl_label_of(labels->stem, number);
        if (!srl_ledger_is_listed(&txn->ledger, label.text)) {
            srl_verdict state;
            srl_monitor_unlock(monitor);
            status = srl_resolve(&resolver, label.text, SRL_TARGET_ABORTED, &state, NULL);
            srl_monitor_lock(monitor);
        }
        txn->first_unlisted_label =
            SRL_MAX(txn->first_unlisted_label, number + (status == SRLOAD_OK));
    }
    srl_resolver_close(&resolver);
}
