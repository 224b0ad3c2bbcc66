#include "readers/csv_field.h"

#include <stdlib.h>

#include "cli/message.h"
#include "readers/cell_guess.h"
#include "readers/csv_bytea.h"

static const char *read_bytes(csv_field *self, span text, srload_value *out)
{
    if (self->may_be_escaped && bytea_is_escaped(text)) {
        return "is a bytea in PostgreSQL's text; pass --backslash-escapes";
    }
    if (self->long_text_capacity < text.size) {
        free(self->long_text);
        self->long_text = check_alloc(malloc(self->long_text_capacity = 2 * text.size));
    }
    const char *end = bytea_decode(text, self->long_text);
    if (end != NULL) {
        *out = srload_bytes(self->long_text, (size_t)(end - self->long_text));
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
    return self->column.kind == COLUMN_BYTES ? read_bytes(self, text, out) : NULL;
}

void csv_field_clear(csv_field *self)
{
    free(self->long_text);
}
