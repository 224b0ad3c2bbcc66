/* Adds scalars to a profile. */
#include "infer/profile.h"

#include <math.h>

#include "base/alloc.h"
#include "base/text/number.h"
#include "base/text/text.h"
#include "base/text/utf8.h"

enum {
    DOUBLE_DIGITS = 15, /* A double keeps any number of this many digits. */
};

static const uint64_t double_integer_max = UINT64_C(1) << 53;

static void add_digits(srl_profile *profile, unsigned form, int64_t whole_digits, int64_t scale)
{
    bool is_first = (profile->forms & (SRL_FORM_INTEGER | SRL_FORM_FRACTION)) == 0;
    profile->forms |= form;
    profile->whole_digits = SRL_MAX(profile->whole_digits, whole_digits);
    profile->max_scale = SRL_MAX(profile->max_scale, scale);
    profile->least_scale = is_first ? scale : SRL_MIN(profile->least_scale, scale);
}

static void add_integer(srl_profile *profile, uint64_t magnitude)
{
    int64_t digits = 1;
    for (uint64_t rest = magnitude; rest >= 10; rest /= 10) {
        digits++;
    }
    add_digits(profile, SRL_FORM_INTEGER, digits, 0);
    profile->exceeds_double |= magnitude > double_integer_max;
}

/* Finds which types are too narrow for a number that has many digits, or an exponent. */
static void measure_long_number(srl_profile *profile, const srl_number *number)
{
    int64_t integer;
    bool is_bigint = srl_number_to_int(number, &integer);
    profile->exceeds_bigint |= !is_bigint;
    if (!profile->exceeds_double && !(is_bigint && integer >= -(int64_t)double_integer_max &&
                                      integer <= (int64_t)double_integer_max)) {
        profile->exceeds_double = !srl_number_survives(number, srl_number_to_double(number));
    }
}

static const char *skip_digits(const char *at, const char *end)
{
    while (at < end && srl_is_digit(*at)) {
        at++;
    }
    return at;
}

static bool is_non_finite(srl_span text, bool has_sign)
{
    srl_span word = {text.data + has_sign, text.size - has_sign};
    return srl_span_is_nocase(text, "nan") || srl_span_is_nocase(word, "inf") ||
           srl_span_is_nocase(word, "infinity");
}

/* Returns false for text that is no number, and for a code such as 007 or +4912, which is text. */
static bool add_number(srl_profile *profile, srl_span text)
{
    const char *end = text.data + text.size;
    bool has_sign = text.size > 0 && text.data[0] == '-';
    const char *start = text.data + has_sign, *point = skip_digits(start, end);
    const char *rest = point < end && *point == '.' ? skip_digits(point + 1, end) : point;
    int64_t whole_digits = point - start, scale = rest > point ? rest - point - 1 : 0;
    if (rest == start) {
        bool is_word = is_non_finite(text, has_sign);
        profile->forms |= is_word ? SRL_FORM_NON_FINITE : 0;
        return is_word;
    }
    if ((whole_digits > 1 && *start == '0') || (rest > point && scale == 0)) {
        return false;
    }
    unsigned form = scale > 0 ? SRL_FORM_FRACTION : SRL_FORM_INTEGER;
    if (rest < end || whole_digits + scale > DOUBLE_DIGITS) {
        srl_number number;
        if (!srl_number_parse(text, &number)) {
            return false;
        }
        measure_long_number(profile, &number);
        if (rest < end) {
            form = SRL_FORM_EXPONENT;
            whole_digits = number.point;
            scale = srl_number_scale(&number);
        }
    }
    add_digits(profile, form, whole_digits, scale);
    return true;
}

bool srl_profile_add_amount(srl_profile *profile, srl_span text)
{
    const char *end = text.data + text.size;
    const char *start = text.data + (text.size > 0 && text.data[0] == '-');
    const char *point = skip_digits(start, end);
    if (point == start || end - point < 3 || *point != '.' || skip_digits(point + 1, end) < end ||
        !add_number(profile, text)) {
        return false;
    }
    profile->has_quoted_number = true;
    profile->max_bytes = SRL_MAX(profile->max_bytes, text.size);
    return true;
}

static void add_moment(srl_profile *profile, unsigned form, int64_t micros)
{
    bool is_first = !profile->has_time_range;
    profile->forms |= form;
    profile->has_time_range = true;
    profile->first_micros = is_first ? micros : SRL_MIN(profile->first_micros, micros);
    profile->last_micros = is_first ? micros : SRL_MAX(profile->last_micros, micros);
}

static srload_status add_time(const srl_rules *rules, srl_profile *profile,
                              const srload_value *value, srload_error **err)
{
    static const srl_type datetime = {.kind = SRL_DATETIME};
    srl_cell cell;
    SRL_TRY(srl_check_time(&datetime, value, rules, &cell, err));
    add_moment(profile, value->kind == SRLOAD_KIND_DATE ? SRL_FORM_DATE : SRL_FORM_TIME,
               cell.integer);
    return SRLOAD_OK;
}

static bool add_time_text(const srl_rules *rules, srl_profile *profile, const srload_value *value)
{
    srl_time_text time;
    if (!srl_time_parse(srl_value_span(value), &time)) {
        return false;
    }
    if (!time.has_offset && !time.has_surplus) {
        add_moment(profile, value->size == SRL_DATE_BYTES ? SRL_FORM_DATE : SRL_FORM_TIME,
                   time.micros);
        return srl_day_is_storable(srl_floor_div(time.micros, SRL_MICROS_PER_DAY));
    }
    profile->forms |= SRL_FORM_TIME;
    profile->needs_zone |= time.has_offset && rules->zone == NULL;
    profile->needs_rounding |= time.has_surplus && !rules->rounding;
    return profile->needs_zone || profile->needs_rounding ||
           add_time(rules, profile, value, NULL) == SRLOAD_OK;
}

static srload_status check_size(srl_span text, size_t max_bytes, srload_error **err)
{
    return text.size <= max_bytes
               ? SRLOAD_OK
               : srl_refuse(err, "too_long", "%zu bytes are more than the %zu that a column takes",
                            text.size, max_bytes);
}

static srload_status add_text(srl_profile *profile, srl_span text, srload_error **err)
{
    SRL_TRY(check_size(text, SRL_PROFILE_TEXT_MAX_BYTES, err));
    size_t valid_size = srl_utf8_valid_size(text);
    if (valid_size < text.size) {
        return srl_refuse(err, "invalid_utf8", "the text is not UTF-8 at byte %zu", valid_size);
    }
    profile->forms |= SRL_FORM_TEXT;
    return SRLOAD_OK;
}

static srload_status add_span(const srl_rules *rules, srl_profile *profile,
                              const srload_value *value, srload_error **err)
{
    srl_span text = srl_value_span(value);
    if (value->size == UINT32_MAX || (value->as.ptr == NULL && value->size > 0)) {
        return srl_refuse(err, "invalid_value",
                          "the value's pointer is NULL, or its size too large");
    }
    /* After one value that only text can hold, the others need not be read. */
    bool is_open = (profile->forms & SRL_FORM_TEXT) == 0;
    if (value->kind == SRLOAD_KIND_BYTES) {
        SRL_TRY(check_size(text, SRL_PROFILE_BINARY_MAX_BYTES, err));
        profile->forms |= SRL_FORM_BYTES;
        profile->refuses_text |= !profile->refuses_text && srl_utf8_valid_size(text) < text.size;
    } else if (!is_open ||
               !(value->kind == SRLOAD_KIND_DECIMAL ? add_number(profile, text)
                                                    : add_time_text(rules, profile, value))) {
        SRL_TRY(add_text(profile, text, err));
    }
    profile->max_bytes = SRL_MAX(profile->max_bytes, text.size);
    return SRLOAD_OK;
}

srload_status srl_profile_add_scalar(srl_profiler *profiler, srl_profile *profile,
                                     const srload_value *value, srload_error **err)
{
    const srl_rules *rules = &profiler->layout->rules;
    profile->has_non_string |= value->kind != SRLOAD_KIND_TEXT;
    switch (value->kind) {
    case SRLOAD_KIND_BOOL:
        profile->forms |= SRL_FORM_BOOL;
        return SRLOAD_OK;
    case SRLOAD_KIND_INT:
        add_integer(profile, value->as.i64 < 0 ? -value->as.u64 : value->as.u64);
        return SRLOAD_OK;
    case SRLOAD_KIND_UINT:
        add_integer(profile, value->as.u64);
        profile->exceeds_bigint |= value->as.u64 > INT64_MAX;
        return SRLOAD_OK;
    case SRLOAD_KIND_DOUBLE:
        profile->forms |= SRL_FORM_DOUBLE;
        profile->refuses_text |= !isfinite(value->as.f64);
        return SRLOAD_OK;
    case SRLOAD_KIND_DATE:
    case SRLOAD_KIND_DATETIME:
    case SRLOAD_KIND_INSTANT:
        return add_time(rules, profile, value, err);
    case SRLOAD_KIND_TEXT:
    case SRLOAD_KIND_BYTES:
    case SRLOAD_KIND_DECIMAL:
        return add_span(rules, profile, value, err);
    default:
        return srl_refuse(err, "invalid_value", "%u is no kind of value", (unsigned)value->kind);
    }
}

srl_profile *srl_profile_part(srl_profile *profile, size_t index)
{
    while (profile->part_count <= index) {
        if (srl_push(&profile->parts, &profile->part_count, sizeof *profile->parts) == NULL) {
            return NULL;
        }
    }
    return &profile->parts[index];
}

void srl_profile_free(srl_profile *profile)
{
    for (size_t i = 0; i < profile->part_count; i++) {
        srl_profile_free(&profile->parts[i]);
    }
    srl_free(profile->parts);
    srl_free(profile->field_name);
}

void srl_profiler_free(srl_profiler *profiler)
{
    srl_buf_free(&profiler->strings);
    srl_buf_free(&profiler->document);
    srl_buf_free(&profiler->checked);
    srl_keymap_free(&profiler->seen_keys);
}
