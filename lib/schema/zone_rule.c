#include "schema/zone_rule.h"

#include "base/alloc.h"
#include "base/text/text.h"
#include "schema/calendar.h"

static bool take(const char **at, char byte)
{
    return **at == byte && ++*at;
}

static bool take_number(const char **at, int min, int max, int *number)
{
    const char *start = *at;
    for (*number = 0; srl_is_digit(**at) && *number <= max; ++*at) {
        *number = *number * 10 + (**at - '0');
    }
    return *at > start && *number >= min && *number <= max;
}

/* Takes a zone's abbreviation, such as "CET" or "<+0530>". */
static bool take_abbreviation(const char **at)
{
    const char *start = *at;
    if (take(at, '<')) {
        *at += strcspn(*at, ">");
        return take(at, '>');
    }
    while (srl_is_letter(**at)) {
        ++*at;
    }
    return *at > start;
}

/* Takes [+-]hh[:mm[:ss]]. */
static bool take_seconds(const char **at, int32_t *seconds)
{
    int sign = !take(at, '+') && take(at, '-') ? -1 : 1;
    int hours;
    int minutes = 0;
    int rest = 0;
    bool is_valid = take_number(at, 0, 167, &hours) &&
                    (!take(at, ':') || take_number(at, 0, 59, &minutes)) &&
                    (!take(at, ':') || take_number(at, 0, 59, &rest));
    *seconds = sign * (hours * 3600 + minutes * 60 + rest);
    return is_valid;
}

/* POSIX counts offsets west of UTC, so the sign is reversed. */
static bool take_offset(const char **at, int32_t *offset)
{
    bool is_valid = take_seconds(at, offset);
    *offset = -*offset;
    return is_valid;
}

static bool take_change(const char **at, srl_zone_change *change)
{
    if (!take(at, ',')) {
        return false;
    }
    *change = (srl_zone_change){.form = **at, .second = 2 * 3600};
    bool has_day = take(at, 'M') ? take_number(at, 1, 12, &change->month) && take(at, '.') &&
                                       take_number(at, 1, 5, &change->week) && take(at, '.') &&
                                       take_number(at, 0, 6, &change->day)
                                 : take_number(at, take(at, 'J'), 365, &change->day);
    return has_day && (!take(at, '/') || take_seconds(at, &change->second));
}

bool srl_zone_rule_parse(const char *text, srl_zone_rule *rule)
{
    if (!take_abbreviation(&text) || !take_offset(&text, &rule->standard_offset)) {
        return false;
    }
    rule->has_summer = *text != '\0';
    rule->summer_offset = rule->standard_offset + 3600;
    return !rule->has_summer || (take_abbreviation(&text) &&
                                 (*text == ',' || take_offset(&text, &rule->summer_offset)) &&
                                 take_change(&text, &rule->summer_starts) &&
                                 take_change(&text, &rule->summer_ends) && *text == '\0');
}

static int64_t day_of_change(const srl_zone_change *change, int year)
{
    if (change->form != 'M') {
        bool skips_leap_day = change->day >= 60 && srl_days_in_month(year, 2) == 29;
        int day_of_year = change->form == 'J' ? change->day - 1 + skips_leap_day : change->day;
        return srl_days_from_date((srl_date){year, 1, 1}) + day_of_year;
    }
    int64_t first = srl_days_from_date((srl_date){year, change->month, 1});
    int first_weekday = (int)((first % 7 + 11) % 7); /* 1970-01-01 was a Thursday. */
    int day = (change->day - first_weekday + 7) % 7 + 7 * (change->week - 1);
    return first + (day < srl_days_in_month(year, change->month) ? day : day - 7);
}

static int64_t moment_of_change(const srl_zone_change *change, int year, int32_t offset_before)
{
    return day_of_change(change, year) * SRL_SECONDS_PER_DAY + change->second - offset_before;
}

static void cut_at(srl_zone_period *period, int64_t change, int64_t utc_seconds)
{
    if (change <= utc_seconds) {
        period->from_seconds = SRL_MAX(period->from_seconds, change);
    } else {
        period->until_seconds = SRL_MIN(period->until_seconds, change);
    }
}

srl_zone_period srl_zone_rule_period(const srl_zone_rule *rule, int64_t utc_seconds)
{
    srl_zone_period period = {INT64_MIN, INT64_MAX, rule->standard_offset};
    if (!rule->has_summer) {
        return period;
    }
    int64_t local_day = srl_floor_div(utc_seconds + rule->standard_offset, SRL_SECONDS_PER_DAY);
    int year = srl_date_from_days(local_day).year;
    int64_t starts = moment_of_change(&rule->summer_starts, year, rule->standard_offset);
    int64_t ends = moment_of_change(&rule->summer_ends, year, rule->summer_offset);
    cut_at(&period, starts, utc_seconds);
    cut_at(&period, ends, utc_seconds);
    for (int i = 0; i <= 1; i++) {
        int64_t new_year = srl_days_from_date((srl_date){year + i, 1, 1});
        cut_at(&period, new_year * SRL_SECONDS_PER_DAY - rule->standard_offset, utc_seconds);
    }

    /* In the southern hemisphere, summer spans the new year. */
    bool is_summer = starts < ends ? utc_seconds >= starts && utc_seconds < ends
                                   : utc_seconds >= starts || utc_seconds < ends;
    period.offset = is_summer ? rule->summer_offset : rule->standard_offset;
    return period;
}
