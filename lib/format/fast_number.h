/*
 * Checks and writes booleans and numbers for the fast path. See fast_field.h. A number that is
 * given as text is copied without a conversion if it is valid as it stands.
 */
#ifndef SRL_FAST_NUMBER_H
#define SRL_FAST_NUMBER_H

#include <float.h>

#include "base/text/copy.h"
#include "base/text/digits.h"
#include "base/text/plain_number.h"
#include "base/text/real.h"
#include "format/fast_field.h"

/* The field is an SRL_FAST_INTEGER or an SRL_FAST_FLAG. */
SRL_INLINE char *srl_fast_write_integer(char *out, const srl_fast_field *field, int64_t integer)
{
    return srl_fast_is_within(field, integer) ? srl_write_int(out, integer) : NULL;
}

/* The field is one of those, or an SRL_FAST_BOOLEAN_WORD. */
SRL_INLINE char *srl_fast_write_boolean(char *out, const srl_fast_field *field, bool is_true)
{
    static const char words[2][8] = {"false", "true"};
    if (field->kind == SRL_FAST_BOOLEAN_WORD) {
        memcpy(out, words[is_true], sizeof *words);
        return out + strlen("false") - is_true;
    }
    *out = (char)('0' + is_true);
    return out + 1;
}

SRL_INLINE char *srl_fast_write_real(char *out, const srl_fast_field *field, double real)
{
    const srl_type *type = field->type;
    bool is_finite = type->kind == SRL_FLOAT ? srl_real_round_to_float(&real)
                                             : srl_real_magnitude(real) < SRL_REAL_INFINITY_BITS;
    bool loses_sign = type->limits.is_plain_real && srl_real_bits(real) == UINT64_C(1) << 63;
    return is_finite && !loses_sign ? srl_write_double(out, real) : NULL;
}

/* Takes an integer for an SRL_FAST_REAL only if the type surely holds it exactly. */
SRL_INLINE char *srl_fast_write_integer_as_real(char *out, const srl_fast_field *field,
                                                int64_t integer)
{
    int64_t max = INT64_C(1) << (field->type->kind == SRL_FLOAT ? FLT_MANT_DIG : DBL_MANT_DIG);
    return integer >= -max && integer <= max ? mempcpy(srl_write_int(out, integer), ".0", 2) : NULL;
}

/* Writes `unscaled` / 10^`scale` to an SRL_FAST_DECIMAL. */
SRL_INLINE char *srl_fast_write_scaled(char *out, const srl_fast_field *field, int64_t unscaled,
                                       int scale)
{
    const srl_type *type = field->type;
    uint64_t sign = (uint64_t)(unscaled >> 63);
    uint64_t magnitude = ((uint64_t)unscaled ^ sign) - sign;
    int digits_max = type->precision - type->scale + scale;
    if (scale < 0 || scale > type->scale || scale > SRL_FIXED_SCALE_MAX ||
        (digits_max <= SRL_POWER_OF_TEN_MAX && magnitude >= srl_powers_of_ten[digits_max])) {
        return NULL;
    }
    *out = '-';
    return srl_write_fixed(out + (sign & 1), magnitude, (unsigned)scale);
}

/* Writes a double to an SRL_FAST_DECIMAL. */
SRL_INLINE char *srl_fast_write_real_as_decimal(char *out, const srl_fast_field *field, double real)
{
    const srl_type *type = field->type;
    return srl_write_double_as_decimal(out, real, type->precision - type->scale, type->scale);
}

/* The field is a BOOLEAN, and the text is 0, 1, true or false. */
SRL_INLINE char *srl_fast_copy_boolean(char *out, const srl_fast_field *field, srl_span text)
{
    if (text.size == 1) {
        bool is_true = text.data[0] == '1';
        return (text.data[0] | 1) == '1' ? srl_fast_write_boolean(out, field, is_true) : NULL;
    }
    if (text.size - 4 > 1) {
        return NULL;
    }

    /* A letter differs from its capital in this bit alone. */
    const uint32_t lower = 0x20202020;
    static const char ends[2][4] = {"alse", "true"};
    bool is_true = text.size == 4;
    uint32_t given;
    uint32_t expected;
    memcpy(&given, text.data + text.size - sizeof given, sizeof given);
    memcpy(&expected, ends[is_true], sizeof expected);
    return (given | lower) == expected && (char)(text.data[0] | (char)lower) == "ft"[is_true]
               ? srl_fast_write_boolean(out, field, is_true)
               : NULL;
}

/* Counts a plain number's bytes without the zeros that end its fraction, or a bare point. */
SRL_INLINE size_t srl_fast_trimmed_size(const char *text, srl_plain_number number)
{
    size_t size = number.size;
    if (size == number.point) {
        return size;
    }
    while (text[size - 1] == '0') {
        size--;
    }
    return size - (size == number.point + 1);
}

/* These two convert what the inline functions cannot judge by its size alone. */
char *srl_fast_convert_integer(char *out, const srl_fast_field *field, srl_span text);
char *srl_fast_convert_real(char *out, const srl_fast_field *field, srl_span text);

/* The _keep_ functions judge the plain number at `text`, which has been copied to `out`. */

SRL_INLINE char *srl_fast_keep_integer(char *out, const srl_fast_field *field, const char *text,
                                       srl_plain_number number)
{
    if (number.size != number.point || (text[number.sign] == '0') + number.sign == 2) {
        return NULL;
    }
    bool surely_fits = number.size - number.sign <= field->safe_digits[number.sign];
    return surely_fits ? out + number.size
                       : srl_fast_convert_integer(out, field, (srl_span){text, number.size});
}

SRL_INLINE char *srl_fast_keep_decimal(char *out, const srl_fast_field *field, const char *text,
                                       srl_plain_number number)
{
    const srl_type *type = field->type;
    size_t size = srl_fast_trimmed_size(text, number);
    size_t whole_digits = number.point - number.sign - (text[number.sign] == '0');
    bool is_negative_zero = (whole_digits | (size - number.point) | (number.sign ^ 1)) == 0;
    return whole_digits <= (size_t)(type->precision - type->scale) &&
                   size - number.point <= (size_t)type->scale + 1 && !is_negative_zero
               ? out + size
               : NULL;
}

SRL_INLINE char *srl_fast_keep_real(char *out, const srl_fast_field *field, const char *text,
                                    srl_plain_number number)
{
    size_t size = srl_fast_trimmed_size(text, number);
    bool is_whole = size == number.point;

    /* The zeros that lead a fraction are no digits. After four of them, the checks write 1e-6. */
    size_t first = number.sign;
    if (text[first] == '0') {
        for (first = number.point; first + 1 < size && text[first + 1] == '0';) {
            first++;
        }
    }
    if (field->type->kind == SRL_FLOAT || first > number.point + 4 ||
        size - first > (is_whole ? DBL_DIG : (size_t)field->max + 1) ||
        (first == size && number.sign == 1)) {
        return srl_fast_convert_real(out, field, (srl_span){text, number.size});
    }
    memcpy(out + size, ".0", sizeof ".0");
    return out + size + (is_whole ? 2 : 0);
}

/* Copies a text whole, and returns whether it is a plain number. */
SRL_INLINE bool srl_fast_copy_number(char *out, srl_span text, srl_plain_number *number)
{
    return text.size > 0 && text.size <= SRL_FAST_VALUE_BYTES - sizeof ".0" &&
           srl_measure_plain_number(text, srl_copy_finding_digits(out, text), number) &&
           number->size == text.size;
}

#endif
