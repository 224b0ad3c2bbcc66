/* Defines the type that owns a sink, and its methods that take no rows. Waits release the GIL. */
#include "native.h"

#include <stdlib.h>

static void free_sink(sink_object *self)
{
    PyThreadState *thread = PyEval_SaveThread();
    srload_sink_free(self->sink);
    PyEval_RestoreThread(thread);
    for (size_t i = 0; i < CACHED_NAMES_MAX; i++) {
        Py_XDECREF(self->names[i].key);
        Py_XDECREF(self->names[i].encoded);
    }
    for (size_t i = 0; self->keys != NULL && i < self->column_count; i++) {
        Py_XDECREF(self->keys[i].key);
    }
    free(self->keys);
    Py_XDECREF(self->types);
    Py_XDECREF(self->indexes);
    PyTypeObject *type = Py_TYPE(&self->ob_base);
    PyObject_Free(self);
    Py_DECREF(type);
}

static bool set_options(srload_config *config, PyObject *options)
{
    for (Py_ssize_t i = 0; i < PyList_Size(options); i++) {
        const char *key;
        const char *value;
        if (!PyArg_ParseTuple(PyList_GetItem(options, i), "yy", &key, &value)) {
            return false;
        }
        srload_error *error = NULL;
        srload_status status = srload_config_set(config, key, value, &error);
        if (!succeeded(status, error)) {
            return false;
        }
    }
    return true;
}

static bool open_with(sink_object *self, PyObject *options)
{
    srload_config *config = NULL;
    srload_error *error = NULL;
    srload_status status = srload_config_new(&config, &error);
    bool is_open = succeeded(status, error) && set_options(config, options);
    if (is_open) {
        PyThreadState *thread = PyEval_SaveThread();
        status = srload_sink_open(config, &self->sink, &error);
        PyEval_RestoreThread(thread);
        is_open = succeeded(status, error);
    }
    srload_config_free(config);
    return is_open;
}

/* Takes the reference to `value`, which may be NULL after a failure. */
static bool put(PyObject *dict, const char *key, PyObject *value)
{
    bool is_put = value != NULL && PyDict_SetItemString(dict, key, value) == 0;
    Py_XDECREF(value);
    return is_put;
}

static bool read_columns(sink_object *self)
{
    self->column_count = srload_sink_column_count(self->sink);
    if ((self->keys = calloc(self->column_count + 1, sizeof *self->keys)) == NULL) {
        PyErr_NoMemory();
        return false;
    }
    bool is_read = (self->types = PyDict_New()) != NULL && (self->indexes = PyDict_New()) != NULL;
    for (size_t i = 0; is_read && i < self->column_count; i++) {
        const char *name = srload_sink_column_name(self->sink, i);
        const char *type = srload_sink_column_type(self->sink, i);
        is_read = put(self->types, name, PyUnicode_FromString(type)) &&
                  put(self->indexes, name, PyLong_FromSize_t(i));
    }
    return is_read;
}

static PyObject *new_sink(PyTypeObject *type, PyObject *arguments, PyObject *keywords)
{
    (void)keywords;
    PyObject *options;
    int append_timeout_ms;
    if (!PyArg_ParseTuple(arguments, "O!i", &PyList_Type, &options, &append_timeout_ms)) {
        return NULL;
    }
    PyObject *object = PyType_GenericAlloc(type, 0);
    if (object == NULL) {
        return NULL;
    }
    sink_object *self = (sink_object *)object;
    self->append_timeout_ms = append_timeout_ms;
    if (!open_with(self, options) || !read_columns(self)) {
        Py_CLEAR(object);
    }
    return object;
}

static PyObject *sink_guarantee(sink_object *self, PyObject *unused)
{
    (void)unused;
    return Py_BuildValue("z", srload_sink_guarantee(self->sink));
}

static PyObject *sink_columns(sink_object *self, PyObject *unused)
{
    (void)unused;
    return PyDict_Copy(self->types);
}

static PyObject *sink_counters(sink_object *self, PyObject *unused)
{
    (void)unused;
    PyObject *counters = PyDict_New();
    const char *name;
    for (size_t i = 0; counters != NULL && (name = srload_counter_name(i)) != NULL; i++) {
        uint64_t count = 0;
        srload_error *error = NULL;
        srload_status status = srload_sink_stat(self->sink, name, &count, &error);
        if (!succeeded(status, error) || !put(counters, name, PyLong_FromUnsignedLongLong(count))) {
            Py_CLEAR(counters);
        }
    }
    return counters;
}

static PyObject *sink_mark(sink_object *self, PyObject *number)
{
    uint64_t position = PyLong_AsUnsignedLongLong(number);
    if (PyErr_Occurred() != NULL) {
        return NULL;
    }
    srload_error *error = NULL;
    srload_status status = srload_sink_mark(self->sink, position, &error);
    return none_or_raise(status, error);
}

typedef srload_status plain_call(srload_sink *sink, srload_error **err);
typedef srload_status timed_call(srload_sink *sink, int32_t timeout_ms, srload_error **err);
typedef srload_status handle_call(srload_sink *sink, const char *handle, int32_t timeout_ms,
                                  srload_error **err);

static PyObject *call_plain(sink_object *self, PyObject *arguments, plain_call *call)
{
    (void)arguments;
    srload_error *error = NULL;
    PyThreadState *thread = PyEval_SaveThread();
    srload_status status = call(self->sink, &error);
    PyEval_RestoreThread(thread);
    return none_or_raise(status, error);
}

static PyObject *call_timed(sink_object *self, PyObject *arguments, timed_call *call)
{
    int timeout_ms;
    if (!PyArg_ParseTuple(arguments, "i", &timeout_ms)) {
        return NULL;
    }
    srload_error *error = NULL;
    library_wait wait;
    begin_wait(&wait);
    srload_status status = call(self->sink, timeout_ms, &error);
    return end_wait(&wait, status, error) ? new_reference(Py_None) : NULL;
}

static PyObject *call_with_handle(sink_object *self, PyObject *arguments, handle_call *call)
{
    const char *handle;
    int timeout_ms;
    if (!PyArg_ParseTuple(arguments, "si", &handle, &timeout_ms)) {
        return NULL;
    }
    srload_error *error = NULL;
    PyThreadState *thread = PyEval_SaveThread();
    srload_status status = call(self->sink, handle, timeout_ms, &error);
    PyEval_RestoreThread(thread);
    return none_or_raise(status, error);
}

#define FORWARD(name, caller)                                                                      \
    static PyObject *sink_##name(sink_object *self, PyObject *arguments)                           \
    {                                                                                              \
        return caller(self, arguments, srload_sink_##name);                                        \
    }

FORWARD(acknowledge, call_plain)
FORWARD(sync, call_plain)
FORWARD(flush, call_timed)
FORWARD(close, call_timed)
FORWARD(commit, call_with_handle)
FORWARD(rollback, call_with_handle)
FORWARD(recover, call_with_handle)

/* Adds the handle to a list. As the result, it would be lost to a Ctrl-C that is pending. */
static PyObject *sink_prepare(sink_object *self, PyObject *arguments)
{
    PyObject *handles;
    int timeout_ms;
    if (!PyArg_ParseTuple(arguments, "O!i", &PyList_Type, &handles, &timeout_ms)) {
        return NULL;
    }
    char *text = NULL;
    srload_error *error = NULL;
    library_wait wait;
    begin_wait(&wait);
    srload_status status = srload_sink_prepare(self->sink, timeout_ms, &text, &error);
    PyObject *handle = end_wait(&wait, status, error) ? PyUnicode_FromString(text) : NULL;
    srload_text_free(text);
    bool is_kept = handle != NULL && PyList_Append(handles, handle) == 0;
    Py_XDECREF(handle);
    return is_kept ? new_reference(Py_None) : NULL;
}

static PyObject *sink_table_sql(sink_object *self, PyObject *unused)
{
    (void)unused;
    char *text = NULL;
    srload_error *error = NULL;
    srload_status status = srload_sink_table_sql(self->sink, &text, &error);
    PyObject *statement = succeeded(status, error) ? PyUnicode_FromString(text) : NULL;
    srload_text_free(text);
    return statement;
}

#define METHOD(name, flags)                                                                        \
    {                                                                                              \
        .ml_name = #name, .ml_meth = (PyCFunction)sink_##name, .ml_flags = (flags)                 \
    }

static PyMethodDef methods[] = {
    METHOD(append, METH_O),
    METHOD(delete, METH_O),
    METHOD(append_json, METH_O),
    METHOD(append_raw, METH_O),
    METHOD(append_debezium, METH_VARARGS),
    METHOD(extend, METH_O),
    METHOD(extend_batch, METH_VARARGS),
    METHOD(open_stream, METH_O),
    METHOD(extend_stream, METH_O),
    METHOD(columns, METH_NOARGS),
    METHOD(guarantee, METH_NOARGS),
    METHOD(counters, METH_NOARGS),
    METHOD(mark, METH_O),
    METHOD(poll, METH_VARARGS),
    METHOD(acknowledge, METH_NOARGS),
    METHOD(table_sql, METH_NOARGS),
    METHOD(sync, METH_NOARGS),
    METHOD(flush, METH_VARARGS),
    METHOD(close, METH_VARARGS),
    METHOD(prepare, METH_VARARGS),
    METHOD(commit, METH_VARARGS),
    METHOD(rollback, METH_VARARGS),
    METHOD(recover, METH_VARARGS),
    {0},
};

static PyType_Slot slots[] = {
    {Py_tp_new, new_sink},
    {Py_tp_dealloc, free_sink},
    {Py_tp_methods, methods},
    {0},
};

PyType_Spec sink_spec = {"srload._native.Sink", sizeof(sink_object), 0, Py_TPFLAGS_DEFAULT, slots};
