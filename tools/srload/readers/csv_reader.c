/* Reads CSV, TSV and the like, and matches the cells to the columns by the header. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/message.h"
#include "readers/csv_header.h"

typedef struct csv_reader {
    reader base;
    bool has_rows;
    uint64_t blank_count;
    bool has_warned_of_null, has_warned_of_spaces;
    cell_rules cell_rules;
    size_t column_count;
    cell_column *columns;
    /* The values are for the sink's columns, then the header's other names, then __op. */
    srload_value *values;
    char **names; /* These are the names of those values. */
    size_t other_count;
    csv_header header;
    csv_row row;
} csv_reader;

/* Skips a byte order mark, which can begin any line of files that were concatenated. */
static const char *after_bom(const input *in)
{
    size_t size = strlen(UTF8_BOM);
    bool has_bom = (size_t)(in->end - in->at) >= size && memcmp(in->at, UTF8_BOM, size) == 0;
    return has_bom ? in->at + size : in->at;
}

static bool split_next(csv_reader *self)
{
    input *in = self->base.in;
    while (in->at == in->end || !csv_row_split(&self->row, in, after_bom(in))) {
        if (!input_more(in)) {
            if (in->at < in->end) {
                input_fail(in, EXIT_BAD_INPUT,
                           "a quote in this row is never closed; if quotes are plain text in this "
                           "file, pass --no-quotes");
            }
            return false;
        }
    }
    self->base.row = self->row.text;
    self->base.line = in->line;
    if (self->row.has_quotes) {
        input_advance(in, self->row.next);
    } else {
        in->at = self->row.next;
        in->line++;
    }
    return true;
}

static bool next(reader *base)
{
    csv_reader *self = (csv_reader *)base;
    while (self->has_rows && split_next(self)) {
        if (csv_row_is_blank(&self->row)) {
            self->blank_count++;
            continue;
        }
        if (self->header.is_spaced && self->row.count == self->header.count &&
            csv_row_is_spaced(&self->row)) {
            csv_row_drop_spaces(&self->row);
            if (!self->has_warned_of_spaces) {
                print_message_at(base->in->name, base->line,
                                 "as in the header, one space after each separator is dropped");
                self->has_warned_of_spaces = true;
            }
        }
        return true;
    }
    return false;
}

static srload_status check_cell_count(csv_reader *self)
{
    const csv_row *row = &self->row;
    if (row->has_stray_text) {
        return reader_refuse(&self->base,
                             "text follows a closing quote, in a row that ends on line %" PRIu64
                             "; double the quotes within a cell, or pass --no-quotes",
                             self->base.in->line - (row->next > row->text.data + row->text.size));
    }
    if (row->count != self->header.count) {
        return reader_refuse(&self->base, "the row has %zu %s, not %zu", row->count,
                             row->count == 1 ? "cell" : "cells", self->header.count);
    }
    return csv_header_is_repeated(&self->header, row, self->base.sink)
               ? reader_refuse(&self->base, "the row repeats the header")
               : SRLOAD_OK;
}

/* Reads a cell that fills no column. The library decides whether `op` is valid. */
static srload_status read_other_cell(csv_reader *self, size_t index, srload_value *op)
{
    span text = span_trim(self->row.cells[index].text);
    if (self->header.targets[index] == TARGET_OP) {
        *op = span_equals_any_case(text, "0")   ? srload_absent()
              : span_equals_any_case(text, "1") ? srload_int(1)
                                                : srload_text(text.data, text.size);
    } else if (text.size > 0 && !self->base.rules->ignores_unknown_names) {
        return reader_refuse(&self->base,
                             "cell %zu has no name in the header; --ignore-unknown drops it",
                             index + 1);
    }
    return SRLOAD_OK;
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
 * Warns, once for each file, of a cell that looks like NULL and is read as text. If every cell is
 * quoted, the quotes do not show that text was meant.
 */
static void warn_if_null_like(csv_reader *self, const cell *given, size_t target)
{
    span text = given->text;
    if (self->has_warned_of_null || self->columns[target].kind != COLUMN_TEXT ||
        self->values[target].kind != SRLOAD_KIND_TEXT) {
        return;
    }
    bool looks_null = span_equals(text, span_of("\\N")) || span_equals(text, span_of("NULL"));
    if (given->is_quoted ? (looks_null || text.size == 0) && is_all_quoted(&self->row)
                         : looks_null) {
        const char *quote = given->is_quoted ? "\"" : "";
        print_message_at(self->base.in->name, self->base.line,
                         "this is read as text, unless you pass --null '%s%.*s%s'", quote,
                         EXCERPT(text), quote);
        self->has_warned_of_null = true;
    }
}

/* Adds what the user can do about a value that the library refused. */
static srload_status add_hint(csv_reader *self, srload_status status, srload_error **error)
{
    const char *hint = "", *column = srload_error_column(*error);
    for (size_t i = 0; i < self->header.count && column != NULL; i++) {
        size_t target = self->header.targets[i];
        if (target < self->column_count &&
            strcmp(column, srload_sink_column_name(self->base.sink, target)) == 0) {
            hint = cell_hint(&self->row.cells[i], &self->columns[target], &self->cell_rules);
        }
    }
    status = reader_report(&self->base, status, error);
    size_t size = strlen(self->base.reason);
    snprintf(self->base.reason + size, sizeof self->base.reason - size, "%s", hint);
    return status;
}

/*
 * Appends a row by name. The library decides what becomes of __op, and of a name that was no column
 * at open, since the table may have gained it.
 */
static srload_status append_by_name(csv_reader *self, srload_value op, srload_error **error)
{
    size_t count = self->column_count;
    cell_column text_column = {.kind = COLUMN_TEXT};
    for (size_t i = 0; i < self->header.count; i++) {
        if (self->header.targets[i] == TARGET_UNKNOWN) {
            cell_read(&self->row.cells[i], &text_column, &self->cell_rules, &self->values[count++]);
        }
    }
    self->values[count] = op;
    return srload_sink_append_named(self->base.sink, (const char *const *)self->names, self->values,
                                    count + (op.kind != SRLOAD_KIND_ABSENT), error);
}

static srload_status append(reader *base)
{
    csv_reader *self = (csv_reader *)base;
    srload_status status = check_cell_count(self);
    srload_value op = srload_absent();
    for (size_t i = 0; i < self->header.count && status == SRLOAD_OK; i++) {
        size_t target = self->header.targets[i];
        const cell *given = &self->row.cells[i];
        if (target >= self->column_count) {
            status = read_other_cell(self, i, &op);
            continue;
        }
        const char *problem =
            cell_read(given, &self->columns[target], &self->cell_rules, &self->values[target]);
        if (problem != NULL) {
            return reader_refuse(base, "column `%s`: \"%.*s\" %s",
                                 srload_sink_column_name(base->sink, target), EXCERPT(given->text),
                                 problem);
        }
        warn_if_null_like(self, given, target);
    }
    if (status != SRLOAD_OK) {
        return status;
    }
    srload_error *error = NULL;
    status = self->other_count > 0 || op.kind != SRLOAD_KIND_ABSENT
                 ? append_by_name(self, op, &error)
                 : srload_sink_append_row(base->sink, self->values, self->column_count, &error);
    return status == SRLOAD_OK ? status : add_hint(self, status, &error);
}

static void close_reader(reader *base)
{
    csv_reader *self = (csv_reader *)base;
    if (self->blank_count > 0) {
        print_message("%s: blank rows skipped: %" PRIu64, base->in->name, self->blank_count);
    }
    csv_row_clear(&self->row);
    free(self->header.lines);
    for (size_t i = 0; i <= self->column_count + self->other_count; i++) {
        free(self->names[i]);
    }
    free(self->names);
    free(self->columns);
    free(self->values);
    free(self);
}

/* Copies the names. Call it right after reading the header, while the row still holds its cells. */
static void copy_names(csv_reader *self)
{
    const csv_header *header = &self->header;
    for (size_t i = 0; self->has_rows && i < header->count; i++) {
        self->other_count += header->targets[i] == TARGET_UNKNOWN;
    }
    self->names =
        check_alloc(calloc(self->column_count + self->other_count + 1, sizeof *self->names));
    size_t count = 0;
    for (; count < self->column_count; count++) {
        self->names[count] = check_alloc(strdup(srload_sink_column_name(self->base.sink, count)));
    }
    for (size_t i = 0; self->has_rows && i < header->count; i++) {
        if (header->targets[i] == TARGET_UNKNOWN) {
            span name = span_trim(self->row.cells[i].text);
            self->names[count++] = check_alloc(strndup(name.data, name.size));
        }
    }
    self->names[count] = check_alloc(strdup("__op"));
}

reader *csv_reader_open(reader base)
{
    csv_reader *self = check_alloc(calloc(1, sizeof *self));
    self->base = base;
    self->base.next = next;
    self->base.append = append;
    self->base.close = close_reader;

    self->row.ignores_quotes = base.rules->ignores_quotes;
    self->has_rows = csv_header_read(&self->header, &self->row, &base);
    if (self->has_rows) {
        self->base.preamble = span_of(self->header.lines);
    }
    self->cell_rules = base.rules->cells;
    self->cell_rules.is_point_ambiguous = self->row.separator == ';';

    self->column_count = srload_sink_column_count(base.sink);
    self->columns = check_alloc(calloc(self->column_count + 1, sizeof *self->columns));
    copy_names(self);
    self->values =
        check_alloc(calloc(self->column_count + self->other_count + 1, sizeof *self->values));
    for (size_t i = 0; i < self->column_count; i++) {
        self->columns[i].kind = column_kind_of(base.sink, i);
        self->values[i] = srload_absent();
    }
    return &self->base;
}
