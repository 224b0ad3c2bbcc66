/* Appends rows one at a time, so that an iterator is never read past the one that fails. */
#include "native.h"

#include <strings.h>

enum {
    ROWS_PER_YIELD = 4096 /* Then signals are checked, and other threads may have the GIL. */
};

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

static bool append_object(sink_object *self, PyObject *given, bool is_delete)
{
    row read = {0};
    bool is_taken = read_row(self, given, &read) && append_with_retries(self, &read, is_delete);
    free_row(&read);
    return is_taken;
}

PyObject *sink_append(sink_object *self, PyObject *given)
{
    return append_object(self, given, false) ? new_reference(Py_None) : NULL;
}

PyObject *sink_delete(sink_object *self, PyObject *given)
{
    return append_object(self, given, true) ? new_reference(Py_None) : NULL;
}

/* A call of Python code is where the interpreter hands the GIL on, and runs signal handlers. */
static bool yield_to_interpreter(void)
{
    PyObject *result = PyObject_CallNoArgs(python.yield_to_interpreter);
    Py_XDECREF(result);
    return result != NULL;
}

/*
 * The rows of a long list are seldom in the cache, and each is a chain of misses. Which word of a
 * dict points to its entries is not in the stable ABI, but a wrong guess here costs only time.
 */
static void prefetch_rows(PyObject *list, size_t index)
{
    enum {
        FAR = 8,
        NEAR = 4,
        ENTRIES_WORD = 4,
        LINE_BYTES = 64,
        ENTRIES_BYTES = 5 * LINE_BYTES
    };
    if (index + FAR >= (size_t)PyList_Size(list)) {
        return;
    }
    const char *far = (const char *)PyList_GetItem(list, (Py_ssize_t)index + FAR);
    __builtin_prefetch(far);
    __builtin_prefetch(far + LINE_BYTES / 2);
    PyObject *near = PyList_GetItem(list, (Py_ssize_t)index + NEAR);
    if (PyDict_CheckExact(near)) {
        for (int at = 0; at < ENTRIES_BYTES; at += LINE_BYTES) {
            __builtin_prefetch(((const char *const *)near)[ENTRIES_WORD] + at);
        }
    }
}

PyObject *sink_extend(sink_object *self, PyObject *rows)
{
    PyObject *iterator = PyObject_GetIter(rows);
    PyObject *given = NULL;
    size_t taken = 0;
    while (iterator != NULL && (given = PyIter_Next(iterator)) != NULL &&
           append_object(self, given, false)) {
        Py_CLEAR(given);
        if (PyList_CheckExact(rows)) {
            prefetch_rows(rows, taken);
        }
        if (++taken % ROWS_PER_YIELD == 0 && !yield_to_interpreter()) {
            break;
        }
    }
    bool has_failed = PyErr_Occurred() != NULL;
    if (has_failed) {
        set_progress_attributes(taken, given);
    }
    Py_XDECREF(given);
    Py_XDECREF(iterator);
    return has_failed ? NULL : PyLong_FromSize_t(taken);
}

typedef struct given_text {
    enum {
        JSON_ROW,
        RAW_ROW,
        CHANGE_EVENT
    } form;
    char *data, *key;
    Py_ssize_t size, key_size;
} given_text;

static PyObject *append_text_with_retries(const sink_object *self, given_text given)
{
    size_t size = (size_t)given.size;
    for (room_wait wait = {0};;) {
        srload_error *error = NULL;
        srload_status status =
            given.form == JSON_ROW ? srload_sink_append_json(self->sink, given.data, size, &error)
            : given.form == RAW_ROW
                ? srload_sink_append_raw(self->sink, given.data, size, &error)
                : srload_sink_append_debezium_record(self->sink, given.key, (size_t)given.key_size,
                                                     given.data, size, &error);
        if (status == SRLOAD_OK) {
            return new_reference(Py_None);
        }
        if (!await_room(self, &wait, status, error)) {
            return NULL;
        }
    }
}

static PyObject *append_text(const sink_object *self, PyObject *text, bool is_raw)
{
    given_text given = {.form = is_raw ? RAW_ROW : JSON_ROW};
    return PyBytes_AsStringAndSize(text, &given.data, &given.size) == 0
               ? append_text_with_retries(self, given)
               : NULL;
}

PyObject *sink_append_json(sink_object *self, PyObject *text)
{
    return append_text(self, text, false);
}

PyObject *sink_append_debezium(sink_object *self, PyObject *arguments)
{
    given_text given = {.form = CHANGE_EVENT};
    return PyArg_ParseTuple(arguments, "y#y#", &given.data, &given.size, &given.key,
                            &given.key_size)
               ? append_text_with_retries(self, given)
               : NULL;
}

PyObject *sink_append_raw(sink_object *self, PyObject *text)
{
    return append_text(self, text, true);
}
