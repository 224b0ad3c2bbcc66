#include "input/cdc/times.h"

#include "base/text/number.h"
#include "base/text/text.h"

static srload_status refuse_range(const char *advice, srload_error **err)
{
    return srl_refuse(err, "out_of_range", "the time is outside the years 0000 to 9999%s", advice);
}

static srload_status allow_truncation(const srl_cdc_conversion *how, const char *lost,
                                      srload_error **err)
{
    return how->rules->rounding
               ? SRLOAD_OK
               : srl_refuse(err, "too_precise",
                            "the column would drop %s; set rounding=true to allow that", lost);
}

static srload_status take_wall_clock(const srl_cdc_conversion *how, int64_t micros, bool is_date,
                                     srload_value *value, srload_error **err)
{
    int64_t days = srl_floor_div(micros, SRL_MICROS_PER_DAY);
    *value = is_date || how->type->kind == SRL_DATE ? srload_date(days) : srload_datetime(micros);
    if (!srl_day_is_storable(days)) {
        return refuse_range("", err);
    }
    return how->type->kind == SRL_DATE && micros != days * SRL_MICROS_PER_DAY
               ? allow_truncation(how, "the time of day", err)
               : SRLOAD_OK;
}

/* MySQL's TIME may be negative, or last for weeks. */
static srload_value format_time_of_day(srl_buf *strings, int64_t micros)
{
    const uint64_t hour = 3600 * SRL_MICROS_PER_SECOND;
    uint64_t magnitude = micros < 0 ? -(uint64_t)micros : (uint64_t)micros;
    char within_hour[24];
    const char *end = srl_write_time_of_day(within_hour, magnitude % hour);
    const char *minutes = within_hour + strlen(" 00");

    char *out = mempcpy(strings->data + strings->size, "-", micros < 0 ? 1 : 0);
    out = srl_write_uint(mempcpy(out, "0", magnitude < 10 * hour ? 1 : 0), magnitude / hour);
    return srl_cdc_keep(strings, SRLOAD_KIND_TEXT, mempcpy(out, minutes, (size_t)(end - minutes)));
}

static srload_status convert_count(const srl_cdc_conversion *how, int64_t count,
                                   srload_value *value, srload_error **err)
{
    srl_cdc_kind kind = how->encoding.kind;
    int64_t micros = kind == SRL_CDC_NANOS        ? srl_floor_div(count, 1000)
                     : kind == SRL_CDC_TIME_NANOS ? count / 1000
                                                  : count;
    int64_t unit = kind == SRL_CDC_DAYS                                    ? SRL_MICROS_PER_DAY
                   : kind == SRL_CDC_MILLIS || kind == SRL_CDC_TIME_MILLIS ? 1000
                                                                           : 1;
    /* In nanoseconds, PostgreSQL's infinities would pass for dates. */
    if (__builtin_mul_overflow(micros, unit, &micros) || count == INT64_MAX || count == INT64_MIN) {
        return refuse_range("", err);
    }
    if ((kind == SRL_CDC_NANOS || kind == SRL_CDC_TIME_NANOS) && count % 1000 != 0) {
        SRL_TRY(allow_truncation(how, "the nanoseconds", err));
    }
    if (kind >= SRL_CDC_TIME_MILLIS) {
        *value = format_time_of_day(how->strings, micros);
        return SRLOAD_OK;
    }
    return take_wall_clock(how, micros, kind == SRL_CDC_DAYS, value, err);
}

static srload_status convert_number(srl_cdc_conversion how, srload_value *value, srload_error **err)
{
    bool is_assumed = how.encoding.kind == SRL_CDC_UNKNOWN;
    if (is_assumed) {
        how.encoding.kind = how.type->kind == SRL_DATE ? SRL_CDC_DAYS : SRL_CDC_MILLIS;
    }
    srl_number number;
    int64_t count = value->as.i64;
    if ((how.encoding.kind >= SRL_CDC_ZONED && how.encoding.kind <= SRL_CDC_UNTYPED_TIME) ||
        (value->kind == SRLOAD_KIND_DECIMAL &&
         (!srl_number_parse(srl_value_span(value), &number) || srl_number_scale(&number) > 0))) {
        return srl_cdc_refuse_value(&how, value, err);
    }
    if (how.type->kind >= SRL_BOOLEAN && how.type->kind <= SRL_DECIMAL) {
        return SRLOAD_OK;
    }
    if (value->kind == SRLOAD_KIND_DECIMAL && !srl_number_to_int(&number, &count)) {
        count = INT64_MAX;
    }
    srload_status status = convert_count(&how, count, value, err);
    if (status == SRLOAD_OK && is_assumed) {
        return (how.type->kind == SRL_DATE ? srl_cdc_guess_days
                                           : srl_cdc_guess_millis)(count, how.evidence, err);
    }
    if (is_assumed) {
        *how.evidence = SRL_CDC_CONTRADICTED;
        srl_error_suffix(err,
                         " if it counts %s; set the column's " SRL_CDC_HINT_PREFIX "NAME to "
                         "days, millis, micros or nanos",
                         srl_cdc_hint_word(how.encoding.kind));
    }
    return status;
}

/* Recognises infinity, and a year that Java writes with a sign. */
static bool is_beyond_the_calendar(srl_span text)
{
    bool has_sign = text.size > 0 && (text.data[0] == '-' || text.data[0] == '+');
    srl_span rest = {text.data + has_sign, text.size - has_sign};
    size_t digits = 0;
    while (digits < rest.size && srl_is_digit(rest.data[digits])) {
        digits++;
    }
    return srl_span_is_nocase(rest, "infinity") ||
           (digits >= 5U - has_sign && digits < rest.size && rest.data[digits] == '-');
}

static bool read_time_of_day(srl_span text, srl_time_text *time)
{
    char dated[32] = "1970-01-01T";
    size_t start = strlen(dated);
    if (text.size > sizeof dated - start) {
        return false;
    }
    memcpy(dated + start, text.data, text.size);
    return srl_time_parse((srl_span){dated, start + text.size}, time) && !time->has_offset;
}

static srload_status convert_zero_date(const srl_cdc_conversion *how, srload_value *value,
                                       srload_error **err)
{
    *value = srload_null();
    return how->rules->rounding
               ? SRLOAD_OK
               : srl_refuse(err, "out_of_range",
                            "MySQL's zero date is no date; set rounding=true to store NULL for it");
}

/* The date is 0000-00-00, and the time has only zeros too. */
static bool is_zero_date(srl_span text)
{
    bool is_zero = text.size >= strlen("0000-00-00");
    for (size_t i = 0; is_zero && i < text.size; i++) {
        is_zero = text.data[i] != '\0' && strchr("0-: .", text.data[i]) != NULL;
    }
    return is_zero && text.data[strlen("0000")] == '-';
}

static int32_t offset_at(const srl_zone *zone, int64_t seconds)
{
    return zone != NULL ? srl_zone_offset(zone, seconds) : 0;
}

/*
 * Gives a TIMESTAMP the offset that its zone had. `*shift` becomes the seconds by which the table's
 * wall clock is ahead. It fails for a time that the clocks skipped, and for one that they repeated
 * unless that makes no difference.
 */
static bool find_offset(const srl_cdc_conversion *how, srl_time_text *time, int32_t *shift)
{
    int64_t seconds = srl_floor_div(time->micros, SRL_MICROS_PER_SECOND);
    for (int side = -1; how->zone != NULL && side <= 1; side += 2) {
        int32_t offset = offset_at(how->zone, seconds + side * SRL_SECONDS_PER_DAY);
        int32_t ahead = offset_at(how->rules->zone, seconds - offset) - offset;
        if (offset_at(how->zone, seconds - offset) != offset) {
            continue;
        }
        if (time->has_offset) {
            return ahead == *shift;
        }
        time->has_offset = true;
        time->offset_seconds = offset;
        *shift = ahead;
    }
    return time->has_offset;
}

static srload_status place_timestamp(const srl_cdc_conversion *how, srl_span text,
                                     srl_time_text *time, srload_error **err)
{
    if (how->zone == NULL) {
        return srl_refuse(err, "ambiguous",
                          "the message does not say in which zone this TIMESTAMP is; set the "
                          "option cdc_timezone to the zone in which the tool prints it");
    }
    return find_offset(how, time, &(int32_t){0})
               ? SRLOAD_OK
               : srl_refuse(err, "ambiguous",
                            "\"%s\" is no single instant in cdc_timezone, whose clocks changed "
                            "then; have the tool print UTC",
                            srl_excerpt_of(text).text);
}

/* A time that may be a DATETIME or a TIMESTAMP passes if both would be stored alike. */
static srload_status check_needs_no_shift(const srl_cdc_conversion *how, srl_span text,
                                          srl_time_text time, srload_error **err)
{
    int32_t shift = 0;
    return find_offset(how, &time, &shift) && shift == 0
               ? SRLOAD_OK
               : srl_refuse(err, "ambiguous",
                            "\"%s\" may be a DATETIME, or a TIMESTAMP in another zone, and Maxwell "
                            "does not say" SRL_CDC_SET_HINT "local or timestamp%s",
                            srl_excerpt_of(text).text,
                            how->zone == NULL ? ", or set cdc_timezone to the zone of the bootstrap"
                                              : "");
}

static srload_status convert_text(const srl_cdc_conversion *how, srload_value *value,
                                  srload_error **err)
{
    static const srl_type datetime = {.kind = SRL_DATETIME};
    srl_cdc_kind kind = how->encoding.kind;
    srl_span text = srl_value_span(value);
    bool has_z = text.size > 0 && text.data[text.size - 1] == 'Z';
    bool is_date = text.size - has_z == strlen("1970-01-01");
    text.size -= has_z && (is_date || kind == SRL_CDC_LOCAL);

    srl_time_text time;
    if (!srl_time_parse(text, &time)) {
        if (is_zero_date(text)) {
            return convert_zero_date(how, value, err);
        }
        if (kind == SRL_CDC_LOCAL && read_time_of_day(text, &time)) {
            *value = format_time_of_day(how->strings, time.micros);
            return time.has_surplus ? allow_truncation(how, "the nanoseconds", err) : SRLOAD_OK;
        }
        return is_beyond_the_calendar(text) ? refuse_range("", err)
                                            : srl_cdc_refuse_value(how, value, err);
    }
    if (kind == SRL_CDC_TIMESTAMP || kind == SRL_CDC_UNTYPED_TIME) {
        if (!time.has_offset && !is_date) {
            SRL_TRY(kind == SRL_CDC_TIMESTAMP ? place_timestamp(how, text, &time, err)
                                              : check_needs_no_shift(how, text, time, err));
        }
    } else if (kind != SRL_CDC_UNKNOWN &&
               kind != (time.has_offset ? SRL_CDC_ZONED : SRL_CDC_LOCAL)) {
        return srl_cdc_refuse_value(how, value, err);
    }
    if (kind == SRL_CDC_UNKNOWN && how->is_isostring && has_z && !is_date) {
        return srl_refuse(err, "ambiguous",
                          "the dates show time.precision.mode=isostring, in which \"%s\" may be an "
                          "instant or a wall clock; set the column's " SRL_CDC_HINT_PREFIX
                          "NAME to zoned or local",
                          srl_excerpt_of(text).text);
    }
    if (time.has_surplus) {
        SRL_TRY(allow_truncation(how, "the nanoseconds", err));
    }
    srl_cell wall_clock = {.integer = time.micros};
    if (time.has_offset) {
        *value = srload_instant(time.micros - time.offset_seconds * SRL_MICROS_PER_SECOND);
        if (how->rules->keeps_instants && how->type->kind != SRL_DATE) {
            return SRLOAD_OK;
        }
        SRL_TRY(srl_check_time(&datetime, value, how->rules, &wall_clock, err));
    }
    return take_wall_clock(how, wall_clock.integer, is_date, value, err);
}

srload_status srl_cdc_convert_time(srl_cdc_conversion how, srload_value *value, srload_error **err)
{
    if (value->kind == SRLOAD_KIND_INT || value->kind == SRLOAD_KIND_DECIMAL) {
        return convert_number(how, value, err);
    }
    return value->kind == SRLOAD_KIND_TEXT ? convert_text(&how, value, err)
                                           : srl_cdc_refuse_value(&how, value, err);
}
