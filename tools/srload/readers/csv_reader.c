/* Reads CSV, TSV and the like: finds the rows after the header, and checks their shape. */
#include <inttypes.h>
#include <stdlib.h>

#include "cli/notes.h"
#include "readers/batch.h"
#include "readers/csv_backslashes.h"
#include "readers/csv_path.h"
#include "readers/csv_values.h"
#include "readers/csv_width.h"
#include "readers/flag_scope.h"

typedef struct csv_reader {
    reader base;
    csv_values *values; /* It is NULL if the file has no header that can be used. */
    batch rows;
    uint64_t blank_count;
    bool has_failed;
    bool has_only_text; /* Each cell fills a text column. */
    bool has_warned_of_spaces, has_warned_of_cr;
    csv_width width;
    csv_backslashes backslashes;
    buffer refused_preamble, refused_row; /* These have the cells that the path fills. */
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

/* Passes over the next row, if the window holds all of it. */
static bool split_in_window(csv_reader *self)
{
    input *in = self->base.in;
    if (in->at == in->end || !csv_row_split(&self->row, in, after_bom(in))) {
        return false;
    }
    self->base.row = self->row.text;
    self->base.line = in->line;
    input_seek(in, (input_position){self->row.next, in->line + self->row.line_count});
    return true;
}

static bool split_next(csv_reader *self)
{
    input *in = self->base.in;
    while (!split_in_window(self)) {
        if (!input_more(in)) {
            if (in->at < in->end) {
                input_fail(in, EXIT_BAD_INPUT,
                           "a quote in this row is never closed; if quotes are plain text in this "
                           "file, pass --no-quotes%s",
                           csv_escapes_hint(self->base.rules, span_between(in->at, in->end)));
            }
            return false;
        }
    }
    return true;
}

/* Drops the space after each separator where the header has them too. Returns whether it did. */
static bool drop_spaces(csv_reader *self)
{
    bool is_spaced = self->header.is_spaced && self->row.count == self->width.count &&
                     csv_row_is_spaced(&self->row);
    if (is_spaced) {
        csv_row_drop_spaces(&self->row);
    }
    return is_spaced;
}

/* In a database's text a blank line can be a row of empty strings, and a line of \. ends the data.
 */
static inline bool is_no_row(const csv_reader *self)
{
    const csv_row *row = &self->row;
    span first = row->cells[0].text;
    if (first.size > 0 && first.data[0] >= '0') { /* Most rows begin with a digit or a letter. */
        return false;
    }
    if (!csv_is_database_text(&row->dialect)) {
        return csv_row_is_blank(row);
    }
    return span_equals(row->text, span_of("\\.")) ||
           ((row->count != self->width.count || !self->has_only_text) && csv_row_is_blank(row));
}

/* MySQL writes a value's CR as it is, but it may also come from a file with other line ends. */
static inline bool needs_cr_warning(const csv_reader *self)
{
    span text = self->row.text;
    return self->row.dialect.has_escapes && !self->has_warned_of_cr && text.size > 0 &&
           text.data[text.size - 1] == '\r' && (text.size == 1 || text.data[text.size - 2] != '\\');
}

static bool next(reader *base)
{
    csv_reader *self = (csv_reader *)base;
    while (self->values != NULL && !self->has_failed && split_next(self)) {
        if (is_no_row(self)) {
            self->blank_count += csv_row_is_blank(&self->row);
            continue;
        }
        if (!csv_backslashes_check(&self->backslashes, base, &self->row)) {
            return false;
        }
        if (drop_spaces(self) && !self->has_warned_of_spaces) {
            print_note_at(base->in->name, base->line,
                          "as in the header, one space after each separator is dropped");
            self->has_warned_of_spaces = true;
        }
        if (needs_cr_warning(self)) {
            print_note_at(base->in->name, base->line,
                          "most rows end in LF alone, so this row's CR is part of its last cell");
            self->has_warned_of_cr = true;
        }
        return true;
    }
    return false;
}

static srload_status refuse_malformed(reader *base, const csv_row *row)
{
    if (row->problem != NULL) {
        return reader_refuse_as(base, "malformed_row", NULL, "%s", row->problem);
    }
    return reader_refuse_as(base, "malformed_row", NULL,
                            "text follows a closing quote, in a row that ends on line %" PRIu64
                            "; double the quotes within a cell, or pass --no-quotes%s",
                            base->line + row->line_count - 1,
                            csv_escapes_hint(base->rules, row->text));
}

static inline srload_status check_shape(csv_reader *self)
{
    csv_row *row = &self->row;
    reader *base = &self->base;
    if (row->problem != NULL || row->has_stray_text) {
        return refuse_malformed(base, row);
    }
    if (row->count != self->width.count || self->width.ends_in_separator) {
        srload_status status = csv_width_fit(self->width, row, base);
        if (status != SRLOAD_OK) {
            return status;
        }
    }
    return csv_header_is_repeated(&self->header, row, base)
               ? reader_refuse_as(base, "malformed_row", NULL, "the row repeats the header")
               : SRLOAD_OK;
}

static srload_status append(reader *base)
{
    csv_reader *self = (csv_reader *)base;
    srload_status status = check_shape(self);
    status = status == SRLOAD_OK ? csv_values_append_row(self->values) : status;
    if (status == SRLOAD_ERR_ROW && self->header.path.count > 0) {
        base->preamble = csv_path_preamble(&self->header, &self->row, &self->refused_preamble);
        base->row = csv_path_row(&self->header, &self->row, base, &self->refused_row);
    }
    return status;
}

/* Adds the next row to the batch, unless it is to be counted, warned of or refused. */
static bool gather_row(csv_reader *self)
{
    if (!batch_start_row(&self->rows) || !split_in_window(self) || is_no_row(self) ||
        needs_cr_warning(self) ||
        csv_backslashes_matter(&self->backslashes, self->base.in, &self->row) ||
        (drop_spaces(self) && !self->has_warned_of_spaces) || check_shape(self) != SRLOAD_OK ||
        !csv_values_store_row(self->values, self->rows.count)) {
        return false;
    }
    batch_add_row(&self->rows);
    return true;
}

static srload_status append_batch(reader *base, size_t *taken, srload_error **error)
{
    csv_reader *self = (csv_reader *)base;
    while (gather_row(self)) {
    }
    srload_status status =
        self->rows.count > 0 ? csv_values_append_batch(self->values, self->rows.count, taken, error)
                             : SRLOAD_OK;
    batch_end(&self->rows, *taken);
    return status;
}

static void close_reader(reader *base)
{
    csv_reader *self = (csv_reader *)base;
    if (self->blank_count > 0) {
        print_note("%s: blank rows skipped: %" PRIu64, base->in->name, self->blank_count);
    }
    if (self->values != NULL) {
        csv_values_free(self->values);
    }
    batch_clear(&self->rows);
    csv_row_clear(&self->row);
    path_columns_clear(&self->header.path);
    free(self->refused_preamble.data);
    free(self->refused_row.data);
    free(self->header.lines);
    free(self);
}

static bool has_only_text(const csv_header *header, const srload_sink *sink)
{
    for (size_t i = 0; i < header->count; i++) {
        srload_kind kind = srload_sink_column_kind(sink, header->targets[i]);
        cell_column column = cell_column_of(kind);
        if (kind != 0 && !cell_is_verbatim(&column)) {
            return false;
        }
    }
    return true;
}

reader *csv_reader_open(reader base)
{
    csv_reader *self = check_alloc(calloc(1, sizeof *self));
    self->base = base;
    self->base.next = next;
    self->base.append = append;
    self->base.close = close_reader;

    note_unused_flags(&base, FORMAT_CSV);
    if (csv_header_read(&self->header, &self->row, &base)) {
        self->base.preamble = span_of(self->header.lines);
        self->base.append_batch = append_batch;
        self->values = csv_values_new(&self->base, &self->header, &self->row);
        batch_init(&self->rows, base.in, csv_values_capacity(self->values));
        self->has_only_text = has_only_text(&self->header, base.sink);
        self->width = csv_width_of(self->header.count, &self->row, &base);
        self->has_failed = !csv_backslashes_start(&self->backslashes, &base, &self->row);
    }
    return &self->base;
}
