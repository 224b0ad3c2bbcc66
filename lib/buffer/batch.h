/*
 * A batch is a run of rows that are sent together, and this header has all that the buffer knows
 * of one. How far its load has got is the sender's business: the buffer only saves a plain record
 * of that, srl_saved_load, and gives the record back when another sink adopts the batch.
 *
 * The sink's lock guards a batch, except that `rows` belongs to the worker that has claimed it.
 */
#ifndef SRL_BUFFER_BATCH_H
#define SRL_BUFFER_BATCH_H

#include "buffer/rows.h"
#include "format/shape.h"

/* The last mark before a batch. mark_settled goes no further while that batch is unsettled. */
typedef struct srl_mark_limit {
    uint64_t batch; /* The batch's sequence number, or 0 for no limit. */
    uint64_t position;
} srl_mark_limit;

/* Positions break a tie, because a batch that is adopted late shares another's sequence number. */
static inline srl_mark_limit srl_mark_limit_earlier(srl_mark_limit a, srl_mark_limit b)
{
    bool is_earlier = a.batch < b.batch || (a.batch == b.batch && a.position < b.position);
    return a.batch != 0 && (b.batch == 0 || is_earlier) ? a : b;
}

/* What the buffer must know of a batch's load, to put adopted rows in their place in the queue. */
typedef struct srl_load_summary {
    bool is_past_sending;  /* The next step is a question, an abort or the report, not a send. */
    bool may_arrive_late;  /* A request that has gone out may still reach the server. */
    bool has_row_outcomes; /* Single rows have outcomes, so the rows must stay in memory. */
} srl_load_summary;

typedef struct srl_batch {
    struct srl_batch *next; /* The next batch in the queue. */
    uint64_t sequence;
    uint64_t mark_before; /* The host's last mark before the first row. */
    int64_t created_ms;
    srl_shape *shape;
    uint64_t row_count;
    uint64_t first_row_number; /* The host's rows count from 1. An adopted batch has 0. */
    srl_rows rows; /* Empty until srl_buffer_read_back(), if the rows were written to disk. */
    struct srl_spool_file *file; /* Only the storage looks at this. */
    uint8_t traits;              /* The union of its rows' traits. */
    bool is_fence;               /* See srl_buffer_make_fence(). */
    bool has_lost_rows;          /* Reading it back met damage, so some rows have SRL_SLOT_LOST. */

    /* The sender sets these three, with the lock. */
    bool is_claimed;          /* A worker is busy with the batch, and may not hold the lock. */
    srl_load_summary summary; /* It must be up to date whenever the batch is not claimed. */
    struct srl_job *job;      /* The sender's own state, which the sender allocates and frees. */
} srl_batch;

static inline bool srl_batch_needs_read_back(const srl_batch *batch)
{
    return batch->row_count > 0 && batch->rows.first == NULL;
}

static inline srl_mark_limit srl_batch_mark_limit(const srl_batch *batch)
{
    return (srl_mark_limit){batch->sequence, batch->mark_before};
}

/* These numbers are stored in spool files. */
typedef enum srl_saved_phase {
    SRL_SAVED_UNSENT = 0, /* No attempt under the label can commit. */
    SRL_SAVED_SENT = 1,   /* An attempt may have committed, or still may. */
    SRL_SAVED_FAILED = 2,
    SRL_SAVED_IN_DOUBT = 3,
} srl_saved_phase;

/*
 * The outcome of a single row. Spool files store these, and no flipped bit turns one into another.
 */
typedef enum srl_saved_outcome {
    SRL_SAVED_ROW_NONE = 0,        /* The row shares the outcome of its load. */
    SRL_SAVED_ROW_REJECTED = 0xA5, /* The server refused it as a bad row. */
    SRL_SAVED_ROW_FAILED = 0xC3,   /* It failed for another cause. */
    SRL_SAVED_ROW_IN_DOUBT = 0x5A,
} srl_saved_outcome;

/*
 * How far a batch has got, as the next sink needs to know it after a crash. The texts are borrowed
 * for the length of a call; NULL is saved as "". Times are those of srl_now_ms().
 */
typedef struct srl_saved_load {
    srl_saved_phase phase;

    /* The phase is about the rows from `first` to `end`. Earlier ones without an outcome loaded. */
    uint64_t first, end;
    uint64_t first_lost; /* 1 + the first row that was skipped because it is damaged, or 0. */

    const char *label;
    const char *previous_label; /* A label that had finished before the attempt began. */

    /* These two are for SRL_SAVED_SENT. */
    int64_t sent_ms;      /* When the attempt began. */
    bool is_only_attempt; /* No other attempt has used the label. */

    bool may_still_commit;   /* This is always so for SRL_SAVED_SENT, and may be for a doubt. */
    int64_t commit_until_ms; /* If so, this is the last moment at which the load can commit. */

    const char *cause, *reason; /* Why the load failed or is in doubt. */

    /*
     * Only for saving: gives each row's outcome. NULL where none has changed since the last save.
     */
    srl_saved_outcome (*row_outcome)(const void *context, uint64_t index);
    const void *context;
} srl_saved_load;

#endif
