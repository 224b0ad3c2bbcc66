/* What the files of the extension share. A function that fails sets a Python exception. */
#ifndef SRLOAD_NATIVE_H
#define SRLOAD_NATIVE_H

#define PY_SSIZE_T_CLEAN
#define Py_LIMITED_API 0x03090000
#include <Python.h>

#include <stdbool.h>

#include "srload.h"

/* Newer headers define Py_RETURN_NONE for an immortal None, which older interpreters lack. */
static inline PyObject *new_reference(PyObject *object)
{
    Py_INCREF(object);
    return object;
}

enum {
    KNOWN_NAMES_MAX = 512,
    KNOWN_NAME_MAX_BYTES = 256, /* A longer key is not kept beyond its call. */
};

/* A key of the last dict, which the next one most likely has in the same place. */
typedef struct known_name {
    PyObject *key, *encoded;
    const char *text;
} known_name;

/* Each call holds a reference, so the library's sink is freed only once none is running. */
typedef struct sink_object {
    PyObject ob_base;
    srload_sink *sink;
    PyObject *types;       /* Each column's name and type, in a dict. */
    int append_timeout_ms; /* The library's own is 0, so that it never waits with the GIL. */
    known_name names[KNOWN_NAMES_MAX];
} sink_object;

/* module.c: what the extension takes from Python, once. */
typedef struct imports {
    PyObject *error_for, *give_way;
    PyObject *absent, *plain_value, *plain_row, *refuse_key;
    PyObject *decimal_type, *date_type, *datetime_type, *epoch_day, *epoch, *epoch_in_utc;
    PyObject *tzinfo, *days, *seconds, *microseconds; /* Names of attributes. */
} imports;
extern imports python;

/* errors.c */

/* Takes the reference, which is NULL if making it has failed. Always false. */
bool raise_new(PyObject *exception);

/* True for SRLOAD_OK. Otherwise it raises the error, and frees it. */
bool succeeded(srload_status status, srload_error *error);

/* The same as a method's result: None or NULL. */
PyObject *none_or_raise(srload_status status, srload_error *error);

/* Gives the exception being raised the attributes `taken` and, unless that is NULL, `row`. */
void tell_progress(size_t taken, PyObject *row);

/* room.c */

/* One row's wait for room. It starts as zeros. */
typedef struct room_wait {
    int64_t started_ms;
    long nap_ms;
    long blind_ms; /* How long to wait for a sign of room before trying without one. */
} room_wait;

/* After a failed append: whether to try again, having waited. If not it raises. Frees the error. */
bool await_room(const sink_object *self, room_wait *wait, srload_status status,
                srload_error *error);

/* values.c */

/* The kind of a value that could not be converted. The library refuses it wherever it reads it. */
enum {
    KIND_REFUSED = 0
};

/*
 * Replaces `*held`, a reference to the caller's object, by one to what `value` points into; or for
 * KIND_REFUSED, to the RowError. `name` is the value's key, or else NULL and it has `place`.
 * `*json_bytes` adds up the row's nested values, which may not pass the limit on a row together.
 */
bool read_value(const sink_object *self, const char *name, size_t place, PyObject **held,
                srload_value *value, Py_ssize_t *json_bytes);

/* Methods, in rows.c, arrow.c and events.c. */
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

/* sink.c */
extern PyType_Spec sink_spec;

#endif
