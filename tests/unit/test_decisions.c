/* The decision table for a plain load: one test for each kind of outcome. */
#include "unit/delivery.h"

#define FE_FAILED(message)                                                                         \
    "{\"Status\":\"FAILED\",\"Message\":\"class com.starrocks.common.DdlException: " message "\"}"
#define FE_GENERIC(message)                                                                        \
    "{\"status\":\"FAILED\",\"code\":\"1\",\"msg\":\"" message "\",\"message\":\"" message "\"}"

static void first_reply(long status, const char *body, bool body_sent)
{
    end_delivery();
    start_delivery("");
    answer(status, body, body_sent);
}

static void assert_resend(int64_t wait_ms)
{
    assert_next(SRL_STEP_SEND);
    ck_assert_int_eq(delivery.due_ms - now_ms, wait_ms);
    ck_assert(!delivery.needs_new_label);
}

/* A listed error is retried past the limit for those that are not. */
static void assert_retried(long status, const char *body, bool body_sent, const char *cause)
{
    first_reply(status, body, body_sent);
    assert_resend(250);
    ck_assert_str_eq(srload_error_cause(last_error), cause);
    for (int i = 0; i < 10; i++) {
        answer(status, body, body_sent);
        assert_next(SRL_STEP_SEND);
    }
}

static void assert_stops(long status, const char *body, bool body_sent, const char *cause)
{
    first_reply(status, body, body_sent);
    assert_ended(SRL_FAILED, SRL_REASON_VERDICT);
    ck_assert_str_eq(srload_error_cause(last_error), cause);
}

static void assert_asks(long status, const char *body)
{
    first_reply(status, body, AFTER_BODY);
    assert_next(SRL_STEP_ASK);
    answer_state("VISIBLE");
    assert_ended(SRL_LOADED, SRL_REASON_VERDICT);
}

/* The first attempt was only delayed, and has reached the server when the second does. */
static void meet_own_label(const char *body)
{
    end_delivery();
    start_delivery("");
    cut(AFTER_BODY);
    answer_never_seen();
    answer_never_seen();
    answer(200, body, BEFORE_BODY);
}

START_TEST(success_is_done_and_reports_filtered_rows)
{
    start_delivery("header.where=k > 0;header.max_filter_ratio=0.5");
    answer(200,
           "{\"Status\":\"Success\",\"NumberLoadedRows\":7,\"NumberFilteredRows\":1,"
           "\"NumberUnselectedRows\":2}",
           AFTER_BODY);
    assert_ended(SRL_LOADED, SRL_REASON_VERDICT);
    ck_assert_uint_eq(verdict.rows_filtered, 3);
    ck_assert(delivery.effect == SRL_EFFECT_VISIBLE);
}
END_TEST

START_TEST(publish_timeout_is_done)
{
    first_reply(200, "{\"Status\":\"Publish Timeout\",\"NumberLoadedRows\":10}", AFTER_BODY);
    assert_ended(SRL_LOADED, SRL_REASON_VERDICT);
    ck_assert(delivery.effect != SRL_EFFECT_VISIBLE);
}
END_TEST

START_TEST(a_finished_label_is_done_unless_no_attempt_can_have_finished_it)
{
    meet_own_label(DUPLICATE("FINISHED"));
    assert_ended(SRL_LOADED, SRL_REASON_VERDICT);

    first_reply(200, DUPLICATE("FINISHED"), BEFORE_BODY);
    assert_next(SRL_STEP_SEND);
    ck_assert(delivery.needs_new_label);

    first_reply(200, DUPLICATE("FINISHED"), AFTER_BODY);
    assert_ended(SRL_IN_DOUBT, SRL_REASON_LABEL_CLASH);
}
END_TEST

static const char *const unfinished[] = {DUPLICATE("RUNNING"), DUPLICATE(""),
                                         DUPLICATE("CANCELLED"),
                                         "{\"Status\":\"Label Already Exists\"}"};

START_TEST(a_label_in_any_other_state_is_asked_for_until_it_is_final)
{
    meet_own_label(unfinished[_i]);
    answer_state("PREPARE");
    assert_next(SRL_STEP_ASK);
    answer_state("COMMITTED");
    assert_ended(SRL_LOADED, SRL_REASON_VERDICT);
}
END_TEST

START_TEST(a_duplicate_that_is_reported_as_a_failure_is_asked_for)
{
    meet_own_label(FAIL("begin failed: Label [srload_1] has already been used."));
    answer_state("VISIBLE");
    assert_ended(SRL_LOADED, SRL_REASON_VERDICT);
}
END_TEST

START_TEST(a_failed_call_to_the_fe_is_asked_about)
{
    assert_asks(200, FAIL("FE RPC failure, address=fe:9020, reason=write lock timeout"));
    assert_asks(200, FAIL("Transaction status unknown"));
    assert_asks(200, FAIL("current fe is not master"));
    assert_asks(200, FAIL("get database write lock timeout"));
    ck_assert(delivery.unknown_errors == SRL_UNKNOWN_ERRORS_NONE);
}
END_TEST

START_TEST(too_many_filtered_rows_stops)
{
    assert_stops(
        200, "{\"Status\":\"Fail\",\"Message\":\"too many filtered rows\",\"NumberLoadedRows\":10}",
        AFTER_BODY, "bad_rows");
    ck_assert_int_eq(verdict.kind, SRL_VERDICT_BAD_ROWS);
}
END_TEST

static const char *const no_data[] = {FAIL("all partitions have no load data"),
                                      FAIL("No partitions have data available for loading.")};

START_TEST(no_data_stops_unless_the_user_filters_rows)
{
    assert_stops(200, no_data[_i], AFTER_BODY, "no_rows");

    config_with("header.where=k > 0");
    first_reply(200, no_data[_i], AFTER_BODY);
    assert_ended(SRL_LOADED, SRL_REASON_VERDICT);
    ck_assert_uint_eq(verdict.rows_filtered, ROWS_SENT);
}
END_TEST

START_TEST(too_many_versions_is_resent_after_a_long_pause)
{
    first_reply(200, FAIL("Failed to load data into tablet 7, because of too many versions"),
                AFTER_BODY);
    assert_resend(1000);
    first_reply(200, FAIL("Too many versions. tablet_id: 7, version_count: 1001"), AFTER_BODY);
    assert_resend(1000);
    assert_message_has("batch_interval_ms");
}
END_TEST

START_TEST(an_exceeded_memory_limit_is_resent_after_a_long_pause)
{
    first_reply(200, FAIL("memory limit exceeded, please reduce load frequency"), AFTER_BODY);
    assert_resend(1000);
}
END_TEST

START_TEST(too_many_transactions_is_resent)
{
    assert_retried(200, FAIL("current running txns on db 10 is 100, larger than limit 100"),
                   BEFORE_BODY, "overloaded");
    assert_retried(200, FAIL("streamload txn num per be exceeds limit"), BEFORE_BODY, "overloaded");
}
END_TEST

START_TEST(a_be_that_takes_no_loads_for_now_is_resent)
{
    assert_retried(200, FAIL("Stream Load exceed http cuncurrent limit 10"), BEFORE_BODY,
                   "overloaded");
    assert_retried(200, FAIL("Service is shutting down, please retry later!"), BEFORE_BODY,
                   "unavailable");
}
END_TEST

START_TEST(an_aborted_load_is_resent)
{
    assert_retried(200, FAIL("timeout by txn manager"), AFTER_BODY, "aborted");
    assert_retried(200, FAIL("user cancel"), AFTER_BODY, "aborted");
}
END_TEST

START_TEST(a_missing_table_or_a_quota_waits_for_repair_but_a_bad_label_stops)
{
    assert_retried(200, FAIL("unknown table, tableName=t"), BEFORE_BODY, "unknown_table");
    assert_retried(200, FAIL("unknown database, database=db"), BEFORE_BODY, "unknown_table");
    assert_retried(200, FAIL("Database[db] data size exceeds quota[1 GB]"), BEFORE_BODY, "quota");
    assert_stops(200, FAIL("Label format error. regex: ^[-\\\\w]{1,128}$"), BEFORE_BODY,
                 "bad_request");
}
END_TEST

START_TEST(a_body_that_is_too_large_stops)
{
    assert_stops(200, FAIL("body size 999 exceed limit: 100"), BEFORE_BODY, "batch_too_large");
    assert_stops(200, FAIL("The size of this batch exceed the max size [104857600]"), BEFORE_BODY,
                 "batch_too_large");
    assert_stops(413, "<html>Request Entity Too Large</html>", BEFORE_BODY, "batch_too_large");
    assert_message_has("batch_max_bytes");
}
END_TEST

START_TEST(a_bad_format_stops)
{
    assert_stops(200, FAIL("unknown data format, format=xml"), BEFORE_BODY, "bad_request");
    assert_stops(200, FAIL("Invalid strict mode format. Must be bool type"), BEFORE_BODY,
                 "bad_request");
}
END_TEST

START_TEST(a_refused_login_waits_for_repair_and_cannot_resolve_a_lost_reply)
{
    assert_retried(401, FE_GENERIC("Access denied for root@127.0.0.1"), BEFORE_BODY,
                   "access_denied");
    assert_retried(200, FAIL("Access denied; you need the INSERT privilege(s)"), BEFORE_BODY,
                   "access_denied");
    assert_retried(200, FAIL("no valid Basic authorization"), BEFORE_BODY, "access_denied");

    policy.max_retries = 0;
    cut(AFTER_BODY);
    answer(401, FE_GENERIC("Access denied for root@127.0.0.1"), true);
    assert_ended(SRL_IN_DOUBT, SRL_REASON_RETRIES_EXHAUSTED);
    ck_assert_str_eq(srload_error_cause(last_error), "access_denied");
}
END_TEST

START_TEST(any_other_failure_is_asked_about_and_resent_for_ten_minutes)
{
    assert_asks(200, FAIL("something new"));

    first_reply(200, FAIL("something new"), AFTER_BODY);
    for (int64_t end_ms = now_ms + 600000, i = 0; now_ms < end_ms; i++) {
        if (i % 2 == 0) {
            answer_state("ABORTED");
        } else {
            answer_never_seen();
        }
        assert_next(SRL_STEP_SEND);
        answer(200, FAIL("something new"), AFTER_BODY);
    }
    answer_state("ABORTED");
    assert_ended(SRL_FAILED, SRL_REASON_RETRIES_EXHAUSTED);
}
END_TEST

START_TEST(no_backend_alive_is_resent)
{
    assert_retried(200, FE_FAILED("No backend alive."), BEFORE_BODY, "unavailable");
    assert_retried(200, FE_FAILED("No backend or compute node alive."), BEFORE_BODY, "unavailable");
}
END_TEST

START_TEST(a_missing_expect_header_stops)
{
    assert_stops(200, FE_FAILED("There is no 100-continue header"), AFTER_BODY, "bad_request");
    assert_message_has("proxy");
}
END_TEST

START_TEST(headers_that_are_too_large_stop)
{
    assert_stops(400, "<html>Bad Request</html>", BEFORE_BODY, "bad_request");
    assert_message_has("32768");
}
END_TEST

START_TEST(a_failure_before_any_be_is_resent)
{
    assert_retried(500, FE_GENERIC("java.lang.NullPointerException"), BEFORE_BODY, "unavailable");
    for (int i = 0; i < 10; i++) {
        cut(BEFORE_BODY);
        assert_next(SRL_STEP_SEND);
    }
}
END_TEST

START_TEST(a_cut_within_the_body_is_resent_and_its_label_cancelled)
{
    start_delivery("");
    cut(BEFORE_BODY);
    assert_resend(250);
    answer(200, DUPLICATE("RUNNING"), BEFORE_BODY);
    answer_state("PREPARE");
    assert_next(SRL_STEP_CANCEL);
    answer(200, "{\"status\":\"OK\"}", true);
    answer_state("ABORTED");
    assert_resend(500);
}
END_TEST

START_TEST(a_cut_after_the_body_is_asked_about)
{
    start_delivery("max_retries=0");
    cut(AFTER_BODY);
    assert_next(SRL_STEP_ASK);
    answer_state("VISIBLE");
    assert_ended(SRL_LOADED, SRL_REASON_VERDICT);
}
END_TEST

START_TEST(a_reply_that_is_not_the_servers_is_asked_about)
{
    assert_asks(502, "<html>Bad Gateway</html>");
    assert_asks(503, "");
    assert_asks(504, SUCCESS);
    assert_asks(500, "Internal Server Error");
    assert_asks(200, "{\"Status\":\"Success\",\"Mess");
    assert_asks(200, "[]");
    assert_asks(200, "{\"Status\":\"Queued\"}");
    assert_retried(503, "", BEFORE_BODY, "bad_reply");
}
END_TEST

START_TEST(questions_that_fail_to_the_end_leave_it_in_doubt)
{
    start_delivery("");
    cut(AFTER_BODY);
    for (int i = 0; i < 10; i++) {
        cut(BEFORE_BODY);
        answer(200, FE_GENERIC("unknown database, database=db"), true);
        assert_next(SRL_STEP_ASK);
    }
    srl_load_give_up(&delivery, SRL_REASON_STOPPED);
    assert_ended(SRL_IN_DOUBT, SRL_REASON_STOPPED);
}
END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_test(tests, success_is_done_and_reports_filtered_rows);
    tcase_add_test(tests, publish_timeout_is_done);
    tcase_add_test(tests, a_finished_label_is_done_unless_no_attempt_can_have_finished_it);
    add_for_each(tests, a_label_in_any_other_state_is_asked_for_until_it_is_final, unfinished);
    tcase_add_test(tests, a_duplicate_that_is_reported_as_a_failure_is_asked_for);
    tcase_add_test(tests, a_failed_call_to_the_fe_is_asked_about);
    tcase_add_test(tests, too_many_filtered_rows_stops);
    add_for_each(tests, no_data_stops_unless_the_user_filters_rows, no_data);
    tcase_add_test(tests, too_many_versions_is_resent_after_a_long_pause);
    tcase_add_test(tests, an_exceeded_memory_limit_is_resent_after_a_long_pause);
    tcase_add_test(tests, too_many_transactions_is_resent);
    tcase_add_test(tests, a_be_that_takes_no_loads_for_now_is_resent);
    tcase_add_test(tests, an_aborted_load_is_resent);
    tcase_add_test(tests, a_missing_table_or_a_quota_waits_for_repair_but_a_bad_label_stops);
    tcase_add_test(tests, a_body_that_is_too_large_stops);
    tcase_add_test(tests, a_bad_format_stops);
    tcase_add_test(tests, a_refused_login_waits_for_repair_and_cannot_resolve_a_lost_reply);
    tcase_add_test(tests, any_other_failure_is_asked_about_and_resent_for_ten_minutes);
    tcase_add_test(tests, no_backend_alive_is_resent);
    tcase_add_test(tests, a_missing_expect_header_stops);
    tcase_add_test(tests, headers_that_are_too_large_stop);
    tcase_add_test(tests, a_failure_before_any_be_is_resent);
    tcase_add_test(tests, a_cut_within_the_body_is_resent_and_its_label_cancelled);
    tcase_add_test(tests, a_cut_after_the_body_is_asked_about);
    tcase_add_test(tests, a_reply_that_is_not_the_servers_is_asked_about);
    tcase_add_test(tests, questions_that_fail_to_the_end_leave_it_in_doubt);
}

Suite *test_suite(void)
{
    return suite_of("decisions", add_tests, end_delivery);
}
