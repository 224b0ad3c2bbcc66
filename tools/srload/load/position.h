/* Says where a run has stopped, and how to go on from there. */
#ifndef LOAD_POSITION_H
#define LOAD_POSITION_H

#include "load/run.h"

/* This is the first row that has not been handled. */
typedef struct position {
    size_t file_index;
    uint64_t row_index;
    uint64_t line; /* It is 0 if it is not known. */
} position;

void position_print_resume_hint(const position *at, const load_plan *plan, bool is_all_loaded);

#endif
