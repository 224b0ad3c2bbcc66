/*
 * Finds the values of an Arrow column of strings or binary data, and checks their offsets and views
 * against the lengths that the array declares. It only borrows the array, and needs no lock.
 */
#ifndef SRL_ARROW_BYTES_H
#define SRL_ARROW_BYTES_H

#include "input/arrow_column.h"

/* What every value of the column needs from its array, gathered once for a loop. */
typedef struct srl_arrow_bytes {
    const void *const *buffers; /* These start with the offsets or the views. */
    const char *entries;        /* This is that first buffer. */
    const char *data;           /* Offsets point into this. */
    int64_t end;                /* The data, or else the views, have this many bytes. */
    const void *buffer_sizes;   /* Views point into further buffers, which have these sizes. */
    int64_t buffer_count;
} srl_arrow_bytes;

typedef struct srl_arrow_span {
    srl_span bytes;
    size_t readable_size; /* The buffer has this many bytes from the start of the value on. */
} srl_arrow_span;

enum {
    SRL_ARROW_VIEW_BYTES = 16,
    SRL_ARROW_VIEW_INLINE_BYTES = 12,
};

/* The column is of the kind SRL_ARROW_BYTES or SRL_ARROW_BYTES_VIEW, and is not empty. */
static inline srl_arrow_bytes srl_arrow_bytes_of(const srl_arrow_column *column)
{
    static const int64_t no_sizes[1];
    const struct ArrowArray *array = column->array;
    int64_t end_slot = array->offset + array->length;
    srl_arrow_bytes bytes = {array->buffers + 1, array->buffers[1], "", .buffer_sizes = no_sizes};
    if (column->kind == SRL_ARROW_BYTES_VIEW) {
        bytes.end = end_slot * SRL_ARROW_VIEW_BYTES;
        if (array->n_buffers > 3 && array->buffers[array->n_buffers - 1] != NULL) {
            bytes.buffer_sizes = array->buffers[array->n_buffers - 1];
            bytes.buffer_count = array->n_buffers - 3;
        }
        return bytes;
    }
    bytes.end = srl_arrow_int(bytes.entries, column->width, end_slot);
    if (array->buffers[2] != NULL) {
        bytes.data = array->buffers[2];
    } else if (bytes.end > 0) {
        bytes.end = 0;
    }
    return bytes;
}

/* Returns false if the offsets, which have `width` bytes each, are out of order. */
static inline bool srl_arrow_find_by_offsets(const srl_arrow_bytes *bytes, int64_t width,
                                             int64_t slot, srl_arrow_span *found)
{
    int64_t start = srl_arrow_int(bytes->entries, width, slot);
    int64_t end = srl_arrow_int(bytes->entries, width, slot + 1);
    if (start < 0 || end < start || end > bytes->end) {
        return false;
    }
    *found = (srl_arrow_span){{bytes->data + start, (size_t)(end - start)},
                              (size_t)(bytes->end - start)};
    return true;
}

/*
 * A view holds a size, and then either the bytes or their buffer and offset. A processor could not
 * predict which, so a mask chooses. Returns false if the view lies outside its buffers.
 */
static inline bool srl_arrow_find_by_view(const srl_arrow_bytes *bytes, int64_t slot,
                                          srl_arrow_span *found)
{
    int64_t view_start = slot * SRL_ARROW_VIEW_BYTES;
    const char *view = bytes->entries + view_start;
    int64_t size = srl_arrow_int(view, 4, 0);
    int64_t if_apart = -(int64_t)(size > SRL_ARROW_VIEW_INLINE_BYTES);
    int64_t buffer = ((int64_t)(uint32_t)srl_arrow_int(view, 4, 2) + 1) & if_apart;
    int64_t start = (srl_arrow_int(view, 4, 3) & if_apart) | ((view_start + 4) & ~if_apart);
    if ((size | start) < 0 || buffer > bytes->buffer_count) {
        return false;
    }
    const char *data = bytes->buffers[buffer];
    int64_t end = (srl_arrow_int(bytes->buffer_sizes, 8, buffer + if_apart) & if_apart) |
                  (bytes->end & ~if_apart);
    if (data == NULL || start + size > end) {
        return false;
    }
    *found = (srl_arrow_span){{data + start, (size_t)size}, (size_t)(end - start)};
    return true;
}

#endif
