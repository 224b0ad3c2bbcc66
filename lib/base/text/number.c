#include "base/text/number.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/text/digits.h"
#include "base/text/nearest_real.h"
#include "base/text/real.h"
#include "base/text/text.h"

/*
 * An exponent is clamped to this. It is far beyond any type's range and any text's length, so
 * clamping changes no result.
 */
static const int64_t exponent_max = (int64_t)1 << 40;

static bool take_sign(const char **at, const char *end)
{
    return *at < end && (**at == '-' || **at == '+') && *(*at)++ == '-';
}

static void add_digit(srl_number *number, char digit)
{
    if (number->count < SRL_NUMBER_DIGITS) {
        number->digits[number->count++] = digit;
    } else if (digit != '0') {
        /* Only the fact that more digits follow still matters. */
        number->digits[SRL_NUMBER_DIGITS - 1] = '1';
    }
}

static void drop_trailing_zeros(srl_number *number)
{
    while (number->count > 0 && number->digits[number->count - 1] == '0') {
        number->count--;
    }
    if (number->count == 0) {
        number->point = 0;
    }
}

static bool take_exponent(const char **at, const char *end, srl_number *number)
{
    bool is_negative = take_sign(at, end);
    const char *start = *at;
    int64_t exponent = 0;
    for (; *at < end && srl_is_digit(**at); (*at)++) {
        exponent = SRL_MIN(exponent * 10 + (**at - '0'), exponent_max);
    }
    number->point += is_negative ? -exponent : exponent;
    return *at > start;
}

bool srl_number_parse(srl_span text, srl_number *number)
{
    const char *at = text.data;
    const char *end = at + text.size;
    number->is_negative = take_sign(&at, end);
    number->count = 0;
    number->point = 0;

    bool has_digit = false;
    bool has_point = false;
    for (; at < end && (srl_is_digit(*at) || (*at == '.' && !has_point)); at++) {
        if (*at == '.') {
            has_point = true;
        } else if (*at == '0' && number->count == 0) {
            has_digit = true;
            number->point -= has_point;
        } else {
            has_digit = true;
            add_digit(number, *at);
            number->point += !has_point;
        }
    }
    if (at < end && (srl_lower(*at++) != 'e' || !take_exponent(&at, end, number))) {
        return false;
    }
    drop_trailing_zeros(number);
    return has_digit && at == end;
}

void srl_number_from_double(double value, srl_number *number)
{
    char text[SRL_DIGITS_MAX];
    srl_number_parse((srl_span){text, (size_t)(srl_write_double(text, value) - text)}, number);
}

void srl_number_round(srl_number *number, int scale)
{
    int64_t kept = number->point + scale;
    if (kept >= number->count) {
        return;
    }
    bool rounds_up = kept >= 0 && number->digits[kept] >= '5';
    number->count = (int)SRL_MAX(kept, 0);
    if (rounds_up) {
        while (number->count > 0 && number->digits[number->count - 1] == '9') {
            number->count--;
        }
        if (number->count == 0) {
            number->digits[number->count++] = '0';
            number->point++;
        }
        number->digits[number->count - 1]++;
    }
    drop_trailing_zeros(number);
}

static char digit_at(const srl_number *number, int64_t index)
{
    return (char)(index >= 0 && index < number->count ? number->digits[index] : '0');
}

bool srl_number_magnitude(const srl_number *number, uint64_t *magnitude)
{
    *magnitude = 0;
    for (int64_t i = 0; i < number->point; i++) {
        if (__builtin_mul_overflow(*magnitude, 10, magnitude) ||
            __builtin_add_overflow(*magnitude, digit_at(number, i) - '0', magnitude)) {
            return false;
        }
    }
    return srl_number_scale(number) == 0;
}

bool srl_number_to_int(const srl_number *number, int64_t *value)
{
    uint64_t magnitude;
    return srl_number_magnitude(number, &magnitude) &&
           !__builtin_mul_overflow(magnitude, number->is_negative ? -1 : 1, value);
}

/* "-123e-2" has no decimal point, so strtod() reads it alike in every locale. */
static void without_point(char *out, const srl_number *number)
{
    char *at = mempcpy(out, number->is_negative ? "-0" : "+0", 2);
    at = mempcpy(at, number->digits, (size_t)number->count);
    *at++ = 'e';
    *srl_write_int(at, number->point - number->count) = '\0';
}

static double nearest_real(const srl_number *number, bool is_float)
{
    if (number->count <= SRL_POWER_OF_TEN_MAX) {
        uint64_t digits = 0;
        for (int i = 0; i < number->count; i++) {
            digits = digits * 10 + (uint64_t)(number->digits[i] - '0');
        }
        double real;
        if (srl_nearest_real(digits, number->point - number->count, is_float, &real)) {
            return number->is_negative ? -real : real;
        }
    }
    char text[SRL_NUMBER_DIGITS + SRL_DIGITS_MAX];
    without_point(text, number);
    srl_real_modes host;
    srl_real_modes_reset(&host);
    volatile double real = is_float ? strtof(text, NULL) : strtod(text, NULL);
    srl_real_modes_restore(&host);
    return real;
}

double srl_number_to_double(const srl_number *number)
{
    return nearest_real(number, false);
}

double srl_number_to_float(const srl_number *number)
{
    return nearest_real(number, true);
}

static bool has_same_digits(const srl_number *a, const srl_number *b)
{
    return a->count == b->count && a->point == b->point &&
           memcmp(a->digits, b->digits, (size_t)a->count) == 0;
}

bool srl_number_survives(const srl_number *number, double value)
{
    if (!isfinite(value) || srl_real_magnitude(value) == 0) {
        return number->count == 0;
    }
    srl_number printed;
    srl_number_from_double(value, &printed);
    if (has_same_digits(number, &printed)) {
        return true;
    }

    /* Other programs print more than the shortest form, such as %.17g or all the digits of 2^70. */
    char text[SRL_NUMBER_DIGITS + SRL_DIGITS_MAX];
    srl_real_modes host;
    srl_real_modes_reset(&host);
    snprintf(text, sizeof text, "%.*e", number->count - 1, value);
    srl_real_modes_restore(&host);
    const char *exponent = strrchr(text, 'e');
    printed.count = 0;
    printed.point = strtol(exponent + 1, NULL, 10) + 1;
    for (const char *at = text; at < exponent; at++) {
        if (srl_is_digit(*at)) { /* This skips the locale's decimal point. */
            add_digit(&printed, *at);
        }
    }
    return has_same_digits(number, &printed);
}

char *srl_number_write(char *out, const srl_number *number)
{
    if (number->is_negative && number->count > 0) {
        *out++ = '-';
    }
    int64_t end = SRL_MAX(number->count, number->point);
    for (int64_t i = SRL_MIN(number->point - 1, 0); i < end; i++) {
        if (i == number->point) {
            *out++ = '.';
        }
        *out++ = digit_at(number, i);
    }
    return out;
}
