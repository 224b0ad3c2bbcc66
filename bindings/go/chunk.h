/* C helpers for the appends that Go cannot make directly. */
#ifndef SRLOAD_GO_CHUNK_H
#define SRLOAD_GO_CHUNK_H

#include <stdbool.h>

#include <srload.h>

typedef struct chunk_row {
    size_t first_value, first_name, count;
    bool is_named, is_delete;
} chunk_row;

/*
 * cgo moves to the heap whatever C is given a pointer to, and searches it for Go pointers if its
 * type can hold one. So these helpers return their results, and take their pointers as plain words.
 */
typedef struct chunk_result {
    srload_status status;
    size_t taken;
    srload_error *error;
} chunk_result;

static inline chunk_result append_rows(uintptr_t sink_address, const uint64_t *cells, size_t count,
                                       size_t row_count)
{
    srload_sink *sink = (srload_sink *)sink_address;
    const srload_value *values = (const srload_value *)cells;
    chunk_result result = {0};
    if (row_count == 1) {
        result.status = srload_sink_append_row(sink, values, count, &result.error);
        result.taken = result.status == SRLOAD_OK;
    } else {
        result.status =
            srload_sink_append_rows(sink, values, count, row_count, &result.taken, &result.error);
    }
    return result;
}

/* Takes rows that srload_sink_append_rows() cannot, in one crossing. */
static inline chunk_result append_each(uintptr_t sink_address, const uint64_t *cells,
                                       const uintptr_t *names, const chunk_row *rows,
                                       size_t row_count)
{
    srload_sink *sink = (srload_sink *)sink_address;
    chunk_result result = {0};
    for (; result.taken < row_count; result.taken++) {
        chunk_row row = rows[result.taken];
        const srload_value *values = (const srload_value *)cells + row.first_value;
        if (row.is_named) {
            const char *const *own = (const char *const *)names + row.first_name;
            result.status = srload_sink_append_named(sink, own, values, row.count, &result.error);
        } else if (row.is_delete) {
            result.status = srload_sink_delete_row(sink, values, row.count, &result.error);
        } else {
            result.status = srload_sink_append_row(sink, values, row.count, &result.error);
        }
        if (result.status != SRLOAD_OK) {
            break;
        }
    }
    return result;
}

/* Given a void pointer, cgo panics if the Go object around the row holds a pointer. */
static inline srload_status append_raw(srload_sink *sink, const char *row, size_t size,
                                       srload_error **err)
{
    return srload_sink_append_raw(sink, row, size, err);
}

#endif
