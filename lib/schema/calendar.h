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

enum {
    SRL_DATE_BYTES = 10, /* YYYY-MM-DD has this size. */
    SRL_CLOCK_BYTES = 8, /* HH:MM:SS has this size. */
};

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

static inline int srl_days_in_month(int year, int month)
{
    static const unsigned char days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    return days[month - 1] + (month == 2 && year % 4 == 0 && (year % 100 != 0 || year % 400 == 0));
}

/* DATE holds the years 0000 to 9999, except for 0000-02-29. */
static inline bool srl_day_is_storable(int64_t days)
{
    return days >= -719528 && days <= 2932896 && days != -719469;
}

/* Reads three pairs of digits with `mark` between them, into the bytes 0, 3 and 6 of `*pairs`. */
SRL_INLINE bool srl_read_three_pairs(const char *text, char mark, uint64_t *pairs)
{
    const uint64_t marks = 0x0000010000010000U;
    uint64_t digits = srl_load_word(text) ^ SRL_ZERO_DIGITS ^ marks * (uint64_t)(mark ^ '0');
    *pairs = (digits * 10 + (digits >> 8)) & 0x00FF0000FF0000FFU;
    return (srl_bytes_above_9(digits) | (digits & marks * 0xFF)) == 0;
}

/* Reads the SRL_DATE_BYTES of a real date. */
SRL_INLINE bool srl_read_date(const char *text, srl_date *date)
{
    unsigned thousands = (unsigned char)text[0] - (unsigned)'0';
    unsigned hundreds = (unsigned char)text[1] - (unsigned)'0';
    uint64_t pairs;
    if (!srl_read_three_pairs(text + 2, '-', &pairs) || thousands > 9 || hundreds > 9) {
        return false;
    }
    *date = (srl_date){(int)(1000 * thousands + 100 * hundreds + (pairs & 0xFF)),
                       (int)(pairs >> 24 & 0xFF), (int)(pairs >> 48)};

    /* A common year is tried first, which saves a branch on February. */
    const int common_year = 1;
    return date->month >= 1 && date->month <= 12 && date->day >= 1 &&
           (date->day <= srl_days_in_month(common_year, date->month) ||
            date->day <= srl_days_in_month(date->year, date->month));
}

/* Reads the SRL_CLOCK_BYTES of a time of day, as the seconds since midnight. */
SRL_INLINE bool srl_read_clock(const char *text, int32_t *seconds)
{
    uint64_t pairs;
    bool has_form = srl_read_three_pairs(text, ':', &pairs);
    int32_t hour = (int32_t)(pairs & 0xFF);
    int32_t minute = (int32_t)(pairs >> 24 & 0xFF);
    int32_t second = (int32_t)(pairs >> 48);
    *seconds = hour * 3600 + minute * 60 + second;
    return has_form && hour < 24 && minute < 60 && second < 60;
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

/* This is a date's text in two words, which a caller can store twice without reading it back. */
typedef struct srl_date_text {
    uint64_t year_and_month, day;
} srl_date_text;

srl_date_text srl_spell_date(int64_t days);

static inline char *srl_write_date_text(char *out, srl_date_text text)
{
    uint16_t day = htole16((uint16_t)text.day);
    srl_store_word(out, text.year_and_month);
    memcpy(out + sizeof text.year_and_month, &day, sizeof day);
    return out + SRL_DATE_BYTES;
}

/* These write a storable day as 10 bytes, or a time as up to 26, and return the end. */
static inline char *srl_write_date(char *out, int64_t days)
{
    return srl_write_date_text(out, srl_spell_date(days));
}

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
    unsigned minute = second / 60;
    unsigned hour = minute / 60;
    out = srl_write_after(out, ' ', hour);
    out = srl_write_after(out, ':', minute - 60 * hour);
    out = srl_write_after(out, ':', second % 60);
    if (fraction != 0) {
        out = srl_write_after(out, '.', fraction / 10000);
        out = srl_write_two_digits(out, fraction / 100 % 100);
        out = srl_write_two_digits(out, fraction % 100);
    }
    return out;
}

#endif
