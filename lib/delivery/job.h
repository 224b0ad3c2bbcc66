/*
 * A job is all that delivery keeps about one batch: the state of its current load, the outcomes of
 * its rows, and what its earlier loads have stored. A batch has one job for its whole life, and
 * several loads only if its rows end differently.
 *
 * A job belongs to the worker that has claimed its batch. While no worker has, the sink's monitor
 * guards it. The functions here are for that worker, and take the monitor where they need it.
 */
#ifndef SRL_JOB_H
#define SRL_JOB_H

#include "delivery/delivery.h"
#include "delivery/row_table.h"

/* A worker's turn with one sink. */
typedef struct srl_work_item {
    struct srl_work_item *next;
    srl_delivery *delivery;
    srl_worker *worker;
    srl_connection *connection; /* It is NULL once the sink is stopping. */
} srl_work_item;

/* The loads of a batch that have committed, or are prepared. */
typedef struct srl_progress {
    uint64_t load_count;
    uint64_t sent_count;
    uint64_t filtered_count;
    uint64_t invisible_count;
    srl_label last_label;
    bool is_last_visible;
    srl_prepared *prepared; /* The oldest comes first. */
} srl_progress;

/* What a batch is waiting for, as the message of a timeout gives it. */
typedef enum srl_wait {
    SRL_WAIT_TO_SEND,
    SRL_WAIT_FOR_PERMIT,
    SRL_WAIT_FOR_REPLY,
    SRL_WAIT_TO_READ_BACK,
    SRL_WAIT_TO_RETRY,
    SRL_WAIT_FOR_LABEL,
    SRL_WAIT_TO_REVALIDATE,
    SRL_WAIT_FOR_VISIBILITY,
} srl_wait;

typedef enum srl_permit {
    SRL_PERMIT_NONE,
    SRL_PERMIT_AWAITED,
    SRL_PERMIT_GIVEN,
} srl_permit;

/* The load that the host has been told of (journal.h). */
typedef struct srl_journal_entry {
    srl_label label; /* It is empty between loads. */
    srl_ranges rows;
    srl_permit permit;
    int64_t fresh_until_ms; /* The last ticket allows for an attempt that begins by then. */
    srl_event *ending;      /* It is allocated early, so that no end goes untold. */
} srl_journal_entry;

typedef struct srl_job {
    srl_delivery *delivery;
    srl_batch *batch;
    srl_load_state load;
    srl_row_table *rows; /* It is NULL while all the rows share the outcome of one load. */
    srl_progress progress;
    srl_journal_entry *entry; /* It is NULL without the option `journal`. */
    int64_t attempt_started_ms;
    int64_t first_sent_ms; /* See srl_row_load. It is 0 until rows go to a store without labels. */

    /* These two are allocated early, so that no outcome is lost for want of memory. */
    srl_event *spare_event;
    srl_prepared *spare_prepared;

    /* Others read these three with the monitor, so the worker takes it to change them. */
    srload_error *last_error;
    size_t crowded_out_bytes; /* The sink held this much when there was no room to read the rows. */
    srl_wait wait;

    /* saved.c keeps these. */
    uint32_t adopted_first, adopted_end; /* A dead sink had reached the load with these rows. */
    uint32_t adopted_first_lost;
    bool is_label_saved;
    bool is_saved_as_sent;

    bool keeps_order;  /* The sink kept order when the batch was claimed, or began to settle. */
    bool may_overtake; /* The load went out while an earlier batch was pending. */
    bool has_warned_of_repeats;

    /* revalidate.c keeps these. */
    bool has_unchecked_rows;    /* Some rows were written after the table was last checked. */
    srl_table *table;           /* The rows were last checked against this table. It may be NULL. */
    uint64_t last_check_number; /* The next attempt needs a later check of the table than this. */
} srl_job;

/* Gives a batch its job. It returns NULL without memory. */
srl_job *srl_job_new(srl_delivery *delivery, srl_batch *batch);

/* The caller must hold the monitor. */
void srl_job_free(srl_job *job);

/*
 * Frees all but the load's state, for a job that goes on as a fence. The caller holds the monitor.
 */
void srl_job_become_fence(srl_job *job);

/* Tells the buffer what it must know of the load. The caller holds the monitor. */
void srl_job_publish(srl_job *job);

/* Gives the job a row table, if it has none. The rows must be in memory. False means no memory. */
bool srl_job_track_rows(srl_job *job);

/* Counts the rows that the current load sends. */
uint64_t srl_job_load_size(const srl_job *job);

/* Replaces last_error, and takes the new error over. */
void srl_job_set_error(srl_job *job, srload_error *error);

/* Explains why the current load has ended without delivering its rows. */
srload_error *srl_job_describe_failure(const srl_job *job);

/* Reports a warning about the current load, and takes it over. */
void srl_job_warn(const srl_job *job, srload_error *warning);

/* Counts and reports the retry that the policy has just scheduled. */
void srl_job_report_retry(const srl_job *job, int64_t now_ms);

#endif
