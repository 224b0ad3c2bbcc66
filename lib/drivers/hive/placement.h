/*
 * Decides where each part of a load goes, and in which lines, before any file is written. With a
 * metastore it also registers the new partitions then, so a file that exists is in the table.
 * It runs on a sender thread, without the sink's lock.
 */
#ifndef SRL_HIVE_PLACEMENT_H
#define SRL_HIVE_PLACEMENT_H

#include "drivers/hive/parts.h"

/*
 * Finds the table's directory, and checks that it exists and holds only text. `table` is what the
 * metastore has described, or else NULL.
 */
bool srl_hive_find_root(srl_connection *connection, const srl_schema *table, srl_hive_place *root,
                        srl_verdict *verdict);

/* Fills in each part's place. It rejects the rows that cannot go there, and drops empty parts. */
bool srl_hive_place_parts(srl_connection *connection, const srl_row_load *load, srl_hive_place root,
                          srl_hive_parts *parts, srl_verdict *verdict);

#endif
