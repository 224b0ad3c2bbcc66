#include "format/fast_time.h"

/* Returns false within a day after a change of offset, where a wall clock may be ambiguous. */
static bool to_instant(srl_recent_time *recent, const srl_zone *zone, int64_t *micros)
{
    int64_t offset = srl_fast_offset_micros(recent, zone, *micros - SRL_MICROS_PER_DAY);
    *micros -= offset;
    return srl_fast_offset_micros(recent, zone, *micros) == offset;
}

/* Converts a time to the kind that its column holds: a wall clock or an instant. */
static bool fit_zone(const srl_fast_field *field, srl_recent_time *recent, int64_t *micros,
                     bool *is_instant)
{
    const srl_limits *limits = &field->type->limits;
    const srl_zone *zone = field->zone;
    bool was_instant = *is_instant;
    if (limits->is_wall_clock) {
        if (was_instant && zone != NULL) {
            *micros += srl_fast_offset_micros(recent, zone, *micros);
            *is_instant = false;
        }
        return !*is_instant;
    }
    zone = zone == NULL && limits->zone_name != NULL ? &limits->zone : zone;
    if (was_instant || zone == NULL) {
        return was_instant || !limits->is_instant;
    }
    *is_instant = true;
    return *micros >= SRL_FAST_FIRST_MICROS + 2 * SRL_MICROS_PER_DAY &&
           to_instant(recent, zone, micros);
}

char *srl_fast_write_iso_datetime(char *out, const srl_fast_field *field, srl_recent_time *recent,
                                  int64_t micros, bool is_instant)
{
    int64_t tick_micros = field->type->limits.tick_micros;
    if (micros < SRL_FAST_FIRST_MICROS || micros >= SRL_FAST_END_MICROS ||
        !fit_zone(field, recent, &micros, &is_instant) || !srl_fast_is_within(field, micros) ||
        (tick_micros > 1 && micros % tick_micros != 0)) {
        return NULL;
    }
    char *time = srl_fast_write_day_of(out, recent, micros);
    out = srl_write_time_of_day(time, (uint64_t)(micros - recent->day_micros));
    *time = field->time_mark;
    *out = 'Z';
    return out + is_instant;
}

char *srl_fast_convert_datetime(char *out, const srl_fast_field *field, srl_recent_time *recent,
                                srl_span text)
{
    srl_time_text time;
    if (text.size > SRL_FAST_VALUE_BYTES || !srl_time_parse(text, &time) || time.has_surplus) {
        return NULL;
    }
    int64_t micros = time.micros - time.offset_seconds * SRL_MICROS_PER_SECOND;
    return srl_fast_write_datetime(out, field, recent, micros, time.has_offset);
}

char *srl_fast_write_instant_as_date(char *out, const srl_fast_field *field,
                                     srl_recent_time *recent, int64_t micros)
{
    if (field->zone == NULL || micros < SRL_FAST_FIRST_MICROS || micros >= SRL_FAST_END_MICROS) {
        return NULL;
    }
    return srl_fast_write_midnight(out, field, recent,
                                   micros + srl_fast_offset_micros(recent, field->zone, micros));
}
