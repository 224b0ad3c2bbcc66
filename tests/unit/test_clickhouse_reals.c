/* ClickHouse must get a real's whole part exactly, and 19 digits of its fraction. */
#include <math.h>

#include "base/text/text.h"
#include "drivers/clickhouse/clickhouse.h"
#include "unit/table.h"

static void compare_with_printf(double real)
{
    double whole;
    double fraction = fabs(modf(real, &whole));
    char expected[512];
    int size = snprintf(expected, sizeof expected, "{\"v\":%.0f", whole);
    char digits[128];
    snprintf(digits, sizeof digits, "%.18e", fraction);
    int decimals = fraction != 0 ? 18 - (int)strtol(strchr(digits, 'e') + 1, NULL, 10) : 1;
    snprintf(digits, sizeof digits, "%.*f", decimals, fraction);
    snprintf(expected + size, sizeof expected - (size_t)size, "%s}", digits + 1);

    srload_value value = srload_double(real);
    require(encode(&value) == SRLOAD_OK && srl_span_equals(encoded(), srl_span_of(expected)),
            "%.*s is not %s", (int)encoded().size, encoded().data, expected);
}

START_TEST(a_real_has_the_digits_that_printf_gives)
{
    table.row_format = &srl_clickhouse_row_format;
    open_column("DOUBLE", "");
    compare_with_printf(-0.0);
    for (int exponent = -10; exponent <= 20; exponent++) {
        compare_with_printf(pow(10, exponent));
        compare_with_printf(-nextafter(pow(10, exponent), 0));
    }
    for (int i = 0; i < 50000; i++) {
        /* Few bits bring ties, and none of these fractions is below 10^-11. */
        double real = ldexp((double)(random_bits() >> i % 64), 4 - (int)random_below(41));
        compare_with_printf(i % 2 == 0 ? real : -real);
        compare_with_printf((double)random_below(10000000) / pow(10, i % 11));
    }
}
END_TEST

/* The doubles nearest to 1e-11 and 1e-12 lie just below them, and so have one more zero. */
START_TEST(no_fraction_has_the_thirty_places_that_clickhouse_misreads)
{
    static const struct {
        double real;
        const char *row;
    } edges[] = {{1e-11, "{\"v\":0.00000000000999999999999999939}"},
                 {1e-12, "{\"v\":0.0000000000009999999999999999799}"}};
    table.row_format = &srl_clickhouse_row_format;
    open_column("DOUBLE", "");
    for (int i = 0; i < COUNT(edges); i++) {
        srload_value value = srload_double(edges[i].real);
        assert_encoding(encode(&value), edges[i].row);
    }
    compare_with_printf(nextafter(1e-11, 1));
}
END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_test(tests, no_fraction_has_the_thirty_places_that_clickhouse_misreads);
    tcase_add_test(tests, a_real_has_the_digits_that_printf_gives);
}

Suite *test_suite(void)
{
    return suite_of("clickhouse_reals", add_tests, close_table);
}
