/*
 * Staging is the half of an append that runs without the lock. Each function here reads one form
 * of input, checks and encodes its rows, and leaves them in a workspace for the appender. It
 * touches nothing but that workspace and the immutable shapes, so it can be repeated if the table
 * changes.
 */
#ifndef SRL_STAGE_H
#define SRL_STAGE_H

#include "append/workspace.h"

/*
 * Stages the rows of `input` from number `first` on, as many as fit. `workspace->staged` starts
 * zeroed, but for its max_count. A failure is about the row that follows the staged ones, which are
 * still good.
 */
typedef srload_status srl_stage(srl_workspace *workspace, void *input, size_t first,
                                srload_error **err);

/* Values in the order of the sink's columns. Several rows lie end to end. */
typedef struct srl_values_input {
    const srload_value *values;
    size_t count;     /* Each row has this many. */
    bool is_delete;   /* Only srl_stage_row() reads this. */
    size_t row_count; /* Only srl_stage_rows() reads this. */
} srl_values_input;

srl_stage srl_stage_row, srl_stage_rows;

typedef struct srl_named_input {
    const char *const *names;
    const srload_value *values;
    size_t count;
} srl_named_input;

srl_stage srl_stage_named;

/* The input of these two is an srl_span. */
srl_stage srl_stage_json, srl_stage_raw;

typedef struct srl_json_rows_input {
    const char *const *objects;
    const size_t *sizes;
    size_t row_count;
} srl_json_rows_input;

srl_stage srl_stage_json_rows;

/*
 * A message has no change, one or several. Each is one row, or a delete and then an upsert. The
 * caller sets the first two members, and `end_row` to 0.
 */
typedef struct srl_change_input {
    srl_span key, event;

    /* These say where the last pass was, so that the next need not read the message again. */
    size_t first_row, end_row; /* Its change has these rows. */
    bool has_next;
    srl_cdc_rest start, next; /* These lead to that change, unless it is the first, and the next. */
} srl_change_input;

srl_stage srl_stage_change;

#endif
