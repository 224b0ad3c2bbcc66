/* Reads and writes exact decimal numbers, without the locale and without a double. */
#ifndef SRL_NUMBER_H
#define SRL_NUMBER_H

#include <float.h>
#include <stdint.h>

#include "base/buf.h"

/* No double needs more than 768 digits to be rounded rightly. */
#define SRL_NUMBER_DIGITS 780

/* The value is 0.digits * 10^point. The digits neither start nor end with 0, so zero has none. */
typedef struct srl_number {
    bool is_negative;
    int count;
    int64_t point;
    char digits[SRL_NUMBER_DIGITS];
} srl_number;

/*
 * Takes an optional sign, digits with an optional point, and an optional exponent, but no spaces.
 */
bool srl_number_parse(srl_span text, srl_number *number);

/* Gives the shortest decimal that reads back as this finite double. */
void srl_number_from_double(double value, srl_number *number);

/* Returns how many digits follow the point. */
static inline int64_t srl_number_scale(const srl_number *number)
{
    return number->count > number->point ? number->count - number->point : 0;
}

/* Rounds half away from zero, as SQL databases do. */
void srl_number_round(srl_number *number, int scale);

/* Returns false for a number with a fraction, or whose magnitude does not fit. */
bool srl_number_magnitude(const srl_number *number, uint64_t *magnitude);
bool srl_number_to_int(const srl_number *number, int64_t *value);

/*
 * These return the nearest value, which may be infinite or zero. The float is widened to a double.
 */
double srl_number_to_double(const srl_number *number);
double srl_number_to_float(const srl_number *number);

/* Whether the number is short enough for any store's double to give its digits back. */
static inline bool srl_number_fits_double(const srl_number *number)
{
    return number->count <= DBL_DIG && number->point > DBL_MIN_10_EXP &&
           number->point <= DBL_MAX_10_EXP;
}

/* Returns whether `value`, printed with as many digits as the number has, is that number again. */
bool srl_number_survives(const srl_number *number, double value);

/* Writes at most 3 + max(point, 0) + scale bytes, with no exponent, and returns their end. */
char *srl_number_write(char *out, const srl_number *number);

#endif
