/*
 * Shows how far a load has got: on a terminal as one line that is drawn again, and in a log as a
 * line now and then. The main thread says what it has read, and the monitor's thread does the rest.
 */
#ifndef LOAD_PROGRESS_H
#define LOAD_PROGRESS_H

#include <stdatomic.h>

#include "load/run.h"

/* These are the rows of this run so far. */
typedef struct progress_rows {
    uint64_t appended, pending, good, bad;
} progress_rows;

enum {
    PROGRESS_SAMPLES_MAX = 16
};

typedef struct progress {
    const load_plan *plan;
    uint64_t total_bytes; /* It is 0 if some input has no size. */
    bool is_redrawn;
    double start_time;

    /* The main thread writes these. Bytes count as they are stored, so before decompression. */
    _Atomic uint64_t read_bytes;
    _Atomic uint64_t skipped_bytes; /* An earlier run has loaded these. */
    _Atomic size_t begun_count;     /* The last of so many files is being read. */
    uint64_t offset;                /* So much of that file has been read. */

    /* The monitor's thread owns these. The rate is measured from the oldest sample. */
    double interval, due_time, change_time;
    uint64_t last_activity;
    struct progress_sample {
        double time, bytes;
    } samples[PROGRESS_SAMPLES_MAX];
    size_t sample_count;
} progress;

void progress_init(progress *self, const load_plan *plan);

/* Moves on to a file. Any files that this leaves out count as skipped. */
void progress_begin_file(progress *self, size_t index);

/* Records how far the reader has got. `is_skipping` says that it has sent none of that. */
void progress_follow(progress *self, const reader *from, bool is_skipping);

/* Call this many times a second. It shows the progress when that is due. */
void progress_tick(progress *self, progress_rows rows);

double progress_elapsed_seconds(const progress *self);

#endif
