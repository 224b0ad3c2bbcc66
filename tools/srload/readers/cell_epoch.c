/* The count never passes through a double, so the library sees each digit of its fraction. */
#include "readers/cell_epoch.h"

enum {
    SECONDS_PER_DAY = 24 * 60 * 60,
    EXPONENT_DIGITS_MAX = 3,
};

static const int64_t one_second = 1000000000000000000; /* A fraction counts in these units. */

/* These are the start of the year 0001, and the end of 9999. */
static const int64_t first_second = -62135596800, end_second = 253402300800;

typedef struct number {
    bool is_negative;
    span whole, fraction;
    int exponent;
} number;

static span take_digits(span *text)
{
    span digits = {text->data, 0};
    while (digits.size < text->size && is_digit(text->data[digits.size])) {
        digits.size++;
    }
    *text = (span){text->data + digits.size, text->size - digits.size};
    return digits;
}

static int value_of(const char *digits, size_t count)
{
    int value = 0;
    for (size_t i = 0; i < count; i++) {
        value = 10 * value + (digits[i] - '0');
    }
    return value;
}

/* Takes a sign if there is one, and returns whether it is a minus. */
static bool take_sign(span *text)
{
    return !span_skip_prefix(text, "+") && span_skip_prefix(text, "-");
}

static bool read_number(span text, const cell_rules *rules, number *out)
{
    out->is_negative = take_sign(&text);
    out->whole = take_digits(&text);
    span_skip_prefix(&text, rules->decimal_mark == ',' ? "," : ".");
    out->fraction = take_digits(&text);
    out->exponent = 0;
    if (span_skip_prefix(&text, "e")) {
        int sign = take_sign(&text) ? -1 : 1;
        span digits = take_digits(&text);
        if (digits.size == 0 || digits.size > EXPONENT_DIGITS_MAX) {
            return false;
        }
        out->exponent = sign * value_of(digits.data, digits.size);
    }
    return out->whole.size > 0 && text.size == 0;
}

/* Returns the year of digits that can be YYYYMMDD, with or without HHMM or HHMMSS, or else 0. */
static int compact_year(span text)
{
    span digits = take_digits(&text);
    if ((digits.size != 8 && digits.size != 12 && digits.size != 14) ||
        (text.size > 0 && digits.size != 14)) {
        return 0;
    }
    int month = value_of(digits.data + 4, 2), day = value_of(digits.data + 6, 2);
    return month >= 1 && month <= 12 && day >= 1 && day <= 31 ? value_of(digits.data, 4) : 0;
}

static bool is_usual_year(int year)
{
    return (year >= 1900 && year < 2100) || year == 9999;
}

/* Twelve digits are left out, since they are also the milliseconds of each day from 1973 to 2001.
 */
static bool may_be_compact_date(span text)
{
    return text.size != 12 && is_usual_year(compact_year(text));
}

bool cell_is_count(span text, bool is_date_column, const cell_rules *rules)
{
    if (!read_number(text, rules, &(number){0})) {
        return false;
    }
    if (rules->epoch == EPOCH_UNKNOWN) {
        int year = compact_year(text);
        return text.size == 8 ? year < 1900 : !is_usual_year(year);
    }
    /* As a count, YYYYMMDD is never a midnight, so a DATE column could not take it. */
    return !(is_date_column && text.size == 8 && may_be_compact_date(text));
}

typedef struct moment {
    int64_t seconds;
    int64_t fraction; /* It is not negative. */
} moment;

/* Returns false if the count has too many digits for any date. */
static bool to_moment(const number *count, epoch_unit unit, moment *out)
{
    *out = (moment){0, 0};
    ptrdiff_t whole_size = (ptrdiff_t)count->whole.size;
    ptrdiff_t size = whole_size + (ptrdiff_t)count->fraction.size;
    ptrdiff_t point = whole_size + count->exponent - 3 * (ptrdiff_t)(unit - EPOCH_SECONDS);
    int64_t place = one_second;
    for (ptrdiff_t i = point < 0 ? point : 0; i < size || i < point; i++) {
        int digit = i < 0 || i >= size ? 0
                    : i < whole_size   ? count->whole.data[i] - '0'
                                       : count->fraction.data[i - whole_size] - '0';
        if (i < point) {
            out->seconds = 10 * out->seconds + digit;
        } else if (place > 1) {
            out->fraction += digit * (place /= 10);
        } else {
            out->fraction |= digit != 0; /* The library only needs to see that there is more. */
        }
        if (out->seconds >= end_second) {
            return false;
        }
    }
    if (count->is_negative) {
        *out = out->fraction == 0 ? (moment){-out->seconds, 0}
                                  : (moment){-out->seconds - 1, one_second - out->fraction};
    }
    return out->seconds >= first_second;
}

static char *write_part(char *out, char lead, uint32_t value)
{
    *out++ = lead;
    *out++ = (char)('0' + value / 10);
    *out++ = (char)('0' + value % 10);
    return out;
}

/* gmtime_r() would count leap seconds under some values of TZ. */
static char *write_date(char *out, uint32_t days_since_year_1)
{
    /* Years start in March here, which puts the leap day last, and quarter days divide evenly. */
    uint32_t quarters = 4 * (days_since_year_1 + 306) + 3;
    uint32_t in_century = quarters % 146097 | 3, day_of_year = in_century % 1461 / 4;
    uint32_t month = (5 * day_of_year + 2) / 153;
    uint32_t year = 100 * (quarters / 146097) + in_century / 1461 + (month >= 10);
    *out++ = (char)('0' + year / 1000);
    out = write_part(out, (char)('0' + year / 100 % 10), year % 100);
    out = write_part(out, '-', month >= 10 ? month - 9 : month + 3);
    return write_part(out, '-', day_of_year - (153 * month + 2) / 5 + 1);
}

static char *write_moment(char *out, moment time)
{
    uint64_t seconds = (uint64_t)(time.seconds - first_second);
    uint32_t clock = (uint32_t)(seconds % SECONDS_PER_DAY);
    out = write_date(out, (uint32_t)(seconds / SECONDS_PER_DAY));
    out = write_part(out, 'T', clock / 3600);
    out = write_part(out, ':', clock / 60 % 60);
    out = write_part(out, ':', clock % 60);
    if (time.fraction != 0) {
        *out++ = '.';
    }
    const int64_t tenth = one_second / 10;
    for (int64_t rest = time.fraction; rest != 0; rest = rest % tenth * 10) {
        *out++ = (char)('0' + rest / tenth);
    }
    *out++ = 'Z';
    return out;
}

const char *normalize_epoch(span *text, char *buffer, const cell_rules *rules)
{
    if (rules->epoch == EPOCH_UNKNOWN) {
        return "is a number and no date; if it counts from 1970, pass --epoch s, ms, us or ns";
    }
    if (may_be_compact_date(*text)) {
        return "can be a date without dashes or a count for --epoch; write a date with dashes, or "
               "end a count in e0";
    }
    number count;
    moment time;
    if (!read_number(*text, rules, &count) || !to_moment(&count, rules->epoch, &time)) {
        return "is outside the years 0001 to 9999; check the unit of --epoch";
    }
    *text = span_between(buffer, write_moment(buffer, time));
    return NULL;
}
