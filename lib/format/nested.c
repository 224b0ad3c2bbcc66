#include "format/nested.h"

#include <float.h>
#include <math.h>

#include "base/text/number.h"
#include "base/text/text.h"
#include "value/json_value.h"

static const size_t document_max_bytes = (size_t)16 << 20;

/* A store would keep only one of two equal keys. `object` numbers the objects in one value. */
static srload_status add_key(srl_nested_writer *self, uint32_t object, srl_span key,
                             srload_error **err)
{
    /* The output's free room serves as scratch, because `key` may lie in `strings`. */
    char *room = srl_buf_room(self->out, sizeof object + key.size);
    if (room == NULL) {
        return srl_fail_nomem(err);
    }
    memcpy(mempcpy(room, &object, sizeof object), key.data, key.size);
    size_t count = self->seen_keys->count;
    if (self->strings->failed ||
        srl_keymap_add(self->seen_keys, (srl_span){room, sizeof object + key.size}) == NULL) {
        return srl_fail_nomem(err);
    }
    return self->seen_keys->count > count
               ? SRLOAD_OK
               : srl_refuse(err, "duplicate_field", "the key \"%s\" is there twice",
                            srl_excerpt_of(key).text);
}

static bool is_written_whole(srl_span number)
{
    return memchr(number.data, '.', number.size) == NULL &&
           memchr(number.data, 'e', number.size) == NULL &&
           memchr(number.data, 'E', number.size) == NULL;
}

/* A JSON column holds 64-bit integers, and everything else as a double. */
static srload_status check_document_number(const srl_nested_writer *self, const srl_type *type,
                                           srl_span text, bool is_member, srload_error **err)
{
    srl_number number;
    srl_number_parse(text, &number);
    uint64_t magnitude;
    if (is_written_whole(text) && srl_number_magnitude(&number, &magnitude) &&
        (!number.is_negative || magnitude <= (uint64_t)INT64_MAX + 1)) {
        return is_member && self->syntax->check_member_integer != NULL
                   ? self->syntax->check_member_integer(self, type, text, magnitude, err)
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
    return self->format->layout->rules.rounding || srl_number_survives(&number, real)
               ? SRLOAD_OK
               : srl_refuse(err, "too_precise",
                            "a JSON column would round %s to a double; make it a "
                            "string, or set rounding=true",
                            srl_excerpt_of(text).text);
}

/* The kinds of element that a store may fail to keep apart in one array. */
enum {
    HAS_TEXT = 1,
    HAS_BOOLEAN = 2,
    HAS_NUMBER = 4,
    HAS_FRACTION = 8,
    HAS_LONG_INTEGER = 16, /* A double may not hold it. */
};

static unsigned kind_of_element(const srl_json_token *token)
{
    if (token->kind != SRL_JSON_NUMBER) {
        char first = token->text.data[0];
        return first == '"' ? HAS_TEXT : first == 't' || first == 'f' ? HAS_BOOLEAN : 0;
    }
    srl_number number;
    uint64_t magnitude;
    srl_number_parse(token->text, &number);
    if (!is_written_whole(token->text) || !srl_number_magnitude(&number, &magnitude)) {
        return HAS_NUMBER | HAS_FRACTION;
    }
    return magnitude > UINT64_C(1) << DBL_MANT_DIG ? HAS_NUMBER | HAS_LONG_INTEGER : HAS_NUMBER;
}

static bool has_all(unsigned kinds, unsigned wanted)
{
    return (kinds & wanted) == wanted;
}

static srload_status check_mixture(const srl_nested_writer *self, const srl_limits *limits,
                                   unsigned kinds, srload_error **err)
{
    bool is_altered = has_all(kinds, HAS_BOOLEAN | HAS_NUMBER) ||
                      (has_all(kinds, HAS_FRACTION | HAS_LONG_INTEGER) &&
                       !self->format->layout->rules.rounding) ||
                      (limits->unifies_array_texts && (kinds & HAS_TEXT) != 0 && kinds != HAS_TEXT);
    return is_altered ? srl_refuse(err, "not_representable",
                                   "the store would give the elements of an array one type, "
                                   "and so alter some of them")
                      : SRLOAD_OK;
}

/* This is one loop, not a recursion, however deeply the document nests. */
static srload_status copy_document(srl_nested_writer *self, const srl_type *type, srl_span json,
                                   srload_error **err)
{
    uint32_t objects[SRL_JSON_DEPTH_MAX + 1] = {0};
    uint8_t kinds[SRL_JSON_DEPTH_MAX + 1] = {
        0}; /* These are of each open object's latest member. */
    size_t depth = 0;
    size_t array_depth = 0;
    srl_json_reader reader = srl_json_read(json);
    srl_json_token previous = {0};
    for (srl_json_token token; srl_json_lex(&reader, &token); previous = token) {
        char first = token.text.data[0];
        if (first == '{') {
            objects[++depth] = self->object_count++;
        } else if (first == '}') {
            depth--;
        } else if (first == '[') {
            array_depth++;
        } else if (first == ']') {
            array_depth--;
            SRL_TRY(check_mixture(self, &type->limits, kinds[depth], err));
        } else if (first == ':') {
            kinds[depth] = 0;
            srl_buf_reset(self->strings);
            SRL_TRY(add_key(self, objects[depth], srl_json_string(&previous, self->strings), err));
        } else if (token.kind == SRL_JSON_NUMBER && type->kind == SRL_JSON &&
                   !type->limits.has_exact_numbers) {
            bool is_member = depth > 0 && array_depth == 0;
            SRL_TRY(check_document_number(self, type, token.text, is_member, err));
        }
        if (type->limits.unifies_array_numbers && array_depth > 0) {
            kinds[depth] |= kind_of_element(&token);
        }
        srl_buf_put_span(self->out, token.text);
    }
    return SRLOAD_OK;
}

static srload_status check_element(srl_nested_writer *self, const srl_type *type,
                                   const srl_json_token *token, srl_cell *cell, srload_error **err)
{
    if (type->kind == SRL_VARBINARY) {
        return srl_refuse(err, "not_representable",
                          "a load cannot carry VARBINARY inside another type");
    }
    srl_buf_reset(self->strings);
    srload_value value = srl_json_value(token, type, self->strings);
    if (self->strings->failed) {
        return srl_fail_nomem(err);
    }
    return srl_check_for(type)(type, &value, &self->format->layout->rules, cell, err);
}

static srload_status put_nested(srl_nested_writer *self, const srl_type *type, srl_span json,
                                srload_error **err);

static srload_status put_element(srl_nested_writer *self, const srl_type *type,
                                 const srl_json_token *token, srload_error **err)
{
    if (token->kind == SRL_JSON_NULL) {
        srl_buf_put_text(self->out, "null");
        return type->limits.refuses_null ? srl_refuse(err, "not_null", "it cannot be null")
                                         : SRLOAD_OK;
    }
    if (type->limits.accepts_arrays && token->kind == SRL_JSON_ARRAY) {
        return srl_write_document(self, type, token->text, err);
    }
    if (srl_type_is_nested(type)) {
        return put_nested(self, type, token->text, err);
    }
    srl_cell cell;
    SRL_TRY(check_element(self, type, token, &cell, err));
    return self->syntax->write_cell(self, type, &cell, err);
}

static srload_status put_item(srl_nested_writer *self, const srl_type *type, size_t place,
                              const srl_json_token *item, srload_error **err)
{
    place = type->kind == SRL_ARRAY ? 0 : place;
    return place < type->child_count
               ? put_element(self, &type->children[place], item, err)
               : srl_refuse(err, "unknown_field", "the STRUCT has only %zu fields",
                            type->child_count);
}

static srload_status put_map_entry(srl_nested_writer *self, const srl_type *map, uint32_t object,
                                   const srl_json_token *key, const srl_json_token *value,
                                   srload_error **err)
{
    srl_cell cell;
    SRL_TRY(check_element(self, &map->children[0], key, &cell, err));
    SRL_TRY(add_key(self, object, srl_cell_spell(&cell), err));
    SRL_TRY(self->syntax->write_key(self, &map->children[0], &cell, err));
    srl_buf_put_char(self->out, ':');
    return put_element(self, &map->children[1], value, err);
}

static srload_status put_struct_field(srl_nested_writer *self, const srl_type *type,
                                      uint32_t object, const srl_json_token *key,
                                      const srl_json_token *value, srload_error **err)
{
    srl_buf_reset(self->strings);
    srl_span name = srl_json_string(key, self->strings);
    for (size_t i = 0; i < type->child_count; i++) {
        const srl_type *field = &type->children[i];
        if (srl_span_is_nocase(name, field->field_name)) {
            /* The column's own spelling is written, since a store may match the case. */
            SRL_TRY(add_key(self, object, srl_span_of(field->field_name), err));
            srl_json_put_string(self->out, srl_span_of(field->field_name));
            srl_buf_put_char(self->out, ':');
            return put_element(self, field, value, err);
        }
    }
    return srl_refuse(err, "unknown_field", "the STRUCT has no such field");
}

static srload_status put_nested(srl_nested_writer *self, const srl_type *type, srl_span json,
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
    uint32_t object = self->object_count++;
    srl_json_token key;
    srl_json_token value;
    unsigned enclosing_kinds = self->enclosing_kinds;
    self->enclosing_kinds |= 1U << type->kind;
    srl_buf_put_char(self->out, brackets[0]);
    for (size_t i = 0; srl_json_next(&reader, is_array ? NULL : &key, &value); i++) {
        if (i == 1 && self->syntax->check_several_items != NULL) {
            SRL_TRY(self->syntax->check_several_items(self, type, err));
        }
        srl_buf_put_text(self->out, i > 0 ? "," : "");
        srload_status status = is_array ? put_item(self, type, i, &value, err)
                               : type->kind == SRL_MAP
                                   ? put_map_entry(self, type, object, &key, &value, err)
                                   : put_struct_field(self, type, object, &key, &value, err);
        if (status != SRLOAD_OK) {
            if (is_array) {
                srl_error_prefix(err, "element %zu", i);
            } else {
                srl_error_prefix(err, "key %s", srl_excerpt_of(key.text).text);
            }
            return status;
        }
        if (self->out->size > self->format->row_max_bytes) {
            return srl_refuse_large_row(self->format, err);
        }
    }
    srl_buf_put_char(self->out, brackets[1]);
    self->enclosing_kinds = enclosing_kinds;
    return SRLOAD_OK;
}

/*
 * Writes an object of a document in which some paths have a type. `parent` is the object's own
 * path with a dot after it, and is empty for the document itself.
 */
static srload_status put_typed_object(srl_nested_writer *self, const srl_type *document,
                                      srl_span parent, srl_span json, srload_error **err);

static srload_status put_typed_member(srl_nested_writer *self, const srl_type *document,
                                      srl_span parent, srl_span name, const srl_json_token *value,
                                      srload_error **err)
{
    size_t size = parent.size + name.size;
    for (size_t i = 0; i < document->child_count; i++) {
        const char *path = document->children[i].field_name;
        if (strlen(path) < size || memcmp(path, parent.data, parent.size) != 0 ||
            memcmp(path + parent.size, name.data, name.size) != 0) {
            continue;
        }
        if (path[size] == '\0') {
            return put_element(self, &document->children[i], value, err);
        }
        if (path[size] == '.' && value->kind == SRL_JSON_OBJECT) {
            return put_typed_object(self, document, (srl_span){path, size + 1}, value->text, err);
        }
    }
    return copy_document(self, document, value->text, err);
}

static srload_status put_typed_object(srl_nested_writer *self, const srl_type *document,
                                      srl_span parent, srl_span json, srload_error **err)
{
    srl_json_reader reader = srl_json_read(json);
    if (!srl_json_enter(&reader, '{')) {
        return srl_refuse(err, "wrong_type", "JSON with typed paths needs an object, not %s",
                          srl_excerpt_of(json).text);
    }
    uint32_t object = self->object_count++;
    srl_json_token key;
    srl_json_token value;
    srl_buf_put_char(self->out, '{');
    for (size_t i = 0; srl_json_next(&reader, &key, &value); i++) {
        srl_buf_reset(self->strings);
        srl_span name = srl_json_string(&key, self->strings);
        SRL_TRY(add_key(self, object, name, err));
        srl_buf_put_text(self->out, i > 0 ? "," : "");
        srl_buf_put_span(self->out, key.text);
        srl_buf_put_char(self->out, ':');
        srload_status status = put_typed_member(self, document, parent, name, &value, err);
        if (status != SRLOAD_OK) {
            srl_error_prefix(err, "key %s", srl_excerpt_of(key.text).text);
            return status;
        }
    }
    srl_buf_put_char(self->out, '}');
    return SRLOAD_OK;
}

srload_status srl_write_document(srl_nested_writer *self, const srl_type *type, srl_span json,
                                 srload_error **err)
{
    if (type->kind == SRL_JSON && json.size > document_max_bytes) {
        return srl_refuse(err, "too_long", "%zu bytes do not fit JSON, which takes 16 MiB",
                          json.size);
    }
    if (type->kind == SRL_JSON && self->syntax->check_document != NULL) {
        SRL_TRY(self->syntax->check_document(self, json, err));
    }
    if (type->kind != SRL_JSON || type->child_count == 0) {
        return copy_document(self, type, json, err);
    }
    unsigned enclosing_kinds = self->enclosing_kinds;
    self->enclosing_kinds |= 1U << SRL_JSON;
    SRL_TRY(put_typed_object(self, type, srl_span_of(""), json, err));
    self->enclosing_kinds = enclosing_kinds;
    return SRLOAD_OK;
}

srload_status srl_write_nested(srl_encoder *encoder, const srl_nested_syntax *syntax,
                               const srl_type *type, srl_span json, srl_buf *out,
                               srload_error **err)
{
    srl_nested_writer self = {.syntax = syntax,
                              .format = encoder->format,
                              .out = out,
                              .strings = &encoder->strings,
                              .seen_keys = &encoder->seen_keys};
    srload_status status = srl_type_is_nested(type) ? put_nested(&self, type, json, err)
                                                    : srl_write_document(&self, type, json, err);
    srl_keymap_clear(&encoder->seen_keys);
    return status;
}
