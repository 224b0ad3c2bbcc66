/*
 * A value as LazySimpleSerDe reads it. That turns what it cannot read into NULL, so each value is
 * checked here: a raw row has met no check before.
 */
#include <math.h>

#include "base/text/text.h"
#include "drivers/hive/hive.h"
#include "value/json_value.h"

srload_status srl_hive_spell(srl_hive_writer *writer, const srl_type *type,
                             const srl_json_token *token, srl_cell *cell, srload_error **err)
{
    SRL_TRY(srl_json_cell(token, type, &writer->rules, &writer->scratch, cell, err));
    if (type->kind == SRL_VARBINARY) { /* Hive reads Base64 too. */
        srl_buf_reset(&writer->scratch);
        cell->text = srl_json_string(token, &writer->scratch);
    } else if (type->kind == SRL_BOOLEAN) {
        cell->text = srl_span_of(cell->integer != 0 ? "true" : "false");
    } else if (cell->kind == SRL_CELL_REAL && !isfinite(cell->real)) {
        const char *infinity = cell->real > 0 ? "Infinity" : "-Infinity";
        cell->text = srl_span_of(isnan(cell->real) ? "NaN" : infinity);
    } else {
        srl_cell_spell(cell);
    }
    return SRLOAD_OK;
}

/* Hive undoes escapes only in text. */
static srload_status put_escaped(const srl_hive_serde *serde, const srl_cell *cell, char byte,
                                 srl_buf *out, srload_error **err)
{
    bool is_break = byte == '\n' || byte == '\r';
    if (is_break && !serde->escapes_line_breaks) {
        return srl_refuse(err, "not_representable",
                          "a line break needs a table, and a sink, with escape.delim and "
                          "serialization.escape.crlf");
    }
    if (cell->kind != SRL_CELL_TEXT || serde->escape == '\0') {
        return srl_refuse(err, "not_representable", "it holds the separator \"%s\"%s",
                          srl_excerpt_of((srl_span){&byte, 1}).text,
                          cell->kind == SRL_CELL_TEXT
                              ? ", which needs a table, and a sink, with escape.delim"
                              : ", which only text can escape");
    }
    srl_buf_put_char(out, serde->escape);
    srl_buf_put(out, !is_break ? &byte : byte == '\n' ? "n" : "r", 1);
    return SRLOAD_OK;
}

static srload_status put_scalar(srl_hive_writer *writer, const srl_type *type,
                                const srl_json_token *token, int level, srl_buf *out,
                                srload_error **err)
{
    const srl_hive_serde *serde = &writer->hive->serde;
    srl_cell cell;
    SRL_TRY(srl_hive_spell(writer, type, token, &cell, err));
    const char *run = cell.text.data;
    const char *end = run + cell.text.size;
    for (const char *at = run; at < end; at++) {
        if (serde->special_from[(uint8_t)*at] <= level) {
            srl_buf_put(out, run, (size_t)(at - run));
            SRL_TRY(put_escaped(serde, &cell, *at, out, err));
            run = at + 1;
        }
    }
    srl_buf_put(out, run, (size_t)(end - run));
    return SRLOAD_OK;
}

static srl_span written_since(const srl_buf *out, size_t start)
{
    return (srl_span){srl_buf_span(out).data + start, out->size - start};
}

static srload_status put_array(srl_hive_writer *writer, const srl_type *type,
                               srl_json_reader *items, int level, srl_buf *out, srload_error **err)
{
    size_t start = out->size;
    size_t count = 0;
    for (srl_json_token item; srl_json_next(items, NULL, &item); count++) {
        srl_buf_put(out, &writer->hive->serde.separators[level], count > 0);
        SRL_TRY(srl_hive_put_value(writer, &type->children[0], &item, level, out, err));
    }
    return count == 0 || out->size > start || out->failed
               ? SRLOAD_OK
               : srl_refuse(err, "not_representable",
                            "an array of one empty element would read back as an empty array");
}

/* Of two equal keys, Hive keeps the first. */
static srload_status put_key(srl_hive_writer *writer, const srl_type *type,
                             const srl_json_token *key, int level, srl_keymap *seen, srl_buf *out,
                             srload_error **err)
{
    size_t start = out->size;
    size_t count = seen->count;
    SRL_TRY(srl_hive_put_value(writer, type, key, level, out, err));
    if (srl_keymap_add(seen, written_since(out, start)) == NULL) {
        return srl_fail_nomem(err);
    }
    return seen->count > count ? SRLOAD_OK
                               : srl_refuse(err, "duplicate_field", "the key %s is there twice",
                                            srl_excerpt_of(key->text).text);
}

static srload_status put_map(srl_hive_writer *writer, const srl_type *type,
                             srl_json_reader *entries, int level, srl_buf *out, srload_error **err)
{
    const char *separators = &writer->hive->serde.separators[level];
    srl_keymap seen = {0};
    srload_status status = SRLOAD_OK;
    for (srl_json_token key, value; status == SRLOAD_OK && srl_json_next(entries, &key, &value);) {
        srl_buf_put(out, &separators[0], seen.count > 0);
        status = put_key(writer, &type->children[0], &key, level + 1, &seen, out, err);
        srl_buf_put_char(out, separators[1]);
        if (status == SRLOAD_OK) {
            status = srl_hive_put_value(writer, &type->children[1], &value, level + 1, out, err);
        }
    }
    srl_keymap_free(&seen);
    return status;
}

/* The last member of that name, or else a null. Returns how many there are in all. */
static size_t find_field(srl_hive_writer *writer, srl_json_reader members, const char *name,
                         srl_json_token *found)
{
    *found = (srl_json_token){.kind = SRL_JSON_NULL};
    size_t count = 0;
    for (srl_json_token key, value; srl_json_next(&members, &key, &value); count++) {
        writer->scratch.size = 0;
        *found = srl_span_is(srl_json_string(&key, &writer->scratch), name) ? value : *found;
    }
    return count;
}

static srload_status put_struct(srl_hive_writer *writer, const srl_type *type,
                                srl_json_reader *members, int level, srl_buf *out,
                                srload_error **err)
{
    size_t member_count = 0;
    size_t found_count = 0;
    for (size_t i = 0; i < type->child_count; i++) {
        srl_json_token value;
        member_count = find_field(writer, *members, type->children[i].field_name, &value);
        if (writer->scratch.failed) {
            return srl_fail_nomem(err);
        }
        found_count += value.text.size > 0;
        srl_buf_put(out, &writer->hive->serde.separators[level], i > 0);
        SRL_TRY(srl_hive_put_value(writer, &type->children[i], &value, level, out, err));
    }
    return found_count >= member_count
               ? SRLOAD_OK
               : srl_refuse(err, "unknown_field", "a field is not the STRUCT's, or is there twice");
}

static srload_status put_nested(srl_hive_writer *writer, const srl_type *type,
                                const srl_json_token *token, int level, srl_buf *out,
                                srload_error **err)
{
    bool is_array = type->kind == SRL_ARRAY;
    srl_json_reader parts = srl_json_read(token->text);
    if (!srl_json_enter(&parts, is_array ? '[' : '{')) {
        return srl_refuse(err, "wrong_type", "%s needs a JSON %s, not %s",
                          srl_type_kind_name(type->kind), is_array ? "array" : "object",
                          srl_excerpt_of(token->text).text);
    }
    return (is_array                ? put_array
            : type->kind == SRL_MAP ? put_map
                                    : put_struct)(writer, type, &parts, level + 1, out, err);
}

srload_status srl_hive_put_value(srl_hive_writer *writer, const srl_type *type,
                                 const srl_json_token *token, int level, srl_buf *out,
                                 srload_error **err)
{
    srl_span null = writer->hive->serde.null;
    if (token->kind == SRL_JSON_NULL) {
        srl_buf_put_span(out, null);
        return SRLOAD_OK;
    }
    size_t start = out->size;
    SRL_TRY(
        (srl_type_is_nested(type) ? put_nested : put_scalar)(writer, type, token, level, out, err));
    if (out->failed) {
        return srl_fail_nomem(err);
    }
    return !srl_span_equals(written_since(out, start), null)
               ? SRLOAD_OK
               : srl_refuse(err, "not_representable", "%s would read back as NULL",
                            srl_excerpt_of(token->text).text);
}
