/* Which errors are retried, how often and how soon, and what a committed load counts as. */
#include <stdlib.h>

#include "scene.h"

static int count_attempts(void)
{
    return count_requests("fe", "load");
}

static const struct {
    const char *point;
    const char *message;
    const char *cause;
} passing_errors[] = {
    {"fe_load", "class com.starrocks.common.DdlException: No backend alive.", "unavailable"},
    {"be_header", "Service is shutting down, please retry later!", "unavailable"},
    {"be_header", "current running txns on db 1 is 100, larger than limit 100", "overloaded"},
    {"be_header", "unknown table", "unknown_table"},
    {"be_header", "Database[d] data size exceeds quota[1 GB]", "quota"},
    {"be_before_commit", "Memory limit exceeded", "overloaded"},
    {"be_before_commit", "timeout by txn manager", "aborted"},
};

START_TEST(an_error_that_can_pass_is_retried_until_it_does)
{
    srload_sink *sink = open_sink("events", "retry_backoff_ms=0");
    script_failure(passing_errors[_i].point, passing_errors[_i].message, 8);
    append_keys(sink, 0, 3);

    assert_ok(flush(sink));

    assert_has(await_message(sink, SRLOAD_EVENT_RETRY, passing_errors[_i].cause),
               passing_errors[_i].message);
    ck_assert_uint_eq(counter(sink, "retries"), 8);
    finish(sink);
    assert_keys("events", 3);
}
END_TEST

static const struct {
    const char *fault;
    const char *cause;
    const char *cure;
} lasting_errors[] = {
    {"'at':'fe_load','do':'fail','message':'There is no 100-continue header'", "bad_request",
     "proxy"},
    {"'at':'fe_load','do':'reply','status':400,'body':'<html>'", "bad_request", "header"},
    {"'at':'be_header','do':'fail','message':'Invalid timezone format'", "bad_request", "timezone"},
};

START_TEST(a_malformed_request_is_never_retried)
{
    srload_sink *sink = open_sink("events", NO_TIMER);
    script("[{%s}]", lasting_errors[_i].fault);
    append_keys(sink, 0, 3);

    assert_error(flush(sink), SRLOAD_ERR_LOAD, lasting_errors[_i].cause);

    assert_message_has(lasting_errors[_i].cure);
    ck_assert_int_eq(count_attempts(), 1);
    assert_keys("events", 0);
    srload_sink_free(sink);
}
END_TEST

START_TEST(bad_data_fails_at_once_with_the_reason_from_the_error_log)
{
    srload_sink *sink = open_sink("events", NO_TIMER);
    assert_ok(append_raw(sink, "{\"k\":null,\"v\":\"culprit\"}"));

    assert_error(flush(sink), SRLOAD_ERR_LOAD, "bad_rows");

    assert_message_has("culprit");
    ck_assert_int_eq(count_attempts(), 1);
    ck_assert_str_eq(header_at(requests_to("be", "error_log"), 0, "authorization"),
                     "Basic cm9vdDo=");
    srload_sink_free(sink);
}
END_TEST

START_TEST(an_error_log_that_cannot_be_read_hides_no_failure)
{
    srload_sink *sink = open_sink("events", NO_TIMER);
    script("[{'at':'error_log','do':'drop','times':-1}]");
    assert_ok(append_raw(sink, "{\"k\":null}"));

    assert_error(flush(sink), SRLOAD_ERR_LOAD, "bad_rows");

    assert_message_has("too many filtered rows");
    assert_message_has("_load_error_log");
    srload_sink_free(sink);
}
END_TEST

static const int retry_limits[] = {0, 3};

START_TEST(max_retries_bounds_each_batch_by_itself)
{
    int limit = retry_limits[_i];
    srload_sink *sink = open_sink("keyed", text_of("max_retries=%d", limit), "batch_max_rows=1");
    script_failure("be_header", "Service is shutting down", limit + 1 + limit);

    append_keys(sink, 9, 1);
    append_keys(sink, 0, 1);

    assert_error(flush(sink), SRLOAD_ERR_LOAD, "retries_exhausted");
    assert_message_has("shutting down");
    ck_assert_int_eq(count_attempts(), 2 * (limit + 1));
    assert_outcomes(sink, 1, 1, 0);
    assert_keys("keyed", 1);
    srload_sink_free(sink);
}
END_TEST

static const char *const unlisted_errors[] = {
    "'at':'fe_load','do':'reply','status':404",
    "'at':'be_header','do':'fail','message':'the moon is wrong'",
    "'at':'be_before_commit','do':'fail','message':'the moon is wrong'",
};

START_TEST(an_error_that_nobody_has_listed_is_waited_out)
{
    srload_sink *sink = open_sink("events", "retry_backoff_ms=0");
    script("[{%s,'times':20}]", unlisted_errors[_i]);
    append_keys(sink, 0, 3);

    assert_ok(flush(sink));

    assert_keys("events", 3);
    finish(sink);
}
END_TEST

START_TEST(an_error_that_nobody_has_listed_fails_its_rows_in_the_end)
{
    srload_sink *sink = open_sink("events", "unknown_error_retry_ms=200");
    script("[{%s,'times':-1}]", unlisted_errors[_i]);
    append_keys(sink, 0, 3);

    assert_error(flush(sink), SRLOAD_ERR_LOAD, "retries_exhausted");

    ck_assert_int_ge(count_attempts(), 2);
    assert_outcomes(sink, 0, 3, 0);
    srload_sink_free(sink);
}
END_TEST

static int announced_wait_ms(srload_sink *sink, const char *cause)
{
    const char *message = await_message(sink, SRLOAD_EVENT_RETRY, cause);
    assert_has(message, " in ");
    return (int)strtol(strstr(message, " in ") + strlen(" in "), NULL, 10);
}

START_TEST(waits_grow_by_the_multiplier_up_to_the_cap)
{
    static const int full_waits_ms[] = {10, 30, 90, 100};
    srload_sink *sink = open_sink("events", "retry_backoff_ms=10", "retry_backoff_multiplier=3",
                                  "max_retry_backoff_ms=100");
    script_failure("be_header", "Service is shutting down", COUNT(full_waits_ms));
    load_keys(sink, 0, 1);

    const json_t *loads = requests_to("be", "load");
    for (int i = 0; i < COUNT(full_waits_ms); i++) {
        int wait_ms = announced_wait_ms(sink, "unavailable");
        ck_assert_int_le(wait_ms, full_waits_ms[i]);
        ck_assert_int_ge(wait_ms, full_waits_ms[i] * 4 / 5);

        /* Each of the two clocks is rounded down. */
        ck_assert_int_ge(number_at(loads, i + 1, "at_ms") - number_at(loads, i, "at_ms"),
                         wait_ms - 2);
    }
    finish(sink);
}
END_TEST

static const char *const version_wordings[] = {"{}", "{'lower_case_versions_message':false}"};

START_TEST(too_many_versions_is_waited_out_with_longer_pauses)
{
    set_cluster("%s", version_wordings[_i]);
    set_cluster("{'version_limit':2,'compaction_per_second':0}");
    srload_sink *sink = open_sink("keyed", "batch_max_rows=1", "retry_backoff_ms=10");
    append_keys(sink, 0, 4);

    ck_assert_int_ge(announced_wait_ms(sink, "too_many_versions"), 32);
    assert_status(srload_sink_flush(sink, 0, ERR), SRLOAD_ERR_TIMEOUT);

    set_cluster("{'version_limit':1000}");
    finish(sink);
    assert_keys("keyed", 4);
}
END_TEST

static const struct {
    const char *damage;
    const char *repair;
    const char *cause;
} repairs[] = {
    {"ALTER USER writer IDENTIFIED BY 'new'", "ALTER USER writer IDENTIFIED BY 'old'",
     "access_denied"},
    {"REVOKE ALL ON ALL TABLES IN DATABASE srload_test FROM writer",
     "GRANT ALL ON ALL TABLES IN DATABASE srload_test TO writer", "access_denied"},
    {"DROP TABLE events", "CREATE TABLE events (k INT NOT NULL, v VARCHAR(16)) DUPLICATE KEY (k)",
     "unknown_table"},
};

START_TEST(trouble_that_someone_repairs_meanwhile_loses_no_row)
{
    run_sql("CREATE USER writer IDENTIFIED BY 'old'; "
            "GRANT ALL ON ALL TABLES IN DATABASE srload_test TO writer");
    srload_sink *sink =
        open_sink("events", "user=writer", "password=old", "max_retry_backoff_ms=5");
    run_sql("%s", repairs[_i].damage);
    send_keys(sink, 0, 3);

    await_message(sink, SRLOAD_EVENT_RETRY, repairs[_i].cause);
    await(counter(sink, "retries") > 6);
    assert_outcomes(sink, 0, 0, 0);

    run_sql("%s", repairs[_i].repair);
    finish(sink);
    assert_keys("events", 3);
}
END_TEST

static const char *const miscounts[] = {
    "'NumberLoadedRows':2",
    "'NumberLoadedRows':4",
    "'NumberLoadedRows':-1",
    "'NumberLoadedRows':2,'NumberFilteredRows':1",
    "'NumberLoadedRows':2,'NumberUnselectedRows':1",
};

START_TEST(a_row_count_that_does_not_match_is_in_doubt)
{
    srload_sink *sink = open_sink("events", NO_TIMER);
    script_reply("be_after_commit", 200, text_of("{'Status':'Success',%s}", miscounts[_i]), 1);
    append_keys(sink, 0, 3);

    assert_error(flush(sink), SRLOAD_ERR_IN_DOUBT, "row_count_mismatch");

    assert_message_has("3 rows sent");
    assert_outcomes(sink, 0, 0, 3);
    assert_keys("events", 3);
    srload_sink_free(sink);
}
END_TEST

START_TEST(publish_timeout_counts_as_loaded)
{
    set_cluster("{'publish_delay_ms':3600000}");
    srload_sink *sink = open_sink("events", NO_TIMER);
    append_keys(sink, 0, 3);

    assert_ok(flush(sink));

    assert_outcomes(sink, 3, 0, 0);
    ck_assert_int_eq(count_requests("", "load_state"), 0);
    assert_keys("events", 0);
    finish(sink);
}
END_TEST

static const char *const reply_fates[] = {"[]", "[{'at':'be_after_commit','do':'drop'}]"};

START_TEST(with_wait_visible_a_flushed_row_can_be_queried)
{
    set_cluster("{'publish_delay_ms':200}");
    srload_sink *sink = open_sink("events", "wait_visible=true", "max_retries=0");
    script("%s", reply_fates[_i]);
    append_keys(sink, 0, 3);

    assert_ok(flush(sink));

    assert_keys("events", 3);
    ck_assert_int_eq(count_attempts(), 1);
    finish(sink);
}
END_TEST

START_TEST(rows_that_are_not_visible_by_close_are_a_timeout_and_no_failure)
{
    set_cluster("{'publish_delay_ms':3600000}");
    srload_sink *sink = open_sink("events", "wait_visible=true");
    send_keys(sink, 0, 3);
    await(count_requests("", "load_state") > 0);

    assert_status(srload_sink_flush(sink, 0, ERR), SRLOAD_ERR_TIMEOUT);
    assert_message_has("visible");
    assert_outcomes(sink, 0, 0, 0);

    assert_error(srload_sink_close(sink, 0, ERR), SRLOAD_ERR_TIMEOUT, "not_visible");
    assert_outcomes(sink, 3, 0, 0);
    srload_sink_free(sink);
}
END_TEST

static const char *const reply_ages[] = {"{}", "{'old_reply_fields':true}"};

START_TEST(rows_that_where_leaves_out_count_as_filtered)
{
    set_cluster("%s", reply_ages[_i]);
    srload_sink *sink = open_sink("events", "header.where=k < 2");

    load_keys(sink, 0, 5);
    ck_assert_uint_eq(counter(sink, "rows_filtered"), 3);

    /* The server calls a load with no row left a failure. */
    load_keys(sink, 5, 4);
    ck_assert_uint_eq(counter(sink, "rows_filtered"), 7);

    assert_outcomes(sink, 2, 0, 0);
    assert_keys("events", 2);
    finish(sink);
}
END_TEST

START_TEST(bad_rows_count_as_filtered_only_within_max_filter_ratio)
{
    srload_sink *sink = open_sink("events", "header.max_filter_ratio=0.3", NO_TIMER);
    append_keys(sink, 0, 3);
    assert_ok(append_raw(sink, "{\"k\":null}"));
    assert_ok(flush(sink));
    ck_assert_uint_eq(counter(sink, "rows_filtered"), 1);

    assert_ok(append_raw(sink, "{\"k\":null}"));
    assert_error(flush(sink), SRLOAD_ERR_LOAD, "bad_rows");

    assert_outcomes(sink, 3, 1, 0);
    assert_keys("events", 3);
    srload_sink_free(sink);
}
END_TEST

START_TEST(a_filter_whose_counts_were_lost_is_warned_of)
{
    srload_sink *sink = open_sink("events", "header.where=k < 2");
    script("[{'at':'be_after_commit','do':'drop'}]");
    append_keys(sink, 0, 5);

    assert_ok(flush(sink));

    await_message(sink, SRLOAD_EVENT_WARNING, "counts_unknown");
    assert_keys("events", 2);
    finish(sink);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("retries");
    TCase *tests = standin_case(suite);
    tcase_add_loop_test(tests, an_error_that_can_pass_is_retried_until_it_does, 0,
                        COUNT(passing_errors));
    tcase_add_loop_test(tests, a_malformed_request_is_never_retried, 0, COUNT(lasting_errors));
    tcase_add_test(tests, bad_data_fails_at_once_with_the_reason_from_the_error_log);
    tcase_add_test(tests, an_error_log_that_cannot_be_read_hides_no_failure);
    tcase_add_loop_test(tests, max_retries_bounds_each_batch_by_itself, 0, COUNT(retry_limits));
    tcase_add_loop_test(tests, an_error_that_nobody_has_listed_is_waited_out, 0,
                        COUNT(unlisted_errors));
    tcase_add_loop_test(tests, an_error_that_nobody_has_listed_fails_its_rows_in_the_end, 0,
                        COUNT(unlisted_errors));
    tcase_add_test(tests, waits_grow_by_the_multiplier_up_to_the_cap);
    tcase_add_loop_test(tests, too_many_versions_is_waited_out_with_longer_pauses, 0,
                        COUNT(version_wordings));
    tcase_add_loop_test(tests, trouble_that_someone_repairs_meanwhile_loses_no_row, 0,
                        COUNT(repairs));
    tcase_add_loop_test(tests, a_row_count_that_does_not_match_is_in_doubt, 0, COUNT(miscounts));
    tcase_add_test(tests, publish_timeout_counts_as_loaded);
    tcase_add_loop_test(tests, with_wait_visible_a_flushed_row_can_be_queried, 0,
                        COUNT(reply_fates));
    tcase_add_test(tests, rows_that_are_not_visible_by_close_are_a_timeout_and_no_failure);
    tcase_add_loop_test(tests, rows_that_where_leaves_out_count_as_filtered, 0, COUNT(reply_ages));
    tcase_add_test(tests, bad_rows_count_as_filtered_only_within_max_filter_ratio);
    tcase_add_test(tests, a_filter_whose_counts_were_lost_is_warned_of);
    return suite;
}
