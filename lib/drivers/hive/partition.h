/*
 * Partitions: the directory that holds a row, such as /day=2024-07-01/kind=a, and the statement
 * that makes it known to Hive. The set of reported partitions is in srl_hive.
 */
#ifndef SRL_HIVE_PARTITION_H
#define SRL_HIVE_PARTITION_H

#include "drivers/hive/hive.h"

/*
 * Adds "/name=value" to the directory that starts at offset `start` of `out`. It refuses a value
 * that cannot name a partition, without naming the column.
 */
srload_status srl_hive_put_partition_step(const char *name, srl_span value, size_t start,
                                          srl_buf *out, srload_error **err);

/* Takes the first step off a directory, and returns its value, which is still escaped. */
srl_span srl_hive_take_partition_step(srl_span *directory);

/* Adds such a value to `out` with its escapes undone. */
void srl_hive_unescape_partition(srl_span value, srl_buf *out);

/*
 * Tells the host of a partition, unless this sink has done so or has a metastore to tell. Returns
 * false without memory.
 */
bool srl_hive_report_partition(srl_hive *hive, const srl_row_load *load, const char *partition);

#endif
