/*
 * Declares what the files of the extension share. The extension owns the library's sink, and the
 * GIL guards all of its own state. A function that fails sets a Python exception.
 */
#ifndef SRLOAD_NATIVE_H
#define SRLOAD_NATIVE_H

#include "cpython.h"

#include "srload.h"

/* Newer headers define Py_RETURN_NONE for an immortal None, which older interpreters lack. */
static inline PyObject *new_reference(PyObject *object)
{
    Py_INCREF(object);
    return object;
}

enum {
    CACHED_NAMES_MAX = 512,
    CACHED_NAME_MAX_BYTES = 256, /* A longer key is not kept beyond its call. */
};

/* Caches a key of the last dict, since the next dict most likely has it at the same position. */
typedef struct cached_name {
    PyObject *key, *encoded;
    const char *text;
} cached_name;

/* Caches a key in the same way for runs, with the column that it names. */
typedef struct cached_key {
    PyObject *key;
    size_t column;
} cached_key;

/* Each call holds a reference, so the library's sink is freed only once none is running. */
typedef struct sink_object {
    PyObject ob_base;
    srload_sink *sink;
    size_t column_count;
    PyObject *types, *indexes; /* These dicts map each column's name to its type and its index. */
    cached_key *keys;          /* There are as many as columns. */
    /* The extension does this wait. The library's timeout is 0, since an append holds the GIL. */
    int append_timeout_ms;
    cached_name names[CACHED_NAMES_MAX];
} sink_object;

/* module.c imports these objects from Python, once. */
typedef struct imports {
    PyObject *error_for, *yield_to_interpreter;
    PyObject *absent, *plain_value, *plain_row, *refuse_key;
    PyObject *decimal_type, *date_type, *datetime_type, *epoch_day, *epoch, *epoch_in_utc;
    PyObject *timezone_type, *zone_info_type, *utc;
    PyObject *tzinfo, *days, *seconds, *microseconds; /* These are names of attributes. */
} imports;
extern imports python;

/* ---- Raising exceptions, in errors.c --------------------------------------------------------- */

/*
 * Raises the exception and takes its reference, which is NULL if making it failed. Returns false.
 */
bool raise_new(PyObject *exception);

/* Returns true for SRLOAD_OK. Otherwise it raises the error, and frees it. */
bool succeeded(srload_status status, srload_error *error);

/* Does the same, and returns None or NULL, as a method does. */
PyObject *none_or_raise(srload_status status, srload_error *error);

/* Gives the exception being raised the attributes `taken` and, unless that is NULL, `row`. */
void set_progress_attributes(size_t taken, PyObject *row);

/* ---- Releasing the GIL, in waits.c ----------------------------------------------------------- */

typedef struct library_wait {
    PyThreadState *thread;
} library_wait;

/* Releases the GIL for one call of the library, which ends early if a signal's handler raises. */
void begin_wait(library_wait *wait);

/* Takes the GIL back, and returns as succeeded() does. A handler's exception outranks the error. */
bool end_wait(library_wait *wait, srload_status status, srload_error *error);

/* ---- Waiting for room in the buffer, in room.c ----------------------------------------------- */

/* This is the state of one row's wait for room. It starts zeroed. */
typedef struct room_wait {
    int64_t started_ms;
    long pause_ms;
    /* After this long the append is tried again, even if no memory was released. */
    long retry_ms;
} room_wait;

/*
 * Follows a failed append, and frees its error. It either waits for room and returns true, so that
 * the caller tries again, or raises and returns false.
 */
bool await_room(const sink_object *self, room_wait *wait, srload_status status,
                srload_error *error);

/* ---- Converting values, in values.c ---------------------------------------------------------- */

/* A value that could not be converted has this kind, which the library refuses if it reads it. */
enum {
    KIND_REFUSED = 0
};

/*
 * Converts a Python object to a value. `*held` is a reference to the object, and is replaced by one
 * to whatever `value` points into, or to the RowError for KIND_REFUSED. `name` is the value's key;
 * if it is NULL, `index` is its column. `*json_bytes` adds up the row's nested values, which
 * together may not pass the limit on a row.
 */
bool read_value(const sink_object *self, const char *name, size_t index, PyObject **held,
                srload_value *value, Py_ssize_t *json_bytes);

/*
 * Does the same for an object of a built-in type, whose reading runs none of the caller's code.
 * If it returns false without an exception, it has declined the object.
 */
bool read_built_in(PyObject **held, srload_value *value);

/* ---- Writing text in place, in utf8.c and decimal.c ------------------------------------------ */

enum {
    UTF8_MAX_BYTES = 4,     /* write_utf8() needs this for each code point, and once more. */
    DECIMAL_MAX_BYTES = 48, /* write_decimal() needs this. */
};

/* Each returns the end of what it wrote, or NULL for a lone surrogate or an unusual Decimal. */
char *write_utf8(char *out, code_points text);
char *write_decimal(char *out, PyObject *number);

/* Until this has passed, write_decimal() declines everything. */
bool check_decimal_layout(void);

/* ---- Appending ------------------------------------------------------------------------------- */

/* row.c has this general path. */
bool append_any_row(sink_object *self, PyObject *given, bool is_delete);

/* rows.c, text.c, arrow.c and events.c implement these methods. */
PyObject *sink_append(sink_object *self, PyObject *row);
PyObject *sink_delete(sink_object *self, PyObject *row);
PyObject *sink_extend(sink_object *self, PyObject *rows);
PyObject *sink_append_json(sink_object *self, PyObject *text);
PyObject *sink_append_debezium(sink_object *self, PyObject *arguments);
PyObject *sink_append_raw(sink_object *self, PyObject *text);
PyObject *sink_extend_batch(sink_object *self, PyObject *arguments);
PyObject *sink_open_stream(sink_object *self, PyObject *capsule);
PyObject *sink_extend_stream(sink_object *self, PyObject *capsule);
PyObject *sink_poll(sink_object *self, PyObject *arguments);

/* This describes the type of a sink, which sink.c defines. */
extern PyType_Spec sink_spec;

#endif
