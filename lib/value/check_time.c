/* Checks values for DATE and DATETIME. */
#include "base/text/text.h"
#include "value/check.h"
#include "value/wrong_type.h"

/* These lie a little outside the years 0000 to 9999. Arithmetic between them cannot overflow. */
static const int64_t earliest_day = -720000;
static const int64_t latest_day = 2933000;

static srload_status refuse_range(srload_error **err)
{
    return srl_refuse(err, "out_of_range",
                      "the date is outside the years 0000 to 9999, or is 0000-02-29; "
                      "dates count days and times microseconds");
}

/* This is a time as it was given: on some wall clock, or in UTC. */
typedef struct moment {
    int64_t micros;
    bool is_instant;
} moment;

static srload_status read_text(srl_span text, const srl_rules *rules, moment *out,
                               srload_error **err)
{
    srl_time_text time;
    if (!srl_time_parse(text, &time)) {
        return srl_refuse(err, "invalid_date",
                          "\"%s\" is not a real date in the form YYYY-MM-DD[ HH:MM:SS[.ffffff]]",
                          srl_excerpt_of(text).text);
    }
    if (time.has_surplus && !rules->rounding) {
        return srl_refuse(err, "too_precise",
                          "\"%s\" is finer than a microsecond; set rounding=true to round it",
                          srl_excerpt_of(text).text);
    }
    *out =
        (moment){time.micros + time.surplus_rounds_up - time.offset_seconds * SRL_MICROS_PER_SECOND,
                 time.has_offset};
    return SRLOAD_OK;
}

static srload_status read_moment(const srl_type *type, const srload_value *value,
                                 const srl_rules *rules, moment *out, srload_error **err)
{
    switch (value->kind) {
    case SRLOAD_KIND_DATETIME:
    case SRLOAD_KIND_INSTANT:
        *out = (moment){value->as.i64, value->kind == SRLOAD_KIND_INSTANT};
        return SRLOAD_OK;
    case SRLOAD_KIND_DATE:
        return __builtin_mul_overflow(value->as.i64, SRL_MICROS_PER_DAY, &out->micros)
                   ? refuse_range(err)
                   : SRLOAD_OK;
    case SRLOAD_KIND_TEXT:
        return read_text(srl_value_span(value), rules, out, err);
    default:
        return srl_refuse_kind(type, value, err);
    }
}

static bool is_near(int64_t micros)
{
    return micros >= earliest_day * SRL_MICROS_PER_DAY && micros <= latest_day * SRL_MICROS_PER_DAY;
}

static int64_t offset_at(const srl_zone *zone, int64_t micros)
{
    return srl_zone_offset(zone, srl_floor_div(micros, SRL_MICROS_PER_SECOND)) *
           SRL_MICROS_PER_SECOND;
}

static srload_status to_wall_clock(const srl_rules *rules, int64_t *micros, srload_error **err)
{
    if (rules->zone == NULL) {
        return srl_refuse(err, "no_timezone",
                          "an instant, or a time with Z or an offset, has no wall clock until "
                          "the option timezone is set");
    }
    if (!is_near(*micros)) {
        return refuse_range(err);
    }
    *micros += offset_at(rules->zone, *micros);
    return SRLOAD_OK;
}

/* A wall clock in a repeated hour is taken for the earlier of its two instants. */
static srload_status to_instant(const srl_zone *zone, moment *time, srload_error **err)
{
    for (int side = -1; side <= 1; side += 2) {
        int64_t offset = offset_at(zone, time->micros + side * SRL_MICROS_PER_DAY);
        if (offset_at(zone, time->micros - offset) == offset) {
            *time = (moment){time->micros - offset, true};
            return SRLOAD_OK;
        }
    }
    return srl_refuse(err, "invalid_date", "the clocks of its zone skipped that time");
}

static srload_status check_range(const srl_limits *limits, int64_t micros, srload_error **err)
{
    if (!srl_day_is_storable(srl_floor_div(micros, SRL_MICROS_PER_DAY))) {
        return refuse_range(err);
    }

    /* A day's last partition ends on the next day, so the column must be able to hold that too. */
    if (limits->is_partitioned_by_day && micros < 0 &&
        !srl_day_is_storable(srl_floor_div(micros, SRL_MICROS_PER_DAY) + 1)) {
        return srl_refuse(
            err, "out_of_range",
            "a partition for 0000-02-28 would end on 0000-02-29, which the server cannot "
            "read, and no later load into the table could succeed");
    }
    if (limits->refuses_early_fractions && micros < 0 && micros % SRL_MICROS_PER_SECOND != 0) {
        return srl_refuse(err, "not_representable",
                          "this release of the server misreads a fraction of a second before 1970");
    }
    if (limits->end_micros == 0 ||
        (micros >= limits->first_micros && micros < limits->end_micros)) {
        return SRLOAD_OK;
    }
    char first[16] = "";
    char last[16] = "";
    srl_write_date(first, srl_floor_div(limits->first_micros, SRL_MICROS_PER_DAY));
    srl_write_date(last, srl_floor_div(limits->end_micros - 1, SRL_MICROS_PER_DAY));
    return srl_refuse(err, "out_of_range", "the column reaches only from %s to %s", first, last);
}

srload_status srl_check_time(const srl_type *type, const srload_value *value,
                             const srl_rules *rules, srl_cell *cell, srload_error **err)
{
    moment time = {0};
    SRL_TRY(read_moment(type, value, rules, &time, err));
    if (time.is_instant) {
        SRL_TRY(to_wall_clock(rules, &time.micros, err));
    }
    SRL_TRY(check_range(&type->limits, time.micros, err));
    cell->kind = SRL_CELL_DATETIME;
    cell->integer = time.micros;
    if (type->kind == SRL_DATETIME) {
        return SRLOAD_OK;
    }
    int64_t days = srl_floor_div(time.micros, SRL_MICROS_PER_DAY);
    if (time.micros != days * SRL_MICROS_PER_DAY) {
        return srl_refuse(err, "too_precise", "%s has a time of day, which DATE would drop",
                          srl_excerpt_of(srl_cell_spell(cell)).text);
    }
    cell->kind = SRL_CELL_DATE;
    cell->integer = days;
    return SRLOAD_OK;
}

static srload_status fit_ticks(int64_t tick, const srl_rules *rules, int64_t *micros,
                               srload_error **err)
{
    if (tick == 0 || *micros % tick == 0) {
        return SRLOAD_OK;
    }
    *micros = srl_floor_div(*micros + tick / 2, tick) * tick;
    return rules->rounding
               ? SRLOAD_OK
               : srl_refuse(
                     err, "too_precise",
                     "the column drops that fraction of a second; set rounding=true to round it");
}

/* Converts a time to the kind that its column holds: a wall clock or an instant. */
static srload_status fit_zone(const srl_limits *limits, const srl_rules *rules, moment *time,
                              srload_error **err)
{
    if (limits->is_wall_clock) {
        bool was_instant = time->is_instant;
        time->is_instant = false;
        return was_instant ? to_wall_clock(rules, &time->micros, err) : SRLOAD_OK;
    }
    const srl_zone *zone = rules->zone != NULL         ? rules->zone
                           : limits->zone_name != NULL ? &limits->zone
                                                       : NULL;
    if (time->is_instant || (zone == NULL && !limits->is_instant)) {
        return SRLOAD_OK;
    }
    return zone != NULL ? to_instant(zone, time, err)
                        : srl_refuse(err, "no_timezone",
                                     "the column holds instants, and a wall clock is none until "
                                     "the option timezone is set");
}

srload_status srl_check_datetime(const srl_type *type, const srload_value *value,
                                 const srl_rules *rules, srl_cell *cell, srload_error **err)
{
    if (!rules->keeps_instants) {
        return srl_check_time(type, value, rules, cell, err);
    }
    const srl_limits *limits = &type->limits;
    moment time = {0};
    SRL_TRY(read_moment(type, value, rules, &time, err));
    if (!is_near(time.micros)) {
        return refuse_range(err);
    }
    SRL_TRY(fit_zone(limits, rules, &time, err));
    SRL_TRY(fit_ticks(limits->tick_micros, rules, &time.micros, err));
    SRL_TRY(check_range(limits, time.micros, err));
    char *end = srl_write_datetime(cell->scratch, time.micros);
    cell->scratch[strlen("1970-01-01")] = 'T';
    *end = 'Z';
    cell->kind = SRL_CELL_TEXT;
    srl_cell_end_scratch(cell, end + time.is_instant);
    return SRLOAD_OK;
}
