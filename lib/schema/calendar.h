/*
 * Calculates in the proleptic Gregorian calendar, and reads and writes dates and times as text.
 * These functions keep no state, and do not depend on the locale or on TZ.
 */
#ifndef SRL_CALENDAR_H
#define SRL_CALENDAR_H

#include <stdint.h>

#include "base/buf.h"
#include "base/text/digits.h"

#define SRL_MICROS_PER_SECOND INT64_C(1000000)
#define SRL_SECONDS_PER_DAY INT64_C(86400)
#define SRL_MICROS_PER_DAY (SRL_SECONDS_PER_DAY * SRL_MICROS_PER_SECOND)

typedef struct srl_date {
    int year, month, day;
} srl_date;

/* Divides by a positive divisor, and rounds down. */
static inline int64_t srl_floor_div(int64_t dividend, int64_t divisor)
{
    return dividend / divisor - (dividend % divisor < 0);
}

/* Days count from 1970-01-01. Both conversions are right from the year -399 on. */
int64_t srl_days_from_date(srl_date date);
srl_date srl_date_from_days(int64_t days);
int srl_days_in_month(int year, int month);

/* DATE holds the years 0000 to 9999, except for 0000-02-29. */
static inline bool srl_day_is_storable(int64_t days)
{
    return days >= -719528 && days <= 2932896 && days != -719469;
}

typedef struct srl_time_text {
    int64_t micros;   /* This is the wall clock that the text shows, cut after six decimals. */
    bool has_surplus; /* Digits other than 0 follow those six decimals. */
    bool surplus_rounds_up;
    bool has_offset;
    int32_t offset_seconds;
} srl_time_text;

/* Reads YYYY-MM-DD, and then optionally ' ' or 'T', HH:MM[:SS[.fraction]], and Z or an offset. */
bool srl_time_parse(srl_span text, srl_time_text *time);

/* Reads +HH:MM, +HHMM or +HH, or the same with '-'. */
bool srl_offset_parse(srl_span text, int32_t *seconds);

/* These write a storable day as 10 bytes, or a time as up to 26, and return the end. */
char *srl_write_date(char *out, int64_t days);
char *srl_write_datetime(char *out, int64_t micros);

static inline char *srl_write_after(char *out, char mark, unsigned two_digits)
{
    *out = mark;
    return srl_write_two_digits(out + 1, two_digits);
}

/* Writes the part of a time that follows the date, starting with a space. */
static inline char *srl_write_time_of_day(char *out, uint64_t micros)
{
    unsigned second = (unsigned)(micros / SRL_MICROS_PER_SECOND);
    unsigned fraction = (unsigned)(micros % SRL_MICROS_PER_SECOND);
    out = srl_write_after(out, ' ', second / 3600);
    out = srl_write_after(out, ':', second / 60 % 60);
    out = srl_write_after(out, ':', second % 60);
    if (fraction != 0) {
        out = srl_write_after(out, '.', fraction / 10000);
        out = srl_write_two_digits(out, fraction / 100 % 100);
        out = srl_write_two_digits(out, fraction % 100);
    }
    return out;
}

#endif
