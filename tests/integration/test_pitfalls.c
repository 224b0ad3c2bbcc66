/* The faults of docs/pitfalls.md that no other test plays from start to end. */
#include <stdlib.h>

#include "undelivered.h"

START_TEST(rows_whose_retries_ran_out_come_back_and_can_be_loaded)
{
    srload_sink *sink = open_sink("events", "max_retries=2", NO_TIMER);
    script_failure("be_header", "Service is shutting down", 3);
    append_keys(sink, 0, 3);

    assert_error(flush(sink), SRLOAD_ERR_LOAD, "retries_exhausted");
    assert_error(srload_sink_close(sink, PATIENCE_MS, ERR), SRLOAD_ERR_LOAD, "retries_exhausted");

    const json_t *failed = collect_undelivered(sink);
    srload_sink_free(sink);
    assert_keys("events", 0);
    sink = open_sink("events", NO_TIMER);
    for (int i = 0; i < 3; i++) {
        ck_assert_str_eq(text_at(failed, i, "label"),
                         text_at(requests_to("be", "load"), 0, "label"));
        assert_ok(append_json(sink, text_at(failed, i, "row")));
    }
    finish(sink);
    assert_keys("events", 3);
}
END_TEST

static const char *const wordings[] = {"{}", "{'duplicate_label_as_fail':true}"};

/* Wrong answers about the first attempt bring the second, which finds the label running. */
static srload_sink *meet_a_running_label(const char *wording)
{
    set_cluster("%s", wording);
    srload_sink *sink = open_sink("events", NO_TIMER, ENDLESS_WAITS, "max_retry_backoff_ms=5");
    script("[{'at':'be_before_commit','do':'drop','keep_prepare':true}]");
    for (int i = 0; i < 2; i++) {
        script_reply("load_state", 200, "{'state':'UNKNOWN','status':'OK'}", 1);
        script_reply("load_state", 200, "{'state':'ABORTED','status':'OK'}", 1);
    }
    send_keys(sink, 0, 3);
    await(count_requests("be", "load") == 2);
    int question_count = count_requests("fe", "load_state");
    await(count_requests("fe", "load_state") > question_count + 2);
    assert_outcomes(sink, 0, 0, 0);
    return sink;
}

START_TEST(a_label_in_use_is_awaited_and_sent_again_once_it_is_aborted)
{
    srload_sink *sink = meet_a_running_label(wordings[_i]);

    control_post("/leader", "{'node':'fe2'}");

    finish(sink);
    assert_keys("events", 3);
}
END_TEST

START_TEST(a_label_still_in_use_at_the_deadline_is_in_doubt_by_name)
{
    srload_sink *sink = meet_a_running_label(wordings[_i]);

    assert_status(srload_sink_close(sink, 0, ERR), SRLOAD_ERR_IN_DOUBT);

    assert_message_has(text_at(requests_to("be", "load"), 0, "label"));
    assert_outcomes(sink, 0, 0, 3);
    assert_keys("events", 0);
    srload_sink_free(sink);
}
END_TEST

START_TEST(an_outage_shows_in_events_and_counters_without_a_flush)
{
    srload_sink *sink = open_sink("events", "batch_interval_ms=1", "max_retry_backoff_ms=5");
    set_nodes("{'fe1':'down','fe2':'down'}");
    append_keys(sink, 0, 1);

    await_message(sink, SRLOAD_EVENT_RETRY, "unreachable");
    append_keys(sink, 1, 1);
    await(counter(sink, "oldest_pending_ms") >= 50);
    ck_assert_uint_ge(counter(sink, "since_last_load_ms"), 50);
    ck_assert_uint_eq(counter(sink, "rows_pending"), 2);

    set_nodes("{'fe1':'up','fe2':'up'}");
    await(counter(sink, "rows_pending") == 0);
    ck_assert_uint_eq(counter(sink, "oldest_pending_ms"), 0);
    assert_keys("events", 2);
    finish(sink);
}
END_TEST

START_TEST(more_json_than_one_load_may_hold_arrives_in_two)
{
    run_sql("CREATE TABLE large (k INT NOT NULL, v VARCHAR(1048576)) DUPLICATE KEY (k)");
    srload_sink *sink =
        open_sink("large", "batch_max_bytes=1GiB", "buffer_max_bytes=1GiB", NO_TIMER);
    const char *text = text_of("%01048576d", 0);
    for (int k = 0; k < 105; k++) {
        assert_ok(append_row(sink, srload_int(k), srload_cstr(text)));
    }
    size_t size = (size_t)101 << 20;
    char *huge = calloc(1, size);
    assert_error(srload_sink_append_raw(sink, huge, size, ERR), SRLOAD_ERR_ROW, "row_too_large");
    free(huge);
    finish(sink);

    ck_assert_int_eq(count_requests("be", "load"), 2);
    assert_rows("SELECT count(DISTINCT k), count(*), min(length(v)) FROM large",
                "[[105,105,1048576]]");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("pitfalls");
    TCase *tests = standin_case(suite);
    tcase_add_test(tests, rows_whose_retries_ran_out_come_back_and_can_be_loaded);
    tcase_add_loop_test(tests, a_label_in_use_is_awaited_and_sent_again_once_it_is_aborted, 0,
                        COUNT(wordings));
    tcase_add_loop_test(tests, a_label_still_in_use_at_the_deadline_is_in_doubt_by_name, 0,
                        COUNT(wordings));
    tcase_add_test(tests, an_outage_shows_in_events_and_counters_without_a_flush);
    tcase_add_test(tests, more_json_than_one_load_may_hold_arrives_in_two);
    return suite;
}
