/*
 * Finds the rows without a partition that a load's error log has not named. The log has only one of
 * them for each 4,096 rows, but the reply counts them all.
 *
 * A trial is a load that cannot commit, so its rows may be any of the load's, in any order. The
 * rows are sorted by their partition columns, and split wherever a trial counts some of them as
 * bad. A row is rejected only once it was in a trial in which the server counted every row as bad.
 */
#ifndef SRL_STARROCKS_TRIALS_H
#define SRL_STARROCKS_TRIALS_H

#include "drivers/common/rows.h"
#include "drivers/starrocks/starrocks.h"

typedef struct srl_log_summary {
    size_t entry_count;
    size_t no_partition_count;
    bool is_count_inflated; /* The server has counted good rows as bad too. */
} srl_log_summary;

/* error_log.c */
srl_log_summary srl_starrocks_summarize_error_log(srl_span text);

/* Adds to a verdict of bad rows, where trials would find them sooner than more loads. */
void srl_starrocks_run_trials(const srl_starrocks_link *link, const srl_whole_load *load,
                              srl_log_summary log, srl_verdict *verdict);

/* load.c: sends a load that cannot commit. `rows_rejected` is UINT64_MAX without a count. */
srl_verdict srl_starrocks_send_trial(const srl_starrocks_link *link, const srl_whole_load *load);

#endif
