#include "delivery/policy.h"

#include "base/alloc.h"

enum {
    OVERLOAD_EXTRA_STEPS = 2, /* An overloaded server starts so much further along the backoff. */
    POLL_MAX_MS = 2000,       /* Questions and checks are cheap, and a flush is waiting for them. */
    ABORT_GRACE_MS = 1000,    /* The server counts its timeout in whole seconds. */
    CANCEL_GRACE_MS = 2000,   /* A load gets at least this long to commit after a lost reply. */
    ANSWER_FRESH_MS = 1000,   /* An answer about a label is trusted for this long. */
};

/* The inputs of one decision. */
typedef struct turn {
    srl_load_state *load;
    const srl_policy *policy;
    const srl_verdict *verdict;
    const srl_moment *moment;
} turn;

int64_t srl_commit_horizon_ms(const srl_policy *policy)
{
    return policy->load_timeout_ms + ABORT_GRACE_MS;
}

static bool may_arrive_late(const srl_load_state *load, const srl_policy *policy)
{
    return policy->requests_may_be_late && load->effect == SRL_EFFECT_MAY_ARRIVE_LATE;
}

/* A request that arrives at the last moment has a whole timeout of its own. */
int64_t srl_load_undecided_until_ms(const srl_load_state *load, const srl_policy *policy)
{
    return may_arrive_late(load, policy) && !policy->has_no_labels
               ? SRL_MAX(load->may_commit_until_ms,
                         load->may_arrive_until_ms + srl_commit_horizon_ms(policy))
               : load->may_commit_until_ms;
}

/* An unresolved load falls due at the moment of its answer, so due_ms gives the answer's age. */
bool srl_load_has_stale_answer(const srl_load_state *load, const srl_policy *policy, int64_t now_ms)
{
    return srl_load_is_unresolved(load) && !policy->has_no_labels &&
           now_ms - load->due_ms >= ANSWER_FRESH_MS;
}

/* ---- Ends and waits ------------------------------------------------------------------------ */

static void finish(srl_load_state *load, srl_outcome outcome, srl_reason reason)
{
    load->step = SRL_STEP_DONE;
    load->outcome = outcome;
    load->reason = reason;
}

void srl_load_give_up(srl_load_state *load, srl_reason reason)
{
    srl_outcome outcome = srl_load_is_unresolved(load) ? SRL_IN_DOUBT : SRL_FAILED;
    finish(load, srl_load_is_committed(load) ? SRL_LOADED : outcome, reason);
}

static void schedule(const turn *t, srl_step step, int64_t wait_ms)
{
    t->load->step = step;
    t->load->due_ms = t->moment->now_ms + wait_ms;
}

/* A late request may commit during the wait, so an unresolved load asks before it is sent. */
static void schedule_send(const turn *t, int64_t wait_ms)
{
    bool asks_first = srl_load_is_unresolved(t->load) && !t->policy->has_no_labels;
    t->load->resend = asks_first ? SRL_RESEND_AT_ONCE : SRL_RESEND_AFTER_BACKOFF;
    schedule(t, asks_first ? SRL_STEP_ASK : SRL_STEP_SEND, wait_ms);
}

/* Waiting for a load that is making progress does not count as a retry. */
static void poll_label(const turn *t, srl_step step)
{
    int64_t wait_ms = srl_backoff_ms(&t->policy->backoff, t->load->polls, t->moment->random);
    t->load->polls = SRL_MIN(t->load->polls + 1, 1000);
    schedule(t, step, SRL_MIN(SRL_MAX(wait_ms, 1), POLL_MAX_MS));
}

static bool is_below_max_retries(const srl_load_state *load, const srl_policy *policy)
{
    return policy->max_retries < 0 || load->retries < policy->max_retries;
}

static bool has_retries_left(const turn *t, srl_step step)
{
    return (t->moment->was_interrupted || is_below_max_retries(t->load, t->policy)) &&
           !(step == SRL_STEP_SEND && t->load->unknown_errors == SRL_UNKNOWN_ERRORS_EXPIRED);
}

static void retry(const turn *t, srl_step step)
{
    srl_load_state *load = t->load;
    if (!has_retries_left(t, step)) {
        srl_load_give_up(load, SRL_REASON_RETRIES_EXHAUSTED);
        return;
    }
    int extra = t->verdict->kind == SRL_VERDICT_OVERLOADED ? OVERLOAD_EXTRA_STEPS : 0;
    int64_t wait_ms =
        srl_backoff_ms(&t->policy->backoff, load->retries++ + extra, t->moment->random);
    wait_ms = SRL_MAX(wait_ms, t->verdict->rest_ms);
    if (step == SRL_STEP_SEND) {
        schedule_send(t, wait_ms);
    } else {
        schedule(t, step, wait_ms);
    }
}

/* No attempt that the server has received can commit, so the load may go again. */
static void resend(const turn *t)
{
    srl_load_state *load = t->load;
    load->effect = may_arrive_late(load, t->policy) ? load->effect : SRL_EFFECT_NONE;
    if (load->resend == SRL_RESEND_NEVER) {
        finish(load, SRL_FAILED, SRL_REASON_VERDICT);
    } else if (load->resend == SRL_RESEND_AFTER_BACKOFF) {
        retry(t, SRL_STEP_SEND);
    } else {
        schedule(t, SRL_STEP_SEND, 0);
    }
}

static bool is_late_request_possible(const turn *t)
{
    return may_arrive_late(t->load, t->policy) && t->moment->now_ms < t->load->may_arrive_until_ms;
}

/* ---- After a commit ------------------------------------------------------------------------ */

static bool awaits_visibility(const srl_load_state *load, const srl_policy *policy)
{
    return policy->wait_visible && load->effect != SRL_EFFECT_VISIBLE;
}

/* The table is checked at once, so the due time that this sets is for the step after that. */
static void on_committed(const turn *t, bool is_visible)
{
    t->load->effect = is_visible ? SRL_EFFECT_VISIBLE : SRL_EFFECT_COMMITTED;
    if (awaits_visibility(t->load, t->policy)) {
        poll_label(t, SRL_STEP_AWAIT_VISIBLE);
    }
    t->load->step = SRL_STEP_REVALIDATE;
}

/* The server never compares bodies, so a committed label proves nothing unless it can be ours. */
static void on_label_committed(const turn *t)
{
    srl_load_state *load = t->load;
    if (load->body == SRL_BODY_SENT) {
        on_committed(t, t->verdict->is_visible);
    } else if (load->body == SRL_BODY_DUPLICATE) {
        load->effect = SRL_EFFECT_UNKNOWABLE;
        finish(load, SRL_IN_DOUBT, SRL_REASON_LABEL_CLASH);
    } else {
        load->needs_new_label = true;
        resend(t);
    }
}

bool srl_load_retry_revalidation(srl_load_state *load, const srl_policy *policy, int64_t now_ms)
{
    if (!is_below_max_retries(load, policy)) {
        return false;
    }
    int64_t wait_ms = srl_backoff_ms(&policy->backoff, load->retries++, 0);
    load->due_ms = now_ms + SRL_MIN(wait_ms, POLL_MAX_MS);
    return true;
}

/* The server does not say which rows it filtered, so they may be among those that are in doubt. */
void srl_load_end_revalidation(srl_load_state *load, const srl_policy *policy, uint64_t row_count)
{
    load->rows_filtered = SRL_MIN(load->rows_filtered, row_count);
    if (load->step == SRL_STEP_REVALIDATE && awaits_visibility(load, policy)) {
        load->step = SRL_STEP_AWAIT_VISIBLE;
    } else if (load->step == SRL_STEP_REVALIDATE) {
        finish(load, SRL_LOADED, SRL_REASON_VERDICT);
    }
}

void srl_load_doubt(srl_load_state *load)
{
    finish(load, SRL_IN_DOUBT, SRL_REASON_VERDICT);
}

/* The server evicts only labels that have become visible, so an unknown one is visible too. */
static void after_visibility_poll(const turn *t)
{
    if (t->verdict->is_visible || t->verdict->kind == SRL_VERDICT_LABEL_UNKNOWN) {
        t->load->effect = SRL_EFFECT_VISIBLE;
        finish(t->load, SRL_LOADED, SRL_REASON_VERDICT);
    } else {
        poll_label(t, SRL_STEP_AWAIT_VISIBLE);
    }
}

/* ---- Around a send ------------------------------------------------------------------------- */

void srl_load_set_label(srl_load_state *load, const srl_label *label)
{
    load->label = *label;
    load->needs_new_label = false;
}

void srl_load_set_previous_label(srl_load_state *load, const srl_label *label)
{
    load->previous_label = *label;
}

void srl_load_defer(srl_load_state *load, int64_t due_ms)
{
    load->due_ms = due_ms;
}

/*
 * Other rows need another label, unless only the old one keeps a late request from doubling them.
 */
void srl_load_change_rows(srl_load_state *load)
{
    load->needs_new_label |= !srl_load_has_live_attempt(load);
}

void srl_load_ask_again(srl_load_state *load)
{
    load->step = SRL_STEP_ASK;
    load->resend = SRL_RESEND_POSTPONED;
}

/* A known outage has no time limit, so the clock starts again at the next unknown error. */
static void time_unknown_errors(const turn *t, bool is_unknown)
{
    srl_load_state *load = t->load;
    int64_t limit_ms = t->policy->unknown_error_retry_ms;
    if (load->unknown_errors == SRL_UNKNOWN_ERRORS_NONE) {
        load->unknown_errors_since_ms = t->moment->now_ms;
    }
    bool is_expired =
        limit_ms >= 0 && t->moment->now_ms - load->unknown_errors_since_ms >= limit_ms;
    load->unknown_errors = !is_unknown  ? SRL_UNKNOWN_ERRORS_NONE
                           : is_expired ? SRL_UNKNOWN_ERRORS_EXPIRED
                                        : SRL_UNKNOWN_ERRORS_RETRIED;
}

static void record_attempt(const turn *t)
{
    srl_load_state *load = t->load;
    srl_verdict_kind kind = t->verdict->kind;

    /* A server that calls every fresh label committed is broken in a way that no driver knows. */
    time_unknown_errors(t, t->verdict->is_unlisted || kind == SRL_VERDICT_LABEL_COMMITTED);

    /* A load that was slow to send may be as slow to commit. */
    load->cancel_grace_ms = SRL_MAX(SRL_MAX(load->cancel_grace_ms, CANCEL_GRACE_MS),
                                    t->moment->now_ms - t->moment->step_started_ms);
    load->cancel_due_ms = t->moment->now_ms + load->cancel_grace_ms;
    load->attempts = load->attempts == SRL_ATTEMPTS_NONE   ? SRL_ATTEMPTS_ONE
                     : load->label_state == SRL_LABEL_FREE ? SRL_ATTEMPTS_IN_TURN
                                                           : SRL_ATTEMPTS_OVERLAPPING;
    load->label_state = SRL_LABEL_IN_USE;
    load->resend = SRL_RESEND_AFTER_BACKOFF;
    load->polls = 0;
    load->may_commit_until_ms = t->moment->now_ms + srl_commit_horizon_ms(t->policy);
    load->has_counts = kind == SRL_VERDICT_COMMITTED;
    load->rows_filtered = t->verdict->rows_filtered;
}

static void record_sent_body(const turn *t)
{
    srl_load_state *load = t->load;
    srl_verdict_kind kind = t->verdict->kind;
    bool is_duplicate = kind == SRL_VERDICT_LABEL_COMMITTED || kind == SRL_VERDICT_LABEL_RUNNING;
    load->body = is_duplicate && load->body != SRL_BODY_SENT ? SRL_BODY_DUPLICATE : SRL_BODY_SENT;
    if ((kind == SRL_VERDICT_UNCLEAR || kind == SRL_VERDICT_LABEL_RUNNING) &&
        !srl_load_is_unresolved(load)) {
        load->effect = SRL_EFFECT_MAY_COMMIT;
        load->unresolved_since_ms = t->moment->step_started_ms;
    }
    if (kind == SRL_VERDICT_UNCLEAR && !t->verdict->has_arrived) {
        load->effect = SRL_EFFECT_MAY_ARRIVE_LATE;
        load->may_arrive_until_ms = load->may_commit_until_ms;
    }
}

/*
 * The good rows will go under new labels, which would not keep a late request from storing them
 * too. That request need not be rejected as this one was: a missing partition may have been added.
 */
static void on_bad_rows(const turn *t)
{
    srl_load_state *load = t->load;
    if (load->effect == SRL_EFFECT_MAY_ARRIVE_LATE &&
        t->moment->step_started_ms < load->may_arrive_until_ms) {
        schedule_send(t, load->may_arrive_until_ms - t->moment->now_ms);
    } else {
        load->effect = SRL_EFFECT_NONE;
        finish(load, SRL_FAILED, SRL_REASON_VERDICT);
    }
}

static void after_send(const turn *t)
{
    srl_load_state *load = t->load;
    record_attempt(t);
    if (t->verdict->body_sent) {
        record_sent_body(t);
    }
    switch (t->verdict->kind) {
    case SRL_VERDICT_COMMITTED:
        on_committed(t, t->verdict->is_visible);
        break;
    case SRL_VERDICT_MISCOUNTED:
        finish(load, SRL_IN_DOUBT, SRL_REASON_VERDICT);
        break;
    case SRL_VERDICT_BAD_ROWS:
    case SRL_VERDICT_NO_ROWS:
        on_bad_rows(t);
        break;
    case SRL_VERDICT_REFUSED:
        srl_load_give_up(load, SRL_REASON_VERDICT);
        break;
    case SRL_VERDICT_LABEL_COMMITTED:
        on_label_committed(t);
        break;
    case SRL_VERDICT_LABEL_RUNNING:
        schedule(t, SRL_STEP_ASK, 0);
        break;
    default:
        if (t->verdict->kind == SRL_VERDICT_UNCLEAR && t->verdict->body_sent) {
            schedule(t, SRL_STEP_ASK, 0);
        } else {
            resend(t);
        }
    }
}

static void after_prepare(const turn *t)
{
    srl_load_state *load = t->load;
    srl_verdict_kind kind = t->verdict->kind;
    record_attempt(t);
    if (kind == SRL_VERDICT_COMMITTED) {
        /* A transaction whose rows were all filtered out has ended already. */
        load->effect = t->verdict->is_visible ? SRL_EFFECT_VISIBLE : SRL_EFFECT_PREPARED;
        finish(load, SRL_LOADED, SRL_REASON_VERDICT);
        return;
    }
    if (kind == SRL_VERDICT_BAD_ROWS || kind == SRL_VERDICT_NO_ROWS) {
        finish(load, SRL_FAILED, SRL_REASON_VERDICT);
        return;
    }
    if (kind == SRL_VERDICT_MISCOUNTED || kind == SRL_VERDICT_REFUSED) {
        load->resend = SRL_RESEND_NEVER;
    }
    if (t->verdict->has_begun) {
        load->needs_new_label = true;
        schedule(t, SRL_STEP_CANCEL, 0);
    } else {
        resend(t);
    }
}

static srl_effect effect_of(srl_row_counts counts)
{
    return counts.maybe_written > 0 ? SRL_EFFECT_MAY_ARRIVE_LATE
           : counts.written > 0     ? SRL_EFFECT_PARTLY_WRITTEN
                                    : SRL_EFFECT_NONE;
}

void srl_load_count_rows(srl_load_state *load, srl_row_counts counts)
{
    load->effect = effect_of(counts);

    /* The limits on retries are meant for a server that takes nothing. */
    if (counts.has_written_more) {
        load->retries = 0;
        load->unknown_errors = SRL_UNKNOWN_ERRORS_NONE;
    }
}

void srl_load_conclude_rows(srl_load_state *load, srl_row_counts counts)
{
    if (load->outcome != SRL_LOADED) {
        load->effect = effect_of(counts);
        srl_load_give_up(load, load->reason);
    }
}

static void after_send_without_label(const turn *t)
{
    srl_verdict_kind kind = t->verdict->kind;
    time_unknown_errors(t, t->verdict->is_unlisted);
    t->load->may_commit_until_ms = t->moment->now_ms + srl_commit_horizon_ms(t->policy);
    if (kind == SRL_VERDICT_COMMITTED) {
        on_committed(t, true);
    } else if (kind >= SRL_VERDICT_BAD_ROWS) {
        srl_load_give_up(t->load, SRL_REASON_VERDICT);
    } else {
        retry(t, SRL_STEP_SEND);
    }
}

/* ---- After a question ---------------------------------------------------------------------- */

/* An answer shows that the last request has arrived only if it cannot be about an earlier one. */
static void record_answer(const turn *t)
{
    srl_load_state *load = t->load;
    srl_verdict_kind kind = t->verdict->kind;
    bool is_late = load->effect == SRL_EFFECT_MAY_ARRIVE_LATE;
    if (is_late && kind == SRL_VERDICT_LABEL_RUNNING &&
        load->attempts != SRL_ATTEMPTS_OVERLAPPING) {
        /* The request may have arrived only now, and the server counts its timeout from then. */
        load->may_commit_until_ms = SRL_MIN(t->moment->now_ms, load->may_arrive_until_ms) +
                                    srl_commit_horizon_ms(t->policy);
        load->effect = SRL_EFFECT_MAY_COMMIT;
    } else if (is_late && kind == SRL_VERDICT_LABEL_ABORTED && load->attempts == SRL_ATTEMPTS_ONE) {
        load->effect = SRL_EFFECT_MAY_COMMIT;
    }
    if (kind == SRL_VERDICT_LABEL_ABORTED && load->effect != SRL_EFFECT_MAY_ARRIVE_LATE) {
        load->label_state = SRL_LABEL_FREE;
    }
}

static void on_label_running(const turn *t)
{
    srl_load_state *load = t->load;
    if (!srl_load_is_unresolved(load) && load->label_state != SRL_LABEL_CANCELLED) {
        /* The transaction lacks its body, so it only blocks the label until its timeout. */
        load->label_state = SRL_LABEL_CANCELLED;
        schedule(t, SRL_STEP_CANCEL, 0);
    } else if (t->policy->transactional) {
        retry(t, SRL_STEP_CANCEL);
    } else if (t->moment->now_ms >= load->may_commit_until_ms) {
        retry(t, SRL_STEP_ASK);
    } else if (t->moment->now_ms >= load->cancel_due_ms && has_retries_left(t, SRL_STEP_SEND)) {
        /*
         * The server may have restarted, which leaves the label running until its timeout. The
         * grace doubles, so that a load which is only slow gets to commit in the end.
         */
        load->cancel_grace_ms =
            SRL_MIN(2 * load->cancel_grace_ms, srl_commit_horizon_ms(t->policy));
        load->cancel_due_ms = t->moment->now_ms + load->cancel_grace_ms;
        schedule(t, SRL_STEP_CANCEL, 0);
    } else {
        poll_label(t, SRL_STEP_ASK);
    }
}

/* A label that has committed becomes unknown too, once the server has evicted it. */
static void on_label_unknown(const turn *t)
{
    srl_load_state *load = t->load;
    bool has_previous = load->previous_label.text[0] != '\0';
    bool is_in_window = t->moment->now_ms - load->unresolved_since_ms < t->policy->label_window_ms;
    if (!srl_load_is_unresolved(load) || (!has_previous && is_in_window)) {
        resend(t);
    } else if (has_previous && load->step == SRL_STEP_ASK) {
        schedule(t, SRL_STEP_ASK_PREVIOUS, 0);
    } else {
        load->effect = is_late_request_possible(t) ? load->effect : SRL_EFFECT_UNKNOWABLE;
        finish(load, SRL_IN_DOUBT, SRL_REASON_LABEL_FORGOTTEN);
    }
}

static void after_ask(const turn *t)
{
    record_answer(t);
    switch (t->verdict->kind) {
    case SRL_VERDICT_LABEL_COMMITTED:
        on_label_committed(t);
        break;
    case SRL_VERDICT_LABEL_RUNNING:
        on_label_running(t);
        break;
    case SRL_VERDICT_LABEL_ABORTED:
        resend(t);
        break;
    case SRL_VERDICT_LABEL_UNKNOWN:
        on_label_unknown(t);
        break;
    default:
        time_unknown_errors(t, false);

        /* A prepared transaction that was left behind would hold its rows until it expires. */
        bool needs_answer = srl_load_is_unresolved(t->load) || t->policy->transactional;
        retry(t, needs_answer ? SRL_STEP_ASK : SRL_STEP_SEND);
    }
}

/*
 * The server evicts its oldest labels first, so while it knows an older one it has not lost ours.
 */
static void after_ask_previous(const turn *t)
{
    srl_verdict_kind kind = t->verdict->kind;
    if (kind == SRL_VERDICT_LABEL_COMMITTED || kind == SRL_VERDICT_LABEL_ABORTED) {
        resend(t);
    } else if (kind == SRL_VERDICT_UNCLEAR) {
        retry(t, SRL_STEP_ASK);
    } else {
        on_label_unknown(t);
    }
}

static void after_fence_poll(const turn *t)
{
    record_answer(t);
    srl_verdict_kind kind = t->verdict->kind;
    bool may_commit = kind == SRL_VERDICT_LABEL_RUNNING || kind == SRL_VERDICT_UNCLEAR
                          ? t->moment->now_ms < srl_load_undecided_until_ms(t->load, t->policy)
                          : kind != SRL_VERDICT_LABEL_COMMITTED && is_late_request_possible(t);
    if (may_commit) {
        poll_label(t, SRL_STEP_FENCE);
    } else {
        t->load->step = SRL_STEP_DONE;
    }
}

void srl_load_advance(srl_load_state *load, const srl_policy *policy, const srl_verdict *verdict,
                      const srl_moment *moment)
{
    const turn t = {load, policy, verdict, moment};
    switch (load->step) {
    case SRL_STEP_SEND:
        if (policy->has_no_labels) {
            after_send_without_label(&t);
        } else if (policy->transactional) {
            after_prepare(&t);
        } else {
            after_send(&t);
        }
        break;
    case SRL_STEP_ASK:
        after_ask(&t);
        break;
    case SRL_STEP_ASK_PREVIOUS:
        after_ask_previous(&t);
        break;
    case SRL_STEP_CANCEL:
        schedule(&t, SRL_STEP_ASK, 0);
        break;
    case SRL_STEP_AWAIT_VISIBLE:
        after_visibility_poll(&t);
        break;
    case SRL_STEP_FENCE:
        after_fence_poll(&t);
        break;
    case SRL_STEP_REVALIDATE: /* These two make no request that has a verdict. */
    case SRL_STEP_DONE:
        break;
    }
}

/* ---- From one load to the next ------------------------------------------------------------- */

/* The labels stay, since events and the spool name the last load until another is sent. */
static void reset(srl_load_state *load)
{
    *load = (srl_load_state){.label = load->label, .previous_label = load->previous_label};
}

void srl_load_begin_next(srl_load_state *load, int64_t due_ms)
{
    reset(load);
    load->needs_new_label = true;
    load->due_ms = due_ms;
}

void srl_load_end_batch(srl_load_state *load, srl_outcome outcome, srl_reason reason)
{
    reset(load);
    finish(load, outcome, reason);
}

void srl_load_raise_fence(srl_load_state *load)
{
    load->step = SRL_STEP_FENCE;
}

void srl_load_resume(srl_load_state *load, const srl_policy *policy,
                     const srl_inherited_load *inherited)
{
    *load =
        (srl_load_state){.label = inherited->label, .previous_label = inherited->previous_label};
    if (inherited->is_unresolved) {
        load->effect = SRL_EFFECT_MAY_ARRIVE_LATE;
        load->body = SRL_BODY_SENT;
        load->attempts = inherited->is_only_attempt ? SRL_ATTEMPTS_ONE : SRL_ATTEMPTS_OVERLAPPING;
        load->unresolved_since_ms = inherited->sent_ms;
        load->cancel_grace_ms = CANCEL_GRACE_MS;
        load->cancel_due_ms = inherited->sent_ms + CANCEL_GRACE_MS;
        load->may_commit_until_ms = load->may_arrive_until_ms = inherited->undecided_until_ms;
    }
    if (inherited->outcome != SRL_PENDING) {
        /*
         * The time that was saved with a doubt includes the timeout of a request that comes late.
         */
        load->may_arrive_until_ms -= srl_commit_horizon_ms(policy);
        finish(load, inherited->outcome, SRL_REASON_VERDICT);
    } else if (!inherited->is_unresolved) {
        load->needs_new_label = true;
    } else if (!policy->has_no_labels) {
        load->step = SRL_STEP_ASK;
    } else if (inherited->waits_for_late_request) {
        load->due_ms = load->may_arrive_until_ms;
    }
}
