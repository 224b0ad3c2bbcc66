/*
 * Reports the rows that were not loaded. It prints the first few as they come, and counts them all
 * by outcome, column and cause, with a few examples of each. Its memory and its output are bounded.
 * Any thread may add to it.
 */
#ifndef LOAD_SUMMARY_H
#define LOAD_SUMMARY_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

typedef enum row_outcome {
    ROW_REFUSED,
    ROW_FAILED,
    ROW_IN_DOUBT
} row_outcome;

/* These rows have met one fate for one reason. */
typedef struct mishap {
    row_outcome outcome;
    const char *cause;
    const char *column; /* It is NULL or empty if none is at fault. */
    uint64_t row_count;
    const char *file; /* The first of the rows is here. It is NULL if that is not known. */
    uint64_t line;
    const char *reason;
    bool stops_run; /* The user must see it at once, unless one of its kind has come before. */
} mishap;

enum {
    SUMMARY_EXAMPLES_MAX = 3
};

typedef struct summary_group {
    row_outcome outcome;
    char *cause, *column;
    /* Once there are too many groups, each cause has one for all further columns. */
    bool is_for_other_columns;
    uint64_t row_count;
    bool has_stopped_run;
    struct summary_example {
        char *file;
        uint64_t line;
        char *reason;
    } examples[SUMMARY_EXAMPLES_MAX];
    size_t example_count;
} summary_group;

typedef struct summary {
    pthread_mutex_t lock;
    uint64_t shown_max, mishap_count;
    summary_group *groups;
    size_t group_count;
} summary;

/* It prints `shown_max` mishaps as they come. */
void summary_init(summary *self, uint64_t shown_max);
void summary_clear(summary *self);

void summary_add(summary *self, const mishap *added);

/* Puts the largest groups first, and prints them. Nothing may be added afterwards. */
void summary_print(summary *self);

#endif
