/*
 * Reads Parquet through the module. A row's number stands for its line. Moving to a row only
 * counts, and rows are decoded when one is appended, so a run that starts late passes over whole
 * row groups.
 */
#include <stdlib.h>

#include "cli/command.h"
#include "cli/notes.h"
#include "readers/flag_scope.h"
#include "readers/parquet_columns.h"
#include "readers/parquet_module.h"

typedef struct parquet_reader {
    reader base;
    const parquet_calls *calls;
    parquet_file *file;
    parquet_columns columns;
    bool keeps_rejects; /* Only then is a refused row spelt out, since its text can be huge. */
    uint64_t row_count;
    double row_bytes; /* It is a row's share of the input, or 0 if the module reads a copy. */

    /* Each of these three is in use while it has a `release`. */
    struct ArrowArrayStream stream;
    struct ArrowSchema schema;
    struct ArrowArray batch;
    uint64_t batch_start, batch_end; /* The batch has the rows between these indexes. */
    size_t limit;                    /* One call passes at most so many rows. */
} parquet_reader;

static bool fail_to_read(parquet_reader *self, const char *reason)
{
    span rest = span_of(reason);
    span_skip_prefix(&rest, "IOError: "); /* A stream says so of every failure. */
    input_fail(self->base.in, EXIT_BAD_INPUT, "cannot read the Parquet data from this row on: %s",
               rest.data);
    return false;
}

static bool start_stream(parquet_reader *self, uint64_t index)
{
    self->batch_end = index;
    if (!self->calls->read(self->file, self->columns.items, self->columns.count, index,
                           &self->stream)) {
        return fail_to_read(self, self->calls->last_error());
    }
    return self->stream.get_schema(&self->stream, &self->schema) == 0 ||
           fail_to_read(self, self->stream.get_last_error(&self->stream));
}

/* Reads on until the batch has the row. The module fails rather than end before the last row. */
static bool reach_row(parquet_reader *self, uint64_t index)
{
    if (self->stream.release == NULL && !start_stream(self, index)) {
        return false;
    }
    while (index >= self->batch_end) {
        if (self->batch.release != NULL) {
            self->batch.release(&self->batch);
        }
        if (self->stream.get_next(&self->stream, &self->batch) != 0) {
            return fail_to_read(self, self->stream.get_last_error(&self->stream));
        }
        self->batch_start = self->batch_end;
        self->batch_end += (uint64_t)self->batch.length;
        if (self->row_bytes > 0) { /* The module's reads jump about, so they show no progress. */
            self->base.in->bytes.stored_offset =
                (uint64_t)(self->row_bytes * (double)self->batch_end);
        }
    }
    return true;
}

static srload_status append_rows(const parquet_reader *self, uint64_t index, size_t count,
                                 size_t *taken, srload_error **error)
{
    struct ArrowArray view = self->batch;
    view.offset += (int64_t)(index - self->batch_start);
    view.length = (int64_t)count;
    return srload_sink_append_arrow(self->base.sink, &self->schema, &view, taken, error);
}

static bool next(reader *base)
{
    input *in = base->in;
    if (in->bytes.error_code != EXIT_OK || in->line > ((parquet_reader *)base)->row_count) {
        return false;
    }
    base->row = span_of("");
    base->line = in->line++;
    return true;
}

static srload_status fail_as_input(reader *base)
{
    reader_refuse_as(base, "stream_failed", NULL, "%s", base->in->bytes.error_message);
    return SRLOAD_ERR_IO;
}

static srload_status append(reader *base)
{
    parquet_reader *self = (parquet_reader *)base;
    uint64_t index = base->line - 1;
    if (!reach_row(self, index)) {
        return fail_as_input(base);
    }
    size_t taken;
    srload_error *error = NULL;
    srload_status status = reader_report(base, append_rows(self, index, 1, &taken, &error), &error);
    if (status == SRLOAD_ERR_ROW && self->keeps_rejects) {
        const char *row =
            self->calls->row_as_json(self->file, (int64_t)(index - self->batch_start));
        if (row == NULL) {
            fail_to_read(self, self->calls->last_error());
            return fail_as_input(base);
        }
        base->row = span_of(row);
    }
    return status;
}

static srload_status append_batch(reader *base, size_t *taken, srload_error **error)
{
    parquet_reader *self = (parquet_reader *)base;
    uint64_t index = base->in->line - 1;
    size_t left = self->batch_end - index, count = left < self->limit ? left : self->limit;
    if (count == 0) {
        return SRLOAD_OK;
    }
    srload_status status = append_rows(self, index, count, taken, error);
    base->in->line += *taken;
    /* The sink encodes ahead, in vain after a refused row, so the limit falls as a batch's does. */
    self->limit = *taken < count ? *taken + 1 : self->limit + *taken;
    return status;
}

static void close_reader(reader *base)
{
    parquet_reader *self = (parquet_reader *)base;
    if (self->batch.release != NULL) {
        self->batch.release(&self->batch);
    }
    if (self->schema.release != NULL) {
        self->schema.release(&self->schema);
    }
    if (self->stream.release != NULL) {
        self->stream.release(&self->stream);
    }
    if (self->file != NULL) {
        self->calls->close(self->file);
    }
    parquet_columns_clear(&self->columns);
    free(self);
}

static void open_file(parquet_reader *self)
{
    input *in = self->base.in;
    self->calls = parquet_module_load(&in->bytes);
    int descriptor = self->calls != NULL ? input_seekable_file(in) : -1;
    if (descriptor < 0) {
        return;
    }
    const struct stat *given = &in->source->status;
    struct stat opened;
    bool is_original = fstat(descriptor, &opened) == 0 && opened.st_dev == given->st_dev &&
                       opened.st_ino == given->st_ino;
    self->file = self->calls->open(descriptor);
    if (self->file == NULL) {
        input_fail(in, EXIT_BAD_INPUT, "cannot read this Parquet file: %s",
                   self->calls->last_error());
        return;
    }
    self->row_count = self->calls->row_count(self->file);
    if (self->row_count > 0) {
        self->row_bytes = is_original ? (double)opened.st_size / (double)self->row_count : 0;
        parquet_columns_choose(&self->columns, self->calls, self->file, &self->base);
    }
}

reader *parquet_reader_open(reader base)
{
    parquet_reader *self = check_alloc(calloc(1, sizeof *self));
    self->base = base;
    self->base.next = next;
    self->base.append = append;
    self->base.append_batch = append_batch;
    self->base.close = close_reader;
    self->base.ignores_line_ends = true;
    self->limit = UINT32_MAX;
    self->keeps_rejects = flag_value(base.rules->call, "rejects") != NULL;
    note_unused_flags(&base, FORMAT_PARQUET);
    if (base.rules->format != FORMAT_BY_CONTENT && base.rules->format != FORMAT_PARQUET) {
        print_note("%s is read as Parquet, whatever --format says", base.in->name);
    }
    open_file(self);
    return &self->base;
}
