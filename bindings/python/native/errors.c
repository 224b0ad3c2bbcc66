/* Raises the library's errors as Python exceptions. */
#include "native.h"

bool raise_new(PyObject *exception)
{
    if (exception != NULL) {
        PyErr_SetObject((PyObject *)Py_TYPE(exception), exception);
        Py_DECREF(exception);
    }
    return false;
}

bool succeeded(srload_status status, srload_error *error)
{
    if (status == SRLOAD_OK) {
        return true;
    }
    const char *reason; /* extend() names the row itself, since it passes its rows in slices. */
    srload_error_row(error, &reason);
    PyObject *exception =
        PyObject_CallFunction(python.error_for, "isss", (int)status, reason,
                              srload_error_cause(error), srload_error_column(error));
    srload_error_free(error);
    return raise_new(exception);
}

PyObject *none_or_raise(srload_status status, srload_error *error)
{
    return succeeded(status, error) ? new_reference(Py_None) : NULL;
}

void set_progress_attributes(size_t taken, PyObject *row)
{
    PyObject *type;
    PyObject *exception;
    PyObject *traceback;
    PyErr_Fetch(&type, &exception, &traceback);
    PyErr_NormalizeException(&type, &exception, &traceback);
    PyObject *count = PyLong_FromSize_t(taken);
    if (count != NULL && PyObject_SetAttrString(exception, "taken", count) == 0 && row != NULL) {
        PyObject_SetAttrString(exception, "row", row);
    }
    Py_XDECREF(count);
    /* This also discards the error of setting an attribute on a frozen exception. */
    PyErr_Restore(type, exception, traceback);
}
