/*
 * Finds the rows that a load's error log names. An entry has no row number, only the row: as it was
 * sent or, once it has been converted, as a list of the table's values. Where either could mean two
 * rows that differ, the entry names none, and the sink bisects the load instead.
 */
#ifndef SRL_STARROCKS_ERROR_LOG_H
#define SRL_STARROCKS_ERROR_LOG_H

#include "drivers/starrocks/starrocks.h"

typedef struct srl_log_summary {
    size_t entry_count;
    size_t no_partition_count;
    bool is_count_inflated; /* The server has counted good rows as bad too. */
} srl_log_summary;

srl_log_summary srl_starrocks_summarize_error_log(srl_span text);

/*
 * Adds the rows that the log names to the verdict's rejections, and quotes the first in its detail.
 */
void srl_starrocks_read_error_log(const srl_starrocks *starrocks, srl_span text,
                                  const srl_whole_load *load, srl_verdict *verdict);

#endif
