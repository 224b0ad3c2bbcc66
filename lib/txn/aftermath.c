#include "txn/aftermath.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "base/os/clock.h"
#include "base/os/interrupt.h"

enum {
    PAUSE_MAX_MS = 2000
};

/* A clock that was set back does not make the time longer. */
static int64_t arrival_left_ms(const srl_resolver *resolver, const srl_ticket *ticket)
{
    int64_t age_ms = SRL_MAX(srl_unix_ms() - ticket->issued_unix_ms, 0);
    return resolver->policy->requests_may_be_late ? ticket->arrival_ms - age_ms : 0;
}

/* A running label is the dead sink's load, or the block of an earlier try that was cut short. */
static srload_status end_label(const srl_resolver *resolver, const char *label, srl_verdict *state,
                               srload_error **err)
{
    const srl_label_ops *store = resolver->store->by_label;
    SRL_TRY(srl_resolve(resolver, label, SRL_TARGET_KNOWN, state, err));
    if (state->kind != SRL_VERDICT_LABEL_RUNNING) {
        return SRLOAD_OK;
    }
    if (store->unblock_label != NULL) {
        store->unblock_label(resolver->connection, label);
    }
    return srl_resolve(resolver, label, SRL_TARGET_ABORTED, state, err);
}

/* The server evicts its oldest labels first, so while it knows an older one it has not lost ours.
 */
static srload_status require_memory(const srl_resolver *resolver, const srl_ticket *ticket,
                                    srload_error **err)
{
    bool has_previous = ticket->previous_label.text[0] != '\0';
    srl_verdict state = {.kind = SRL_VERDICT_LABEL_UNKNOWN};
    if (has_previous) {
        SRL_TRY(srl_resolve(resolver, ticket->previous_label.text, SRL_TARGET_KNOWN, &state, err));
    }
    int64_t age_ms = srl_unix_ms() - ticket->issued_unix_ms;
    if (state.kind == SRL_VERDICT_LABEL_COMMITTED || state.kind == SRL_VERDICT_LABEL_ABORTED ||
        (!has_previous && age_ms >= 0 && age_ms < resolver->policy->label_window_ms)) {
        return SRLOAD_OK;
    }
    return srl_fail(err, SRLOAD_ERR_IN_DOUBT, "label_forgotten",
                    "the server knows neither the label %s nor an earlier one, so it may have "
                    "forgotten a commit",
                    ticket->label.text);
}

/*
 * The rows will go again under other labels, so a request that is still on its way must not store
 * them too. The label is blocked against it, or else that time is waited out.
 */
srload_status srl_aftermath_settle(const srl_resolver *resolver, const srl_ticket *ticket,
                                   bool *is_loaded, srload_error **err)
{
    const srl_label_ops *store = resolver->store->by_label;
    const char *label = ticket->label.text;
    for (int64_t round = 0;; round++) {
        int64_t left_ms = arrival_left_ms(resolver, ticket);
        srl_verdict state;
        SRL_TRY(end_label(resolver, label, &state, err));
        *is_loaded = state.kind == SRL_VERDICT_LABEL_COMMITTED;
        if (state.kind == SRL_VERDICT_LABEL_UNKNOWN) {
            SRL_TRY(require_memory(resolver, ticket, err));
        }
        if (*is_loaded || left_ms <= 0 ||
            (store->block_label != NULL &&
             store->block_label(resolver->connection, label, left_ms))) {
            return SRLOAD_OK;
        }
        int64_t pause_ms = srl_backoff_ms(&resolver->policy->backoff, round, 0);
        pause_ms = SRL_MIN(SRL_MAX(pause_ms, 1), SRL_MIN(left_ms, PAUSE_MAX_MS));
        srl_sleep_interruptibly(SRL_MIN(pause_ms, resolver->deadline_ms - srl_now_ms()));
        if (srl_now_ms() >= resolver->deadline_ms || srl_interrupt_poll()) {
            return srl_fail(err, SRLOAD_ERR_TIMEOUT, "timeout",
                            "load %s may still arrive for %" PRId64
                            " s, and its label cannot be blocked; call again",
                            label, (left_ms + 999) / 1000);
        }
    }
}
