/*
 * The rows of one load as the body of a request. The body is read straight from the batch's blocks,
 * and every reading gives the same bytes. It belongs to the worker that sends it.
 */
#ifndef SRL_BODY_H
#define SRL_BODY_H

#include "base/source.h"
#include "buffer/rows.h"
#include "delivery/row_entry.h"
#include "format/format.h"

/* A load has the rows from `first` to `end`, less those that are left out or skipped. */
typedef struct srl_selection {
    uint64_t first, end;
    const srl_row_entry *entries; /* This is NULL where the load is the whole batch. */
} srl_selection;

typedef struct srl_body {
    srl_source source;
    const srl_rows *rows;
    srl_selection selection;
    const srl_format *format;
    uint64_t row_count;
    size_t row_bytes;

    srl_row_cursor cursor;
    uint64_t next_index;
    srl_span piece;    /* These bytes are being copied out. */
    size_t bytes_left; /* This many bytes of rows come before the format's closing. */
    bool is_closed;
} srl_body;

/* The selection must have a row. */
void srl_body_init(srl_body *body, const srl_rows *rows, srl_selection selection,
                   const srl_format *format);

/* Gives the next row, without its row_end, and its index in the batch. A rewind starts again. */
bool srl_body_next_row(srl_source *source, srl_span *row, uint64_t *index);

#endif
