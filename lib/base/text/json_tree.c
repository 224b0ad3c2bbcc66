#include "base/text/json_tree.h"

#include "base/alloc.h"
#include "base/crc32c.h"
#include "base/text/json.h"
#include "base/text/number.h"
#include "base/text/text.h"

/*
 * Jansson takes over 200 bytes for the two of "{}", and its allocator belongs to the host. So the
 * cost of each value is estimated, with what malloc adds and what a growing table leaves unused.
 */
enum {
    NUMBER_BYTES = 32,
    STRING_BYTES = 80,
    ARRAY_BYTES = 128,
    ELEMENT_BYTES = 24,
    OBJECT_BYTES = 224,
    MEMBER_BYTES = 96,

    /* A tree may take this much, and a multiple of its text. The widest table needs far less. */
    BASE_ALLOWANCE_BYTES = 16 << 20,
    ALLOWANCE_PER_BYTE = 6,

    SHARED_TEXT_MAX_BYTES = 256,
    SHARED_COUNT = 256,
};

typedef struct shared_value {
    srl_span text;
    json_t *value;
} shared_value;

typedef struct builder {
    size_t allowance_bytes;
    bool is_too_large;
    srl_buf scratch;

    /* These are recent short values, by the hash of their text. */
    shared_value shared[SHARED_COUNT];
} builder;

static bool afford(builder *self, size_t bytes)
{
    self->is_too_large |= bytes > self->allowance_bytes;
    self->allowance_bytes -= SRL_MIN(bytes, self->allowance_bytes);
    return !self->is_too_large;
}

/* These return NULL when memory or the allowance runs out. The reader bounds the depth. */
static json_t *share_or_make(builder *self, const srl_json_token *token);

static json_t *make_number(srl_span text)
{
    srl_number number;
    int64_t value;
    return srl_number_parse(text, &number) && srl_number_to_int(&number, &value)
               ? json_integer(value)
               : json_null();
}

static json_t *make_string(builder *self, const srl_json_token *token)
{
    self->scratch.size = 0;
    srl_span text = srl_json_string(token, &self->scratch);
    return self->scratch.failed ? NULL : json_stringn_nocheck(text.data, text.size);
}

static json_t *whole_or_null(json_t *value, bool is_whole)
{
    if (!is_whole) {
        json_decref(value);
    }
    return is_whole ? value : NULL;
}

static json_t *make_array(builder *self, srl_json_reader *reader)
{
    json_t *array = json_array();
    bool is_whole = array != NULL;
    for (srl_json_token value; is_whole && srl_json_next(reader, NULL, &value);) {
        is_whole = afford(self, ELEMENT_BYTES) &&
                   json_array_append_new(array, share_or_make(self, &value)) == 0;
    }
    return whole_or_null(array, is_whole);
}

static bool add_member(builder *self, json_t *object, const srl_json_token *key,
                       const srl_json_token *token)
{
    json_t *value = share_or_make(self, token);
    self->scratch.size = 0;
    srl_json_put_bare(&self->scratch, key);
    return json_object_set_new_nocheck(object, srl_buf_text(&self->scratch), value) == 0 &&
           !self->scratch.failed;
}

static json_t *make_object(builder *self, srl_json_reader *reader)
{
    json_t *object = json_object();
    bool is_whole = object != NULL;
    for (srl_json_token key, value; is_whole && srl_json_next(reader, &key, &value);) {
        is_whole =
            afford(self, MEMBER_BYTES + key.text.size) && add_member(self, object, &key, &value);
    }
    return whole_or_null(object, is_whole);
}

static json_t *make_value(builder *self, const srl_json_token *token)
{
    srl_json_reader reader = srl_json_read(token->text);
    switch (token->kind) {
    case SRL_JSON_BOOL:
        return json_boolean(token->text.data[0] == 't');
    case SRL_JSON_NUMBER:
        return afford(self, NUMBER_BYTES) ? make_number(token->text) : NULL;
    case SRL_JSON_STRING:
        return afford(self, STRING_BYTES + token->text.size) ? make_string(self, token) : NULL;
    case SRL_JSON_ARRAY:
        return afford(self, ARRAY_BYTES) && srl_json_enter(&reader, '[') ? make_array(self, &reader)
                                                                         : NULL;
    case SRL_JSON_OBJECT:
        return afford(self, OBJECT_BYTES) && srl_json_enter(&reader, '{')
                   ? make_object(self, &reader)
                   : NULL;
    default:
        return json_null();
    }
}

/* A list of columns repeats a few types and flags thousands of times, and each is made once. */
static json_t *share_or_make(builder *self, const srl_json_token *token)
{
    srl_span text = token->text;
    if (text.size > SHARED_TEXT_MAX_BYTES) {
        return make_value(self, token);
    }
    shared_value *slot = &self->shared[srl_crc32c(0, text) % SHARED_COUNT];
    if (slot->value == NULL || !srl_span_equals(slot->text, text)) {
        json_t *value = make_value(self, token);
        json_decref(slot->value);
        *slot = (shared_value){text, value};
    }
    return json_incref(slot->value);
}

srload_status srl_json_tree(srl_span text, json_t **out, srload_error **err)
{
    srl_json_token token;
    *out = NULL;
    SRL_TRY(srl_json_parse(text, &token, err));
    builder self = {.allowance_bytes = BASE_ALLOWANCE_BYTES + ALLOWANCE_PER_BYTE * text.size};
    *out = make_value(&self, &token);
    for (size_t i = 0; i < SHARED_COUNT; i++) {
        json_decref(self.shared[i].value);
    }
    srl_buf_free(&self.scratch);
    if (self.is_too_large) {
        return srl_refuse(err, "invalid_json", "it has too many values for its size");
    }
    return *out != NULL ? SRLOAD_OK : srl_fail_nomem(err);
}

const char *srl_json_member(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text != NULL ? text : "";
}
