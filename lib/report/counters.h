/* The counters that srload_sink_stat() reads, and their names. docs/delivery.md defines each. */
#ifndef SRL_COUNTERS_H
#define SRL_COUNTERS_H

#include "base/error.h"

typedef struct srl_counters {
    /* These are increased as things happen. */
    uint64_t rows_appended, rows_loaded, rows_filtered, rows_failed, rows_in_doubt, rows_prepared;
    uint64_t rows_refused, rows_dead_lettered, tombstones_skipped, values_ignored;
    uint64_t loads, retries;

    /* These are computed for each reading. */
    uint64_t rows_pending, rows_discarded, events_dropped, since_last_load_ms;
    uint64_t bytes_buffered, bytes_spooled, oldest_pending_ms, mark_settled;
} srl_counters;

/* Returns how many accepted rows have no outcome yet. */
static inline uint64_t srl_rows_pending(const srl_counters *counters)
{
    return counters->rows_appended - counters->rows_loaded - counters->rows_filtered -
           counters->rows_failed - counters->rows_in_doubt;
}

/* Returns NULL past the last counter. */
const char *srl_counter_name(size_t index);

/* Finds a counter by its name. The error for an unknown name offers the nearest one. */
srload_status srl_counters_get(const srl_counters *counters, const char *name, uint64_t *out,
                               srload_error **err);

#endif
