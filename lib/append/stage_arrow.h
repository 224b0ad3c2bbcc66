/*
 * Stages the rows of an Arrow record batch, as stage.h describes. Most go column by column through
 * a row block (format/arrow_block.h). The rest are read into values and encoded one by one, which
 * is the only way that gives a row its key, makes it a delete, or reports its refusal.
 */
#ifndef SRL_STAGE_ARROW_H
#define SRL_STAGE_ARROW_H

#include "append/stage.h"
#include "format/arrow_block.h"

/* An Arrow record batch. The caller sets the first two members, and frees it afterwards. */
typedef struct srl_arrow_input {
    const struct ArrowSchema *schema;
    const struct ArrowArray *batch;

    srl_shape *shape; /* The reader has matched the batch's columns to this one's fields. */
    srl_arrow_rows reader;
    size_t chunk_first, chunk_end; /* The reader holds the values of these rows. */

    srl_shape *block_shape; /* The block is set up for this one, or else this is NULL. */
    srl_row_block block;
    size_t block_first, block_end; /* The block holds these rows. */
    size_t pause_rows;             /* So many rows go one by one before the next block is filled. */
} srl_arrow_input;

srl_stage srl_stage_arrow;
void srl_arrow_input_free(srl_arrow_input *input);

#endif
