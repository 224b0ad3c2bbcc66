#include "support/sinks.h"

static const char *const formats[] = {"format=json", "format=csv"};

START_TEST(a_row_goes_all_the_way)
{
    srload_sink *sink = open_sink("events", formats[_i]);

    assert_ok(append_row(sink, srload_int(1), srload_cstr("one")));
    assert_ok(append_json(sink, "{\"K\":2}"));
    assert_ok(flush(sink));

    assert_rows("SELECT k, v FROM events ORDER BY k", "[[1,\"one\"],[2,null]]");
    ck_assert_uint_eq(counter(sink, "loads"), 1);
    finish(sink);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("first row");
    TCase *tests = tcase_create("first row");
    tcase_add_checked_fixture(tests, reset_standin, NULL);
    tcase_add_loop_test(tests, a_row_goes_all_the_way, 0, COUNT(formats));
    suite_add_tcase(suite, tests);
    return suite;
}
