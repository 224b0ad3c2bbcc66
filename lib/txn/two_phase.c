/* The calls of two-phase commit. */
#include "base/alloc.h"
#include "txn/checkpoint.h"
#include "txn/resolver.h"

enum {
    /* Labels are numbered in turn, and at most this many are taken and not yet begun. */
    UNKNOWN_RUN_MAX = 64
};

#define IS_LOST "expired, was rolled back or was never prepared"
#define IS_REFUSED "was rolled back, since the server could no longer commit it"
#define REPLAY_ADVICE "roll the checkpoint back and append its rows again"

/* On success the caller holds the lock. */
static srload_status enter(srload_sink *sink, const void *argument, int32_t timeout_ms,
                           srload_error **err)
{
    if (argument == NULL) {
        return srl_bad_argument(err, "the handle or out is NULL");
    }
    SRL_TRY(srl_check_timeout(timeout_ms, err));
    SRL_TRY(srl_sink_lock(sink, err));
    return sink->policy.transactional
               ? SRLOAD_OK
               : srl_sink_unlock(sink,
                                 srl_bad_argument(err, "this needs the option transactional"));
}

static bool is_due(const srl_prepared *entry, uint64_t sequence)
{
    return !entry->is_listed && entry->limit.batch <= sequence;
}

static char *write_handle(const srload_sink *sink, uint64_t sequence, uint64_t next_number)
{
    srl_checkpoint checkpoint = {.next_number = next_number};
    memcpy(checkpoint.stem.text, sink->labels.stem, sizeof sink->labels.stem);
    bool is_whole = true;
    for (const srl_prepared *entry = sink->ledger; entry != NULL && is_whole; entry = entry->next) {
        if (is_due(entry, sequence)) {
            is_whole = srl_checkpoint_add(&checkpoint, &entry->label, NULL) == SRLOAD_OK;
        }
    }
    char *handle = is_whole ? srl_checkpoint_write(&checkpoint, sink->store.identity) : NULL;
    srl_free(checkpoint.labels);
    return handle;
}

static srload_status prepare_locked(srload_sink *sink, int32_t timeout_ms, char **out,
                                    srload_error **err)
{
    /* Rows that other threads append from now on get later batches, and so later labels. */
    uint64_t sequence = sink->last_sequence;
    uint64_t next_number = sink->labels.last_number + 1;
    SRL_TRY(srl_sink_flush(sink, timeout_ms, err));
    if (sink->phase != SRL_OPEN) {
        return srl_fail_closed(err);
    }
    if ((*out = write_handle(sink, sequence, next_number)) == NULL) {
        return srl_fail_nomem(err);
    }
    for (srl_prepared *entry = sink->ledger; entry != NULL; entry = entry->next) {
        entry->is_listed |= is_due(entry, sequence);
    }
    /* Without later rows no label is open, and close needs no request. */
    uint64_t first_open =
        sink->last_sequence == sequence ? sink->labels.last_number + 1 : next_number;
    sink->first_unlisted_label = SRL_MAX(sink->first_unlisted_label, first_open);
    return SRLOAD_OK;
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

/* What became of a checkpoint's labels that did not end as wished. */
typedef struct misses {
    size_t failed_count, doubt_count;
    const char *first_failed, *first_doubt;
    const char *first_failure_reason;
} misses;

static void end_in_ledger(srload_sink *sink, const char *label, srl_outcome outcome,
                          srload_error *detail)
{
    srl_monitor_lock(&sink->monitor);
    srl_ledger_end(sink, label, outcome, detail);
    srl_monitor_unlock(&sink->monitor);
}

static void note_commit(srload_sink *sink, const char *label, srl_verdict_kind state,
                        bool is_refused, misses *missed)
{
    if (state == SRL_VERDICT_LABEL_COMMITTED) {
        end_in_ledger(sink, label, SRL_LOADED, NULL);
    } else if (state == SRL_VERDICT_LABEL_UNKNOWN) {
        missed->first_doubt = missed->doubt_count++ == 0 ? label : missed->first_doubt;
        end_in_ledger(sink, label, SRL_IN_DOUBT,
                      srl_error_new("label_forgotten", "the server does not know %s", label));
    } else {
        const char *reason = is_refused ? IS_REFUSED : IS_LOST;
        if (missed->failed_count++ == 0) {
            missed->first_failed = label;
            missed->first_failure_reason = reason;
        }
        end_in_ledger(sink, label, SRL_FAILED, srl_error_new("aborted", "%s %s", label, reason));
    }
}

/* While none has committed, the host can still replay the checkpoint whole. */
static srload_status check_committable(const srl_resolver *resolver,
                                       const srl_checkpoint *checkpoint, srload_error **err)
{
    const char *aborted = NULL;
    for (size_t i = 0; i < checkpoint->count; i++) {
        srl_verdict state;
        SRL_TRY(srl_resolve(resolver, checkpoint->labels[i].text, SRL_WISH_TO_KNOW, &state, err));
        if (state.kind == SRL_VERDICT_LABEL_COMMITTED || state.kind == SRL_VERDICT_LABEL_UNKNOWN) {
            return SRLOAD_OK;
        }
        aborted = aborted == NULL && !state.is_prepared ? checkpoint->labels[i].text : aborted;
    }
    return aborted == NULL
               ? SRLOAD_OK
               : srl_fail(err, SRLOAD_ERR_LOAD, "aborted",
                          "nothing was committed, since %s " IS_LOST "; " REPLAY_ADVICE, aborted);
}

/*
 * A label that the server can no longer commit ends the call while the host can still replay the
 * checkpoint whole. Once part of it is in the table, such a label is rolled back and reported.
 */
static srload_status commit_label(const srl_resolver *resolver, const char *label, bool is_first,
                                  misses *missed, srload_error **err)
{
    srl_verdict state;
    srload_error *problem = NULL;
    srload_status status = srl_resolve(resolver, label, SRL_WISH_TO_COMMIT, &state, &problem);
    bool is_refused = status == SRLOAD_ERR_LOAD;
    if (is_refused && !is_first) {
        srl_report(&resolver->sink->reporter, SRLOAD_EVENT_WARNING, problem);
        SRL_TRY(srl_resolve(resolver, label, SRL_WISH_TO_ABORT, &state, err));
    } else if (status != SRLOAD_OK) {
        if (is_refused) {
            srl_error_prefix(&problem, "nothing was committed, so " REPLAY_ADVICE);
        }
        srl_error_give(err, problem);
        return status;
    }
    note_commit(resolver->sink, label, state.kind, is_refused, missed);
    return SRLOAD_OK;
}

static srload_status commit(const srl_resolver *resolver, const srl_checkpoint *checkpoint,
                            srload_error **err)
{
    SRL_TRY(check_committable(resolver, checkpoint, err));
    misses missed = {0};
    for (size_t i = 0; i < checkpoint->count; i++) {
        SRL_TRY(commit_label(resolver, checkpoint->labels[i].text, i == 0, &missed, err));
    }
    if (missed.doubt_count > 0) {
        return srl_fail(err, SRLOAD_ERR_IN_DOUBT, "label_forgotten",
                        "the server no longer knows %zu of %zu transactions, the first %s: each "
                        "either committed or expired",
                        missed.doubt_count, checkpoint->count, missed.first_doubt);
    }
    if (missed.failed_count > 0) {
        return srl_fail(err, SRLOAD_ERR_LOAD, "partly_committed",
                        "%zu of %zu transactions are committed, but %s %s; append the rows that "
                        "are missing again or, on a primary-key table, all of the checkpoint's",
                        checkpoint->count - missed.failed_count, checkpoint->count,
                        missed.first_failed, missed.first_failure_reason);
    }
    return SRLOAD_OK;
}

static srload_status refuse_committed(const char *label, const char *advice, srload_error **err)
{
    return srl_fail(err, SRLOAD_ERR_USAGE, "already_committed", "%s is committed, so %s", label,
                    advice);
}

/* Labels commit in order, so a checkpoint that has begun to is found out before any harm. */
static srload_status roll_back(const srl_resolver *resolver, const srl_checkpoint *checkpoint,
                               srload_error **err)
{
    for (size_t i = 0; i < checkpoint->count; i++) {
        const char *label = checkpoint->labels[i].text;
        srl_verdict state;
        SRL_TRY(srl_resolve(resolver, label, SRL_WISH_TO_ABORT, &state, err));
        if (state.kind == SRL_VERDICT_LABEL_COMMITTED) {
            return refuse_committed(label, "the checkpoint cannot be rolled back; commit it", err);
        }
        end_in_ledger(resolver->sink, label, SRL_FAILED, NULL);
    }
    return SRLOAD_OK;
}

/* Only looks, since a handle that is out of date must not harm the checkpoints after it. */
static srload_status find_successors(const srl_resolver *resolver, const srl_checkpoint *checkpoint,
                                     srl_checkpoint *running, srload_error **err)
{
    uint64_t number = checkpoint->next_number;
    for (int unknown_run = 0; unknown_run < UNKNOWN_RUN_MAX; number++) {
        srl_label label = srl_label_of(checkpoint->stem.text, number);
        srl_verdict state = {.kind = SRL_VERDICT_LABEL_ABORTED};
        if (!srl_checkpoint_lists(checkpoint, label.text)) {
            SRL_TRY(srl_resolve(resolver, label.text, SRL_WISH_TO_KNOW, &state, err));
        }
        if (state.kind == SRL_VERDICT_LABEL_COMMITTED) {
            return refuse_committed(label.text, "there is a later handle to recover with", err);
        }
        if (state.kind == SRL_VERDICT_LABEL_RUNNING) {
            SRL_TRY(srl_checkpoint_add(running, &label, err));
        }
        unknown_run = state.kind == SRL_VERDICT_LABEL_UNKNOWN ? unknown_run + 1 : 0;
    }
    return SRLOAD_OK;
}

static srload_status recover(const srl_resolver *resolver, const srl_checkpoint *checkpoint,
                             srload_error **err)
{
    if (strcmp(checkpoint->stem.text, resolver->sink->labels.stem) == 0) {
        return srl_bad_argument(err, "the handle is this sink's own; commit it instead");
    }
    srl_checkpoint successors = {0};
    srload_status status = find_successors(resolver, checkpoint, &successors, err);
    if (status == SRLOAD_OK) {
        status = roll_back(resolver, &successors, err);
    }
    srl_free(successors.labels);
    return status == SRLOAD_OK ? commit(resolver, checkpoint, err) : status;
}

typedef srload_status ending(const srl_resolver *resolver, const srl_checkpoint *checkpoint,
                             srload_error **err);

static srload_status end_checkpoint(srload_sink *sink, const char *handle, int32_t timeout_ms,
                                    ending *end, srload_error **err)
{
    SRL_TRY(enter(sink, handle, timeout_ms, err));
    srl_monitor_unlock(&sink->monitor);
    srl_checkpoint checkpoint;
    srl_resolver resolver = {0};
    srload_status status = srl_checkpoint_read(handle, sink->store.identity, &checkpoint, err);
    if (status == SRLOAD_OK) {
        status = srl_resolver_begin(&resolver, sink, srl_deadline_after(timeout_ms), err);
    }
    if (status == SRLOAD_OK) {
        status = end(&resolver, &checkpoint, err);
    }
    srl_resolver_end(&resolver);
    srl_free(checkpoint.labels);
    return status;
}

srload_status srload_sink_commit(srload_sink *sink, const char *handle, int32_t timeout_ms,
                                 srload_error **err)
{
    return end_checkpoint(sink, handle, timeout_ms, commit, err);
}

srload_status srload_sink_rollback(srload_sink *sink, const char *handle, int32_t timeout_ms,
                                   srload_error **err)
{
    return end_checkpoint(sink, handle, timeout_ms, roll_back, err);
}

srload_status srload_sink_recover(srload_sink *sink, const char *handle, int32_t timeout_ms,
                                  srload_error **err)
{
    return end_checkpoint(sink, handle, timeout_ms, recover, err);
}

static bool is_listed(const srload_sink *sink, const srl_label *label)
{
    const srl_prepared *entry = sink->ledger;
    while (entry != NULL && strcmp(entry->label.text, label->text) != 0) {
        entry = entry->next;
    }
    return entry != NULL && entry->is_listed;
}

void srl_roll_back_unlisted(srload_sink *sink, int64_t deadline_ms)
{
    for (srl_prepared *entry = sink->ledger, *next; entry != NULL; entry = next) {
        next = entry->next;
        if (!entry->is_listed) {
            srl_ledger_end(sink, entry->label.text, SRL_FAILED,
                           srl_error_new("no_checkpoint", "they were in no checkpoint at close; "
                                                          "prepare and commit first"));
        }
    }
    /* Whatever is missed here can never commit, and expires on the server. */
    srl_resolver resolver;
    srload_status status = srl_resolver_begin(&resolver, sink, deadline_ms, NULL);
    while (status == SRLOAD_OK && sink->first_unlisted_label <= sink->labels.last_number) {
        uint64_t number = sink->first_unlisted_label;
        srl_label label = srl_label_of(sink->labels.stem, number);
        if (!is_listed(sink, &label)) {
            srl_verdict state;
            srl_monitor_unlock(&sink->monitor);
            status = srl_resolve(&resolver, label.text, SRL_WISH_TO_ABORT, &state, NULL);
            srl_monitor_lock(&sink->monitor);
        }
        sink->first_unlisted_label =
            SRL_MAX(sink->first_unlisted_label, number + (status == SRLOAD_OK));
    }
    srl_resolver_end(&resolver);
}
