#include "readers/csv_field.h"

#include "readers/cell_guess.h"
#include "readers/csv_bytea.h"
#include "readers/nested_text.h"

static const char *read_bytes(csv_field *self, span text, srload_value *out)
{
    if (self->binary == BINARY_RAW || !span_has(text, '\\')) {
        return NULL;
    }
    if (self->may_be_escaped && self->binary == BINARY_UNKNOWN && bytea_is_escaped(text)) {
        return "is a bytea in PostgreSQL's text; pass --backslash-escapes";
    }
    char *start = buffer_room(&self->long_text, text.size);
    const char *end = bytea_decode(text, start, &self->has_octal_bytes);
    if (end == NULL) {
        return self->binary == BINARY_BYTEA ? "is not spelt as PostgreSQL writes a bytea" : NULL;
    }
    if (self->binary == BINARY_UNKNOWN && !self->has_octal_bytes && !bytea_is_hex(text)) {
        return "has a doubled backslash, which is a single one in PostgreSQL's bytea; pass "
               "--binary bytea or --binary raw";
    }
    *out = srload_bytes(start, (size_t)(end - start));
    return NULL;
}

bool csv_shows_hstore(span text)
{
    return memmem(text.data, text.size, "\"=>\"", 4) != NULL ||
           memmem(text.data, text.size, "\"=>NULL", 7) != NULL;
}

/* PostgreSQL writes an hstore without pairs as it writes an empty string, and NULL otherwise. */
static bool is_empty_hstore(const csv_field *self, const cell *given, const cell_rules *rules)
{
    return given->text.size == 0 && !given->is_null &&
           (given->is_quoted ? self->has_hstores : self->is_database_text) &&
           self->nested_type != NULL && self->nested_type->shape == SHAPE_MAP &&
           !cell_is_named_null(given, given->text, rules);
}

/* What is not understood here goes to the library as it stands, which says why it is no JSON. */
static const char *read_nested(csv_field *self, span text, cell_rules *rules, srload_value *out)
{
    value_type *type = self->nested_type;
    buffer *json = &self->long_text;
    if (is_postgres_nested(text, type)) {
        if (!postgres_nested_to_json(text, type, rules, json)) {
            return "fits the column's type neither as JSON nor as PostgreSQL spells it";
        }
        self->has_hstores |= type->shape == SHAPE_MAP;
    } else if (!starrocks_nested_to_json(text, type, json)) {
        return memmem(text.data, text.size, "{null:", 6) ||
                       memmem(text.data, text.size, ",null:", 6)
                   ? "has a NULL key, which a load cannot carry"
                   : NULL;
    }
    if (!span_equals(text, (span){json->data, json->size})) {
        *out = srload_text(json->data, json->size);
        self->column.kind = COLUMN_NESTED; /* Otherwise each such cell would end a batch. */
    }
    return NULL;
}

const char *csv_field_read(csv_field *self, const cell *given, cell_rules *rules, srload_value *out)
{
    if (self->column.kind == COLUMN_GUESSED) {
        return cell_guess(given, &self->column, rules, out);
    }
    if (is_empty_hstore(self, given, rules)) {
        *out = srload_text("{}", 2);
        return NULL;
    }
    const char *problem = cell_read(given, &self->column, rules, out);
    if (problem != NULL || out->kind != SRLOAD_KIND_TEXT || out->size == 0) {
        return problem;
    }
    span text = {out->as.ptr, out->size};
    self->long_text.size = 0;
    return self->column.kind == COLUMN_BYTES ? read_bytes(self, text, out)
           : self->nested_type != NULL       ? read_nested(self, text, rules, out)
                                             : NULL;
}

void csv_field_clear(csv_field *self)
{
    free(self->long_text.data);
}
