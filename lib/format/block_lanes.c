#include "format/block_lanes.h"

#ifdef __SSE2__

#include <float.h>

#include "base/alloc.h"
#include "base/text/lanes.h"
#include "format/fast_time.h"

#define LANES_INLINE SRL_LANES SRL_INLINE

enum {
    DIGIT_COUNT = 24,
    FIELD_BYTES = sizeof(srl_block_field),

    /* These are the places of a row's notes, which follow its digits. */
    SHIFT_NOTE = DIGIT_COUNT, /* A digit before the point moves this far towards the start. */
    POINT_NOTE,               /* The point has this place in the text. */
    START_NOTE,               /* The first digit has this place in the text. */
    SIZE_NOTE = FIELD_BYTES - 1,
};

/* It holds two fields, or what they are made from. */
typedef uint8_t field_pair __attribute__((vector_size(2 * FIELD_BYTES)));

/* Eight rows, each with 24 digits and then its notes. */
typedef struct spelled_rows {
    srl_lanes digits[3];
    srl_lanes notes;
} spelled_rows;

LANES_INLINE srl_lanes note(srl_lanes bytes, int place)
{
    return (bytes & UINT8_MAX) << 8 * (place - DIGIT_COUNT);
}

/* Returns the place of each byte in its pair. */
LANES_INLINE field_pair pair_places(void)
{
    const srl_lanes words = {0, 1, 2, 3, 4, 5, 6, 7};
    return (field_pair)(words * 0x0808080808080808 + 0x0706050403020100);
}

/* Gives each byte of a field the byte at the place that it names in the same field. */
LANES_INLINE field_pair pick(field_pair from, field_pair places)
{
    places += pair_places() & FIELD_BYTES;
    return (field_pair)_mm512_permutexvar_epi8((__m512i)places, (__m512i)from);
}

LANES_INLINE field_pair pick_note(field_pair from, uint8_t place)
{
    return pick(from, (field_pair){0} + place);
}

LANES_INLINE field_pair choose(field_pair truth, field_pair one, field_pair other)
{
    return (field_pair)_mm512_mask_mov_epi8((__m512i)other, _mm512_movepi8_mask((__m512i)truth),
                                            (__m512i)one);
}

LANES_INLINE field_pair put_where(field_pair truth, uint8_t byte, field_pair text)
{
    return choose(truth, (field_pair){0} + byte, text);
}

LANES_INLINE field_pair arrange_number(field_pair spelled)
{
    field_pair places = pair_places() % FIELD_BYTES;
    field_pair point = pick_note(spelled, POINT_NOTE);
    field_pair text =
        pick(spelled, places + pick_note(spelled, SHIFT_NOTE) + (field_pair)(places > point));
    text = put_where((field_pair)(places == point), '.', text);
    return put_where((field_pair)(places < pick_note(spelled, START_NOTE)), '-', text);
}

/* A letter of the pattern stands for a digit: A for the first, and so on. */
LANES_INLINE field_pair arrange_time(field_pair spelled, bool is_quoted)
{
    static const char text[FIELD_BYTES + 1] = "\"ABCD-EF-GH KL:MN:OP.STUVWX";
    field_pair pattern =
        (field_pair)_mm512_broadcast_i64x4(_mm256_loadu_si256((const void *)(text + !is_quoted)));
    return choose((field_pair)(pattern >= 'A'), pick(spelled, pattern - 'A'), pattern);
}

LANES_INLINE field_pair arrange(field_pair spelled, bool is_time, bool is_quoted)
{
    field_pair places = pair_places() % FIELD_BYTES;
    field_pair size = pick_note(spelled, SIZE_NOTE);
    field_pair text = is_time ? arrange_time(spelled, is_quoted) : arrange_number(spelled);
    if (is_quoted) {
        text = put_where((field_pair)(places == 0), '"', text);
        text = put_where((field_pair)(places + 1 == size), '"', text);
    }
    return choose((field_pair)(places == SIZE_NOTE), size, text);
}

/* Makes fields of the first `count` rows. */
LANES_INLINE void store_rows(srl_block_column out, size_t count, const spelled_rows *rows,
                             bool is_time, bool is_quoted)
{
    srl_lanes first = rows->digits[0] | SRL_ZERO_DIGITS;
    srl_lanes second = rows->digits[1] | SRL_ZERO_DIGITS;
    srl_lanes third = rows->digits[2] | SRL_ZERO_DIGITS;
#pragma GCC unroll 4
    for (size_t row = 0; row < SRL_LANE_COUNT; row += 2) {
        /* An index of 8 or more takes the lane from the second of two sources. */
        __m512i words = (__m512i)((srl_lanes){0, 8, 0, 8, 1, 9, 1, 9} + row);
        __m512i spelled = _mm512_mask_blend_epi64(
            0xCC, _mm512_permutex2var_epi64((__m512i)first, words, (__m512i)second),
            _mm512_permutex2var_epi64((__m512i)third, words, (__m512i)rows->notes));
        __m512i fields = (__m512i)arrange((field_pair)spelled, is_time, is_quoted);
        if (row < count) {
            _mm256_storeu_si256((void *)srl_block_field_at(out, row),
                                _mm512_castsi512_si256(fields));
        }
        if (row + 1 < count) {
            _mm256_storeu_si256((void *)srl_block_field_at(out, row + 1),
                                _mm512_extracti64x4_epi64(fields, 1));
        }
    }
}

LANES_INLINE unsigned within(srl_lanes numbers, int64_t min, int64_t max)
{
    return srl_lanes_bits((srl_signed_lanes)numbers >= min) &
           srl_lanes_bits((srl_signed_lanes)numbers <= max);
}

/* Each number is magnitude / 10^scale, and is negative if its lane of `signs` is 1. */
typedef struct fixed_points {
    srl_lanes signs, magnitudes, scales;
} fixed_points;

/* Returns a bit for each digit that is not 0. Most columns have no need of all the words. */
LANES_INLINE srl_lanes spell_magnitudes(srl_lanes rest, spelled_rows *rows)
{
    const uint64_t word_end = 100000000;
    srl_lanes used = {0};
    rows->digits[0] = rows->digits[1] = used;
    if (srl_lanes_bits(rest >= word_end) != 0) {
        srl_lanes leading = srl_lanes_divide(&rest, word_end);
        if (srl_lanes_bits(leading >= word_end) != 0) {
            rows->digits[0] = srl_lanes_eight_digits(srl_lanes_divide(&leading, word_end));
            used = srl_lanes_used_bytes(rows->digits[0]);
        }
        rows->digits[1] = srl_lanes_eight_digits(leading);
        used |= srl_lanes_used_bytes(rows->digits[1]) << 8;
    }
    rows->digits[2] = srl_lanes_eight_digits(rest);
    return used | srl_lanes_used_bytes(rows->digits[2]) << 16;
}

/* Returns the rows that are valid. Only a decimal can have too many digits. */
LANES_INLINE unsigned spell_numbers(const srl_fast_field *field, const fixed_points *numbers,
                                    srl_conversion how, spelled_rows *rows)
{
    srl_lanes used = spell_magnitudes(numbers->magnitudes, rows);
    srl_lanes point = (DIGIT_COUNT - numbers->scales) & 31;

    /* The digit before the point is always written, and for a real the one after it too. */
    srl_lanes written = used | ((srl_lanes){0} + (how == SRL_WRITE_REAL ? 3 : 1)) << point >> 1;
    srl_lanes first = 63 - srl_lanes_leading_zeros(written & -written);
    srl_lanes end = 64 - srl_lanes_leading_zeros(written);
    srl_lanes start = numbers->signs + (uint64_t)field->is_quoted;
    srl_lanes size = start + (end - first) - (srl_lanes)(end > point) + (uint64_t)field->is_quoted;
    rows->notes = note(first - start, SHIFT_NOTE) | note(start + point - first, POINT_NOTE) |
                  note(start, START_NOTE) | note(size, SIZE_NOTE);
    if (how != SRL_WRITE_SCALED && how != SRL_WRITE_REAL_AS_DECIMAL) {
        return UINT8_MAX;
    }
    const srl_type *type = field->type;
    srl_signed_lanes whole_digits =
        (srl_signed_lanes)(point + srl_lanes_leading_zeros(used & -used) - 63);
    return (srl_lanes_bits(whole_digits <= type->precision - type->scale) |
            srl_lanes_bits(used == 0)) &
           srl_lanes_bits(end - point <= (uint64_t)type->scale);
}

LANES_INLINE unsigned spell_integers(const srl_number_column *column, srl_lanes integers,
                                     srl_conversion how, spelled_rows *rows)
{
    const srl_fast_field *field = column->field;
    bool is_scaled = how == SRL_WRITE_SCALED;
    fixed_points numbers = {integers >> 63, (srl_lanes)_mm512_abs_epi64((__m512i)integers),
                            (srl_lanes){0} + (is_scaled ? (uint64_t)column->scale : 0)};
    return spell_numbers(field, &numbers, how, rows) &
           (is_scaled ? UINT8_MAX : within(integers, field->min, field->max));
}

LANES_INLINE unsigned spell_reals(const srl_fast_field *field, srl_lanes bits, srl_conversion how,
                                  spelled_rows *rows)
{
    const uint64_t beyond_float = (UINT64_C(1) << (DBL_MANT_DIG - FLT_MANT_DIG)) - 1;
    fixed_points numbers = {.signs = bits >> 63};
    unsigned valid = srl_lanes_shortest(bits & INT64_MAX, &numbers.magnitudes, &numbers.scales);
    srl_signed_lanes is_zero = bits == 0;
    numbers.magnitudes &= ~(srl_lanes)is_zero;
    numbers.scales = srl_lanes_choose(is_zero, (srl_lanes){0} + 1, numbers.scales);
    valid |= srl_lanes_bits(is_zero);
    if (field->type->kind == SRL_FLOAT) {
        valid &= srl_lanes_bits((bits & beyond_float) == 0);
    }
    return valid & spell_numbers(field, &numbers, how, rows);
}

/* This is srl_date_from_days() for days that count from 0001-01-01. It gives YYYYMMDD. */
LANES_INLINE srl_lanes spell_days(srl_lanes days)
{
    /* The years here start in March, and in quarter days they divide evenly, as centuries do. */
    const uint64_t march_to_december_days = 306;
    srl_lanes rest = 4 * (days + march_to_december_days) + 3;
    srl_lanes year = srl_lanes_times(srl_lanes_divide_small(&rest, 146097), 100);
    rest |= 3;
    year += srl_lanes_divide_small(&rest, 1461);
    rest = srl_lanes_times(rest / 4, 5) + 2;
    srl_lanes month = srl_lanes_divide_small(&rest, 153) + 3;
    srl_lanes day = srl_lanes_divide_small(&rest, 5) + 1;
    srl_lanes months = srl_lanes_times(year, 100) + month + ((srl_lanes)(month > 12) & (100 - 12));
    return srl_lanes_eight_digits(srl_lanes_times(months, 100) + day);
}

LANES_INLINE unsigned spell_dates(const srl_fast_field *field, srl_lanes days, spelled_rows *rows)
{
    srl_lanes size = (srl_lanes){0} + (SRL_DATE_BYTES + UINT64_C(2) * field->is_quoted);
    *rows = (spelled_rows){
        .digits = {spell_days(days + (uint64_t)(-SRL_FAST_FIRST_MICROS / SRL_MICROS_PER_DAY))},
        .notes = note(size, SIZE_NOTE)};
    return within(days, field->min, field->max);
}

LANES_INLINE unsigned spell_datetimes(const srl_fast_field *field, srl_lanes micros,
                                      spelled_rows *rows)
{
    srl_lanes fraction = micros + (uint64_t)-SRL_FAST_FIRST_MICROS;
    srl_lanes seconds = srl_lanes_divide(&fraction, SRL_MICROS_PER_SECOND);
    rows->digits[0] = spell_days(srl_lanes_divide(&seconds, SRL_SECONDS_PER_DAY));
    srl_lanes clock = srl_lanes_times(srl_lanes_divide_small(&seconds, 3600), 10000);
    clock += srl_lanes_times(srl_lanes_divide_small(&seconds, 60), 100);
    rows->digits[1] = srl_lanes_eight_digits(clock + seconds);
    rows->digits[2] = srl_lanes_eight_digits(fraction);
    uint64_t whole_size = SRL_DATE_BYTES + 1 + SRL_CLOCK_BYTES + UINT64_C(2) * field->is_quoted;
    rows->notes = note(whole_size + ((srl_lanes)(fraction != 0) & strlen(".ffffff")), SIZE_NOTE);
    return within(micros, field->min, field->max);
}

/* Takes only the instants that have the same offset as the last one that was written singly. */
LANES_INLINE unsigned spell_instants(const srl_number_column *column, srl_lanes micros,
                                     spelled_rows *rows)
{
    const srl_fast_field *field = column->field;
    const srl_zone_period *period = &column->recent->period;
    int64_t from = SRL_MAX(period->from_seconds, field->min / SRL_MICROS_PER_SECOND + 1);
    int64_t until = SRL_MIN(period->until_seconds, field->max / SRL_MICROS_PER_SECOND);
    return spell_datetimes(field, micros + (uint64_t)(period->offset * SRL_MICROS_PER_SECOND),
                           rows) &
           (from < until
                ? within(micros, from * SRL_MICROS_PER_SECOND, until * SRL_MICROS_PER_SECOND - 1)
                : 0);
}

LANES_INLINE unsigned spell(const srl_number_column *column, srl_lanes numbers, srl_conversion how,
                            spelled_rows *rows)
{
    switch (how) {
    case SRL_WRITE_INTEGER:
    case SRL_WRITE_SCALED:
        return spell_integers(column, numbers, how, rows);
    case SRL_WRITE_DATE:
        return spell_dates(column->field, numbers, rows);
    case SRL_WRITE_DATETIME:
        return spell_datetimes(column->field, numbers, rows);
    case SRL_WRITE_INSTANT:
        return spell_instants(column, numbers, rows);
    default:
        return spell_reals(column->field, numbers, how, rows);
    }
}

/* The compiler makes a loop for each conversion. */
LANES_INLINE srl_row_set write_each(const srl_number_column *column, srl_conversion how)
{
    srl_block_column out = column->out;
    srl_row_set written = 0;
    for (size_t first = 0; first < column->count; first += SRL_LANE_COUNT) {
        size_t count = SRL_MIN(column->count - first, SRL_LANE_COUNT);
        unsigned present = (1U << count) - 1;
        srl_lanes numbers =
            (srl_lanes)_mm512_maskz_loadu_epi64((__mmask8)present, column->numbers + first);
        spelled_rows rows;
        written |= (srl_row_set)(spell(column, numbers, how, &rows) & present) << first;
        store_rows((srl_block_column){srl_block_field_at(out, first), out.stride}, count, &rows,
                   how >= SRL_WRITE_DATE, column->field->is_quoted);
    }
    return written;
}

SRL_LANES static srl_row_set write_by_conversion(const srl_number_column *column,
                                                 srl_conversion how)
{
    const srl_fast_field *field = column->field;
    switch (how) {
    case SRL_WRITE_INTEGER:
        return write_each(column, SRL_WRITE_INTEGER);
    case SRL_WRITE_REAL:
        return write_each(column, SRL_WRITE_REAL);
    case SRL_WRITE_SCALED:
        return column->scale >= 0 && column->scale < DIGIT_COUNT
                   ? write_each(column, SRL_WRITE_SCALED)
                   : 0;
    case SRL_WRITE_REAL_AS_DECIMAL:
        return write_each(column, SRL_WRITE_REAL_AS_DECIMAL);
    case SRL_WRITE_DATE:
        return write_each(column, SRL_WRITE_DATE);
    case SRL_WRITE_DATETIME:
        return field->kind == SRL_FAST_DATETIME ? write_each(column, SRL_WRITE_DATETIME) : 0;
    case SRL_WRITE_INSTANT:
        return field->kind == SRL_FAST_DATETIME && field->zone != NULL
                   ? write_each(column, SRL_WRITE_INSTANT)
                   : 0;
    default:
        return 0;
    }
}

srl_row_set srl_write_in_lanes(const srl_number_column *column, srl_conversion how)
{
    return srl_has_lanes() ? write_by_conversion(column, how) : 0;
}

#else

srl_row_set srl_write_in_lanes(const srl_number_column *column, srl_conversion how)
{
    (void)column, (void)how;
    return 0;
}

#endif
