/*
 * Writes JSON, ARRAY, MAP and STRUCT values. The server turns a bad element into NULL even in
 * strict mode, so each one meets the same check as a column of its type.
 */
#include "base/text/number.h"
#include "base/text/text.h"
#include "format/encoder.h"
#include "format/put.h"
#include "format/standard.h"
#include "value/json_value.h"

static const size_t document_max_bytes = (size_t)16 << 20;

/* The server keeps one of two equal keys. `object` numbers the objects within one value. */
static srload_status note_key(srl_encoder *encoder, uint32_t object, srl_span key,
                              srload_error **err)
{
    /* The row's free room is the scratch: `key` may lie in `strings`. */
    char *room = srl_buf_room(&encoder->row, sizeof object + key.size);
    if (room == NULL) {
        return srl_fail_nomem(err);
    }
    memcpy(mempcpy(room, &object, sizeof object), key.data, key.size);
    size_t count = encoder->seen_keys.count;
    if (encoder->strings.failed ||
        srl_keymap_add(&encoder->seen_keys, (srl_span){room, sizeof object + key.size}) == NULL) {
        return srl_fail_nomem(err);
    }
    return encoder->seen_keys.count > count
               ? SRLOAD_OK
               : srl_refuse(err, "duplicate_field", "the key \"%s\" is there twice",
                            srl_excerpt_of(key).text);
}

/*
 * Flat JSON gives all of a key's values one type. So an integer becomes a double beside a fraction
 * in another row, and one beyond BIGINT makes its negative neighbours wrap around.
 */
static srload_status check_flat_integer(const srl_encoder *encoder, srl_span text,
                                        uint64_t magnitude, bool is_negative, srload_error **err)
{
    bool is_bigint = is_negative || magnitude <= INT64_MAX;
    if (magnitude <= UINT64_C(1) << 53 || (is_bigint && encoder->layout->rules.rounding)) {
        return SRLOAD_OK;
    }
    return srl_refuse(err, is_bigint ? "too_precise" : "out_of_range",
                      "flat JSON may change %s%s; make it a string, or give the table the property "
                      "flat_json.enable=false",
                      srl_excerpt_of(text).text, is_bigint ? "" : " and its neighbours");
}

/* A JSON column holds 64-bit integers, and everything else as a double. */
static srload_status check_document_number(const srl_encoder *encoder, srl_span text,
                                           bool is_flattened, srload_error **err)
{
    srl_number number;
    srl_number_parse(text, &number);
    uint64_t magnitude;
    bool is_whole = memchr(text.data, '.', text.size) == NULL &&
                    memchr(text.data, 'e', text.size) == NULL &&
                    memchr(text.data, 'E', text.size) == NULL;
    if (is_whole && srl_number_magnitude(&number, &magnitude) &&
        (!number.is_negative || magnitude <= (uint64_t)INT64_MAX + 1)) {
        return is_flattened ? check_flat_integer(encoder, text, magnitude, number.is_negative, err)
                            : SRLOAD_OK;
    }
    if (number.count <= 15 && number.point > -300 && number.point < 300) {
        return SRLOAD_OK;
    }
    double real = srl_number_to_double(&number);
    if (isinf(real)) {
        return srl_refuse(err, "out_of_range", "%s is out of the range of a double",
                          srl_excerpt_of(text).text);
    }
    return encoder->layout->rules.rounding || srl_number_survives(&number, real)
               ? SRLOAD_OK
               : srl_refuse(err, "too_precise",
                            "a JSON column would round %s to a double; make it a "
                            "string, or set rounding=true",
                            srl_excerpt_of(text).text);
}

/* The CSV reader takes a text for a document only by its first character. */
static srload_status check_csv_document(const srl_encoder *encoder, srl_span json,
                                        srload_error **err)
{
    const char *problem = NULL;
    if (strchr("{[\"", json.data[0]) == NULL) {
        problem = "a JSON number or boolean, which the server would store as a string";
    } else if (encoder->enclosing_kinds != 0 && memchr(json.data, '"', json.size) != NULL) {
        problem = "a quote in JSON within an ARRAY or MAP";
    }
    return problem == NULL ? SRLOAD_OK
                           : srl_refuse(err, "not_representable",
                                        "CSV cannot carry %s; use format=json", problem);
}

/* Copies valid JSON without its spacing. One flat pass, however deep it nests. */
static srload_status put_document(srl_encoder *encoder, const srl_type *type, srl_span json,
                                  srload_error **err)
{
    if (type->kind == SRL_JSON && json.size > document_max_bytes) {
        return srl_refuse(err, "too_long", "%zu bytes do not fit JSON, which takes 16 MiB",
                          json.size);
    }
    if (type->kind == SRL_JSON && srl_encodes_csv(encoder)) {
        SRL_TRY(check_csv_document(encoder, json, err));
    }
    uint32_t objects[SRL_JSON_DEPTH_MAX + 1] = {0};
    size_t depth = 0;
    size_t array_depth = 0;
    srl_json_reader reader = srl_json_read(json);
    srl_json_token previous = {0};
    for (srl_json_token token; srl_json_lex(&reader, &token); previous = token) {
        char first = token.text.data[0];
        if (first == '{') {
            objects[++depth] = encoder->object_count++;
        } else if (first == '}') {
            depth--;
        } else if (first == '[') {
            array_depth++;
        } else if (first == ']') {
            array_depth--;
        } else if (first == ':') {
            srl_buf_reset(&encoder->strings);
            SRL_TRY(note_key(encoder, objects[depth], srl_json_string(&previous, &encoder->strings),
                             err));
        } else if (token.kind == SRL_JSON_NUMBER && type->kind == SRL_JSON) {
            /* Flat JSON takes objects apart, and leaves each array whole. */
            bool is_flattened = type->limits.is_flat_json && depth > 0 && array_depth == 0;
            SRL_TRY(check_document_number(encoder, token.text, is_flattened, err));
        }
        srl_buf_put_span(&encoder->row, token.text);
    }
    return SRLOAD_OK;
}

/* Puts what was written from `start` on in quotes, as a CSV array has them: inner ones doubled. */
static void quote_since(srl_buf *row, size_t start)
{
    size_t extra = 2;
    for (size_t i = start; i < row->size; i++) {
        extra += row->data[i] == '"';
    }
    if (srl_buf_room(row, extra) == NULL) {
        return;
    }
    char *out = row->data + row->size + extra;
    *--out = '"';
    for (size_t i = row->size; i-- > start;) {
        *--out = row->data[i];
        if (*out == '"') {
            *--out = '"';
        }
    }
    *--out = '"';
    row->size += extra;
}

static srload_status check_element(srl_encoder *encoder, const srl_type *type,
                                   const srl_json_token *token, srl_cell *cell, srload_error **err)
{
    if (type->kind == SRL_VARBINARY) {
        return srl_refuse(err, "not_representable",
                          "a load cannot carry VARBINARY inside another type");
    }
    srl_buf_reset(&encoder->strings);
    srload_value value = srl_json_value(token, type, &encoder->strings);
    if (encoder->strings.failed) {
        return srl_fail_nomem(err);
    }
    return srl_check_for(type)(type, &value, &encoder->layout->rules, cell, err);
}

static srload_status put_element_cell(srl_encoder *encoder, const srl_type *type,
                                      const srl_cell *cell, srload_error **err)
{
    bool is_csv = encoder->format->kind == SRL_FORMAT_CSV;
    size_t start = encoder->row.size;
    if (cell->kind == SRL_CELL_JSON) {
        SRL_TRY(put_document(encoder, type, cell->text, err));
    } else if (encoder->format->is_standard && cell->kind != SRL_CELL_TEXT) {
        SRL_TRY(srl_put_standard_cell(&encoder->row, encoder->format, type, &(srload_value){0},
                                      cell, err));
    } else {
        char *room = srl_buf_room(&encoder->row, srl_cell_room(cell));
        if (room == NULL) {
            return srl_fail_nomem(err);
        }
        srl_buf_end_at(&encoder->row,
                       is_csv ? srl_write_plain_cell(room, cell) : srl_write_json_cell(room, cell));
    }
    if (is_csv && cell->kind > SRL_CELL_REAL && cell->kind != SRL_CELL_DIGITS) {
        quote_since(&encoder->row, start);
    }
    return SRLOAD_OK;
}

static srload_status put_nested(srl_encoder *encoder, const srl_type *type, srl_span json,
                                srload_error **err);

static srload_status put_element(srl_encoder *encoder, const srl_type *type,
                                 const srl_json_token *token, srload_error **err)
{
    if (token->kind == SRL_JSON_NULL) {
        srl_buf_put_text(&encoder->row, "null");
        return type->limits.refuses_null ? srl_refuse(err, "not_null", "it cannot be null")
                                         : SRLOAD_OK;
    }
    if (type->limits.may_repeat && token->kind == SRL_JSON_ARRAY) {
        return put_document(encoder, type, token->text, err);
    }
    if (srl_type_is_nested(type)) {
        return put_nested(encoder, type, token->text, err);
    }
    srl_cell cell;
    SRL_TRY(check_element(encoder, type, token, &cell, err));
    return put_element_cell(encoder, type, &cell, err);
}

static srload_status put_item(srl_encoder *encoder, const srl_type *type, size_t place,
                              const srl_json_token *item, srload_error **err)
{
    place = type->kind == SRL_ARRAY ? 0 : place;
    return place < type->child_count
               ? put_element(encoder, &type->children[place], item, err)
               : srl_refuse(err, "unknown_field", "the STRUCT has only %zu fields",
                            type->child_count);
}

static srload_status put_map_entry(srl_encoder *encoder, const srl_type *map, uint32_t object,
                                   const srl_json_token *key, const srl_json_token *value,
                                   srload_error **err)
{
    srl_cell cell;
    SRL_TRY(check_element(encoder, &map->children[0], key, &cell, err));
    SRL_TRY(note_key(encoder, object, srl_cell_spell(&cell), err));
    if (encoder->format->kind == SRL_FORMAT_JSON) {
        if (map->children[0].limits.refuses_backslash &&
            memchr(cell.text.data, '\\', cell.text.size) != NULL) {
            return srl_refuse(err, "not_representable",
                              "this release of the server would take the backslash in a MAP's key "
                              "for an escape; upgrade it, or use format=csv");
        }
        cell.kind = SRL_CELL_TEXT;
    }
    SRL_TRY(put_element_cell(encoder, &map->children[0], &cell, err));
    srl_buf_put_char(&encoder->row, ':');
    return put_element(encoder, &map->children[1], value, err);
}

static srload_status put_struct_field(srl_encoder *encoder, const srl_type *type, uint32_t object,
                                      const srl_json_token *key, const srl_json_token *value,
                                      srload_error **err)
{
    srl_buf_reset(&encoder->strings);
    srl_span name = srl_json_string(key, &encoder->strings);
    for (size_t i = 0; i < type->child_count; i++) {
        const srl_type *field = &type->children[i];
        if (srl_span_is(name, field->field_name)) {
            /* The server matches the exact spelling. */
            SRL_TRY(note_key(encoder, object, srl_span_of(field->field_name), err));
            srl_json_put_string(&encoder->row, srl_span_of(field->field_name));
            srl_buf_put_char(&encoder->row, ':');
            return put_element(encoder, field, value, err);
        }
    }
    return srl_refuse(err, "unknown_field", "the STRUCT has no such field");
}

static srload_status put_nested(srl_encoder *encoder, const srl_type *type, srl_span json,
                                srload_error **err)
{
    bool is_array = type->kind == SRL_ARRAY || type->limits.is_positional;
    const char *brackets = is_array ? "[]" : "{}";
    srl_json_reader reader = srl_json_read(json);
    if (!srl_json_enter(&reader, brackets[0])) {
        return srl_refuse(err, "wrong_type", "%s needs a JSON %s, not %s",
                          srl_type_kind_name(type->kind), is_array ? "array" : "object",
                          srl_excerpt_of(json).text);
    }
    uint32_t object = encoder->object_count++;
    srl_json_token key;
    srl_json_token value;
    unsigned enclosing_kinds = encoder->enclosing_kinds;
    encoder->enclosing_kinds |= 1U << type->kind;
    srl_buf_put_char(&encoder->row, brackets[0]);
    for (size_t i = 0; srl_json_next(&reader, is_array ? NULL : &key, &value); i++) {
        /* The CSV reader of an ARRAY does not see a MAP's brackets, nor the other way round. */
        if (i > 0 && srl_encodes_csv(encoder) && encoder->enclosing_kinds != 1U << type->kind) {
            return srl_refuse(err, "not_representable",
                              "CSV cannot carry several items of %s; use format=json",
                              is_array ? "an ARRAY within a MAP" : "a MAP within an ARRAY");
        }
        srl_buf_put_text(&encoder->row, i > 0 ? "," : "");
        srload_status status = is_array ? put_item(encoder, type, i, &value, err)
                               : type->kind == SRL_MAP
                                   ? put_map_entry(encoder, type, object, &key, &value, err)
                                   : put_struct_field(encoder, type, object, &key, &value, err);
        if (status != SRLOAD_OK) {
            if (is_array) {
                srl_error_prefix(err, "element %zu", i);
            } else {
                srl_error_prefix(err, "key %s", srl_excerpt_of(key.text).text);
            }
            return status;
        }
        if (encoder->row.size > encoder->row_max_bytes) {
            return srl_refuse_large_row(encoder, err);
        }
    }
    srl_buf_put_char(&encoder->row, brackets[1]);
    encoder->enclosing_kinds = enclosing_kinds;
    return SRLOAD_OK;
}

srload_status srl_encode_structured(srl_encoder *encoder, const srl_type *type, srl_span json,
                                    srload_error **err)
{
    /* As text, the string "12" and the number 12 are the same, and true is 1. */
    if (type->kind == SRL_JSON && strchr("{[", json.data[0]) == NULL && !srl_encodes_csv(encoder)) {
        SRL_TRY(srl_check_survives_cast(encoder, "a JSON string, number or boolean", err));
    }
    encoder->enclosing_kinds = 0;
    encoder->object_count = 0;
    srload_status status = srl_type_is_nested(type) ? put_nested(encoder, type, json, err)
                                                    : put_document(encoder, type, json, err);
    srl_keymap_clear(&encoder->seen_keys);
    return status;
}
