/*
 * Rewrites dates and times as people write them into ISO 8601. Text that is not understood here
 * goes to the library unchanged.
 */
#include <ctype.h>

#include "readers/cell.h"

/* This is one of the three parts of a date. */
typedef struct part {
    int number;
    int digit_count; /* It is 0 for the name of a month. */
} part;

typedef struct date {
    part year, month, day;
} date;

static part take_digits(span *text)
{
    part found = {0, 0};
    for (; text->size > 0 && is_digit(*text->data) && found.digit_count < 8; text->size--) {
        found = (part){found.number * 10 + (*text->data++ - '0'), found.digit_count + 1};
    }
    return found;
}

static bool take_any(span *text, const char *const *words)
{
    while (*words != NULL && !span_skip_prefix(text, *words)) {
        words++;
    }
    return *words != NULL;
}

#define TAKE_ANY(text, ...) take_any(text, (const char *const[]){__VA_ARGS__, NULL})

static bool take_month(span *text, part *out)
{
    static const char *const months[] = {"January",   "February", "March",    "April",
                                         "May",       "June",     "July",     "August",
                                         "September", "October",  "November", "December"};
    size_t size = 0;
    while (size < text->size && isalpha((unsigned char)text->data[size])) {
        size++;
    }
    for (size_t i = 0; i < COUNT(months) && size >= 3; i++) {
        if (strncasecmp(text->data, months[i], size) == 0) {
            *out = (part){(int)i + 1, 0};
            *text = (span){text->data + size, text->size - size};
            return true;
        }
    }
    return false;
}

static bool take_part(span *text, part *out)
{
    *out = take_digits(text);
    if (out->digit_count == 0) {
        return take_month(text, out);
    }
    TAKE_ANY(text, "st", "nd", "rd", "th");
    return true;
}

static bool take_parts(span *text, part parts[3])
{
    if (!take_part(text, &parts[0])) {
        return false;
    }
    int whole = parts[0].number;
    /*
     * Eight digits are YYYYMMDD. If the year came last, the month would be 19 or 20, and be
     * refused.
     */
    if (parts[0].digit_count == 8) {
        parts[0] = (part){whole / 10000, 4};
        parts[1] = (part){whole / 100 % 100, 2};
        parts[2] = (part){whole % 100, 2};
        return parts[0].number >= 1900;
    }
    bool is_whole = TAKE_ANY(text, ". ", "-", "/", ".", " ", "年") && take_part(text, &parts[1]) &&
                    TAKE_ANY(text, ". ", ", ", "-", "/", ".", " ", "月") &&
                    take_part(text, &parts[2]);
    span_skip_prefix(text, "日");
    return is_whole;
}

/* Gives a year of two digits its century. */
static const char *complete_year(part parts[3], const cell_rules *rules)
{
    if (parts[0].digit_count == 4 || parts[2].digit_count == 4) {
        return NULL;
    }
    if (parts[2].digit_count != 2) {
        return "has no year of four digits; save the file with whole years";
    }
    if (rules->century == 0) {
        return "has no year of four digits; pass --century 2000, or --century 1950 for the years "
               "1950 to 2049";
    }
    /* 24-01-02 may well begin with its year, as it does for MySQL, and so may 24/1/2 in Asia. */
    if (rules->order == ORDER_UNKNOWN && parts[0].digit_count != 0 && parts[1].digit_count != 0) {
        return "can be read several ways; pass --date-order dmy, mdy or ymd";
    }
    part *year = &parts[rules->order == ORDER_YMD && parts[0].digit_count == 2 ? 0 : 2];
    if (rules->order == ORDER_YMD && year != parts) {
        return "does not fit --date-order";
    }
    *year = (part){rules->century + (year->number + 100 - rules->century % 100) % 100, 4};
    return NULL;
}

static const char *arrange(const part parts[3], date_order order, date *out)
{
    if (parts[0].digit_count == 4) {
        *out = (date){parts[0], parts[1], parts[2]};
        return NULL;
    }
    if (parts[0].digit_count == 0 || parts[1].digit_count == 0) {
        order = parts[0].digit_count == 0 ? ORDER_MDY : ORDER_DMY;
    } else if (order == ORDER_YMD) {
        return "does not fit --date-order";
    } else if (order == ORDER_UNKNOWN) {
        if (parts[0].number <= 12 && parts[1].number <= 12 && parts[0].number != parts[1].number) {
            return "can be read two ways; pass --date-order dmy or --date-order mdy";
        }
        order = parts[0].number > 12 ? ORDER_DMY : ORDER_MDY;
    }
    bool is_day_first = order == ORDER_DMY;
    *out = (date){parts[2], parts[is_day_first], parts[!is_day_first]};
    return out->month.number > 12 && out->day.number <= 12 ? "does not fit --date-order" : NULL;
}

static bool is_time_character(char byte)
{
    return is_digit(byte) || byte == ':' || byte == '.';
}

/* Writes a number below 100, and returns the end. */
static char *write_two_digits(char *out, int number)
{
    out[0] = (char)('0' + number / 10);
    out[1] = (char)('0' + number % 10);
    return out + 2;
}

/* Writes HHMM or HHMMSS with colons, and then the fraction and the zone that follow it. */
static char *write_compact_time(part time, span rest, char *out, size_t capacity)
{
    bool has_seconds = time.digit_count == 6;
    rest = span_equals_any_case(rest, " UTC") ? span_of("Z") : rest;
    if (strlen(" HH:MM:SS") + rest.size >= capacity ||
        (rest.size > 0 && (*rest.data == ':' || (*rest.data == '.' && !has_seconds)))) {
        return NULL;
    }
    int number = has_seconds ? time.number : time.number * 100;
    for (int unit = 10000; unit > 0; unit /= 100) {
        *out++ = unit == 10000 ? ' ' : ':';
        out = write_two_digits(out, number / unit % 100);
    }
    return mempcpy(out, rest.data, rest.size);
}

/* Writes what follows the date, and returns the end or NULL. */
static char *write_time(span text, bool is_compact, char *out, size_t capacity)
{
    if (text.size == 0) {
        return out;
    }
    bool has_gap = TAKE_ANY(&text, ", ", "  ", " ", "T") || (is_compact && TAKE_ANY(&text, "_"));
    part hour = take_digits(&text);
    if (is_compact && (hour.digit_count == 4 || hour.digit_count == 6)) {
        return write_compact_time(hour, text, out, capacity);
    }
    if (!has_gap) {
        return NULL;
    }
    span clock = {text.data, 0};
    while (clock.size < text.size && is_time_character(text.data[clock.size])) {
        clock.size++;
    }
    span zone = span_between(text.data + clock.size, text.data + text.size);
    span rest = zone;
    TAKE_ANY(&rest, " ", "\u00A0", "\u202F");
    bool is_pm = span_skip_prefix(&rest, "PM");
    if (is_pm || span_skip_prefix(&rest, "AM")) {
        if (hour.number < 1 || hour.number > 12) {
            return NULL;
        }
        hour.number = hour.number % 12 + (is_pm ? 12 : 0);
        zone = rest;
    }
    zone = span_equals_any_case(zone, " UTC") ? span_of("Z") : zone;
    if (hour.digit_count < 1 || hour.digit_count > 2 || clock.size == 0 ||
        memchr(zone.data, '\0', zone.size) != NULL ||
        strlen(" HH") + clock.size + zone.size >= capacity) {
        return NULL;
    }
    *out++ = ' ';
    out = mempcpy(write_two_digits(out, hour.number), clock.data, clock.size);
    return mempcpy(out, zone.data, zone.size);
}

const char *normalize_date(span *text, char *buffer, const cell_rules *rules)
{
    span rest = *text;
    part parts[3];
    if (is_iso_date(*text) || !take_parts(&rest, parts)) {
        return NULL;
    }
    span digits = *text;
    bool is_compact = take_digits(&digits).digit_count == 8;
    date found;
    const char *problem = complete_year(parts, rules);
    if (problem != NULL) {
        return problem;
    }
    problem = arrange(parts, rules->order, &found);
    if (problem != NULL || found.month.digit_count > 2 || found.day.digit_count == 0 ||
        found.day.digit_count > 2) {
        return problem;
    }
    char *out = write_two_digits(buffer, found.year.number / 100);
    out = write_two_digits(out, found.year.number % 100);
    *out++ = '-';
    out = write_two_digits(out, found.month.number);
    *out++ = '-';
    out = write_two_digits(out, found.day.number);
    out = write_time(rest, is_compact, out, CELL_BUFFER_BYTES - (size_t)(out - buffer));
    if (out != NULL) {
        *text = span_between(buffer, out);
    }
    return NULL;
}
