/*
 * Appends one row of any shape, with its names if it has them. This is the general path, which
 * takes whatever a run has declined.
 */
#include "native.h"

#include <strings.h>

/*
 * A row holds its own references, and each call has its own row: converting a value can run any
 * Python code, which may change the caller's dict or append to the same sink.
 */
typedef struct row {
    size_t count;
    srload_value *values;
    PyObject **held;
    PyObject **encoded_names;
    const char **names; /* It is NULL if the values go by position. */
} row;

static bool make_row(row *self, size_t capacity, bool has_names)
{
    self->values = PyMem_Malloc(capacity * (sizeof(srload_value) + 3 * sizeof(void *)));
    if (self->values == NULL) {
        PyErr_NoMemory();
        return false;
    }
    self->held = (PyObject **)(self->values + capacity);
    self->encoded_names = self->held + capacity;
    self->names = has_names ? (const char **)(self->encoded_names + capacity) : NULL;
    return true;
}

static void free_row(row *self)
{
    for (size_t i = 0; i < self->count; i++) {
        Py_DECREF(self->held[i]);
        if (self->names != NULL) {
            Py_DECREF(self->encoded_names[i]);
        }
    }
    PyMem_Free(self->values);
}

static bool cache_name(cached_name *name, PyObject *key)
{
    if (name->key != NULL && PyUnicode_CheckExact(key) && PyUnicode_Compare(key, name->key) == 0) {
        return true;
    }
    PyObject *encoded = PyUnicode_Check(key) ? PyUnicode_AsUTF8String(key) : NULL;
    char *text;
    if (encoded == NULL || PyBytes_AsStringAndSize(encoded, &text, NULL) != 0) {
        Py_XDECREF(encoded);
        PyErr_Clear();
        Py_INCREF(key);
        raise_new(PyObject_CallFunctionObjArgs(python.refuse_key, key, NULL));
        Py_DECREF(key);
        return false;
    }
    /* To release a subclass's instance might run code, so none is kept. */
    Py_XDECREF(name->key);
    Py_XDECREF(name->encoded);
    *name = (cached_name){PyUnicode_CheckExact(key) ? new_reference(key) : NULL, encoded, text};
    return true;
}

/* Copies a dict's items, and leaves room for one more. It runs no Python code unless it fails. */
static bool hold_dict(sink_object *self, PyObject *dict, row *out)
{
    if (!make_row(out, (size_t)PyDict_Size(dict) + 1, true)) {
        return false;
    }
    PyObject *key;
    PyObject *value;
    for (Py_ssize_t cursor = 0; PyDict_Next(dict, &cursor, &key, &value); out->count++) {
        cached_name *name = &self->names[out->count % CACHED_NAMES_MAX];
        bool is_new = key != name->key;
        if (is_new && !cache_name(name, key)) {
            return false;
        }
        out->names[out->count] = name->text;
        out->encoded_names[out->count] = new_reference(name->encoded);
        out->held[out->count] = new_reference(value);
        if (is_new && PyBytes_Size(name->encoded) > CACHED_NAME_MAX_BYTES) {
            Py_CLEAR(name->key);
            Py_CLEAR(name->encoded);
        }
    }
    return true;
}

static bool hold_tuple(PyObject *tuple, row *out)
{
    Py_ssize_t count = PyTuple_Size(tuple);
    if (!make_row(out, (size_t)count, false)) {
        return false;
    }
    for (Py_ssize_t i = 0; i < count; i++) {
        out->held[out->count++] = new_reference(PyTuple_GetItem(tuple, i));
    }
    return true;
}

static bool hold_row(sink_object *self, PyObject *given, row *out)
{
    PyObject *plain = PyDict_CheckExact(given) || PyTuple_CheckExact(given) ? new_reference(given)
                      : PyList_CheckExact(given)
                          ? PyList_AsTuple(given)
                          : PyObject_CallFunctionObjArgs(python.plain_row, given, NULL);
    if (plain == NULL) {
        return false;
    }
    bool is_held = PyDict_CheckExact(plain) ? hold_dict(self, plain, out) : hold_tuple(plain, out);
    Py_DECREF(plain);
    return is_held;
}

static bool read_row(sink_object *self, PyObject *given, row *out)
{
    if (!hold_row(self, given, out)) {
        return false;
    }
    Py_ssize_t json_bytes = 0;
    for (size_t i = 0; i < out->count; i++) {
        const char *name = out->names != NULL ? out->names[i] : NULL;
        if (!read_value(self, name, i, &out->held[i], &out->values[i], &json_bytes)) {
            return false;
        }
    }
    return true;
}

static srload_status try_append(const sink_object *self, row *read, bool is_delete,
                                srload_error **error)
{
    if (read->names == NULL) {
        return (is_delete ? srload_sink_delete_row
                          : srload_sink_append_row)(self->sink, read->values, read->count, error);
    }
    read->names[read->count] = "__op";
    read->values[read->count] = srload_int(1);
    return srload_sink_append_named(self->sink, read->names, read->values, read->count + is_delete,
                                    error);
}

/*
 * If the library has refused a value that could not be converted, returns the RowError that says
 * why.
 */
static PyObject *find_refusal(const sink_object *self, const row *read, const srload_error *error)
{
    const char *column = srload_error_column(error);
    for (size_t i = 0; column != NULL && i < read->count; i++) {
        const char *name =
            read->names != NULL ? read->names[i] : srload_sink_column_name(self->sink, i);
        if (read->values[i].kind == KIND_REFUSED && name != NULL && strcasecmp(name, column) == 0 &&
            strcmp(srload_error_cause(error), "invalid_value") == 0) {
            return read->held[i];
        }
    }
    return NULL;
}

static bool append_with_retries(const sink_object *self, row *read, bool is_delete)
{
    for (room_wait wait = {0};;) {
        srload_error *error = NULL;
        srload_status status = try_append(self, read, is_delete, &error);
        if (status == SRLOAD_OK) {
            return true;
        }
        PyObject *refusal = find_refusal(self, read, error);
        if (refusal != NULL) {
            srload_error_free(error);
            return raise_new(new_reference(refusal));
        }
        if (!await_room(self, &wait, status, error)) {
            return false;
        }
    }
}

bool append_any_row(sink_object *self, PyObject *given, bool is_delete)
{
    row read = {0};
    bool is_taken = read_row(self, given, &read) && append_with_retries(self, &read, is_delete);
    free_row(&read);
    return is_taken;
}
