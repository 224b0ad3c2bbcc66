#include "readers/csv_values.h"

#include <stdio.h>
#include <stdlib.h>

#include "cli/notes.h"
#include "readers/csv_dialect.h"
#include "readers/csv_field.h"

enum {
    BATCH_VALUES_MAX = 1 << 17,
    REWRITTEN_MAX_BYTES = INPUT_READ_MAX_BYTES,
};

struct csv_values {
    reader *base;
    const csv_row *row;
    cell_rules rules;
    bool has_warned_of_null;
    bool drops_unnamed_cells; /* --ignore-unknown allows that, and the user has been told. */
    value_type table;
    csv_field *fields;
    size_t field_count;

    /* The values are for the sink's columns, then the header's other names, then __op. */
    srload_value *values;
    char **names;
    size_t column_count;
    size_t width; /* This counts the values before __op. */
    bool lacks_columns;

    srload_value *batch_values;
    char *rewritten; /* Holds the batch's numbers and dates that had to be rewritten. */
    size_t rewritten_size;
};

static void set_path_values(csv_values *self, const path_columns *path)
{
    for (size_t i = 0; i < path->count; i++) {
        const path_column *column = &path->items[i];
        size_t index = column->target;
        if (index == TARGET_UNKNOWN) {
            index = self->width++;
            self->names[index] = check_alloc(strdup(column->name));
        }
        const char *text = column->text;
        self->values[index] = text == NULL         ? srload_null()
                              : column->is_integer ? srload_decimal(text, strlen(text))
                                                   : srload_text(text, strlen(text));
        path_column_note_used(column, self->base);
    }
}

csv_values *csv_values_new(reader *base, const csv_header *header, const csv_row *row)
{
    csv_values *self = check_alloc(calloc(1, sizeof *self));
    *self = (csv_values){base, row, base->rules->cells, .field_count = header->count,
                         .column_count = srload_sink_column_count(base->sink)};
    cell_rules_prepare(&self->rules, row->dialect.separator.data[0]);
    if (self->rules.empty == EMPTY_UNSET) {
        self->rules.empty = csv_dialect_empty(&row->dialect);
    }
    size_t value_max = self->column_count + header->count + header->path.count + 1,
           filled_count = 0;
    self->table = value_type_of_table(base->sink);
    self->fields = check_alloc(calloc(header->count + 1, sizeof *self->fields));
    self->values = check_alloc(calloc(value_max, sizeof *self->values));
    self->names = check_alloc(calloc(value_max, sizeof *self->names));

    for (size_t i = 0; i < self->column_count; i++) {
        self->names[self->width++] = check_alloc(strdup(srload_sink_column_name(base->sink, i)));
        self->values[i] = srload_absent();
    }
    for (size_t i = 0; i < header->count; i++) {
        csv_field *each = &self->fields[i];
        *each = (csv_field){header->targets[i], .column = {.kind = COLUMN_TEXT}};
        if (each->index < self->column_count) {
            each->column = cell_column_of(srload_sink_column_kind(base->sink, each->index));
            each->column.kind = base->rules->infers ? COLUMN_GUESSED : each->column.kind;
            each->column.name = span_of(self->names[each->index]);
            each->may_be_escaped = may_have_escapes(base->rules);
            value_type *type = &self->table.parts[each->index];
            each->nested_type = type->shape != SHAPE_SCALAR ? type : NULL;
            each->binary = base->rules->binary;
            each->is_database_text =
                base->rules->cells.empty == EMPTY_UNSET && self->rules.empty == EMPTY_IS_TEXT;
            each->has_hstores = type->shape == SHAPE_MAP &&
                                csv_shows_hstore(span_between(base->in->at, base->in->end));
            filled_count++;
        } else if (each->index == TARGET_UNKNOWN) {
            span name = span_trim(row->cells[i].text);
            each->index = self->width++;
            self->names[each->index] = check_alloc(strndup(name.data, name.size));
        }
    }
    set_path_values(self, &header->path);
    self->names[self->width] = check_alloc(strdup("__op"));
    self->lacks_columns = filled_count < self->column_count || header->path.count > 0;
    self->batch_values = check_alloc(malloc(BATCH_VALUES_MAX * sizeof *self->batch_values));
    self->rewritten = check_alloc(malloc(REWRITTEN_MAX_BYTES));
    return self;
}

void csv_values_free(csv_values *self)
{
    for (size_t i = 0; i <= self->width; i++) {
        free(self->names[i]);
    }
    for (size_t i = 0; i < self->field_count; i++) {
        csv_field_clear(&self->fields[i]);
    }
    value_type_clear(&self->table);
    free(self->names);
    free(self->values);
    free(self->fields);
    free(self->batch_values);
    free(self->rewritten);
    free(self);
}

size_t csv_values_capacity(const csv_values *self)
{
    return BATCH_VALUES_MAX / self->width;
}

/* Reads a cell that has no value of its own. The library decides whether `op` is valid. */
static bool read_other_cell(const csv_values *self, const csv_field *place, const cell *given,
                            srload_value *op)
{
    span text = span_trim(given->text);
    if (place->index != TARGET_OP) {
        return text.size == 0 || place->index == TARGET_SPARE || self->drops_unnamed_cells;
    }
    *op = span_equals(text, span_of("0"))   ? srload_absent()
          : span_equals(text, span_of("1")) ? srload_int(1)
                                            : srload_text(text.data, text.size);
    return true;
}

static bool is_all_quoted(const csv_row *row)
{
    size_t i = 0;
    while (i < row->count && row->cells[i].is_quoted) {
        i++;
    }
    return i == row->count;
}

/*
 * A cell that looks like NULL and is read as text gets a warning, once for each file. If every cell
 * is quoted, the quotes do not show that text was meant.
 */
static bool needs_null_warning(const csv_values *self, const csv_field *place, const cell *given,
                               srload_value value)
{
    if (self->has_warned_of_null || place->index >= self->column_count ||
        !cell_is_verbatim(&place->column) || value.kind != SRLOAD_KIND_TEXT) {
        return false;
    }
    if (self->row->dialect
            .has_escapes) { /* Such a file has \N for NULL, unless the mysql client wrote it. */
        return !given->is_quoted && span_equals(given->text, span_of("NULL"));
    }
    bool looks_null = cell_looks_null(given->text);
    return given->is_quoted ? (looks_null || given->text.size == 0) && is_all_quoted(self->row)
                            : looks_null;
}

/*
 * The library decides what becomes of __op, and of a name that was no column at open, since the
 * table may have gained it.
 */
static srload_status append_by_name(const csv_values *self, const srload_value *values,
                                    size_t count, srload_error **error)
{
    return srload_sink_append_named(self->base->sink, (const char *const *)self->names, values,
                                    count, error);
}

/* ---- A row alone ---------------------------------------------------------------------------- */

static void warn_of_null(csv_values *self, const cell *given)
{
    const char *quote = given->is_quoted ? "\"" : "";
    const reading_rules *rules = self->base->rules;
    bool may_be_export = may_have_escapes(rules) && given->text.data[0] == '\\' &&
                         (rules->header_line == 0 || csv_has_tabs(&self->row->dialect));
    print_note_at(self->base->in->name, self->base->line,
                  "this is read as text, unless you pass --null '%s%.*s%s'%s", quote,
                  EXCERPT(given->text), quote, may_be_export ? " or --backslash-escapes" : "");
    self->has_warned_of_null = true;
}

/* Returns whether a cell that has text but no name may be dropped, and says that it is. */
static bool start_dropping(csv_values *self, size_t index)
{
    self->drops_unnamed_cells = self->base->rules->ignores_unknown_names;
    if (self->drops_unnamed_cells) {
        print_note_at(self->base->in->name, self->base->line,
                      "cells with no name in the header are dropped, such as cell %zu", index + 1);
    }
    return self->drops_unnamed_cells;
}

/* Adds what the user can do about a value that the library refused. */
static srload_status add_hint(csv_values *self, srload_status status, srload_error **error)
{
    const char *hint = "", *column = srload_error_column(*error);
    for (size_t i = 0; i < self->field_count && column != NULL; i++) {
        const csv_field *place = &self->fields[i];
        if (place->index < self->column_count && strcmp(column, self->names[place->index]) == 0) {
            hint = cell_hint(&self->row->cells[i], &place->column, &self->rules);
        }
    }
    reader *base = self->base;
    status = reader_report(base, status, error);
    size_t size = strlen(base->reason);
    snprintf(base->reason + size, sizeof base->reason - size, "%s", hint);
    return status;
}

srload_status csv_values_append_row(csv_values *self)
{
    srload_value *op = &self->values[self->width];
    *op = srload_absent();
    for (size_t i = 0; i < self->field_count; i++) {
        csv_field *place = &self->fields[i];
        const cell *given = &self->row->cells[i];
        if (place->index >= self->width) {
            if (!read_other_cell(self, place, given, op) && !start_dropping(self, i)) {
                return reader_refuse_as(
                    self->base, "unknown_field", NULL,
                    "cell %zu has no name in the header; --ignore-unknown drops it", i + 1);
            }
            continue;
        }
        srload_value *value = &self->values[place->index];
        const char *problem = csv_field_read(place, given, &self->rules, value);
        if (problem != NULL) {
            const char *name = self->names[place->index];
            return reader_refuse_as(self->base, cell_cause(&place->column), name,
                                    "column `%s`: \"%.*s\" %s", name, EXCERPT(given->text),
                                    problem);
        }
        if (needs_null_warning(self, place, given, *value)) {
            warn_of_null(self, given);
        }
    }
    srload_error *error = NULL;
    size_t count = self->width + (op->kind != SRLOAD_KIND_ABSENT);
    srload_status status =
        count > self->column_count
            ? append_by_name(self, self->values, count, &error)
            : srload_sink_append_row(self->base->sink, self->values, count, &error);
    return status == SRLOAD_OK ? status : add_hint(self, status, &error);
}

/* ---- The rows of a batch -------------------------------------------------------------------- */

/* Moves a rewritten text out of its field. Returns false without room. */
static bool keep_rewritten(csv_values *self, srload_value *value)
{
    if (value->size > REWRITTEN_MAX_BYTES - self->rewritten_size) {
        return false;
    }
    value->as.ptr = memcpy(self->rewritten + self->rewritten_size, value->as.ptr, value->size);
    self->rewritten_size += value->size;
    return true;
}

/* The batch may be cut short before this row, so the row must not change how others are read. */
static bool read_quietly(csv_values *self, csv_field *place, const cell *given,
                         srload_value *values)
{
    if (place->index >= self->width) {
        srload_value op = srload_absent();
        return read_other_cell(self, place, given, &op) && op.kind == SRLOAD_KIND_ABSENT;
    }
    srload_value *value = &values[place->index];
    bool was_ambiguous = self->rules.is_point_ambiguous;
    bool is_read = csv_field_read(place, given, &self->rules, value) == NULL &&
                   self->rules.is_point_ambiguous == was_ambiguous;
    self->rules.is_point_ambiguous = was_ambiguous;
    return is_read && !needs_null_warning(self, place, given, *value) &&
           (!csv_field_holds(place, *value) || keep_rewritten(self, value));
}

bool csv_values_store_row(csv_values *self, size_t index)
{
    if (index == 0) {
        self->rewritten_size = 0;
    }
    const size_t width = self->width;
    srload_value *values = self->batch_values + index * width;
    if (self->lacks_columns) { /* No cell overwrites the absent values, nor those of the path. */
        memcpy(values, self->values, width * sizeof *values);
    }
    const cell *given = self->row->cells;
    for (csv_field *place = self->fields, *end = place + self->field_count; place < end;
         place++, given++) {
        if (place->index < width && cell_is_plain(given->text, place->column.kind, &self->rules)) {
            values[place->index] = srload_text(given->text.data, given->text.size);
        } else if (!read_quietly(self, place, given, values)) {
            return false;
        }
    }
    return true;
}

srload_status csv_values_append_batch(const csv_values *self, size_t count, size_t *taken,
                                      srload_error **error)
{
    if (self->width == self->column_count) {
        return srload_sink_append_rows(self->base->sink, self->batch_values, self->width, count,
                                       taken, error);
    }
    for (*taken = 0; *taken < count; ++*taken) {
        srload_status status =
            append_by_name(self, self->batch_values + *taken * self->width, self->width, error);
        if (status != SRLOAD_OK) {
            return status;
        }
    }
    return SRLOAD_OK;
}
