#include "schema/limits.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "base/text/json.h"
#include "base/text/json_tree.h"

/* Spool files store each limit under its name here, so a name must never change. */
typedef struct member {
    const char *name;
    size_t offset;
} member;

#define MEMBER(name) #name, offsetof(srl_limits, name)

static const member numbers[] = {
    {MEMBER(unsigned_bits)},  {MEMBER(first_micros)}, {MEMBER(end_micros)}, {MEMBER(tick_micros)},
    {MEMBER(least_exponent)}, {MEMBER(end_exponent)}, {MEMBER(form_size)},
};
static const member flags[] = {
    {MEMBER(unifies_array_numbers)},
    {MEMBER(unifies_array_texts)},
    {MEMBER(is_bfloat16)},
    {MEMBER(refuses_early_fractions)},
    {MEMBER(is_uuid)},
    {MEMBER(is_positional)},
    {MEMBER(refuses_null)},
    {"may_repeat", offsetof(srl_limits, accepts_arrays)},
    {MEMBER(counts_chars)},
    {"refuses_nul", offsetof(srl_limits, refuses_zero_byte)},
    {MEMBER(is_padded)},
    {MEMBER(is_plain_real)},
    {MEMBER(is_wall_clock)},
    {MEMBER(is_instant)},
    {MEMBER(refuses_backslash)},
    {MEMBER(is_flat_json)},
    {MEMBER(has_exact_numbers)},
    {"needs_next_day", offsetof(srl_limits, is_partitioned_by_day)},
};
static const char *const form_names[SRL_TEXT_FORM_COUNT] = {
    [SRL_TEXT_PLAIN] = "",
    [SRL_TEXT_ENUM] = "enum",
    [SRL_TEXT_SET] = "set",
    [SRL_TEXT_ORDERED_SET] = "ordered_set",
    [SRL_TEXT_TIME] = "time",
    [SRL_TEXT_TIME_WITH_OFFSET] = "time_with_offset",
    [SRL_TEXT_DURATION] = "duration",
    [SRL_TEXT_INTERVAL] = "interval",
    [SRL_TEXT_TIME_RANGE] = "time_range",
    [SRL_TEXT_YEAR] = "year",
    [SRL_TEXT_NUMBER] = "number",
    [SRL_TEXT_SHORT_NUMBER] = "short_number",
    [SRL_TEXT_TEXT_OR_NUMBER] = "text_or_number",
    [SRL_TEXT_MONEY] = "money",
    [SRL_TEXT_BITS] = "bits",
    [SRL_TEXT_INET] = "inet",
    [SRL_TEXT_IPV4] = "ipv4",
    [SRL_TEXT_IPV6] = "ipv6",
    [SRL_TEXT_LEXEMES] = "lexemes",
};

static int64_t number_at(const srl_limits *limits, size_t index)
{
    return *(const int64_t *)((const char *)limits + numbers[index].offset);
}

srload_status srl_limits_set_zone(srl_limits *limits, const char *name, srload_error **err)
{
    limits->zone_name = srl_strdup(name);
    return limits->zone_name != NULL ? srl_zone_open(name, &limits->zone, err)
                                     : srl_fail_nomem(err);
}

static bool has_same_form(const srl_limits *a, const srl_limits *b)
{
    return a->form == b->form && a->form_size == b->form_size &&
           strcmp(a->members != NULL ? a->members : "", b->members != NULL ? b->members : "") == 0;
}

bool srl_limits_narrow(const srl_limits *narrow, const srl_limits *wide)
{
    if (narrow->form != SRL_TEXT_PLAIN && !has_same_form(narrow, wide)) {
        return true;
    }
    for (size_t i = 0; i < SRL_COUNT(numbers); i++) {
        if (number_at(narrow, i) != 0 && number_at(narrow, i) != number_at(wide, i)) {
            return true;
        }
    }
    return narrow->is_uuid > wide->is_uuid || narrow->is_positional > wide->is_positional ||
           narrow->unifies_array_numbers > wide->unifies_array_numbers ||
           narrow->unifies_array_texts > wide->unifies_array_texts ||
           narrow->is_bfloat16 > wide->is_bfloat16 ||
           narrow->refuses_early_fractions > wide->refuses_early_fractions ||
           narrow->refuses_null > wide->refuses_null ||
           narrow->refuses_zero_byte > wide->refuses_zero_byte ||
           narrow->is_padded > wide->is_padded || narrow->is_plain_real > wide->is_plain_real ||
           narrow->is_wall_clock > wide->is_wall_clock || narrow->is_instant > wide->is_instant ||
           narrow->refuses_backslash > wide->refuses_backslash ||
           narrow->is_flat_json > wide->is_flat_json ||
           narrow->is_partitioned_by_day > wide->is_partitioned_by_day;
}

bool srl_limits_are_set(const srl_limits *limits)
{
    return limits->accepts_arrays || limits->has_exact_numbers ||
           srl_limits_narrow(limits, &(srl_limits){0});
}

void srl_limits_put_json(srl_buf *out, const srl_limits *limits)
{
    srl_buf_put_char(out, '{');
    size_t start = out->size;
    for (size_t i = 0; i < SRL_COUNT(numbers); i++) {
        if (number_at(limits, i) != 0) {
            srl_buf_printf(out, "\"%s\":%" PRId64 ",", numbers[i].name, number_at(limits, i));
        }
    }
    for (size_t i = 0; i < SRL_COUNT(flags); i++) {
        if (*(const bool *)((const char *)limits + flags[i].offset)) {
            srl_buf_printf(out, "\"%s\":true,", flags[i].name);
        }
    }
    if (limits->form != SRL_TEXT_PLAIN) {
        srl_buf_printf(out, "\"form\":\"%s\",", form_names[limits->form]);
    }
    if (limits->members != NULL) {
        srl_buf_put_text(out, "\"members\":");
        srl_json_put_string(out, srl_span_of(limits->members));
        srl_buf_put_char(out, ',');
    }
    if (limits->zone_name != NULL) {
        srl_buf_put_text(out, "\"zone\":");
        srl_json_put_string(out, srl_span_of(limits->zone_name));
    } else {
        out->size -= out->size > start;
    }
    srl_buf_put_char(out, '}');
}

srload_status srl_limits_from_json(const json_t *object, srl_limits *limits, srload_error **err)
{
    for (size_t i = 0; i < SRL_COUNT(numbers); i++) {
        *(int64_t *)((char *)limits + numbers[i].offset) =
            json_integer_value(json_object_get(object, numbers[i].name));
    }
    for (size_t i = 0; i < SRL_COUNT(flags); i++) {
        *(bool *)((char *)limits + flags[i].offset) =
            json_is_true(json_object_get(object, flags[i].name));
    }
    for (srl_text_form form = 0; form < SRL_TEXT_FORM_COUNT; form++) {
        if (strcmp(form_names[form], srl_json_member(object, "form")) == 0) {
            limits->form = form;
        }
    }
    if (limits->unsigned_bits < 0 || limits->unsigned_bits > 128 || limits->tick_micros < 0 ||
        limits->tick_micros > 1000000 || limits->form_size < 0 ||
        (limits->form == SRL_TEXT_MONEY && limits->form_size > SRL_MONEY_DIGITS)) {
        return srl_bad_option(err, "a type's limits make no sense");
    }
    const char *members = srl_json_member(object, "members");
    if (members[0] != '\0' && (limits->members = srl_strdup(members)) == NULL) {
        return srl_fail_nomem(err);
    }
    const char *zone_name = srl_json_member(object, "zone");
    return zone_name[0] != '\0' ? srl_limits_set_zone(limits, zone_name, err) : SRLOAD_OK;
}

void srl_limits_free(srl_limits *limits)
{
    srl_free(limits->members);
    srl_free(limits->zone_name);
    srl_zone_free(&limits->zone);
}
