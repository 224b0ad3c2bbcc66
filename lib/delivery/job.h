/* A job: what the sender knows of a batch, and how far its loads have got. */
#ifndef SRL_JOB_H
#define SRL_JOB_H

#include "base/label.h"
#include "buffer/buffer.h"
#include "delivery/policy.h"
#include "delivery/prepared.h"
#include "delivery/sieve.h"
#include "report/event_queue.h"
#include "schema/table_cache.h"

/* Why a row is not sent. The numbers that follow these have a reason each. */
enum {
    SRL_FAULT_LEFT_OUT = 1, /* It will share the outcome of the row that replaced it. */
    SRL_FAULT_LAST_LOAD,    /* It shares the outcome of the load that ended the batch. */
    SRL_FAULT_NOT_REACHED,
    SRL_FAULT_LOST,
    SRL_FAULT_UNEXPLAINED, /* It was rejected, and the reason is gone. */
    SRL_FAULT_FIRST_REASON,
};

typedef struct srl_fault_reason {
    srload_error *error;
    srl_label label;
    bool is_doubt;
} srl_fault_reason;

/* What a batch needs once its rows may have different outcomes. */
typedef struct srl_sifting {
    srl_sieve sieve;
    uint32_t *heirs; /* For each row that is left out, the one that replaced it; or NULL. */
    srl_fault_reason *reasons;
    size_t reason_count;
    bool has_unstored_faults;

    /* For a store without labels, from the first attempt on. */
    uint8_t *fates;
    uint64_t written_count;
    bool has_unchecked_rows; /* Some were written since the table was last checked. */
    bool has_warned;
} srl_sifting;

/* The loads of a batch that have committed, or are prepared. */
typedef struct srl_progress {
    uint64_t load_count;
    uint64_t sent_count;
    uint64_t filtered_count;
    uint64_t invisible_count;
    srl_label last_label;
    bool is_last_visible;
    srl_prepared *prepared; /* Oldest first. */
} srl_progress;

typedef struct srl_job {
    srl_batch *batch;
    srl_event *note; /* Set aside at the start, so that no failure is lost for want of memory. */
    const char *activity;     /* What it is waiting for, in words. */
    size_t crowded_out_bytes; /* What the sink held when there was no room to read it; or 0. */

    /* The rest belongs to the worker that has claimed it. */
    srl_delivery delivery;
    srl_label label;
    srl_label witness;
    srl_table *table;           /* The one that its rows were last screened against; or NULL. */
    uint64_t last_check_number; /* Its next attempt needs a later check of the table. */
    int64_t attempt_started_ms;
    uint32_t adopted_first, adopted_end; /* The load that a dead sink had reached. */
    uint32_t adopted_first_lost;
    bool is_label_stored;
    bool is_stored_as_sent;
    bool awaits_recheck; /* Its load has committed, and the check after it is due. */
    bool may_overtake;   /* Its load went out while an earlier batch was pending. */
    bool keeps_order;    /* Whether the sink did, when the batch was claimed or began to settle. */
    srl_sifting *sifting;
    srl_prepared *spare_entry;
    srl_progress progress;
    srload_error *last_error; /* Changed only with the lock, so that others may read it. */
} srl_job;

/* The rows of its current load. */
static inline srl_selection srl_job_selection(const srl_job *job)
{
    const srl_sieve *sieve = job->sifting != NULL ? &job->sifting->sieve : NULL;
    return sieve != NULL ? (srl_selection){sieve->first, sieve->end, sieve->faults}
                         : (srl_selection){.end = job->batch->row_count};
}

/* sifting.c */

/*
 * Does nothing where it has begun. The rows must be in memory. A `max_loads` of 0 is no limit.
 * False without memory.
 */
bool srl_sifting_begin(srl_job *job, int64_t max_loads);

/* Not before a load needs them: one that went out earlier had them whole. */
void srl_sifting_set_lost_aside(srl_job *job);

/* A new fault for this reason, which it takes over. */
uint16_t srl_sifting_add_reason(srl_job *job, srload_error *reason);

/* Sets aside the rows that the verdict names. Returns how many had no fault yet. */
uint64_t srl_sifting_set_rejected_aside(srl_job *job, srl_verdict *verdict);

/* Takes a verdict of bad rows, and chooses the next load. */
void srl_sifting_reject(srl_job *job, srl_verdict *verdict);

/* The same for a load that was too large. False where its one row may have been stored before. */
bool srl_sifting_shrink(srl_job *job, const srl_verdict *verdict, bool is_compressed);

/* The same for a load that ended otherwise, whose rows get its outcome. False without memory. */
bool srl_sifting_skip(srl_job *job);

/* Gives a fault to every row that was not delivered, and to no other. */
void srl_sifting_end(srl_job *job);
void srl_sifting_free(srl_sifting *sifting);

/* fates.c */

/* Takes in what an attempt has done. */
void srl_fates_take(srl_job *job, srl_verdict *verdict);

/*
 * Moves the start of the current load past its written rows, where they all come first. Returns
 * whether rows from its start on are in the store, or may be.
 */
bool srl_fates_narrow(const srl_job *job, srl_selection *load);

/* For a store that may reject a repeat: a rejected row that may have arrived before is in doubt. */
void srl_fates_doubt_rejections(srl_sifting *sifting);

/* For a batch that has ended: makes it in doubt exactly where a row is. */
void srl_fates_conclude(srl_job *job, bool may_reject_repeats);

/* Gives a fault to those of its rows that are not written. */
void srl_fates_end(srl_job *job);

/* screen.c */

typedef enum srl_screen_scope {
    SRL_SCREEN_PENDING, /* Every row from the current load on. */
    SRL_SCREEN_STORED,  /* The rows that the current load has stored. */
} srl_screen_scope;

/*
 * Sets aside the rows that the table, as it is now, would change in silence. Those that may be in
 * it already are in doubt, and the others fail.
 */
srload_status srl_screen(srl_job *job, const srl_schema *table, srl_screen_scope scope,
                         int64_t max_loads, bool *has_found, srload_error **err);

/* Sets aside, as in doubt, all that the current load has stored. Takes the reason over. */
void srl_screen_doubt_load(srl_job *job, srload_error *reason);

/* hand_back.c */

/* Why the load that ended a batch was not delivered. */
srload_error *srl_describe_last_load(const srl_job *job);

/* The undelivered rows of a finished batch, as a list of notes. It cannot fail. */
srl_event *srl_hand_back(srl_job *job, srl_memory *memory);

#endif
