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
    {MEMBER(unsigned_bits)}, {MEMBER(first_micros)},   {MEMBER(end_micros)},
    {MEMBER(tick_micros)},   {MEMBER(least_exponent)}, {MEMBER(end_exponent)},
};
static const member flags[] = {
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
    {"needs_next_day", offsetof(srl_limits, is_partitioned_by_day)},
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

bool srl_limits_narrow(const srl_limits *narrow, const srl_limits *wide)
{
    for (size_t i = 0; i < SRL_COUNT(numbers); i++) {
        if (number_at(narrow, i) != 0 && number_at(narrow, i) != number_at(wide, i)) {
            return true;
        }
    }
    return narrow->is_uuid > wide->is_uuid || narrow->is_positional > wide->is_positional ||
           narrow->refuses_null > wide->refuses_null ||
           narrow->refuses_zero_byte > wide->refuses_zero_byte ||
           narrow->is_padded > wide->is_padded || narrow->is_plain_real > wide->is_plain_real ||
           narrow->is_wall_clock > wide->is_wall_clock || narrow->is_instant > wide->is_instant ||
           narrow->refuses_backslash > wide->refuses_backslash ||
           narrow->is_flat_json > wide->is_flat_json ||
           narrow->is_partitioned_by_day > wide->is_partitioned_by_day;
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
    if (limits->unsigned_bits < 0 || limits->unsigned_bits > 128 || limits->tick_micros < 0 ||
        limits->tick_micros > 1000000) {
        return srl_bad_option(err, "a type's limits make no sense");
    }
    const char *zone_name = srl_json_member(object, "zone");
    return zone_name[0] != '\0' ? srl_limits_set_zone(limits, zone_name, err) : SRLOAD_OK;
}

void srl_limits_free(srl_limits *limits)
{
    srl_free(limits->zone_name);
    srl_zone_free(&limits->zone);
}
