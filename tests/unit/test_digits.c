#include <float.h>
#include <inttypes.h>
#include <locale.h>
#include <math.h>

#include "base/text/digits.h"
#include "base/text/real.h"
#include "base/text/shortest.h"
#include "unit/unit.h"

static void check_integer(uint64_t bits)
{
    char expected[SRL_DIGITS_MAX];
    char text[SRL_DIGITS_MAX];
    snprintf(expected, sizeof expected, "%" PRIu64, bits);
    require(strcmp(ended(text, srl_write_uint(text, bits)), expected) == 0, "%s for %s", text,
            expected);
    snprintf(expected, sizeof expected, "%" PRId64, (int64_t)bits);
    require(strcmp(ended(text, srl_write_int(text, (int64_t)bits)), expected) == 0, "%s for %s",
            text, expected);
}

START_TEST(integers_are_written_as_printf_writes_them)
{
    uint64_t power_of_ten = 1;
    for (int i = 0; i < 64; i++, power_of_ten *= 10) {
        for (uint64_t near = 0; near < 3; near++) {
            check_integer(power_of_ten + near - 1);
            check_integer(1 - near - power_of_ten);
            check_integer((UINT64_C(1) << i) + near - 1);
        }
    }
    for (uint64_t i = 0; i < 100000; i++) {
        check_integer(i);
        check_integer(random_bits() >> i % 64);
    }
}
END_TEST

static const struct {
    double number;
    const char *text;
} spellings[] = {
    {0.0, "0.0"},
    {-0.0, "-0.0"},
    {1, "1.0"},
    {-1.5, "-1.5"},
    {0.1, "0.1"},
    {0.1 + 0.2, "0.30000000000000004"},
    {100, "100.0"},
    {123456.789, "123456.789"},
    {0.001, "0.001"},
    {9007199254740992.0, "9007199254740992.0"},
    {1e23, "1e23"},
    {1.5e-10, "1.5e-10"},
    {DBL_MAX, "1.7976931348623157e308"},
    {-DBL_MIN, "-2.2250738585072014e-308"},
    {5e-324, "5e-324"},
    {FLT_MAX, "3.4028234663852886e38"},
    {NAN, "nan"},
    {-NAN, "nan"},
    {INFINITY, "inf"},
    {-INFINITY, "-inf"},
};

START_TEST(doubles_have_their_usual_spellings)
{
    for (int i = 0; i < COUNT(spellings); i++) {
        char text[SRL_DIGITS_MAX];
        ck_assert_str_eq(ended(text, srl_write_double(text, spellings[i].number)),
                         spellings[i].text);
    }
}
END_TEST

/* Without the sign, the point, the exponent, and zeros at either end. */
static int significant_digits(const char *text, char *digits)
{
    int count = 0;
    for (; *text != '\0' && *text != 'e'; text++) {
        if (*text > '0' || (*text == '0' && count > 0)) {
            digits[count++] = *text;
        }
    }
    while (count > 0 && digits[count - 1] == '0') {
        count--;
    }
    digits[count] = '\0';
    return count;
}

static void check_double(double number)
{
    static locale_t plain;
    plain = plain != NULL ? plain : newlocale(LC_ALL_MASK, "C", NULL);
    char text[SRL_DIGITS_MAX];
    char digits[SRL_DIGITS_MAX];
    ended(text, srl_write_double(text, number));
    require(strtod_l(text, NULL, plain) == number, "%s does not read back as %a", text, number);
    require(strpbrk(text, ".e") != NULL, "%s would be taken for an integer", text);

    int count = significant_digits(text, digits);
    char printed[64];
    char nearest[64];
    if (count > 1) {
        snprintf(printed, sizeof printed, "%.*e", count - 2, number);
        require(strtod(printed, NULL) != number, "%s is shorter than %s", printed, text);
    }

    /* Just above a power of two, the nearest spelling of a length may be one that fails. */
    snprintf(printed, sizeof printed, "%.*e", count - 1, number);
    significant_digits(printed, nearest);
    require(strtod(printed, NULL) != number || strcmp(nearest, digits) == 0, "%s is nearer than %s",
            printed, text);
}

START_TEST(doubles_around_each_power_of_two_are_shortest_and_exact)
{
    for (int power = -1074; power <= 1023; power++) {
        check_double(ldexp(1, power));
        check_double(nextafter(ldexp(1, power), INFINITY));
        check_double(nextafter(ldexp(1, power), power > -1074 ? 0 : 1));
    }
    for (int i = 1; i < 1000; i++) {
        check_double(i * 5e-324);
    }
}
END_TEST

START_TEST(random_doubles_are_shortest_and_exact)
{
    for (int i = 0; i < 20000; i++) {
        uint64_t bits = random_bits();
        double number;
        memcpy(&number, &bits, sizeof number);
        check_double(isfinite(number) ? number : 1);

        /* Random bits seldom give what people measure: few digits, near 1. */
        check_double((double)((bits >> i % 64) | 1) / pow(10, (double)random_below(24)));
        check_double((float)i / 7 + 1);
    }
}
END_TEST

START_TEST(the_shortcut_finds_the_digits_that_the_exact_method_does)
{
    for (int i = 0; i < 1000000; i++) {
        /* A significand that ends in zeros brings ties, and so does one of few decimal digits. */
        uint64_t exponent = i % 2 == 0 ? 1 + random_below(2046) : 1023 - 40 + random_below(120);
        uint64_t bits = exponent << 52 | random_bits() >> 12 >> i % 53 << i % 53;
        if (i % 7 == 0) {
            bits =
                srl_real_bits((double)(1 + random_below(9999)) * pow(10, i % 61 - 30)) + i % 3 - 1;
        }
        srl_shortest quick = srl_shortest_of(bits);
        srl_shortest exact = srl_shortest_exactly(bits);
        require(quick.leading == exact.leading && quick.last == exact.last &&
                    quick.point == exact.point,
                "the bits %" PRIx64, bits);
    }
}
END_TEST

enum {
    LIMBS = 40 /* In 1280 bits 10^324 fits, and 2^1279 / 10^293 keeps over 128. */
};

static srl_uint128 leading_bits_rounded_up(const uint32_t *limbs, bool is_inexact)
{
    srl_uint128 bits = 0;
    for (int i = LIMBS * 32 - 1; i >= 0 || bits >> 127 == 0; i--) {
        unsigned bit = i >= 0 ? limbs[i / 32] >> (i % 32) & 1 : 0;
        if (bits >> 127 == 0) {
            bits = bits << 1 | bit;
        } else {
            is_inexact |= bit != 0;
        }
    }
    return bits + is_inexact;
}

START_TEST(the_table_has_the_leading_bits_of_each_power_of_ten)
{
    uint32_t growing[LIMBS] = {1};
    for (int power = 0; power <= SRL_HIGHEST_POWER; power++) {
        require(srl_power_of_ten(power) == leading_bits_rounded_up(growing, false), "%d", power);
        uint64_t carry = 0;
        for (int i = 0; i < LIMBS; i++, carry >>= 32) {
            carry += (uint64_t)growing[i] * 10;
            growing[i] = (uint32_t)carry;
        }
    }
    uint32_t shrinking[LIMBS] = {[LIMBS - 1] = 1U << 31};
    for (int power = -1; power >= SRL_LOWEST_POWER; power--) {
        uint64_t remainder = 0;
        for (int i = LIMBS - 1; i >= 0; i--, remainder %= 10) {
            remainder = remainder << 32 | shrinking[i];
            shrinking[i] = (uint32_t)(remainder / 10);
        }
        require(srl_power_of_ten(power) == leading_bits_rounded_up(shrinking, true), "%d", power);
    }
}
END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_test(tests, the_shortcut_finds_the_digits_that_the_exact_method_does);
    tcase_add_test(tests, the_table_has_the_leading_bits_of_each_power_of_ten);
    tcase_add_test(tests, integers_are_written_as_printf_writes_them);
    tcase_add_test(tests, doubles_have_their_usual_spellings);
    tcase_add_test(tests, doubles_around_each_power_of_two_are_shortest_and_exact);
    tcase_add_test(tests, random_doubles_are_shortest_and_exact);
}

Suite *test_suite(void)
{
    return suite_in_two_locales("digits", add_tests, NULL);
}
