#include "schema/calendar.h"

#include "base/alloc.h"
#include "base/text/digits.h"
#include "base/text/text.h"

/* Years are counted from March, which puts the leap day last, and from 400 BC to stay positive. */
enum {
    DAYS_PER_400_YEARS = 146097,
    DAYS_BEFORE_1970 = 719468 + DAYS_PER_400_YEARS,
};

int64_t srl_days_from_date(srl_date date)
{
    int64_t year = date.year + 400 - (date.month <= 2);
    int day_of_year = (153 * ((date.month + 9) % 12) + 2) / 5 + date.day - 1;
    return year * 365 + year / 4 - year / 100 + year / 400 + day_of_year - DAYS_BEFORE_1970;
}

srl_date srl_date_from_days(int64_t days)
{
    /* In quarter days, centuries and years divide evenly. */
    uint32_t quarters = 4 * (uint32_t)(days + DAYS_BEFORE_1970) + 3;
    uint32_t century = quarters / DAYS_PER_400_YEARS;
    uint32_t in_century = quarters % DAYS_PER_400_YEARS | 3;
    uint32_t day_of_year = in_century % 1461 / 4;
    uint32_t month = (5 * day_of_year + 2) / 153;
    bool is_next_year = month >= 10;
    return (srl_date){(int)(100 * century + in_century / 1461) - 400 + is_next_year,
                      (int)(is_next_year ? month - 9 : month + 3),
                      (int)(day_of_year - (153 * month + 2) / 5 + 1)};
}

static bool take(srl_span *text, char byte)
{
    bool is_next = text->size > 0 && srl_lower(text->data[0]) == byte;
    text->data += is_next;
    text->size -= is_next;
    return is_next;
}

/* Takes exactly `count` digits, which must make a number no larger than `max`. */
static bool take_number(srl_span *text, size_t count, int max, int *number)
{
    *number = 0;
    for (size_t i = 0; i < count; i++) {
        if (i == text->size || !srl_is_digit(text->data[i])) {
            return false;
        }
        *number = *number * 10 + (text->data[i] - '0');
    }
    *text = (srl_span){text->data + count, text->size - count};
    return *number <= max;
}

static bool take_fraction(srl_span *text, srl_time_text *time)
{
    static const int units[] = {100000, 10000, 1000, 100, 10, 1};
    size_t count = 0;
    for (int digit; take_number(text, 1, 9, &digit); count++) {
        if (count < SRL_COUNT(units)) {
            time->micros += (int64_t)digit * units[count];
        } else {
            time->has_surplus |= digit != 0;
            time->surplus_rounds_up |= count == SRL_COUNT(units) && digit >= 5;
        }
    }
    return count > 0;
}

static bool take_time_of_day(srl_span *text, srl_time_text *time)
{
    const size_t minute_bytes = strlen("00:00");
    if (text->size < minute_bytes) {
        return false;
    }
    bool has_seconds = text->size >= SRL_CLOCK_BYTES && text->data[minute_bytes] == ':';
    char to_the_minute[] = "00:00:00";
    int32_t seconds;
    if (!srl_read_clock(has_seconds ? text->data : memcpy(to_the_minute, text->data, minute_bytes),
                        &seconds)) {
        return false;
    }
    size_t taken = has_seconds ? SRL_CLOCK_BYTES : minute_bytes;
    *text = (srl_span){text->data + taken, text->size - taken};
    time->micros += seconds * SRL_MICROS_PER_SECOND;
    return !has_seconds || !take(text, '.') || take_fraction(text, time);
}

bool srl_offset_parse(srl_span text, int32_t *seconds)
{
    bool is_negative = take(&text, '-');
    int hours;
    int minutes = 0;
    if ((!is_negative && !take(&text, '+')) || !take_number(&text, 2, 23, &hours)) {
        return false;
    }
    if ((take(&text, ':') || text.size > 0) && !take_number(&text, 2, 59, &minutes)) {
        return false;
    }
    *seconds = (hours * 3600 + minutes * 60) * (is_negative ? -1 : 1);
    return text.size == 0;
}

SRL_FLAT bool srl_time_parse(srl_span text, srl_time_text *time)
{
    srl_date date;
    if (text.size < SRL_DATE_BYTES || !srl_read_date(text.data, &date)) {
        return false;
    }
    text = (srl_span){text.data + SRL_DATE_BYTES, text.size - SRL_DATE_BYTES};
    *time = (srl_time_text){.micros = srl_days_from_date(date) * SRL_MICROS_PER_DAY};
    if (text.size == 0) {
        return true;
    }
    if (!(take(&text, ' ') || take(&text, 't')) || !take_time_of_day(&text, time)) {
        return false;
    }
    time->has_offset = text.size > 0;
    take(&text, ' ');
    return !time->has_offset || srl_span_is_nocase(text, "Z") ||
           srl_offset_parse(text, &time->offset_seconds);
}

SRL_FLAT srl_date_text srl_spell_date(int64_t days)
{
    srl_date date = srl_date_from_days(days);
    unsigned year = (unsigned)date.year;
    return (srl_date_text){srl_two_digits(year / 100) | srl_two_digits(year % 100) << 16 |
                               (uint64_t)'-' << 32 | srl_two_digits((unsigned)date.month) << 40 |
                               (uint64_t)'-' << 56,
                           srl_two_digits((unsigned)date.day)};
}

char *srl_write_datetime(char *out, int64_t micros)
{
    int64_t days = srl_floor_div(micros, SRL_MICROS_PER_DAY);
    return srl_write_time_of_day(srl_write_date(out, days),
                                 (uint64_t)(micros - days * SRL_MICROS_PER_DAY));
}
