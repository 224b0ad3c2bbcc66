/* Writes doubles as text, for digits.h. */
#include "base/text/digits.h"
#include "base/text/real.h"
#include "base/text/shortest.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

/* The number is 0.digits * 10^point. It has 17 digits, of which all but `count` are ending zeros.
 */
typedef struct spelling {
    uint64_t first_eight, next_eight;
    unsigned used; /* Its highest bit marks the last of those sixteen that is not 0. */
    char last;
    int count, point;
} spelling;

#ifdef __SSE2__

/* Splits the number into halves, those into fours, those into pairs, and those into digits. */
SRL_INLINE void spell_sixteen(uint64_t number, spelling *out)
{
    __m128i eights =
        _mm_set_epi64x((long long)(number % 100000000), (long long)(number / 100000000));
    __m128i high = _mm_srli_epi64(_mm_mul_epu32(eights, _mm_set1_epi64x(109951163)), 40);
    __m128i low = _mm_sub_epi32(eights, _mm_mul_epu32(high, _mm_set1_epi64x(10000)));
    __m128i fours = high | _mm_slli_epi64(low, 32);
    high = _mm_srli_epi16(_mm_mulhi_epu16(fours, _mm_set1_epi32(5243)), 3);
    low = _mm_sub_epi16(fours, _mm_mullo_epi16(high, _mm_set1_epi32(100)));
    __m128i pairs = high | _mm_slli_epi32(low, 16);
    high = _mm_mulhi_epu16(pairs, _mm_set1_epi16(6554));
    __m128i digits = _mm_sub_epi16(_mm_slli_epi16(pairs, 8),
                                   _mm_mullo_epi16(high, _mm_set1_epi16(10 * 256 - 1)));
    __m128i text = digits | _mm_set1_epi8('0');
    out->first_eight = (uint64_t)text[0];
    out->next_eight = (uint64_t)text[1];
    out->used = (unsigned)_mm_movemask_epi8(_mm_cmpgt_epi8(digits, _mm_setzero_si128()));
}

#else

SRL_INLINE void spell_sixteen(uint64_t number, spelling *out)
{
    out->first_eight = srl_eight_digits((uint32_t)(number / 100000000));
    out->next_eight = srl_eight_digits((uint32_t)(number % 100000000));
    unsigned next_count = srl_used_bytes(out->next_eight ^ SRL_ZERO_DIGITS);
    out->used = next_count > 0 ? 0x80U << next_count
                               : 1U << srl_used_bytes(out->first_eight ^ SRL_ZERO_DIGITS) >> 1;
}

#endif

SRL_INLINE spelling spell(uint64_t magnitude_bits)
{
    srl_shortest shortest = srl_shortest_of(magnitude_bits);
    spelling number = {.last = (char)('0' + shortest.last), .point = shortest.point};
    spell_sixteen(shortest.leading, &number);
    number.count = 32 - __builtin_clz(number.used | (unsigned)(shortest.last != 0) << 16);
    return number;
}

SRL_INLINE void store_digits(char *out, const spelling *number)
{
    srl_store_word(out, number->first_eight);
    srl_store_word(out + 8, number->next_eight);
    out[16] = number->last;
}

/* Stores all the digits with a point after the first `whole` of them, which is from 1 to 17. */
SRL_INLINE void store_with_point(char *out, const spelling *number, int whole)
{
    if (whole < 8) {
        srl_store_word(out, number->first_eight);
        srl_store_word(out + whole + 1, number->first_eight >> 8 * whole);
        srl_store_word(out + 9, number->next_eight);
        out[17] = number->last;
    } else {
        store_digits(out, number);
        if (whole < 16) {
            srl_store_word(out + whole + 1, number->next_eight >> 8 * (whole - 8));
        }
        out[17] = number->last;
        out[18] = '0';
    }
    out[whole] = '.';
}

SRL_INLINE bool needs_exponent(const spelling *number)
{
    return number->point > 17 || number->point < -4;
}

/* A whole number ends in ".0". */
SRL_INLINE char *write_plain(char *out, const spelling *number)
{
    if (number->point <= 0) {
        memcpy(out, "0.00000", sizeof "0.00000");
        out += 2 - number->point;
        store_digits(out, number);
        return out + number->count;
    }
    store_with_point(out, number, number->point);
    return out + 1 + (number->count > number->point ? number->count : number->point + 1);
}

char *srl_write_double(char *out, double number)
{
    uint64_t magnitude = srl_real_magnitude(number);
    if (magnitude > SRL_REAL_INFINITY_BITS) {
        return mempcpy(out, "nan", 3);
    }
    *out = '-';
    out += srl_real_bits(number) >> 63;
    if (magnitude == SRL_REAL_INFINITY_BITS || magnitude == 0) {
        return mempcpy(out, magnitude == 0 ? "0.0" : "inf", 3);
    }
    spelling digits = spell(magnitude);
    if (!needs_exponent(&digits)) {
        return write_plain(out, &digits);
    }
    store_with_point(out, &digits, 1);
    out += digits.count + (digits.count > 1);
    *out = 'e';
    return srl_write_int(out + 1, digits.point - 1);
}

char *srl_write_double_as_decimal(char *out, double number, int whole_max, int scale_max)
{
    uint64_t magnitude = srl_real_magnitude(number);
    if (magnitude == 0 || magnitude >= SRL_REAL_INFINITY_BITS) {
        return magnitude == 0 ? mempcpy(out, "0", 1) : NULL;
    }
    spelling digits = spell(magnitude);
    if (needs_exponent(&digits) || digits.point > whole_max ||
        digits.count - digits.point > scale_max) {
        return NULL;
    }
    *out = '-';
    char *end = write_plain(out + (srl_real_bits(number) >> 63), &digits);
    return end - (digits.count <= digits.point ? strlen(".0") : 0);
}
