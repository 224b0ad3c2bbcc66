/* srload load. load.c reads the flags into a plan, and load_run.c carries it out. */
#ifndef LOAD_H
#define LOAD_H

#include "reader.h"

typedef struct load_plan {
    char *const *paths;
    size_t path_count;
    uint64_t skip_count; /* Rows of the first file. */
    reading_rules rules;

    uint64_t max_bad_rows;
    const char *rejects_path;
    const char *dead_letter_path;
    const char *letters_prefix; /* Of a new file for them, where that is not given. */
    bool is_dry_run;
    bool prints_rows; /* So the totals must go elsewhere. */
} load_plan;

exit_code load_run(const load_plan *plan, srload_sink *sink);

#endif
