#include "readers/csv_path.h"

#include "cli/notes.h"

static void put_separator(buffer *out, const csv_header *header, const csv_dialect *dialect)
{
    buffer_put(out, dialect->separator);
    buffer_put(out, span_of(header->is_spaced ? " " : ""));
}

static bool needs_quotes(span text, const csv_dialect *dialect)
{
    return text.size == 0 || span_has(text, '"') || span_has(text, '\n') || span_has(text, '\r') ||
           span_has(text, dialect->separator.data[0]);
}

static void put_cell(buffer *out, span text, const csv_dialect *dialect)
{
    bool is_quoted = dialect->quoting != QUOTING_NONE && dialect->quoting != QUOTING_UNKNOWN &&
                     needs_quotes(text, dialect);
    bool has_escapes = dialect->has_escapes && dialect->quoting != QUOTING_RFC &&
                       (is_quoted || dialect->quoting != QUOTING_SPARK);
    buffer_put(out, span_of(is_quoted ? "\"" : ""));
    for (const char *at = text.data; at < text.data + text.size; at++) {
        bool ends_cell = is_line_end(*at) || *at == dialect->separator.data[0];
        if (has_escapes && (*at == '\\' || *at == '"' || (ends_cell && !is_quoted))) {
            buffer_put(out, span_of("\\"));
        } else if (is_quoted && *at == '"') {
            buffer_put(out, span_of("\""));
        }
        buffer_put(out, (span){at, 1});
    }
    buffer_put(out, span_of(is_quoted ? "\"" : ""));
}

static void put_null(buffer *out, const path_column *column, const csv_dialect *dialect,
                     const reader *base)
{
    const cell_rules *rules = &base->rules->cells;
    if (rules->null_count > 0) {
        span quote = span_of(rules->nulls[0].is_quoted ? "\"" : "");
        buffer_put(out, quote);
        buffer_put(out, rules->nulls[0].text);
        buffer_put(out, quote);
    } else if (csv_is_database_text(dialect) || dialect->quoting == QUOTING_MYSQL) {
        buffer_put(out, span_of("\\N"));
    } else if (rules->empty == EMPTY_IS_TEXT || rules->empty == EMPTY_IS_DEFAULT) {
        print_note_at(base->in->name, base->line,
                      "among the rejects, the path's NULL for `%s` is an empty cell, which --empty "
                      "reads otherwise; --null gives NULL a spelling",
                      column->name);
    }
}

span csv_path_preamble(const csv_header *header, const csv_row *row, buffer *out)
{
    out->size = 0;
    buffer_put(out, span_between(header->lines, header->text.data));
    for (size_t i = 0; i < header->path.count && header->known_count > 0; i++) {
        put_cell(out, span_of(header->path.items[i].name), &row->dialect);
        put_separator(out, header, &row->dialect);
    }
    buffer_put(out, span_of(header->text.data));
    return (span){out->data, out->size};
}

/* Returns where the cell at `at` ends. The row's own cells no longer say, once they are unescaped.
 */
static const char *cell_end(const char *at, const char *end, const csv_dialect *dialect)
{
    bool has_quotes = at < end && *at == '"' && dialect->quoting != QUOTING_NONE;
    for (bool is_within = false; at < end; at++) {
        size_t size = dialect->separator.size;
        if (!is_within && (size_t)(end - at) >= size &&
            span_equals((span){at, size}, dialect->separator)) {
            break;
        }
        is_within ^= has_quotes && *at == '"';
        at += *at == '\\' && at + 1 < end && dialect->has_escapes &&
              dialect->quoting != QUOTING_RFC && (is_within || dialect->quoting != QUOTING_SPARK);
    }
    return at;
}

/* Returns how many of a row's own cells come before the column's. */
static size_t place_of(const csv_header *header, const path_column *column)
{
    size_t place = 0;
    for (size_t i = 0; i < header->count && header->known_count == 0; i++) {
        place = header->targets[i] < column->target ? i + 1 : place;
    }
    return place;
}

span csv_path_row(const csv_header *header, const csv_row *row, const reader *base, buffer *out)
{
    const csv_dialect *dialect = &row->dialect;
    const char *at = row->text.data, *end = at + row->text.size;
    bool has_cells_left = true;
    out->size = 0;
    for (size_t i = 0, copied_count = 0; i < header->path.count; i++) {
        const path_column *column = &header->path.items[i];
        size_t place = place_of(header, column);
        for (; copied_count < place && (has_cells_left || base->rules->allows_short_rows);
             copied_count++) {
            const char *stop = cell_end(at, end, dialect);
            buffer_put(out, span_between(at, stop));
            buffer_put(out, dialect->separator);
            has_cells_left = stop < end;
            at = has_cells_left ? stop + dialect->separator.size : end;
        }
        if (column->spelt != NULL) {
            put_cell(out, span_of(column->spelt), dialect);
        } else {
            put_null(out, column, dialect, base);
        }
        put_separator(out, header, dialect);
    }
    buffer_put(out, span_between(at, end));
    return (span){out->data, out->size - (has_cells_left ? 0 : dialect->separator.size)};
}
