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
#include "drivers/starrocks/error_log.h"
#include "drivers/starrocks/starrocks.h"

/* Adds rejections to a verdict of bad rows, if trials would find them sooner than more loads. */
void srl_starrocks_run_trials(srl_connection *connection, const srl_whole_load *load,
                              srl_log_summary log, srl_verdict *verdict);

#endif
