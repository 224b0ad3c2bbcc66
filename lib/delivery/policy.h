/*
 * The state machine of one load, and the retry policy that drives it. The policy does no I/O and
 * takes no lock: a verdict and a clock reading go in, and the next step comes out. Other files may
 * read an srl_load_state, but only the functions below change one.
 *
 * One rule keeps a row from being lost or doubled. Once a whole body has gone out with no clear
 * answer, the load is unresolved: it is not sent again, and not called failed, until the server
 * has said what became of its label. "Unknown" is no such answer until the server also shows that
 * it remembers an earlier label. Where a proxy may still hold the request, the load stays
 * unresolved even then: it goes again only under the same label, and only after a fresh question.
 *
 * A transaction of two phases is never unresolved, since it commits only when it is told to. After
 * any doubt it is aborted, and sent again under a new label. A store without labels cannot be
 * asked, so the rows that it may have written are sent again.
 *
 * The transitions, by the names of srl_step:
 *
 *   From           When                                                To
 *   SEND           the load has committed                              REVALIDATE
 *                  the load is prepared                                DONE, loaded
 *                  the error can pass (a retry)                        SEND; ASK if unresolved
 *                  the reply is lost, or the label is running          ASK
 *                  the last answer about the label has gone stale      ASK
 *                  a transaction has begun and is not prepared         CANCEL
 *                  rows are bad, and no request can arrive late        DONE, failed
 *                  the request is refused for good                     DONE, failed or in doubt
 *                  the server counts other rows than were sent         DONE, in doubt
 *   ASK            the label has committed                             REVALIDATE
 *                  the label is running                                ASK; later CANCEL
 *                  the label is aborted (a retry)                      SEND
 *                  the label is unknown, and nothing is unresolved     SEND
 *                  the label is unknown, and there is an earlier one   ASK_PREVIOUS
 *                  the label is unknown, and there is none             DONE, in doubt
 *                  there is no answer (a retry)                        ASK; SEND if not unresolved
 *   ASK_PREVIOUS   the earlier label is known (a retry)                SEND
 *                  the earlier label is forgotten too                  DONE, in doubt
 *                  there is no answer (a retry)                        ASK
 *   CANCEL         always                                              ASK
 *   REVALIDATE     the table has been checked                          DONE, loaded
 *                  the same, and wait_visible is not yet met           AWAIT_VISIBLE
 *                  the table cannot be read (a retry)                  REVALIDATE
 *                  the table is gone, or stays unreadable              DONE, in doubt
 *   AWAIT_VISIBLE  queries see the rows                                DONE, loaded
 *   DONE           the batch has rows left for another load            SEND
 *                  the load is unresolved, and order matters           FENCE
 *   FENCE          the load can no longer commit                       DONE, in doubt
 *
 * A load also goes to DONE when its retries run out, or when the sink stops. Its outcome then
 * follows from its srl_effect. A label that has committed although no body of this load was taken
 * is someone else's: the load takes a new one, or is in doubt if a body had gone out. Where a batch
 * has a row table, REVALIDATE puts only the affected rows in doubt, and the load goes on as loaded.
 *
 * To change the backoff: the formula is srl_backoff_ms() in base/backoff.h, and retry() in policy.c
 * applies it and the limits. The constants at the top of policy.c cap the waits that are no
 * retries.
 */
#ifndef SRL_POLICY_H
#define SRL_POLICY_H

#include "base/backoff.h"
#include "base/label.h"
#include "delivery/verdict.h"

/*
 * The last two members describe the store. The others are options, which docs/options.md explains.
 */
typedef struct srl_policy {
    srl_backoff backoff;
    int64_t max_retries;
    int64_t max_commit_retries;
    int64_t unknown_error_retry_ms;
    int64_t load_timeout_ms;
    int64_t label_window_ms;
    bool wait_visible;
    bool transactional;
    bool has_no_labels;
    bool requests_may_be_late;
} srl_policy;

/* The states of a load. Each is named for what a worker does when the load falls due. */
typedef enum srl_step {
    SRL_STEP_SEND,          /* Send the rows. */
    SRL_STEP_ASK,           /* Ask the server what became of the label. */
    SRL_STEP_ASK_PREVIOUS,  /* Ask whether the server still remembers an earlier label. */
    SRL_STEP_CANCEL,        /* Abort the label's transaction. */
    SRL_STEP_REVALIDATE,    /* Check that the table did not change while the load committed. */
    SRL_STEP_AWAIT_VISIBLE, /* Ask whether queries see the committed rows yet. */
    SRL_STEP_FENCE,         /* Hold later loads back, and ask whether this one can still commit. */
    SRL_STEP_DONE,          /* Report the outcome. */
} srl_step;

typedef enum srl_outcome {
    SRL_PENDING,
    SRL_LOADED,
    SRL_FAILED,
    SRL_IN_DOUBT,
} srl_outcome;

/* Why a load ended as it did. */
typedef enum srl_reason {
    SRL_REASON_VERDICT, /* The last verdict is the whole explanation. */
    SRL_REASON_RETRIES_EXHAUSTED,
    SRL_REASON_LABEL_FORGOTTEN,
    SRL_REASON_LABEL_CLASH,
    SRL_REASON_STOPPED,
    SRL_REASON_ISOLATION_EXHAUSTED,
} srl_reason;

/* What all the attempts at a load have done to the table, as far as the sink knows. */
typedef enum srl_effect {
    SRL_EFFECT_NONE,            /* No attempt has stored a row, and none still can. */
    SRL_EFFECT_PARTLY_WRITTEN,  /* A store without labels has written some rows, and no others. */
    SRL_EFFECT_MAY_COMMIT,      /* The server has received an attempt, whose end is not known. */
    SRL_EFFECT_MAY_ARRIVE_LATE, /* An attempt went out whole, and may still be on its way. */
    SRL_EFFECT_UNKNOWABLE,      /* It can no longer commit, and nobody can tell whether it did. */
    SRL_EFFECT_PREPARED,
    SRL_EFFECT_COMMITTED,
    SRL_EFFECT_VISIBLE, /* It has committed, and queries see its rows. */
} srl_effect;

/* Which attempts the server's answer about the label can refer to. */
typedef enum srl_attempts {
    SRL_ATTEMPTS_NONE,
    SRL_ATTEMPTS_ONE,
    SRL_ATTEMPTS_IN_TURN,     /* Each earlier attempt was aborted before the last one began. */
    SRL_ATTEMPTS_OVERLAPPING, /* An earlier attempt may have run beside the last one. */
} srl_attempts;

/*
 * How far a whole body has got under the label, which decides whether a commit can be this load's.
 */
typedef enum srl_body_state {
    SRL_BODY_UNSENT,
    SRL_BODY_DUPLICATE, /* The server has refused each one because the label was in use. */
    SRL_BODY_SENT,
} srl_body_state;

/* What has happened to the label since the last attempt. */
typedef enum srl_label_state {
    SRL_LABEL_IN_USE,
    SRL_LABEL_CANCELLED, /* It was running without its body, and the sink has asked for an abort. */
    SRL_LABEL_FREE,      /* Every attempt has arrived and is aborted. */
} srl_label_state;

/* What follows once the server says that the label is free. */
typedef enum srl_resend {
    SRL_RESEND_AFTER_BACKOFF,
    SRL_RESEND_AT_ONCE,   /* The backoff came before the question. */
    SRL_RESEND_POSTPONED, /* The backoff is over, and the table has been checked already. */
    SRL_RESEND_NEVER,     /* The load fails as soon as its transaction is known to be aborted. */
} srl_resend;

/* Errors that the driver does not know are retried only for unknown_error_retry_ms in a row. */
typedef enum srl_unknown_errors {
    SRL_UNKNOWN_ERRORS_NONE,
    SRL_UNKNOWN_ERRORS_RETRIED,
    SRL_UNKNOWN_ERRORS_EXPIRED,
} srl_unknown_errors;

/*
 * A zeroed state is a load that is due to be sent. The worker that has claimed the batch owns it.
 */
typedef struct srl_load_state {
    int64_t due_ms;
    srl_step step;
    srl_effect effect;
    srl_outcome outcome;
    srl_reason reason;

    srl_label label;
    srl_label previous_label; /* It finished before this load was sent. It may be empty. */
    bool needs_new_label;
    bool has_counts; /* The reply to the commit came, so rows_filtered is known. */
    srl_attempts attempts;
    uint64_t rows_filtered;
    int64_t retries;
    int64_t unresolved_since_ms;

    /* Only the policy reads the rest. */
    srl_body_state body;
    srl_label_state label_state;
    srl_resend resend;
    srl_unknown_errors unknown_errors;
    int polls;
    int64_t unknown_errors_since_ms;
    int64_t may_arrive_until_ms; /* After this time, a request that is on its way counts as lost. */
    int64_t may_commit_until_ms;
    int64_t cancel_due_ms; /* A load that is still running at this time is aborted. */
    int64_t cancel_grace_ms;
} srl_load_state;

/* ---- Questions ----------------------------------------------------------------------------- */

static inline bool srl_load_is_committed(const srl_load_state *load)
{
    return load->effect == SRL_EFFECT_COMMITTED || load->effect == SRL_EFFECT_VISIBLE;
}

/* Whether an attempt may have committed, or still may. */
static inline bool srl_load_is_unresolved(const srl_load_state *load)
{
    return load->effect == SRL_EFFECT_MAY_COMMIT || load->effect == SRL_EFFECT_MAY_ARRIVE_LATE;
}

/* Whether an earlier attempt may store rows beside the next one, so that the label must stay. */
static inline bool srl_load_has_live_attempt(const srl_load_state *load)
{
    return load->effect == SRL_EFFECT_MAY_ARRIVE_LATE || load->effect == SRL_EFFECT_PARTLY_WRITTEN;
}

/* Whether the attempt that is due has been put off by srl_load_ask_again(). */
static inline bool srl_load_was_postponed(const srl_load_state *load)
{
    return load->resend == SRL_RESEND_POSTPONED;
}

/* Whether the load has failed, and only waits to hear that its transaction is aborted. */
static inline bool srl_load_fails_after_abort(const srl_load_state *load)
{
    return load->resend == SRL_RESEND_NEVER;
}

/* Returns for how long after it has gone out an attempt may still commit. */
int64_t srl_commit_horizon_ms(const srl_policy *policy);

/* Returns the last moment at which any attempt of an unresolved load may commit. */
int64_t srl_load_undecided_until_ms(const srl_load_state *load, const srl_policy *policy);

/*
 * An unresolved load is sent again on the server's word that its label is free. That word goes
 * stale, since a late request may commit meanwhile and its label be evicted.
 */
bool srl_load_has_stale_answer(const srl_load_state *load, const srl_policy *policy,
                               int64_t now_ms);

/* ---- Transitions --------------------------------------------------------------------------- */

/* When and how a step was taken. */
typedef struct srl_moment {
    int64_t step_started_ms;
    int64_t now_ms;
    double random;        /* It runs from 0 to 1, and gives the backoff its jitter. */
    bool was_interrupted; /* Close cut the request short, so it cannot use up the last retry. */
} srl_moment;

/* Takes the verdict on the request of the current step, and chooses the next step. */
void srl_load_advance(srl_load_state *load, const srl_policy *policy, const srl_verdict *verdict,
                      const srl_moment *moment);

/* In SEND: these give the next attempt its labels. */
void srl_load_set_label(srl_load_state *load, const srl_label *label);
void srl_load_set_previous_label(srl_load_state *load, const srl_label *label);

/* The batch's rows could not be read back, so the step waits. That is no retry. */
void srl_load_defer(srl_load_state *load, int64_t due_ms);

/* In SEND: some rows have been taken out of the load. */
void srl_load_change_rows(srl_load_state *load);

/* In SEND: puts the attempt off until the server has given a fresh answer about the label. */
void srl_load_ask_again(srl_load_state *load);

/* What a store without labels has done with the rows of a load so far. */
typedef struct srl_row_counts {
    uint64_t written;
    uint64_t maybe_written;
    bool has_written_more; /* The last attempt has added to the written rows. */
} srl_row_counts;

/* In SEND: takes the rows' states after an attempt, ahead of its verdict. */
void srl_load_count_rows(srl_load_state *load, srl_row_counts counts);

/*
 * In DONE: a load without a label that is not loaded is in doubt exactly where one of its rows is.
 */
void srl_load_conclude_rows(srl_load_state *load, srl_row_counts counts);

/* In REVALIDATE: the table could not be read. Returns false where no retry is left. */
bool srl_load_retry_revalidation(srl_load_state *load, const srl_policy *policy, int64_t now_ms);

/* The check of the table has ended, and has left so many of the load's rows as loaded. */
void srl_load_end_revalidation(srl_load_state *load, const srl_policy *policy, uint64_t row_count);

/* Ends the load as in doubt, because the table may have changed under the rows that it stored. */
void srl_load_doubt(srl_load_state *load);

/* Ends the load now, with the outcome that its effect allows. */
void srl_load_give_up(srl_load_state *load, srl_reason reason);

/* In DONE: starts the batch's next load, or ends the batch where no further load will go. */
void srl_load_begin_next(srl_load_state *load, int64_t due_ms);
void srl_load_end_batch(srl_load_state *load, srl_outcome outcome, srl_reason reason);

/*
 * In DONE: asks about an unresolved load until it cannot commit, and so cannot overwrite later
 * rows.
 */
void srl_load_raise_fence(srl_load_state *load);

/* How far a load had got when the sink that had it ended. */
typedef struct srl_inherited_load {
    srl_label label;
    srl_label previous_label;
    srl_outcome outcome;
    bool is_unresolved; /* The members below apply only to an unresolved load. */
    bool is_only_attempt;
    bool waits_for_late_request; /* Without labels, it is not sent while a request may arrive. */
    int64_t sent_ms;
    int64_t undecided_until_ms;
} srl_inherited_load;

void srl_load_resume(srl_load_state *load, const srl_policy *policy,
                     const srl_inherited_load *inherited);

#endif
