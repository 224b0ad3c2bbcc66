/* Makes the spool's pending rows survive a power cut. */
#ifndef SRL_SPOOL_SYNC_H
#define SRL_SPOOL_SYNC_H

#include "buffer/buffer.h"

/* This is the spool's side of srl_buffer_sync(). */
srload_status srl_spool_sync(srl_buffer *buffer, srload_error **err);

#endif
