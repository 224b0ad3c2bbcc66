/*
 * The buffer holds a sink's rows from their append until they have an outcome. It gathers them into
 * batches, queues the batches in order, and keeps them within the memory limit (memory.h). It owns
 * the batch that is filling, the queue, the host's marks, and the storage of the rows.
 *
 * The storage is memory, or with spool_dir the files of a spool (storage.h). Callers never ask
 * which: in memory, a call that saves something succeeds at once, and no batch outlives its sink.
 *
 * The sink's lock guards the buffer. Every function needs it, unless its comment says otherwise.
 */
#ifndef SRL_BUFFER_H
#define SRL_BUFFER_H

#include "base/os/monitor.h"
#include "buffer/batch.h"
#include "buffer/run.h"

typedef struct srl_buffer srl_buffer;

/* ---- Creating and freeing, without the lock ------------------------------------------------- */

/* The texts are borrowed, and must last as long as the buffer. */
typedef struct srl_spool_settings {
    const char *directory; /* The option spool_dir. With NULL the rows stay in memory. */
    uint64_t max_bytes;
    const char *take_over; /* The option spool_take_over, or NULL. */

    /* A sink adopts only rows that were meant for its own table and cluster. */
    const char *table;
    const struct srl_addresses *addresses; /* NULL for a store that has none. */
    const char *local_place;               /* Such a store may name a path instead; or NULL. */
    bool can_identify_cluster;

    /* Nor does it adopt rows that were written under other values of certain options. */
    uint32_t options_checksum; /* It covers those values, and is 0 where all have their default. */
    char option_names[128];    /* Those options' keys, as "a, b", for a warning. */

    int64_t commit_horizon_ms; /* How long after it has gone out a load may still commit. */
} srl_spool_settings;

typedef struct srl_buffer_settings {
    uint64_t batch_max_rows;
    size_t body_max_bytes; /* The option batch_max_bytes. The format may have a lower limit. */
    int64_t batch_interval_ms;
    bool ends_first_batches_early; /* The host has left the size of batches to the sink. */
    bool compresses; /* A third of the memory limit is then kept for compressed bodies. */

    /* These say how the store treats several changes to one key in one load. */
    bool keeps_every_change;    /* It applies them in order, so none may be left out. */
    bool needs_one_row_per_key; /* It keeps no order, so only the last may be sent. */
    bool filters_rows; /* It may drop any row, so a later one cannot stand in for another. */

    srl_spool_settings spool;
} srl_buffer_settings;

/* Touches no file. Free `*out` even after a failure. */
srload_status srl_buffer_new(const srl_buffer_settings *settings, srl_monitor *monitor,
                             srl_budget *budget, srl_buffer **out, srload_error **err);

/* The largest row that the buffer can take, with its row_end. */
size_t srl_buffer_row_max_bytes(const srl_buffer *buffer);

/* The sink's share of the memory limit. It needs no lock. */
srl_memory *srl_buffer_memory(srl_buffer *buffer);

/*
 * The buffer calls this, with the lock, for each new batch. It must set `job` and `summary`, or
 * return false for want of memory. `saved` is NULL unless the batch was adopted from a dead sink.
 */
typedef bool srl_attach_job(void *context, srl_batch *batch, const srl_saved_load *saved);

/* How the buffer can ask the cluster which one it is. The buffer does so without the lock. */
typedef struct srl_cluster_probe {
    /* Adds the answer to a description (spool/identity.h). An interrupted request sets no error. */
    srload_status (*identify)(void *context, srl_buf *description, srload_error **err);
    int64_t (*backoff_ms)(void *context, int64_t failure_count);
    void *context;
} srl_cluster_probe;

/* Lists of errors that the caller must report as events, and then free. */
typedef struct srl_buffer_findings {
    srload_error *warnings;
    srload_error *doubts; /* There is one for each file whose rows cannot even be counted. */
} srl_buffer_findings;

/*
 * Opens the storage, and queues the rows that dead sinks have left there. `shape` is the sink's
 * first. With a NULL `probe` it makes no request. It may add findings even when it fails.
 */
srload_status srl_buffer_open(srl_buffer *buffer, srl_shape *shape, srl_attach_job *attach,
                              void *context, const srl_cluster_probe *probe,
                              srl_buffer_findings *findings, srload_error **err);

/* From now on, removing a batch or releasing held rows leaves their file for the next sink. */
void srl_buffer_abandon(srl_buffer *buffer);

/* Every batch must have been removed, and all held rows released. It accepts NULL. */
void srl_buffer_free(srl_buffer *buffer);

/* ---- Filling -------------------------------------------------------------------------------- */

typedef struct srl_row {
    srl_shape *shape;
    srl_span bytes; /* The encoded row, without its row_end. */
    unsigned traits;
    bool is_delete;
    srl_span key; /* Its data is NULL where the key is not known, or not wanted. */
} srl_row;

static inline bool srl_row_suits_run(const srl_row *row)
{
    return !row->is_delete && row->key.data == NULL;
}

/*
 * Whether the next row of this kind should come with its key. Without the lock the answer is only a
 * hint. A row that lacks a wanted key is still safe, but it may end the batch early.
 */
bool srl_buffer_wants_key(const srl_buffer *buffer, bool is_delete);

/* Copies in the whole row or nothing. SRLOAD_ERR_FULL has an error only where the disk is full. */
srload_status srl_buffer_add(srl_buffer *buffer, const srl_row *row, srload_error **err);

/*
 * Adds a row only if it need do no more than copy it, and returns whether it did. It declines a row
 * whose key is wanted. The monitor's latch is enough for it.
 */
bool srl_buffer_add_plain(srl_buffer *buffer, const srl_row *row);

/* Adds the rows of a run as srl_buffer_add() would. The run keeps those that were not added. */
srload_status srl_buffer_add_run(srl_buffer *buffer, srl_run *run, srload_error **err);

/* Explains an SRLOAD_ERR_FULL. Undelivered rows hold `held_bytes` of the sink's memory. */
srload_error *srl_buffer_describe_full(const srl_buffer *buffer, size_t held_bytes);

/* The batch that takes the next row, or NULL. It is not yet in the queue. */
const srl_batch *srl_buffer_filling(const srl_buffer *buffer);
bool srl_buffer_is_half_filled(const srl_buffer *buffer);

/* Queues the filling batch, if there is one, and wakes the sender. */
void srl_buffer_seal(srl_buffer *buffer);

/* Records the host's position in its source, after the rows that it has appended so far. */
void srl_buffer_mark(srl_buffer *buffer, uint64_t position);

/* ---- The queue ------------------------------------------------------------------------------ */

/* The head of the queue of sealed batches, which may be a fence; or NULL. */
srl_batch *srl_buffer_first(const srl_buffer *buffer);

/* The oldest batch that has rows pending, which may be the filling one; or NULL. */
const srl_batch *srl_buffer_oldest(const srl_buffer *buffer);

/* The sequence number of the newest batch, and of the newest that takes no more rows. */
uint64_t srl_buffer_last_sequence(const srl_buffer *buffer);
uint64_t srl_buffer_sealed_sequence(const srl_buffer *buffer);

/* Takes a batch off the queue, and frees all of it but its `job`. */
void srl_buffer_remove(srl_buffer *buffer, srl_batch *batch);

/* At close: removes a batch and leaves its file for the next sink. False if it has no file. */
bool srl_buffer_park(srl_buffer *buffer, srl_batch *batch);

/*
 * Turns a batch that has been reported in doubt into a fence: an entry without rows that heads the
 * queue, so that no later change overtakes a load that could still commit.
 */
void srl_buffer_make_fence(srl_buffer *buffer, srl_batch *batch);

/* The sender tells the buffer how it sends, and each time that a batch has loaded rows. */
void srl_buffer_set_order(srl_buffer *buffer, bool keeps_order, int64_t in_flight_max);
void srl_buffer_count_load(srl_buffer *buffer);

/* The mark up to which every row is settled, given the earliest limit that the caller knows of. */
uint64_t srl_buffer_settled_mark(const srl_buffer *buffer, srl_mark_limit limit);

typedef struct srl_buffer_stats {
    uint64_t rows_accepted; /* These were appended or adopted. */
    uint64_t rows_parked;
    uint64_t bytes_in_memory;
    uint64_t bytes_on_disk;
} srl_buffer_stats;

srl_buffer_stats srl_buffer_read_stats(const srl_buffer *buffer);

/* ---- A claimed batch, without the lock ------------------------------------------------------ */

/* What a batch's file holds besides its rows. The caller frees both members. */
typedef struct srl_read_back {
    uint8_t *outcomes;    /* An srl_saved_outcome for each row, or NULL where no row has one. */
    srload_error *damage; /* A warning to report, where the batch has lost rows; or NULL. */
} srl_read_back;

/*
 * For a batch that srl_batch_needs_read_back(): brings its rows into memory. SRLOAD_ERR_FULL, with
 * no error, means that they must wait for room.
 */
srload_status srl_buffer_read_back(srl_buffer *buffer, srl_batch *batch, srl_read_back *found,
                                   srload_error **err);

/* Undoes a read, for a caller that has no memory to take in what it found. */
void srl_buffer_unread(srl_buffer *buffer, srl_batch *batch);

/* At close, after a read has failed: the next read needs no room, and gives every row as lost. */
void srl_buffer_give_up_rows(srl_batch *batch);

/* The reason to report for the rows that have SRL_SLOT_LOST. */
srload_error *srl_buffer_describe_lost_rows(const srl_batch *batch);

/* Saves how far a batch has got, durably. After a failure the disk may have either record. */
srload_status srl_buffer_save(srl_buffer *buffer, srl_batch *batch, const srl_saved_load *load,
                              srload_error **err);

/* Saves that a fence's load can no longer commit, so that other sinks need not wait for it. */
void srl_buffer_save_doubt_ended(srl_buffer *buffer, srl_batch *fence);

/*
 * Whether a later sink would find the batch. `*loss` is set if it would have, but for a deletion.
 */
bool srl_buffer_outlives_sink(const srl_buffer *buffer, const srl_batch *batch,
                              srload_error **loss);

/* Deletes the file of a batch that is about to be removed, since that is slow under the lock. */
void srl_buffer_erase(srl_buffer *buffer, srl_batch *batch);

/* The label that any sink last saw committed on this table, as open found it; or "". */
const char *srl_buffer_last_label(const srl_buffer *buffer);
void srl_buffer_save_last_label(srl_buffer *buffer, const char *label);

/* ---- Other sinks that share the storage (spool/siblings.h) ---------------------------------- */

/* When the sender should next call srl_buffer_survey(); SRL_NEVER where it need not. */
int64_t srl_buffer_survey_due_ms(const srl_buffer *buffer);

/* Looks at the other sinks, and adopts what dead ones left. It releases the lock meanwhile. */
void srl_buffer_survey(srl_buffer *buffer, const srl_cluster_probe *probe,
                       srl_buffer_findings *findings);

/* Call this once the survey's findings are reported, so that no flush returns without them. */
void srl_buffer_end_survey(srl_buffer *buffer);
bool srl_buffer_is_surveying(const srl_buffer *buffer);

/* Whether a batch must wait for a survey, or for the older rows of other sinks. */
bool srl_buffer_holds_back(const srl_buffer *buffer, const srl_batch *batch);

/* If the first batch waits for another sink, adds that to an error and returns true. */
bool srl_buffer_explain_wait(const srl_buffer *buffer, srload_error **err);

/* Whether dead sinks have left files that may be this sink's to load, and are not yet queued. */
bool srl_buffer_has_undecided_files(const srl_buffer *buffer);

/* Fails with SRLOAD_ERR_TIMEOUT where rows are parked, or files are still undecided. */
srload_status srl_buffer_check_leftovers(const srl_buffer *buffer, srload_error **err);

/* Makes the pending rows survive a power cut. It releases the lock meanwhile. */
srload_status srl_buffer_sync(srl_buffer *buffer, srload_error **err);

/* ---- Closing, in this order ----------------------------------------------------------------- */

/* Close now waits for the batches that it knows of, so any that are adopted later join those. */
void srl_buffer_begin_close(srl_buffer *buffer);

/* The sender makes no more requests, so what other sinks leave is left for the next one. */
void srl_buffer_stop(srl_buffer *buffer);

/* Lets other sinks adopt the files that are left. */
void srl_buffer_hand_over(srl_buffer *buffer);

/* ---- Undelivered rows, from their batch's end until the host collects them ------------------ */

typedef struct srl_held_rows {
    srl_rows rows; /* When it is empty and there is a file, all the rows of the file are meant. */
    srl_shape *shape;
    struct srl_spool_file *file; /* Only the buffer looks at this. */
} srl_held_rows;

/* For `rows` that the caller has taken from a batch: holds on to the batch's shape and file. */
void srl_buffer_hold(srl_buffer *buffer, const srl_batch *batch, srl_held_rows *held);

static inline bool srl_held_rows_exist(const srl_held_rows *held)
{
    return held->rows.first != NULL || held->file != NULL;
}

/* Whether a later sink would find the rows, and report them again. */
bool srl_held_rows_outlive_sink(const srl_held_rows *held);

/* Frees the rows' memory if they can be read back later, and returns whether it did. */
bool srl_held_rows_evict(srl_held_rows *held, srl_memory *memory);

static inline bool srl_held_rows_are_evicted(const srl_held_rows *held)
{
    return held->file != NULL && held->rows.count == 0;
}

/* Takes a row without its row_end. It returns false for want of memory, which ends the visits. */
typedef bool srl_row_visitor(void *context, srl_span row, bool is_raw);

/* Visits each row that can still be read. It needs no lock, and returns false without memory. */
bool srl_held_rows_visit(const srl_held_rows *held, srl_row_visitor *visit, void *context);

/* For evicted rows that could not all be read back: their file is then left for a later sink. */
void srl_held_rows_keep_file(srl_held_rows *held);

/* Sees that no later sink reports the rows. Those that are in memory stay there. */
void srl_held_rows_disown(srl_held_rows *held);

/* Frees the rows, and zeroes `held`. */
void srl_held_rows_release(srl_held_rows *held, srl_memory *memory);

#endif
