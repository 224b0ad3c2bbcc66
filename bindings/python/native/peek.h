/* Reads the values that need no reference, no memory and no call that could run Python code. */
#ifndef SRLOAD_PEEK_H
#define SRLOAD_PEEK_H

#include "native.h"

#include <math.h>

#define INLINE static inline __attribute__((always_inline))

INLINE bool peek_int(PyObject *object, srload_value *value)
{
    int64_t number;
    int overflow = 0;
    if (!peek_small_int(object, &number)) {
        number = PyLong_AsLongLongAndOverflow(object, &overflow);
    }
    *value = srload_int(number);
    return overflow == 0;
}

INLINE bool peek_time(PyObject *object, srload_value *value)
{
    time_fields at = {0};
    if (!peek_datetime(object, &at) || (at.zone != Py_None && at.zone != python.utc)) {
        return false;
    }
    int64_t minutes = (srl_days_from_date(at.date) * 24 + at.hour) * 60 + at.minute;
    int64_t micros = (minutes * 60 + at.second) * SRL_MICROS_PER_SECOND + at.microsecond;
    *value = at.zone == Py_None ? srload_datetime(micros) : srload_instant(micros);
    return true;
}

/*
 * Reads only exact types, since a subclass may mean something else, as an enum or pandas' NaT does.
 * It declines a NaN, whose meaning depends on its column.
 */
INLINE bool peek_scalar(PyObject *object, srload_value *value)
{
    PyObject *type = (PyObject *)Py_TYPE(object);
    srl_date date = {0};
    if (PyLong_CheckExact(object)) {
        return peek_int(object, value);
    }
    if (PyFloat_CheckExact(object)) {
        *value = srload_double(float_value(object));
        return !isnan(value->as.f64);
    }
    if (type == python.datetime_type) {
        return peek_time(object, value);
    }
    if (PyBool_Check(object)) {
        *value = srload_bool(object == Py_True);
    } else if (object == Py_None) {
        *value = srload_null();
    } else if (type == python.date_type && peek_date(object, &date)) {
        *value = srload_date(srl_days_from_date(date));
    } else if (object == python.absent) {
        *value = srload_absent();
    } else {
        return false;
    }
    return true;
}

#endif
