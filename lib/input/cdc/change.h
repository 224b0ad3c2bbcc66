/* A Debezium event into the values of the rows that apply it. */
#ifndef SRL_CDC_CHANGE_H
#define SRL_CDC_CHANGE_H

#include "input/cdc/event.h"
#include "input/cdc/guess.h"

/* The last change read. Its values point into that event's text, or into `strings`. */
typedef struct srl_cdc_change {
    srl_cdc_action action; /* A tombstone whose key names a row has become a delete. */
    srload_value *values;
    bool moves_key; /* An upsert, before which `old_key` is to be deleted. */
    srload_value *old_key;

    const srl_layout *layout;
    srl_cdc_encoding *hints;
    srl_cdc_evidence *evidence; /* For each field, from all the events so far. */
    bool is_isostring;          /* One of them had a date that ends in Z. */
    bool has_unmarked_rows; /* The last row was flattened so that only a tombstone would delete it.
                             */
    srl_cdc_event event, key;
    srl_buf strings;
    srl_buf spelt_keys[2];
} srl_cdc_change;

/* Free it even after a failure. */
srload_status srl_cdc_change_init(srl_cdc_change *change, const srl_layout *layout,
                                  const srload_config *config, srload_error **err);
void srl_cdc_change_free(srl_cdc_change *change);

/* `key` is the message's Kafka key, which may be empty. */
srload_status srl_cdc_change_read(srl_cdc_change *change, srl_span key, srl_span event,
                                  srload_error **err);

#endif
