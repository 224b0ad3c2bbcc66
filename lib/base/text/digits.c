#include "base/text/digits.h"

#include <math.h>

#include "base/text/real.h"
#include "base/text/shortest.h"

const char srl_digit_pairs[200] = "00010203040506070809101112131415161718192021222324"
                                  "25262728293031323334353637383940414243444546474849"
                                  "50515253545556575859606162636465666768697071727374"
                                  "75767778798081828384858687888990919293949596979899";

static int digit_count(uint64_t number)
{
    int count = 1;
    for (; number >= 10000; number /= 10000) {
        count += 4;
    }
    return count + (number >= 10) + (number >= 100) + (number >= 1000);
}

char *srl_write_long_uint(char *out, uint64_t number)
{
    uint64_t last = htole64(srl_eight_digits((uint32_t)(number % 100000000)) | SRL_ZERO_DIGITS);
    return mempcpy(srl_write_uint(out, number / 100000000), &last, sizeof last);
}

static char *write_zeros(char *out, int count)
{
    return (char *)memset(out, '0', (size_t)count) + count;
}

/* Writes `digits` with a point after the first `whole` of them. */
static char *write_with_point(char *out, uint64_t digits, int whole)
{
    char *end = srl_write_uint(out + 1, digits);
    memmove(out, out + 1, (size_t)whole);
    out[whole] = '.';
    return end;
}

char *srl_write_double(char *out, double number)
{
    uint64_t magnitude = srl_real_magnitude(number);
    if (magnitude > SRL_REAL_INFINITY_BITS) {
        return mempcpy(out, "nan", 3);
    }
    if (signbit(number)) {
        *out++ = '-';
    }
    if (magnitude == SRL_REAL_INFINITY_BITS || magnitude == 0) {
        return mempcpy(out, magnitude == 0 ? "0.0" : "inf", 3);
    }
    srl_shortest shortest = srl_shortest_of(fabs(number));
    int count = digit_count(shortest.digits);
    int point = count + shortest.exponent;

    if (point > 17 || point < -4) {
        out = count == 1 ? srl_write_uint(out, shortest.digits)
                         : write_with_point(out, shortest.digits, 1);
        *out++ = 'e';
        return srl_write_int(out, point - 1);
    }
    if (point <= 0) {
        return srl_write_uint(write_zeros(mempcpy(out, "0.", 2), -point), shortest.digits);
    }
    if (point >= count) {
        return mempcpy(write_zeros(srl_write_uint(out, shortest.digits), point - count), ".0", 2);
    }
    return write_with_point(out, shortest.digits, point);
}
