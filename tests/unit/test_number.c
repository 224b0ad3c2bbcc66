#include <inttypes.h>
#include <math.h>

#include "base/text/number.h"
#include "unit/unit.h"

static srl_number parsed(const char *text)
{
    srl_number number;
    require(srl_number_parse(srl_span_of(text), &number), "%.100s was refused", text);
    return number;
}

static void assert_plain(const srl_number *number, const char *expected)
{
    char text[128];
    ck_assert_str_eq(ended(text, srl_number_write(text, number)), expected);
}

START_TEST(any_spelling_gives_the_plain_digits)
{
    static const char *const cases[][2] = {
        {"0", "0"},
        {"-0.000", "0"},
        {"0e99999999999999999999", "0"},
        {"+7", "7"},
        {"007.50", "7.5"},
        {".5", "0.5"},
        {"5.", "5"},
        {"-0.00120", "-0.0012"},
        {"1200", "1200"},
        {"1.2E+3", "1200"},
        {"12e-4", "0.0012"},
        {"0.001e3", "1"},
        {"100.001", "100.001"},
        {"12345678901234567890123456789012345678.9", "12345678901234567890123456789012345678.9"},
    };
    for (int i = 0; i < COUNT(cases); i++) {
        srl_number number = parsed(cases[i][0]);
        assert_plain(&number, cases[i][1]);
    }
}
END_TEST

START_TEST(other_text_is_no_number)
{
    static const char *const texts[] = {"",    "-",     ".",     "+.",  "e5",  ".e5", "1e",
                                        "1e+", "1e1.5", "1.2.3", "--1", "+-1", " 1",  "1 ",
                                        "1,5", "1_000", "0x10",  "1f",  "nan", "inf", "١"};
    srl_number number;
    for (int i = 0; i < COUNT(texts); i++) {
        ck_assert_msg(!srl_number_parse(srl_span_of(texts[i]), &number), "%s was taken", texts[i]);
    }
    ck_assert(!srl_number_parse((srl_span)SPAN("1\0"), &number));
}
END_TEST

START_TEST(rounding_is_half_away_from_zero)
{
    static const struct {
        const char *text;
        int scale;
        const char *rounded;
    } cases[] = {
        {"1.005", 2, "1.01"},
        {"-1.005", 2, "-1.01"},
        {"1.00499999", 2, "1"},
        {"2.5", 0, "3"},
        {"0.5", 0, "1"},
        {"0.05", 0, "0"},
        {"-0.4", 0, "0"},
        {"0.005", 2, "0.01"},
        {"0.0009", 2, "0"},
        {"999.995", 2, "1000"},
        {"0.0995", 3, "0.1"},
        {"1.25", 5, "1.25"},
        {"9e-999999999999999", 2, "0"},
    };
    for (int i = 0; i < COUNT(cases); i++) {
        srl_number number = parsed(cases[i].text);
        srl_number_round(&number, cases[i].scale);
        assert_plain(&number, cases[i].rounded);
    }
}
END_TEST

START_TEST(integers_convert_only_where_they_fit)
{
    static const struct {
        const char *text;
        bool fits;
        int64_t integer;
    } cases[] = {
        {"9223372036854775807", true, INT64_MAX},
        {"-9223372036854775808", true, INT64_MIN},
        {"-0", true, 0},
        {"1.50e2", true, 150},
        {"9223372036854775808", false, 0},
        {"-9223372036854775809", false, 0},
        {"18446744073709551616", false, 0},
        {"1e999999999999", false, 0},
        {"0.5", false, 0},
    };
    for (int i = 0; i < COUNT(cases); i++) {
        srl_number number = parsed(cases[i].text);
        int64_t integer = 0;
        ck_assert_msg(srl_number_to_int(&number, &integer) == cases[i].fits, "%s", cases[i].text);
        ck_assert(!cases[i].fits || integer == cases[i].integer);
    }
}
END_TEST

static double as_double(const char *text)
{
    srl_number number = parsed(text);
    return srl_number_to_double(&number);
}

START_TEST(text_becomes_the_nearest_double)
{
    ck_assert(as_double("0.1") == 0.1);
    ck_assert(as_double("-1.5e300") == -1.5e300);
    ck_assert(signbit(as_double("-0.0")));
    ck_assert(isinf(as_double("1e999")));
    ck_assert(as_double("1e-999") == 0);
}
END_TEST

START_TEST(a_digit_far_out_breaks_a_tie)
{
    ck_assert(as_double(repeated("9007199254740993.", "0", 2000, "")) == 9007199254740992.0);
    ck_assert(as_double(repeated("9007199254740993.", "0", 2000, "1")) == 9007199254740994.0);
}
END_TEST

START_TEST(a_float_is_rounded_once)
{
    /* As a double this is exactly half way between two floats, and would then go down. */
    srl_number number = parsed("1.00000005960464477539062500001");
    ck_assert(srl_number_to_float(&number) == 0x1.000002p0F);
}
END_TEST

START_TEST(a_number_survives_where_its_double_prints_as_it)
{
    static const struct {
        const char *text;
        bool survives;
    } cases[] = {
        {"0", true},
        {"0.1", true},
        {"0.10000000000000001", true},
        {"1180591620717411303424", true},
        {"9007199254740993", false},
        {"0.10000000000000000001", false},
        {"1e-999", false},
        {"1e999", false},
    };
    for (int i = 0; i < COUNT(cases); i++) {
        srl_number number = parsed(cases[i].text);
        ck_assert_msg(srl_number_survives(&number, srl_number_to_double(&number)) ==
                          cases[i].survives,
                      "%s", cases[i].text);
    }
}
END_TEST

START_TEST(random_digits_become_the_double_and_the_float_that_the_c_library_finds)
{
    for (int i = 0; i < 200000; i++) {
        uint64_t digits = random_bits() >> i % 64;
        int exponent = i % 3 == 0 ? (int)random_below(700) - 360 : (int)random_below(100) - 60;
        if (i % 5 == 0) {
            /* These lie at and beside the ties between two floats, or two doubles. */
            uint64_t tie = (random_bits() | UINT64_C(1) << 63) >> (i % 2 == 0 ? 39 : 10) | 1;
            exponent = -(int)random_below(4);
            digits = tie * (uint64_t)pow(5, -exponent) + random_below(3) - 1;
        }
        char text[64];
        snprintf(text, sizeof text, "%" PRIu64 "e%d", digits, exponent);
        srl_number number = parsed(text);
        require(srl_number_to_double(&number) == strtod(text, NULL) &&
                    srl_number_to_float(&number) == strtof(text, NULL),
                "%s", text);
    }
}
END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_test(tests, random_digits_become_the_double_and_the_float_that_the_c_library_finds);
    tcase_add_test(tests, any_spelling_gives_the_plain_digits);
    tcase_add_test(tests, other_text_is_no_number);
    tcase_add_test(tests, rounding_is_half_away_from_zero);
    tcase_add_test(tests, integers_convert_only_where_they_fit);
    tcase_add_test(tests, text_becomes_the_nearest_double);
    tcase_add_test(tests, a_digit_far_out_breaks_a_tie);
    tcase_add_test(tests, a_float_is_rounded_once);
    tcase_add_test(tests, a_number_survives_where_its_double_prints_as_it);
}

Suite *test_suite(void)
{
    return suite_in_two_locales("number", add_tests, NULL);
}
