/*
 * Limits the rate of the loads that searches for bad rows make, for a store that needs_paced_loads.
 * It does no I/O: a clock reading goes in, and a due time comes out. The monitor guards its state.
 *
 * Each load takes one of the labels that a database remembers, and each commit makes a version or a
 * part that compaction must merge. A short search stays within the bursts, and never waits.
 */
#ifndef SRL_PACE_H
#define SRL_PACE_H

#include <stdbool.h>
#include <stdint.h>

enum {
    /* At this rate, a server that remembers 1000 labels keeps each for over a minute. */
    SRL_PACE_LOAD_BURST = 250,
    SRL_PACE_LOAD_INTERVAL_MS = 100,

    /* This rate suits a table that holds 1000 versions, and is compacted about once a second. */
    SRL_PACE_COMMIT_BURST = 100,
    SRL_PACE_COMMIT_INTERVAL_MS = 250,
};

/* At their steady rates, the loads and the commits so far would have ended at these times. */
typedef struct srl_pace {
    int64_t loads_until_ms;
    int64_t commits_until_ms;
} srl_pace;

/* Counts loads that have ended, of which at most one committed. Returns when the next may go. */
int64_t srl_pace_count(srl_pace *pace, int64_t load_count, bool has_committed, int64_t now_ms);

#endif
