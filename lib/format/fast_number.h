/*
 * Checks and writes booleans and numbers for the fast path. See fast_field.h. The _copy_ functions
 * take a number as text, and copy it without a conversion if it is valid as it stands.
 */
#ifndef SRL_FAST_NUMBER_H
#define SRL_FAST_NUMBER_H

#include <float.h>

#include "base/text/copy.h"
#include "base/text/digits.h"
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

/* A plain number is -?(0|[1-9][0-9]*)(\.[0-9]+)?, and not a negative zero. These count its bytes.
 */
typedef struct srl_plain_number {
    size_t sign;
    size_t point; /* This many come before the point, or are all that there is. */
    size_t size;  /* This many are left without the zeros that end a fraction, or a bare point. */
} srl_plain_number;

/* Copies a text whole, and returns whether it is a plain number. */
SRL_INLINE bool srl_copy_plain_number(char *out, srl_span text, srl_plain_number *number)
{
    if (text.size == 0 || text.size > SRL_FAST_VALUE_BYTES - strlen(".0")) {
        return false;
    }
    size_t sign = text.data[0] == '-';
    uint64_t others = ~(srl_copy_finding_digits(out, text) | sign);
    size_t point = (size_t)__builtin_ctzll(others);
    size_t size = text.size;
    if (point == sign) {
        return false;
    }
    if (point < size) {
        if (text.data[point] != '.' || point + 1 == size ||
            (size_t)__builtin_ctzll(others & (others - 1)) != size) {
            return false;
        }
        while (text.data[size - 1] == '0') {
            size--;
        }
        size -= size == point + 1;
    }
    *number = (srl_plain_number){sign, point, size};
    return ((text.data[sign] == '0') & ((point > sign + 1) | ((sign == 1) & (size == point)))) == 0;
}

/* These two convert what the inline functions cannot judge by its size alone. */
char *srl_fast_convert_integer(char *out, const srl_fast_field *field, srl_span text);
char *srl_fast_convert_real(char *out, const srl_fast_field *field, srl_span text);

SRL_INLINE char *srl_fast_copy_integer(char *out, const srl_fast_field *field, srl_span text)
{
    srl_plain_number number;
    if (!srl_copy_plain_number(out, text, &number) || number.size != number.point) {
        return NULL;
    }
    size_t digits = number.point - number.sign;
    bool surely_fits = digits <= field->safe_digits && (field->min < 0 || number.sign == 0);
    return surely_fits ? out + number.size
                       : srl_fast_convert_integer(out, field, (srl_span){text.data, number.size});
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

SRL_INLINE char *srl_fast_copy_decimal(char *out, const srl_fast_field *field, srl_span text)
{
    const srl_type *type = field->type;
    srl_plain_number number;
    if (!srl_copy_plain_number(out, text, &number)) {
        return NULL;
    }
    size_t whole_digits = number.point - number.sign - (text.data[number.sign] == '0');
    return whole_digits <= (size_t)(type->precision - type->scale) &&
                   number.size - number.point <= (size_t)type->scale + 1
               ? out + number.size
               : NULL;
}

SRL_INLINE char *srl_fast_copy_real(char *out, const srl_fast_field *field, srl_span text)
{
    srl_plain_number number;
    if (field->type->kind == SRL_FLOAT || !srl_copy_plain_number(out, text, &number)) {
        return srl_fast_convert_real(out, field, text);
    }

    /* The zeros that lead a fraction are no digits. After four of them, the checks write 1e-6. */
    size_t first = number.sign;
    if (text.data[first] == '0') {
        for (first = number.point; first + 1 < number.size && text.data[first + 1] == '0';) {
            first++;
        }
    }
    bool is_whole = number.size == number.point;
    if (first > number.point + 4 ||
        number.size - first > (is_whole ? DBL_DIG : (size_t)field->max + 1)) {
        return srl_fast_convert_real(out, field, text);
    }
    memcpy(out + number.size, ".0", 2);
    return out + number.size + (is_whole ? 2 : 0);
}

#endif
