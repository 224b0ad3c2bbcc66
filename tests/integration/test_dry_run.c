/* The option dry_run. */
#include "scene.h"

START_TEST(rows_are_checked_and_never_sent)
{
    srload_sink *sink = open_sink("events", "dry_run=true", "buffer_max_bytes=4096");

    append_keys(sink, 0, 10000);
    assert_ok(append_raw(sink, "{\"k\":1}"));
    assert_error(append_json(sink, "{\"k\":1.5}"), SRLOAD_ERR_ROW, "not_an_integer");
    assert_ok(srload_sink_mark(sink, 7, ERR));
    assert_ok(flush(sink));

    ck_assert_uint_eq(counter(sink, "rows_filtered"), 10001);
    ck_assert_uint_eq(counter(sink, "mark_settled"), 0);
    finish(sink);
    ck_assert_int_eq(count_requests("", "load"), 0);
}
END_TEST

START_TEST(it_cannot_touch_the_rows_of_another_sink)
{
    srload_sink *sink;
    const char *spool = text_of("spool_dir=%s", scratch_path("spool"));
    assert_error(try_open(&sink, "events", "dry_run=true", _i ? spool : "transactional=true"),
                 SRLOAD_ERR_USAGE, "bad_option");
    assert_message_has("dry_run");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("dry run");
    TCase *tests = standin_case(suite);
    tcase_add_test(tests, rows_are_checked_and_never_sent);
    tcase_add_loop_test(tests, it_cannot_touch_the_rows_of_another_sink, 0, 2);
    return suite;
}
