#include "base/text/digits.h"

const char srl_digit_pairs[200] = "00010203040506070809101112131415161718192021222324"
                                  "25262728293031323334353637383940414243444546474849"
                                  "50515253545556575859606162636465666768697071727374"
                                  "75767778798081828384858687888990919293949596979899";

const uint64_t srl_powers_of_ten[] = {1U,
                                      10U,
                                      100U,
                                      1000U,
                                      10000U,
                                      100000U,
                                      1000000U,
                                      10000000U,
                                      100000000U,
                                      1000000000U,
                                      10000000000U,
                                      100000000000U,
                                      1000000000000U,
                                      10000000000000U,
                                      100000000000000U,
                                      1000000000000000U,
                                      10000000000000000U,
                                      100000000000000000U,
                                      1000000000000000000U,
                                      10000000000000000000U};

char *srl_write_long_uint(char *out, uint64_t number)
{
    out = srl_write_uint(out, number / 100000000);
    srl_store_word(out, srl_eight_digits((uint32_t)(number % 100000000)));
    return out + 8;
}

char *srl_write_long_fixed(char *out, uint64_t number, unsigned scale)
{
    uint64_t unit = srl_powers_of_ten[scale];
    uint64_t fraction = number % unit;
    char *point = srl_write_uint(out, number / unit);
    if (fraction == 0) {
        return point;
    }

    /* The unit keeps the zeros that lead the fraction, and its 1 makes way for the point. */
    char *end = srl_write_uint(point, unit + fraction);
    *point = '.';
    for (; fraction % 10 == 0; fraction /= 10) {
        end--;
    }
    return end;
}
