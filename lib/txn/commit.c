#include "txn/commit.h"

#include "base/alloc.h"

enum {
    /* Labels are numbered in turn, and at most this many are taken and not yet begun. */
    UNKNOWN_RUN_MAX = 64
};

#define IS_LOST "expired, was rolled back or was never prepared"
#define IS_REFUSED "was rolled back, since the server could no longer commit it"
#define REPLAY_ADVICE "roll the checkpoint back and append its rows again"

/* These are the labels of a checkpoint that could not be committed. */
typedef struct uncommitted {
    size_t failed_count, doubt_count;
    const char *first_failed, *first_doubt;
    const char *first_failure_reason;
} uncommitted;

static void end_in_ledger(srl_ledger *ledger, const char *label, srl_outcome outcome,
                          srload_error *detail)
{
    srl_monitor_lock(ledger->reporter->monitor);
    srl_ledger_end(ledger, label, outcome, detail);
    srl_monitor_unlock(ledger->reporter->monitor);
}

static void record_commit(srl_ledger *ledger, const char *label, srl_verdict_kind state,
                          bool is_refused, uncommitted *failures)
{
    if (state == SRL_VERDICT_LABEL_COMMITTED) {
        end_in_ledger(ledger, label, SRL_LOADED, NULL);
    } else if (state == SRL_VERDICT_LABEL_UNKNOWN) {
        failures->first_doubt = failures->doubt_count++ == 0 ? label : failures->first_doubt;
        end_in_ledger(ledger, label, SRL_IN_DOUBT,
                      srl_error_new("label_forgotten", "the server does not know %s", label));
    } else {
        const char *reason = is_refused ? IS_REFUSED : IS_LOST;
        if (failures->failed_count++ == 0) {
            failures->first_failed = label;
            failures->first_failure_reason = reason;
        }
        end_in_ledger(ledger, label, SRL_FAILED, srl_error_new("aborted", "%s %s", label, reason));
    }
}

/* While none has committed, the host can still replay the checkpoint whole. */
static srload_status check_committable(const srl_resolver *resolver,
                                       const srl_checkpoint *checkpoint, srload_error **err)
{
    const char *aborted = NULL;
    for (size_t i = 0; i < checkpoint->count; i++) {
        srl_verdict state;
        SRL_TRY(srl_resolve(resolver, checkpoint->labels[i].text, SRL_TARGET_KNOWN, &state, err));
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
static srload_status commit_label(const srl_resolver *resolver, srl_ledger *ledger,
                                  const char *label, bool is_first, uncommitted *failures,
                                  srload_error **err)
{
    srl_verdict state;
    srload_error *problem = NULL;
    srload_status status = srl_resolve(resolver, label, SRL_TARGET_COMMITTED, &state, &problem);
    bool is_refused = status == SRLOAD_ERR_LOAD;
    if (is_refused && !is_first) {
        srl_report(ledger->reporter, SRLOAD_EVENT_WARNING, problem);
        SRL_TRY(srl_resolve(resolver, label, SRL_TARGET_ABORTED, &state, err));
    } else if (status != SRLOAD_OK) {
        if (is_refused) {
            srl_error_prefix(&problem, "nothing was committed, so " REPLAY_ADVICE);
        }
        srl_error_give(err, problem);
        return status;
    }
    record_commit(ledger, label, state.kind, is_refused, failures);
    return SRLOAD_OK;
}

srload_status srl_commit_checkpoint(const srl_resolver *resolver, srl_ledger *ledger,
                                    const srl_checkpoint *checkpoint, srload_error **err)
{
    SRL_TRY(check_committable(resolver, checkpoint, err));
    uncommitted failures = {0};
    for (size_t i = 0; i < checkpoint->count; i++) {
        SRL_TRY(commit_label(resolver, ledger, checkpoint->labels[i].text, i == 0, &failures, err));
    }
    if (failures.doubt_count > 0) {
        return srl_fail(err, SRLOAD_ERR_IN_DOUBT, "label_forgotten",
                        "the server no longer knows %zu of %zu transactions, the first %s: each "
                        "either committed or expired",
                        failures.doubt_count, checkpoint->count, failures.first_doubt);
    }
    if (failures.failed_count > 0) {
        return srl_fail(err, SRLOAD_ERR_LOAD, "partly_committed",
                        "%zu of %zu transactions are committed, but %s %s; append the rows that "
                        "are missing again or, on a primary-key table, all of the checkpoint's",
                        checkpoint->count - failures.failed_count, checkpoint->count,
                        failures.first_failed, failures.first_failure_reason);
    }
    return SRLOAD_OK;
}

static srload_status refuse_committed(const char *label, const char *advice, srload_error **err)
{
    return srl_fail(err, SRLOAD_ERR_USAGE, "already_committed", "%s is committed, so %s", label,
                    advice);
}

/* Labels commit in order, so a partly committed checkpoint is noticed before any is aborted. */
srload_status srl_roll_back_checkpoint(const srl_resolver *resolver, srl_ledger *ledger,
                                       const srl_checkpoint *checkpoint, srload_error **err)
{
    for (size_t i = 0; i < checkpoint->count; i++) {
        const char *label = checkpoint->labels[i].text;
        srl_verdict state;
        SRL_TRY(srl_resolve(resolver, label, SRL_TARGET_ABORTED, &state, err));
        if (state.kind == SRL_VERDICT_LABEL_COMMITTED) {
            return refuse_committed(label, "the checkpoint cannot be rolled back; commit it", err);
        }
        end_in_ledger(ledger, label, SRL_FAILED, NULL);
    }
    return SRLOAD_OK;
}

/* Lists the later transactions and aborts none, since the handle may turn out to be an old one. */
static srload_status find_successors(const srl_resolver *resolver, const srl_checkpoint *checkpoint,
                                     srl_checkpoint *running, srload_error **err)
{
    uint64_t number = checkpoint->next_number;
    for (int unknown_run = 0; unknown_run < UNKNOWN_RUN_MAX; number++) {
        srl_label label = srl_label_of(checkpoint->stem.text, number);
        srl_verdict state = {.kind = SRL_VERDICT_LABEL_ABORTED};
        if (!srl_checkpoint_lists(checkpoint, label.text)) {
            SRL_TRY(srl_resolve(resolver, label.text, SRL_TARGET_KNOWN, &state, err));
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

srload_status srl_recover_checkpoint(const srl_resolver *resolver, srl_ledger *ledger,
                                     const srl_checkpoint *checkpoint, srload_error **err)
{
    srl_checkpoint successors = {0};
    srload_status status = find_successors(resolver, checkpoint, &successors, err);
    if (status == SRLOAD_OK) {
        status = srl_roll_back_checkpoint(resolver, ledger, &successors, err);
    }
    srl_free(successors.labels);
    return status == SRLOAD_OK ? srl_commit_checkpoint(resolver, ledger, checkpoint, err) : status;
}
