/*
 * Stops the sinks when the lease runs out. The consumer's own thread may be blocked then, by its
 * standard error or its dead-letter file, while the sinks' threads would go on sending.
 */
#ifndef CONSUME_WATCHDOG_H
#define CONSUME_WATCHDOG_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "srload.h"

typedef struct watchdog {
    srload_sink **sinks;
    size_t sink_count;
    pthread_t thread;
    bool is_started;
    atomic_bool is_over;
    _Atomic int64_t deadline_ms; /* 0 for none. */
    atomic_bool has_fired;       /* Set before the first sink is closed. */
    _Atomic int64_t stopped_ms;  /* When the last one was closed; 0 until then. */
} watchdog;

/* The clock of the lease. */
int64_t now_ms(void);

/* Add every sink before the start, and free none before the end. */
void watchdog_add(watchdog *self, srload_sink *sink);
void watchdog_start(watchdog *self);
void watchdog_end(watchdog *self);

#endif
