/*
 * Appends lines to a dead-letter file, either all of them or none. Every writer in every process
 * goes through here, and the file's own flock() keeps them apart. The module has no state.
 */
#ifndef SRL_DEAD_LETTER_FILE_H
#define SRL_DEAD_LETTER_FILE_H

#include <stdatomic.h>

#include "base/error.h"

/* Creates the file if it is missing, and gives its absolute path, which the caller frees. */
srload_status srl_dead_letter_file_create(const char *path, char **absolute, srload_error **err);

/* Writes the lines of one append with srl_dead_letter_file_put(). On failure it sets errno. */
typedef bool srl_dead_letter_source(int file, void *context);

bool srl_dead_letter_file_put(int file, srl_span text);

/*
 * Locks the file, has `source` write to it, and syncs it. The wait for the lock ends early once
 * `*gives_up` is true, and `*lacked_lock` tells whether that wait failed. The caller must hold no
 * lock.
 */
srload_status srl_dead_letter_file_append(const char *path, srl_dead_letter_source *source,
                                          void *context, const atomic_bool *gives_up,
                                          bool *lacked_lock, srload_error **err);

#endif
