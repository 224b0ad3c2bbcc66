/*
 * Fields that have no column and are dropped: by ignore_unknown_fields, and in change events. The
 * column may have been added since the table was last checked, so a drop needs a fresh check.
 *
 * An append waits for one when a name is new, when the sink was idle, and when the last check is
 * old. While a batch with dropped fields fills, the sender checks each second, so that the rows in
 * between never wait.
 */
#ifndef SRL_DROPPED_H
#define SRL_DROPPED_H

#include "base/error.h"
#include "base/keymap.h"

/* The sink's lock guards it. */
typedef struct srl_dropped {
    srl_keymap index; /* From a name to its place in the list. */
    struct srl_dropped_name *names;
    size_t name_count, reported_count;
    bool has_told_of_limit;

    /* Names that were dropped before wait for a check after this one, or until it has failed. */
    bool awaits_check;
    uint64_t after_number;
    int64_t patient_until_ms;
    bool is_blind; /* Some field was dropped because that wait ended without a check. */

    uint64_t idle_sequence;    /* The batch that was next when an idle sink last waited. */
    uint64_t filling_sequence; /* The last batch that had a field dropped. */
} srl_dropped;

typedef struct srl_field_names {
    const srl_span *items;
    size_t count;
} srl_field_names;

/* All with the lock. */

/* Whether these fields may be dropped now. SRLOAD_ERR_TIMEOUT, with no error, means to wait. */
srload_status srl_dropped_admit(srload_sink *sink, srl_field_names names, srload_error **err);

/*
 * Lets go of the lock until it is worth matching the row to the columns again. Past the deadline it
 * returns SRLOAD_ERR_FULL.
 */
srload_status srl_dropped_wait(srload_sink *sink, int64_t deadline_ms, srload_error **err);

/* After so many rows were taken without these fields. It may let go of the lock, to warn. */
void srl_dropped_count(srload_sink *sink, srl_field_names names, uint64_t row_count);

/* After each check. Returns a failure to report, if it shows that values were lost. */
srload_error *srl_dropped_follow_check(srload_sink *sink, bool has_passed);

void srl_dropped_free(srl_dropped *dropped);

#endif
