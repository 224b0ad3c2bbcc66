/* Carries out `srload load`, once load.c has read the flags into a plan. */
#ifndef LOAD_RUN_H
#define LOAD_RUN_H

#include "readers/reader.h"

typedef struct load_plan {
    source_list sources;
    uint64_t skip_count; /* This many rows of the first file are skipped. */
    bool has_skip;
    reading_rules rules;

    const char *state_path; /* With NULL, the state is the default one. */
    bool restarts;
    bool skips_in_doubt;

    uint64_t max_bad_rows;
    const char *rejects_path;
    const char *dead_letter_path;
    /* Without that path, a new dead-letter file is named with this prefix. */
    const char *dead_letter_prefix;
    bool is_dry_run;
    bool prints_rows;    /* Rows go to standard output, so the totals must not. */
    bool writes_to_pipe; /* The destination is the console, and its reader may go away. */
    bool wants_json;
    uint64_t shown_bad_rows;
    double progress_interval; /* It is in seconds: 0 for no progress, and negative by default. */
} load_plan;

/* `resuming` is NULL for a run without a state. */
struct resume;
exit_code load_run(const load_plan *plan, srload_sink *sink, struct resume *resuming);

#endif
