/* Matches the files of a run with those that a state knows, and sees that they have not changed. */
#ifndef LOAD_KNOWN_FILES_H
#define LOAD_KNOWN_FILES_H

#include "load/run.h"
#include "load/state.h"

#define FILE_UNKNOWN SIZE_MAX

/* Describes the run's files, in their order. */
void known_files_list(const source_list *sources, state_setup *into);

/*
 * Sets `numbers[i]` to the number under which `earlier` knows file i of `now`, or to FILE_UNKNOWN.
 * A file is known by its path, or else as one that has been renamed. One that is given twice counts
 * as two.
 */
void known_files_match(const state_setup *now, const state_setup *earlier, size_t *numbers);

/*
 * Fails if rows of a file are done, and its rows may now have other indexes: the file has changed,
 * or the flags that cut it into rows have. Otherwise `earlier` learns of the files as they are now.
 */
exit_code known_files_update(state *earlier, const state_setup *now, size_t *numbers,
                             const load_plan *plan, srload_sink *sink);

/* Reads the first rows of a file again, for their checksum. Returns 0 if it cannot. */
uint64_t known_files_checksum(const source *file, uint64_t row_count, const load_plan *plan,
                              srload_sink *sink);

#endif
