/*
 * This is all that differs between the build for one version of CPython, which reads objects in
 * place, and the build for the stable ABI, for which setup.py defines Py_LIMITED_API.
 *
 * No function here allocates, raises or runs Python code. Each takes an object of the exact type,
 * and one that returns false or NULL leaves that object to the calls of the stable ABI.
 */
#ifndef SRLOAD_CPYTHON_H
#define SRLOAD_CPYTHON_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <stdbool.h>

#include "schema/calendar.h"

#ifdef Py_GIL_DISABLED
#error "srload needs an interpreter with the GIL"
#endif

/* The code points of a str, of `width` bytes each. */
typedef struct code_points {
    const void *data;
    size_t count, width;
} code_points;

typedef struct time_fields {
    srl_date date;
    int hour, minute, second, microsecond;
    PyObject *zone;
} time_fields;

#ifdef Py_LIMITED_API

#define READS_IN_PLACE false
#define float_value PyFloat_AsDouble
#define dict_size PyDict_Size
#define peek_small_int(object, number) false
#define peek_utf8(object, size) NULL
#define peek_code_points(object, points) false
#define peek_date(object, date) false
#define peek_datetime(object, fields) ((void)(object), false)

/* These two take a list or a tuple. */
#define item_count(items) (PyList_CheckExact(items) ? PyList_Size : PyTuple_Size)(items)
#define item_at(items, i) (PyList_CheckExact(items) ? PyList_GetItem : PyTuple_GetItem)(items, i)

#else

#include <datetime.h>

#define READS_IN_PLACE true
#define float_value PyFloat_AS_DOUBLE
#define dict_size PyDict_GET_SIZE
#define item_count PySequence_Fast_GET_SIZE
#define item_at PySequence_Fast_GET_ITEM

static inline bool peek_small_int(PyObject *object, int64_t *number)
{
    PyLongObject *integer = (PyLongObject *)object;
#if PY_VERSION_HEX >= 0x030C0000
    bool is_small = PyUnstable_Long_IsCompact(integer);
    *number = is_small ? PyUnstable_Long_CompactValue(integer) : 0;
#else
    /* The size has the sign. Before 3.11, zero may have no digit to read. */
    Py_ssize_t size = Py_SIZE(object);
    bool is_small = size >= -1 && size <= 1 && (size != 0 || PY_VERSION_HEX >= 0x030B0000);
    *number = is_small ? size * (int64_t)integer->ob_digit[0] : 0;
#endif
    return is_small;
}

/*
 * Returns the UTF-8 that a str has already. PyUnicode_AsUTF8AndSize() would add it to one that has
 * none, and so double the memory of the caller's rows.
 */
static inline const char *peek_utf8(PyObject *object, size_t *size)
{
    if (PyUnicode_IS_COMPACT_ASCII(object)) {
        *size = (size_t)PyUnicode_GET_LENGTH(object);
        return (const char *)((PyASCIIObject *)object + 1);
    }
    *size = (size_t)((PyCompactUnicodeObject *)object)->utf8_length;
    return ((PyCompactUnicodeObject *)object)->utf8;
}

static inline bool peek_code_points(PyObject *object, code_points *points)
{
    if (!PyUnicode_IS_COMPACT(object)) {
        return false;
    }
    *points = (code_points){PyUnicode_DATA(object), (size_t)PyUnicode_GET_LENGTH(object),
                            PyUnicode_KIND(object)};
    return true;
}

static inline bool peek_date(PyObject *object, srl_date *date)
{
    (void)PyDateTimeAPI; /* The header defines it, but these macros do not need it. */
    *date = (srl_date){PyDateTime_GET_YEAR(object), PyDateTime_GET_MONTH(object),
                       PyDateTime_GET_DAY(object)};
    return true;
}

static inline bool peek_datetime(PyObject *object, time_fields *fields)
{
    const PyDateTime_DateTime *time = (PyDateTime_DateTime *)object;
    *fields = (time_fields){.hour = PyDateTime_DATE_GET_HOUR(object),
                            .minute = PyDateTime_DATE_GET_MINUTE(object),
                            .second = PyDateTime_DATE_GET_SECOND(object),
                            .microsecond = PyDateTime_DATE_GET_MICROSECOND(object),
                            .zone = time->hastzinfo ? time->tzinfo : Py_None};
    return peek_date(object, &fields->date);
}

#endif

typedef struct dict_entry {
    PyObject *key, *value;
} dict_entry;

#if !defined(Py_LIMITED_API) && PY_VERSION_HEX >= 0x030B0000 && PY_VERSION_HEX < 0x030F0000

/* These versions have this in pycore_dict.h, which only CPython's own code can include. */
typedef struct dict_keys {
    Py_ssize_t reference_count;
    uint8_t log2_size, log2_index_bytes, kind;
    uint32_t version;
    Py_ssize_t usable_count, entry_count;
    char indexes[]; /* The entries follow these. */
} dict_keys;

/* Returns a dict's items, if all its keys are exact strs and none has been deleted. */
static inline const dict_entry *peek_entries(PyObject *object)
{
    enum {
        KIND_UNICODE = 1
    };
    const dict_keys *keys = (const dict_keys *)((PyDictObject *)object)->ma_keys;
    return keys->kind == KIND_UNICODE && keys->entry_count == dict_size(object)
               ? (const dict_entry *)(keys->indexes + ((size_t)1 << keys->log2_index_bytes))
               : NULL;
}

#else

#define peek_entries(object) NULL

#endif

#endif
