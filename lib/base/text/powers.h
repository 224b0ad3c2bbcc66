/* The powers of ten by which a double's exponent turns from binary to decimal, and back. */
#ifndef SRL_POWERS_H
#define SRL_POWERS_H

#include <stdint.h>

__extension__ typedef unsigned __int128 srl_uint128;

enum {
    SRL_LOWEST_POWER = -293,
    SRL_HIGHEST_POWER = 324
};

#pragma GCC visibility push(hidden)
extern const uint64_t srl_leading_bits_of_powers[SRL_HIGHEST_POWER - SRL_LOWEST_POWER + 1][2];
#pragma GCC visibility pop

/* Returns the leading 128 bits of 10^exponent, rounded up. */
static inline srl_uint128 srl_power_of_ten(int exponent)
{
    const uint64_t *halves = srl_leading_bits_of_powers[exponent - SRL_LOWEST_POWER];
    return (srl_uint128)halves[0] << 64 | halves[1];
}

/* Returns the leading 128 of the product's 192 bits. */
static inline srl_uint128 srl_times_power(uint64_t number, srl_uint128 power)
{
    return (power >> 64) * number + ((srl_uint128)(uint64_t)power * number >> 64);
}

/* These round down, and are exact for any exponent that a double needs. */
static inline int srl_log10_of_power_of_two(int exponent)
{
    return exponent * 1262611 >> 22;
}

static inline int srl_log2_of_power_of_ten(int exponent)
{
    return exponent * 1741647 >> 19;
}

#endif
