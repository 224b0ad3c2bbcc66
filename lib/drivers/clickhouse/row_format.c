/* ClickHouse takes standard JSON, but needs reals spelt so that its parser reads them exactly. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text/digits.h"
#include "base/text/powers.h"
#include "base/text/real.h"
#include "base/text/text.h"
#include "drivers/clickhouse/clickhouse.h"
#include "format/standard_json.h"

/* A larger insert would be stored in several blocks, and a bad row would leave the earlier ones. */
static const size_t block_max_bytes = (size_t)128 << 20;

enum {
    FRACTION_DIGITS = 19
};

/*
 * ClickHouse reads the whole part and up to 19 digits of the fraction, and adds the two. That is
 * exact if each is, which the shortest spelling does not ensure.
 */
static void put_long_real(srl_buf *out, double real)
{
    double whole;
    double fraction = fabs(modf(real, &whole));
    srl_buf_printf(out, "%.0f.", whole);
    if (fraction == 0) {
        srl_buf_put_char(out, '0');
        return;
    }
    /*
     * Its table of powers has a wrong 1e-30, which 19 digits would meet after eleven zeros. As
     * doubles, both bounds lie just below their powers of ten.
     */
    bool is_near_flaw = fraction > 1e-12 && fraction <= 1e-11;
    char text[48];
    snprintf(text, sizeof text, "%.*e", is_near_flaw ? 17 : 18, fraction);
    const char *exponent = strrchr(text, 'e');
    for (long zeros = -strtol(exponent + 1, NULL, 10) - 1; zeros > 0; zeros--) {
        srl_buf_put_char(out, '0');
    }
    for (const char *at = text; at < exponent; at++) {
        srl_buf_put(out, at, srl_is_digit(*at)); /* This skips the locale's decimal mark. */
    }
}

/*
 * Rounds a fraction to 19 digits, and counts the zeros between those and the point. Returns false
 * for what is all but a tie, which one product cannot decide.
 */
static bool round_fraction(double fraction, uint64_t *digits, int *zeros)
{
    const srl_uint128 error = 2;
    uint64_t bits = srl_real_bits(fraction);
    int binary = (int)(bits >> 52) - 1023;
    for (*zeros = -srl_log10_of_power_of_two(binary) - 1;; --*zeros) {
        int decimal = FRACTION_DIGITS + *zeros;
        int shift = 125 - binary - srl_log2_of_power_of_ten(decimal);
        srl_uint128 one = (srl_uint128)1 << shift;
        srl_uint128 scaled =
            (srl_times_power(bits << 11 | UINT64_C(1) << 63, srl_power_of_ten(decimal)) >> 1) +
            one / 2;
        if (scaled >> shift < srl_powers_of_ten[FRACTION_DIGITS]) {
            *digits = (uint64_t)(scaled >> shift);
            return ((scaled + error) & (one - 1)) > 2 * error;
        }
    }
}

/* Writes what put_long_real() would without printf, or returns false for an unusual number. */
static bool put_usual_real(srl_buf *out, double real)
{
    if (!(fabs(real) < 0x1p63)) {
        return false;
    }
    int64_t whole = (int64_t)fabs(real);
    double fraction = fabs(real) - (double)whole;
    uint64_t digits = 0;
    int zeros = 0;
    if (fraction != 0 && (fraction <= 1e-11 || !round_fraction(fraction, &digits, &zeros))) {
        return false;
    }
    char *at = srl_buf_room(out, (size_t)3 * SRL_DIGITS_MAX);
    if (at != NULL) {
        *at = '-';
        at = srl_write_int(at + (signbit(real) != 0), whole);
        memcpy(at, ".0000000000", sizeof ".0000000000");
        srl_buf_end_at(out, srl_write_uint(at + 1 + zeros, digits));
    }
    return true;
}

static void write_real(srl_buf *out, double real)
{
    srl_real_modes host;
    srl_real_modes_reset(&host);
    volatile double in_default_modes = real;
    if (!put_usual_real(out, in_default_modes)) {
        put_long_real(out, real);
    }
    srl_real_modes_restore(&host);
}

static srload_status open_format(srl_format *format, const srload_config *config,
                                 srload_error **err)
{
    format->body_max_bytes = block_max_bytes;
    format->write_real = write_real;
    return srl_format_open(format, &srl_standard_json_format, config, err);
}

const srl_row_format srl_clickhouse_row_format = {.open = open_format};
