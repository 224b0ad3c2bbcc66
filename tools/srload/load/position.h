/* Says where a run has stopped, and how to go on from there. */
#ifndef LOAD_POSITION_H
#define LOAD_POSITION_H

#include "load/run.h"

/* This is the first row that has not been handled. */
typedef struct position {
    size_t file_index;
    uint64_t row_index;
    uint64_t line; /* It is 0 if it is not known. */

    bool has_state;            /* The same command would go on from here. */
    bool has_failed_letters;   /* It would take dead letters back. */
    bool forbids_skip;         /* The rows that are done are not just those before this one. */
    uint64_t excess_bad_count; /* Unless it is 0, the next run must allow so many bad rows. */
} position;

/* For a run that has not ended well, whether or not it has read every row. */
void position_print_resume_hint(const position *at, const load_plan *plan, bool is_all_loaded);

#endif
