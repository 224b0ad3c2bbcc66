#include "run.h"

#include "peek.h"
#include "prefetch.h"

static row_run *spare_run;

row_run *run_take(void)
{
    row_run *run = spare_run;
    spare_run = NULL;
    if (run == NULL) {
        if ((run = PyMem_Malloc(sizeof *run)) == NULL) {
            PyErr_NoMemory();
            return NULL;
        }
        memset(run, 0, offsetof(row_run, rows));
    }
    return run;
}

void run_clear(row_run *run)
{
    for (size_t i = 0, count = run->held_count; i < count; i++) {
        Py_DECREF(run->held[i]);
    }
    for (size_t i = 0, count = run->row_count; i < count; i++) {
        Py_DECREF(run->rows[i]);
    }
    memset(run, 0, offsetof(row_run, rows));
}

void run_give_back(row_run *run)
{
    run_clear(run);
    if (spare_run == NULL) {
        spare_run = run;
    } else {
        PyMem_Free(run);
    }
}

/* Holds the ends of a run's arrays while a row is read. Being local, they stay in registers. */
typedef struct cursor {
    row_run *run;
    PyObject **held;
    deferred_value *deferred;
    size_t byte_count;
} cursor;

/* Writes the text of a str or a Decimal into the run, if it can. */
static bool write_text(row_run *run, PyObject *object, srload_value *value)
{
    char *start = run->text + run->text_size;
    size_t room = sizeof run->text - run->text_size;
    char *end = NULL;
    code_points points = {0};
    bool is_str = PyUnicode_CheckExact(object);
    if (is_str && peek_code_points(object, &points) && points.count < room / UTF8_MAX_BYTES) {
        end = write_utf8(start, points);
    } else if ((PyObject *)Py_TYPE(object) == python.decimal_type && room >= DECIMAL_MAX_BYTES) {
        end = write_decimal(start, object);
    }
    if (end == NULL) {
        return false;
    }
    size_t size = (size_t)(end - start);
    *value = is_str ? srload_text(start, size) : srload_decimal(start, size);
    run->text_size += size;
    run->byte_count += size;
    return true;
}

INLINE void read_cell(cursor *at, PyObject *object, srload_value *value)
{
    size_t size = 0;
    const char *text;
    if (!PyUnicode_CheckExact(object)) {
        if (peek_scalar(object, value)) {
            return;
        }
    } else if ((text = peek_utf8(object, &size)) != NULL) {
        *value = srload_text(text, size);
        *at->held++ = new_reference(object);
        at->byte_count += size;
        return;
    }
    if (!write_text(at->run, object, value)) {
        *at->deferred++ = (deferred_value){at->held, value};
        *at->held++ = new_reference(object);
    }
}

/* Notes the column that a key names exactly. How other keys match is the library's rule. */
static bool match_key(const sink_object *sink, cached_key *cached, PyObject *key)
{
    PyObject *column = PyUnicode_CheckExact(key) ? PyDict_GetItem(sink->indexes, key) : NULL;
    if (column == NULL) {
        return false;
    }
    Py_XDECREF(cached->key);
    *cached = (cached_key){new_reference(key), PyLong_AsSize_t(column)};
    return true;
}

INLINE bool read_item(cursor *at, const sink_object *sink, cached_key *cached, dict_entry item,
                      srload_value *values)
{
    if (item.key != cached->key && !match_key(sink, cached, item.key)) {
        return false;
    }
    read_cell(at, item.value, &values[cached->column]);
    return true;
}

INLINE bool walk_dict(cursor *at, const sink_object *sink, PyObject *dict, srload_value *values)
{
    size_t count = (size_t)dict_size(dict);
    if (count > sink->column_count) {
        return false;
    }
    for (size_t i = 0; count < sink->column_count && i < sink->column_count; i++) {
        values[i] = srload_absent();
    }
    cached_key *cached = sink->keys;
    const dict_entry *entry = peek_entries(dict);
    if (entry != NULL) {
        for (const dict_entry *end = entry + count; entry < end; entry++) {
            if (!read_item(at, sink, cached++, *entry, values)) {
                return false;
            }
        }
        return true;
    }
    dict_entry item;
    for (Py_ssize_t next = 0; count-- > 0 && PyDict_Next(dict, &next, &item.key, &item.value);) {
        if (!read_item(at, sink, cached++, item, values)) {
            return false;
        }
    }
    return true;
}

/* No Python code can run during a walk, so nothing can change the row under it. */
INLINE bool walk_row(cursor *at, const sink_object *sink, PyObject *row, srload_value *values)
{
    if (PyDict_CheckExact(row)) {
        return walk_dict(at, sink, row, values);
    }
    Py_ssize_t count = (Py_ssize_t)sink->column_count;
    if (!(PyTuple_CheckExact(row) || PyList_CheckExact(row)) || item_count(row) != count) {
        return false;
    }
    for (Py_ssize_t i = 0; i < count; i++) {
        read_cell(at, item_at(row, i), &values[i]);
    }
    return true;
}

static bool read_deferred(row_run *run, const deferred_value *end)
{
    for (const deferred_value *next = run->deferred; next < end; next++) {
        if (!read_built_in(next->held, next->value)) {
            return false;
        }
        run->byte_count += next->value->size;
    }
    return true;
}

static bool has_room(const row_run *run, const sink_object *sink)
{
    return (run->row_count + 1) * sink->column_count <= RUN_VALUES_MAX &&
           run->row_count < RUN_ROWS_MAX && run->text_size < RUN_TEXT_BYTES &&
           run->byte_count < RUN_ALL_TEXT_BYTES;
}

INLINE bool read_row(row_run *run, const sink_object *sink, PyObject *row)
{
    cursor at = {run, run->held + run->held_count, run->deferred, 0};
    Py_INCREF(row);
    bool is_read = walk_row(&at, sink, row, run->values + run->row_count * sink->column_count);
    run->held_count = (size_t)(at.held - run->held);
    run->byte_count += at.byte_count;
    if (!is_read || (at.deferred != run->deferred && !read_deferred(run, at.deferred))) {
        Py_DECREF(row);
        return false;
    }
    run->rows[run->row_count++] = row;
    return true;
}

static bool suits_runs(const sink_object *sink)
{
    return sink->column_count > 0 && sink->column_count <= RUN_VALUES_MAX;
}

bool run_read_row(row_run *run, sink_object *sink, PyObject *row)
{
    prefetch_values(row); /* The misses then overlap. */
    return suits_runs(sink) && read_row(run, sink, row);
}

bool run_read_rows(row_run *run, sink_object *sink, PyObject *rows, size_t first)
{
    if (!suits_runs(sink)) {
        return false;
    }
    Py_ssize_t step = prefetch_step(sink->column_count);
    for (Py_ssize_t i = (Py_ssize_t)first; i < item_count(rows) && has_room(run, sink); i++) {
        prefetch_rows(rows, i, step);
        if (!read_row(run, sink, item_at(rows, i))) {
            return false;
        }
    }
    return true;
}
