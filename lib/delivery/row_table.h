/*
 * The outcome of each row of one batch. Most batches load whole and never have a table. One gets a
 * table as soon as its rows can end differently: the server has rejected some, the store answers
 * row by row, the table has changed under them, or the spool has lost some.
 *
 * The table owns an entry for each row (row_entry.h), the errors that the entries refer to, and the
 * search that chooses the rows of each load. A row before the search's range that is not skipped
 * has loaded. The worker that has claimed the batch owns its table, so no lock guards it.
 */
#ifndef SRL_ROW_TABLE_H
#define SRL_ROW_TABLE_H

#include "buffer/batch.h"
#include "delivery/bisect.h"
#include "delivery/policy.h"

/* The error of the rows that share one srl_skip_reason. */
typedef struct srl_row_error {
    srload_error *error;
    srl_label label; /* The rows were in this load. It is empty if they were never sent. */
    bool is_doubt;   /* The rows may be in the store. */
} srl_row_error;

typedef struct srl_row_table {
    srl_bisect search; /* Its `rows` are the entries, and its range is the current load. */
    srl_row_error *errors;
    size_t error_count;
    bool has_unsaved_rows;  /* The spool does not have every row's outcome. */
    bool tracks_writes;     /* The store answers row by row, so the entries' states are in use. */
    uint64_t written_count; /* This many rows counted as written when the last attempt ended. */
} srl_row_table;

/* The batch's rows must be in memory. A `max_loads` of 0 is no limit. NULL means no memory. */
srl_row_table *srl_row_table_new(const srl_batch *batch, int64_t max_loads);
void srl_row_table_free(srl_row_table *table);

/* ---- Errors -------------------------------------------------------------------------------- */

/* Keeps an error for rows that have failed. Without memory it returns SRL_SKIP_UNEXPLAINED. */
srl_skip_reason srl_row_table_add_failure(srl_row_table *table, srload_error *error,
                                          const srl_label *label);

/* Keeps an error for rows in doubt. Without memory it returns SRL_SKIP_NONE. */
srl_skip_reason srl_row_table_add_doubt(srl_row_table *table, srload_error *error,
                                        const srl_label *label);

/* Returns NULL for a reason that has no error in the table. */
srl_row_error *srl_row_table_error(const srl_row_table *table, srl_skip_reason reason);

/* ---- Skipping rows ------------------------------------------------------------------------- */

/* Skips the rows from `first` on whose records in the spool are damaged. */
void srl_row_table_skip_lost(srl_row_table *table, const srl_batch *batch, uint64_t first);

/* Skips the rows that a verdict names, takes their errors over, and counts the new ones. */
uint64_t srl_row_table_skip_named(srl_row_table *table, srl_verdict *verdict,
                                  const srl_label *label);

/* ---- The end of a load, after which the search has chosen the next -------------------------- */

/* The server has rejected the load for its bad rows. */
void srl_row_table_reject_load(srl_row_table *table, srl_verdict *verdict, const srl_label *label);

/* The load was too large. Returns false if it had one row, which may have been stored before. */
bool srl_row_table_shrink_load(srl_row_table *table, const srl_batch *batch,
                               const srl_verdict *verdict, const srl_label *label,
                               bool is_compressed);

/* Gives the load's outcome to its rows, with copies of `why`. Returns false without memory. */
bool srl_row_table_abandon_load(srl_row_table *table, const srl_load_state *load,
                                const srload_error *why);

/* The batch has ended with this outcome. Afterwards exactly the undelivered rows are skipped. */
void srl_row_table_end(srl_row_table *table, srl_outcome outcome);

/* ---- Stores that answer row by row --------------------------------------------------------- */

/* Starts to use the rows' states. `may_be_written` says that a dead sink may have sent any row. */
void srl_row_table_track_writes(srl_row_table *table, bool may_be_written);

/* Counts the rows that no finished load accounts for. */
srl_row_counts srl_row_table_count(const srl_row_table *table);

/*
 * For a store that may reject a repeat: a rejected row is in doubt if it may have arrived before.
 */
void srl_row_table_doubt_rejections(srl_row_table *table);

/*
 * Moves `*first` past the written rows of the current load, where those all come first. Returns
 * whether any row from there on is in the store, or may be.
 */
bool srl_row_table_pass_written(const srl_row_table *table, uint64_t *first);

/* ---- The spool ----------------------------------------------------------------------------- */

/* Returns a row's outcome as the spool records it. `table` is an srl_row_table. */
srl_saved_outcome srl_row_table_saved_outcome(const void *table, uint64_t index);

/* Skips the rows for which an earlier sink has saved an outcome. Returns false without memory. */
bool srl_row_table_restore(srl_row_table *table, const uint8_t *outcomes, const srl_label *label);

/* Returns 1 + the index of the first row that is skipped as lost, or 0. */
uint64_t srl_row_table_first_lost(const srl_row_table *table);

#endif
