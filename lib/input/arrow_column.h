/* An Arrow array with its type worked out and its shape checked, and the values in it. */
#ifndef SRL_ARROW_COLUMN_H
#define SRL_ARROW_COLUMN_H

#include "base/error.h"
#include "base/text/scaled.h"
#include "input/arrow_abi.h"
#include "value/check.h"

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
    SRL_ARROW_LIST, /* The nested ones, from here on. */
    SRL_ARROW_LIST_VIEW,
    SRL_ARROW_FIXED_LIST,
    SRL_ARROW_MAP,
    SRL_ARROW_STRUCT,
} srl_arrow_kind;

typedef struct srl_arrow_column {
    srl_arrow_kind kind;
    srload_kind value_kind; /* Of bytes and times. */
    int64_t width;          /* Bytes of a value or an offset; or the items of a fixed list. */
    int64_t scale;          /* A decimal's; or the microseconds in a unit, 0 for nanoseconds. */
    const char *name;
    const struct ArrowArray *array;
    const uint8_t *validity; /* NULL where no value is null. */
    struct srl_arrow_column *children;
    size_t child_count;
    struct srl_arrow_column *dictionary; /* With one, the values here are places in it. */
} srl_arrow_column;

/* Free it even after a failure. It points into the schema and the array. */
srload_status srl_arrow_column_init(srl_arrow_column *column, const struct ArrowSchema *schema,
                                    const struct ArrowArray *array, srload_error **err);

/* The same for a record batch, whose children are left zeroed: not all may be needed. */
srload_status srl_arrow_batch_init(srl_arrow_column *batch, const struct ArrowSchema *schema,
                                   const struct ArrowArray *array, srload_error **err);
void srl_arrow_column_free(srl_arrow_column *column);

/* Below, `slot` counts from the start of the buffers: it has the array's offset in it. */

static inline bool srl_arrow_bit(const void *bits, int64_t slot)
{
    return (((const uint8_t *)bits)[slot >> 3] >> (slot & 7) & 1) != 0;
}

static inline bool srl_arrow_is_null(const srl_arrow_column *column, int64_t slot)
{
    return column->kind == SRL_ARROW_NULL ||
           (column->validity != NULL && !srl_arrow_bit(column->validity, slot));
}

/* A signed number of 1, 2, 4 or 8 bytes. Buffers need not be aligned. */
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

/* arrow_value.c */

/* Room for the longest decimal, with its sign, point and exponent. */
typedef struct srl_arrow_digits {
    char text[SRL_SCALED_TEXT_MAX(32)];
} srl_arrow_digits;

/* Moves to where a dictionary has the value, if it is in one. */
srload_status srl_arrow_look_up(const srl_arrow_column **column, int64_t *slot, srload_error **err);

/* Of a value that is not nested. One that has to be spelt out points at `digits`. */
srload_status srl_arrow_scalar(const srl_arrow_column *column, int64_t slot,
                               srl_arrow_digits *digits, srload_value *value, srload_error **err);

/* Nanoseconds come as text, which a type other than DATETIME would keep, Z and all. */
srload_status srl_arrow_round_nanoseconds(const srl_rules *rules, srload_value *value,
                                          srload_error **err);

#define srl_refuse_arrow(err, what)                                                                \
    srl_refuse(err, "invalid_value", "the Arrow array is malformed: %s", what)

/* arrow_json.c: a nested value as the JSON that ARRAY, MAP, STRUCT and JSON columns take. */

typedef struct srl_arrow_writer {
    srl_buf *out;
    size_t max_size; /* Of `out`. */
    const srl_rules *rules;
} srl_arrow_writer;

/* `type` is the one that will take the value; NULL within a document, which keeps it as JSON. */
srload_status srl_arrow_put_json(const srl_arrow_writer *writer, const srl_arrow_column *column,
                                 int64_t slot, const srl_type *type, srload_error **err);

#endif
