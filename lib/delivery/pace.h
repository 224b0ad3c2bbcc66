/*
 * Spaces the loads of searches for bad rows. Pure: a clock reading goes in, a due time comes out.
 *
 * Each load takes one of the labels that a database remembers, and each commit makes a version or a
 * part that compaction must merge. A short search stays within the bursts, and never waits.
 */
#ifndef SRL_PACE_H
#define SRL_PACE_H

#include <stdbool.h>
#include <stdint.h>

enum {
    /* StarRocks remembers 1000 labels. At this rate they last for over a minute. */
    SRL_PACE_LOAD_BURST = 250,
    SRL_PACE_LOAD_INTERVAL_MS = 100,

    /* A tablet takes 1000 versions, and compaction looks for work every second. */
    SRL_PACE_COMMIT_BURST = 100,
    SRL_PACE_COMMIT_INTERVAL_MS = 250,
};

/* When the loads, and the commits, that were counted would have ended at their steady rates. */
typedef struct srl_pace {
    int64_t loads_until_ms;
    int64_t commits_until_ms;
} srl_pace;

/* Counts loads that have ended, of which at most one committed. Returns when the next may go. */
int64_t srl_pace_count(srl_pace *pace, int64_t load_count, bool has_committed, int64_t now_ms);

#endif
