/* Writes numbers as text, whatever the locale. Each writer returns the end of what it wrote. */
#ifndef SRL_DIGITS_H
#define SRL_DIGITS_H

#include <endian.h>
#include <stdint.h>
#include <string.h>

/* This is room for any integer or double. A writer may use all of it, whatever it writes. */
#define SRL_DIGITS_MAX 32

/* These are the greatest power of ten in 64 bits, and the greatest scale for srl_write_fixed(). */
#define SRL_POWER_OF_TEN_MAX 19
#define SRL_FIXED_SCALE_MAX 18

/* Hidden data is reached without a load from the table of a shared library's symbols. */
#pragma GCC visibility push(hidden)
extern const char srl_digit_pairs[200];
extern const uint64_t srl_powers_of_ten[SRL_POWER_OF_TEN_MAX + 1];
#pragma GCC visibility pop

/* Returns the text of a number below 100, with its first digit in the lowest byte. */
static inline uint64_t srl_two_digits(unsigned number)
{
    uint16_t digits;
    memcpy(&digits, &srl_digit_pairs[(size_t)2 * number], sizeof digits);
    return le16toh(digits);
}

/* These do the same for numbers below 10^4 and 10^8. */
static inline uint64_t srl_four_digits(uint32_t number)
{
    uint32_t hundreds = number * 5243 >> 19;
    return srl_two_digits(hundreds) | srl_two_digits(number - 100 * hundreds) << 16;
}

static inline uint64_t srl_eight_digits(uint32_t number)
{
    return srl_four_digits(number / 10000) | srl_four_digits(number % 10000) << 32;
}

static inline char *srl_write_two_digits(char *out, unsigned number)
{
    memcpy(out, &srl_digit_pairs[(size_t)2 * number], 2);
    return out + 2;
}

#define SRL_ZERO_DIGITS UINT64_C(0x3030303030303030)

/* These move eight bytes, of which the first is the lowest in the word. */
static inline uint64_t srl_load_word(const char *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return le64toh(word);
}

static inline void srl_store_word(char *out, uint64_t word)
{
    word = htole64(word);
    memcpy(out, &word, sizeof word);
}

/* Sets the top bit of the first byte that is above 9, and perhaps of later ones. */
static inline uint64_t srl_bytes_above_9(uint64_t word)
{
    return (word | (word + 0x7676767676767676U)) & 0x8080808080808080U;
}

/* Counts the bytes of a word of digits up to the last that is not 0. */
static inline unsigned srl_used_bytes(uint64_t digits)
{
    return (70 - (unsigned)__builtin_clzll(digits << 1 | 1)) / 8;
}

char *srl_write_long_uint(char *out, uint64_t number);

/* Writes the first `size` digits of a word without leading zeros, but at least `kept` of them. */
static inline char *srl_write_without_zeros(char *out, uint64_t text, unsigned size, unsigned kept)
{
    uint64_t digits = (text ^ SRL_ZERO_DIGITS) | UINT64_C(1) << 8 * (size - kept);
    unsigned zero_bits = (unsigned)__builtin_ctzll(digits) & ~7U;
    srl_store_word(out, text >> zero_bits);
    return out + size - zero_bits / 8;
}

/* Writes an integer with few branches on its length, which a processor could not predict. */
static inline char *srl_write_uint(char *out, uint64_t number)
{
    if (number < 10000) {
        return srl_write_without_zeros(out, srl_four_digits((uint32_t)number), 4, 1);
    }
    return number < 100000000
               ? srl_write_without_zeros(out, srl_eight_digits((uint32_t)number), 8, 1)
               : srl_write_long_uint(out, number);
}

static inline char *srl_write_int(char *out, int64_t number)
{
    uint64_t sign = (uint64_t)(number >> 63);
    *out = '-';
    return srl_write_uint(out - (int64_t)sign, ((uint64_t)number ^ sign) - sign);
}

char *srl_write_long_fixed(char *out, uint64_t number, unsigned scale);

/* Writes number / 10^scale, with no zero at the end of a fraction. It may use 42 bytes. */
static inline char *srl_write_fixed(char *out, uint64_t number, unsigned scale)
{
    if (number >= 100000000 || scale - 1 >= 7) {
        return srl_write_long_fixed(out, number, scale);
    }
    uint64_t text = srl_eight_digits((uint32_t)number);
    uint64_t fraction = (text ^ SRL_ZERO_DIGITS) >> 8 * (8 - scale) << 8;
    out = srl_write_without_zeros(out, text, 8, scale + 1) - scale;
    srl_store_word(out, fraction ^ (SRL_ZERO_DIGITS << 8 | '.'));
    return out + srl_used_bytes(fraction);
}

/*
 * Writes the fewest digits that read back as the same double, or nan, inf or -inf. There is always
 * a point or an exponent, since a reader may take "-0" for an integer and lose the sign.
 */
char *srl_write_double(char *out, double number);

/*
 * Writes the same digits as a plain decimal, or returns NULL. It does that at least where they
 * would have more than `whole_max` digits before the point, or `scale_max` after it.
 */
char *srl_write_double_as_decimal(char *out, double number, int whole_max, int scale_max);

#endif
