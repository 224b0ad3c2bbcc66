/*
 * The Arrow reader turns a record batch into rows of values. It converts a chunk of rows at a time,
 * column by column. A reader serves one record batch on one thread, and needs no lock.
 */
#ifndef SRL_ARROW_ROWS_H
#define SRL_ARROW_ROWS_H

#include "input/arrow_column.h"
#include "row/layout.h"

/* A chunk has so few rows that its values stay in the nearest cache. */
#define SRL_ARROW_CHUNK_ROWS 64

typedef struct srl_arrow_rows {
    const srl_layout *layout;
    size_t row_max_bytes;
    srl_arrow_column batch; /* A child that no field takes has no array. */

    /* Each child's field. It is the number of fields for __op, and SIZE_MAX for a dropped one. */
    size_t *field_indexes;
    srl_buf dropped; /* A list of srl_span: the names of the dropped children. */

    /* Each field's child, or NULL if it has none. One more entry is for __op. */
    const srl_arrow_column **columns;
    const srl_arrow_column *ops; /* This is that last entry. */
    size_t chunk_max;

    /*
     * These hold the last chunk. The values point into the array, or into `text`. Before the first
     * chunk, the first row is absent in just the fields that have no child.
     */
    srload_value *values;
    bool deletes[SRL_ARROW_CHUNK_ROWS];
    srl_buf text;
} srl_arrow_rows;

/* Matches the columns by name. Set the first two members first, and free it even on failure. */
srload_status srl_arrow_rows_init(srl_arrow_rows *rows, const struct ArrowSchema *schema,
                                  const struct ArrowArray *array, srload_error **err);

/*
 * Reads from 1 to `*count` rows, from `first` on, which must exist, and sets `*count` to their
 * number. A refusal is about row `first`.
 */
srload_status srl_arrow_rows_read(srl_arrow_rows *rows, int64_t first, size_t *count,
                                  srload_error **err);

/*
 * Reads one value of a field that has a child into values[index], which spoils the last chunk.
 * Returns false if the value is refused, or without memory.
 */
bool srl_arrow_rows_read_one(srl_arrow_rows *rows, size_t index, int64_t slot);

void srl_arrow_rows_free(srl_arrow_rows *rows);

#endif
