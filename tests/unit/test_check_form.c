#include "unit/unit.h"
#include "value/check.h"

/* The text as it would be sent, or NULL if it is refused. */
typedef struct example {
    const char *given, *expected;
} example;

static srl_rules rules;

/* What passes must pass again unchanged, since a stored row may be checked once more. */
static void check_all(srl_limits limits, const example *examples)
{
    const srl_type type = {.kind = SRL_VARCHAR, .limits = limits};
    for (const example *each = examples; each->given != NULL; each++) {
        srload_value value = srload_cstr(each->given);
        srl_cell cells[2];
        for (srl_cell *cell = cells; cell < cells + (each->expected != NULL ? 2 : 1); cell++) {
            srload_status status = srl_check_for(&type)(&type, &value, &rules, cell, NULL);
            ck_assert_msg(status == (each->expected != NULL ? SRLOAD_OK : SRLOAD_ERR_ROW),
                          "\"%s\" gave the status %d", each->given, status);
            ck_assert_msg(each->expected == NULL ||
                              (cell->text.size == strlen(each->expected) &&
                               memcmp(cell->text.data, each->expected, cell->text.size) == 0),
                          "\"%s\" became %.*s", each->given, (int)cell->text.size, cell->text.data);
            value = srload_text(cell->text.data, cell->text.size);
        }
    }
}

#define LIMITS(...) ((srl_limits){__VA_ARGS__})
#define CHECK(limits, ...) check_all(limits, (const example[]){__VA_ARGS__, {0}})

START_TEST(members_match_exactly)
{
    char members[] = "5\x1F"
                     "a b\x1F"
                     "c\x1F";
    CHECK(LIMITS(.form = SRL_TEXT_ENUM, .members = members), {"5", "5"}, {"a b", "a b"},
          {"1", NULL}, {"C", NULL}, {"c ", NULL}, {"", NULL},
          {"a b\x1F"
           "c",
           NULL});
    CHECK(LIMITS(.form = SRL_TEXT_SET, .members = members), {"", ""}, {"c,5", "c,5"}, {"c,", NULL},
          {"3", NULL}, {"5, c", NULL});
    CHECK(LIMITS(.form = SRL_TEXT_ORDERED_SET, .members = members), {"5,c", "5,c"}, {"c,5", NULL},
          {"c,c", NULL});
}
END_TEST

START_TEST(a_clock_keeps_its_fraction_and_its_offset)
{
    CHECK(LIMITS(.form = SRL_TEXT_TIME, .tick_micros = 1000), {"3:04", "03:04:00"},
          {"24:00:00", "24:00:00"}, {"01:02:03.5", "01:02:03.500000"}, {"01:02:03.0005", NULL},
          {"24:00:01", NULL}, {"23:59:60", NULL}, {"12:00Z", NULL}, {"-01:00", NULL},
          {"1230", NULL}, {"12:", NULL}, {":30", NULL}, {"", NULL});
    CHECK(LIMITS(.form = SRL_TEXT_TIME_WITH_OFFSET), {"12:00Z", "12:00:00+00:00"},
          {"12:00:01-0330", "12:00:01-03:30"}, {"12:00", NULL}, {"12:00:00.0000001Z", NULL});
    CHECK(LIMITS(.form = SRL_TEXT_DURATION), {"-838:59:59", "-838:59:59"},
          {"-0:00:00.5", "-00:00:00.500000"}, {"839:00", NULL}, {"99999999999999999999:00", NULL});
    rules.rounding = true;
    CHECK(LIMITS(.form = SRL_TEXT_DURATION, .tick_micros = 1000000), {"-0:00:59.5", "-00:01:00"},
          {"0:00:00.4", "00:00:00"}, {"838:59:59.5", NULL});
    rules.rounding = false;
}
END_TEST

START_TEST(an_interval_becomes_iso_8601)
{
    CHECK(LIMITS(.form = SRL_TEXT_INTERVAL), {"P1Y2M1W3DT4H5M6.7S", "P14M10DT4H5M06.700000S"},
          {"-1 days +02:00:00", "P0M-1DT2H0M00S"}, {"2 days, 0:00:01", "P0M2DT0H0M01S"},
          {"@ 1 mon 1.5 hours ago", "P-1M0DT-1H-30M00S"}, {"-PT0.5S", "P0M0DT0H0M-00.500000S"},
          {"1h30m", "P0M0DT1H30M00S"}, {"1500 ms", "P0M0DT0H0M01.500000S"}, {"3600", NULL},
          {"1.5 months", NULL}, {"0.0000001 s", NULL}, {"01:30", NULL}, {"P", NULL}, {"PT", NULL},
          {"P1H", NULL}, {"", NULL}, {"9999999999999 hours", NULL});
    CHECK(LIMITS(.form = SRL_TEXT_INTERVAL, .form_size = SRL_FIELD_MINUTE),
          {"120 s", "P0M0DT0H2M00S"}, {"61 s", NULL});
    CHECK(LIMITS(.form = SRL_TEXT_INTERVAL, .form_size = SRL_FIELD_YEAR),
          {"12 mons", "P12M0DT0H0M00S"}, {"13 mons", NULL}, {"1 day", NULL});
}
END_TEST

START_TEST(numbers_keep_their_digits)
{
    CHECK(LIMITS(.form = SRL_TEXT_YEAR), {"0", "0000"}, {"2155", "2155"}, {"99", NULL},
          {"2024.5", NULL});
    CHECK(LIMITS(.form = SRL_TEXT_NUMBER), {"1.50", "1.50"}, {"NaN", "NaN"}, {"1,5", NULL},
          {"", NULL});
    CHECK(LIMITS(.form = SRL_TEXT_SHORT_NUMBER), {"9.223372036854775807e18", "9223372036854775807"},
          {"0.10", "0.1"}, {"9223372036854775808", NULL}, {"0.1234567890123456", NULL},
          {"1e400", NULL});
    CHECK(LIMITS(.form = SRL_TEXT_TEXT_OR_NUMBER), {"a7", "a7"}, {"7", "7"}, {"007", NULL},
          {" 7", NULL}, {"1e3", NULL}, {"1.50", NULL});
    CHECK(LIMITS(.form = SRL_TEXT_MONEY, .form_size = 2), {"1e2", "100"}, {"1.005", NULL},
          {"-$1,234.50", "-$1,234.50"}, {"$1.005", NULL}, {"1,50", NULL}, {"$1.0,000", NULL},
          {"$", NULL});
}
END_TEST

START_TEST(other_text_is_refused_where_a_server_would_guess)
{
    CHECK(LIMITS(.form = SRL_TEXT_BITS, .form_size = 2), {"01", "01"}, {"1", NULL}, {"x1", NULL});
    CHECK(LIMITS(.form = SRL_TEXT_INET), {"10.0.0.0/8", "10.0.0.0/8"}, {"::1", "::1"},
          {"10.1", NULL}, {"010.0.0.1", NULL});
    CHECK(LIMITS(.form = SRL_TEXT_LEXEMES), {"'a:99999':1A,2 99999", "'a:99999':1A,2 99999"},
          {"a:1,16384", NULL});
    CHECK(LIMITS(.form = SRL_TEXT_TIME_RANGE), {"[2024-01-01,)", "[2024-01-01,)"},
          {"[2024-01-01 12:00,)", NULL}, {"[01/02/2024,)", NULL});
    CHECK(LIMITS(.form = SRL_TEXT_TIME_RANGE, .is_instant = true), {"empty", "empty"},
          {"(,\"2024-01-01 12:00+01\"]", "(,\"2024-01-01 12:00+01\"]"},
          {"[2024-01-01 12:00,)", NULL});
}
END_TEST
static void add_tests(TCase *tests)
{
    tcase_add_test(tests, members_match_exactly);
    tcase_add_test(tests, a_clock_keeps_its_fraction_and_its_offset);
    tcase_add_test(tests, an_interval_becomes_iso_8601);
    tcase_add_test(tests, numbers_keep_their_digits);
    tcase_add_test(tests, other_text_is_refused_where_a_server_would_guess);
}

Suite *test_suite(void)
{
    return suite_in_two_locales("check_form", add_tests, NULL);
}
