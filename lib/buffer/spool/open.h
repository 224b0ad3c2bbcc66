/* Opens a buffer's spool: makes its directory, records its cluster, and makes the first survey. */
#ifndef SRL_SPOOL_OPEN_H
#define SRL_SPOOL_OPEN_H

#include "buffer/buffer.h"

/* These are the spool's side of srl_buffer_open() and srl_buffer_free(). */
srload_status srl_spooling_open(srl_buffer *buffer, srl_shape *shape,
                                const srl_cluster_probe *probe, srl_buffer_findings *findings,
                                srload_error **err);
void srl_spooling_free(srl_buffer *buffer);

#endif
