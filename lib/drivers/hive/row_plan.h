/* What Hive's row format shares between its writer, row_format.c, and its reader, row_read.c. */
#ifndef SRL_HIVE_ROW_PLAN_H
#define SRL_HIVE_ROW_PLAN_H

#include "drivers/hive/options.h"
#include "drivers/hive/row_format.h"

#define NO_FIELD SIZE_MAX

enum {
    RAW_TAG = 'R',
    VALUES_TAG = 'V',
};

/* This is a column of the table, and the field of the layout that fills it. */
typedef struct srl_hive_row_column {
    const srl_column *definition;
    size_t field;
    bool is_partition;
} srl_hive_row_column;

typedef struct srl_hive_row_plan {
    srl_hive_options options;
    const srl_schema *table;
    srl_hive_row_column *columns; /* They are in the table's order. */
    size_t *partition_columns;    /* These index `columns`, in the order of partition_by. */
    size_t first_in_line;         /* The column at this index has no separator before it. */
    bool has_lost_fields;         /* The layout has a field that is_in_table() does not accept. */
} srl_hive_row_plan;

static inline size_t bitmap_bytes(const srl_layout *layout)
{
    return (layout->count + 7) / 8;
}

void srl_hive_read_json(srl_decoder *decoder, srl_span stored, srl_buf *out);

#endif
