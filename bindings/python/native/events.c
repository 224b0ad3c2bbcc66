/* Polls the library's events, and converts them to tuples. */
#include "native.h"

static PyObject *read_rows(const srload_event *event)
{
    PyObject *rows = PyList_New(0);
    const char *text;
    size_t size;
    int is_raw;
    for (size_t i = 0; rows != NULL && (text = srload_event_row(event, i, &size, &is_raw)) != NULL;
         i++) {
        PyObject *row = is_raw ? PyBytes_FromStringAndSize(text, (Py_ssize_t)size)
                               : PyUnicode_DecodeUTF8(text, (Py_ssize_t)size, "surrogateescape");
        if (row == NULL || PyList_Append(rows, row) != 0) {
            Py_CLEAR(rows);
        }
        Py_XDECREF(row);
    }
    return rows;
}

/*
 * Adds the next event to a list, and returns whether there was one. As the result, the event would
 * be lost to a Ctrl-C that is pending.
 */
PyObject *sink_poll(sink_object *self, PyObject *arguments)
{
    PyObject *inbox;
    int timeout_ms;
    if (!PyArg_ParseTuple(arguments, "O!i", &PyList_Type, &inbox, &timeout_ms)) {
        return NULL;
    }
    srload_event *event = NULL;
    srload_error *error = NULL;
    library_wait wait;
    begin_wait(&wait);
    srload_status status = srload_sink_poll(self->sink, timeout_ms, &event, &error);
    bool has_succeeded = end_wait(&wait, status, error);
    if (event == NULL) {
        return has_succeeded ? new_reference(Py_False) : NULL;
    }
    PyObject *fields = Py_BuildValue(
        "issssKN", (int)srload_event_kind(event), srload_event_message(event),
        srload_event_cause(event), srload_event_label(event), srload_event_sink_name(event),
        (unsigned long long)srload_event_row_count(event), read_rows(event));
    srload_event_free(event);
    bool is_kept = fields != NULL && PyList_Append(inbox, fields) == 0;
    Py_XDECREF(fields);
    return is_kept ? new_reference(Py_True) : NULL;
}
