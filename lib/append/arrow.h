/* Appends Arrow record batches and streams. Call these without the sink's lock. */
#ifndef SRL_APPEND_ARROW_H
#define SRL_APPEND_ARROW_H

#include "append/appender.h"
#include "input/arrow_abi.h"

/* Both add the number of rows that the sink has accepted to `*taken`. */
srload_status srl_append_arrow(srl_appender *appender, const struct ArrowSchema *schema,
                               const struct ArrowArray *batch, size_t *taken, srload_error **err);

typedef srload_status srl_batch_taker(void *context, const struct ArrowSchema *schema,
                                      const struct ArrowArray *batch, size_t *taken,
                                      srload_error **err);

/* Gives each batch of a stream to `take`, up to the first that fails. It releases each batch that
 * it reads, but not the stream. */
srload_status srl_read_arrow_stream(struct ArrowArrayStream *stream, srl_batch_taker *take,
                                    void *context, size_t *taken, srload_error **err);

#endif
