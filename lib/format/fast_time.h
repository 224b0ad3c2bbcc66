/* Checks and writes dates and times for the fast path. See fast_field.h. */
#ifndef SRL_FAST_TIME_H
#define SRL_FAST_TIME_H

#include "format/fast_path.h"
#include "schema/calendar.h"

/* Only the years 1 to 9999 are taken, which avoids the day that the year 0 lacks. */
#define SRL_FAST_FIRST_MICROS (-719162 * SRL_MICROS_PER_DAY)
#define SRL_FAST_END_MICROS (2932897 * SRL_MICROS_PER_DAY)

SRL_INLINE char *srl_fast_write_recent_day(char *out, const srl_recent_time *recent)
{
    memcpy(out, recent->date, sizeof recent->date);
    return out + SRL_DATE_BYTES;
}

SRL_INLINE char *srl_fast_write_new_day(char *out, srl_recent_time *recent, int64_t days)
{
    srl_date_text text = srl_spell_date(days);
    recent->day_micros = days * SRL_MICROS_PER_DAY;
    srl_write_date_text(recent->date, text);
    return srl_write_date_text(out, text);
}

SRL_INLINE char *srl_fast_write_day_of(char *out, srl_recent_time *recent, int64_t micros)
{
    if ((uint64_t)(micros - recent->day_micros) < SRL_MICROS_PER_DAY) {
        return srl_fast_write_recent_day(out, recent);
    }
    uint64_t since_first = (uint64_t)(micros - SRL_FAST_FIRST_MICROS) / SRL_MICROS_PER_DAY;
    return srl_fast_write_new_day(
        out, recent, (int64_t)since_first + SRL_FAST_FIRST_MICROS / SRL_MICROS_PER_DAY);
}

SRL_INLINE char *srl_fast_write_date(char *out, const srl_fast_field *field,
                                     srl_recent_time *recent, int64_t days)
{
    if (!srl_fast_is_within(field, days)) {
        return NULL;
    }
    return days * SRL_MICROS_PER_DAY == recent->day_micros
               ? srl_fast_write_recent_day(out, recent)
               : srl_fast_write_new_day(out, recent, days);
}

/* Takes a wall clock for an SRL_FAST_DATE only at midnight. */
SRL_INLINE char *srl_fast_write_midnight(char *out, const srl_fast_field *field,
                                         srl_recent_time *recent, int64_t micros)
{
    return micros % SRL_MICROS_PER_DAY == 0
               ? srl_fast_write_date(out, field, recent, micros / SRL_MICROS_PER_DAY)
               : NULL;
}

/* Returns the zone's offset at an instant. A field has one zone, so one cached period serves it. */
SRL_INLINE int64_t srl_fast_offset_micros(srl_recent_time *recent, const srl_zone *zone,
                                          int64_t micros)
{
    uint64_t since_first = (uint64_t)(micros - SRL_FAST_FIRST_MICROS) / SRL_MICROS_PER_SECOND;
    int64_t seconds = (int64_t)since_first + SRL_FAST_FIRST_MICROS / SRL_MICROS_PER_SECOND;
    if (seconds < recent->period.from_seconds || seconds >= recent->period.until_seconds) {
        recent->period = srl_zone_period_at(zone, seconds);
    }
    return recent->period.offset * SRL_MICROS_PER_SECOND;
}

/* Takes an instant for an SRL_FAST_DATE only at midnight in the field's zone. */
char *srl_fast_write_instant_as_date(char *out, const srl_fast_field *field,
                                     srl_recent_time *recent, int64_t micros);

char *srl_fast_write_iso_datetime(char *out, const srl_fast_field *field, srl_recent_time *recent,
                                  int64_t micros, bool is_instant);

/* The field is an SRL_FAST_DATETIME or an SRL_FAST_ISO_DATETIME. */
SRL_INLINE char *srl_fast_write_datetime(char *out, const srl_fast_field *field,
                                         srl_recent_time *recent, int64_t micros, bool is_instant)
{
    if (field->kind == SRL_FAST_ISO_DATETIME) {
        return srl_fast_write_iso_datetime(out, field, recent, micros, is_instant);
    }
    if (is_instant) {
        if (field->zone == NULL || !srl_fast_is_within(field, micros)) {
            return NULL;
        }
        micros += srl_fast_offset_micros(recent, field->zone, micros);
    }
    if (!srl_fast_is_within(field, micros)) {
        return NULL;
    }
    out = srl_fast_write_day_of(out, recent, micros);
    return srl_write_time_of_day(out, (uint64_t)(micros - recent->day_micros));
}

SRL_INLINE char *srl_fast_copy_date(char *out, const srl_fast_field *field, srl_span text)
{
    srl_date date;
    if (text.size != SRL_DATE_BYTES || !srl_read_date(text.data, &date) || date.year == 0 ||
        (field->type->limits.end_micros != 0 &&
         !srl_fast_is_within(field, srl_days_from_date(date)))) {
        return NULL;
    }
    memcpy(out, text.data, SRL_DATE_BYTES);
    return out + SRL_DATE_BYTES;
}

/* Converts a time that has an offset, or another form than the one that is written. */
char *srl_fast_convert_datetime(char *out, const srl_fast_field *field, srl_recent_time *recent,
                                srl_span text);

/* Writes the one to six decimals that end a time's text, as six or as none. */
SRL_INLINE char *srl_fast_copy_decimals(char *out, const char *end, size_t count)
{
    uint64_t digits = (srl_load_word(end - 8) ^ SRL_ZERO_DIGITS) >> 8 * (8 - count);
    srl_store_word(out, (digits | SRL_ZERO_DIGITS) << 8 | '.');
    return srl_bytes_above_9(digits) == 0 ? out + (digits != 0 ? strlen(".ffffff") : 0) : NULL;
}

SRL_INLINE char *srl_fast_copy_datetime(char *out, const srl_fast_field *field,
                                        srl_recent_time *recent, srl_span text)
{
    const size_t whole_bytes = SRL_DATE_BYTES + 1 + SRL_CLOCK_BYTES;
    size_t decimals = text.size - whole_bytes - 1;
    srl_date date;
    int32_t seconds;
    if (field->kind == SRL_FAST_DATETIME &&
        (text.size == whole_bytes || (decimals - 1 < 6 && text.data[whole_bytes] == '.')) &&
        (text.data[SRL_DATE_BYTES] == ' ' || text.data[SRL_DATE_BYTES] == 'T') &&
        srl_read_date(text.data, &date) && date.year != 0 &&
        srl_read_clock(text.data + SRL_DATE_BYTES + 1, &seconds)) {
        char *end = (char *)memcpy(out, text.data, whole_bytes) + whole_bytes;
        out[SRL_DATE_BYTES] = ' ';
        if (text.size == whole_bytes ||
            (end = srl_fast_copy_decimals(end, text.data + text.size, decimals)) != NULL) {
            return end;
        }
    }
    return srl_fast_convert_datetime(out, field, recent, text);
}

#endif
