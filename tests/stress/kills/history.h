/* The rows that a round's writers appended, and the check of what became of each. */
#ifndef TEST_HISTORY_H
#define TEST_HISTORY_H

#include <stdatomic.h>

#include "integration/spool_scene.h"

enum {
    CHANGES_MAX = 1 << 16
};

/* An upsert's value is its number in the history. */
typedef struct change {
    int key;
    bool is_delete;
    bool is_bad;
    atomic_bool is_accepted; /* One that a kill left without an answer may be stored, or not. */
    bool is_failed, is_in_doubt;
} change;

/* In memory that outlives the writers. */
typedef struct history {
    bool has_keys;
    atomic_int count;
    change changes[CHANGES_MAX];
} history;

typedef struct tally {
    int kills, accepted, unanswered, failed, in_doubt, faults;
} tally;

/* Holds the table and the dead letters against the history. */
void judge(history *past, const char *dead_letters, tally *total);

#endif
