#include "input/arrow_value.h"

#include <math.h>

#include "base/text/digits.h"
#include "base/text/real.h"
#include "input/arrow_bytes.h"
#include "schema/calendar.h"

static uint64_t read_uint(const srl_arrow_column *column, int64_t slot)
{
    return srl_arrow_uint(column->array->buffers[1], column->width, slot);
}

srload_status srl_arrow_look_up(const srl_arrow_column **column, int64_t *slot, srload_error **err)
{
    for (const srl_arrow_column *at = *column;
         at->dictionary != NULL && !srl_arrow_is_null(at, *slot);) {
        uint64_t entry = at->kind == SRL_ARROW_UINT
                             ? read_uint(at, *slot)
                             : (uint64_t)srl_arrow_int(at->array->buffers[1], at->width, *slot);
        at = *column = at->dictionary;
        if (entry >= (uint64_t)at->array->length) {
            return srl_refuse_arrow(err, "an index lies outside its dictionary");
        }
        *slot = at->array->offset + (int64_t)entry;
    }
    return SRLOAD_OK;
}

static double widen_half(uint64_t bits)
{
    int exponent = (int)(bits >> 10 & 31);
    double fraction = (double)(bits & 1023);
    double magnitude = exponent == 31  ? (fraction != 0 ? NAN : INFINITY)
                       : exponent == 0 ? ldexp(fraction, -24)
                                       : ldexp(fraction + 1024, exponent - 25);
    return bits >> 15 != 0 ? -magnitude : magnitude;
}

static double read_real(const srl_arrow_column *column, int64_t slot)
{
    const char *at = (const char *)column->array->buffers[1] + slot * column->width;
    double real;
    return column->width == 8   ? (memcpy(&real, at, sizeof real), real)
           : column->width == 4 ? srl_real_of_float_bits((uint32_t)read_uint(column, slot))
                                : widen_half(read_uint(column, slot));
}

static srload_value read_decimal(const srl_arrow_column *column, int64_t slot, char *text)
{
    const char *data = column->array->buffers[1];
    srl_span integer = {data + slot * column->width, (size_t)column->width};
    return srload_decimal(text, (size_t)(srl_write_scaled(text, integer, column->scale) - text));
}

static srload_value format_nanoseconds(const srl_arrow_column *column, int64_t nanos, char *text)
{
    int64_t seconds = srl_floor_div(nanos, 1000000000);
    char *point = srl_write_datetime(text, seconds * SRL_MICROS_PER_SECOND);

    /* A 1 in the point's place keeps the leading zeros. */
    char *end = srl_write_uint(point, (uint64_t)(nanos % 1000000000 + 1000000000) % 1000000000 +
                                          1000000000);
    *point = '.';
    *end = 'Z';
    return srload_text(text, (size_t)(end - text) + (column->value_kind == SRLOAD_KIND_INSTANT));
}

srload_status srl_arrow_round_nanoseconds(const srl_rules *rules, srload_value *value,
                                          srload_error **err)
{
    static const srl_type datetime = {.kind = SRL_DATETIME};
    srl_cell cell;
    static const srl_zone utc = {0};
    srl_span text = srl_value_span(value);
    bool stays_instant = rules->keeps_instants && text.data[text.size - 1] == 'Z';
    SRL_TRY(srl_check_time(&datetime, value,
                           stays_instant ? &(srl_rules){rules->rounding, &utc, false} : rules,
                           &cell, err));
    *value = stays_instant ? srload_instant(cell.integer) : srload_datetime(cell.integer);
    return SRLOAD_OK;
}

static srload_value read_time(const srl_arrow_column *column, int64_t slot, char *text)
{
    int64_t units = srl_arrow_int(column->array->buffers[1], sizeof units, slot);
    int64_t micros = units / 1000;
    if (column->scale == 0 && units % 1000 != 0) {
        return format_nanoseconds(column, units, text);
    }
    if (column->scale != 0 && __builtin_mul_overflow(units, column->scale, &micros)) {
        micros = INT64_MAX; /* This is out of range too, so it is refused. */
    }
    if (column->value_kind != SRLOAD_KIND_DATE) {
        return srload_scalar(column->value_kind, micros);
    }
    return micros % SRL_MICROS_PER_DAY == 0 ? srload_date(micros / SRL_MICROS_PER_DAY)
                                            : srload_datetime(micros);
}

static srload_status read_bytes(const srl_arrow_column *column, int64_t slot, srload_value *value,
                                srload_error **err)
{
    srl_arrow_bytes bytes = srl_arrow_bytes_of(column);
    srl_arrow_span found;
    if (column->kind == SRL_ARROW_BYTES_VIEW) {
        if (!srl_arrow_find_by_view(&bytes, slot, &found)) {
            return srl_refuse_arrow(err, "a view lies outside its buffers");
        }
    } else if (!srl_arrow_find_by_offsets(&bytes, column->width, slot, &found)) {
        return srl_refuse_arrow(err, "its offsets are out of order");
    }
    *value = srload_span(column->value_kind, found.bytes.data, found.bytes.size);
    return SRLOAD_OK;
}

static srload_value read_fixed(const srl_arrow_column *column, int64_t slot, char *text)
{
    const char *data = column->array->buffers[1];
    switch (column->kind) {
    case SRL_ARROW_BOOL:
        return srload_bool(srl_arrow_bit(data, slot));
    case SRL_ARROW_INT:
        return srload_int(srl_arrow_int(data, column->width, slot));
    case SRL_ARROW_UINT:
        return read_uint(column, slot) <= INT64_MAX ? srload_int((int64_t)read_uint(column, slot))
                                                    : srload_uint(read_uint(column, slot));
    case SRL_ARROW_REAL:
        return srload_double(read_real(column, slot));
    case SRL_ARROW_DECIMAL:
        return read_decimal(column, slot, text);
    case SRL_ARROW_DAYS:
        return srload_date(srl_arrow_int(data, column->width, slot));
    case SRL_ARROW_TIME:
        return read_time(column, slot, text);
    default:
        return srload_bytes(data != NULL ? data + slot * column->width : "", (size_t)column->width);
    }
}

srload_status srl_arrow_scalar(const srl_arrow_column *column, int64_t slot,
                               srl_arrow_digits *digits, srload_value *value, srload_error **err)
{
    if (srl_arrow_is_null(column, slot)) {
        *value = srload_null();
    } else if (column->kind == SRL_ARROW_BYTES || column->kind == SRL_ARROW_BYTES_VIEW) {
        return read_bytes(column, slot, value, err);
    } else {
        *value = read_fixed(column, slot, digits->text);
    }
    return SRLOAD_OK;
}
