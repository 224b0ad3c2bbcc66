/*
 * Turns the files that dead sinks have left into batches of this sink, in their place in its queue.
 */
#ifndef SRL_SPOOL_ADOPT_H
#define SRL_SPOOL_ADOPT_H

#include "buffer/buffer.h"
#include "buffer/spool/directory.h"

/* With the lock: queues files that are in the sink's own directory, and takes them off the list. */
srload_status srl_adopt_files(srl_buffer *buffer, srl_spool_names *names,
                              srl_buffer_findings *findings, srload_error **err);

#endif
