/*
 * This is Raffaello Giulietti's Schubfach method. It scales the interval of reals that round to the
 * double by a power of ten, chosen so that it holds at least one integer and at most one multiple
 * of ten. That multiple, or else the nearest integer, is the answer.
 */
#include "base/text/shortest.h"

#include <pthread.h>
#include <stdbool.h>
#include <string.h>

enum {
    LOWEST_POWER = -292,
    HIGHEST_POWER = 324,
    LIMBS = 40, /* In 1280 bits 10^324 fits, and 2^1279 / 10^292 keeps over 128. */
};

/* These are the leading 128 bits of each power of ten, rounded up. */
static srl_uint128 powers[HIGHEST_POWER - LOWEST_POWER + 1];

static srl_uint128 leading_bits_rounded_up(const uint32_t *limbs, bool is_inexact)
{
    srl_uint128 bits = 0;
    for (int i = LIMBS * 32 - 1; i >= 0 || bits >> 127 == 0; i--) {
        unsigned bit = i >= 0 ? limbs[i / 32] >> (i % 32) & 1 : 0;
        if (bits >> 127 == 0) {
            bits = bits << 1 | bit;
        } else {
            is_inexact |= bit != 0;
        }
    }
    return bits + is_inexact;
}

static void compute_powers(void)
{
    uint32_t growing[LIMBS] = {1};
    for (int power = 0; power <= HIGHEST_POWER; power++) {
        powers[power - LOWEST_POWER] = leading_bits_rounded_up(growing, false);
        uint64_t carry = 0;
        for (int i = 0; i < LIMBS; i++, carry >>= 32) {
            carry += (uint64_t)growing[i] * 10;
            growing[i] = (uint32_t)carry;
        }
    }
    uint32_t shrinking[LIMBS] = {[LIMBS - 1] = 1U << 31};
    for (int power = -1; power >= LOWEST_POWER; power--) {
        uint64_t remainder = 0;
        for (int i = LIMBS - 1; i >= 0; i--, remainder %= 10) {
            remainder = remainder << 32 | shrinking[i];
            shrinking[i] = (uint32_t)(remainder / 10);
        }
        powers[power - LOWEST_POWER] = leading_bits_rounded_up(shrinking, true);
    }
}

/*
 * Returns power * number / 2^128, made odd if it is inexact, so that comparisons with even numbers
 * still hold.
 */
static uint64_t scale(srl_uint128 power, uint64_t number)
{
    srl_uint128 product = (power >> 64) * number + ((srl_uint128)(uint64_t)power * number >> 64);
    return (uint64_t)(product >> 64) | ((uint64_t)product > 1);
}

/* All three arguments count quarters. */
static uint64_t best_integer(uint64_t low, uint64_t exact, uint64_t high)
{
    uint64_t below = exact / 4;
    uint64_t ten_below = below / 10 * 10;
    bool ten_below_fits = low <= 4 * ten_below;
    bool ten_above_fits = 4 * (ten_below + 10) <= high;
    if (below >= 10 && ten_below_fits != ten_above_fits) {
        return ten_below_fits ? ten_below : ten_below + 10;
    }
    bool below_fits = low <= 4 * below;
    bool above_fits = 4 * (below + 1) <= high;
    if (below_fits != above_fits) {
        return below + above_fits;
    }
    uint64_t half_way = 4 * below + 2;
    return below + (exact > half_way || (exact == half_way && below % 2 == 1));
}

static inline void drop_zeros(srl_shortest *shortest, uint64_t power, int count)
{
    uint64_t rest = shortest->digits / power;
    bool has_zeros = rest * power == shortest->digits;
    shortest->digits = has_zeros ? rest : shortest->digits;
    shortest->exponent += has_zeros ? count : 0;
}

srl_shortest srl_shortest_of(double number)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, compute_powers);

    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    uint64_t fraction = bits & (((uint64_t)1 << 52) - 1);
    int biased = (int)(bits >> 52);
    uint64_t significand = biased != 0 ? fraction | (uint64_t)1 << 52 : fraction;
    int binary = (biased != 0 ? biased : 1) - 1075;

    /* Below a power of two, the next double is half as far. Odd doubles lose ties. */
    bool is_lopsided = fraction == 0 && biased > 1;
    uint64_t loses_ties = significand % 2;

    /* These are floor(log10(2^binary [* 3/4])) and floor(log2(10^-decimal)) in fixed point. */
    int decimal = (binary * 1262611 - (is_lopsided ? 524031 : 0)) >> 22;
    int shift = binary + ((-decimal * 1741647) >> 19) + 1;

    srl_uint128 power = powers[-decimal - LOWEST_POWER];
    uint64_t low = scale(power, (4 * significand - 2 + is_lopsided) << shift) + loses_ties;
    uint64_t high = scale(power, (4 * significand + 2) << shift) - loses_ties;
    srl_shortest shortest = {best_integer(low, scale(power, 4 * significand << shift), high),
                             decimal};
    drop_zeros(&shortest, 100000000, 8);
    drop_zeros(&shortest, 100000000, 8);
    drop_zeros(&shortest, 10000, 4);
    drop_zeros(&shortest, 100, 2);
    drop_zeros(&shortest, 10, 1);
    return shortest;
}
