/* Puts a dead-letter file right after a run that has died, or whose rows have failed. */
#ifndef LOAD_LETTERS_H
#define LOAD_LETTERS_H

#include "cli/exit_code.h"
#include "cli/text.h"
#include "load/state.h"

/* It is 0 for a file that is not there. */
uint64_t letters_file_changed_ns(const char *path);

/* Records how to know these lines again. */
void letters_describe(failed_letters *failed, span text);

/* Adds those of the state's pending letters that the file lacks. */
exit_code letters_complete(state_progress *progress);

/* Whether nobody can have loaded the letters of the failed rows since they were written. */
bool letters_are_untouched(const state_progress *progress);

/* Changes the ctime of a dead-letter file that is being loaded, so that it counts as touched. */
void letters_touch(const char *path);

/* Cuts the letters of the failed rows off the file, if it still ends with them. */
void letters_take_back(const state_progress *progress);

#endif
