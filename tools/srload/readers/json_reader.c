/*
 * Reads a file of JSON objects. A row that is read alone is found by json_layout.c and rewritten by
 * json_values.c. A batch only guesses where its rows end, and rewrites them only if the row before
 * it needed that, so clean rows go to the library unread. Where either guess is wrong, the library
 * refuses the row, which is then read alone.
 */
#include "cli/notes.h"
#include "readers/batch.h"
#include "readers/flag_scope.h"
#include "readers/json_guess.h"
#include "readers/json_path.h"
#include "readers/json_split.h"
#include "readers/json_values.h"

enum {
    BATCH_ROWS_MAX = 1 << 14,
    GUESS_SLACK_BYTES = 8 << 10,
    REWRITTEN_MAX_BYTES = 2 * INPUT_READ_MAX_BYTES,
};

typedef struct json_reader {
    reader base;
    json_place place;
    span row;      /* Unlike the base's, it never has the members that the path fills. */
    bool is_valid; /* The current row is one JSON value. */
    cell_rules cells;
    value_type table;
    json_rewriter rewriter;
    json_path path;
    bool has_warned_of_null;

    /* These say how the next batch reads its rows. */
    bool is_by_line, rewrites;
    batch rows;
    const char *objects[BATCH_ROWS_MAX]; /* It is NULL for a row that the rewriter holds. */
    size_t sizes[BATCH_ROWS_MAX];
    json_place places[BATCH_ROWS_MAX + 1];
} json_reader;

/* ---- A row alone ---------------------------------------------------------------------------- */

static srload_status refuse_value(json_reader *self)
{
    const json_rewriter *from = &self->rewriter;
    char *column = check_alloc(strndup(from->column.data, from->column.size));
    srload_status status =
        reader_refuse_as(&self->base, from->cause, column, "column `%s`: %.*s %s", column,
                         EXCERPT(from->culprit), from->problem);
    free(column);
    return status;
}

/* Adds what the user can do about a string that the library refused. */
static void add_hint(json_reader *self)
{
    reader *base = &self->base;
    const value_type *column = value_type_field(&self->table, span_of(base->column), 0);
    span rest = base->row, key, value;
    while (column != NULL && json_next_member(&rest, &key, &value)) {
        span name = renamed(base->rules, json_text_of(key, &self->rewriter.name));
        if (value.data[0] == '"' && span_equals_any_case(name, column->name.data)) {
            cell given = {.text = json_text_of(value, &self->rewriter.text)};
            size_t size = strlen(base->reason);
            *stpncpy(base->reason + size, cell_hint(&given, &column->cell, &self->cells),
                     sizeof base->reason - size - 1) = '\0';
        }
    }
}

static bool needs_null_warning(const json_reader *self)
{
    return self->rewriter.null_read_as_text.size > 0 && !self->has_warned_of_null;
}

/* An append would stop at a NaN, so the reason comes from the call that knows NaN if it has one. */
static srload_status refuse_broken_row(reader *self)
{
    srload_error *error = NULL;
    size_t stop;
    if (srload_json_measure(self->row.data, self->row.size, &stop, &error) == SRLOAD_OK) {
        return reader_refuse_as(self, "invalid_json", NULL,
                                "invalid JSON: more text follows the value on its line");
    }
    bool is_ascii = stop == self->row.size || (self->row.data[stop] & 0x80) == 0;
    srload_status status = reader_refuse_as(
        self, srload_error_cause(error), NULL, "%s%s", srload_error_message(error),
        is_ascii ? "" : "; if the file is not in UTF-8, name its encoding with --encoding");
    srload_error_free(error);
    return status;
}

static srload_status append_row(json_reader *self)
{
    reader *base = &self->base;
    if (!self->is_valid) {
        return refuse_broken_row(base);
    }
    json_rewriter *rewriter = &self->rewriter;
    rewriter->out.size = 0;
    bool is_rewritten = json_rewrite_row(rewriter, &self->table, base->row);
    if (rewriter->problem != NULL) {
        return refuse_value(self);
    }
    if (needs_null_warning(self)) {
        print_note_at(base->in->name, base->line,
                      "this string is read as text, unless you pass --null '%.*s'",
                      EXCERPT(rewriter->null_read_as_text));
        self->has_warned_of_null = true;
    }
    self->rewrites = is_rewritten || json_flags_change_valid_rows(base->rules);
    span object = is_rewritten ? (span){rewriter->out.data, rewriter->out.size} : base->row;
    json_path_complete(&self->path, &object.data, &object.size, 1);
    srload_error *error = NULL;
    srload_status status = reader_report(
        base, srload_sink_append_json(base->sink, object.data, object.size, &error), &error);
    if (status == SRLOAD_ERR_ROW) {
        add_hint(self);
    }
    return status;
}

static srload_status append_object(reader *base)
{
    json_reader *self = (json_reader *)base;
    base->row = self->row;
    srload_status status = append_row(self);
    if (status == SRLOAD_ERR_ROW) {
        base->row = json_path_complete_refused(&self->path, self->row);
    }
    return status;
}

/* ---- The rows of a batch -------------------------------------------------------------------- */

/* A brace in a string may send the guess far astray, so it stops at a size like the last row's. */
static bool guess_row(json_reader *self, json_guess *row)
{
    input *in = self->base.in;
    size_t size_max = GUESS_SLACK_BYTES + 4 * self->base.row.size;
    return self->is_by_line ? json_guess_line(in, row)
                            : json_guess_object(in, &self->place, size_max, row);
}

/* Adds the next row to the batch, unless it needs more text or a message. */
static bool gather_row(json_reader *self)
{
    json_rewriter *rewriter = &self->rewriter;
    size_t index = self->rows.count, start = rewriter->out.size;
    self->places[index] = self->place;
    json_guess row;
    if (!batch_start_row(&self->rows) || start > REWRITTEN_MAX_BYTES || !guess_row(self, &row)) {
        return false;
    }
    if (self->rewrites || (row.has_doubtful_point && self->table.has_integer)) {
        if (json_rewrite_row(rewriter, &self->table, row.text)) {
            row.text = (span){NULL, rewriter->out.size - start};
        }
        if (rewriter->problem != NULL || needs_null_warning(self)) {
            return false;
        }
    }
    self->objects[index] = row.text.data;
    self->sizes[index] = row.text.size;
    batch_set_line(&self->rows, row.line);
    batch_add_row(&self->rows);
    return true;
}

static srload_status append_batch(reader *base, size_t *taken, srload_error **error)
{
    json_reader *self = (json_reader *)base;
    buffer *rewritten = &self->rewriter.out;
    rewritten->size = 0;
    while (gather_row(self)) {
    }
    /* The rewritten rows have only now stopped moving. */
    for (size_t i = 0, offset = 0; i < self->rows.count && offset < rewritten->size; i++) {
        if (self->objects[i] == NULL) {
            self->objects[i] = rewritten->data + offset;
            offset += self->sizes[i];
        }
    }
    json_path_complete(&self->path, self->objects, self->sizes, self->rows.count);
    srload_status status = srload_sink_append_json_rows(base->sink, self->objects, self->sizes,
                                                        self->rows.count, taken, error);
    self->place = self->places[*taken];
    batch_end(&self->rows, *taken);
    return status;
}

/* ---- The reader ----------------------------------------------------------------------------- */

/* The first row tells whether the file holds dead letters. */
static void choose_format(reader *self)
{
    file_format format = self->rules->format;
    if (format == FORMAT_BY_CONTENT) {
        format = is_dead_letter(self->row) ? FORMAT_DEAD_LETTERS : FORMAT_JSON;
    }
    self->append = format == FORMAT_JSON ? append_object : append_dead_letter;
    self->append_batch = format == FORMAT_JSON ? append_batch : NULL;
    note_unused_flags(self, format);
}

static bool next(reader *base)
{
    json_reader *self = (json_reader *)base;
    input *in = base->in;
    json_row row;
    if (!json_find_row(in, &self->place, &row)) {
        return false;
    }
    self->is_valid = row.is_valid;
    self->is_by_line = self->place == JSON_AFTER_ROW && row.line != base->line &&
                       row.line == in->line && is_line_end(in->at[strspn(in->at, " \t")]);
    base->row = self->row = row.text;
    base->line = row.line;
    if (base->append == NULL) {
        choose_format(base);
        return base->append != append_object || json_path_open(&self->path, base, &self->table);
    }
    return true;
}

static void close_reader(reader *base)
{
    json_reader *self = (json_reader *)base;
    json_rewriter_clear(&self->rewriter);
    json_path_clear(&self->path);
    value_type_clear(&self->table);
    batch_clear(&self->rows);
    free(self);
}

reader *json_reader_open(reader base)
{
    json_reader *self = check_alloc(calloc(1, sizeof *self));
    self->base = base;
    self->base.ignores_line_ends = true;
    self->base.next = next;
    self->base.close = close_reader;
    self->cells = base.rules->cells;
    self->table = value_type_of_table(base.sink);
    self->rewriter = (json_rewriter){.rules = base.rules, .cells = &self->cells};
    batch_init(&self->rows, base.in, BATCH_ROWS_MAX);
    return &self->base;
}
