/* What a store's answer means. */
#ifndef SRL_VERDICT_H
#define SRL_VERDICT_H

#include "base/error.h"

typedef enum srl_verdict_kind {
    SRL_VERDICT_UNCLEAR,    /* It tells nothing: an attempt with its whole body may commit. */
    SRL_VERDICT_COMMITTED,  /* This attempt committed or, where that was asked, is prepared. */
    SRL_VERDICT_MISCOUNTED, /* The same, but not with the rows that were sent. */
    SRL_VERDICT_RETRY,      /* It did not commit, for a reason that can pass. */
    SRL_VERDICT_OVERLOADED, /* The same, and the server needs a longer rest. */
    SRL_VERDICT_BAD_ROWS,   /* It did not commit, because of some of its rows. */
    SRL_VERDICT_REFUSED,    /* It did not commit, and never would. */
    SRL_VERDICT_NO_ROWS,    /* The sink's own: no row was left to send. */

    /* What the server remembers of the label. */
    SRL_VERDICT_LABEL_COMMITTED,
    SRL_VERDICT_LABEL_RUNNING,
    SRL_VERDICT_LABEL_ABORTED,
    SRL_VERDICT_LABEL_UNKNOWN,
} srl_verdict_kind;

/* A row that the server named as bad. */
typedef struct srl_rejection {
    uint64_t index;
    srload_error *reason; /* NULL where it shares that of the rejection before it. */
} srl_rejection;

/* Without labels, the kind is about the rows that are neither written nor rejected. */
typedef struct srl_verdict {
    srl_verdict_kind kind;
    bool body_sent;   /* The server may have had the whole body. */
    bool has_arrived; /* The server itself has answered, so the request cannot arrive late. */
    bool has_begun;   /* A transaction of two phases may exist under the label. */
    bool is_unlisted; /* An error that nobody knows to pass. */
    bool is_visible;  /* Queries see what is committed. */
    bool is_prepared; /* The label is running, and only waits to be committed. */
    int64_t rest_ms;  /* For which the server has asked. */
    uint64_t rows_filtered;
    uint64_t rows_rejected; /* Of bad rows; 0 where the server does not say. */
    bool is_too_large;      /* With bad rows: none is bad, unless it is too large by itself. */
    int64_t trial_count;    /* With bad rows: the trial loads that went into finding them. */
    srl_rejection *rejections;
    size_t rejection_count;
    srload_error *detail; /* May be NULL. */
} srl_verdict;

/* Takes the detail over, in place of any other. Returns false, for a caller that must stop. */
bool srl_verdict_stop(srl_verdict *verdict, srl_verdict_kind kind, srload_error *detail);

/* Takes the reason over. Without memory it stops the verdict, for a retry. */
bool srl_verdict_reject(srl_verdict *verdict, uint64_t index, srload_error *reason);

void srl_verdict_free(srl_verdict *verdict);

#endif
