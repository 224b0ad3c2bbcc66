/* Each function here is one step for the whole column, and returns the rows that it can take. */
#include "format/block_lanes.h"

#ifdef __SSE2__

#include <float.h>

#include "base/alloc.h"
#include "format/block_digits.h"
#include "format/fast_time.h"

#define LANES_INLINE SRL_LANES SRL_INLINE

LANES_INLINE srl_lanes load(const srl_number_column *column, size_t group)
{
    size_t count = SRL_MIN(column->count - group * SRL_LANE_COUNT, SRL_LANE_COUNT);
    return (srl_lanes)_mm512_maskz_loadu_epi64((__mmask8)((1U << count) - 1),
                                               column->numbers + group * SRL_LANE_COUNT);
}

static srl_row_set rows_of(size_t group, unsigned bits)
{
    return (srl_row_set)bits << group * SRL_LANE_COUNT;
}

LANES_INLINE unsigned within(srl_lanes numbers, int64_t min, int64_t max)
{
    return _mm512_mask_cmple_epi64_mask(
        _mm512_cmpge_epi64_mask((__m512i)numbers, _mm512_set1_epi64(min)), (__m512i)numbers,
        _mm512_set1_epi64(max));
}

/* ---- Numbers -------------------------------------------------------------------------------- */

/* Each is its magnitude / 10^scale. The magnitude starts in the last word of the digits. */
typedef struct fixed_points {
    srl_block_digits digits;
    srl_lanes signs[SRL_BLOCK_GROUPS], scales[SRL_BLOCK_GROUPS];
} fixed_points;

SRL_LANES static srl_row_set take_integers(fixed_points *out, const srl_number_column *column,
                                           int64_t min, int64_t max)
{
    srl_row_set rows = 0;
    for (size_t i = 0; i < out->digits.group_count; i++) {
        srl_lanes integers = load(column, i);
        out->signs[i] = integers >> 63;
        out->scales[i] = (srl_lanes){0} + (uint64_t)column->scale;
        out->digits.words[2][i] = (srl_lanes)_mm512_abs_epi64((__m512i)integers);
        rows |= rows_of(i, within(integers, min, max));
    }
    return rows;
}

SRL_LANES static srl_row_set take_reals(fixed_points *out, const srl_number_column *column)
{
    /* A double that would have to be rounded to a FLOAT is left to the fast path. */
    const uint64_t beyond_float = (UINT64_C(1) << (DBL_MANT_DIG - FLT_MANT_DIG)) - 1;
    uint64_t excess = column->field->type->kind == SRL_FLOAT ? beyond_float : 0;
    srl_row_set rows = 0;
    for (size_t i = 0; i < out->digits.group_count; i++) {
        srl_lanes bits = load(column, i);
        srl_lanes magnitudes;
        srl_lanes scales;
        unsigned taken = srl_lanes_shortest(bits & INT64_MAX, &magnitudes, &scales);
        srl_signed_lanes is_zero = bits == 0;
        out->signs[i] = bits >> 63;
        out->scales[i] = srl_lanes_choose(is_zero, (srl_lanes){0} + 1, scales & 31);
        out->digits.words[2][i] = magnitudes & ~(srl_lanes)is_zero;
        rows |=
            rows_of(i, (taken | srl_lanes_bits(is_zero)) & srl_lanes_bits((bits & excess) == 0));
    }
    return rows;
}

/* Spreads the magnitudes over as many words as the greatest needs, and spells those. */
SRL_LANES static void spell_magnitudes(srl_block_digits *digits)
{
    const uint64_t word_end = 100000000;
    size_t count = digits->group_count;
    size_t first = SRL_BLOCK_WORDS - 1;
    for (size_t word = first; word > 0; word--) {
        unsigned too_long = 0;
        for (size_t i = 0; i < count; i++) {
            too_long |= srl_lanes_bits(digits->words[word][i] >= word_end);
            digits->words[word - 1][i] = (srl_lanes){0};
        }
        for (size_t i = 0; too_long != 0 && i < count; i++) {
            digits->words[word - 1][i] = srl_lanes_divide(&digits->words[word][i], word_end);
        }
        first -= too_long != 0;
    }
    srl_block_digits_spell(digits, first, SRL_BLOCK_WORDS);
}

/* Finds where each text starts and ends. Only a DECIMAL can have too many digits. */
SRL_LANES static srl_row_set lay_out(fixed_points *numbers, const srl_fast_field *field)
{
    srl_block_digits *digits = &numbers->digits;
    const srl_type *type = field->type;
    bool is_decimal = field->kind == SRL_FAST_DECIMAL;
    uint64_t whole_max = is_decimal ? (uint64_t)(type->precision - type->scale) : SRL_BLOCK_DIGITS;
    uint64_t fraction_max = is_decimal ? (uint64_t)type->scale : SRL_BLOCK_DIGITS;
    uint64_t quote = field->is_quoted;

    /* The digit before the point is always written, and for a real the one after it too. */
    srl_lanes around_point = (srl_lanes){0} + (field->kind == SRL_FAST_REAL ? 3 : 1);
    srl_row_set rows = 0;
    for (size_t i = 0; i < digits->group_count; i++) {
        srl_lanes used = srl_lanes_used_bytes(digits->words[0][i]) |
                         srl_lanes_used_bytes(digits->words[1][i]) << 8 |
                         srl_lanes_used_bytes(digits->words[2][i]) << 16;
        srl_lanes point = (SRL_BLOCK_DIGITS - numbers->scales[i]) & 31;
        srl_lanes written = used | around_point << point >> 1;
        srl_lanes first = 63 - srl_lanes_leading_zeros(written & -written);
        srl_lanes end = 64 - srl_lanes_leading_zeros(written);
        srl_lanes start = numbers->signs[i] + quote;
        srl_lanes shift = first - start;
        srl_lanes size = end - shift - (srl_lanes)(end > point) + quote;
        digits->layouts[i] = srl_number_layout(shift, point - shift, start, size);

        /* A 0 that stands alone before the point does not count. */
        srl_lanes whole_count = point - first - (~used >> (first & 31) & 1);
        rows |= rows_of(i, srl_lanes_bits(whole_count <= whole_max) &
                               srl_lanes_bits(end - point <= fraction_max));
    }
    return rows;
}

SRL_LANES static srl_row_set write_numbers(const srl_number_column *column, srl_conversion how)
{
    const srl_fast_field *field = column->field;
    fixed_points numbers;
    srl_block_digits_init(&numbers.digits, column->count);
    srl_row_set rows =
        how == SRL_WRITE_INTEGER  ? take_integers(&numbers, column, field->min, field->max)
        : how == SRL_WRITE_SCALED ? take_integers(&numbers, column, INT64_MIN, INT64_MAX)
                                  : take_reals(&numbers, column);
    spell_magnitudes(&numbers.digits);
    rows &= lay_out(&numbers, field);
    srl_block_digits_store_numbers(&numbers.digits, column->out, field->is_quoted);
    return rows;
}

/* ---- Times ---------------------------------------------------------------------------------- */

/* These two leave in the first word the days since 0001-01-01. */

SRL_LANES static srl_row_set take_dates(srl_block_digits *out, const srl_number_column *column)
{
    const srl_fast_field *field = column->field;
    uint64_t size = SRL_DATE_BYTES + UINT64_C(2) * field->is_quoted;
    srl_row_set rows = 0;
    for (size_t i = 0; i < out->group_count; i++) {
        srl_lanes days = load(column, i);
        out->words[0][i] = days + (uint64_t)(-SRL_FAST_FIRST_MICROS / SRL_MICROS_PER_DAY);
        out->words[1][i] = out->words[2][i] = (srl_lanes){0};
        out->layouts[i] = srl_time_layout((srl_lanes){0} + size);
        rows |= rows_of(i, within(days, field->min, field->max));
    }
    return rows;
}

/* It takes the times within the period, and adds the period's offset. */
SRL_LANES static srl_row_set take_datetimes(srl_block_digits *out, const srl_number_column *column,
                                            srl_zone_period period)
{
    const srl_fast_field *field = column->field;
    int64_t from = SRL_MAX(period.from_seconds, SRL_FAST_FIRST_MICROS / SRL_MICROS_PER_SECOND);
    int64_t until = SRL_MIN(period.until_seconds, SRL_FAST_END_MICROS / SRL_MICROS_PER_SECOND);
    uint64_t size = SRL_DATE_BYTES + 1 + SRL_CLOCK_BYTES + UINT64_C(2) * field->is_quoted;
    srl_row_set rows = 0;
    for (size_t i = 0; i < out->group_count; i++) {
        srl_lanes given = load(column, i);
        srl_lanes micros = given + (uint64_t)(period.offset * SRL_MICROS_PER_SECOND);
        srl_lanes fraction = micros + (uint64_t)-SRL_FAST_FIRST_MICROS;
        out->words[1][i] = srl_lanes_divide(&fraction, SRL_MICROS_PER_SECOND);
        out->words[2][i] = fraction;
        out->layouts[i] = srl_time_layout(size + ((srl_lanes)(fraction != 0) & strlen(".ffffff")));
        rows |= rows_of(
            i, within(micros, field->min, field->max) &
                   within(given, from * SRL_MICROS_PER_SECOND, until * SRL_MICROS_PER_SECOND - 1));
    }
    for (size_t i = 0; i < out->group_count; i++) {
        srl_lanes seconds = out->words[1][i];
        out->words[0][i] = srl_lanes_divide(&seconds, SRL_SECONDS_PER_DAY);
        srl_lanes clock = srl_lanes_times(srl_lanes_divide_small(&seconds, 3600), 10000);
        clock += srl_lanes_times(srl_lanes_divide_small(&seconds, 60), 100);
        out->words[1][i] = clock + seconds;
    }
    return rows;
}

/* This is srl_date_from_days(). Its years start in March, and divide evenly in quarter days. */
SRL_LANES static void convert_days_to_dates(srl_block_digits *digits)
{
    const uint64_t march_to_december_days = 306;
    for (size_t i = 0; i < digits->group_count; i++) {
        srl_lanes rest = 4 * (digits->words[0][i] + march_to_december_days) + 3;
        srl_lanes year = srl_lanes_times(srl_lanes_divide_small(&rest, 146097), 100);
        rest |= 3;
        year += srl_lanes_divide_small(&rest, 1461);
        rest = srl_lanes_times(rest / 4, 5) + 2;
        srl_lanes month = srl_lanes_divide_small(&rest, 153) + 3;
        srl_lanes day = srl_lanes_divide_small(&rest, 5) + 1;
        month += (srl_lanes)(month > 12) & (100 - 12);
        digits->words[0][i] = srl_lanes_times(year, 10000) + srl_lanes_times(month, 100) + day;
    }
}

SRL_LANES static srl_row_set write_times(const srl_number_column *column, srl_conversion how)
{
    /* Instants are taken if they have the offset of the last one that the fast path wrote. */
    srl_zone_period always = {INT64_MIN, INT64_MAX, 0};
    srl_block_digits digits;
    srl_block_digits_init(&digits, column->count);
    srl_row_set rows =
        how == SRL_WRITE_DATE
            ? take_dates(&digits, column)
            : take_datetimes(&digits, column,
                             how == SRL_WRITE_INSTANT ? column->recent->period : always);
    if (rows != 0) {
        convert_days_to_dates(&digits);
        srl_block_digits_spell(&digits, 0, how == SRL_WRITE_DATE ? 1 : SRL_BLOCK_WORDS);
        srl_block_digits_store_times(&digits, column->out, column->field->is_quoted);
    }
    return rows;
}

srl_row_set srl_write_in_lanes(const srl_number_column *column, srl_conversion how)
{
    const srl_fast_field *field = column->field;
    if (!srl_has_lanes() || how == SRL_WRITE_INTEGER_AS_REAL ||
        field->kind == SRL_FAST_ISO_DATETIME || (how == SRL_WRITE_INSTANT && field->zone == NULL) ||
        column->scale < 0 || column->scale >= SRL_BLOCK_DIGITS) {
        return 0;
    }
    srl_row_set rows =
        how >= SRL_WRITE_DATE ? write_times(column, how) : write_numbers(column, how);
    return rows & srl_row_set_below(column->count);
}

#else

srl_row_set srl_write_in_lanes(const srl_number_column *column, srl_conversion how)
{
    (void)column, (void)how;
    return 0;
}

#endif
