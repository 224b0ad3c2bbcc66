/* How failures reach the host, what clears them, and how far a mark has settled. */
#include <pthread.h>

#include "scene.h"

#define acknowledge(sink) assert_ok(srload_sink_acknowledge((sink), ERR))
#define mark(sink, position) assert_ok(srload_sink_mark((sink), (position), ERR))
#define assert_settled(sink, position) ck_assert_uint_eq(counter((sink), "mark_settled"), position)

static void *flush_elsewhere(void *sink)
{
    return srload_sink_flush(sink, PATIENCE_MS, NULL) == SRLOAD_ERR_LOAD ? sink : NULL;
}

START_TEST(a_failure_sticks_to_every_flush_and_close_until_it_is_acknowledged)
{
    srload_sink *sink = open_sink("events", NO_TIMER);
    fail_keys(sink, 10, 2);

    append_keys(sink, 0, 3);
    assert_error(flush(sink), SRLOAD_ERR_LOAD, "bad_request");
    assert_message_has("2 rows failed");
    assert_keys("events", 3);

    pthread_t thread;
    void *saw_failure;
    ck_assert_int_eq(pthread_create(&thread, NULL, flush_elsewhere, sink), 0);
    pthread_join(thread, &saw_failure);
    ck_assert_ptr_nonnull(saw_failure);

    assert_status(srload_sink_close(sink, PATIENCE_MS, ERR), SRLOAD_ERR_LOAD);
    assert_status(srload_sink_close(sink, PATIENCE_MS, ERR), SRLOAD_ERR_LOAD);
    assert_status(flush(sink), SRLOAD_ERR_LOAD);
    acknowledge(sink);
    assert_outcomes(sink, 3, 2, 0);
    finish(sink);
}
END_TEST

START_TEST(acknowledge_leaves_a_failure_that_nobody_has_seen)
{
    srload_sink *sink = open_sink("events", "batch_max_rows=2");
    fail_keys(sink, 0, 1);
    refuse_loads(1);
    append_keys(sink, 1, 2);
    await(counter(sink, "rows_failed") == 3);

    acknowledge(sink);

    assert_status(flush(sink), SRLOAD_ERR_LOAD);
    assert_message_has("2 rows failed");
    acknowledge(sink);
    finish(sink);
}
END_TEST

START_TEST(a_polled_failure_counts_as_seen_but_still_sticks)
{
    srload_sink *sink = open_sink("events", "batch_max_rows=1");
    refuse_loads(2);

    append_keys(sink, 0, 1);
    await_message(sink, SRLOAD_EVENT_FAILED, "bad_request");
    acknowledge(sink);
    assert_ok(flush(sink));

    append_keys(sink, 1, 1);
    await_message(sink, SRLOAD_EVENT_FAILED, "bad_request");
    assert_status(flush(sink), SRLOAD_ERR_LOAD);
    srload_sink_free(sink);
}
END_TEST

START_TEST(the_message_keeps_the_first_cause)
{
    srload_sink *sink = open_sink("keyed", "batch_max_rows=1");
    script_failure("be_header", "body size 9 exceed limit: 1", 1);
    refuse_loads(2);
    append_keys(sink, 0, 3);

    assert_error(flush(sink), SRLOAD_ERR_LOAD, "batch_too_large");

    assert_message_has("3 rows failed");
    assert_message_has(text_at(requests_to("be", "load"), 0, "label"));
    srload_sink_free(sink);
}
END_TEST

START_TEST(in_doubt_outranks_failed_which_outranks_a_timeout)
{
    srload_sink *sink = open_sink("events", ENDLESS_WAITS);
    hold_loads(1);
    append_keys(sink, 0, 1);
    assert_status(srload_sink_flush(sink, 0, ERR), SRLOAD_ERR_TIMEOUT);
    await(count_faults_played() == 1);

    refuse_loads(1);
    send_keys(sink, 1, 2);
    await(counter(sink, "rows_failed") == 2);
    assert_status(srload_sink_flush(sink, 0, ERR), SRLOAD_ERR_LOAD);

    miscount_a_load();
    send_keys(sink, 3, 4);
    await(counter(sink, "rows_in_doubt") == 4);
    assert_error(srload_sink_flush(sink, 0, ERR), SRLOAD_ERR_IN_DOUBT, "row_count_mismatch");
    assert_message_has("4 rows in doubt");
    assert_message_has(REFUSAL);

    acknowledge(sink);
    assert_status(srload_sink_flush(sink, 0, ERR), SRLOAD_ERR_TIMEOUT);
    assert_outcomes(sink, 0, 2, 4);
    srload_sink_free(sink);
}
END_TEST

/* The retry's event comes a moment before the batch is free to be described. */
static void await_timeout_message(srload_sink *sink, const char *part)
{
    await(srload_sink_flush(sink, 0, ERR) == SRLOAD_ERR_TIMEOUT &&
          strstr(srload_error_message(last_error), part) != NULL);
}

START_TEST(a_timeout_says_what_it_waits_for_and_the_last_error)
{
    srload_sink *sink = open_sink("events", ENDLESS_BACKOFF);
    script_failure("be_header", "Too many versions", 1);
    append_keys(sink, 0, 3);

    await_timeout_message(sink, "to retry");

    assert_message_has("3 rows");
    assert_message_has("Too many versions");
    assert_message_has("batch_interval_ms");
    srload_sink_free(sink);
}
END_TEST

START_TEST(a_timeout_names_the_error_of_its_batch_after_another_has_loaded)
{
    srload_sink *sink = open_sink("events", ENDLESS_BACKOFF);
    script_failure("be_header", "Too many versions", 1);
    append_keys(sink, 9, 1);
    await_timeout_message(sink, "to retry");
    send_keys(sink, 0, 1);
    await(counter(sink, "loads") == 1);

    assert_status(srload_sink_flush(sink, 0, ERR), SRLOAD_ERR_TIMEOUT);

    assert_message_has("Too many versions");
    srload_sink_free(sink);
}
END_TEST

START_TEST(rows_of_a_flush_that_timed_out_are_still_delivered)
{
    srload_sink *sink = open_sink("events", ENDLESS_WAITS);
    hold_loads(1);
    append_keys(sink, 0, 3);
    assert_error(srload_sink_flush(sink, 20, ERR), SRLOAD_ERR_TIMEOUT, "timeout");
    ck_assert_uint_ge(counter(sink, "oldest_pending_ms"), 20);
    await(count_faults_played() == 1);

    release_loads();

    await(counter(sink, "rows_pending") == 0);
    ck_assert_uint_eq(counter(sink, "oldest_pending_ms"), 0);
    assert_keys("events", 3);
    finish(sink);
}
END_TEST

static const char *const stopping_options[] = {"on_failure=stop", "enable_upsert_delete=true"};

START_TEST(a_stopped_sink_takes_and_sends_nothing_until_acknowledge)
{
    srload_sink *sink = open_sink("keyed", stopping_options[_i], "batch_max_rows=1", ENDLESS_WAITS);
    hold_loads(1);
    refuse_loads(1);
    append_keys(sink, 9, 1);
    append_keys(sink, 0, 2);
    await(count_faults_played() == 1);
    release_loads();

    assert_status(srload_sink_flush(sink, -1, ERR), SRLOAD_ERR_LOAD);
    assert_error(append_row(sink, srload_int(8), srload_null()), SRLOAD_ERR_LOAD, "bad_request");
    assert_message_has("acknowledge");
    linger();
    assert_outcomes(sink, 0, 1, 0);
    assert_keys("keyed", 0);

    acknowledge(sink);
    await(counter(sink, "rows_loaded") == 2);
    append_keys(sink, 2, 1);
    finish(sink);
    assert_keys("keyed", 3);
}
END_TEST

START_TEST(an_append_to_a_stopped_sink_shows_the_failure)
{
    srload_sink *sink = open_sink("events", "on_failure=stop", "batch_max_rows=1");
    miscount_a_load();
    append_keys(sink, 0, 1);
    await(counter(sink, "rows_in_doubt") == 1);
    acknowledge(sink);

    assert_status(append_json(sink, "{\"k\":1}"), SRLOAD_ERR_IN_DOUBT);

    acknowledge(sink);
    assert_ok(append_json(sink, "{\"k\":1}"));
    finish(sink);
    assert_keys("events", 2);
}
END_TEST

START_TEST(closing_a_stopped_sink_hands_back_what_waited_without_sending_it)
{
    srload_sink *sink = open_sink("keyed", "on_failure=stop", "batch_max_rows=1", ENDLESS_WAITS);
    hold_loads(1);
    refuse_loads(1);
    append_keys(sink, 0, 3);
    await(count_faults_played() == 1);
    release_loads();

    assert_error(srload_sink_close(sink, -1, ERR), SRLOAD_ERR_LOAD, "bad_request");

    assert_message_has("3 rows failed");
    assert_keys("keyed", 0);
    srload_sink_free(sink);
}
END_TEST

START_TEST(a_mark_settles_once_its_rows_are_loaded_with_no_flush)
{
    srload_sink *sink = open_sink("events", "batch_max_rows=2", NO_TIMER);
    append_keys(sink, 0, 1);
    mark(sink, 100);
    assert_settled(sink, 0);

    append_keys(sink, 1, 1);
    mark(sink, 200);
    append_keys(sink, 2, 1);
    mark(sink, 300);
    await(counter(sink, "loads") == 1);
    assert_settled(sink, 200);

    assert_ok(flush(sink));
    assert_settled(sink, 300);
    mark(sink, UINT64_MAX);
    assert_settled(sink, UINT64_MAX);
    finish(sink);
}
END_TEST

START_TEST(a_mark_does_not_settle_past_a_load_that_was_overtaken)
{
    srload_sink *sink = open_sink("events", "batch_max_rows=1", ENDLESS_WAITS);
    mark(sink, 100);
    hold_loads(1);
    append_keys(sink, 0, 1);
    mark(sink, 200);
    await(count_faults_played() == 1);
    append_keys(sink, 1, 1);
    mark(sink, 300);

    await(counter(sink, "loads") == 1);
    assert_settled(sink, 100);

    release_loads();
    await(counter(sink, "mark_settled") == 300);
    assert_keys("events", 2);
    finish(sink);
}
END_TEST

START_TEST(a_mark_passes_a_failure_only_once_it_is_acknowledged)
{
    srload_sink *sink = open_sink("keyed", "batch_max_rows=1");
    script("[{'at':'be_header','do':'fail','message':'" REFUSAL "','skip':1}]");
    for (int k = 0; k < 3; k++) {
        append_keys(sink, k, 1);
        mark(sink, 100 + k);
    }
    await(counter(sink, "rows_pending") == 0);
    assert_settled(sink, 100);

    await_message(sink, SRLOAD_EVENT_FAILED, "bad_request");
    assert_settled(sink, 100);

    acknowledge(sink);
    assert_settled(sink, 102);
    finish(sink);
}
END_TEST

START_TEST(a_mark_does_not_settle_for_rows_that_close_gave_up)
{
    srload_sink *sink = open_sink("events", NO_TIMER);
    set_nodes("{'be1':'down','be2':'down'}");
    append_keys(sink, 0, 1);
    mark(sink, 100);

    assert_status(srload_sink_close(sink, 0, ERR), SRLOAD_ERR_LOAD);

    assert_settled(sink, 0);
    srload_sink_free(sink);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("failures");
    TCase *tests = standin_case(suite);
    tcase_add_test(tests, a_failure_sticks_to_every_flush_and_close_until_it_is_acknowledged);
    tcase_add_test(tests, acknowledge_leaves_a_failure_that_nobody_has_seen);
    tcase_add_test(tests, a_polled_failure_counts_as_seen_but_still_sticks);
    tcase_add_test(tests, the_message_keeps_the_first_cause);
    tcase_add_test(tests, in_doubt_outranks_failed_which_outranks_a_timeout);
    tcase_add_test(tests, a_timeout_says_what_it_waits_for_and_the_last_error);
    tcase_add_test(tests, a_timeout_names_the_error_of_its_batch_after_another_has_loaded);
    tcase_add_test(tests, rows_of_a_flush_that_timed_out_are_still_delivered);
    tcase_add_loop_test(tests, a_stopped_sink_takes_and_sends_nothing_until_acknowledge, 0,
                        COUNT(stopping_options));
    tcase_add_test(tests, an_append_to_a_stopped_sink_shows_the_failure);
    tcase_add_test(tests, closing_a_stopped_sink_hands_back_what_waited_without_sending_it);
    tcase_add_test(tests, a_mark_settles_once_its_rows_are_loaded_with_no_flush);
    tcase_add_test(tests, a_mark_does_not_settle_past_a_load_that_was_overtaken);
    tcase_add_test(tests, a_mark_passes_a_failure_only_once_it_is_acknowledged);
    tcase_add_test(tests, a_mark_does_not_settle_for_rows_that_close_gave_up);
    return suite;
}
