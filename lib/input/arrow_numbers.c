#include "input/arrow_numbers.h"

#include "base/text/real.h"
#include "schema/calendar.h"

/* Each function that returns bits sets one for every value that it could not give as a number. */

static inline void widen_as(int64_t *out, const void *data, int64_t slot, size_t count,
                            int64_t width, bool is_signed)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        out[i] = is_signed ? srl_arrow_int(data, width, slot + (int64_t)i)
                           : (int64_t)srl_arrow_uint(data, width, slot + (int64_t)i);
    }
}

static inline __attribute__((always_inline)) void
widen(int64_t *out, const srl_arrow_column *column, int64_t slot, size_t count, bool is_signed)
{
    const char *data = column->array->buffers[1];
    switch (column->width) {
    case 1:
        widen_as(out, data, slot, count, 1, is_signed);
        break;
    case 2:
        widen_as(out, data, slot, count, 2, is_signed);
        break;
    case 4:
        widen_as(out, data, slot, count, 4, is_signed);
        break;
    default:
        memcpy(out, data + slot * column->width, count * sizeof *out);
    }
}

static void read_booleans(int64_t *out, const srl_arrow_column *column, int64_t slot, size_t count)
{
    uint64_t bits = srl_arrow_bits(column->array->buffers[1], slot, count);
    for (size_t i = 0; i < count; i++, bits >>= 1) {
        out[i] = (int64_t)(bits & 1);
    }
}

static uint64_t read_unsigned(int64_t *out, const srl_arrow_column *column, int64_t slot,
                              size_t count)
{
    uint64_t too_large = 0;
    widen(out, column, slot, count, false);
    for (size_t i = 0; column->width == sizeof *out && i < count; i++) {
        too_large |= (uint64_t)(out[i] < 0) << i;
    }
    return too_large;
}

static uint64_t read_reals(int64_t *out, const srl_arrow_column *column, int64_t slot, size_t count)
{
    if (column->width < (int64_t)sizeof(float)) {
        return UINT64_MAX;
    }
    widen(out, column, slot, count, false);
    for (size_t i = 0; column->width == sizeof(float) && i < count; i++) {
        /* What lies under a null may be a signalling NaN, which must not be converted. */
        uint32_t bits = (uint32_t)out[i];
        bool is_nan = (bits & INT32_MAX) > 0x7F800000;
        out[i] = (int64_t)srl_real_bits(srl_real_of_float_bits(is_nan ? bits | 1 << 22 : bits));
    }
    return 0;
}

static inline uint64_t keep_low_words(int64_t *out, const void *data, int64_t slot, size_t count,
                                      int64_t word_count)
{
    uint64_t too_large = 0;
    for (size_t i = 0; i < count; i++) {
        int64_t first_word = (slot + (int64_t)i) * word_count;
        int64_t low = out[i] = srl_arrow_int(data, sizeof *out, first_word);
        for (int64_t word = 1; word < word_count; word++) {
            if (__builtin_expect(srl_arrow_int(data, sizeof *out, first_word + word) != low >> 63,
                                 false)) {
                too_large |= UINT64_C(1) << i;
            }
        }
    }
    return too_large;
}

static uint64_t read_decimals(int64_t *out, const srl_arrow_column *column, int64_t slot,
                              size_t count)
{
    const void *data = column->array->buffers[1];
    if (column->width > (int64_t)sizeof *out) {
        return column->width == 2 * sizeof *out ? keep_low_words(out, data, slot, count, 2)
                                                : keep_low_words(out, data, slot, count, 4);
    }
    widen(out, column, slot, count, true);
    return 0;
}

static inline uint64_t divide_exactly(int64_t *numbers, size_t count, int64_t divisor)
{
    uint64_t inexact = 0;
    for (size_t i = 0; i < count; i++) {
        inexact |= (uint64_t)(numbers[i] % divisor != 0) << i;
        numbers[i] /= divisor;
    }
    return inexact;
}

static uint64_t read_times(int64_t *out, const srl_arrow_column *column, int64_t slot, size_t count)
{
    int64_t micros_per_unit = column->scale;
    widen(out, column, slot, count, true);
    if (column->value_kind == SRLOAD_KIND_DATE) {
        return divide_exactly(out, count, SRL_MICROS_PER_DAY / 1000);
    }
    if (micros_per_unit == 0) {
        return divide_exactly(out, count, 1000);
    }
    uint64_t too_large = 0;
    for (size_t i = 0; micros_per_unit > 1 && i < count; i++) {
        too_large |= (uint64_t)__builtin_mul_overflow(out[i], micros_per_unit, &out[i]) << i;
    }
    return too_large;
}

uint64_t srl_arrow_read_numbers(const srl_arrow_column *column, int64_t slot, size_t count,
                                srl_arrow_numbers *out)
{
    uint64_t all = UINT64_MAX >> (64 - count);
    switch (column->kind) {
    case SRL_ARROW_BOOL:
        out->kind = SRLOAD_KIND_BOOL;
        read_booleans(out->numbers, column, slot, count);
        return all;
    case SRL_ARROW_INT:
    case SRL_ARROW_DAYS:
        out->kind = column->kind == SRL_ARROW_INT ? SRLOAD_KIND_INT : SRLOAD_KIND_DATE;
        widen(out->numbers, column, slot, count, true);
        return all;
    case SRL_ARROW_UINT:
        out->kind = SRLOAD_KIND_INT;
        return all & ~read_unsigned(out->numbers, column, slot, count);
    case SRL_ARROW_REAL:
        out->kind = SRLOAD_KIND_DOUBLE;
        return all & ~read_reals(out->numbers, column, slot, count);
    case SRL_ARROW_DECIMAL:
        out->kind = SRLOAD_KIND_DECIMAL;
        return all & ~read_decimals(out->numbers, column, slot, count);
    case SRL_ARROW_TIME:
        out->kind = column->value_kind;
        return all & ~read_times(out->numbers, column, slot, count);
    default:
        return 0;
    }
}

/* Takes whole doubles below 2^53. It works on their bits, which no mode of the thread can change.
 */
static uint64_t truncate_exactly(int64_t *numbers, size_t count)
{
    const uint64_t hidden_bit = UINT64_C(1) << 52;
    uint64_t inexact = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = (uint64_t)numbers[i];
        uint64_t fraction_bits = 1075 - (bits << 1 >> 53);
        uint64_t significand = bits != 0 ? bits % hidden_bit + hidden_bit : 0;
        uint64_t whole = fraction_bits <= 52 ? significand >> fraction_bits : 0;
        inexact |= (uint64_t)(whole << fraction_bits % 64 != significand) << i;
        numbers[i] = numbers[i] < 0 ? -(int64_t)whole : (int64_t)whole;
    }
    return inexact;
}

uint64_t srl_arrow_narrow_numbers(srl_arrow_numbers *numbers, size_t count, srload_kind kind)
{
    if (numbers->kind == SRLOAD_KIND_DATETIME && kind == SRLOAD_KIND_DATE) {
        numbers->kind = kind;
        return ~divide_exactly(numbers->numbers, count, SRL_MICROS_PER_DAY);
    }
    if (numbers->kind == SRLOAD_KIND_DOUBLE && kind == SRLOAD_KIND_INT) {
        numbers->kind = kind;
        return ~truncate_exactly(numbers->numbers, count);
    }
    return UINT64_MAX;
}
