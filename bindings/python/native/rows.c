/* The methods that take rows of Python objects. Each tries a run first, and then row.c. */
#include "run.h"

enum {
    ROWS_PER_YIELD = 4096 /* Then signals are checked, and other threads may have the GIL. */
};

static bool append_only_row(const sink_object *self, const row_run *run)
{
    for (room_wait wait = {0};;) {
        srload_error *error = NULL;
        srload_status status =
            srload_sink_append_row(self->sink, run->values, self->column_count, &error);
        if (status == SRLOAD_OK) {
            return true;
        }
        if (!await_room(self, &wait, status, error)) {
            return false;
        }
    }
}

static bool append_object(sink_object *self, PyObject *row)
{
    row_run *run = run_take();
    if (run == NULL) {
        return false;
    }
    bool is_read = run_read_row(run, self, row);
    bool is_taken = is_read && append_only_row(self, run);
    run_give_back(run);
    return is_read ? is_taken : PyErr_Occurred() == NULL && append_any_row(self, row, false);
}

PyObject *sink_append(sink_object *self, PyObject *row)
{
    return append_object(self, row) ? new_reference(Py_None) : NULL;
}

PyObject *sink_delete(sink_object *self, PyObject *row)
{
    return append_any_row(self, row, true) ? new_reference(Py_None) : NULL;
}

/* A call of Python code is where the interpreter hands the GIL on, and runs signal handlers. */
static bool yield_to_interpreter(void)
{
    PyObject *result = PyObject_CallNoArgs(python.yield_to_interpreter);
    Py_XDECREF(result);
    return result != NULL;
}

/* How far a call of extend() has got. */
typedef struct progress {
    size_t taken;
    PyObject *row; /* A reference to the row that was read and not taken, or NULL. */
} progress;

/* Takes the reference to `row`. */
static bool append_next(sink_object *self, PyObject *row, progress *call,
                        bool append(sink_object *, PyObject *))
{
    if (!append(self, row)) {
        call->row = row;
        return false;
    }
    Py_DECREF(row);
    return ++call->taken % ROWS_PER_YIELD != 0 || yield_to_interpreter();
}

/* Appends rows one at a time, so that an iterator is never read past the one that fails. */
static void extend_by_iterator(sink_object *self, PyObject *rows, progress *call)
{
    PyObject *iterator = PyObject_GetIter(rows);
    for (bool goes_on = iterator != NULL; goes_on;) {
        PyObject *row = PyIter_Next(iterator);
        goes_on = row != NULL && append_next(self, row, call, append_object);
    }
    Py_XDECREF(iterator);
}

static bool append_run(const sink_object *self, const row_run *run, progress *call)
{
    room_wait wait = {0};
    for (size_t done = 0; done < run->row_count;) {
        size_t taken;
        srload_error *error = NULL;
        srload_status status =
            srload_sink_append_rows(self->sink, run->values + done * self->column_count,
                                    self->column_count, run->row_count - done, &taken, &error);
        done += taken;
        call->taken += taken;
        wait = taken > 0 ? (room_wait){0} : wait;
        if (status != SRLOAD_OK && !await_room(self, &wait, status, error)) {
            call->row = new_reference(run->rows[done]);
            return false;
        }
    }
    return true;
}

static bool append_declined(sink_object *self, PyObject *row)
{
    return append_any_row(self, row, false);
}

/* Nothing sees that a list or a tuple is read ahead, so their rows go in runs. */
static void extend_by_runs(sink_object *self, PyObject *rows, progress *call)
{
    row_run *run = run_take();
    if (run == NULL) {
        return;
    }
    for (bool goes_on = true; goes_on && (Py_ssize_t)call->taken < item_count(rows);) {
        bool has_declined = !run_read_rows(run, self, rows, call->taken);
        bool has_rows = run->row_count > 0;
        goes_on = PyErr_Occurred() == NULL && append_run(self, run, call);
        run_clear(run);
        goes_on = goes_on && (!has_rows || yield_to_interpreter());

        /* Other code may have run, and shortened the list. */
        if (goes_on && has_declined && (Py_ssize_t)call->taken < item_count(rows)) {
            PyObject *row = new_reference(item_at(rows, (Py_ssize_t)call->taken));
            goes_on = append_next(self, row, call, append_declined);
        }
    }
    run_give_back(run);
}

PyObject *sink_extend(sink_object *self, PyObject *rows)
{
    progress call = {0};
    if (PyList_CheckExact(rows) || PyTuple_CheckExact(rows)) {
        extend_by_runs(self, rows, &call);
    } else {
        extend_by_iterator(self, rows, &call);
    }
    bool has_failed = PyErr_Occurred() != NULL;
    if (has_failed) {
        set_progress_attributes(call.taken, call.row);
    }
    Py_XDECREF(call.row);
    return has_failed ? NULL : PyLong_FromSize_t(call.taken);
}
