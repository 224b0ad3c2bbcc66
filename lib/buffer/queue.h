/* Making batches and putting them in the queue, for the files of lib/buffer/ only. */
#ifndef SRL_BUFFER_QUEUE_H
#define SRL_BUFFER_QUEUE_H

#include "buffer/storage.h"

/* Returns NULL without memory. */
srl_batch *srl_batch_new(const srl_buffer *buffer, srl_shape *shape);

/* Frees a batch that is not in the queue. */
void srl_batch_free(srl_buffer *buffer, srl_batch *batch);

/* Inserts a batch at `place`, which is the queue's head or the `next` of a batch in it. */
void srl_buffer_enqueue(srl_buffer *buffer, srl_batch **place, srl_batch *batch);

#endif
