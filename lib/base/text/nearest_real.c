/* This is the first step of Eisel and Lemire's method: one product with a power of ten. */
#include "base/text/nearest_real.h"

#include <float.h>
#include <string.h>

#include "base/text/powers.h"

bool srl_nearest_real(uint64_t digits, int64_t exponent, bool is_float, double *real)
{
    if (digits == 0 || exponent < SRL_LOWEST_POWER || exponent > SRL_HIGHEST_POWER) {
        *real = 0;
        return digits == 0;
    }
    int zeros = __builtin_clzll(digits);
    srl_uint128 product = srl_times_power(digits << zeros, srl_power_of_ten((int)exponent));
    int is_short = product >> 127 == 0;
    product <<= is_short;
    int binary = srl_log2_of_power_of_ten((int)exponent) + 64 - zeros - is_short;

    /* The product is off by less than this, which matters only next to half of the last place. */
    const uint64_t error = 4;
    int dropped = 64 - (is_float ? FLT_MANT_DIG : DBL_MANT_DIG);
    srl_uint128 rounded = (product >> 1) + ((srl_uint128)1 << (dropped + 62));
    srl_uint128 last_place = (srl_uint128)1 << (dropped + 63);
    int binary_max = (is_float ? FLT_MAX_EXP : DBL_MAX_EXP) - 2;
    if (((rounded + error) & (last_place - 1)) <= 2 * error || binary < -binary_max ||
        binary > binary_max) {
        return false;
    }

    /* The significand's leading 1 adds to the exponent, and so does a carry out of it. */
    uint64_t significand = (uint64_t)(rounded >> (dropped + 63)) << (dropped + DBL_MANT_DIG - 64);
    uint64_t bits = ((uint64_t)(binary + DBL_MAX_EXP - 2) << (DBL_MANT_DIG - 1)) + significand;
    memcpy(real, &bits, sizeof bits);
    return true;
}
