/* Each function that writes a value returns the end of what it wrote, or NULL to decline it. */
#include "format/fast_path.h"

#include "base/alloc.h"
#include "base/text/json.h"
#include "base/text/real.h"
#include "base/text/text.h"

#define INLINE static inline __attribute__((always_inline))

enum {
    DATE_BYTES = 10,
    DATETIME_BYTES = 19,
    SECONDS_PER_HOUR = 3600,
};

/* Only the years 1 to 9999 are taken, which avoids the day that the year 0 lacks. */
static const int64_t first_micros = -719162 * SRL_MICROS_PER_DAY;
static const int64_t end_micros = 2932897 * SRL_MICROS_PER_DAY;

INLINE bool is_within(const srl_fast_field *field, int64_t measure)
{
    return (uint64_t)measure - (uint64_t)field->min <= (uint64_t)field->max - (uint64_t)field->min;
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

INLINE char *write_date(char *out, const srl_fast_field *field, srl_recent_time *recent,
                        const srload_value *value)
{
    if (value->kind == SRLOAD_KIND_DATE && is_within(field, value->as.i64)) {
        return write_day_of(out, recent, value->as.i64 * SRL_MICROS_PER_DAY);
    }
    return is_text_of(value, DATE_BYTES) ? copy_date(out, recent, value->as.ptr) : NULL;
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

/* Returns false for an hour in which the offset changes. */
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

/* Returns false within a day of a change of offset, where a wall clock may be ambiguous. */
static bool to_instant(srl_recent_time *recent, const srl_zone *zone, int64_t *micros)
{
    int64_t hour = srl_floor_div(*micros, SECONDS_PER_HOUR * SRL_MICROS_PER_SECOND);
    if (hour != recent->hour) {
        int64_t first = hour * SECONDS_PER_HOUR;
        int64_t last = first + SECONDS_PER_HOUR - 1;
        int32_t offset = srl_zone_offset(zone, first - SRL_SECONDS_PER_DAY);
        if (offset != srl_zone_offset(zone, last - SRL_SECONDS_PER_DAY) ||
            offset != srl_zone_offset(zone, first - offset) ||
            offset != srl_zone_offset(zone, last - offset)) {
            return false;
        }
        recent->hour = hour;
        recent->offset_micros = offset * SRL_MICROS_PER_SECOND;
    }
    *micros -= recent->offset_micros;
    return true;
}

INLINE char *write_datetime(char *out, const srl_fast_path *fast, const srl_fast_field *field,
                            srl_recent_time *recent, const srload_value *value)
{
    int64_t micros = value->as.i64;
    if (value->kind != SRLOAD_KIND_DATETIME) {
        if (is_text_of(value, DATETIME_BYTES)) {
            return copy_datetime(out, recent, value->as.ptr);
        }
        if (value->kind != SRLOAD_KIND_INSTANT || fast->zone == NULL || !is_within(field, micros) ||
            !to_wall_clock(recent, fast->zone, &micros)) {
            return NULL;
        }
    }
    if (!is_within(field, micros)) {
        return NULL;
    }
    out = write_day_of(out, recent, micros);
    return srl_write_time_of_day(out, (uint64_t)(micros - recent->day_micros));
}

static int64_t read_two_digits(const char *text)
{
    return (text[0] - '0') * 10 + (text[1] - '0');
}

/* Reads a time value, or text to the second with or without a Z. It may write to `scratch`. */
static bool read_time(char *scratch, srl_recent_time *recent, const srload_value *value,
                      int64_t *micros, bool *is_instant)
{
    if (value->kind == SRLOAD_KIND_DATETIME || value->kind == SRLOAD_KIND_INSTANT) {
        *micros = value->as.i64;
        *is_instant = value->kind == SRLOAD_KIND_INSTANT;
        return *micros >= first_micros && *micros < end_micros;
    }
    const char *text = value->as.ptr;
    *is_instant = is_text_of(value, DATETIME_BYTES + 1) && text[DATETIME_BYTES] == 'Z';
    if (!(*is_instant || is_text_of(value, DATETIME_BYTES)) ||
        copy_datetime(scratch, recent, text) == NULL) {
        return false;
    }
    const char *time = text + DATE_BYTES + 1;
    int64_t minutes = read_two_digits(time) * 60 + read_two_digits(time + 3);
    *micros =
        recent->day_micros + (minutes * 60 + read_two_digits(time + 6)) * SRL_MICROS_PER_SECOND;
    return true;
}

/* A field converts its times in one direction only, so one cached offset serves it. */
static bool fit_zone(const srl_limits *limits, const srl_zone *zone, srl_recent_time *recent,
                     int64_t *micros, bool *is_instant)
{
    bool was_instant = *is_instant;
    if (limits->is_wall_clock) {
        *is_instant = false;
        return !was_instant || (zone != NULL && to_wall_clock(recent, zone, micros));
    }
    zone = zone == NULL && limits->zone_name != NULL ? &limits->zone : zone;
    if (was_instant || zone == NULL) {
        return was_instant || !limits->is_instant;
    }
    *is_instant = true;
    return to_instant(recent, zone, micros);
}

static char *write_iso_datetime(char *out, const srl_fast_path *fast, const srl_fast_field *field,
                                srl_recent_time *recent, const srload_value *value)
{
    const srl_limits *limits = &field->type->limits;
    int64_t micros;
    bool is_instant;
    if (!read_time(out, recent, value, &micros, &is_instant) ||
        !fit_zone(limits, fast->zone, recent, &micros, &is_instant) || !is_within(field, micros) ||
        (limits->tick_micros > 1 && micros % limits->tick_micros != 0)) {
        return NULL;
    }
    char *time = write_day_of(out, recent, micros);
    out = srl_write_time_of_day(time, (uint64_t)(micros - recent->day_micros));
    *time = fast->syntax.has_space_in_times ? ' ' : 'T';
    *out = 'Z';
    return out + is_instant;
}

INLINE char *write_real(char *out, const srl_fast_field *field, const srload_value *value)
{
    if (value->kind != SRLOAD_KIND_DOUBLE) {
        return NULL;
    }
    double real = value->as.f64;
    bool is_finite = field->type->kind == SRL_FLOAT
                         ? srl_real_round_to_float(&real)
                         : srl_real_magnitude(real) < SRL_REAL_INFINITY_BITS;
    return is_finite ? srl_write_double(out, real) : NULL;
}

static const char *skip_digits(const char *at, const char *end)
{
    while (at < end && srl_is_digit(*at)) {
        at++;
    }
    return at;
}

/* Returns the size of plain digits without their trailing zeros, or 0 if they do not fit. */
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

INLINE char *write_decimal(char *out, const srl_fast_field *field, const srload_value *value)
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
    size_t size = decimal_size((srl_span){out, (size_t)(end - out)}, field->type);
    return size > 0 ? out + size : NULL;
}

INLINE char *end_quote(char *out, bool is_json)
{
    if (out != NULL && is_json) {
        *out++ = '"';
    }
    return out;
}

/* These kinds are kept out of the main loop, which stays small for the others. */
SRL_OUT_OF_LINE static char *write_other_kind(char *out, const srl_fast_path *fast,
                                              const srl_fast_field *field,
                                              srl_recent_time *recent_times,
                                              const srload_value *value)
{
    srl_recent_time *recent = &recent_times[field->recent_index];
    bool is_json = fast->syntax.is_json;
    switch (field->kind) {
    case SRL_FAST_BOOLEAN_WORD:
        if (value->as.u64 > 1 ||
            (value->kind != SRLOAD_KIND_BOOL && value->kind != SRLOAD_KIND_INT)) {
            return NULL;
        }
        return value->as.u64 != 0 ? mempcpy(out, "true", 4) : mempcpy(out, "false", 5);
    case SRL_FAST_BARE_DECIMAL:
        return write_decimal(out, field, value);
    case SRL_FAST_PLAIN_REAL:
        return value->as.u64 != UINT64_C(1) << 63 ? write_real(out, field, value) : NULL;
    case SRL_FAST_BOUNDED_DATE:
        out = write_date(out + is_json, field, recent, value);
        return is_within(field, recent->day_micros / SRL_MICROS_PER_DAY) ? end_quote(out, is_json)
                                                                         : NULL;
    case SRL_FAST_ISO_DATETIME:
        return end_quote(write_iso_datetime(out + is_json, fast, field, recent, value), is_json);
    default:
        return NULL;
    }
}

/* The compiler makes a copy of the main loop for each constant value of this struct. */
typedef struct variant {
    bool is_json;
    bool has_short_prefixes; /* Every prefix fits its padded copy. */
    srl_stops stops;
} variant;

INLINE char *write_prefix(char *out, const srl_fast_field *field, variant how)
{
    if (!how.has_short_prefixes) {
        return srl_write_affix(out, &field->prefix);
    }
    memcpy(out, &field->prefix.padded, sizeof field->prefix.padded);
    return out + field->prefix.text.size;
}

/* `*spare` is the room that is left for texts. */
INLINE char *write_text(char *out, size_t *spare, const srl_fast_path *fast,
                        const srl_fast_field *field, srload_value value, variant how)
{
    srl_span text = {value.as.ptr, value.size};
    if (!is_within(field, value.size) || text.data == NULL || text.size > *spare ||
        (!how.is_json && text.size == fast->null_size && text.data[0] == fast->syntax.null[0])) {
        return NULL;
    }
    *spare -= text.size;
    out = write_prefix(out, field, how) + how.is_json;
    return srl_copy_if_plain(out, text, how.stops) ? end_quote(out + text.size, how.is_json) : NULL;
}

INLINE char *write_null(char *out, const srl_fast_path *fast, variant how)
{
    if (how.is_json) {
        return mempcpy(out, "null", 4);
    }
    memcpy(out, fast->syntax.null, sizeof fast->syntax.null);
    return out + fast->null_size;
}

/*
 * The commonest values are judged before a byte is written, because a processor may make a read
 * wait for the address of an earlier write, and that address depends on all the sizes before it.
 */
INLINE char *write_field(char *out, size_t *spare, const srl_fast_path *fast,
                         const srl_fast_field *field, srl_recent_time *recent_times,
                         const srload_value *given, variant how)
{
    srload_value value = *given;
    srl_fast_kind kind = field->kind;
    if (kind == SRL_FAST_FLAG && value.as.u64 <= 1 &&
        (value.kind == SRLOAD_KIND_INT || value.kind == SRLOAD_KIND_BOOL)) {
        out = write_prefix(out, field, how);
        *out = (char)('0' + value.as.u64);
        return out + 1;
    }
    if ((value.kind == SRLOAD_KIND_INT || (value.kind == SRLOAD_KIND_UINT && value.as.i64 >= 0)) &&
        (kind == SRL_FAST_INTEGER || kind == SRL_FAST_FLAG)) {
        return is_within(field, value.as.i64)
                   ? srl_write_int(write_prefix(out, field, how), value.as.i64)
                   : NULL;
    }
    if (value.kind == SRLOAD_KIND_TEXT && kind == SRL_FAST_TEXT) {
        return write_text(out, spare, fast, field, value, how);
    }
    bool is_null = value.kind == SRLOAD_KIND_NULL && field->takes_null;
    out = write_prefix(out, field, how);
    if (is_null) {
        return write_null(out, fast, how);
    }
    if (kind == SRL_FAST_REAL) {
        return write_real(out, field, given);
    }
    if (kind == SRL_FAST_DATETIME) {
        out = write_datetime(out + how.is_json, fast, field, &recent_times[field->recent_index],
                             given);
    } else if (kind == SRL_FAST_DECIMAL) {
        out = write_decimal(out + how.is_json, field, given);
    } else if (kind == SRL_FAST_DATE) {
        out = write_date(out + how.is_json, field, &recent_times[field->recent_index], given);
    } else {
        return write_other_kind(out, fast, field, recent_times, given);
    }
    return end_quote(out, how.is_json);
}

INLINE size_t write_fields(const srl_fast_path *fast, srl_recent_time *recent_times, size_t index,
                           const srload_value *values, char **cursor, size_t room, variant how)
{
    char *out = *cursor;
    size_t spare = room - fast->room_bytes;
    const srl_fast_field *field = fast->fields + index;
    const srload_value *value = values + index;
    for (const srload_value *last = values + fast->count; value < last; value++, field++) {
        char *after = write_field(out, &spare, fast, field, recent_times, value, how);
        if (after == NULL) {
            break;
        }
        out = after;
    }
    *cursor = out;
    return (size_t)(value - values);
}

INLINE srl_stops delimited_stops(const srl_fast_path *fast)
{
    return (srl_stops){fast->syntax.special_bytes[0], fast->syntax.special_bytes[1], true, true};
}

#define DEFINE_WRITER(name, is_json, has_short_prefixes, stops)                                    \
    static size_t name(const srl_fast_path *fast, srl_recent_time *recent_times, size_t index,     \
                       const srload_value *values, char **out, size_t room)                        \
    {                                                                                              \
        return write_fields(fast, recent_times, index, values, out, room,                          \
                            (variant){is_json, has_short_prefixes, stops});                        \
    }

DEFINE_WRITER(write_json, true, true, SRL_JSON_ESCAPES_AND_NON_ASCII)
DEFINE_WRITER(write_json_with_long_names, true, false, SRL_JSON_ESCAPES_AND_NON_ASCII)
DEFINE_WRITER(write_delimited, false, true, delimited_stops(fast))
DEFINE_WRITER(write_delimited_with_long_separator, false, false, delimited_stops(fast))

/* The rest of this file runs once, to make the plan. */

static void take(srl_fast_field *field, srl_fast_kind kind, int64_t min, int64_t max)
{
    field->kind = min <= max ? kind : SRL_FAST_NONE;
    field->min = min;
    field->max = max;
}

static void plan_time(srl_fast_path *fast, srl_fast_field *field, const srl_rules *rules)
{
    const srl_limits *limits = &field->type->limits;
    bool is_bounded = limits->end_micros != 0;
    int64_t first = is_bounded ? SRL_MAX(first_micros, limits->first_micros) : first_micros;
    int64_t end = is_bounded ? SRL_MIN(end_micros, limits->end_micros) : end_micros;
    if (first >= end) {
        return;
    }
    field->recent_index = fast->time_count++;
    if (field->type->kind == SRL_DATE) {
        take(field, is_bounded ? SRL_FAST_BOUNDED_DATE : SRL_FAST_DATE,
             srl_floor_div(first - 1, SRL_MICROS_PER_DAY) + 1,
             srl_floor_div(end - 1, SRL_MICROS_PER_DAY));
    } else if (rules->keeps_instants || !is_bounded) {
        take(field, rules->keeps_instants ? SRL_FAST_ISO_DATETIME : SRL_FAST_DATETIME, first,
             end - 1);
    }
}

static void plan_text(const srl_fast_path *fast, srl_fast_field *field)
{
    const srl_type *type = field->type;

    /* In delimited text, an empty value could be taken for NULL, or for no row at all. */
    bool declines_empty = !fast->syntax.is_json && (fast->null_size == 0 || fast->count == 1);
    if (!type->limits.is_uuid && !type->limits.is_padded) {
        take(field, SRL_FAST_TEXT, declines_empty, type->length != 0 ? type->length : INT32_MAX);
    }
}

/* A type that is not listed here always goes to the row format's own writer. */
static void plan_kind(srl_fast_path *fast, srl_fast_field *field, const srl_rules *rules)
{
    const srl_type *type = field->type;
    bool quotes_long_numbers = fast->syntax.is_json && fast->syntax.quotes_long_numbers;
    switch (type->kind) {
    case SRL_BOOLEAN:
        take(field, fast->syntax.has_boolean_words ? SRL_FAST_BOOLEAN_WORD : SRL_FAST_FLAG, 0, 1);
        break;
    case SRL_TINYINT:
    case SRL_SMALLINT:
    case SRL_INT:
    case SRL_BIGINT:
    case SRL_LARGEINT:
        if (type->kind != SRL_LARGEINT || !quotes_long_numbers) {
            take(field, type->kind == SRL_TINYINT ? SRL_FAST_FLAG : SRL_FAST_INTEGER,
                 srl_integer_least(type), srl_integer_max(type));
        }
        break;
    case SRL_FLOAT:
    case SRL_DOUBLE:
        if (type->limits.end_exponent == 0) {
            field->kind = type->limits.is_plain_real ? SRL_FAST_PLAIN_REAL : SRL_FAST_REAL;
        }
        break;
    case SRL_DECIMAL:
        field->kind =
            fast->syntax.is_json && !quotes_long_numbers ? SRL_FAST_BARE_DECIMAL : SRL_FAST_DECIMAL;
        break;
    case SRL_DATE:
    case SRL_DATETIME:
        plan_time(fast, field, rules);
        break;
    case SRL_CHAR:
    case SRL_VARCHAR:
        plan_text(fast, field);
        break;
    default:
        break;
    }
}

static void put_prefix(srl_buf *out, const srl_fast_syntax *syntax, srl_span name, bool is_first)
{
    if (syntax->is_json) {
        srl_buf_put_char(out, is_first ? '{' : ',');
        srl_json_put_string(out, name);
        srl_buf_put_char(out, ':');
    } else if (!is_first) {
        srl_buf_put_span(out, syntax->separator);
    }
}

/* Points an affix, whose size is set, at its text. Returns where the next text starts. */
static const char *place_affix(srl_affix *affix, const char *text)
{
    affix->text.data = text;
    if (affix->text.size < sizeof affix->padded) {
        *(char *)mempcpy(affix->padded.bytes, text, affix->text.size) = '"';
    }
    return text + affix->text.size;
}

srload_status srl_fast_path_init(srl_fast_path *fast, const srl_layout *layout,
                                 const srl_fast_syntax *syntax, srload_error **err)
{
    *fast = (srl_fast_path){.write = syntax->is_json ? write_json : write_delimited,
                            .fields = srl_alloc(layout->count, sizeof(srl_fast_field)),
                            .count = layout->count,
                            .room_bytes = SIZE_MAX,
                            .ending.text.size = syntax->ending.size,
                            .syntax = *syntax,
                            .null_size = strlen(syntax->null),
                            .zone = layout->rules.zone};
    if (fast->fields == NULL) {
        return srl_fail_nomem(err);
    }
    srl_buf *texts = &fast->affix_text;
    size_t value_bytes = 0;
    for (size_t i = 0; i < layout->count; i++) {
        srl_fast_field *field = &fast->fields[i];
        size_t start = texts->size;
        put_prefix(texts, syntax, layout->fields[i].name, i == 0);
        *field = (srl_fast_field){.prefix.text.size = texts->size - start,
                                  .takes_null = !layout->fields[i].refuses_null,
                                  .type = layout->fields[i].type};
        plan_kind(fast, field, &layout->rules);
        if (field->prefix.text.size >= sizeof field->prefix.padded) {
            fast->write =
                syntax->is_json ? write_json_with_long_names : write_delimited_with_long_separator;
        }
        value_bytes += (field->type->kind == SRL_DECIMAL ? SRL_CELL_TEXT_MAX : SRL_DIGITS_MAX) +
                       strlen("\"\"");
    }
    if (syntax->ending.size > 0) {
        srl_buf_put_span(texts, syntax->ending);
    }
    if (texts->failed) {
        return srl_fail_nomem(err);
    }

    /* The buffer may have moved while it grew, so the affixes point into it only now. */
    const char *text = srl_buf_span(texts).data;
    for (size_t i = 0; i < layout->count; i++) {
        text = place_affix(&fast->fields[i].prefix, text);
    }
    place_affix(&fast->ending, text);
    if (layout->count > 0) {
        fast->room_bytes = texts->size + value_bytes + sizeof(srl_affix);
    }
    return SRLOAD_OK;
}

void srl_fast_path_free(srl_fast_path *fast)
{
    srl_free(fast->fields);
    srl_buf_free(&fast->affix_text);
}

srl_recent_time *srl_fast_path_new_cache(const srl_fast_path *fast)
{
    srl_recent_time *cache = srl_alloc(fast->time_count, sizeof *cache);
    for (size_t i = 0; cache != NULL && i < fast->time_count; i++) {
        cache[i] = (srl_recent_time){.date = "1970-01-01", .hour = INT64_MIN};
    }
    return cache;
}
