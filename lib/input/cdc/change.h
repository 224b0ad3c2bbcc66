/*
 * The change reader turns each change of a message into the values of the rows that apply it: one,
 * or two if an update moves its key. A reader belongs to one thread at a time and needs no lock.
 * Its buffers are reused, so an event normally allocates nothing.
 */
#ifndef SRL_CDC_CHANGE_H
#define SRL_CDC_CHANGE_H

#include "input/cdc/event.h"
#include "input/cdc/guess.h"
#include "input/cdc/source_table.h"

/*
 * What the events so far have shown about their stream, which decides how later ones are read.
 * Readers of one stream must share it, and may copy it as bytes. It starts zeroed.
 */
typedef struct srl_cdc_history {
    bool is_isostring;      /* Some event had a date that ends in Z. */
    bool has_unmarked_rows; /* The last row was flat, and only a tombstone would delete it. */
    srl_cdc_source_table source_table;
    srl_cdc_evidence evidence[]; /* There is one for each field. */
} srl_cdc_history;

static inline size_t srl_cdc_history_size(const srl_layout *layout)
{
    return sizeof(srl_cdc_history) + layout->count * sizeof(srl_cdc_evidence);
}

/* It holds the last change that was read. The values point into its text, or into its buffers. */
typedef struct srl_cdc_change {
    srl_cdc_action action; /* A tombstone whose key names a row has become a delete. */
    srload_value *values;
    bool moves_key; /* The event is an upsert, before which `old_key` must be deleted. */
    srload_value *old_key;
    srl_buf dropped; /* A list of srl_span: the fields of an upsert that have no column. */

    const srl_layout *layout;
    const char *table; /* The owner may set this to the name of the sink's table. */
    bool has_date_field;
    srl_cdc_encoding *hints;
    srl_cdc_history *history;
    srl_cdc_event event, key;
    srl_buf strings;
    srl_buf *arrays; /* There is one for each field. */
    srl_buf key_bytes[2];
} srl_cdc_change;

/* The reader starts zeroed, and must be freed even after a failure. */
srload_status srl_cdc_change_init(srl_cdc_change *change, const srl_layout *layout,
                                  const srload_config *config, srload_error **err);
void srl_cdc_change_free(srl_cdc_change *change);

/* Measures the buffers that grow with the events. */
size_t srl_cdc_change_bytes(const srl_cdc_change *change);

/* Reads a message's first change. `key` is its Kafka key, which may be empty. */
srload_status srl_cdc_change_read(srl_cdc_change *change, srl_span key, srl_span event,
                                  srload_error **err);

/* Reads a later change. Each read leaves the way to the next in `event.rest`. */
srload_status srl_cdc_change_read_next(srl_cdc_change *change, const srl_cdc_rest *rest,
                                       srload_error **err);

#endif
