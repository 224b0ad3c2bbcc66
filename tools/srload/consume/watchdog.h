/*
 * Closes the sinks when the lease runs out. The main thread may be blocked then, on standard error
 * or the dead-letter file, while the sinks' threads would go on sending. The watchdog owns one
 * thread, and shares only its atomic members with the main thread.
 */
#ifndef CONSUME_WATCHDOG_H
#define CONSUME_WATCHDOG_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

#include <srload.h>

typedef struct watchdog {
    srload_sink **sinks;
    size_t sink_count;
    pthread_t thread;
    bool is_started;
    atomic_bool is_over;
    _Atomic int64_t deadline_ms; /* It is 0 while there is no lease. */
    atomic_bool has_fired;       /* It is set before the first sink is closed. */
    /* The last sink was closed at this time. It is 0 until then. */
    _Atomic int64_t stopped_ms;
} watchdog;

/* Reads the clock by which the lease is measured. */
int64_t now_ms(void);

/* Add every sink before the start, and free none before the end. */
void watchdog_add(watchdog *self, srload_sink *sink);
void watchdog_start(watchdog *self);
void watchdog_end(watchdog *self);

#endif
