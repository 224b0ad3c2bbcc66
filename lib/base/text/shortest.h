/* Finds the shortest decimal that reads back as a given double. */
#ifndef SRL_SHORTEST_H
#define SRL_SHORTEST_H

#include "base/buf.h"
#include "base/text/powers.h"

/* The value is 0.digits * 10^point. The first of the 17 digits is not 0, and the last ones may be.
 */
typedef struct srl_shortest {
    uint64_t leading; /* It holds the first 16 digits. */
    unsigned last;
    int point;
} srl_shortest;

/* Both take the bits of a finite double above zero. This one settles every case, more slowly. */
srl_shortest srl_shortest_exactly(uint64_t bits);

/*
 * This is Yaoyuan Guo's shortcut. Scaled so that the gap between two doubles is from 0.1 to 1, the
 * answer is an integer that lies within half a gap, or else the nearest tenth. One product tells
 * which, unless the choice is so close that the product's error could decide it.
 */
SRL_INLINE srl_shortest srl_shortest_of(uint64_t bits)
{
    const uint64_t hidden_bit = UINT64_C(1) << 52;
    const uint64_t error = 8;
    if (bits < hidden_bit || bits % hidden_bit == 0) {
        return srl_shortest_exactly(bits);
    }
    int binary = (int)(bits >> 52) - 1075;
    int decimal = srl_log10_of_power_of_two(binary) + 1;
    int shift = binary + srl_log2_of_power_of_ten(-decimal); /* It is from -4 to -1. */
    srl_uint128 power = srl_power_of_ten(-decimal);
    srl_uint128 scaled = srl_times_power((bits % hidden_bit + hidden_bit) << (shift + 5), power);
    uint64_t fraction = (uint64_t)(scaled >> 4);
    uint64_t half_gap = (uint64_t)(power >> 64) >> -shift;
    srl_uint128 tenths = (srl_uint128)fraction * 10 + (UINT64_C(1) << 63);
    if (fraction - half_gap + error <= 2 * error || fraction + half_gap + error <= 2 * error ||
        (uint64_t)tenths + 10 * error <= 20 * error) {
        return srl_shortest_exactly(bits);
    }

    /* Masks stand for branches here, which a processor could not predict. */
    bool rounds_up = fraction + half_gap < fraction;
    uint64_t integer = (uint64_t)(scaled >> 68) + rounds_up;
    uint64_t tenth = (uint64_t)(tenths >> 64) & -(uint64_t)(!rounds_up & (fraction > half_gap));
    bool is_short = integer < UINT64_C(1000000000000000);
    uint64_t if_short = -(uint64_t)is_short;
    return (srl_shortest){integer + ((9 * integer + tenth) & if_short),
                          (unsigned)(tenth & ~if_short), decimal + 16 - is_short};
}

#endif
