/* Creates the module srload._native. */
#include "native.h"

imports python;

static bool import(PyObject **out, const char *module_name, const char *name)
{
    PyObject *module = PyImport_ImportModule(module_name);
    *out = module != NULL ? PyObject_GetAttrString(module, name) : NULL;
    Py_XDECREF(module);
    return *out != NULL;
}

static bool intern(PyObject **out, const char *name)
{
    return (*out = PyUnicode_InternFromString(name)) != NULL;
}

static bool import_all(void)
{
    return import(&python.error_for, "srload._errors", "error_for") &&
           import(&python.yield_to_interpreter, "srload._waits", "yield_to_interpreter") &&
           import(&python.plain_row, "srload._rows", "plain_row") &&
           import(&python.refuse_key, "srload._rows", "refuse_key") &&
           import(&python.plain_value, "srload._rows", "plain_value") &&
           import(&python.absent, "srload._values", "ABSENT") &&
           import(&python.epoch_day, "srload._values", "EPOCH_DAY") &&
           import(&python.epoch, "srload._values", "EPOCH") &&
           import(&python.epoch_in_utc, "srload._values", "EPOCH_IN_UTC") &&
           import(&python.decimal_type, "decimal", "Decimal") &&
           import(&python.date_type, "_datetime", "date") &&
           import(&python.datetime_type, "_datetime", "datetime") &&
           import(&python.timezone_type, "_datetime", "timezone") &&
           import(&python.zone_info_type, "zoneinfo", "ZoneInfo") &&
           (python.utc = PyObject_GetAttrString(python.timezone_type, "utc")) != NULL &&
           intern(&python.tzinfo, "tzinfo") && intern(&python.days, "days") &&
           intern(&python.seconds, "seconds") && intern(&python.microseconds, "microseconds");
}

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "srload._native", .m_size = -1};

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void)
{
    PyObject *module = import_all() && check_decimal_layout() ? PyModule_Create(&definition) : NULL;
    PyObject *type = module != NULL ? PyType_FromSpec(&sink_spec) : NULL;
    if (type == NULL || PyObject_SetAttrString(module, "Sink", type) != 0 ||
        PyModule_AddStringConstant(module, "VERSION", srload_version()) != 0) {
        Py_CLEAR(module);
    }
    Py_XDECREF(type);
    return module;
}
