/*
 * The body of a request that puts rows: the gateway's JSON, in which keys, columns and values are
 * Base64. HBase keeps no order within a request, so the puts of one row key are merged into one
 * Row.
 *
 * Base64 makes the body several times as large as its rows, so it is written as it is read, a Row
 * at a time. Its size is added up from the sizes of the cells. A body belongs to one sender thread.
 */
#ifndef SRL_HBASE_BODY_H
#define SRL_HBASE_BODY_H

#include "base/text/digits.h"
#include "drivers/common/converter.h"

/* This is a row of the load, linked to the puts of the same row key before and after it. */
typedef struct srl_hbase_change {
    srl_row_ref row;
    bool is_delete;
    bool deletes_cells; /* It is a put whose nulls take a delete of their own. */
    bool is_rejected;   /* The gateway has rejected that delete. */
    struct srl_hbase_change *earlier, *later;
} srl_hbase_change;

/* Whether there is such a change, and it has yet to be written. */
static inline bool srl_hbase_is_pending(const srl_row_load *load, const srl_hbase_change *change)
{
    return change != NULL && srl_row_state_of(load, &change->row) != SRL_ROW_WRITTEN;
}

typedef struct srl_hbase_body {
    srl_source source;

    /* The caller sets these four, and leaves the rest zeroed. */
    const srl_row_load *load;
    srl_converter *converter;
    const srl_hbase_change *changes; /* A row's index is its place in this array. */
    srl_row_list rows;

    char timestamp[SRL_DIGITS_MAX];
    size_t timestamp_size;
    bool is_measuring;         /* Sizes are being added up, and nothing is written. */
    srl_keymap merged_columns; /* The Row that is being merged has cells for these. */
    size_t next_row;
    srl_buf text;
    srl_span unread; /* This part of `text` has not been read yet. */
} srl_hbase_body;

/* Returns the source that reads the body, or NULL without memory. Free the body in either case. */
srl_source *srl_hbase_body_open(srl_hbase_body *body, int64_t timestamp);
void srl_hbase_body_free(srl_hbase_body *body);

#endif
