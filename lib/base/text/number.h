/* An exact decimal number, read from text without the locale and without a double. */
#ifndef SRL_NUMBER_H
#define SRL_NUMBER_H

#include <stdint.h>

#include "base/buf.h"

/* No double needs more than 768 digits to be rounded rightly. */
#define SRL_NUMBER_DIGITS 780

/* 0.digits * 10^point. Digits neither start nor end with 0, so zero has none. */
typedef struct srl_number {
    bool is_negative;
    int count;
    int64_t point;
    char digits[SRL_NUMBER_DIGITS];
} srl_number;

/* Takes an optional sign, digits with an optional point, and an optional exponent; no spaces. */
bool srl_number_parse(srl_span text, srl_number *number);

/* The shortest spelling of a finite double. */
void srl_number_from_double(double value, srl_number *number);

/* Digits after the point. */
static inline int64_t srl_number_scale(const srl_number *number)
{
    return number->count > number->point ? number->count - number->point : 0;
}

/* Rounds half away from zero, as the server does. */
void srl_number_round(srl_number *number, int scale);

/* False for a number with a fraction, or whose magnitude does not fit. */
bool srl_number_magnitude(const srl_number *number, uint64_t *magnitude);
bool srl_number_to_int(const srl_number *number, int64_t *value);

/* The nearest value, which may be infinite or zero. The float comes widened. */
double srl_number_to_double(const srl_number *number);
double srl_number_to_float(const srl_number *number);

/* Whether `value`, printed with as many digits as the number has, is that number again. */
bool srl_number_survives(const srl_number *number, double value);

/* Plain digits with no exponent: at most 3 + max(point, 0) + scale bytes. Returns their end. */
char *srl_number_write(char *out, const srl_number *number);

#endif
