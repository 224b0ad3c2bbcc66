#include "schema/calendar.h"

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

int srl_days_in_month(int year, int month)
{
    static const int days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    return days[month - 1] + (month == 2 && year % 4 == 0 && (year % 100 != 0 || year % 400 == 0));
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
    size_t count = 0;
    int digit;
    for (int64_t unit = SRL_MICROS_PER_SECOND / 10; take_number(text, 1, 9, &digit); unit /= 10) {
        time->micros += digit * unit;
        time->has_surplus |= unit == 0 && digit != 0;
        time->surplus_rounds_up |= count++ == 6 && digit >= 5;
    }
    return count > 0;
}

static bool take_time_of_day(srl_span *text, srl_time_text *time)
{
    int hour;
    int minute;
    int second = 0;
    if (!take_number(text, 2, 23, &hour) || !take(text, ':') ||
        !take_number(text, 2, 59, &minute)) {
        return false;
    }
    if (take(text, ':') &&
        (!take_number(text, 2, 59, &second) || (take(text, '.') && !take_fraction(text, time)))) {
        return false;
    }
    time->micros += (hour * 3600 + minute * 60 + second) * SRL_MICROS_PER_SECOND;
    return true;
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

bool srl_time_parse(srl_span text, srl_time_text *time)
{
    srl_date date;
    if (!take_number(&text, 4, 9999, &date.year) || !take(&text, '-') ||
        !take_number(&text, 2, 12, &date.month) || date.month == 0 || !take(&text, '-') ||
        !take_number(&text, 2, srl_days_in_month(date.year, date.month), &date.day) ||
        date.day == 0) {
        return false;
    }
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

char *srl_write_date(char *out, int64_t days)
{
    srl_date date = srl_date_from_days(days);
    out = srl_write_two_digits(out, (unsigned)date.year / 100);
    out = srl_write_two_digits(out, (unsigned)date.year % 100);
    out = srl_write_after(out, '-', (unsigned)date.month);
    return srl_write_after(out, '-', (unsigned)date.day);
}

char *srl_write_datetime(char *out, int64_t micros)
{
    int64_t days = srl_floor_div(micros, SRL_MICROS_PER_DAY);
    return srl_write_time_of_day(srl_write_date(out, days),
                                 (uint64_t)(micros - days * SRL_MICROS_PER_DAY));
}
