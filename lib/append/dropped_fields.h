/*
 * Decides when a field that has no column may be dropped, as ignore_unknown_fields and change
 * events allow. The column may have been added since the table was last checked, so a drop needs a
 * recent check.
 *
 * An append waits for a check when a name is new, when the sink was idle, and when the last check
 * is old. While a batch with dropped fields is filling, the sender checks every second, so that the
 * rows in between never wait. The module owns the list of names, and every function needs the
 * sink's lock.
 */
#ifndef SRL_DROPPED_FIELDS_H
#define SRL_DROPPED_FIELDS_H

#include "delivery/delivery.h"

typedef struct srl_dropped_fields {
    /* The creator sets these five, and zeroes the rest. */
    const srl_shape_set *shapes;
    srl_table_cache *tables;
    const srl_buffer *buffer;
    srl_reporter *reporter;
    srl_delivery *delivery;

    srl_keymap index; /* It maps a name to its index in `names`. */
    struct srl_dropped_name *names;
    size_t name_count, reported_count;
    bool has_warned_of_limit;

    /* Known names wait for a check after this number, but only until it fails or time is up. */
    bool awaits_check;
    uint64_t after_number;
    int64_t wait_until_ms;
    bool has_unchecked_drops; /* Some field was dropped because that wait ended without a check. */

    uint64_t idle_sequence;    /* The batch that was to come next when an idle sink last waited. */
    uint64_t filling_sequence; /* The last batch from which a field was dropped. */
} srl_dropped_fields;

typedef struct srl_field_names {
    const srl_span *items;
    size_t count;
} srl_field_names;

/* Succeeds if these fields may be dropped now. SRLOAD_ERR_TIMEOUT, with no error, means to wait. */
srload_status srl_dropped_fields_admit(srl_dropped_fields *dropped, srl_field_names names,
                                       srload_error **err);

/*
 * Releases the lock until it is worth asking again. After the deadline it fails with
 * SRLOAD_ERR_FULL. `err` must not be NULL.
 */
srload_status srl_dropped_fields_wait(srl_dropped_fields *dropped, int64_t deadline_ms,
                                      srload_error **err);

/* Records that so many rows were taken without these fields. It may release the lock, to warn. */
void srl_dropped_fields_count(srl_dropped_fields *dropped, srl_field_names names,
                              uint64_t row_count);

/*
 * Call this after each check. It returns an error to report if the check shows that values were
 * lost.
 */
srload_error *srl_dropped_fields_follow_check(srl_dropped_fields *dropped, bool has_passed);

void srl_dropped_fields_free(srl_dropped_fields *dropped);

#endif
