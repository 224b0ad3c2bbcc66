/*
 * Rewrites JSON as people write it into JSON that the library reads. A string for a number, a date
 * or a boolean goes through cell_read(), as a CSV cell does, at any depth of a nested column.
 */
#ifndef READERS_JSON_VALUES_H
#define READERS_JSON_VALUES_H

#include "cli/buffer.h"
#include "readers/reader.h"
#include "readers/value_type.h"

typedef struct json_rewriter {
    const reading_rules *rules;
    cell_rules *cells;
    buffer out; /* Each rewritten value is added here, until the owner empties it. */

    /* These describe the last value. */
    const char *problem;    /* It is the rest of a sentence that begins with `culprit`. */
    span culprit;           /* This part of the value is at fault, as it is spelt. */
    const char *cause;      /* This is the problem's word for reader_refuse_as(). */
    span column;            /* In a row, the culprit is under this name. */
    span null_read_as_text; /* --null names this string, but lacks the quotes that text needs. */

    const char *copied; /* The value's text before this is dealt with. */
    bool is_changed;
    buffer name, text;
} json_rewriter;

/* The rewriter starts zeroed, but for its first two members. */
void json_rewriter_clear(json_rewriter *self);

/*
 * These add a row, or a value of a nested column, to `out` if anything in it must change, and
 * return whether they did. They add nothing where they set `problem`. Malformed text stays
 * malformed, for the library to refuse.
 */
bool json_rewrite_row(json_rewriter *self, value_type *table, span row);
bool json_rewrite_value(json_rewriter *self, value_type *type, span value);

/*
 * Whether the flags can change what the library would take as it stands. If not, only a row that
 * the library refuses needs rewriting, or one that has a doubtful point.
 */
bool json_flags_change_valid_rows(const reading_rules *rules);

#endif
