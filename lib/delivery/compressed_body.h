/*
 * The compressed copy of a request's body. It lies in the buffer's blocks, so the one memory limit
 * covers it. It belongs to the worker that sends it, and these functions run without the monitor.
 */
#ifndef SRL_COMPRESSED_BODY_H
#define SRL_COMPRESSED_BODY_H

#include "delivery/body.h"
#include "delivery/delivery.h"

typedef struct srl_compressed_body {
    srl_body body;
    srl_rows pieces;
} srl_compressed_body;

/* Returns false if the body is to go as it is: for want of the option, of room, or of any gain. */
bool srl_compress_body(srl_delivery *delivery, srl_source *plain, srl_compressed_body *compressed);
void srl_compressed_body_free(srl_delivery *delivery, srl_compressed_body *compressed);

#endif
