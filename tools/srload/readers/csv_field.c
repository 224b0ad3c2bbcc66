#include "readers/csv_field.h"

#include "readers/cell_guess.h"
#include "readers/csv_bytea.h"
#include "readers/nested_text.h"

static const char *read_bytes(csv_field *self, span text, srload_value *out)
{
    if (self->may_be_escaped && bytea_is_escaped(text)) {
        return "is a bytea in PostgreSQL's text; pass --backslash-escapes";
    }
    char *start = buffer_room(&self->long_text, text.size);
    const char *end = bytea_decode(text, start, &self->has_octal_bytes);
    if (end != NULL) {
        *out = srload_bytes(start, (size_t)(end - start));
    }
    return NULL;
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
