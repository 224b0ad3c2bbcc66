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

#include "load/journal.h"
#include "load/origins.h"
#include "load/progress.h"
#include "load/summary.h"
#include "load/undelivered.h"

typedef struct monitor {
    srload_sink *sink;
    const load_plan *plan;
    journal *journal; /* It is NULL for a run without a state. */
    undelivered undelivered;
    origins origins;
    summary summary;
    progress progress;

    uint64_t earlier_bad_count; /* The unfinished runs before this one have met so many bad rows. */

    /* The main thread counts the rows that were refused at append. */
    _Atomic uint64_t refused_count;
    _Atomic uint64_t rejected_count; /* The server has rejected this many rows as bad. */
    atomic_bool has_fatal_failure;   /* Rows have failed for another reason, or are in doubt. */
    atomic_bool has_lost_state;      /* The state cannot be written, so no more loads can go. */

    pthread_mutex_t lock;
    atomic_bool is_lock_wanted; /* The main thread waits for it, or the run is ending. */
    /* These failures wait for the append that took their rows to end, and so to say where they are.
     */
    srload_event **unreported;
    size_t unreported_count;
    bool is_over; /* The lock guards this too, and `ending` announces it. */
    pthread_cond_t ending;
    pthread_t watcher;
} monitor;

void monitor_start(monitor *self, const load_plan *plan, srload_sink *sink, journal *kept);

/*
 * Whether to repeat a call that returned `status`. That is so if only rejected rows had halted the
 * sink.
 */
bool monitor_can_resume(monitor *self, srload_status status);

/* Waits until each row has its outcome, or for a second signal, and closes the sink. */
void monitor_finish(monitor *self);

/* Frees what was gathered for the result. */
void monitor_clear(monitor *self);

static inline bool monitor_has_too_many_bad_rows(const monitor *self)
{
    return self->earlier_bad_count + self->refused_count + self->rejected_count >
           self->plan->max_bad_rows;
}

uint64_t monitor_counter(const monitor *self, const char *name);

#endif
