/*
 * Watches a sink from a thread of its own: prints its events, keeps its undelivered rows, shows
 * progress, and closes the sink at a second signal. The counts are atomic, and `lock` keeps two
 * threads from handling events at once.
 */
#ifndef LOAD_MONITOR_H
#define LOAD_MONITOR_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "load/dropped.h"
#include "load/origins.h"
#include "load/progress.h"
#include "load/summary.h"
#include "load/undelivered.h"

typedef struct monitor {
    srload_sink *sink;
    const load_plan *plan;
    undelivered undelivered;
    origins origins;
    summary summary;
    dropped_fields dropped;
    progress progress;

    /* The main thread counts the rows that were refused at append. */
    _Atomic uint64_t refused_count;
    _Atomic uint64_t rejected_count; /* The server has rejected this many rows as bad. */
    atomic_bool has_fatal_failure;   /* Rows have failed for another reason, or are in doubt. */

    pthread_mutex_t lock;
    /* These failures wait for the append that took their rows to end, and so to say where they are.
     */
    srload_event **unreported;
    size_t unreported_count;
    bool is_over; /* The lock guards this too, and `ending` announces it. */
    pthread_cond_t ending;
    pthread_t watcher;
} monitor;

void monitor_start(monitor *self, const load_plan *plan, srload_sink *sink);

/*
 * Whether to repeat a call that returned `status`. That is so if only rejected rows had halted the
 * sink.
 */
bool monitor_can_resume(monitor *self, srload_status status);

/* Waits until each row has its outcome, or for a second signal, and closes the sink. */
void monitor_finish(monitor *self);

/* Frees what was gathered for the result. */
void monitor_clear(monitor *self);

uint64_t monitor_counter(const monitor *self, const char *name);

#endif
