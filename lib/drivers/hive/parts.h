/*
 * Groups a load's rows by partition. Each group is a part, which becomes one file. The same rows
 * always give the same parts, which a retry relies on. The parts belong to one sender thread.
 */
#ifndef SRL_HIVE_PARTS_H
#define SRL_HIVE_PARTS_H

#include "drivers/common/converter.h"
#include "drivers/common/rows.h"
#include "drivers/hive/hive.h"

typedef struct srl_hive_part {
    char *partition; /* The directory within the table. It is empty if there are no partitions. */
    srl_row_list rows;
    int64_t size; /* The size of the part's file if this attempt has written it, and else 0. */

    /* placement.h sets the rest. */
    srl_hive_place directory;
    const char *base;         /* The file is staged in this directory, which is or holds its own. */
    srl_converter *converter; /* It gives the rows' lines. */
} srl_hive_part;

typedef struct srl_hive_parts {
    srl_converter converter;           /* It gives the lines of the table. */
    struct srl_hive_variant *variants; /* These give the lines of partitions that differ. */
    srl_hive_part *items;
    size_t count;
    srl_row_ref *rows; /* The lists of all the parts point into this array. */
} srl_hive_parts;

/*
 * Rejects the rows that do not suit the table as it is now, and groups the rest. Returns false
 * without memory. The parts start zeroed, and must be freed even after a failure.
 */
bool srl_hive_group_rows(const srl_hive *hive, const srl_row_load *load, srl_hive_parts *parts,
                         srl_verdict *verdict);

/*
 * Has a part written for a partition's own schema, and rejects the rows that do not suit that. It
 * may take over the schema and `*lines`, which describes it. Returns false without memory.
 */
bool srl_hive_reformat_part(srl_hive_parts *parts, srl_hive_part *part, srl_schema *schema,
                            char **lines, const srl_row_load *load, srl_verdict *verdict);

void srl_hive_drop_empty_parts(srl_hive_parts *parts);
void srl_hive_parts_free(srl_hive_parts *parts);

#endif
