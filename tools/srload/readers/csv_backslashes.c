#include "readers/csv_backslashes.h"

#include <ctype.h>

#include "cli/notes.h"

enum {
    SEARCH_AHEAD_BYTES = 16 << 10
};

/* Of two signs, the later in this list counts. */
typedef enum sign {
    SIGN_NONE,
    SIGN_MAYBE_ESCAPED, /* a\tb may be a path, or hold a tab. */
    SIGN_ESCAPED,       /* Each backslash is an escape, and one is doubled or ends the cell. */
    SIGN_ORDINARY       /* No export has such a backslash. */
} sign;

static bool begins_with_drive(span text)
{
    return text.size >= 3 && isalpha((unsigned char)text.data[0]) && text.data[1] == ':' &&
           text.data[2] == '\\' && (text.size == 3 || text.data[3] != '\\');
}

static sign sign_of_cell(span text, bool has_tabs)
{
    if (!span_has(text, '\\') || span_equals(text, span_of("\\N"))) {
        return SIGN_NONE;
    }
    /* JSON and arrays have escapes of their own. */
    if (!has_tabs && (text.data[0] == '{' || text.data[0] == '[' || text.data[0] == '"')) {
        return SIGN_NONE;
    }
    sign found = SIGN_MAYBE_ESCAPED;
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] != '\\') {
            continue;
        }
        if (++i == text.size || text.data[i] == '\\') {
            found = SIGN_ESCAPED;
        } else if (strchr("0bfnrtvZ.'\"\r\n", text.data[i]) == NULL) {
            return SIGN_ORDINARY;
        }
    }
    return !begins_with_drive(text) ? found : has_tabs ? SIGN_MAYBE_ESCAPED : SIGN_NONE;
}

static sign sign_of_row(const csv_row *row)
{
    sign found = SIGN_NONE;
    for (size_t i = 0; i < row->count && i < CSV_CELLS_MAX; i++) {
        sign each = sign_of_cell(row->cells[i].text, csv_has_tabs(&row->dialect));
        found = each > found ? each : found;
    }
    return found;
}

static void fail_as_export(input *in)
{
    input_fail(
        in, EXIT_BAD_INPUT,
        "this looks like the text that MySQL and PostgreSQL export; pass "
        "--backslash-escapes, or --no-backslash-escapes to load its backslashes as they are");
}

bool csv_backslashes_start(csv_backslashes *self, const reader *base, csv_row *row)
{
    input *in = base->in;
    self->is_watching = may_have_escapes(base->rules);
    self->has_export_shape = csv_has_tabs(&row->dialect) && base->rules->header_line == 0;
    self->clean_end = in->at;
    if (!self->is_watching || !self->has_export_shape) {
        return true;
    }
    /* Such an export has no quoting, and a quote in its text must not hide the rows after it. */
    const csv_dialect dialect = row->dialect;
    row->dialect.quoting = QUOTING_NONE;
    sign found = SIGN_NONE;
    for (const char *at = in->at; at < in->end && csv_row_split(row, in, at); at = row->next) {
        sign each = sign_of_row(row);
        found = each > found ? each : found;
    }
    row->dialect = dialect;
    self->is_watching = found != SIGN_ORDINARY;
    if (found == SIGN_ESCAPED) {
        fail_as_export(in);
    }
    return found != SIGN_ESCAPED;
}

bool csv_backslashes_check(csv_backslashes *self, const reader *base, const csv_row *row)
{
    self->clean_end = row->next;
    sign found = self->is_watching && span_has(row->text, '\\') ? sign_of_row(row) : SIGN_NONE;
    if (found == SIGN_ESCAPED && self->has_export_shape) {
        input_seek(base->in, (input_position){row->text.data, base->line});
        fail_as_export(base->in);
        return false;
    }
    if (found == SIGN_ORDINARY) {
        self->is_watching = false;
    } else if (found != SIGN_NONE && !self->has_warned) {
        print_note_at(base->in->name, base->line,
                      "a backslash is read as text, unless you pass --backslash-escapes");
        self->has_warned = true;
        self->is_watching = self->has_export_shape;
    }
    return true;
}

bool csv_backslashes_search(csv_backslashes *self, const input *in, const csv_row *row)
{
    const char *end =
        in->end - row->next > SEARCH_AHEAD_BYTES ? row->next + SEARCH_AHEAD_BYTES : in->end;
    const char *backslash = memchr(row->text.data, '\\', (size_t)(end - row->text.data));
    self->clean_end = backslash != NULL ? backslash : end;
    sign found = self->clean_end < row->next ? sign_of_row(row) : SIGN_NONE;
    return found != SIGN_NONE && (found != SIGN_MAYBE_ESCAPED || !self->has_warned);
}

const char *csv_escapes_hint(const reading_rules *rules, span text)
{
    return may_have_escapes(rules) && span_has(text, '\\')
               ? "; if its backslashes are escapes, pass --backslash-escapes"
               : "";
}
