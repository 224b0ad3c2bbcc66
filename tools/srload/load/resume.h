/*
 * Lets a run go on where an earlier one stopped: chooses its state, finds what that says about its
 * files, and removes it at the end. journal.h keeps it in between. Only the main thread uses this.
 */
#ifndef LOAD_RESUME_H
#define LOAD_RESUME_H

#include "cli/command.h"
#include "load/journal.h"
#include "load/position.h"

typedef struct resume {
    journal journal;
    state_setup now;    /* This describes the run itself. */
    size_t *numbers;    /* The state knows each of the run's files by one of these. */
    row_set earlier;    /* These rows were done before this run. */
    char *letters_path; /* This is the option dead_letter_path, which the sink does not get. */
    bool has_begun;
    bool is_finished;
} resume;

/*
 * Locks the run's state, and sets the options that a journal needs. `*out` is NULL for a run that
 * has no state.
 */
exit_code resume_open(invocation *call, load_plan *plan, resume **out);

/* Settles what an earlier run has left, and says so. It comes before the first row. */
exit_code resume_begin(resume *self, const load_plan *plan, srload_sink *sink);

/* Returns the index of the first row from `index` on that is not done, or ROW_NONE. */
#define ROW_NONE UINT64_MAX
uint64_t resume_next_row(const resume *self, size_t file_index, uint64_t index);

/* Whether earlier runs have done any row of the file from `index` on. */
bool resume_has_done_from(const resume *self, size_t file_index, uint64_t index);

static inline row_id resume_row(const resume *self, const position *at)
{
    return row_id_of(self->numbers[at->file_index], at->row_index);
}

/* Call this after journal_finish(). It sets in `stop` the ways in which a later run can go on. */
void resume_end(resume *self, const load_plan *plan, exit_code reading, bool has_failed,
                position *stop);

/* Removes a default state that is no longer needed, so call it last of all. It accepts NULL. */
void resume_close(resume *self);

#endif
