/*
 * A verdict is what a store's answer means, in terms that are the same for every store. A driver
 * makes one for each attempt or question, and the policy (policy.h) decides what follows from it.
 * It belongs to the thread that made the request.
 */
#ifndef SRL_VERDICT_H
#define SRL_VERDICT_H

#include "base/error.h"

/* The order matters: the kinds from SRL_VERDICT_BAD_ROWS on are not cured by sending again. */
typedef enum srl_verdict_kind {
    SRL_VERDICT_UNCLEAR,    /* The answer tells nothing. If the whole body went, it may commit. */
    SRL_VERDICT_COMMITTED,  /* The attempt has committed or, where that was asked, is prepared. */
    SRL_VERDICT_MISCOUNTED, /* It has committed or is prepared, but not with the rows that went. */
    SRL_VERDICT_RETRY,      /* It did not commit, for a reason that can pass. */
    SRL_VERDICT_OVERLOADED, /* It did not commit, and the server needs a longer backoff. */
    SRL_VERDICT_BAD_ROWS,   /* It did not commit, because of some of its rows. */
    SRL_VERDICT_REFUSED,    /* It did not commit, and never would. */
    SRL_VERDICT_NO_ROWS,    /* No row was left to send. Delivery makes this one, not a driver. */

    /* These say what the server remembers of the label. */
    SRL_VERDICT_LABEL_COMMITTED,
    SRL_VERDICT_LABEL_RUNNING,
    SRL_VERDICT_LABEL_ABORTED,
    SRL_VERDICT_LABEL_UNKNOWN,
} srl_verdict_kind;

/* A row that the server has named as bad. */
typedef struct srl_rejection {
    uint64_t index;
    srload_error *reason; /* With NULL, the row shares the reason of the rejection before it. */
} srl_rejection;

/* For a store without labels, the kind is about the rows that are neither written nor rejected. */
typedef struct srl_verdict {
    srl_verdict_kind kind;
    bool body_sent;   /* The server may have had the whole body. */
    bool has_arrived; /* The server itself has answered, so the request cannot arrive late. */
    bool has_begun;   /* A transaction of two phases may exist under the label. */
    bool is_unlisted; /* The driver does not know this error, so it is retried only for a time. */
    bool is_visible;  /* Queries see what has committed. */
    bool is_prepared; /* The label is running, and only waits to be committed. */
    int64_t rest_ms;  /* The next attempt must wait at least this long. */
    uint64_t rows_filtered;

    /* These go with SRL_VERDICT_BAD_ROWS. A store without labels may reject rows with any kind. */
    uint64_t rows_rejected; /* The server counts so many bad rows. It is 0 if it does not say. */
    bool is_too_large;   /* The load is too large, and no row is bad unless it is so by itself. */
    int64_t trial_count; /* The driver has made so many trial loads to find the bad rows. */
    srl_rejection *rejections;
    size_t rejection_count;

    srload_error *detail; /* This is the error to show to the host. It may be NULL. */
} srl_verdict;

/* Sets the kind, and takes `detail` over in place of any other. It always returns false. */
bool srl_verdict_stop(srl_verdict *verdict, srl_verdict_kind kind, srload_error *detail);

/* Names a bad row, and takes the reason over. Without memory it asks for a retry, and is false. */
bool srl_verdict_reject(srl_verdict *verdict, uint64_t index, srload_error *reason);

void srl_verdict_free(srl_verdict *verdict);

#endif
