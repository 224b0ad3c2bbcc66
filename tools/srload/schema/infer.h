/* Reads every row of some files into a sink with `schema=infer`, which finds a table for them. */
#ifndef SCHEMA_INFER_H
#define SCHEMA_INFER_H

#include "cli/settings.h"
#include "readers/reader.h"

typedef struct inference_plan {
    const source_list *sources;
    const reading_rules *rules;
    uint64_t max_bad_rows; /* This many are passed over. Only the next one gets a message. */
} inference_plan;

/* Opens the sink with these settings, and leaves it open. Free `*out` after a failure too. */
exit_code infer_table(const inference_plan *plan, const settings *options, srload_sink **out);

#endif
