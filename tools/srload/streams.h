/* Standard input, output and error, where they are closed or nobody reads them. */
#ifndef STREAMS_H
#define STREAMS_H

#include <stdbool.h>

/* Keeps any file from getting the number of a closed stream, which still fails when it is used. */
bool streams_reserve_closed(void);
bool stream_is_closed(int descriptor);

/* Closes in that way each output that would make a writer wait. Safe in a signal handler. */
void streams_close_stalled(void);

#endif
