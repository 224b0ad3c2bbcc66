/* Adds JSON values to a profile. An array may become an ARRAY, and an object is a document. */
#include <math.h>

#include "base/alloc.h"
#include "base/text/text.h"
#include "format/nested.h"
#include "infer/profile.h"

/* A store may keep each member of its documents as a column of doubles. */
static srload_status check_member_integer(const srl_nested_writer *writer, const srl_type *type,
                                          srl_span text, uint64_t magnitude, srload_error **err)
{
    (void)writer, (void)type, (void)text;
    return magnitude <= UINT64_C(1) << 53
               ? SRLOAD_OK
               : srl_refuse(err, "too_precise", "a double cannot hold the integer");
}

srload_status srl_profile_check_document(srl_profiler *profiler, srl_profile *profile,
                                         srl_span json, bool *has_repeated_key, srload_error **err)
{
    static const srl_type type = {.kind = SRL_JSON};
    static const srl_nested_syntax syntax = {.check_member_integer = check_member_integer};
    srl_format format = {.layout = profiler->layout};
    srl_nested_writer writer = {&syntax, &format, &profiler->checked, .strings = &profiler->strings,
                                .seen_keys = &profiler->seen_keys};
    srl_buf_reset(&profiler->checked);
    srl_keymap_clear(&profiler->seen_keys);
    srload_error *refusal = NULL;
    srload_status status = srl_write_document(&writer, &type, json, &refusal);
    *has_repeated_key = status != SRLOAD_OK && strcmp(refusal->cause, "duplicate_field") == 0;
    srload_error_free(refusal);
    profile->max_bytes = SRL_MAX(profile->max_bytes, json.size);
    profile->refuses_json |= status == SRLOAD_ERR_ROW;
    return status == SRLOAD_ERR_NOMEM ? srl_fail_nomem(err) : SRLOAD_OK;
}

static srload_status add_string(srl_profiler *profiler, srl_profile *profile,
                                const srl_json_token *token, srload_error **err)
{
    srl_buf_reset(&profiler->strings);
    srl_span text = srl_json_string(token, &profiler->strings);
    if (profiler->strings.failed) {
        return srl_fail_nomem(err);
    }
    srload_value value = srload_text(text.data, text.size);
    return (profile->forms & SRL_FORM_TEXT) == 0 && srl_profile_add_amount(profile, text)
               ? SRLOAD_OK
               : srl_profile_add_scalar(profiler, profile, &value, err);
}

static srload_status add_part(srl_profiler *profiler, srl_profile *profile,
                              const srl_json_token *token, int depth, srload_error **err);

static srload_status add_elements(srl_profiler *profiler, srl_profile *profile, srl_span array,
                                  int depth, srload_error **err)
{
    srl_profile *elements = srl_profile_part(profile, 0);
    if (elements == NULL) {
        return srl_fail_nomem(err);
    }
    profile->forms |= SRL_FORM_LIST;
    srl_json_reader reader = srl_json_read(array);
    reader.takes_non_finite = true;
    srl_json_enter(&reader, '[');
    for (srl_json_token element; srl_json_next(&reader, NULL, &element);) {
        SRL_TRY(add_part(profiler, elements, &element, depth + 1, err));
    }
    return SRLOAD_OK;
}

static srload_status add_part(srl_profiler *profiler, srl_profile *profile,
                              const srl_json_token *token, int depth, srload_error **err)
{
    if (token->kind == SRL_JSON_NULL) {
        return SRLOAD_OK;
    }
    if (token->kind == SRL_JSON_STRING) {
        return add_string(profiler, profile, token, err);
    }
    if (token->kind < SRL_JSON_ARRAY) {
        /* Only a column of doubles takes Python's NaN and Infinity. */
        bool is_finite =
            token->kind == SRL_JSON_BOOL || srl_is_digit(token->text.data[token->text.size - 1]);
        srload_value value = !is_finite ? srload_double(NAN)
                             : token->kind == SRL_JSON_BOOL
                                 ? srload_bool(token->text.data[0] == 't')
                                 : srload_decimal(token->text.data, token->text.size);
        return srl_profile_add_scalar(profiler, profile, &value, err);
    }
    profile->has_non_string = true;
    if (token->kind == SRL_JSON_ARRAY && depth < SRL_PROFILE_DEPTH_MAX) {
        return add_elements(profiler, profile, token->text, depth, err);
    }
    profile->forms |= SRL_FORM_DOCUMENT;
    return SRLOAD_OK;
}

/* The text is valid but for those words, so it has one if a strict reader stops. */
static bool has_non_finite(srl_span json)
{
    return (memmem(json.data, json.size, "NaN", 3) != NULL ||
            memmem(json.data, json.size, "Infinity", 8) != NULL) &&
           srl_json_parse(json, &(srl_json_token){0}, NULL) != SRLOAD_OK;
}

srload_status srl_profile_add_token(srl_profiler *profiler, srl_profile *profile,
                                    const srl_json_token *token, srload_error **err)
{
    if (token->kind >= SRL_JSON_ARRAY && has_non_finite(token->text)) {
        profile->refuses_json = profile->refuses_text = true;
    } else if (token->kind >= SRL_JSON_ARRAY) {
        SRL_TRY(srl_profile_check_document(profiler, profile, token->text, &(bool){false}, err));
    }
    return add_part(profiler, profile, token, 0, err);
}

srload_status srl_profile_add_value(srl_profiler *profiler, srl_profile *profile,
                                    const srload_value *value, srload_error **err)
{
    if (value->kind != SRLOAD_KIND_JSON) {
        return srl_profile_add_scalar(profiler, profile, value, err);
    }
    srl_json_token token;
    if ((profile->forms & SRL_FORM_TEXT) == 0 && value->as.ptr != NULL &&
        value->size != UINT32_MAX &&
        srl_json_parse(srl_value_span(value), &token, NULL) == SRLOAD_OK &&
        token.kind >= SRL_JSON_ARRAY) {
        profile->max_bytes = SRL_MAX(profile->max_bytes, value->size);
        return srl_profile_add_token(profiler, profile, &token, err);
    }
    /* A text column takes any other JSON as it is spelt. */
    srload_value text = {SRLOAD_KIND_TEXT, value->size, value->as};
    profile->forms |= SRL_FORM_TEXT;
    return srl_profile_add_scalar(profiler, profile, &text, err);
}
