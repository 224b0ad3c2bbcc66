#include "base/text/scaled.h"

#include "base/text/digits.h"
#include "base/text/powers.h"

enum {
    PLAIN_SCALE_MAX = 76 /* Beyond this scale, an exponent is shorter than the zeros. */
};

/* Writes an integer whose lowest limb is first, and overwrites the limbs as it goes. */
static char *write_magnitude(char *out, uint64_t *limbs, size_t count)
{
    static const uint64_t group = 100000000;
    while (count > 1 && limbs[count - 1] == 0) {
        count--;
    }
    if (count == 1) {
        return srl_write_uint(out, limbs[0]);
    }
    srl_uint128 rest = 0;
    for (size_t i = count; i-- > 0; rest %= group) {
        rest = rest << 64 | limbs[i];
        limbs[i] = (uint64_t)(rest / group);
    }
    uint64_t last = htole64(srl_eight_digits((uint32_t)rest));
    return mempcpy(write_magnitude(out, limbs, count), &last, sizeof last);
}

static char *place_point(char *out, const char *digits, int64_t count, int64_t scale)
{
    if (scale <= 0 || scale > PLAIN_SCALE_MAX) {
        out = mempcpy(out, digits, (size_t)count);
        *out = 'e';
        return scale != 0 ? srl_write_int(out + 1, -scale) : out;
    }
    int64_t whole = count > scale ? count - scale : 0;
    out = whole > 0 ? mempcpy(out, digits, (size_t)whole) : mempcpy(out, "0", 1);
    *out++ = '.';
    memset(out, '0', (size_t)scale);
    return mempcpy(out + scale - (count - whole), digits + whole, (size_t)(count - whole));
}

char *srl_write_scaled(char *out, srl_span integer, int64_t scale)
{
    uint64_t limbs[SRL_SCALED_BYTES_MAX / sizeof(uint64_t)];
    size_t last = (integer.size - 1) / sizeof *limbs;
    bool is_negative = (integer.data[integer.size - 1] & 0x80) != 0;
    limbs[last] = is_negative ? UINT64_MAX : 0;
    memcpy(limbs, integer.data, integer.size);
    bool carries = true;
    for (size_t i = 0; is_negative && i <= last; i++) {
        limbs[i] = ~limbs[i] + carries;
        carries &= limbs[i] == 0;
    }
    char digits[SRL_SCALED_TEXT_MAX(SRL_SCALED_BYTES_MAX)];
    *out = '-';
    return place_point(out + is_negative, digits, write_magnitude(digits, limbs, last + 1) - digits,
                       scale);
}
