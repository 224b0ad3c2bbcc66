/*
 * Groups a load's rows by partition. Each group is a part, which becomes one file. The same rows
 * always give the same parts, which a retry relies on. The parts belong to one sender thread.
 */
#ifndef SRL_HIVE_PARTS_H
#define SRL_HIVE_PARTS_H

#include "drivers/common/converter.h"
#include "drivers/common/rows.h"

typedef struct srl_hive_part {
    char *partition; /* The directory within the table. It is empty if there are no partitions. */
    srl_row_list rows;
    int64_t size; /* The size of the part's file if this attempt has written it, and else 0. */
} srl_hive_part;

typedef struct srl_hive_parts {
    srl_hive_part *items;
    size_t count;
    srl_row_ref *rows; /* The lists of all the parts point into this array. */
} srl_hive_parts;

/*
 * Rejects the spooled rows that do not suit this sink, and groups the rest. Returns false without
 * memory. The parts start zeroed, and must be freed even after a failure.
 */
bool srl_hive_group_rows(srl_converter *converter, const srl_row_load *load, srl_hive_parts *parts,
                         srl_verdict *verdict);
void srl_hive_parts_free(srl_hive_parts *parts);

#endif
