/*
 * An Arrow array whose format string has been parsed and whose buffers have been checked, with the
 * functions that read its values. It only borrows the caller's array, and needs no lock.
 */
#ifndef SRL_ARROW_COLUMN_H
#define SRL_ARROW_COLUMN_H

#include "base/error.h"

#include "input/arrow_abi.h"
#include "schema/type.h"

typedef enum srl_arrow_kind {
    SRL_ARROW_NULL,
    SRL_ARROW_BOOL,
    SRL_ARROW_INT,
    SRL_ARROW_UINT,
    SRL_ARROW_REAL,
    SRL_ARROW_DECIMAL,
    SRL_ARROW_DAYS,
    SRL_ARROW_TIME,
    SRL_ARROW_FIXED_BYTES,
    SRL_ARROW_BYTES,
    SRL_ARROW_BYTES_VIEW,
    SRL_ARROW_LIST, /* This kind and those after it are nested. */
    SRL_ARROW_LIST_VIEW,
    SRL_ARROW_FIXED_LIST,
    SRL_ARROW_MAP,
    SRL_ARROW_STRUCT,
} srl_arrow_kind;

typedef struct srl_arrow_column {
    srl_arrow_kind kind;
    srload_kind value_kind; /* The kind of value that bytes and times become. */
    int64_t width;          /* The bytes of a value or offset, or the items of a fixed list. */
    int64_t scale;          /* A decimal's scale, or the microseconds in a unit (0 for ns). */
    const char *name;
    const struct ArrowArray *array;
    const uint8_t *validity; /* It is NULL where no value is null. */
    struct srl_arrow_column *children;
    size_t child_count;
    struct srl_arrow_column *dictionary; /* If set, the values are indexes into it. */
} srl_arrow_column;

/* The column points into the schema and the array. Free it even after a failure. */
srload_status srl_arrow_column_init(srl_arrow_column *column, const struct ArrowSchema *schema,
                                    const struct ArrowArray *array, srload_error **err);

/* Checks a record batch, but leaves its children zeroed, since some may be dropped. */
srload_status srl_arrow_batch_init(srl_arrow_column *batch, const struct ArrowSchema *schema,
                                   const struct ArrowArray *array, srload_error **err);
void srl_arrow_column_free(srl_arrow_column *column);

/* Below, a `slot` counts from the start of the buffers, so it includes the array's offset. */

static inline bool srl_arrow_bit(const void *bits, int64_t slot)
{
    return (((const uint8_t *)bits)[slot >> 3] >> (slot & 7) & 1) != 0;
}

static inline bool srl_arrow_is_null(const srl_arrow_column *column, int64_t slot)
{
    return column->kind == SRL_ARROW_NULL ||
           (column->validity != NULL && !srl_arrow_bit(column->validity, slot));
}

/* Reads a signed number of 1, 2, 4 or 8 bytes. The buffer need not be aligned. */
static inline int64_t srl_arrow_int(const void *buffer, int64_t width, int64_t slot)
{
    union {
        int8_t i8;
        int16_t i16;
        int32_t i32;
        int64_t i64;
    } as;
    const char *at = (const char *)buffer + slot * width;
    switch (width) {
    case 1:
        return memcpy(&as, at, 1), as.i8;
    case 2:
        return memcpy(&as, at, 2), as.i16;
    case 4:
        return memcpy(&as, at, 4), as.i32;
    default:
        return memcpy(&as, at, 8), as.i64;
    }
}

static inline uint64_t srl_arrow_uint(const void *buffer, int64_t width, int64_t slot)
{
    return (uint64_t)srl_arrow_int(buffer, width, slot) & UINT64_MAX >> (64 - 8 * width);
}

/* Reads from 1 to 64 bits, with the first in the lowest place. */
uint64_t srl_arrow_bits(const void *bits, int64_t slot, size_t count);

/* Returns a bit for each of up to 64 values, which is set unless the value is null. */
uint64_t srl_arrow_valid_bits(const srl_arrow_column *column, int64_t slot, size_t count);

#define srl_refuse_arrow(err, what)                                                                \
    srl_refuse(err, "invalid_value", "the Arrow array is malformed: %s", what)

#endif
