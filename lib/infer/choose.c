/* Chooses the type that holds all of a profile's values exactly, with room for later ones. */
#include "base/alloc.h"
#include "infer/profile.h"

enum {
    NUMBER_FORMS = SRL_FORM_INTEGER | SRL_FORM_FRACTION | SRL_FORM_EXPONENT | SRL_FORM_NON_FINITE |
                   SRL_FORM_FLOAT | SRL_FORM_DOUBLE,
    NESTED_FORMS = SRL_FORM_LIST | SRL_FORM_MAP | SRL_FORM_STRUCT | SRL_FORM_DOCUMENT,

    SHORT_DECIMAL_DIGITS = 18,
    LONG_DECIMAL_DIGITS = 38,
    SPARE_DIGITS = 4,
    /* More places than this are a measurement's, unless all values have equally many. */
    MONEY_SCALE = 6,
    FIXED_SCALE = 12,

    /* No scalar is longer than this as text, however a file spells it. */
    SHORT_TEXT_BYTES = 255,
    LONG_TEXT_BYTES = 65533,
    TEXT_GROWTH = 4,
};

static bool has_only(const srl_profile *profile, unsigned forms)
{
    return profile->forms != 0 && (profile->forms & ~forms) == 0;
}

static bool choose_decimal(const srl_profile *profile, srl_type *type)
{
    int64_t scale = profile->max_scale;
    if (profile->whole_digits + scale > LONG_DECIMAL_DIGITS) {
        return false;
    }
    /* The amounts 0.5 and 1.5 have cents too. */
    bool is_fixed = profile->has_declared_scale || profile->has_quoted_number;
    scale += !is_fixed && profile->whole_digits + scale < LONG_DECIMAL_DIGITS ? scale % 2 : 0;
    bool is_short = profile->whole_digits + SPARE_DIGITS + scale <= SHORT_DECIMAL_DIGITS;
    type->kind = SRL_DECIMAL;
    type->precision = is_short ? SHORT_DECIMAL_DIGITS : LONG_DECIMAL_DIGITS;
    type->scale = (int)scale;
    return true;
}

static bool choose_number(const srl_profile *profile, srl_type *type)
{
    bool has_one_scale = profile->least_scale == profile->max_scale;
    if (profile->has_quoted_number) {
        /* Strings are amounts only if a DECIMAL would spell each of them the same. */
        return has_only(profile, SRL_FORM_FRACTION) && has_one_scale &&
               choose_decimal(profile, type);
    }
    if (has_only(profile, SRL_FORM_INTEGER)) {
        type->kind = profile->exceeds_bigint ? SRL_LARGEINT : SRL_BIGINT;
        return profile->whole_digits <= LONG_DECIMAL_DIGITS;
    }
    bool is_exact = has_only(profile, SRL_FORM_INTEGER | SRL_FORM_FRACTION | SRL_FORM_EXPONENT);
    bool is_money = (profile->forms & SRL_FORM_EXPONENT) == 0 &&
                    profile->max_scale <= (has_one_scale ? FIXED_SCALE : MONEY_SCALE);
    if (is_exact && (is_money || profile->has_declared_scale || profile->exceeds_double) &&
        choose_decimal(profile, type)) {
        return true;
    }
    type->kind = has_only(profile, SRL_FORM_FLOAT) ? SRL_FLOAT : SRL_DOUBLE;
    return !profile->exceeds_double && !has_only(profile, SRL_FORM_NON_FINITE);
}

static bool choose_text(const srl_profile *profile, srl_type_kind kind, srl_type *type)
{
    size_t wanted = TEXT_GROWTH * profile->max_bytes;
    type->kind = kind;
    type->length = profile->forms != 0 && wanted <= SHORT_TEXT_BYTES ? SHORT_TEXT_BYTES
                   : wanted <= LONG_TEXT_BYTES                       ? LONG_TEXT_BYTES
                                                                     : SRL_PROFILE_TEXT_MAX_BYTES;
    return profile->max_bytes <= type->length;
}

/* Returns false unless a scalar type holds every value as what it is. */
static bool choose_scalar(const srl_profile *profile, srl_type *type)
{
    if (has_only(profile, SRL_FORM_BOOL)) {
        type->kind = SRL_BOOLEAN;
        return true;
    }
    if (has_only(profile, NUMBER_FORMS) && choose_number(profile, type)) {
        return true;
    }
    if (has_only(profile, SRL_FORM_DATE | SRL_FORM_TIME) && !profile->needs_zone &&
        !profile->needs_rounding) {
        type->kind = has_only(profile, SRL_FORM_DATE) ? SRL_DATE : SRL_DATETIME;
        return true;
    }
    return !profile->has_non_string && (profile->forms != 0 || profile->is_declared) &&
           choose_text(profile, SRL_VARCHAR, type);
}

/* Sets `*is_found` unless the values need JSON or text, as when their parts are of mixed kinds. */
static srload_status choose_exact(const srl_profile *profile, srl_type *type, bool *is_found,
                                  srload_error **err)
{
    type->kind = has_only(profile, SRL_FORM_LIST)     ? SRL_ARRAY
                 : has_only(profile, SRL_FORM_MAP)    ? SRL_MAP
                 : has_only(profile, SRL_FORM_STRUCT) ? SRL_STRUCT
                                                      : SRL_ANY;
    if (type->kind == SRL_ANY) {
        *is_found = choose_scalar(profile, type);
        return SRLOAD_OK;
    }
    *is_found = true;
    for (size_t i = 0; *is_found && i < profile->part_count; i++) {
        const srl_profile *part = &profile->parts[i];
        srl_type *child = srl_push(&type->children, &type->child_count, sizeof *child);
        if (child == NULL || (type->kind == SRL_STRUCT &&
                              (child->field_name = srl_strdup(part->field_name)) == NULL)) {
            return srl_fail_nomem(err);
        }
        /* Two spellings of one date would be one key, so strings stay text there. */
        bool is_key = type->kind == SRL_MAP && i == 0;
        if (is_key && !part->has_non_string && !has_only(part, NUMBER_FORMS)) {
            *is_found = choose_text(part, SRL_VARCHAR, child);
        } else {
            SRL_TRY(choose_exact(part, child, is_found, err));
            *is_found &= !is_key || child->kind < SRL_JSON;
        }
    }
    return SRLOAD_OK;
}

srload_status srl_profile_choose(const srl_profile *profile, srl_type *type, srload_error **err)
{
    bool is_found;
    SRL_TRY(choose_exact(profile, type, &is_found, err));
    if (is_found) {
        return SRLOAD_OK;
    }
    srl_type_free(type);
    if (has_only(profile, SRL_FORM_BYTES)) {
        choose_text(profile, SRL_VARBINARY, type);
        return SRLOAD_OK;
    }
    if (has_only(profile, NESTED_FORMS) && !profile->refuses_json) {
        type->kind = SRL_JSON;
        return SRLOAD_OK;
    }
    if (profile->refuses_text) {
        return srl_refuse(err, "not_representable",
                          "no one type holds its values, and text cannot hold the NaN, infinity or "
                          "binary data among them");
    }
    return choose_text(profile, SRL_VARCHAR, type)
               ? SRLOAD_OK
               : srl_refuse(err, "too_long", "only text can hold its values, and one has %zu bytes",
                            profile->max_bytes);
}
