/* Reads the cells at one place in a file's rows, with the spellings that only CSV has. */
#ifndef READERS_CSV_FIELD_H
#define READERS_CSV_FIELD_H

#include "cli/buffer.h"
#include "readers/reader.h"
#include "readers/value_type.h"

typedef struct csv_field {
    size_t index; /* It is that of the cell's value, or one of the targets of csv_names.h. */
    cell_column column;
    value_type *nested_type; /* It is NULL unless the column is an ARRAY, a MAP or a STRUCT. */
    bool may_be_escaped;     /* No flag has said whether the file has backslash escapes. */
    bool is_database_text;   /* Only \N is NULL in the file, and --empty has not said otherwise. */
    binary_spelling binary;
    bool has_octal_bytes; /* A cell has shown that the column has bytea_output=escape. */
    bool has_hstores;     /* The file has shown that it spells a MAP as PostgreSQL does. */
    buffer long_text;     /* Holds a rewritten value that may not fit the column's buffer. */
} csv_field;

/* Does what cell_read() does. The value lasts until the field's next cell is read. */
const char *csv_field_read(csv_field *self, const cell *given, cell_rules *rules,
                           srload_value *out);

/* Whether this text of a file has an hstore's "a"=>"b", with its quotes doubled or not. */
bool csv_shows_hstore(span text);

/* Whether the value's text lies in the field, and not in the input's window. */
static inline bool csv_field_holds(const csv_field *self, srload_value value)
{
    return value.size > 0 &&
           (value.as.ptr == self->column.buffer || value.as.ptr == self->long_text.data);
}

void csv_field_clear(csv_field *self);

#endif
