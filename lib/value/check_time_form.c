/* Checks the forms of text that tell time: a clock's reading, an interval and a range of times. */
#include <inttypes.h>
#include <stdio.h>

#include "base/alloc.h"
#include "base/text/number.h"
#include "base/text/text.h"
#include "value/check_form.h"

#define MICROS_PER_MINUTE (60 * SRL_MICROS_PER_SECOND)
#define MICROS_PER_HOUR (60 * MICROS_PER_MINUTE)

enum {
    DURATION_END_HOURS = 839,
    MONTHS_PER_YEAR = 12,
};

/* A length of time. Months and days stand apart, since they have no fixed length. */
typedef struct interval {
    int64_t months, days, micros;
    bool has_surplus; /* A fraction of a microsecond was rounded off. */
} interval;

/* An amount of a unit is multiplied by 10 to the power `shift`, and then by one of the factors. */
typedef struct unit {
    const char *names;
    int shift;
    int64_t months, days, micros;
} unit;

static const unit units[] = {
    {"s,sec,secs,second,seconds", 6, .micros = 1},
    {"m,min,mins,minute,minutes", 6, .micros = 60},
    {"h,hr,hrs,hour,hours", 6, .micros = 3600},
    {"mon,mons,month,months", .months = 1},
    {"y,yr,yrs,year,years", .months = MONTHS_PER_YEAR},
    {"w,week,weeks", .days = 7},
    {"d,day,days", .days = 1},
    {"ms,msec,msecs,millisecond,milliseconds", 3, .micros = 1},
    {"us,usec,usecs,microsecond,microseconds", .micros = 1},
};

static const unit *find_unit(srl_span name)
{
    for (size_t i = 0; i < SRL_COUNT(units); i++) {
        if (srl_span_is_listed(units[i].names, name)) {
            return &units[i];
        }
    }
    return NULL;
}

/* Takes the leading bytes that are among `bytes`, in either case. */
static srl_span take_run(srl_span *text, const char *bytes)
{
    srl_span run = {text->data, 0};
    while (run.size < text->size && text->data[run.size] != '\0' &&
           strchr(bytes, srl_lower(text->data[run.size])) != NULL) {
        run.size++;
    }
    *text = (srl_span){text->data + run.size, text->size - run.size};
    return run;
}

static bool take(srl_span *text, char byte)
{
    bool is_there = text->size > 0 && srl_lower(text->data[0]) == byte;
    *text = (srl_span){text->data + is_there, text->size - is_there};
    return is_there;
}

/* Returns -1 after a minus sign, and 1 otherwise. */
static int take_sign(srl_span *text)
{
    return take(text, '+') || !take(text, '-') ? 1 : -1;
}

static bool add_product(int64_t *sum, int64_t amount, int64_t factor)
{
    return !__builtin_mul_overflow(amount, factor, &amount) &&
           !__builtin_add_overflow(*sum, amount, sum);
}

static bool add_amount(interval *self, int sign, srl_span digits, const unit *of)
{
    srl_number number;
    int64_t amount;
    if (of == NULL || !srl_number_parse(digits, &number)) {
        return false;
    }
    number.point += number.count > 0 ? of->shift : 0;
    if (srl_number_scale(&number) > 0 && of->micros != 1) {
        return false;
    }
    self->has_surplus |= srl_number_scale(&number) > 0;
    srl_number_round(&number, 0);
    return srl_number_to_int(&number, &amount) &&
           add_product(&self->months, amount, sign * of->months) &&
           add_product(&self->days, amount, sign * of->days) &&
           add_product(&self->micros, amount, sign * of->micros);
}

static bool is_below_60(srl_span digits)
{
    return digits.size >= 2 && digits.data[0] >= '0' && digits.data[0] < '6' &&
           srl_is_digit(digits.data[1]) && (digits.size == 2 || digits.data[2] == '.');
}

/* Takes H:MM:SS[.fraction], with any number of hours. */
static bool take_clock(srl_span *text, int sign, bool needs_seconds, interval *self)
{
    srl_span hours = take_run(text, "0123456789");
    srl_span minutes = take_run(text, take(text, ':') ? "0123456789" : "");
    srl_span seconds = take(text, ':') ? take_run(text, "0123456789.")
                       : needs_seconds ? srl_span_of("")
                                       : srl_span_of("00");
    return is_below_60(minutes) && is_below_60(seconds) &&
           add_amount(self, sign, hours, &units[2]) && add_amount(self, sign, minutes, &units[1]) &&
           add_amount(self, sign, seconds, &units[0]);
}

static srload_status fit_ticks(const srl_limits *limits, const srl_rules *rules, interval *self,
                               const srl_cell *cell, srload_error **err)
{
    int64_t tick = SRL_MAX(limits->tick_micros, 1);
    int64_t rest = self->micros % tick;
    self->micros -= rest;
    return (rules->rounding || (rest == 0 && !self->has_surplus)) &&
                   add_product(&self->micros, 2 * rest / tick, tick)
               ? SRLOAD_OK
               : srl_refuse(err, "too_precise",
                            "the column drops the fraction of a second in \"%s\"; "
                            "set rounding=true to round it",
                            srl_excerpt_of(cell->text).text);
}

/* Writes the seconds as 00 or 00.000000, without their sign. */
static char *write_seconds(char *out, int64_t micros)
{
    char clock[sizeof " 00:00:00.000000"];
    const char *start = clock + strlen(" 00:00:");
    const char *end = srl_write_time_of_day(clock, (uint64_t)imaxabs(micros % MICROS_PER_MINUTE));
    return mempcpy(out, start, (size_t)(end - start));
}

srload_status srl_check_clock(const srl_type *type, const srload_value *value,
                              const srl_rules *rules, srl_cell *cell, srload_error **err)
{
    (void)value;
    bool is_duration = type->limits.form == SRL_TEXT_DURATION;
    bool has_offset = type->limits.form == SRL_TEXT_TIME_WITH_OFFSET;
    const char *what = is_duration  ? "a time from -838:59:59 to 838:59:59"
                       : has_offset ? "a time from 00:00:00 to 24:00:00 with Z or an offset"
                                    : "a time from 00:00:00 to 24:00:00 without a zone";
    srl_span rest = cell->text;
    interval time = {0};
    int32_t offset = 0;
    if (!take_clock(&rest, is_duration ? take_sign(&rest) : 1, false, &time) ||
        !(has_offset ? srl_span_is_nocase(rest, "Z") || srl_offset_parse(rest, &offset)
                     : rest.size == 0)) {
        return srl_refuse_form(cell, what, err);
    }
    SRL_TRY(fit_ticks(&type->limits, rules, &time, cell, err));
    int64_t max = is_duration ? DURATION_END_HOURS * MICROS_PER_HOUR - 1 : SRL_MICROS_PER_DAY;
    if (time.micros > max || time.micros < -max) {
        return srl_refuse_form(cell, what, err);
    }
    int minutes = (int)imaxabs(time.micros / MICROS_PER_MINUTE);
    char *out = cell->scratch;
    out += snprintf(out, sizeof cell->scratch, "%s%02d:%02d:", time.micros < 0 ? "-" : "",
                    minutes / 60, minutes % 60);
    out = write_seconds(out, time.micros);
    if (has_offset) {
        unsigned offset_minutes = (unsigned)imaxabs(offset) / 60;
        out = srl_write_after(out, offset < 0 ? '-' : '+', offset_minutes / 60);
        out = srl_write_after(out, ':', offset_minutes % 60);
    }
    srl_cell_end_scratch(cell, out);
    return SRLOAD_OK;
}

/* Reads ISO 8601 after its P, as in P1Y2M3DT4H5M6.7S. Each amount may have a sign. */
static bool read_iso_interval(srl_span text, int sign, interval *self)
{
    bool is_read = text.size > 0;
    for (bool is_in_time = false; is_read && text.size > 0;) {
        is_in_time |= take(&text, 't');
        int own_sign = take_sign(&text);
        srl_span digits = take_run(&text, "0123456789.");
        srl_span name = !is_in_time && take(&text, 'm')
                            ? srl_span_of("mon")
                            : take_run(&text, is_in_time ? "hms" : "ywd");
        is_read = name.size > 0 && add_amount(self, sign * own_sign, digits, find_unit(name));
    }
    return is_read;
}

/* Reads what a server or Python prints, as in "1 year -2 mons" and "3 days, 4:05:06". */
static bool read_interval_in_words(srl_span text, interval *self)
{
    const srl_span ago = srl_span_of(" ago");
    bool is_past = text.size > ago.size &&
                   srl_span_equals((srl_span){text.data + text.size - ago.size, ago.size}, ago);
    text.size -= is_past ? ago.size : 0;
    take_run(&text, "@ ");
    bool is_read = text.size > 0;
    for (; is_read && text.size > 0; take_run(&text, ", ")) {
        int sign = take_sign(&text) * (is_past ? -1 : 1);
        srl_span start = text;
        srl_span digits = take_run(&text, "0123456789.");
        if (take(&text, ':')) {
            text = start;
            is_read = take_clock(&text, sign, true, self);
        } else {
            take_run(&text, " ");
            srl_span name = take_run(&text, "abcdefghijklmnopqrstuvwxyz");
            is_read = name.size > 0 && add_amount(self, sign, digits, find_unit(name));
        }
    }
    return is_read;
}

static bool fits_fields(const interval *self, int64_t last_field)
{
    return (last_field < SRL_FIELD_MINUTE || self->micros % MICROS_PER_MINUTE == 0) &&
           (last_field < SRL_FIELD_HOUR || self->micros % MICROS_PER_HOUR == 0) &&
           (last_field < SRL_FIELD_DAY || self->micros == 0) &&
           (last_field < SRL_FIELD_MONTH || self->days == 0) &&
           (last_field < SRL_FIELD_YEAR || self->months % MONTHS_PER_YEAR == 0);
}

/* The result is ISO 8601, which alone means the same whatever the server's style of intervals. */
srload_status srl_check_interval(const srl_type *type, const srload_value *value,
                                 const srl_rules *rules, srl_cell *cell, srload_error **err)
{
    (void)value;
    interval span = {0};
    srl_span rest = cell->text;
    int sign = take_sign(&rest);
    if (!(take(&rest, 'p') ? read_iso_interval(rest, sign, &span)
                           : read_interval_in_words(cell->text, &span))) {
        return srl_refuse_form(
            cell, "an interval such as P1DT2H or \"1 day 02:00:00\", in whole months and days",
            err);
    }
    SRL_TRY(fit_ticks(&type->limits, rules, &span, cell, err));
    if (!fits_fields(&span, type->limits.form_size)) {
        return srl_refuse(err, "too_precise", "the column lacks the smaller fields of \"%s\"",
                          srl_excerpt_of(cell->text).text);
    }
    int size = snprintf(cell->scratch, sizeof cell->scratch,
                        "P%" PRId64 "M%" PRId64 "DT%" PRId64 "H%dM%s", span.months, span.days,
                        span.micros / MICROS_PER_HOUR, (int)(span.micros / MICROS_PER_MINUTE % 60),
                        span.micros % MICROS_PER_MINUTE < 0 ? "-" : "");
    char *out = write_seconds(cell->scratch + size, span.micros);
    *out = 'S';
    srl_cell_end_scratch(cell, out + 1);
    return SRLOAD_OK;
}

static bool is_exact_bound(const srl_limits *limits, srl_span bound)
{
    srl_time_text time;
    if (bound.size == 0 || srl_span_is_listed("empty,infinity,-infinity", bound)) {
        return true;
    }
    return srl_time_parse(bound, &time) && !time.has_surplus &&
           time.has_offset == limits->is_instant &&
           (limits->is_instant || limits->is_wall_clock || bound.size == SRL_DATE_BYTES);
}

/* Only the bounds need a check, since the server rejects a range that is badly put together. */
srload_status srl_check_time_range(const srl_type *type, const srload_value *value,
                                   const srl_rules *rules, srl_cell *cell, srload_error **err)
{
    (void)value, (void)rules;
    const srl_limits *limits = &type->limits;
    const char *start = cell->text.data;
    const char *end = start + cell->text.size;
    for (const char *at = start; at <= end; at++) {
        if (at < end && strchr("[](){},\"", *at) == NULL) {
            continue;
        }
        if (!is_exact_bound(limits, srl_span_trim((srl_span){start, (size_t)(at - start)}))) {
            return srl_refuse_form(cell,
                                   limits->is_instant      ? "a range of times with offsets"
                                   : limits->is_wall_clock ? "a range of times without a zone"
                                                           : "a range of dates as YYYY-MM-DD",
                                   err);
        }
        start = at + 1;
    }
    return SRLOAD_OK;
}
