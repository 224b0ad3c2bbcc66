#include "drivers/hive/value.h"

#include "base/alloc.h"
#include "base/text/codec.h"
#include "base/text/text.h"
#include "format/cell_text.h"
#include "value/json_value.h"

enum {
    SCAN_MIN_BYTES = 16, /* Shorter text is quicker to check byte by byte. */
    DATE_BYTES = 10,     /* ISO 8601 has a T at this offset, where Hive has a space. */
};

static bool is_text(const srl_type *type)
{
    return type->kind == SRL_VARCHAR || type->kind == SRL_CHAR;
}

static bool is_real(const srl_type *type)
{
    return type->kind == SRL_FLOAT || type->kind == SRL_DOUBLE;
}

srl_span srl_hive_spell(const srl_hive_value_writer *writer, const srl_type *type, srl_cell *cell)
{
    if (type->kind == SRL_BOOLEAN) {
        return srl_span_of(cell->integer != 0 ? "true" : "false");
    }
    if (srl_cell_is_non_finite(cell)) {
        return srl_span_of(isnan(cell->real) ? "NaN" : cell->real > 0 ? "Infinity" : "-Infinity");
    }
    srl_span text = srl_cell_spell(cell);
    srl_buf *spelling = writer->spelling;
    if (type->kind == SRL_VARBINARY) {
        srl_buf_reset(spelling);
        srl_put_base64(spelling, text);
        writer->out->failed |= spelling->failed;
        return srl_buf_span(spelling);
    }
    if (type->kind == SRL_DATETIME) {
        memmove(cell->scratch, text.data, text.size);
        cell->scratch[DATE_BYTES] = ' ';
        text.data = cell->scratch;
    }
    return text;
}

/* Hive undoes escapes only in text, so a special byte in any other value is refused. */
static srload_status put_escaped(const srl_hive_value_writer *writer, const srl_type *type,
                                 char byte, srload_error **err)
{
    const srl_hive_serde *serde = writer->serde;
    bool is_break = byte == '\n' || byte == '\r';
    if (is_break && !serde->escapes_line_breaks) {
        return srl_refuse(err, "not_representable",
                          "a line break needs a table, and a sink, with escape.delim and "
                          "serialization.escape.crlf");
    }
    if (!is_text(type) || serde->escape == '\0') {
        return srl_refuse(err, "not_representable", "it holds the separator \"%s\"%s",
                          srl_excerpt_of((srl_span){&byte, 1}).text,
                          is_text(type) ? ", which needs a table, and a sink, with escape.delim"
                                        : ", which only text can escape");
    }
    srl_buf_put_char(writer->out, serde->escape);
    srl_buf_put(writer->out, !is_break ? &byte : byte == '\n' ? "n" : "r", 1);
    return SRLOAD_OK;
}

/* Counts the leading bytes of the text that need no escape at this level. */
static size_t count_plain_bytes(const srl_hive_serde *serde, srl_span text, int level)
{
    /* At level 0 only these and the line breaks are special, so a vector scan can skip ahead. */
    srl_stops stops = {serde->separators[0], serde->escape, .at_controls = true};
    size_t count = level == 0 && text.size >= SCAN_MIN_BYTES ? srl_scan(text, stops) : 0;
    while (count < text.size && serde->special_from[(uint8_t)text.data[count]] > level) {
        count++;
    }
    return count;
}

static srload_status put_scalar(const srl_hive_value_writer *writer, const srl_type *type,
                                srl_span text, int level, srload_error **err)
{
    for (;;) {
        size_t count = count_plain_bytes(writer->serde, text, level);
        srl_buf_put(writer->out, text.data, count);
        if (count == text.size) {
            return SRLOAD_OK;
        }
        SRL_TRY(put_escaped(writer, type, text.data[count], err));
        text = (srl_span){text.data + count + 1, text.size - count - 1};
    }
}

static srl_span written_since(const srl_buf *out, size_t start)
{
    return (srl_span){srl_buf_span(out).data + start, out->size - start};
}

static srload_status put_cell(const srl_hive_value_writer *writer, const srl_type *type,
                              srl_cell *cell, int level, srload_error **err);

/* Writes an element, a key or a field of a nested value. */
static srload_status put_part(const srl_hive_value_writer *writer, const srl_type *type,
                              const srl_json_token *token, int level, srload_error **err)
{
    if (token->kind == SRL_JSON_NULL) {
        return put_cell(writer, type, NULL, level, err);
    }
    srl_cell cell;
    cell.kind = SRL_CELL_TEXT;
    cell.text = token->text;
    if (srl_type_is_nested(type)) {
        return put_cell(writer, type, &cell, level, err);
    }

    /* JSON spells a checked part as Hive does, unless it is a boolean or a real in quotes. */
    bool is_quoted = token->kind == SRL_JSON_STRING;
    if (!writer->has_checked_parts || type->kind == SRL_BOOLEAN || (is_quoted && is_real(type))) {
        SRL_TRY(srl_json_cell(token, type, writer->rules, writer->strings, &cell, err));
    } else if (is_quoted) {
        srl_buf_reset(writer->strings);
        cell.text = srl_json_string(token, writer->strings);
    }
    return writer->strings->failed ? srl_fail_nomem(err)
                                   : put_cell(writer, type, &cell, level, err);
}

static srload_status put_array(const srl_hive_value_writer *writer, const srl_type *type,
                               srl_json_reader *items, int level, srload_error **err)
{
    srl_buf *out = writer->out;
    size_t start = out->size;
    size_t count = 0;
    for (srl_json_token item; srl_json_next(items, NULL, &item); count++) {
        srl_buf_put(out, &writer->serde->separators[level], count > 0);
        SRL_TRY(put_part(writer, &type->children[0], &item, level, err));
    }
    return count == 0 || out->size > start || out->failed
               ? SRLOAD_OK
               : srl_refuse(err, "not_representable",
                            "an array of one empty element would read back as an empty array");
}

/* Refuses a key that is in `seen`, because Hive would keep only the first of the two. */
static srload_status put_key(const srl_hive_value_writer *writer, const srl_type *type,
                             const srl_json_token *key, int level, srl_keymap *seen,
                             srload_error **err)
{
    size_t start = writer->out->size;
    size_t count = seen->count;
    SRL_TRY(put_part(writer, type, key, level, err));
    if (writer->has_checked_parts) {
        return SRLOAD_OK;
    }
    if (srl_keymap_add(seen, written_since(writer->out, start)) == NULL) {
        return srl_fail_nomem(err);
    }
    return seen->count > count ? SRLOAD_OK
                               : srl_refuse(err, "duplicate_field", "the key %s is there twice",
                                            srl_excerpt_of(key->text).text);
}

/* A map takes two levels: one between its entries, and the next between a key and its value. */
static srload_status put_map(const srl_hive_value_writer *writer, const srl_type *type,
                             srl_json_reader *entries, int level, srload_error **err)
{
    const char *separators = &writer->serde->separators[level];
    srl_keymap seen = {0};
    srload_status status = SRLOAD_OK;
    srl_json_token key;
    srl_json_token value;
    for (size_t i = 0; status == SRLOAD_OK && srl_json_next(entries, &key, &value); i++) {
        srl_buf_put(writer->out, &separators[0], i > 0);
        status = put_key(writer, &type->children[0], &key, level + 1, &seen, err);
        srl_buf_put_char(writer->out, separators[1]);
        if (status == SRLOAD_OK) {
            status = put_part(writer, &type->children[1], &value, level + 1, err);
        }
    }
    srl_keymap_free(&seen);
    return status;
}

/* Finds the last member of this name, or else gives a null. Returns the number of all members. */
static size_t find_member(srl_json_reader members, const char *name, srl_buf *scratch,
                          srl_json_token *found)
{
    *found = (srl_json_token){.kind = SRL_JSON_NULL};
    size_t count = 0;
    srl_buf_reset(scratch);
    for (srl_json_token key, value; srl_json_next(&members, &key, &value); count++) {
        scratch->size = 0;
        *found = srl_span_is_nocase(srl_json_string(&key, scratch), name) ? value : *found;
    }
    return count;
}

static srload_status put_struct(const srl_hive_value_writer *writer, const srl_type *type,
                                srl_json_reader *members, int level, srload_error **err)
{
    size_t member_count = 0;
    size_t found_count = 0;
    for (size_t i = 0; i < type->child_count; i++) {
        srl_json_token value;
        member_count = find_member(*members, type->children[i].field_name, writer->strings, &value);
        if (writer->strings->failed) {
            return srl_fail_nomem(err);
        }
        found_count += value.text.size > 0;
        srl_buf_put(writer->out, &writer->serde->separators[level], i > 0);
        SRL_TRY(put_part(writer, &type->children[i], &value, level, err));
    }
    return found_count >= member_count
               ? SRLOAD_OK
               : srl_refuse(err, "unknown_field", "a field is not the STRUCT's, or is there twice");
}

static srload_status put_nested(const srl_hive_value_writer *writer, const srl_type *type,
                                srl_span json, int level, srload_error **err)
{
    bool is_array = type->kind == SRL_ARRAY;
    srl_json_reader parts = srl_json_read(json);
    if (!srl_json_enter(&parts, is_array ? '[' : '{')) {
        return srl_refuse(err, "wrong_type", "%s needs a JSON %s, not %s",
                          srl_type_kind_name(type->kind), is_array ? "array" : "object",
                          srl_excerpt_of(json).text);
    }
    return (is_array                ? put_array
            : type->kind == SRL_MAP ? put_map
                                    : put_struct)(writer, type, &parts, level + 1, err);
}

/* `level` is that of the separator which stands around the value. */
static srload_status put_cell(const srl_hive_value_writer *writer, const srl_type *type,
                              srl_cell *cell, int level, srload_error **err)
{
    srl_buf *out = writer->out;
    if (cell == NULL) {
        srl_buf_put_span(out, writer->serde->null);
        return SRLOAD_OK;
    }
    size_t start = out->size;
    bool is_nested = srl_type_is_nested(type);
    srl_span text = is_nested ? cell->text : srl_hive_spell(writer, type, cell);
    SRL_TRY((is_nested ? put_nested : put_scalar)(writer, type, text, level, err));
    if (out->failed) {
        return srl_fail_nomem(err);
    }
    const char *quote = is_nested ? "" : "\"";
    return !srl_span_equals(written_since(out, start), writer->serde->null)
               ? SRLOAD_OK
               : srl_refuse(err, "not_representable", "%s%s%s would read back as NULL", quote,
                            srl_excerpt_of(text).text, quote);
}

srload_status srl_hive_put_value(const srl_hive_value_writer *writer, const srl_type *type,
                                 srl_cell *cell, srload_error **err)
{
    return put_cell(writer, type, cell, 0, err);
}

static bool is_escape(const srl_hive_serde *serde, char byte)
{
    return byte == serde->escape && byte != '\0';
}

srl_span srl_hive_take_column(const srl_hive_serde *serde, srl_span *line)
{
    size_t size = 0;
    while (size < line->size && line->data[size] != serde->separators[0]) {
        size += is_escape(serde, line->data[size]) ? 2 : 1;
    }
    srl_span text = {line->data, SRL_MIN(size, line->size)};
    size = SRL_MIN(size + 1, line->size);
    *line = (srl_span){line->data + size, line->size - size};
    return text;
}

void srl_hive_unescape(const srl_hive_serde *serde, srl_span text, srl_buf *out)
{
    for (size_t i = 0; i < text.size; i++) {
        const char *byte = &text.data[i];
        if (is_escape(serde, *byte) && i + 1 < text.size) {
            byte = &text.data[++i];
            byte = *byte == 'n' ? "\n" : *byte == 'r' ? "\r" : byte;
        }
        srl_buf_put(out, byte, 1);
    }
}

void srl_hive_put_json(const srl_type *type, srl_buf *text, srl_buf *out)
{
    srl_span spelling = srl_buf_span(text);
    out->failed |= text->failed;
    if (type->kind == SRL_DATETIME && text->size > DATE_BYTES) {
        text->data[DATE_BYTES] = 'T';
    }
    if (is_real(type) && spelling.size > 0 && !srl_is_digit(spelling.data[spelling.size - 1])) {
        char first = spelling.data[0];
        srl_buf_put_text(out, first == 'N' ? "\"nan\"" : first == '-' ? "\"-inf\"" : "\"inf\"");
    } else if (type->kind >= SRL_BOOLEAN && type->kind <= SRL_DECIMAL) {
        srl_buf_put_span(out, spelling);
    } else {
        srl_json_put_string(out, spelling);
    }
}
