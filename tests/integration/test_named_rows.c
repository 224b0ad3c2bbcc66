/* srload_sink_append_named(), which matches names as the fields of a JSON row are matched. */
#include "scene.h"

#define NAMES(...) ((const char *const[]){__VA_ARGS__})
#define append_named(sink, names, ...)                                                             \
    srload_sink_append_named((sink), (names), ROW(__VA_ARGS__), ERR)

START_TEST(names_match_in_any_order_and_case_between_json_rows)
{
    srload_sink *sink = open_sink("events", NO_TIMER);

    assert_ok(append_json(sink, "{\"k\":0,\"v\":\"7\"}"));
    assert_ok(append_named(sink, NAMES("V", "k"), srload_cstr("a"), srload_int(1)));
    assert_ok(append_json(sink, "{\"k\":2,\"v\":\"8\"}"));
    assert_ok(append_named(sink, NAMES("k", "v"), srload_int(3), srload_cstr("b")));
    assert_ok(append_named(sink, NAMES("k"), srload_int(4)));

    finish(sink);
    assert_rows("SELECT * FROM events ORDER BY k",
                "[[0,\"7\"],[1,\"a\"],[2,\"8\"],[3,\"b\"],[4,null]]");
}
END_TEST

START_TEST(wrong_names_refuse_the_row)
{
    srload_sink *sink = open_sink("events", NO_TIMER);
    srload_value one = srload_int(1);

    assert_error(append_named(sink, NAMES("k", "w"), one, one), SRLOAD_ERR_ROW, "unknown_field");
    ck_assert_str_eq(srload_error_column(last_error), "w");
    assert_error(append_named(sink, NAMES("k", "K"), one, one), SRLOAD_ERR_ROW, "duplicate_field");
    assert_error(append_named(sink, NAMES("k", NULL), one, one), SRLOAD_ERR_USAGE, "bad_argument");
    assert_error(append_named(sink, NULL, one), SRLOAD_ERR_USAGE, "bad_argument");

    ck_assert_uint_eq(counter(sink, "rows_appended"), 0);
    finish(sink);
}
END_TEST

START_TEST(an_unknown_name_may_be_ignored_but_never_a_delete)
{
    srload_sink *sink = open_sink("keyed", "ignore_unknown_fields=true");
    srload_value one = srload_int(1);

    assert_ok(append_named(sink, NAMES("w", "k"), (srload_value){0}, one));
    assert_error(append_named(sink, NAMES("k", "__op"), one, one), SRLOAD_ERR_ROW, "unknown_field");

    finish(sink);
    assert_rows("SELECT * FROM keyed", "[[1,null]]");
}
END_TEST

START_TEST(op_deletes)
{
    srload_sink *sink = open_sink("keyed", "enable_upsert_delete=true");
    srload_value one = srload_int(1);
    srload_value two = srload_int(2);

    assert_ok(append_named(sink, NAMES("k"), one));
    assert_ok(append_named(sink, NAMES("k", "__op"), two, srload_int(0)));
    assert_ok(append_named(sink, NAMES("k", "__op"), one, one));
    assert_error(append_named(sink, NAMES("k", "__op"), two, two), SRLOAD_ERR_ROW, "out_of_range");
    assert_error(append_named(sink, NAMES("k", "__op", "__op"), two, one, one), SRLOAD_ERR_ROW,
                 "duplicate_field");

    finish(sink);
    assert_rows("SELECT * FROM keyed", "[[2,null]]");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("named rows");
    TCase *tests = standin_case(suite);
    tcase_add_test(tests, names_match_in_any_order_and_case_between_json_rows);
    tcase_add_test(tests, wrong_names_refuse_the_row);
    tcase_add_test(tests, an_unknown_name_may_be_ignored_but_never_a_delete);
    tcase_add_test(tests, op_deletes);
    return suite;
}
