/* Converts objects of the built-in types to values. _values.py turns all others into those. */
#include "peek.h"

typedef enum reading {
    READ,
    NOT_PLAIN,
    FAILED
} reading;

/* `text` is a new reference or NULL. */
static reading hold_bytes(srload_kind kind, PyObject *text, PyObject **held, srload_value *value)
{
    char *data;
    Py_ssize_t size;
    if (text == NULL || PyBytes_AsStringAndSize(text, &data, &size) != 0) {
        Py_XDECREF(text);
        return FAILED;
    }
    *value = srload_span(kind, data, (size_t)size);
    Py_DECREF(*held);
    *held = text;
    return READ;
}

static reading unless_raised(PyObject *exception_type)
{
    if (!PyErr_ExceptionMatches(exception_type)) {
        return FAILED;
    }
    PyErr_Clear();
    return NOT_PLAIN;
}

static bool add_part(PyObject *span, PyObject *name, int64_t factor, int64_t *total)
{
    PyObject *part = PyObject_GetAttr(span, name);
    if (part == NULL) {
        return false;
    }
    *total += PyLong_AsLong(part) * factor;
    Py_DECREF(part);
    return true;
}

/* A subtraction applies the zone. It is also the stable ABI's quickest way into a date. */
static reading read_time(srload_kind kind, PyObject *object, PyObject *epoch, srload_value *value)
{
    PyObject *span = PyNumber_Subtract(object, epoch);
    if (span == NULL) {
        return unless_raised(PyExc_Exception); /* The datetime's tzinfo gives no offset. */
    }
    *value = srload_scalar(kind, 0);
    int64_t *total = &value->as.i64;
    bool is_read = kind == SRLOAD_KIND_DATE
                       ? add_part(span, python.days, 1, total)
                       : add_part(span, python.days, INT64_C(86400000000), total) &&
                             add_part(span, python.seconds, 1000000, total) &&
                             add_part(span, python.microseconds, 1, total);
    Py_DECREF(span);
    return is_read ? READ : FAILED;
}

static reading read_datetime(PyObject *object, srload_value *value)
{
    PyObject *zone = PyObject_GetAttr(object, python.tzinfo);
    if (zone == NULL) {
        return FAILED;
    }
    bool is_naive = zone == Py_None;
    Py_DECREF(zone);
    return is_naive ? read_time(SRLOAD_KIND_DATETIME, object, python.epoch, value)
                    : read_time(SRLOAD_KIND_INSTANT, object, python.epoch_in_utc, value);
}

static reading read_decimal(PyObject **held, srload_value *value)
{
    PyObject *digits = PyObject_Str(*held);
    PyObject *encoded = digits != NULL ? PyUnicode_AsUTF8String(digits) : NULL;
    Py_XDECREF(digits);
    return hold_bytes(SRLOAD_KIND_DECIMAL, encoded, held, value);
}

static reading read_str(PyObject **held, srload_value *value)
{
    size_t size = 0;
    const char *text = peek_utf8(*held, &size);
    if (text != NULL) {
        *value = srload_text(text, size);
        return READ;
    }
    PyObject *encoded = PyUnicode_AsUTF8String(*held);
    return encoded != NULL ? hold_bytes(SRLOAD_KIND_TEXT, encoded, held, value)
                           : unless_raised(PyExc_UnicodeEncodeError);
}

/* Reads an object of an exact built-in type, as peek_scalar() does, but with calls. */
static inline reading read_plain(PyObject **held, srload_value *value)
{
    PyObject *object = *held;
    PyObject *type = (PyObject *)Py_TYPE(object);
    if (PyUnicode_CheckExact(object)) {
        return read_str(held, value);
    }
    if (peek_scalar(object, value)) {
        return READ;
    }
    if (type == python.datetime_type) {
        return read_datetime(object, value);
    }
    if (type == python.date_type) {
        return read_time(SRLOAD_KIND_DATE, object, python.epoch_day, value);
    }
    if (type == python.decimal_type) {
        return read_decimal(held, value);
    }
    return PyBytes_CheckExact(object)
               ? hold_bytes(SRLOAD_KIND_BYTES, new_reference(object), held, value)
               : NOT_PLAIN;
}

bool read_built_in(PyObject **held, srload_value *value)
{
    if ((PyObject *)Py_TYPE(*held) == python.datetime_type) {
        PyObject *zone = PyObject_GetAttr(*held, python.tzinfo);
        PyObject *type = zone != NULL ? (PyObject *)Py_TYPE(zone) : NULL;
        Py_XDECREF(zone);
        /* Any other tzinfo may be written in Python. */
        if (zone != Py_None && type != python.timezone_type && type != python.zone_info_type) {
            return false;
        }
    }
    return read_plain(held, value) == READ;
}

/* plain_value() gives a plain object, JSON as a bytearray, or a RowError. */
static bool read_other(const sink_object *self, const char *name, PyObject **held,
                       srload_value *value, Py_ssize_t *json_bytes)
{
    PyObject *plain =
        PyObject_CallFunction(python.plain_value, "OsOn", *held, name, self->types, *json_bytes);
    if (plain == NULL) {
        return false;
    }
    Py_DECREF(*held);
    *held = plain;
    if (PyByteArray_CheckExact(plain)) {
        *json_bytes += PyByteArray_Size(plain);
        *value = srload_json(PyByteArray_AsString(plain), (size_t)PyByteArray_Size(plain));
        return true;
    }
    if (PyFloat_CheckExact(plain)) { /* It may be a NaN, which its column has been found to take. */
        *value = srload_double(float_value(plain));
        return true;
    }
    reading result = read_plain(held, value);
    if (result == NOT_PLAIN) {
        *value = (srload_value){.kind = KIND_REFUSED};
    }
    return result != FAILED;
}

bool read_value(const sink_object *self, const char *name, size_t index, PyObject **held,
                srload_value *value, Py_ssize_t *json_bytes)
{
    reading result = read_plain(held, value);
    if (result != NOT_PLAIN) {
        return result == READ;
    }
    return read_other(self, name != NULL ? name : srload_sink_column_name(self->sink, index), held,
                      value, json_bytes);
}
