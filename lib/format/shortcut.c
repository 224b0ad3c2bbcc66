/* Each writer returns the end of what it wrote, or NULL to decline. */
#include "format/shortcut.h"

#include "base/text/real.h"
#include "base/text/scan.h"
#include "base/text/text.h"

#define INLINE static inline __attribute__((always_inline))

enum {
    DATE_BYTES = 10,
    DATETIME_BYTES = 19,
    SECONDS_PER_HOUR = 3600,
};

static void take(srl_shortcut *shortcut, srl_shortcut_kind kind, int64_t min, int64_t max)
{
    shortcut->kind = kind;
    shortcut->min = min;
    shortcut->max = max;
}

/* The shortcuts know Stream Load's spelling, and of a type's limits only those of integers. */
static bool suits_standard_json(const srl_type *type, const srl_format *format)
{
    return type->kind != SRL_BOOLEAN && type->kind != SRL_DECIMAL && type->kind != SRL_DATETIME &&
           type->limits.end_micros == 0 && !type->limits.is_uuid && !type->limits.is_padded &&
           !type->limits.is_plain_real &&
           !(format->has_long_reals && (type->kind == SRL_FLOAT || type->kind == SRL_DOUBLE));
}

static void choose_kind(srl_shortcut *shortcut, const srl_field *field, const srl_layout *layout,
                        const srl_format *format)
{
    const srl_type *type = field->type;
    shortcut->takes_null = !field->refuses_null;
    shortcut->type = type;
    shortcut->recent = (srl_recent_time){.date = "1970-01-01", .hour = INT64_MIN};
    if (field->feeds_bitmap || format->scalars_may_clash ||
        (format->is_standard && !suits_standard_json(type, format))) {
        return;
    }
    /* From the year 1, which spares it the day that the year 0 lacks. */
    int64_t first_day = srl_days_from_date((srl_date){1, 1, 1});
    int64_t end_day = srl_days_from_date((srl_date){10000, 1, 1});
    if (type->kind == SRL_BOOLEAN) {
        take(shortcut, SRL_SHORTCUT_FLAG, 0, 1);
    } else if (type->kind >= SRL_TINYINT &&
               type->kind <= (format->is_standard ? SRL_LARGEINT : SRL_BIGINT)) {
        take(shortcut, type->kind == SRL_TINYINT ? SRL_SHORTCUT_FLAG : SRL_SHORTCUT_INTEGER,
             srl_integer_least(type), srl_integer_max(type));
    } else if (type->kind == SRL_FLOAT || type->kind == SRL_DOUBLE) {
        shortcut->kind = SRL_SHORTCUT_REAL;
    } else if (type->kind == SRL_DECIMAL) {
        shortcut->kind = SRL_SHORTCUT_DECIMAL;
    } else if (type->kind == SRL_DATE) {
        take(shortcut, SRL_SHORTCUT_DATE, first_day, end_day - 1);
    } else if (type->kind == SRL_DATETIME) {
        take(shortcut, SRL_SHORTCUT_DATETIME, first_day * SRL_MICROS_PER_DAY,
             end_day * SRL_MICROS_PER_DAY - 1);
    } else if ((type->kind == SRL_VARCHAR || type->kind == SRL_CHAR) &&
               field->absent_expression == NULL) {
        take(shortcut, SRL_SHORTCUT_TEXT, layout->count == 1,
             type->length != 0 ? type->length : INT32_MAX);
    }
}

static size_t fill_run(srl_joint *joint)
{
    if (joint->text.size < sizeof joint->run) {
        *(char *)mempcpy(joint->run.bytes, joint->text.data, joint->text.size) = '"';
    }
    return joint->text.size;
}

void srl_shortcuts_init(srl_shortcuts *all, const srl_layout *layout)
{
    all->zone = layout->rules.zone;
    all->room_bytes = fill_run(&all->endings[0]) + fill_run(&all->endings[1]) + sizeof(srl_joint);
    for (size_t i = 0; i < all->count; i++) {
        srl_shortcut *shortcut = &all->fields[i];
        choose_kind(shortcut, &layout->fields[i], layout, all->format);
        size_t value_bytes =
            shortcut->kind == SRL_SHORTCUT_DECIMAL ? SRL_CELL_TEXT_MAX : SRL_DIGITS_MAX;
        all->room_bytes += fill_run(&shortcut->prefix) + value_bytes + strlen("\"\"");
    }
}

INLINE bool is_within(const srl_shortcut *shortcut, int64_t measure)
{
    return (uint64_t)measure - (uint64_t)shortcut->min <=
           (uint64_t)shortcut->max - (uint64_t)shortcut->min;
}

static void remember_day(srl_recent_time *recent, int64_t days)
{
    recent->day_micros = days * SRL_MICROS_PER_DAY;
    srl_write_date(recent->date, days);
}

INLINE char *write_day_of(char *out, srl_recent_time *recent, int64_t micros)
{
    if ((uint64_t)(micros - recent->day_micros) >= SRL_MICROS_PER_DAY) {
        remember_day(recent, srl_floor_div(micros, SRL_MICROS_PER_DAY));
    }
    memcpy(out, recent->date, sizeof recent->date);
    return out + DATE_BYTES;
}

static char *copy_date(char *out, srl_recent_time *recent, const char *text)
{
    srl_time_text time;
    if (memcmp(text, recent->date, DATE_BYTES) != 0) {
        if (!srl_time_parse((srl_span){text, DATE_BYTES}, &time) || memcmp(text, "0000", 4) == 0) {
            return NULL;
        }
        remember_day(recent, time.micros / SRL_MICROS_PER_DAY);
    }
    return mempcpy(out, text, DATE_BYTES);
}

static bool is_text_of(const srload_value *value, size_t size)
{
    return value->kind == SRLOAD_KIND_TEXT && value->size == size && value->as.ptr != NULL;
}

static char *write_date(char *out, srl_shortcut *shortcut, const srload_value *value)
{
    if (value->kind == SRLOAD_KIND_DATE && is_within(shortcut, value->as.i64)) {
        return write_day_of(out, &shortcut->recent, value->as.i64 * SRL_MICROS_PER_DAY);
    }
    return is_text_of(value, DATE_BYTES) ? copy_date(out, &shortcut->recent, value->as.ptr) : NULL;
}

static bool is_up_to(const char *two_digits, int max)
{
    unsigned tens = (unsigned char)two_digits[0] - (unsigned)'0';
    unsigned units = (unsigned char)two_digits[1] - (unsigned)'0';
    return tens <= 9 && units <= 9 && tens * 10 + units <= (unsigned)max;
}

static char *copy_datetime(char *out, srl_recent_time *recent, const char *text)
{
    const char *time = text + DATE_BYTES + 1;
    if ((time[-1] != ' ' && time[-1] != 'T') || time[2] != ':' || time[5] != ':' ||
        !is_up_to(time, 23) || !is_up_to(time + 3, 59) || !is_up_to(time + 6, 59) ||
        (out = copy_date(out, recent, text)) == NULL) {
        return NULL;
    }
    *out = ' ';
    return mempcpy(out + 1, time, DATETIME_BYTES - DATE_BYTES - 1);
}

/* False in an hour in which the offset changes. */
static bool to_wall_clock(srl_recent_time *recent, const srl_zone *zone, int64_t *micros)
{
    int64_t hour = srl_floor_div(*micros, SECONDS_PER_HOUR * SRL_MICROS_PER_SECOND);
    if (hour != recent->hour) {
        int32_t offset = srl_zone_offset(zone, hour * SECONDS_PER_HOUR);
        if (offset != srl_zone_offset(zone, (hour + 1) * SECONDS_PER_HOUR - 1)) {
            return false;
        }
        recent->hour = hour;
        recent->offset_micros = offset * SRL_MICROS_PER_SECOND;
    }
    *micros += recent->offset_micros;
    return true;
}

INLINE char *write_datetime(char *out, srl_shortcut *shortcut, const srl_zone *zone,
                            const srload_value *value)
{
    srl_recent_time *recent = &shortcut->recent;
    int64_t micros = value->as.i64;
    if (value->kind != SRLOAD_KIND_DATETIME) {
        if (is_text_of(value, DATETIME_BYTES)) {
            return copy_datetime(out, recent, value->as.ptr);
        }
        if (value->kind != SRLOAD_KIND_INSTANT || zone == NULL || !is_within(shortcut, micros) ||
            !to_wall_clock(recent, zone, &micros)) {
            return NULL;
        }
    }
    if (!is_within(shortcut, micros)) {
        return NULL;
    }
    out = write_day_of(out, recent, micros);
    return srl_write_time_of_day(out, (uint64_t)(micros - recent->day_micros));
}

static char *write_real(char *out, const srl_shortcut *shortcut, const srload_value *value)
{
    if (value->kind != SRLOAD_KIND_DOUBLE) {
        return NULL;
    }
    double real = value->as.f64;
    bool is_usual = shortcut->type->kind == SRL_FLOAT
                        ? srl_real_round_to_float(&real)
                        : srl_real_magnitude(real) < SRL_REAL_INFINITY_BITS;
    return is_usual ? srl_write_double(out, real) : NULL;
}

static const char *skip_digits(const char *at, const char *end)
{
    while (at < end && srl_is_digit(*at)) {
        at++;
    }
    return at;
}

/* For plain digits that fit: their size without the zeros that end a fraction. Otherwise 0. */
static size_t decimal_size(srl_span text, const srl_type *type)
{
    const char *end = text.data + text.size;
    const char *whole = text.data + (text.data[0] == '-');
    const char *point = skip_digits(whole, end);
    if (point == whole || (*whole == '0' && point > whole + 1) ||
        (point < end && (*point != '.' || skip_digits(point + 1, end) < end))) {
        return 0;
    }
    while (end > point && (end[-1] == '0' || end[-1] == '.')) {
        end--;
    }
    bool is_minus_zero = whole > text.data && *whole == '0' && end == point;
    bool fits = point - whole - (*whole == '0') <= type->precision - type->scale &&
                end - point - 1 <= type->scale;
    return fits && !is_minus_zero ? (size_t)(end - text.data) : 0;
}

static char *write_decimal(char *out, const srl_shortcut *shortcut, const srload_value *value)
{
    char *end;
    if (value->kind == SRLOAD_KIND_DOUBLE) {
        end = srl_write_double(out, value->as.f64);
    } else if (value->kind == SRLOAD_KIND_INT) {
        end = srl_write_int(out, value->as.i64);
    } else if ((value->kind == SRLOAD_KIND_DECIMAL || value->kind == SRLOAD_KIND_TEXT) &&
               value->size > 0 && value->size <= SRL_CELL_TEXT_MAX && value->as.ptr != NULL) {
        end = mempcpy(out, value->as.ptr, value->size);
    } else {
        return NULL;
    }
    size_t size = decimal_size((srl_span){out, (size_t)(end - out)}, shortcut->type);
    return size > 0 ? out + size : NULL;
}

INLINE char *write_quoted(char *out, const srl_shortcuts *all, srl_shortcut *shortcut,
                          const srload_value *value)
{
    switch (shortcut->kind) {
    case SRL_SHORTCUT_DATETIME:
        return write_datetime(out, shortcut, all->zone, value);
    case SRL_SHORTCUT_DECIMAL:
        return write_decimal(out, shortcut, value);
    case SRL_SHORTCUT_DATE:
        return write_date(out, shortcut, value);
    default:
        return NULL;
    }
}

INLINE char *end_quote(char *out, bool is_json)
{
    if (out != NULL && is_json) {
        *out++ = '"';
    }
    return out;
}

/* `*spare` is the room that is left for texts. */
INLINE char *write_text(char *out, size_t *spare, const srl_shortcut *shortcut, srload_value value,
                        bool is_json, srl_stops stops)
{
    srl_span text = {value.as.ptr, value.size};
    if (!is_within(shortcut, value.size) || text.data == NULL || text.size > *spare ||
        (!is_json && text.size == 2 && text.data[0] == '\\') /* It may spell NULL. */) {
        return NULL;
    }
    *spare -= text.size;
    out = srl_write_joint(out, &shortcut->prefix) + is_json;
    return srl_copy_if_plain(out, text, stops) ? end_quote(out + text.size, is_json) : NULL;
}

/*
 * The commonest values are judged before a byte is written: a load that follows a store may have
 * to wait for its address, which depends on all the sizes before it.
 */
INLINE char *write_field(char *out, size_t *spare, const srl_shortcuts *all, srl_shortcut *shortcut,
                         const srload_value *given, bool is_json, srl_stops stops)
{
    srload_value value = *given;
    srl_shortcut_kind kind = shortcut->kind;
    if (kind == SRL_SHORTCUT_FLAG && value.as.u64 <= 1 &&
        (value.kind == SRLOAD_KIND_INT || value.kind == SRLOAD_KIND_BOOL)) {
        out = srl_write_joint(out, &shortcut->prefix);
        *out = (char)('0' + value.as.u64);
        return out + 1;
    }
    if ((value.kind == SRLOAD_KIND_INT || (value.kind == SRLOAD_KIND_UINT && value.as.i64 >= 0)) &&
        (kind == SRL_SHORTCUT_INTEGER || kind == SRL_SHORTCUT_FLAG)) {
        return is_within(shortcut, value.as.i64)
                   ? srl_write_int(srl_write_joint(out, &shortcut->prefix), value.as.i64)
                   : NULL;
    }
    if (value.kind == SRLOAD_KIND_TEXT && kind == SRL_SHORTCUT_TEXT) {
        return write_text(out, spare, shortcut, value, is_json, stops);
    }
    bool is_null = value.kind == SRLOAD_KIND_NULL && shortcut->takes_null;
    out = srl_write_joint(out, &shortcut->prefix);
    if (is_null) {
        return is_json ? mempcpy(out, "null", 4) : mempcpy(out, SRL_CSV_NULL, 2);
    }
    return kind == SRL_SHORTCUT_REAL
               ? write_real(out, shortcut, given)
               : end_quote(write_quoted(out + is_json, all, shortcut, given), is_json);
}

INLINE size_t write_fields(const srl_shortcuts *all, size_t index, const srload_value *values,
                           char **cursor, size_t spare, bool is_json, srl_stops stops)
{
    char *out = *cursor;
    srl_shortcut *shortcut = all->fields + index;
    const srload_value *value = values + index;
    for (const srload_value *last = values + all->count; value < last; value++, shortcut++) {
        char *after = write_field(out, &spare, all, shortcut, value, is_json, stops);
        if (after == NULL) {
            break;
        }
        out = after;
    }
    *cursor = out;
    return (size_t)(value - values);
}

size_t srl_take_shortcuts(const srl_shortcuts *shortcuts, size_t index, const srload_value *values,
                          char **out, size_t room)
{
    const srl_format *format = shortcuts->format;
    size_t spare = room - shortcuts->room_bytes;
    if (format->kind == SRL_FORMAT_JSON) {
        return write_fields(shortcuts, index, values, out, spare, true,
                            SRL_JSON_ESCAPES_AND_NON_ASCII);
    }
    srl_stops delimiters = {format->separator.data[0], format->row_end.data[0], true, true};
    return write_fields(shortcuts, index, values, out, spare, false, delimiters);
}
