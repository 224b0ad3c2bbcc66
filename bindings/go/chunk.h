/* C helpers for the appends that Go cannot make directly. */
#ifndef SRLOAD_GO_CHUNK_H
#define SRLOAD_GO_CHUNK_H

#include <stdbool.h>

#include <srload.h>

typedef struct chunk_row {
    size_t first_value, first_name, count;
    bool is_named, is_delete;
} chunk_row;

/* Takes rows that srload_sink_append_rows() cannot, in one crossing. */
static inline srload_status append_each(srload_sink *sink, const chunk_row *rows, size_t row_count,
                                        const srload_value *values, const char *const *names,
                                        size_t *taken, srload_error **err)
{
    for (*taken = 0; *taken < row_count; ++*taken) {
        chunk_row row = rows[*taken];
        const srload_value *own = values + row.first_value;
        srload_status status = row.is_named ? srload_sink_append_named(sink, names + row.first_name,
                                                                       own, row.count, err)
                               : row.is_delete ? srload_sink_delete_row(sink, own, row.count, err)
                                               : srload_sink_append_row(sink, own, row.count, err);
        if (status != SRLOAD_OK) {
            return status;
        }
    }
    return SRLOAD_OK;
}

/* Given a void pointer, cgo panics if the Go object around the row holds a pointer. */
static inline srload_status append_raw(srload_sink *sink, const char *row, size_t size,
                                       srload_error **err)
{
    return srload_sink_append_raw(sink, row, size, err);
}

#endif
