/*
 * Arithmetic on eight numbers at once with AVX-512, for turning them into digits. Only x86-64 has
 * this, and a function marked SRL_LANES may run only if srl_has_lanes().
 */
#ifndef SRL_LANES_H
#define SRL_LANES_H

#include <immintrin.h>

#include "base/buf.h"
#include "base/text/digits.h"

#define SRL_LANES __attribute__((target("avx512bw,avx512cd,avx512dq,avx512vbmi")))
#define SRL_LANE_COUNT 8

static inline bool srl_has_lanes(void)
{
    return __builtin_cpu_supports("avx512vbmi") && __builtin_cpu_supports("avx512bw") &&
           __builtin_cpu_supports("avx512cd") && __builtin_cpu_supports("avx512dq");
}

/* C's operators work on each lane. A comparison gives a truth, whose lanes have all bits or none.
 */
typedef uint64_t srl_lanes __attribute__((vector_size(64)));
typedef int64_t srl_signed_lanes __attribute__((vector_size(64)));

SRL_LANES SRL_INLINE unsigned srl_lanes_bits(srl_signed_lanes truth)
{
    return _mm512_movepi64_mask((__m512i)truth);
}

SRL_LANES SRL_INLINE srl_lanes srl_lanes_choose(srl_signed_lanes truth, srl_lanes one,
                                                srl_lanes other)
{
    return (one & (srl_lanes)truth) | (other & ~(srl_lanes)truth);
}

SRL_LANES SRL_INLINE srl_lanes srl_lanes_leading_zeros(srl_lanes numbers)
{
    return (srl_lanes)_mm512_lzcnt_epi64((__m512i)numbers);
}

/* Multiplies only the low halves, which is the quickest product that there is. */
SRL_LANES SRL_INLINE srl_lanes srl_lanes_times_halves(srl_lanes one, srl_lanes other)
{
    return (srl_lanes)_mm512_mul_epu32((__m512i)one, (__m512i)other);
}

SRL_LANES SRL_INLINE srl_lanes srl_lanes_times(srl_lanes halves, uint32_t factor)
{
    return srl_lanes_times_halves(halves, (srl_lanes){0} + factor);
}

/* Returns the high 64 bits of the product. */
SRL_LANES SRL_INLINE srl_lanes srl_lanes_high_product(srl_lanes one, srl_lanes other)
{
    srl_lanes low = srl_lanes_times_halves(one, other);
    srl_lanes middle = srl_lanes_times_halves(one >> 32, other) + (low >> 32);
    srl_lanes other_middle = srl_lanes_times_halves(one, other >> 32) + (middle & UINT32_MAX);
    return srl_lanes_times_halves(one >> 32, other >> 32) + (middle >> 32) + (other_middle >> 32);
}

/*
 * Returns a quotient that is below 2^48, and leaves the remainder. Every step rounds down, whatever
 * the thread's modes, so the estimate is right or one too small.
 */
SRL_LANES SRL_INLINE srl_lanes srl_lanes_divide(srl_lanes *numbers, uint64_t divisor)
{
    enum {
        DOWN = _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC
    };
    __m512d inverse = _mm512_set1_pd((1 - 0x1p-51) / (double)divisor);
    __m512d real = _mm512_cvt_roundepu64_pd((__m512i)*numbers, DOWN);
    __m512d estimate = _mm512_mul_round_pd(real, inverse, DOWN);
    __m512i quotient = _mm512_cvtt_roundpd_epu64(estimate, _MM_FROUND_NO_EXC);
    __m512i divisors = _mm512_set1_epi64((int64_t)divisor);
    __m512i rest = _mm512_sub_epi64((__m512i)*numbers, _mm512_mullo_epi64(quotient, divisors));
    __mmask8 is_short = _mm512_cmpge_epu64_mask(rest, divisors);
    *numbers = (srl_lanes)_mm512_mask_sub_epi64(rest, is_short, rest, divisors);
    return (srl_lanes)_mm512_mask_add_epi64(quotient, is_short, quotient, _mm512_set1_epi64(1));
}

/* The same, but quicker, for numbers below 2^31 and a divisor that is no power of two. */
SRL_LANES SRL_INLINE srl_lanes srl_lanes_divide_small(srl_lanes *numbers, uint32_t divisor)
{
    int shift = 63 - __builtin_clz(divisor);
    srl_lanes quotient =
        srl_lanes_times(*numbers, (uint32_t)((UINT64_C(1) << shift) / divisor + 1)) >> shift;
    *numbers -= srl_lanes_times(quotient, divisor);
    return quotient;
}

/* Multiplies each 16 bits. Without the mask, GCC would make a slower chain of shifts and sums. */
SRL_LANES SRL_INLINE srl_lanes srl_lanes_times_shorts(__m512i shorts, int16_t factor)
{
    return (srl_lanes)_mm512_maskz_mullo_epi16(UINT32_MAX, shorts, _mm512_set1_epi16(factor));
}

/* This is srl_eight_digits() for each lane. */
SRL_LANES SRL_INLINE srl_lanes srl_lanes_eight_digits(srl_lanes numbers)
{
    srl_lanes first_four = srl_lanes_divide_small(&numbers, 10000);
    srl_lanes fours = first_four | numbers << 32;
    __m512i hundreds =
        _mm512_srli_epi16(_mm512_mulhi_epu16((__m512i)fours, _mm512_set1_epi16(5243)), 3);
    srl_lanes twos = (srl_lanes)hundreds | (fours - srl_lanes_times_shorts(hundreds, 100)) << 16;
    __m512i tens = _mm512_mulhi_epu16((__m512i)twos, _mm512_set1_epi16(6554));
    return (twos << 8) - srl_lanes_times_shorts(tens, (10 << 8) - 1);
}

/* Returns a bit for each of a lane's bytes that is not 0. */
SRL_LANES SRL_INLINE srl_lanes srl_lanes_used_bytes(srl_lanes digits)
{
    __m512i bits = _mm512_maskz_mov_epi8(_mm512_test_epi8_mask((__m512i)digits, (__m512i)digits),
                                         _mm512_set1_epi64((int64_t)0x8040201008040201));
    return (srl_lanes)_mm512_sad_epu8(bits, _mm512_setzero_si512());
}

/* Looks up to SRL_POWER_OF_TEN_MAX in srl_powers_of_ten. */
SRL_LANES SRL_INLINE srl_lanes srl_lanes_power_of_ten(srl_lanes exponents)
{
    const int last_eight = SRL_POWER_OF_TEN_MAX + 1 - SRL_LANE_COUNT;
    __m512i low =
        _mm512_permutex2var_epi64(_mm512_loadu_si512(srl_powers_of_ten), (__m512i)exponents,
                                  _mm512_loadu_si512(srl_powers_of_ten + SRL_LANE_COUNT));
    __m512i high = _mm512_permutexvar_epi64((__m512i)(exponents - last_eight),
                                            _mm512_loadu_si512(srl_powers_of_ten + last_eight));
    return srl_lanes_choose(exponents < last_eight, (srl_lanes)low, (srl_lanes)high);
}

/*
 * This is srl_shortest_of() for doubles from about 10^-4 to 10^15, whose power of ten is exact in
 * 64 bits. Each answer is digits / 10^scale. Returns a bit for each lane that has one, which a lane
 * lacks outside that range, or where the choice is close.
 */
SRL_LANES SRL_INLINE unsigned srl_lanes_shortest(srl_lanes bits, srl_lanes *digits,
                                                 srl_lanes *scale)
{
    const uint64_t hidden_bit = UINT64_C(1) << 52;
    const uint64_t error = 32;
    srl_signed_lanes binary = (srl_signed_lanes)(bits >> 52) - 1075;
    srl_lanes exponent = (srl_lanes) ~(binary * 1262611 >> 22);
    srl_lanes power = srl_lanes_power_of_ten(exponent);
    srl_lanes zeros = srl_lanes_leading_zeros(power);
    power <<= zeros & 63;
    srl_lanes gap_shift = (zeros - (srl_lanes)binary - 63) & 7; /* It is from 1 to 4. */
    srl_lanes significand = (bits % hidden_bit + hidden_bit) << ((5 - gap_shift) & 7);
    srl_lanes high = srl_lanes_high_product(significand, power);
    srl_lanes fraction = high << 60 | significand * power >> 4;
    srl_lanes half_gap = power >> gap_shift;
    srl_lanes tenths = (fraction >> 4) * 10 + (UINT64_C(1) << 59);

    srl_signed_lanes rounds_up = fraction + half_gap < fraction;
    srl_lanes tenth = tenths >> 60 & (srl_lanes)(fraction > half_gap);
    *digits = (high >> 4) * 10 + srl_lanes_choose(rounds_up, (srl_lanes){0} + 10, tenth);
    *scale = exponent + 1;

    /* Below a power of two the gap is narrower, which cannot matter to an exact answer. */
    return srl_lanes_bits(exponent <= SRL_POWER_OF_TEN_MAX) &
           srl_lanes_bits((bits % hidden_bit | (srl_lanes)(fraction == 0)) != 0) &
           srl_lanes_bits(fraction - half_gap + error > 2 * error) &
           srl_lanes_bits(fraction + half_gap + error > 2 * error) &
           srl_lanes_bits((tenths + error) << 4 > 2 * error << 4);
}

#endif
