/* Copes with standard streams that are closed, or that nobody reads. */
#ifndef CLI_STREAMS_H
#define CLI_STREAMS_H

#include <stdbool.h>

/*
 * Puts a placeholder on each closed standard stream, so that no file gets its number. Using such a
 * stream still fails.
 */
bool streams_reserve_closed(void);
bool stream_is_closed(int descriptor);

/* Replaces each output that would block by such a placeholder. It is safe in a signal handler. */
void streams_close_stalled(void);

#endif
