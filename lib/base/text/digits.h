/* Writes numbers as text, whatever the locale. Each writer returns the end of what it wrote. */
#ifndef SRL_DIGITS_H
#define SRL_DIGITS_H

#include <endian.h>
#include <stdint.h>
#include <string.h>

/* This is room for any integer or double. A writer may use all of it, whatever it writes. */
#define SRL_DIGITS_MAX 32

extern const char srl_digit_pairs[200];

static inline char *srl_write_two_digits(char *out, unsigned number)
{
    memcpy(out, &srl_digit_pairs[(size_t)2 * number], 2);
    return out + 2;
}

/* Splits a number below 10^8 into a digit for each byte, with the first in the lowest byte. */
static inline uint64_t srl_eight_digits(uint32_t number)
{
    uint64_t fours = number / 10000 | (uint64_t)(number % 10000) << 32;
    uint64_t hundreds = (fours * 10486 >> 20) & 0x0000007F0000007FU;
    uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
    uint64_t tens = (twos * 103 >> 10) & 0x000F000F000F000FU;
    return tens | (twos - 10 * tens) << 8;
}

#define SRL_ZERO_DIGITS UINT64_C(0x3030303030303030)

char *srl_write_long_uint(char *out, uint64_t number);

/* Splits a number below 10^4 in the same way. */
static inline uint32_t srl_four_digits(uint32_t number)
{
    uint32_t hundreds = number * 5243 >> 19;
    uint32_t twos = hundreds | (number - 100 * hundreds) << 16;
    uint32_t tens = (twos * 103 >> 10) & 0x000F000FU;
    return tens | (twos - 10 * tens) << 8;
}

/* Writes an integer with few branches on its length, which a processor could not predict. */
static inline char *srl_write_uint(char *out, uint64_t number)
{
    if (number < 10000) {
        unsigned zeros = (number < 10) + (number < 100) + (number < 1000);
        uint32_t digits =
            htole32((srl_four_digits((uint32_t)number) | (uint32_t)SRL_ZERO_DIGITS) >> 8 * zeros);
        memcpy(out, &digits, sizeof digits);
        return out + sizeof digits - zeros;
    }
    if (number >= 100000000) {
        return srl_write_long_uint(out, number);
    }
    uint64_t digits = srl_eight_digits((uint32_t)number);
    unsigned zeros = (unsigned)__builtin_ctzll(digits) / 8;
    digits = htole64((digits | SRL_ZERO_DIGITS) >> 8 * zeros);
    memcpy(out, &digits, sizeof digits);
    return out + sizeof digits - zeros;
}

static inline char *srl_write_int(char *out, int64_t number)
{
    uint64_t sign = (uint64_t)(number >> 63);
    *out = '-';
    return srl_write_uint(out + (sign & 1), ((uint64_t)number ^ sign) - sign);
}

/*
 * Writes the fewest digits that read back as the same double, or nan, inf or -inf. There is always
 * a point or an exponent, since a reader may take "-0" for an integer and lose the sign.
 */
char *srl_write_double(char *out, double number);

#endif
