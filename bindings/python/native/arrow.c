/* Appends the data of Arrow's PyCapsule interface. The capsules release their own structs. */
#include "native.h"

#include <errno.h>

#include "input/arrow_abi.h"

/* Signals are checked between slices, each of which is enough work for the library's threads. */
enum {
    SLICE_ROWS_MIN = 1 << 16,
    SLICE_VALUES = 1 << 20, /* A slice of few columns has more rows. */
};

/* Appends from row `*next` on, and leaves `*next` after the last row that was taken or refused. */
static bool append_batch(const sink_object *self, const struct ArrowSchema *schema,
                         const struct ArrowArray *batch, int64_t *next, size_t *total)
{
    room_wait wait = {0};
    int64_t slice_rows =
        SLICE_ROWS_MIN + SLICE_VALUES / (batch->n_children > 0 ? batch->n_children : 1);
    do {
        int64_t done = *next;
        struct ArrowArray slice = *batch;
        slice.offset += done;
        slice.length = batch->length - done < slice_rows ? batch->length - done : slice_rows;
        size_t taken;
        srload_error *error = NULL;
        PyThreadState *thread = PyEval_SaveThread();
        srload_status status = srload_sink_append_arrow(self->sink, schema, &slice, &taken, &error);
        PyEval_RestoreThread(thread);
        *next += (int64_t)taken + (status == SRLOAD_ERR_ROW);
        *total += taken;
        wait = taken > 0 ? (room_wait){0} : wait;
        if (status == SRLOAD_OK ? PyErr_CheckSignals() != 0
                                : !await_room(self, &wait, status, error)) {
            return false;
        }
    } while (*next < batch->length);
    return true;
}

static bool raise_error(srload_status status, const char *cause, PyObject *message)
{
    return raise_new(PyObject_CallFunction(python.error_for, "iNs", (int)status, message, cause));
}

static bool stream_succeeded(struct ArrowArrayStream *stream, int code)
{
    if (code == 0) {
        return true;
    }
    const char *reason = stream->get_last_error(stream);
    return raise_error(code == ENOMEM ? SRLOAD_ERR_NOMEM : SRLOAD_ERR_IO, "stream_failed",
                       PyUnicode_FromFormat("the Arrow stream failed with errno %d: %.400s", code,
                                            reason != NULL ? reason : "it gives no reason"));
}

/* A producer's release may run Python code, so our exception is put aside meanwhile. */
#define RELEASE(object)                                                                            \
    do {                                                                                           \
        PyObject *raised[3];                                                                       \
        PyErr_Fetch(&raised[0], &raised[1], &raised[2]);                                           \
        (object)->release(object);                                                                 \
        PyErr_Restore(raised[0], raised[1], raised[2]);                                            \
    } while (0)

/*
 * This is a position in a stream. It outlives a call that fails, since a stream can be read only
 * once.
 */
typedef struct cursor {
    struct ArrowArrayStream stream; /* It is released once it has ended or failed. */
    struct ArrowSchema schema;
    struct ArrowArray batch;
    int64_t next_row;
    bool has_failed;
    bool is_in_use;
} cursor;

static const char cursor_name[] = "srload_cursor";

static void release_parts(cursor *at)
{
    if (at->batch.release != NULL) {
        RELEASE(&at->batch);
    }
    if (at->schema.release != NULL) {
        RELEASE(&at->schema);
    }
    if (at->stream.release != NULL) {
        RELEASE(&at->stream);
    }
    *at = (cursor){.has_failed = at->has_failed, .is_in_use = at->is_in_use};
}

static void free_cursor(PyObject *capsule)
{
    cursor *at = PyCapsule_GetPointer(capsule, cursor_name);
    release_parts(at);
    PyMem_Free(at);
}

static bool raise_usage(const char *message)
{
    return raise_error(SRLOAD_ERR_USAGE, "bad_argument", PyUnicode_FromString(message));
}

PyObject *sink_open_stream(sink_object *self, PyObject *capsule)
{
    (void)self;
    struct ArrowArrayStream *stream = PyCapsule_GetPointer(capsule, "arrow_array_stream");
    if (stream == NULL ||
        (stream->release == NULL && !raise_usage("the Arrow stream has been released"))) {
        return NULL;
    }
    cursor *at = PyMem_Malloc(sizeof *at);
    if (at == NULL) {
        return PyErr_NoMemory();
    }
    PyObject *opened = PyCapsule_New(at, cursor_name, free_cursor);
    if (opened == NULL) {
        PyMem_Free(at);
        return NULL;
    }
    *at = (cursor){.stream = *stream};
    stream->release = NULL; /* The cursor now owns the stream. */
    return opened;
}

static bool read_batch(cursor *at)
{
    struct ArrowArrayStream *stream = &at->stream;
    struct ArrowArray batch = {0};
    PyThreadState *thread = PyEval_SaveThread();
    int code = at->schema.release == NULL ? stream->get_schema(stream, &at->schema) : 0;
    code = code == 0 ? stream->get_next(stream, &batch) : code;
    PyEval_RestoreThread(thread);
    at->has_failed = !stream_succeeded(stream, code);
    if (at->has_failed || batch.release == NULL) {
        release_parts(at);
    } else {
        at->batch = batch;
        at->next_row = 0;
    }
    return !at->has_failed;
}

/*
 * This does not use srload_sink_append_arrow_stream(), which drops the rest of a batch that finds
 * no room.
 */
static bool append_batches(const sink_object *self, cursor *at, size_t *total)
{
    while (at->stream.release != NULL) {
        if (at->batch.release == NULL) {
            if (!read_batch(at)) {
                return false;
            }
            continue;
        }
        bool is_taken = append_batch(self, &at->schema, &at->batch, &at->next_row, total);
        if (at->next_row >= at->batch.length) {
            RELEASE(&at->batch);
            at->batch.release = NULL;
        }
        if (!is_taken) {
            return false;
        }
    }
    return true;
}

static bool append_stream(const sink_object *self, cursor *at, size_t *total)
{
    if (at->has_failed || at->is_in_use) {
        return raise_usage("the Arrow stream has failed, or another call is reading it");
    }
    at->is_in_use = true;
    bool is_taken = append_batches(self, at, total);
    at->is_in_use = false;
    return is_taken;
}

static PyObject *count_or_raise(bool is_taken, size_t total)
{
    if (!is_taken) {
        set_progress_attributes(total, NULL);
    }
    return is_taken ? PyLong_FromSize_t(total) : NULL;
}

PyObject *sink_extend_stream(sink_object *self, PyObject *capsule)
{
    cursor *at = PyCapsule_GetPointer(capsule, cursor_name);
    size_t total = 0;
    bool is_taken = at != NULL && append_stream(self, at, &total);
    return count_or_raise(is_taken, total);
}

PyObject *sink_extend_batch(sink_object *self, PyObject *arguments)
{
    PyObject *schema_capsule;
    PyObject *batch_capsule;
    if (!PyArg_ParseTuple(arguments, "OO", &schema_capsule, &batch_capsule)) {
        return NULL;
    }
    const struct ArrowSchema *schema = PyCapsule_GetPointer(schema_capsule, "arrow_schema");
    const struct ArrowArray *batch =
        schema != NULL ? PyCapsule_GetPointer(batch_capsule, "arrow_array") : NULL;
    size_t total = 0;
    bool is_taken = batch != NULL && append_batch(self, schema, batch, &(int64_t){0}, &total);
    return count_or_raise(is_taken, total);
}
