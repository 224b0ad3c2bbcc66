/*
 * Joins the values of a row's keys into its row key, which no other values give. It has no state.
 */
#ifndef SRL_HBASE_KEY_H
#define SRL_HBASE_KEY_H

#include "drivers/hbase/hbase.h"
#include "value/cell.h"

/* Refuses, at open, keys that have no one text, or whose joined text could be another row's. */
srload_status srl_hbase_check_keys(const srl_hbase *store, const srl_layout *layout,
                                   srload_error **err);

/*
 * Returns the place of the one key whose value may be any text, because the others show where it
 * begins and ends.
 */
size_t srl_hbase_free_key(const srl_hbase *store, const srl_layout *layout);

/*
 * Adds the value of the key at `place`, with the delimiter that follows it. The cell is NULL for a
 * null or absent value. A refusal does not name the column yet.
 */
srload_status srl_hbase_add_to_key(const srl_hbase *store, size_t place, bool is_free,
                                   const srl_type *type, srl_cell *cell, srl_buf *key,
                                   srload_error **err);

/* Refuses a complete row key that HBase would not take. */
srload_status srl_hbase_check_key_size(const srl_buf *key, srload_error **err);

#endif
