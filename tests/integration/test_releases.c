/* What the sink asks a cluster about itself, and what it does about each release's faults. */
#include "scene.h"

static srload_sink *unopened;

START_TEST(open_succeeds_while_any_be_is_reachable)
{
    set_cluster("{'redirect_to_dead_be':true}");
    set_nodes("{'be1':'down'}");

    for (int i = 0; i < 60; i++) {
        finish(open_sink("events", NO_TIMER));
    }
    ck_assert_int_gt(count_requests("fe", "probe"), 60);
}
END_TEST

static const char *const questions[] = {"schema", "sql"};

START_TEST(a_question_about_the_table_that_fails_once_is_asked_again)
{
    run_sql("CREATE TABLE t (k INT, twice BIGINT AS k * 2) DUPLICATE KEY (k)");
    script_reply(questions[_i], 503, "<html>Try later</html>", 2);

    srload_sink *sink = open_sink("t", NO_TIMER);

    ck_assert_uint_eq(srload_sink_column_count(sink), 1);
    finish(sink);
}
END_TEST

START_TEST(a_question_that_keeps_failing_is_not_taken_for_an_old_server)
{
    script_reply(questions[_i], 503, "<html>Try later</html>", -1);

    assert_error(try_open(&unopened, "events", NO_TIMER), SRLOAD_ERR_CONNECT, "bad_reply");

    assert_message_has("Try later");
}
END_TEST

static const char *const ways_to_the_schema[] = {"schema=", "schema=k INT", "schema=none"};

START_TEST(expressions_run_in_the_clusters_zone_however_the_schema_is_known)
{
    set_cluster("{'time_zone':'-03:00'}");
    run_sql("CREATE TABLE t (k INT, wall VARCHAR(32) AS from_unixtime(k)) DUPLICATE KEY (k)");
    srload_sink *sink = open_sink("t", ways_to_the_schema[_i], "columns=k");

    assert_ok(append_row(sink, srload_int(86400)));
    finish(sink);

    assert_rows("SELECT wall FROM t", "[[\"1970-01-01 21:00:00\"]]");
}
END_TEST

START_TEST(a_server_that_does_not_tell_its_zone_draws_a_warning)
{
    set_cluster("{'no_http_sql':true}");
    srload_sink *sink = open_sink("events", "columns=k", "expression.v=from_unixtime(k,'%Y')");

    assert_ok(append_row(sink, srload_int(0)));
    assert_ok(flush(sink));

    srload_event_free(await_event(sink, SRLOAD_EVENT_WARNING));
    assert_has(await_message(sink, SRLOAD_EVENT_WARNING, "no_timezone"), "option timezone");
    finish(sink);
}
END_TEST

static const char *const constant_zone_calls[] = {"expression.v=from_unixtime(0,'%H')",
                                                  "expression.v=concat(k,UNIX_TIMESTAMP(now()))"};

START_TEST(a_call_that_would_ignore_the_option_timezone_is_refused)
{
    set_cluster("{'time_zone':'UTC'}");
    srload_sink *sink;
    assert_error(try_open(&sink, "events", "columns=k", "timezone=+03:00", constant_zone_calls[_i]),
                 SRLOAD_ERR_USAGE, "bad_option");
    assert_message_has("cluster's time zone");

    finish(open_sink("events", "columns=k", constant_zone_calls[0]));
    sink =
        open_sink("events", "columns=k", "timezone=+03:00", "expression.v=from_unixtime(k+0,'%H')");
    assert_ok(append_row(sink, srload_int(0)));
    finish(sink);
    assert_rows("SELECT v FROM events", "[[\"03\"]]");
}
END_TEST

static const char *const ways_to_send_a_struct[] = {"schema=k INT, s STRUCT<`a,b` INT>",
                                                    "schema=k INT, s ANY"};

START_TEST(a_value_of_a_type_that_the_server_garbles_goes_only_when_it_is_declared)
{
    set_cluster("{'release':'3.3.15','no_v2_schema':true}");
    run_sql("CREATE TABLE t (k INT, s STRUCT<`a,b` INT>) DUPLICATE KEY (k)");
    srload_sink *sink = open_sink("t", NULL);
    assert_error(append_json(sink, "{\"k\":1,\"s\":{\"a,b\":\"x\"}}"), SRLOAD_ERR_ROW,
                 "not_representable");
    assert_message_has("option schema");
    assert_ok(append_json(sink, "{\"k\":1}"));
    finish(sink);

    sink = open_sink("t", ways_to_send_a_struct[_i]);
    assert_ok(append_json(sink, "{\"k\":2,\"s\":{\"a,b\":7}}"));
    finish(sink);
    assert_rows("SELECT s FROM t ORDER BY k", "[[null],[{\"a,b\":7}]]");
}
END_TEST

static const char *const releases[] = {"3.3.15", "3.5.0", "4.1.0"};

START_TEST(a_name_with_escapes_is_never_taken_for_another_table)
{
    set_cluster("{'release':'%s'}", releases[_i]);
    run_sql("CREATE TABLE `a+b%%21` (k INT) DUPLICATE KEY (k); "
            "CREATE TABLE `a b!` (k INT) DUPLICATE KEY (k)");
    srload_sink *sink = open_sink("a+b%21", "max_retries=0");

    assert_ok(append_row(sink, srload_int(1)));
    finish(sink);

    assert_rows("SELECT k FROM `a+b%21`", "[[1]]");
}
END_TEST

/* The option lets open do without the server, so only the sender can know of its release. */
START_TEST(with_the_option_schema_a_value_that_the_release_would_change_comes_back)
{
    set_cluster("{'release':'4.1.0'}");
    run_sql("CREATE TABLE t (k INT, doc JSON) DUPLICATE KEY (k)");
    srload_sink *sink = open_sink("t", "schema=k INT, doc JSON");

    assert_ok(append_json(sink, "{\"k\":1,\"doc\":{\"n\":0.5}}"));
    assert_ok(append_json(sink, "{\"k\":2,\"doc\":{\"n\":9007199254740993}}"));
    assert_ok(append_json(sink, "{\"k\":3,\"doc\":\"text\"}"));
    assert_error(flush(sink), SRLOAD_ERR_LOAD, "table_changed");

    assert_outcomes(sink, 2, 1, 0);
    assert_rows("SELECT k FROM t ORDER BY k", "[[1],[3]]");
    srload_sink_free(sink);
}
END_TEST

START_TEST(a_view_that_is_added_under_a_running_sink_holds_the_tables_bytes)
{
    run_sql("CREATE TABLE t (k INT, b VARBINARY(4)) DUPLICATE KEY (k)");
    srload_sink *sink = open_sink("t", NO_TIMER, "schema_refresh_ms=0");
    assert_ok(append_row(sink, srload_int(1), srload_bytes("\xFF", 1)));

    run_sql("CREATE MATERIALIZED VIEW w AS SELECT k, hex(b) AS digits FROM t");
    finish(sink);

    assert_rows("SELECT mv_digits FROM w [_SYNC_MV_]", "[[\"FF\"]]");
}
END_TEST

START_TEST(a_load_that_a_restarted_be_has_left_running_is_cancelled_and_sent_again)
{
    srload_sink *sink = open_sink("events", "load_timeout_ms=36000000");
    script("[{'at':'be_before_commit','do':'drop','keep_prepare':true}]");

    load_keys(sink, 0, 3);

    ck_assert_int_ge(count_requests("fe", "cancel"), 1);
    assert_keys("events", 3);
    finish(sink);
}
END_TEST

START_TEST(an_error_log_that_needs_a_login_still_names_the_row)
{
    set_cluster("{'enable_http_auth':true}");
    srload_sink *sink = open_sink("events", NO_TIMER);

    assert_ok(append_raw(sink, "{\"k\":\"one\"}"));

    assert_error(flush(sink), SRLOAD_ERR_LOAD, "bad_rows");
    assert_message_has("one");
    srload_sink_free(sink);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("releases");
    TCase *tests = standin_case(suite);
    tcase_add_test(tests, open_succeeds_while_any_be_is_reachable);
    tcase_add_loop_test(tests, a_question_about_the_table_that_fails_once_is_asked_again, 0,
                        COUNT(questions));
    tcase_add_loop_test(tests, a_question_that_keeps_failing_is_not_taken_for_an_old_server, 0,
                        COUNT(questions));
    tcase_add_loop_test(tests, expressions_run_in_the_clusters_zone_however_the_schema_is_known, 0,
                        COUNT(ways_to_the_schema));
    tcase_add_test(tests, a_server_that_does_not_tell_its_zone_draws_a_warning);
    tcase_add_loop_test(tests, a_name_with_escapes_is_never_taken_for_another_table, 0,
                        COUNT(releases));
    tcase_add_loop_test(tests, a_call_that_would_ignore_the_option_timezone_is_refused, 0,
                        COUNT(constant_zone_calls));
    tcase_add_loop_test(tests,
                        a_value_of_a_type_that_the_server_garbles_goes_only_when_it_is_declared, 0,
                        COUNT(ways_to_send_a_struct));
    tcase_add_test(tests, with_the_option_schema_a_value_that_the_release_would_change_comes_back);
    tcase_add_test(tests, a_view_that_is_added_under_a_running_sink_holds_the_tables_bytes);
    tcase_add_test(tests, a_load_that_a_restarted_be_has_left_running_is_cancelled_and_sent_again);
    tcase_add_test(tests, an_error_log_that_needs_a_login_still_names_the_row);
    return suite;
}
