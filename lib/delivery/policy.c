#include "delivery/policy.h"

#include <math.h>

#include "base/alloc.h"

enum {
    OVERLOAD_EXTRA_STEPS = 2, /* How much further along the backoff an overloaded server starts. */
    POLL_MAX_MS = 2000,       /* Questions are cheap, and the label's window is running. */
    ABORT_GRACE_MS = 1000,    /* The server counts its timeout in whole seconds. */
    CANCEL_GRACE_MS = 2000,   /* The least time that a load gets to commit after a lost reply. */
    ANSWER_FRESH_MS = 1000,
};

/* One decision's inputs. */
typedef struct turn {
    srl_delivery *delivery;
    const srl_policy *policy;
    const srl_verdict *verdict;
    const srl_moment *moment;
} turn;

int64_t srl_backoff_ms(const srl_policy *policy, int64_t n, double random)
{
    double growth = fmin(pow(policy->retry_backoff_multiplier, (double)n), 1e18);
    double wait =
        fmin((double)policy->retry_backoff_ms * growth, (double)policy->max_retry_backoff_ms);
    return (int64_t)ceil(wait * (1 - random / 5));
}

static void finish(srl_delivery *delivery, srl_outcome outcome, srl_reason reason)
{
    delivery->step = SRL_STEP_DONE;
    delivery->outcome = outcome;
    delivery->reason = reason;
}

void srl_delivery_give_up(srl_delivery *delivery, srl_reason reason)
{
    finish(delivery,
           delivery->is_committed    ? SRL_LOADED
           : delivery->is_unresolved ? SRL_IN_DOUBT
                                     : SRL_FAILED,
           reason);
}

void srl_delivery_end(srl_delivery *delivery, srl_outcome outcome)
{
    finish(delivery, outcome, SRL_REASON_VERDICT);
}

void srl_delivery_resume_as_fence(srl_delivery *delivery)
{
    delivery->step = SRL_STEP_ASK;
}

int64_t srl_commit_horizon_ms(const srl_policy *policy)
{
    return policy->load_timeout_ms + ABORT_GRACE_MS;
}

/* A request that arrives at the last moment has a whole timeout of its own. */
int64_t srl_delivery_undecided_until_ms(const srl_delivery *delivery, const srl_policy *policy)
{
    return policy->requests_may_be_late && !policy->has_no_labels && delivery->has_body_astray
               ? SRL_MAX(delivery->commit_possible_until_ms,
                         delivery->astray_until_ms + srl_commit_horizon_ms(policy))
               : delivery->commit_possible_until_ms;
}

srl_delivery srl_delivery_unresolved(int64_t since_ms, int64_t commit_possible_until_ms)
{
    return (srl_delivery){.step = SRL_STEP_ASK,
                          .has_attempted = true,
                          .has_sent_body = true,
                          .may_own_label = true,
                          .is_unresolved = true,
                          .has_body_astray = true,
                          .unresolved_since_ms = since_ms,
                          .astray_until_ms = commit_possible_until_ms,
                          .cancel_due_ms = since_ms + CANCEL_GRACE_MS,
                          .cancel_grace_ms = CANCEL_GRACE_MS,
                          .commit_possible_until_ms = commit_possible_until_ms};
}

/* Such a load falls due at the moment of its answer. */
bool srl_delivery_has_stale_answer(const srl_delivery *delivery, const srl_policy *policy,
                                   int64_t now_ms)
{
    return delivery->is_unresolved && !policy->has_no_labels &&
           now_ms - delivery->due_ms >= ANSWER_FRESH_MS;
}

void srl_delivery_ask_again(srl_delivery *delivery)
{
    delivery->step = SRL_STEP_ASK;
    delivery->has_backed_off = delivery->has_asked_again = true;
}

static void schedule(const turn *t, srl_step step, int64_t wait_ms)
{
    t->delivery->step = step;
    t->delivery->due_ms = t->moment->now_ms + wait_ms;
}

static bool is_late_request_possible(const turn *t)
{
    return t->policy->requests_may_be_late && t->delivery->has_body_astray &&
           t->moment->now_ms < t->delivery->astray_until_ms;
}

/* A request that was astray may commit during the wait, and its label may even be evicted. */
static void schedule_send(const turn *t, int64_t wait_ms)
{
    t->delivery->has_backed_off = t->delivery->is_unresolved && !t->policy->has_no_labels;
    schedule(t, t->delivery->has_backed_off ? SRL_STEP_ASK : SRL_STEP_SEND, wait_ms);
}

/* Waiting for a load that is making progress is no retry. */
static void poll_label(const turn *t)
{
    int64_t wait_ms = srl_backoff_ms(t->policy, t->delivery->polls, t->moment->random);
    t->delivery->polls = SRL_MIN(t->delivery->polls + 1, 1000);
    schedule(t, SRL_STEP_ASK, SRL_MIN(SRL_MAX(wait_ms, 1), POLL_MAX_MS));
}

static bool has_retries_left(const turn *t, srl_step step)
{
    return (t->policy->max_retries < 0 || t->delivery->retries < t->policy->max_retries) &&
           !(step == SRL_STEP_SEND && t->delivery->has_outlasted_unlisted_limit);
}

static void retry(const turn *t, srl_step step)
{
    srl_delivery *delivery = t->delivery;
    if (!has_retries_left(t, step)) {
        srl_delivery_give_up(delivery, SRL_REASON_RETRIES_EXHAUSTED);
        return;
    }
    int extra = t->verdict->kind == SRL_VERDICT_OVERLOADED ? OVERLOAD_EXTRA_STEPS : 0;
    int64_t wait_ms = srl_backoff_ms(t->policy, delivery->retries++ + extra, t->moment->random);
    wait_ms = SRL_MAX(wait_ms, t->verdict->rest_ms);
    if (step == SRL_STEP_SEND) {
        schedule_send(t, wait_ms);
    } else {
        schedule(t, step, wait_ms);
    }
}

static void resend(const turn *t)
{
    srl_delivery *delivery = t->delivery;
    delivery->has_body_astray &= t->policy->requests_may_be_late;
    delivery->is_unresolved = delivery->has_body_astray;
    if (delivery->is_doomed) {
        finish(delivery, SRL_FAILED, SRL_REASON_VERDICT);
    } else if (delivery->has_backed_off) {
        schedule(t, SRL_STEP_SEND, 0);
    } else {
        retry(t, SRL_STEP_SEND);
    }
}

static void on_committed(const turn *t, bool is_visible)
{
    t->delivery->is_committed = true;
    t->delivery->is_unresolved = false;
    t->delivery->is_visible = is_visible;
    if (is_visible || !t->policy->wait_visible) {
        finish(t->delivery, SRL_LOADED, SRL_REASON_VERDICT);
    } else {
        poll_label(t);
    }
}

/* The server never compares bodies, so a committed label proves nothing unless it can be ours. */
static void on_label_committed(const turn *t)
{
    srl_delivery *delivery = t->delivery;
    if (delivery->may_own_label) {
        on_committed(t, t->verdict->is_visible);
    } else if (delivery->has_sent_body) {
        delivery->is_unresolved = false;
        finish(delivery, SRL_IN_DOUBT, SRL_REASON_LABEL_CLASH);
    } else {
        delivery->needs_new_label = true;
        resend(t);
    }
}

/* A known outage has no limit, so the time starts again at the next unlisted error after one. */
static void time_unlisted_errors(const turn *t, bool is_unlisted)
{
    srl_delivery *delivery = t->delivery;
    int64_t limit_ms = t->policy->unknown_error_retry_ms;
    if (!delivery->has_unlisted_errors) {
        delivery->unlisted_since_ms = t->moment->now_ms;
    }
    delivery->has_unlisted_errors = is_unlisted;
    delivery->has_outlasted_unlisted_limit =
        is_unlisted && limit_ms >= 0 && t->moment->now_ms - delivery->unlisted_since_ms >= limit_ms;
}

static void note_attempt(const turn *t)
{
    srl_delivery *delivery = t->delivery;
    srl_verdict_kind kind = t->verdict->kind;

    /* A server that calls every fresh label committed is broken in a way that no list knows. */
    time_unlisted_errors(t, t->verdict->is_unlisted || kind == SRL_VERDICT_LABEL_COMMITTED);

    /* A load that was slow to send may be as slow to commit. */
    delivery->cancel_grace_ms = SRL_MAX(SRL_MAX(delivery->cancel_grace_ms, CANCEL_GRACE_MS),
                                        t->moment->now_ms - t->moment->step_started_ms);
    delivery->cancel_due_ms = t->moment->now_ms + delivery->cancel_grace_ms;
    delivery->is_only_attempt = !delivery->has_attempted;
    delivery->had_label_to_itself = delivery->is_only_attempt || delivery->is_label_free;
    delivery->is_label_free = false;
    delivery->has_attempted = true;
    delivery->polls = 0;
    delivery->has_backed_off = delivery->has_asked_again = false;
    delivery->has_cancelled = false;
    delivery->commit_possible_until_ms = t->moment->now_ms + srl_commit_horizon_ms(t->policy);
    delivery->has_counts = kind == SRL_VERDICT_COMMITTED;
    delivery->rows_filtered = t->verdict->rows_filtered;
    if (!t->verdict->body_sent || t->policy->transactional) {
        return;
    }
    delivery->has_sent_body = true;
    delivery->may_own_label |=
        kind != SRL_VERDICT_LABEL_COMMITTED && kind != SRL_VERDICT_LABEL_RUNNING;
    if (kind == SRL_VERDICT_UNCLEAR || kind == SRL_VERDICT_LABEL_RUNNING) {
        if (!delivery->is_unresolved) {
            delivery->unresolved_since_ms = t->moment->step_started_ms;
        }
        delivery->is_unresolved = true;
    }
    if (kind == SRL_VERDICT_UNCLEAR && !t->verdict->has_arrived) {
        delivery->has_body_astray = true;
        delivery->astray_until_ms = delivery->commit_possible_until_ms;
    }
}

/*
 * The other rows will go under new labels, which would not keep a late request from storing them
 * too. It need not be rejected as this one was: a missing partition may have been added.
 */
static void on_bad_rows(const turn *t)
{
    srl_delivery *delivery = t->delivery;
    if (delivery->has_body_astray && t->moment->step_started_ms < delivery->astray_until_ms) {
        schedule_send(t, delivery->astray_until_ms - t->moment->now_ms);
    } else {
        delivery->is_unresolved = delivery->has_body_astray = false;
        finish(delivery, SRL_FAILED, SRL_REASON_VERDICT);
    }
}

static void after_send(const turn *t)
{
    srl_delivery *delivery = t->delivery;
    note_attempt(t);
    switch (t->verdict->kind) {
    case SRL_VERDICT_COMMITTED:
        on_committed(t, t->verdict->is_visible);
        break;
    case SRL_VERDICT_MISCOUNTED:
        finish(delivery, SRL_IN_DOUBT, SRL_REASON_VERDICT);
        break;
    case SRL_VERDICT_BAD_ROWS:
    case SRL_VERDICT_NO_ROWS:
        on_bad_rows(t);
        break;
    case SRL_VERDICT_REFUSED:
        srl_delivery_give_up(delivery, SRL_REASON_VERDICT);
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

static void after_send_without_label(const turn *t)
{
    srl_delivery *delivery = t->delivery;
    srl_verdict_kind kind = t->verdict->kind;
    time_unlisted_errors(t, t->verdict->is_unlisted);
    delivery->commit_possible_until_ms = t->moment->now_ms + srl_commit_horizon_ms(t->policy);
    if (kind == SRL_VERDICT_COMMITTED) {
        on_committed(t, true);
    } else if (kind >= SRL_VERDICT_BAD_ROWS) {
        srl_delivery_give_up(delivery, SRL_REASON_VERDICT);
    } else {
        retry(t, SRL_STEP_SEND);
    }
}

static void after_prepare(const turn *t)
{
    srl_delivery *delivery = t->delivery;
    note_attempt(t);
    switch (t->verdict->kind) {
    case SRL_VERDICT_COMMITTED:
        delivery->is_visible = t->verdict->is_visible;
        finish(delivery, SRL_LOADED, SRL_REASON_VERDICT);
        break;
    case SRL_VERDICT_BAD_ROWS:
    case SRL_VERDICT_NO_ROWS:
        finish(delivery, SRL_FAILED, SRL_REASON_VERDICT);
        break;
    default:
        delivery->is_doomed =
            t->verdict->kind == SRL_VERDICT_MISCOUNTED || t->verdict->kind == SRL_VERDICT_REFUSED;
        if (t->verdict->has_begun) {
            delivery->needs_new_label = true;
            schedule(t, SRL_STEP_CANCEL, 0);
        } else {
            resend(t);
        }
    }
}

static void on_label_running(const turn *t)
{
    srl_delivery *delivery = t->delivery;
    if (!delivery->is_unresolved && !delivery->has_cancelled) {
        /* It lacks its body, so it only blocks the label until its timeout. */
        delivery->has_cancelled = true;
        schedule(t, SRL_STEP_CANCEL, 0);
    } else if (t->policy->transactional) {
        retry(t, SRL_STEP_CANCEL);
    } else if (t->moment->now_ms >= delivery->commit_possible_until_ms) {
        retry(t, SRL_STEP_ASK);
    } else if (t->moment->now_ms >= delivery->cancel_due_ms && has_retries_left(t, SRL_STEP_SEND)) {
        /*
         * Its server may have restarted, which leaves the label running until its timeout. The
         * grace doubles, so that a load which is only slow gets to commit in the end.
         */
        delivery->cancel_grace_ms =
            SRL_MIN(2 * delivery->cancel_grace_ms, srl_commit_horizon_ms(t->policy));
        delivery->cancel_due_ms = t->moment->now_ms + delivery->cancel_grace_ms;
        schedule(t, SRL_STEP_CANCEL, 0);
    } else {
        poll_label(t);
    }
}

/* UNKNOWN is also what a committed label becomes once the server has evicted it. */
static void on_label_unknown(const turn *t)
{
    srl_delivery *delivery = t->delivery;
    bool is_in_window =
        t->moment->now_ms - delivery->unresolved_since_ms < t->policy->label_window_ms;
    if (!delivery->is_unresolved || (!delivery->has_witness && is_in_window)) {
        resend(t);
    } else if (delivery->has_witness && delivery->step == SRL_STEP_ASK) {
        schedule(t, SRL_STEP_ASK_WITNESS, 0);
    } else {
        delivery->is_unresolved = is_late_request_possible(t);
        finish(delivery, SRL_IN_DOUBT, SRL_REASON_LABEL_FORGOTTEN);
    }
}

static void after_ask(const turn *t)
{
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
        time_unlisted_errors(t, false);

        /* A prepared transaction that was left behind would hold its rows for a day. */
        retry(t, t->delivery->is_unresolved || t->policy->transactional ? SRL_STEP_ASK
                                                                        : SRL_STEP_SEND);
    }
}

/* Labels are evicted oldest first: while an older one is remembered, ours was not evicted. */
static void after_witness(const turn *t)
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

static void after_visibility_poll(const turn *t)
{
    /* Only a label that has become visible is ever evicted. */
    on_committed(t, t->verdict->is_visible || t->verdict->kind == SRL_VERDICT_LABEL_UNKNOWN);
}

static void after_fence_poll(const turn *t)
{
    const srl_delivery *delivery = t->delivery;
    srl_verdict_kind kind = t->verdict->kind;
    int64_t until_ms = srl_delivery_undecided_until_ms(delivery, t->policy);
    bool may_commit = kind == SRL_VERDICT_LABEL_RUNNING || kind == SRL_VERDICT_UNCLEAR
                          ? t->moment->now_ms < until_ms
                          : kind != SRL_VERDICT_LABEL_COMMITTED && is_late_request_possible(t);
    if (may_commit) {
        poll_label(t);
    } else {
        t->delivery->step = SRL_STEP_DONE;
    }
}

/* A state shows that the last request has arrived only where it cannot be an earlier one's. */
static void note_state(const turn *t)
{
    srl_delivery *delivery = t->delivery;
    srl_verdict_kind kind = t->verdict->kind;
    if (kind == SRL_VERDICT_LABEL_RUNNING && delivery->had_label_to_itself &&
        delivery->has_body_astray) {
        /* It may have arrived only now, and the server counts its timeout from then. */
        delivery->commit_possible_until_ms = SRL_MIN(t->moment->now_ms, delivery->astray_until_ms) +
                                             srl_commit_horizon_ms(t->policy);
        delivery->has_body_astray = false;
    } else if (kind == SRL_VERDICT_LABEL_ABORTED && delivery->is_only_attempt) {
        delivery->has_body_astray = false;
    }
    delivery->is_label_free = kind == SRL_VERDICT_LABEL_ABORTED && !delivery->has_body_astray;
}

void srl_delivery_advance(srl_delivery *delivery, const srl_policy *policy,
                          const srl_verdict *verdict, const srl_moment *moment)
{
    const turn t = {delivery, policy, verdict, moment};
    if (delivery->step == SRL_STEP_ASK) {
        note_state(&t);
    }
    if (delivery->outcome == SRL_IN_DOUBT) {
        after_fence_poll(&t);
    } else if (delivery->is_committed) {
        after_visibility_poll(&t);
    } else if (policy->has_no_labels) {
        after_send_without_label(&t);
    } else if (delivery->step == SRL_STEP_SEND) {
        (policy->transactional ? after_prepare : after_send)(&t);
    } else if (delivery->step == SRL_STEP_ASK) {
        after_ask(&t);
    } else if (delivery->step == SRL_STEP_ASK_WITNESS) {
        after_witness(&t);
    } else {
        schedule(&t, SRL_STEP_ASK, 0);
    }
}
