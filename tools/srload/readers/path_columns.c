#include "readers/path_columns.h"

#include <stdlib.h>

#include "cli/dropped.h"
#include "cli/notes.h"
#include "readers/csv_names.h"

enum {
    INTEGER_MAX_DIGITS = 18
};

static char *copy(span text)
{
    return check_alloc(strndup(text.data, text.size));
}

/* A leading zero makes it a code, as in a cell. */
static bool is_integer(const char *text)
{
    size_t size = strlen(text);
    return size > 0 && size <= INTEGER_MAX_DIGITS && strspn(text, "0123456789") == size &&
           (text[0] != '0' || size == 1);
}

/* Reads a value as a cell. Programs make the folders, so the flags for people's numbers are off. */
static bool read_value(path_column *column, const path_value *given, const reader *base)
{
    if (given->text == NULL) {
        return true;
    }
    cell_rules rules = base->rules->cells;
    rules.empty = EMPTY_IS_TEXT;
    rules.decimal_mark = '\0';
    cell_rules_prepare(&rules, ',');
    cell_column type = cell_column_of(column->target == TARGET_UNKNOWN
                                          ? SRLOAD_KIND_TEXT
                                          : srload_sink_column_kind(base->sink, column->target));
    cell as_cell = {.text = span_of(given->text)};
    srload_value value;
    const char *problem = cell_read(&as_cell, &type, &rules, &value);
    if (problem != NULL) {
        input_fail(base->in, EXIT_BAD_INPUT, "column `%s`: the path's \"%.*s\" %s", column->name,
                   EXCERPT(as_cell.text), problem);
        return false;
    }
    if (value.kind == SRLOAD_KIND_NULL) {
        return true;
    }
    column->text = copy((span){value.as.ptr, value.size});
    column->is_integer = base->rules->infers && is_integer(column->text);
    if (cell_looks_null(as_cell.text) && type.kind == COLUMN_TEXT) {
        print_note("%s: the path's %s is read as text, unless you pass --null '%s'", base->in->name,
                   given->text, given->text);
    }
    column->spelt = copy(as_cell.text);
    char *point = strchr(column->spelt, '.');
    if (point != NULL && base->rules->cells.decimal_mark == ',' &&
        (type.kind == COLUMN_NUMBER || type.kind == COLUMN_INTEGER)) {
        *point = ',';
    }
    return true;
}

static void drop(path_columns *self, const path_column *column)
{
    size_t index = (size_t)(column - self->items);
    free(column->text);
    free(column->spelt);
    memmove(&self->items[index], column + 1, (--self->count - index) * sizeof *column);
}

/* Of two keys for one column, the inner folder's counts. */
static path_column *insert(path_columns *self, path_column column)
{
    const path_column *outer = path_columns_find(self, span_of(column.name));
    if (outer != NULL) {
        drop(self, outer);
    }
    size_t index = self->count++;
    for (; index > 0 && self->items[index - 1].target > column.target; index--) {
        self->items[index] = self->items[index - 1];
    }
    self->items[index] = column;
    return &self->items[index];
}

static bool add(path_columns *self, const path_value *given, const reader *base)
{
    const char *key = renamed(base->rules, span_of(given->key)).data;
    if (base->rules->adds_columns && !csv_add_column(base, span_of(key))) {
        return false;
    }
    size_t column_count = srload_sink_column_count(base->sink);
    size_t target = csv_target_of(base->sink, span_of(key), 0);
    path_column column = {key, TARGET_UNKNOWN, .is_named = given->is_named};
    if (target < column_count) {
        column.name = srload_sink_column_name(base->sink, target);
        column.target = target;
    } else if (given->is_named) {
        return true;
    } else if (column_count > 0 && base->rules->ignores_unknown_names) {
        dropped_add(key, "%s: the path's \"%s\" is no column, so it is dropped", base->in->name,
                    key);
        return true;
    } else if (column_count > 0) {
        input_fail(base->in, EXIT_BAD_INPUT,
                   "the path has \"%.*s\", which is none of the columns that are loaded; --rename "
                   "gives it a column, and --ignore-unknown drops it",
                   EXCERPT(span_of(key)));
        return false;
    }
    return read_value(insert(self, column), given, base);
}

bool path_columns_choose(path_columns *out, const reader *base)
{
    const path_values *given = &base->in->source->values;
    *out = (path_columns){check_alloc(calloc(given->count + 1, sizeof *out->items)), 0};
    for (size_t i = 0; i < given->count; i++) {
        if (!add(out, &given->items[i], base)) {
            return false;
        }
    }
    return true;
}

void path_columns_clear(path_columns *self)
{
    while (self->count > 0) {
        drop(self, &self->items[self->count - 1]);
    }
    free(self->items);
    self->items = NULL;
}

const path_column *path_columns_find(const path_columns *self, span name)
{
    for (size_t i = 0; i < self->count; i++) {
        if (span_equals_any_case(name, self->items[i].name)) {
            return &self->items[i];
        }
    }
    return NULL;
}

void path_columns_yield(path_columns *self, const reader *base, span name)
{
    const path_column *column = path_columns_find(self, name);
    if (column != NULL) {
        path_column_note_unused(column, base);
        drop(self, column);
    }
}

void path_column_note_unused(const path_column *column, const reader *base)
{
    print_note("%s has `%s` itself, so its own values are loaded and not the path's",
               base->in->name, column->name);
}

/* Whoever names a file may not expect its folders to count. */
void path_column_note_used(const path_column *column, const reader *base)
{
    if (!base->in->file->is_in_folder && column->is_named) {
        print_note("%s gets `%s` from its path", base->in->name, column->name);
    }
}
