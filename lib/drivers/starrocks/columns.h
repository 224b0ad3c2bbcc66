/*
 * Writes the headers `columns` and `jsonpaths`, which say how the server gets from a row's fields
 * to the table's columns. They are written for each load, from the table as it was last read, so
 * the rows themselves need not change when a view or a generated column is added.
 */
#ifndef SRL_STARROCKS_COLUMNS_H
#define SRL_STARROCKS_COLUMNS_H

#include "delivery/load.h"
#include "delivery/verdict.h"
#include "drivers/starrocks/row_format.h"

typedef struct srl_time_zones {
    const char *load;    /* The load's zone, or NULL if it names none. */
    const char *cluster; /* The cluster's zone, or NULL if it is not known. */
} srl_time_zones;

/* Adds the two headers. Fails if no headers could bring this layout into the table unchanged. */
srload_status srl_starrocks_put_columns(srl_buf *out, const srl_whole_load *load,
                                        srl_time_zones zones, srload_error **err);

/* Adds, as SQL, the value that the server would give a column that is left out, if there is one. */
srload_status srl_starrocks_put_left_out(srl_buf *out, const srl_layout *layout,
                                         const srl_column *column, srl_time_zones zones,
                                         srload_error **err);

/* Rejects the raw rows that those headers would misread. Returns false if there are any. */
bool srl_starrocks_check_raw_rows(const srl_whole_load *load, srl_verdict *verdict);

#endif
