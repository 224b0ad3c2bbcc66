/* Stages the rows of an Arrow record batch, as stage.h describes. */
#ifndef SRL_STAGE_ARROW_H
#define SRL_STAGE_ARROW_H

#include "append/stage.h"
#include "input/arrow_rows.h"

/* An Arrow record batch. The caller sets the first two members, and frees it afterwards. */
typedef struct srl_arrow_input {
    const struct ArrowSchema *schema;
    const struct ArrowArray *batch;

    srl_shape *shape; /* The reader has matched the batch's columns to this one's fields. */
    srl_arrow_rows reader;
    size_t chunk_first, chunk_end; /* The reader holds the values of these rows. */
} srl_arrow_input;

srl_stage srl_stage_arrow;
void srl_arrow_input_free(srl_arrow_input *input);

#endif
