/* Appends a row that is given as text. */
#include "native.h"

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
