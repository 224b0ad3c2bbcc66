#include <float.h>
#include <math.h>

#include "schema/schema.h"
#include "unit/unit.h"
#include "value/check.h"

/* The value as it would be stored, or '!' and the cause of its refusal. */
typedef struct example {
    const char *type;
    srload_value value;
    const char *expected;
} example;

static srl_rules rules;
static srl_cell cell;

static srload_status check(const example *given)
{
    srl_type type = {0};
    assert_ok(srl_type_parse(given->type, &type, ERR));
    srload_status status = srl_check_for(&type)(&type, &given->value, &rules, &cell, ERR);
    srl_type_free(&type);
    return status;
}

static void check_all(const example *examples, int count)
{
    for (int i = 0; i < count; i++) {
        char actual[128];
        srload_status status = check(&examples[i]);
        srl_span text = status == SRLOAD_OK ? srl_cell_spell(&cell)
                                            : srl_span_of(srload_error_cause(last_error));
        snprintf(actual, sizeof actual, "%s%.*s", status == SRLOAD_ERR_ROW ? "!" : "",
                 (int)text.size, text.data);
        ck_assert_msg(strcmp(actual, examples[i].expected) == 0,
                      "example %d, of %s, gave %s, not %s", i, examples[i].type, actual,
                      examples[i].expected);
    }
}

START_TEST(a_boolean_is_one_or_zero)
{
    static const example examples[] = {
        {"BOOLEAN", BOOL(7), "1"},
        {"BOOLEAN", INT(0), "0"},
        {"BOOLEAN", TEXT("TRUE"), "1"},
        {"BOOLEAN", TEXT("false"), "0"},
        {"BOOLEAN", TEXT("1"), "1"},
        {"BOOLEAN", INT(7), "!out_of_range"},
        {"BOOLEAN", INT(-1), "!out_of_range"},
        {"BOOLEAN", DOUBLE(0.5), "!not_an_integer"},
        {"BOOLEAN", TEXT(""), "!invalid_number"},
        {"BOOLEAN", DATE(1), "!wrong_type"},
    };
    check_all(examples, COUNT(examples));
}
END_TEST

START_TEST(an_integer_is_whole_and_in_range)
{
    static const example examples[] = {
        {"TINYINT", INT(127), "127"},
        {"TINYINT", INT(-128), "-128"},
        {"TINYINT", INT(128), "!out_of_range"},
        {"TINYINT", INT(-129), "!out_of_range"},
        {"SMALLINT", INT(-32768), "-32768"},
        {"SMALLINT", UINT(32768), "!out_of_range"},
        {"INT", INT(2147483647), "2147483647"},
        {"INT", INT(2147483648), "!out_of_range"},
        {"BIGINT", INT(INT64_MIN), "-9223372036854775808"},
        {"BIGINT", UINT(INT64_MAX), "9223372036854775807"},
        {"BIGINT", UINT(UINT64_MAX), "!out_of_range"},
        {"BIGINT", DECIMAL("9223372036854775808"), "!out_of_range"},
        {"BIGINT", DOUBLE(0x1p62), "4611686018427387904"},
        {"BIGINT", DOUBLE(0x1p63), "!out_of_range"},
        {"BIGINT", DOUBLE(-0x1p63), "-9223372036854775808"},
        {"BIGINT", DOUBLE(-DBL_MAX), "!out_of_range"},
        {"INT", DOUBLE(3.0), "3"},
        {"INT", DOUBLE(-0.0), "0"},
        {"INT", DOUBLE(3.5), "!not_an_integer"},
        {"INT", DOUBLE(NAN), "!out_of_range"},
        {"INT", BOOL(1), "1"},
        {"INT", TEXT("+012"), "12"},
        {"INT", TEXT("-12"), "-12"},
        {"INT", DECIMAL("1.50e2"), "150"},
        {"INT", TEXT("1.9"), "!not_an_integer"},
        {"INT", TEXT(""), "!invalid_number"},
        {"INT", TEXT("-"), "!invalid_number"},
        {"INT", TEXT("1\r"), "!invalid_number"},
        {"INT", TEXT("1,000"), "!invalid_number"},
        {"INT", BYTES("1"), "!wrong_type"},
        {"INT", INSTANT(1), "!wrong_type"},
        {"LARGEINT", UINT(UINT64_MAX), "18446744073709551615"},
        {"LARGEINT", DOUBLE(0x1p70), "1180591620717411303424"},
        {"LARGEINT", DECIMAL("-170141183460469231731687303715884105727"),
         "-170141183460469231731687303715884105727"},
        {"LARGEINT", DECIMAL("-170141183460469231731687303715884105728"), "!out_of_range"},
        {"LARGEINT", DECIMAL("1.7e38"), "170000000000000000000000000000000000000"},
        {"LARGEINT", DECIMAL("2e38"), "!out_of_range"},
        {"LARGEINT", DECIMAL("1e39"), "!out_of_range"},
        {"LARGEINT", DECIMAL("0.1"), "!not_an_integer"},
    };
    check_all(examples, COUNT(examples));
}
END_TEST

START_TEST(a_real_is_the_nearest_that_the_type_holds)
{
    static const example examples[] = {
        {"DOUBLE", DOUBLE(-0.0), "-0.0"},
        {"DOUBLE", DOUBLE(NAN), "nan"},
        {"DOUBLE", INT(3), "3.0"},
        {"DOUBLE", TEXT("0.1"), "0.1"},
        {"DOUBLE", TEXT("-Infinity"), "-inf"},
        {"DOUBLE", TEXT("NaN"), "nan"},
        {"DOUBLE", DECIMAL("-0"), "-0.0"},
        {"DOUBLE", INT(9007199254740992), "9007199254740992.0"},
        {"DOUBLE", INT(9007199254740993), "!too_precise"},
        {"DOUBLE", TEXT("1e999"), "!out_of_range"},
        {"DOUBLE", TEXT("1e-999"), "!out_of_range"},
        {"DOUBLE", TEXT("0,1"), "!invalid_number"},
        {"FLOAT", DOUBLE(0.1), "0.10000000149011612"},
        {"FLOAT", DOUBLE(3.4028235e38), "3.4028234663852886e38"},
        {"FLOAT", TEXT("3.4028235e38"), "3.4028234663852886e38"},
        {"FLOAT", DOUBLE(3.5e38), "!out_of_range"},
        {"FLOAT", DOUBLE(INFINITY), "inf"},
        {"FLOAT", INT(16777216), "16777216.0"},
        {"FLOAT", INT(16777217), "!too_precise"},
        {"FLOAT", JSON("1"), "!wrong_type"},
    };
    check_all(examples, COUNT(examples));
}
END_TEST

#define NINES "99999999999999999999999999999999999999"

START_TEST(a_decimal_keeps_every_digit)
{
    static const example examples[] = {
        {"DECIMAL(5,2)", DECIMAL("-999.99"), "-999.99"},
        {"DECIMAL(5,2)", DECIMAL("1.2000"), "1.2"},
        {"DECIMAL(5,2)", TEXT("5e-2"), "0.05"},
        {"DECIMAL(5,2)", DECIMAL("-0.00"), "0"},
        {"DECIMAL(5,2)", INT(999), "999"},
        {"DECIMAL(5,2)", INT(1000), "!out_of_range"},
        {"DECIMAL(5,2)", DECIMAL("1.005"), "!too_precise"},
        {"DECIMAL(5,2)", DOUBLE(19.99), "19.99"},
        {"DECIMAL(5,2)", DOUBLE(0.1 + 0.2), "!too_precise"},
        {"DECIMAL(5,2)", DOUBLE(INFINITY), "!out_of_range"},
        {"DECIMAL(5,2)", DECIMAL("1e99999999999"), "!out_of_range"},
        {"DECIMAL(5,2)", DECIMAL("$1"), "!invalid_number"},
        {"DECIMAL(2,2)", INT(0), "0"},
        {"DECIMAL(2,2)", INT(1), "!out_of_range"},
        {"DECIMAL(76,76)", DECIMAL("-." NINES NINES), "-0." NINES NINES},
    };
    check_all(examples, COUNT(examples));
}
END_TEST

START_TEST(text_is_utf8_and_counted_in_bytes)
{
    static const example examples[] = {
        {"VARCHAR(4)", TEXT("éé"), "éé"},
        {"VARCHAR(3)", TEXT("éé"), "!too_long"},
        {"VARCHAR(4)", TEXT(""), ""},
        {"VARCHAR(4)", SCALAR(TEXT, ptr, NULL), ""},
        {"VARCHAR(4)", BYTES("ok"), "ok"},
        {"VARCHAR(4)", BYTES("\xFF"), "!invalid_utf8"},
        {"VARCHAR(4)", TEXT("a\xC3"), "!invalid_utf8"},
        {"CHAR(4)", TEXT("a "), "a "},
        {"CHAR(4)", TEXT("a\0"), "!not_representable"},
        {"STRING", INT(-5), "-5"},
        {"STRING", DOUBLE(1.5), "1.5"},
        {"STRING", DECIMAL("1.50"), "1.50"},
        {"STRING", DATE(0), "1970-01-01"},
        {"CHAR(2)", INT(100), "!too_long"},
        {"VARBINARY(2)", BYTES("\xFF\xFE"), "\xFF\xFE"},
        {"VARBINARY(2)", BYTES("abc"), "!too_long"},
        {"VARBINARY(2)", INT(1), "!wrong_type"},
    };
    check_all(examples, COUNT(examples));
}
END_TEST

START_TEST(a_time_loses_nothing_and_no_zone_is_guessed)
{
    static const example examples[] = {
        {"DATE", DATE(19782), "2024-02-29"},
        {"DATE", DATE(-719528), "0000-01-01"},
        {"DATE", DATE(-719529), "!out_of_range"},
        {"DATE", DATE(2932897), "!out_of_range"},
        {"DATE", DATE(INT64_MAX), "!out_of_range"},
        {"DATE", TEXT("0000-02-29"), "!out_of_range"},
        {"DATE", TEXT("2023-02-29"), "!invalid_date"},
        {"DATE", TEXT("2024-01-02 00:00:00"), "2024-01-02"},
        {"DATE", DATETIME(1), "!too_precise"},
        {"DATE", INT(20240102), "!wrong_type"},
        {"DATETIME", DATE(-1), "1969-12-31 00:00:00"},
        {"DATETIME", DATETIME(INT64_MIN), "!out_of_range"},
        {"DATETIME", DATETIME(INT64_MAX), "!out_of_range"},
        {"DATETIME", TEXT("2024-01-02T03:04:05.123456000"), "2024-01-02 03:04:05.123456"},
        {"DATETIME", TEXT("2024-01-02 03:04:05.1234567"), "!too_precise"},
        {"DATETIME", INSTANT(0), "!no_timezone"},
        {"DATETIME", TEXT("2024-01-02T03:04:05Z"), "!no_timezone"},
    };
    check_all(examples, COUNT(examples));
}
END_TEST

START_TEST(an_instant_becomes_its_wall_clock_in_the_zone)
{
    static const example examples[] = {
        {"DATETIME", INSTANT(1711846799999999), "2024-03-31 01:59:59.999999"},
        {"DATETIME", INSTANT(1711846800000000), "2024-03-31 03:00:00"},
        {"DATETIME", TEXT("2024-01-02 03:04:05+08:00"), "2024-01-01 20:04:05"},
        {"DATETIME", TEXT("2024-03-31 02:30:00"), "2024-03-31 02:30:00"},
        {"DATETIME", DATETIME(0), "1970-01-01 00:00:00"},
        {"DATETIME", TEXT("9999-12-31T23:30:00Z"), "!out_of_range"},
        {"DATETIME", INSTANT(INT64_MAX), "!out_of_range"},
        {"DATETIME", INSTANT(INT64_MIN), "!out_of_range"},
        {"DATE", TEXT("2024-01-01T23:00:00Z"), "2024-01-02"},
        {"DATE", INSTANT(0), "!too_precise"},
    };
    srl_zone zone = {0};
    assert_ok(srl_zone_open("Europe/Berlin", &zone, ERR));
    rules.zone = &zone;
    check_all(examples, COUNT(examples));
    rules.zone = NULL;
    srl_zone_free(&zone);
}
END_TEST

START_TEST(rounding_takes_off_surplus_fractions_and_no_more)
{
    static const example examples[] = {
        {"DECIMAL(5,2)", DECIMAL("-1.005"), "-1.01"},
        {"DECIMAL(5,2)", DOUBLE(1.005), "1.01"},
        {"DECIMAL(5,2)", DECIMAL("-0.001"), "0"},
        {"DECIMAL(5,2)", DECIMAL("999.995"), "!out_of_range"},
        {"DOUBLE", INT(9007199254740993), "9007199254740992.0"},
        {"DATETIME", TEXT("2023-12-31 23:59:59.9999995"), "2024-01-01 00:00:00"},
        {"DATETIME", TEXT("9999-12-31 23:59:59.9999995"), "!out_of_range"},
        {"INT", DOUBLE(1.5), "!not_an_integer"},
        {"DATE", DATETIME(1), "!too_precise"},
    };
    rules.rounding = true;
    check_all(examples, COUNT(examples));
    rules.rounding = false;
}
END_TEST

START_TEST(json_is_valid_and_an_unknown_type_takes_what_needs_none)
{
    static const example examples[] = {
        {"JSON", JSON(" [1] "), "[1]"},
        {"JSON", TEXT("{}"), "{}"},
        {"JSON", TEXT("word"), "!invalid_json"},
        {"JSON", JSON(""), "!invalid_json"},
        {"JSON", BOOL(1), "true"},
        {"JSON", DOUBLE(0.5), "0.5"},
        {"JSON", DOUBLE(NAN), "!invalid_json"},
        {"JSON", DATE(0), "!wrong_type"},
        {"ANY", UINT(UINT64_MAX), "18446744073709551615"},
        {"ANY", DATETIME(0), "1970-01-01 00:00:00"},
        {"ANY", TEXT("\xFF"), "!invalid_utf8"},
        {"ANY", DOUBLE(NAN), "!not_representable"},
        {"VARCHAR(9)", DOUBLE(NAN), "!not_representable"},
        {"CHAR(9)", DOUBLE(-INFINITY), "!not_representable"},
        {"ANY", BYTES("a"), "!wrong_type"},
        {"ANY", DECIMAL("1\""), "!invalid_number"},
    };
    check_all(examples, COUNT(examples));
}
END_TEST

START_TEST(a_value_of_no_kind_suits_no_type)
{
    static const char *const types[] = {"BOOLEAN", "INT",       "LARGEINT", "DOUBLE", "DECIMAL",
                                        "STRING",  "VARBINARY", "DATE",     "JSON",   "ANY"};
    static const uint32_t kinds[] = {0, 14, UINT32_MAX};
    for (int i = 0; i < COUNT(types) * COUNT(kinds); i++) {
        example given = {
            types[i / COUNT(kinds)], {.kind = kinds[i % COUNT(kinds)]}, "!invalid_value"};
        check_all(&given, 1);
    }
}
END_TEST

static const example messages[] = {
    {"TINYINT", INT(300), "300 is out of the range of TINYINT"},
    {"INT", DOUBLE(1.5), "1.5 has a fraction"},
    {"DECIMAL(5,2)", DOUBLE(1.005), "rounding=true"},
    {"VARCHAR(3)", TEXT("éé"), "4 bytes do not fit VARCHAR(3)"},
    {"STRING", TEXT("ab\xFF"), "byte 2"},
    {"DATETIME", INSTANT(0), "timezone"},
    {"DATE", TEXT("2.1.2024\n"), "\"2.1.2024\\x0A\""},
    {"BOOLEAN", TEXT("yes"), "true"},
};

START_TEST(a_refusal_says_what_is_wrong)
{
    assert_status(check(&messages[_i]), SRLOAD_ERR_ROW);
    assert_message_has(messages[_i].expected);
}
END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_boolean_is_one_or_zero);
    tcase_add_test(tests, an_integer_is_whole_and_in_range);
    tcase_add_test(tests, a_real_is_the_nearest_that_the_type_holds);
    tcase_add_test(tests, a_decimal_keeps_every_digit);
    tcase_add_test(tests, text_is_utf8_and_counted_in_bytes);
    tcase_add_test(tests, a_time_loses_nothing_and_no_zone_is_guessed);
    tcase_add_test(tests, an_instant_becomes_its_wall_clock_in_the_zone);
    tcase_add_test(tests, rounding_takes_off_surplus_fractions_and_no_more);
    tcase_add_test(tests, json_is_valid_and_an_unknown_type_takes_what_needs_none);
    tcase_add_test(tests, a_value_of_no_kind_suits_no_type);
    add_for_each(tests, a_refusal_says_what_is_wrong, messages);
}

Suite *test_suite(void)
{
    return suite_in_two_locales("check", add_tests, NULL);
}
