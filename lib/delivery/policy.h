/*
 * What to do next with a batch. Pure: a verdict and a clock reading go in, a step comes out.
 *
 * One rule keeps a row from being lost or doubled. Once a whole body has gone out with no clear
 * answer, the batch is unresolved: it is not sent again, and not called failed, until the server
 * has said what became of its label. "Unknown" is no such answer until the server also shows that
 * it remembers an earlier label. And where a proxy may still hold the request, the batch stays
 * unresolved after that too: it goes again only under the same label, and only after a fresh
 * question.
 *
 * A transaction of two phases is never unresolved, since it commits only when it is told to. After
 * any doubt it is aborted, and sent again under a new label.
 *
 * A store without labels cannot be asked, so what is unresolved goes again. Its rows' fates, and
 * not this policy, say whether it is.
 */
#ifndef SRL_POLICY_H
#define SRL_POLICY_H

#include "delivery/store.h"

typedef struct srl_policy {
    int64_t max_retries;
    int64_t unknown_error_retry_ms;
    int64_t retry_backoff_ms;
    double retry_backoff_multiplier;
    int64_t max_retry_backoff_ms;
    int64_t load_timeout_ms;
    int64_t label_window_ms;
    bool wait_visible;
    bool transactional;
    bool has_no_labels;
    bool requests_may_be_late;
} srl_policy;

typedef enum srl_step {
    SRL_STEP_SEND,
    SRL_STEP_ASK,
    SRL_STEP_ASK_WITNESS, /* About a label that finished before this one's attempt began. */
    SRL_STEP_CANCEL,
    SRL_STEP_DONE,
} srl_step;

typedef enum srl_outcome {
    SRL_PENDING,
    SRL_LOADED,
    SRL_FAILED,
    SRL_IN_DOUBT,
} srl_outcome;

/* Why a batch did not end as plainly loaded. */
typedef enum srl_reason {
    SRL_REASON_VERDICT, /* The last verdict says it all. */
    SRL_REASON_RETRIES_EXHAUSTED,
    SRL_REASON_LABEL_FORGOTTEN,
    SRL_REASON_LABEL_CLASH,
    SRL_REASON_STOPPED,
    SRL_REASON_SIFTED_ENOUGH,
} srl_reason;

/* Zeroed, it is a batch that is due to be sent. */
typedef struct srl_delivery {
    srl_step step;
    srl_outcome outcome;
    srl_reason reason;
    bool has_witness;     /* Set by the caller. */
    bool needs_new_label; /* Cleared by the caller. */
    int64_t due_ms;
    int64_t retries;
    int polls;

    /* These are about the latest unbroken run of attempts that met errors which are not listed. */
    bool has_unlisted_errors;
    bool has_outlasted_unlisted_limit;
    int64_t unlisted_since_ms;

    /* When to abort a load that is still running although its reply is lost. */
    int64_t cancel_due_ms;
    int64_t cancel_grace_ms;

    bool has_attempted;
    bool is_only_attempt;     /* So that what the server says of the label is about this one. */
    bool is_label_free;       /* Every earlier attempt has arrived and is aborted. */
    bool had_label_to_itself; /* No earlier attempt could be running beside the last. */
    bool has_sent_body;
    bool may_own_label; /* A whole body went out, and was not refused as a duplicate. */
    bool is_unresolved;
    bool has_body_astray; /* The server has not been seen to receive a request that went out. */
    bool has_backed_off;  /* The current question follows a retry's wait, so no other is due. */
    bool has_asked_again; /* The current attempt has been put off for a fresher answer. */
    bool has_cancelled;
    bool is_doomed; /* It fails, once its transaction is known to have ended. */
    bool is_committed;
    bool is_visible;
    bool has_counts;
    uint64_t rows_filtered;
    int64_t unresolved_since_ms;
    int64_t astray_until_ms; /* After this, such a request is taken to be lost. */
    int64_t commit_possible_until_ms;
} srl_delivery;

typedef struct srl_moment {
    int64_t step_started_ms;
    int64_t now_ms;
    double random; /* From 0 to 1. */
} srl_moment;

/* Wait n, from 0: min(first * multiplier^n, max), less up to a fifth. */
int64_t srl_backoff_ms(const srl_policy *policy, int64_t n, double random);

/* Takes the verdict on the current step. SRL_STEP_DONE comes with an outcome. */
void srl_delivery_advance(srl_delivery *delivery, const srl_policy *policy,
                          const srl_verdict *verdict, const srl_moment *moment);

/* For how long after it has gone out an attempt may still commit. */
int64_t srl_commit_horizon_ms(const srl_policy *policy);

/* The last moment at which any attempt of an unresolved load may commit. */
int64_t srl_delivery_undecided_until_ms(const srl_delivery *delivery, const srl_policy *policy);

/* A load whose body an earlier process sent. */
srl_delivery srl_delivery_unresolved(int64_t since_ms, int64_t commit_possible_until_ms);

/*
 * An unresolved load goes again on the server's word that its label is free. That word ages: a late
 * request may commit meanwhile, and its label be evicted. For a load that is due to be sent.
 */
bool srl_delivery_has_stale_answer(const srl_delivery *delivery, const srl_policy *policy,
                                   int64_t now_ms);
void srl_delivery_ask_again(srl_delivery *delivery);

/* Ends it now, with the outcome that is true of what is known. */
void srl_delivery_give_up(srl_delivery *delivery, srl_reason reason);

/* Ends it with an outcome that is known from elsewhere. */
void srl_delivery_end(srl_delivery *delivery, srl_outcome outcome);

/*
 * For a batch that ended in doubt and unresolved: resumes the questions until it cannot commit,
 * so that a later change to its keys is not overtaken.
 */
void srl_delivery_resume_as_fence(srl_delivery *delivery);

#endif
