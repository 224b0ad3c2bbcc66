/*
 * Shares the staging of a call with many rows among threads.
 *
 * The call begins on the caller's thread alone. If its first rows show that much is left, helper
 * threads start, and encode the parts (part.h) that lie ahead. To the appender all of this is one
 * more stage, which has many rows ready at once. So only the caller's thread adds rows to the
 * buffer, waits for room or reports an error, and it does so in the order of the input.
 *
 * Helpers end with their call, so a fork between calls loses none. All the calls of a process
 * share one count of them, which bounds both the threads and their memory.
 */
#ifndef SRL_PARALLEL_H
#define SRL_PARALLEL_H

#include "append/stage.h"
#include "append/workspace_pool.h"

#define SRL_ENCODE_THREADS_MAX 32

/* An input of many rows. Several threads stage different rows of it at once. */
typedef struct srl_many_rows {
    srl_stage *stage;
    void *input;
    size_t count;

    /* If the stage changes its input, these give each thread a copy. One fails with NULL. */
    void *(*copy_input)(const void *input);
    void (*free_copy)(void *copy);
} srl_many_rows;

/* One call. The caller sets all but the last three members, which start zeroed. */
typedef struct srl_parallel {
    const srl_many_rows *rows;
    srl_workspace_pool *workspaces;
    const srl_shape_set *shapes;
    size_t thread_max; /* The option encode_threads, or 0 where that is not set. */

    size_t sampled_count, sampled_bytes; /* The rows from which the rest are estimated. */
    struct srl_team *team;
} srl_parallel;

/* Its input is an srl_parallel. */
srl_stage srl_stage_in_parallel;

/* Ends the helpers. Call it without the sink's lock. */
void srl_parallel_end(srl_parallel *call);

#endif
