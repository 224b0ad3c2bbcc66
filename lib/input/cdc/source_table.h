/*
 * Canal and Maxwell send all tables to one topic unless told otherwise. These rules keep the rows
 * of one source table from overwriting another's, under a key that happens to be the same.
 */
#ifndef SRL_CDC_SOURCE_TABLE_H
#define SRL_CDC_SOURCE_TABLE_H

#include "base/text/text.h"
#include "input/cdc/members.h"

/* It is all zero while the stream has named no table. */
typedef struct srl_cdc_source_table {
    bool is_known;
    srl_excerpt database, name;
} srl_cdc_source_table;

/* Finds whether the option cdc_tables leaves out the table that a message names. */
srload_status srl_cdc_is_unlisted(const srl_layout *layout, const srl_cdc_members *top,
                                  srl_buf *scratch, bool *is_unlisted, srload_error **err);

/*
 * Without that option, a stream may have only one table, which `known` remembers. This refuses a
 * `row` of any other. `target` is the name of the sink's table, or NULL.
 */
srload_status srl_cdc_check_source_table(srl_cdc_source_table *known, const srl_layout *layout,
                                         const char *target, const srl_cdc_members *top,
                                         const srl_cdc_members *row, srload_error **err);

#endif
