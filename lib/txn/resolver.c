#include "txn/resolver.h"

#include "base/alloc.h"
#include "base/os/clock.h"
#include "base/os/interrupt.h"

enum {
    PAUSE_MAX_MS = 2000
};

static bool has_time(const srl_resolver *resolver)
{
    return srl_now_ms() < resolver->deadline_ms && !srl_interrupt_poll();
}

srload_status srl_resolver_open(srl_resolver *resolver, const srl_store *store,
                                const srl_policy *policy, int64_t deadline_ms, srload_error **err)
{
    *resolver = (srl_resolver){
        .store = store, .policy = policy, .deadline_ms = deadline_ms, .max_retries = -1};
    return srl_store_connect(store, deadline_ms, &resolver->connection, err);
}

void srl_resolver_close(srl_resolver *resolver)
{
    srl_store_disconnect(resolver->store, resolver->connection);
}

static bool is_reached(const srl_policy *policy, srl_target_state target,
                       const srl_verdict *verdict)
{
    switch (verdict->kind) {
    case SRL_VERDICT_UNCLEAR:
        return false;
    case SRL_VERDICT_LABEL_RUNNING:
        /* A load that is not prepared has unknown contents, and must never be committed. */
        return target == SRL_TARGET_KNOWN ||
               (target == SRL_TARGET_COMMITTED && !verdict->is_prepared);
    case SRL_VERDICT_LABEL_COMMITTED:
        return target != SRL_TARGET_COMMITTED || verdict->is_visible || !policy->wait_visible;
    default:
        return true;
    }
}

static srl_verdict act(const srl_resolver *resolver, const char *label, srl_target_state target)
{
    const srl_label_ops *store = resolver->store->by_label;
    if (target == SRL_TARGET_COMMITTED) {
        return store->commit(resolver->connection, label);
    }
    store->cancel(resolver->connection, label);
    return (srl_verdict){.kind = SRL_VERDICT_UNCLEAR};
}

srload_status srl_resolve(const srl_resolver *resolver, const char *label, srl_target_state target,
                          srl_verdict *state, srload_error **err)
{
    srload_error *last = NULL;
    bool has_committed = false;
    bool is_refused = false;
    int64_t failure_count = 0;
    for (int64_t round = 0; has_time(resolver); round++) {
        srl_verdict verdict = resolver->store->by_label->ask(resolver->connection, label);
        if (has_committed && verdict.kind == SRL_VERDICT_LABEL_UNKNOWN) {
            /* It became visible, and was evicted before the question. */
            verdict = (srl_verdict){.kind = SRL_VERDICT_LABEL_COMMITTED, .is_visible = true};
        }
        if (is_reached(resolver->policy, target, &verdict)) {
            *state = verdict;
            srload_error_free(last);
            return SRLOAD_OK;
        }
        bool is_open = verdict.kind == SRL_VERDICT_LABEL_RUNNING;
        if (is_open && is_refused) {
            srl_error_give(err, srl_error_new("aborted",
                                              "%s is prepared, but the server can no "
                                              "longer commit it: %s",
                                              label, srload_error_message(last)));
            srload_error_free(last);
            return SRLOAD_ERR_LOAD;
        }
        srl_verdict result = is_open ? act(resolver, label, target) : verdict;
        srload_error *problem = result.detail;
        is_refused = result.kind == SRL_VERDICT_REFUSED;
        if (srl_error_is_nomem(problem)) {
            srload_error_free(problem);
            srload_error_free(last);
            return srl_fail_nomem(err);
        }
        has_committed |= verdict.kind == SRL_VERDICT_LABEL_COMMITTED ||
                         (is_open && target == SRL_TARGET_COMMITTED && problem == NULL);
        failure_count += problem != NULL && !is_refused;
        if (problem != NULL && (last == NULL || has_time(resolver))) {
            srl_error_replace(&last, problem);
        } else {
            srload_error_free(problem);
        }
        if (resolver->max_retries >= 0 && failure_count > resolver->max_retries) {
            break;
        }
        if (round > 0 || !is_open) {
            int64_t pause_ms =
                SRL_MIN(srl_backoff_ms(&resolver->policy->backoff, round, 0), PAUSE_MAX_MS);
            srl_sleep_interruptibly(
                SRL_MIN(SRL_MAX(pause_ms, 1), resolver->deadline_ms - srl_now_ms()));
        }
    }
    srl_error_give(
        err,
        srl_error_new("timeout", "transaction %s %s; call again%s%s", label,
                      has_committed ? "is not known to be visible yet" : "has not ended yet",
                      last != NULL ? ". The last error was: " : "", srload_error_message(last)));
    srload_error_free(last);
    return SRLOAD_ERR_TIMEOUT;
}
