/* The counters that srload_sink_stat() reads, and their names. docs/delivery.md defines each. */
#ifndef SRL_COUNTERS_H
#define SRL_COUNTERS_H

#include "base/error.h"

/* The order is that of srload_counter_name(), so a new counter goes at the end. */
typedef enum srl_counter {
    SRL_COUNTER_ROWS_APPENDED,
    SRL_COUNTER_ROWS_LOADED,
    SRL_COUNTER_ROWS_FILTERED,
    SRL_COUNTER_ROWS_FAILED,
    SRL_COUNTER_ROWS_IN_DOUBT,
    SRL_COUNTER_ROWS_PENDING,
    SRL_COUNTER_ROWS_PREPARED,
    SRL_COUNTER_ROWS_REFUSED,
    SRL_COUNTER_ROWS_DISCARDED,
    SRL_COUNTER_ROWS_DEAD_LETTERED,
    SRL_COUNTER_LOADS,
    SRL_COUNTER_RETRIES,
    SRL_COUNTER_EVENTS_DROPPED,
    SRL_COUNTER_BYTES_BUFFERED,
    SRL_COUNTER_BYTES_SPOOLED,
    SRL_COUNTER_OLDEST_PENDING_MS,
    SRL_COUNTER_SINCE_LAST_LOAD_MS,
    SRL_COUNTER_MARK_SETTLED,
    SRL_COUNTER_TOMBSTONES_SKIPPED,
    SRL_COUNTER_VALUES_IGNORED,
    SRL_COUNTER_COUNT
} srl_counter;

typedef struct srl_counters {
    uint64_t values[SRL_COUNTER_COUNT];
} srl_counters;

/* Returns NULL past the last counter. */
const char *srl_counter_name(size_t index);

/* Finds a counter by its name. The error for an unknown name offers the nearest one. */
srload_status srl_counters_get(const srl_counters *counters, const char *name, uint64_t *out,
                               srload_error **err);

#endif
