/*
 * Encodes a few rows of an Arrow record batch into a row block, column by column. A column of
 * numbers, times or text is checked and written in one loop, by the fast path's own functions. Any
 * value that they decline goes by itself to the general reader and writer. A row with a value that
 * those refuse is left out of the block, so this code never has to report an error.
 */
#ifndef SRL_ARROW_BLOCK_H
#define SRL_ARROW_BLOCK_H

#include "format/row_block.h"
#include "input/arrow_rows.h"

/*
 * Fills the block with `count` rows, from `first` on, as upserts. The encoder and the block serve
 * one plan, whose fields are the reader's first ones. It spoils the reader's last chunk.
 */
void srl_arrow_fill_block(srl_row_block *block, srl_encoder *encoder, srl_arrow_rows *reader,
                          int64_t first, size_t count);

/* The rest is for this module's own files. */

/* The part of one column that goes into a block. */
typedef struct srl_arrow_slice {
    const srl_arrow_column *column;
    int64_t slot;
    size_t count;
    srl_row_set valid; /* These rows are not null. */

    const srl_fast_path *fast;
    const srl_fast_field *field;
    srl_recent_time *recent_times;
    srl_block_column out;
} srl_arrow_slice;

/* These write the values that they can vouch for, and return the valid rows that remain. */
srl_row_set srl_arrow_put_numbers(const srl_arrow_slice *slice);
srl_row_set srl_arrow_put_texts(const srl_arrow_slice *slice);

#endif
