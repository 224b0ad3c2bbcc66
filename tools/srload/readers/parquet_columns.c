#include "readers/parquet_columns.h"

#include <stdlib.h>

#include "cli/notes.h"
#include "readers/csv_names.h"

static const parquet_column *find(const parquet_columns *self, const char *name)
{
    for (size_t i = 0; i < self->count; i++) {
        if (self->items[i].field != PARQUET_DROPPED && strcmp(self->items[i].name, name) == 0) {
            return &self->items[i];
        }
    }
    return NULL;
}

/* A dropped field is not read, but its name goes to the sink, which reports all that it drops. */
static parquet_column column_for(const reader *base, const char *name, size_t field)
{
    size_t target = csv_target_of(base->sink, span_of(name), field);
    if (target == TARGET_OP) {
        return (parquet_column){"__op", "ANY", field, .constant = NULL};
    }
    if (target == TARGET_UNKNOWN || target == TARGET_UNNAMED) {
        return (parquet_column){name, "ANY", PARQUET_DROPPED, .constant = NULL};
    }
    return (parquet_column){srload_sink_column_name(base->sink, target),
                            srload_sink_column_type(base->sink, target), field, .constant = NULL};
}

static bool add_fields(parquet_columns *self, const parquet_calls *calls, const parquet_file *file,
                       const reader *base)
{
    bool has_known_name = false;
    for (size_t field = 0; field < calls->field_count(file); field++) {
        span name = renamed(base->rules, span_of(calls->field_name(file, field)));
        if (base->rules->adds_columns && !csv_add_column(base, name)) {
            return false;
        }
        parquet_column column = column_for(base, name.data, field);
        const parquet_column *earlier = find(self, column.name);
        if (earlier != NULL) {
            input_fail(base->in, EXIT_BAD_INPUT,
                       "its fields \"%.*s\" and \"%.*s\" both fill `%s`; see --rename",
                       EXCERPT(span_of(calls->field_name(file, earlier->field))),
                       EXCERPT(span_of(calls->field_name(file, field))), column.name);
            return false;
        }
        if (column.field == PARQUET_DROPPED && !base->rules->ignores_unknown_names) {
            input_fail(base->in, EXIT_BAD_INPUT,
                       "the file has \"%.*s\", which is none of the columns that are loaded; "
                       "--ignore-unknown drops it, and --rename gives it a column",
                       EXCERPT(name));
            return false;
        }
        /* With the path's columns, __op alone would make rows that have nothing of the file. */
        has_known_name |= column.field != PARQUET_DROPPED && strcmp(column.name, "__op") != 0;
        self->items[self->count++] = column;
    }
    if (!has_known_name) {
        input_fail(base->in, EXIT_BAD_INPUT, "none of its fields names a column; see --rename");
    }
    return has_known_name;
}

static void add_constants(parquet_columns *self, const reader *base)
{
    for (size_t i = 0; i < self->count; i++) {
        path_columns_yield(&self->path, base, span_of(self->items[i].name));
    }
    for (size_t i = 0; i < self->path.count; i++) {
        const path_column *each = &self->path.items[i];
        const char *type = each->target == TARGET_UNKNOWN
                               ? "ANY"
                               : srload_sink_column_type(base->sink, each->target);
        self->items[self->count++] =
            (parquet_column){each->name, type, PARQUET_CONSTANT, each->text, each->is_integer};
        path_column_note_used(each, base);
    }
}

static void note_missing_columns(const parquet_columns *self, const reader *base)
{
    size_t count = 0;
    const char *column, *first = NULL;
    for (size_t i = 0; (column = srload_sink_column_name(base->sink, i)) != NULL; i++) {
        if (find(self, column) == NULL && count++ == 0) {
            first = column;
        }
    }
    if (count > 0 && !base->rules->infers) {
        print_note("columns that %s lacks get their DEFAULT or NULL: `%s`%s", base->in->name, first,
                   count > 1 ? " and more" : "");
    }
}

bool parquet_columns_choose(parquet_columns *out, const parquet_calls *calls,
                            const parquet_file *file, const reader *base)
{
    size_t capacity = calls->field_count(file) + base->in->source->values.count + 1;
    *out = (parquet_columns){.items = check_alloc(calloc(capacity, sizeof *out->items))};
    if (srload_sink_column_count(base->sink) == 0 && !base->rules->adds_columns) {
        input_fail(base->in, EXIT_USAGE,
                   "the sink knows no columns, so Parquet needs --columns or the option schema; "
                   "the console finds them in a pipe under --format parquet");
        return false;
    }
    if (!add_fields(out, calls, file, base) || !path_columns_choose(&out->path, base)) {
        return false;
    }
    add_constants(out, base);
    note_missing_columns(out, base);
    return true;
}

void parquet_columns_clear(parquet_columns *self)
{
    path_columns_clear(&self->path);
    free(self->items);
}
