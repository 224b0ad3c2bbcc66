/*
 * The text between two changes is copied in one piece, and a value without a change is not copied
 * at all. Each rewrite_ function returns false once there is a problem.
 */
#include "readers/json_values.h"

#include "readers/cell_epoch.h"
#include "readers/cell_guess.h"
#include "readers/json_split.h"

void json_rewriter_clear(json_rewriter *self)
{
    free(self->out.data);
    free(self->name.data);
    free(self->text.data);
}

/* Leaves a piece of the value out. The caller then adds what takes its place. */
static buffer *cut(json_rewriter *self, span piece)
{
    buffer_put(&self->out, span_between(self->copied, piece.data));
    self->copied = piece.data + piece.size;
    self->is_changed = true;
    return &self->out;
}

static bool refuse(json_rewriter *self, span culprit, const char *cause, const char *problem)
{
    self->culprit = culprit;
    self->cause = cause;
    self->problem = problem;
    return false;
}

/* ---- Scalars -------------------------------------------------------------------------------- */

static bool is_non_finite(span value)
{
    char first = value.data[value.data[0] == '-'];
    return first == 'N' || first == 'I';
}

static bool is_named_null(const cell_rules *rules, span text, bool is_quoted)
{
    for (size_t i = 0; i < rules->null_count; i++) {
        if (rules->nulls[i].is_quoted == is_quoted && span_equals(text, rules->nulls[i].text)) {
            return true;
        }
    }
    return false;
}

static bool is_text(const value_type *type)
{
    return cell_is_verbatim(&type->cell);
}

/* JSON gives a date or a number no choice about its quotes, so they count only for text. */
static bool is_null_string(json_rewriter *self, const value_type *type, span string, span text)
{
    text = is_text(type) ? text : span_trim(text);
    if (is_named_null(self->cells, text, true)) {
        return true;
    }
    bool is_named = is_named_null(self->cells, text, false);
    if (is_named && is_text(type)) {
        self->null_read_as_text = string;
    }
    return is_named && !is_text(type);
}

static bool rewrite_cell(json_rewriter *self, value_type *type, span string, span text)
{
    srload_value value;
    const char *problem =
        cell_read(&(cell){text, .is_quoted = true}, &type->cell, self->cells, &value);
    if (problem != NULL) {
        return refuse(self, string, cell_cause(&type->cell), problem);
    }
    if (value.kind == SRLOAD_KIND_NULL || value.kind == SRLOAD_KIND_ABSENT) {
        buffer_put(cut(self, string), span_of("null"));
    } else if (!span_equals((span){value.as.ptr, value.size}, text)) {
        json_put_string(cut(self, string), (span){value.as.ptr, value.size});
    }
    return true;
}

static bool has_cell_rules(const value_type *type)
{
    return !is_text(type) && type->kind != SRLOAD_KIND_JSON;
}

static bool rewrite_string(json_rewriter *self, value_type *type, span string)
{
    bool has_nulls = self->cells->null_count > 0;
    if (is_text(type) && !has_nulls) {
        return true;
    }
    span text = json_text_of(string, &self->text);
    if ((has_nulls && is_null_string(self, type, string, text)) ||
        (text.size == 0 && !is_text(type))) {
        buffer_put(cut(self, string), span_of("null"));
        return true;
    }
    return !has_cell_rules(type) || rewrite_cell(self, type, string, text);
}

/* A JSON number has a point whatever --decimal-mark says, and is never a date without dashes. */
static bool rewrite_count(json_rewriter *self, value_type *type, span number)
{
    char decimal_mark = self->cells->decimal_mark;
    self->cells->decimal_mark = '.';
    span text = number;
    const char *problem = normalize_epoch(&text, type->cell.buffer, self->cells);
    self->cells->decimal_mark = decimal_mark;
    if (problem != NULL) {
        return refuse(self, number, "invalid_date", problem);
    }
    json_put_string(cut(self, number), text);
    return true;
}

static bool refuse_non_finite(json_rewriter *self, span number)
{
    return refuse(self, number, "not_representable",
                  "suits only a FLOAT or DOUBLE; if it stands for NULL, name it with --null");
}

static bool rewrite_number(json_rewriter *self, value_type *type, span number)
{
    if (is_named_null(self->cells, number, false)) {
        buffer_put(cut(self, number), span_of("null"));
    } else if (is_non_finite(number)) {
        if (type->kind != SRLOAD_KIND_DOUBLE) {
            return refuse_non_finite(self, number);
        }
        json_put_string(cut(self, number), number);
    } else if (type->cell.kind == COLUMN_TIME) {
        return rewrite_count(self, type, number);
    }
    return true;
}

/* ---- Arrays and objects --------------------------------------------------------------------- */

/* Rewrites JSON whose parts have no types. It stays as it is, but JSON itself has no NaN. */
static bool rewrite_document(json_rewriter *self, span value, bool is_dropped)
{
    span key, part;
    if (value.data[0] == '{' || value.data[0] == '[') {
        bool is_array = value.data[0] == '[';
        if (memchr(value.data, 'N', value.size) == NULL &&
            memchr(value.data, 'I', value.size) == NULL) {
            return true;
        }
        while (is_array ? json_next_element(&value, &part)
                        : json_next_member(&value, &key, &part)) {
            if (!rewrite_document(self, part, is_dropped)) {
                return false;
            }
        }
    } else if (is_non_finite(value) && is_named_null(self->cells, value, false)) {
        buffer_put(cut(self, value), span_of("null"));
    } else if (is_non_finite(value)) {
        if (!is_dropped) {
            return refuse_non_finite(self, value);
        }
        json_put_string(cut(self, value), value);
    }
    return true;
}

static bool rewrite(json_rewriter *self, value_type *type, span value);

static bool rewrite_array(json_rewriter *self, value_type *type, span rest)
{
    span element;
    while (json_next_element(&rest, &element) && rewrite(self, &type->parts[0], element)) {
    }
    return self->problem == NULL;
}

/* A key must stay a string, so it is never read as NULL. */
static bool rewrite_key(json_rewriter *self, value_type *type, span key)
{
    span text = json_text_of(key, &self->text);
    return !has_cell_rules(type) || is_null_string(self, type, key, text) ||
           span_trim(text).size == 0 || rewrite_cell(self, type, key, text);
}

static bool rewrite_map(json_rewriter *self, value_type *type, span rest)
{
    span key, value;
    while (json_next_member(&rest, &key, &value) && rewrite_key(self, &type->parts[0], key) &&
           rewrite(self, &type->parts[1], value)) {
    }
    return self->problem == NULL;
}

static bool rewrite_struct(json_rewriter *self, value_type *type, span rest)
{
    size_t index = 0;
    for (span key, value; self->problem == NULL && json_next_member(&rest, &key, &value);) {
        value_type *field = value_type_field(type, json_text_of(key, &self->name), index++);
        if (field != NULL) {
            rewrite(self, field, value);
        }
    }
    return self->problem == NULL;
}

static bool rewrite(json_rewriter *self, value_type *type, span value)
{
    char first = value.data[0];
    if (first == '[' && type->shape == SHAPE_ARRAY) {
        return rewrite_array(self, type, value);
    }
    if (first == '{' && type->shape == SHAPE_MAP) {
        return rewrite_map(self, type, value);
    }
    if (first == '{' && type->shape == SHAPE_STRUCT) {
        return rewrite_struct(self, type, value);
    }
    if (first == '[' || first == '{' ||
        (type->kind == SRLOAD_KIND_JSON && type->shape == SHAPE_SCALAR)) {
        return rewrite_document(self, value, false);
    }
    if (first == '"') {
        return rewrite_string(self, type, value);
    }
    return first >= 'a' || rewrite_number(self, type, value); /* The others are JSON's words. */
}

/* ---- Values whose type is being inferred ---------------------------------------------------- */

/* A number or a date is short, and has a digit early on, as "September 2, 2024" does. */
static bool may_be_respelt(span text, const cell_rules *rules)
{
    text = span_trim(text);
    size_t i = 0;
    while (i < text.size && i <= strlen("September ") && !is_digit(text.data[i])) {
        i++;
    }
    return i < text.size && is_digit(text.data[i]) && !is_iso_date(text) &&
           (text.size < CELL_BUFFER_BYTES || rules->decimal_mark == ',');
}

static void guess_string(json_rewriter *self, span name, span string)
{
    span text = json_text_of(string, &self->text);
    cell_column column = {.kind = COLUMN_GUESSED, .name = name};
    srload_value value = srload_null();
    if (may_be_respelt(text, self->cells)) {
        cell_guess(&(cell){text, .is_quoted = true}, &column, self->cells, &value);
    }
    if (is_named_null(self->cells, text, true) || is_named_null(self->cells, text, false)) {
        buffer_put(cut(self, string), span_of("null"));
    } else if (value.as.ptr == column.buffer) {
        json_put_string(cut(self, string), (span){value.as.ptr, value.size});
    } else if (column.kind == COLUMN_TEXT && self->cells->decimal_mark == ',') {
        /* Under this flag "12.50" is no amount, and a space keeps the library from seeing one. */
        buffer_put(cut(self, (span){string.data + 1, 0}), span_of(" "));
    }
}

/* The library takes Python's NaN as it stands when it infers. */
static void guess(json_rewriter *self, span name, span value)
{
    span key, part;
    if (value.data[0] == '"') {
        guess_string(self, name, value);
    } else if (value.data[0] == '[') {
        while (json_next_element(&value, &part)) {
            guess(self, name, part);
        }
    } else if (value.data[0] == '{') {
        while (json_next_member(&value, &key, &part)) {
            guess(self, span_of(""), part); /* No member makes a document text. */
        }
    } else if (is_named_null(self->cells, value, false)) {
        buffer_put(cut(self, value), span_of("null"));
    }
}

/* ---- Rows ----------------------------------------------------------------------------------- */

static bool asks_for_default(json_rewriter *self, const value_type *column, span value)
{
    return self->cells->empty == EMPTY_IS_DEFAULT && value.data[0] == '"' &&
           (has_cell_rules(column) || column->shape != SHAPE_SCALAR) &&
           span_trim(json_text_of(value, &self->text)).size == 0;
}

/* Leaves a member out, with the comma after it or, if it is the last, the one before. */
static void drop_member(json_rewriter *self, span key, span rest)
{
    const char *end = rest.data + rest.size, *next = skip_space(rest.data, end);
    span later = rest;
    if (next < end && *next == '}') {
        buffer *out = cut(self, span_between(key.data, next));
        while (is_space(out->data[out->size - 1]) || out->data[out->size - 1] == ',') {
            out->size--;
        }
    } else if (json_next_member(&later, &(span){0}, &(span){0}) && *next == ',') {
        cut(self, span_between(key.data, next + 1));
    }
}

static bool rewrite_members(json_rewriter *self, value_type *table, span rest)
{
    if (rest.data[0] != '{') {
        return true;
    }
    size_t index = 0;
    for (span key, value; self->problem == NULL && json_next_member(&rest, &key, &value);) {
        span given = json_text_of(key, &self->name);
        span name = self->rules->rename_count > 0 ? renamed(self->rules, given) : given;
        value_type *column = value_type_field(table, name, index);
        if (column != NULL && asks_for_default(self, column, value)) {
            drop_member(self, key, rest);
            continue;
        }
        if (name.data != given.data) {
            json_put_string(cut(self, key), name);
        }
        if (self->rules->infers) {
            guess(self, name, value);
        } else if (column != NULL) {
            self->column = column->name;
            index = (size_t)(column - table->parts) + 1;
            rewrite(self, column, value);
        } else {
            self->column = (span){key.data + 1, key.size - 2};
            rewrite_document(self, value, self->rules->ignores_unknown_names);
        }
    }
    return self->problem == NULL;
}

static bool run(json_rewriter *self, bool (*walk)(json_rewriter *, value_type *, span),
                value_type *type, span value)
{
    size_t start = self->out.size;
    self->problem = NULL;
    self->null_read_as_text.size = 0;
    self->copied = value.data;
    self->is_changed = false;
    if (!walk(self, type, value) || !self->is_changed) {
        self->out.size = start;
        return false;
    }
    buffer_put(&self->out, span_between(self->copied, value.data + value.size));
    return true;
}

bool json_rewrite_row(json_rewriter *self, value_type *table, span row)
{
    return run(self, rewrite_members, table, row);
}

bool json_rewrite_value(json_rewriter *self, value_type *type, span value)
{
    return run(self, rewrite, type, value);
}

bool json_flags_change_valid_rows(const reading_rules *rules)
{
    return rules->infers || rules->rename_count > 0 || rules->cells.null_count > 0 ||
           rules->cells.decimal_mark == ',';
}
