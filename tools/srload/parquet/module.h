/*
 * The interface between the command and its Parquet module, which holds every call to Apache Arrow.
 * The command loads the module when it meets a Parquet file. Only the main thread uses it.
 */
#ifndef PARQUET_MODULE_H
#define PARQUET_MODULE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Arrow's C Data and C Stream interfaces define these, with these guards. */
#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE

struct ArrowSchema {
    const char *format, *name, *metadata;
    int64_t flags, n_children;
    struct ArrowSchema **children, *dictionary;
    void (*release)(struct ArrowSchema *self);
    void *private_data;
};

struct ArrowArray {
    int64_t length, null_count, offset, n_buffers, n_children;
    const void **buffers;
    struct ArrowArray **children, *dictionary;
    void (*release)(struct ArrowArray *self);
    void *private_data;
};
#endif

#ifndef ARROW_C_STREAM_INTERFACE
#define ARROW_C_STREAM_INTERFACE

struct ArrowArrayStream {
    int (*get_schema)(struct ArrowArrayStream *self, struct ArrowSchema *out);
    int (*get_next)(struct ArrowArrayStream *self, struct ArrowArray *out);
    const char *(*get_last_error)(struct ArrowArrayStream *self);
    void (*release)(struct ArrowArrayStream *self);
    void *private_data;
};
#endif

typedef struct parquet_file parquet_file;

/* A column with one of these for its field is not read from the file. */
#define PARQUET_CONSTANT SIZE_MAX
#define PARQUET_DROPPED (SIZE_MAX - 1) /* It has only nulls, and is left out of a row's JSON. */

/* One column of a stream. */
typedef struct parquet_column {
    const char *name;
    const char *type;     /* This is the SQL type of the column that it fills, or "ANY". */
    size_t field;         /* This is an index into the file's fields, or one of the above. */
    const char *constant; /* A constant is this text, or null if this is NULL. */
    bool is_integer;      /* That text is digits, and the constant is the number. */
} parquet_column;

typedef struct parquet_calls {
    /* Reads the footer. The descriptor is the module's to close, even after a failure. */
    parquet_file *(*open)(int descriptor);
    void (*close)(parquet_file *file);

    uint64_t (*row_count)(const parquet_file *file);
    size_t (*field_count)(const parquet_file *file);
    const char *(*field_name)(const parquet_file *file, size_t field);

    /*
     * Starts a stream of the rows from index `first_row` on. Its types are all known to the sink:
     * UUID, TIME, INTERVAL and ENUM have become text. Release it before the file is closed or read
     * again.
     */
    bool (*read)(parquet_file *file, const parquet_column *columns, size_t count,
                 uint64_t first_row, struct ArrowArrayStream *out);

    /*
     * Returns a row of the stream's latest batch, as a JSON object that loads the same values. The
     * text lasts until the next call.
     */
    const char *(*row_as_json)(parquet_file *file, int64_t index);

    /* Says why a call returned NULL or false. */
    const char *(*last_error)(void);
} parquet_calls;

/* The module exports its calls under this name, whose number changes whenever this file does. */
#define PARQUET_CALLS srload_parquet_1

#ifdef __cplusplus
}
#endif

#endif
