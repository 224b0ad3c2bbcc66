/* The proleptic Gregorian calendar, and dates and times as text. */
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

/* Division that rounds down, for a positive divisor. */
static inline int64_t srl_floor_div(int64_t dividend, int64_t divisor)
{
    return dividend / divisor - (dividend % divisor < 0);
}

/* Days count from 1970-01-01. Both hold from the year -399 on. */
int64_t srl_days_from_date(srl_date date);
srl_date srl_date_from_days(int64_t days);
int srl_days_in_month(int year, int month);

/* The years 0000 to 9999, less 0000-02-29, which the server does not have. */
static inline bool srl_day_is_storable(int64_t days)
{
    return days >= -719528 && days <= 2932896 && days != -719469;
}

typedef struct srl_time_text {
    int64_t micros;   /* On the wall clock that the text shows, cut after six digits. */
    bool has_surplus; /* Digits other than 0 follow those six. */
    bool surplus_rounds_up;
    bool has_offset;
    int32_t offset_seconds;
} srl_time_text;

/* YYYY-MM-DD, then optionally ' ' or 'T', HH:MM[:SS[.fraction]], and Z or an offset. */
bool srl_time_parse(srl_span text, srl_time_text *time);

/* +HH:MM, +HHMM or +HH, or the same with '-'. */
bool srl_offset_parse(srl_span text, int32_t *seconds);

/* For a storable day: 10 bytes, and up to 26. Each returns the end of what it wrote. */
char *srl_write_date(char *out, int64_t days);
char *srl_write_datetime(char *out, int64_t micros);

static inline char *srl_write_after(char *out, char mark, unsigned two_digits)
{
    *out = mark;
    return srl_write_two_digits(out + 1, two_digits);
}

/* What follows the date, its space included. */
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
