/*
 * This is Raffaello Giulietti's Schubfach method. It scales the interval of reals that round to the
 * double by a power of ten, chosen so that it holds at least one integer and at most one multiple
 * of ten. That multiple, or else the nearest integer, is the answer.
 */
#include "base/text/shortest.h"

/*
 * Returns power * number / 2^128, made odd if it is inexact, so that comparisons with even numbers
 * still hold.
 */
static uint64_t scale(srl_uint128 power, uint64_t number)
{
    srl_uint128 product = srl_times_power(number, power);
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

srl_shortest srl_shortest_exactly(uint64_t bits)
{
    uint64_t fraction = bits & (((uint64_t)1 << 52) - 1);
    int biased = (int)(bits >> 52);
    uint64_t significand = biased != 0 ? fraction | (uint64_t)1 << 52 : fraction;
    int binary = (biased != 0 ? biased : 1) - 1075;

    /* Below a power of two, the next double is half as far. Odd doubles lose ties. */
    bool is_lopsided = fraction == 0 && biased > 1;
    uint64_t loses_ties = significand % 2;

    /* The first is floor(log10(2^binary * 3/4)) in fixed point. */
    int decimal =
        is_lopsided ? (binary * 1262611 - 524031) >> 22 : srl_log10_of_power_of_two(binary);
    int shift = binary + srl_log2_of_power_of_ten(-decimal) + 1;

    srl_uint128 power = srl_power_of_ten(-decimal);
    uint64_t low = scale(power, (4 * significand - 2 + is_lopsided) << shift) + loses_ties;
    uint64_t high = scale(power, (4 * significand + 2) << shift) - loses_ties;
    uint64_t digits = best_integer(low, scale(power, 4 * significand << shift), high);
    for (; digits < UINT64_C(10000000000000000); digits *= 10) {
        decimal--;
    }
    return (srl_shortest){digits / 10, (unsigned)(digits % 10), decimal + 17};
}
