/* Writes doubles as text, for digits.h. */
#include "base/text/digits.h"
#include "base/text/real.h"
#include "base/text/shortest.h"

/* The number is 0.digits * 10^point. It has 17 digits, of which all but `count` are ending zeros.
 */
typedef struct spelling {
    uint64_t first_eight, next_eight;
    char last;
    int count, point;
} spelling;

SRL_INLINE spelling spell(uint64_t magnitude_bits)
{
    srl_shortest shortest = srl_shortest_of(magnitude_bits);
    uint64_t first = srl_eight_digits((uint32_t)(shortest.leading / 100000000));
    uint64_t next = srl_eight_digits((uint32_t)(shortest.leading % 100000000));
    unsigned count = srl_used_bytes(next != 0 ? next : first) + (next != 0 ? 8 : 0);
    unsigned has_last = -(unsigned)(shortest.last != 0);
    return (spelling){first | SRL_ZERO_DIGITS, next | SRL_ZERO_DIGITS, (char)('0' + shortest.last),
                      (int)((count & ~has_last) | (17 & has_last)), shortest.point};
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
        memcpy(out, "0.000000", 8);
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
