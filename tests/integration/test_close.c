/* Close and free. The waits that they cut short are endless, so a hang is the only way to fail. */
#include "scene.h"

START_TEST(close_drains_and_leaves_the_handle_readable)
{
    srload_sink *sink = open_sink("events", NO_TIMER);
    append_keys(sink, 0, 3);

    assert_ok(srload_sink_close(sink, -1, ERR));

    assert_keys("events", 3);
    assert_error(append_row(sink, srload_int(3), srload_null()), SRLOAD_ERR_CLOSED, "closed");
    assert_status(append_json(sink, "{\"k\":3}"), SRLOAD_ERR_CLOSED);
    assert_status(append_raw(sink, "{\"k\":3}"), SRLOAD_ERR_CLOSED);
    assert_status(srload_sink_mark(sink, 1, ERR), SRLOAD_ERR_CLOSED);
    assert_status(flush(sink), SRLOAD_ERR_CLOSED);

    assert_outcomes(sink, 3, 0, 0);
    ck_assert_str_eq(srload_sink_column_name(sink, 0), "k");
    await_message(sink, SRLOAD_EVENT_LOADED, "loaded");
    srload_event *event;
    assert_ok(srload_sink_poll(sink, -1, &event, ERR));
    ck_assert_ptr_null(event);
    finish(sink);
}
END_TEST

static const struct {
    const char *script;
    int fault_count;
    int is_in_doubt;
} stalls[] = {
    {"{'at':'schema','do':'hang'}", 1, 0},
    {"{'at':'fe_load','do':'hang'}", 1, 0},
    {"{'at':'be_header','do':'hang'}", 1, 0},
    {"{'at':'be_begun','do':'hang'}", 1, 0},
    {"{'at':'be_header','do':'fail','message':'Too many versions'}", 1, 0},
    {"{'at':'be_before_commit','do':'hang'}", 1, 1},
    {"{'at':'be_after_commit','do':'hang'}", 1, 1},
    {"{'at':'be_after_commit','do':'drop'},{'at':'load_state','do':'hang'}", 2, 1},
    {"{'at':'be_after_commit','do':'drop'},{'at':'load_state','do':'fail','message':'no'}", 2, 1},
};

/* Two rows are stuck in a load, two wait in the queue and one is in the filling batch. */
static srload_sink *open_stalled(int stall)
{
    srload_sink *sink = open_sink("keyed", SCHEMA_AS_TEXT, "batch_max_rows=2", NO_TIMER,
                                  ENDLESS_WAITS, ENDLESS_BACKOFF);
    script("[%s]", stalls[stall].script);
    append_keys(sink, 0, 5);
    await(count_faults_played() == stalls[stall].fault_count);
    return sink;
}

START_TEST(close_cuts_a_wait_short_and_hands_back_every_row)
{
    int in_doubt = stalls[_i].is_in_doubt ? 2 : 0;
    srload_sink *sink = open_stalled(_i);
    int request_count = count_requests("", "");

    assert_error(srload_sink_close(sink, 10, ERR), in_doubt ? SRLOAD_ERR_IN_DOUBT : SRLOAD_ERR_LOAD,
                 "closed");

    assert_message_has(in_doubt ? "2 rows in doubt" : "5 rows failed");
    assert_outcomes(sink, 0, 5 - in_doubt, in_doubt);
    int k = 0;
    for (srload_event *event; srload_sink_poll(sink, -1, &event, NULL) == SRLOAD_OK && event;) {
        for (int i = 0; i < count_held_rows(event); i++, k++) {
            ck_assert_int_eq(srload_event_kind(event),
                             k < in_doubt ? SRLOAD_EVENT_IN_DOUBT : SRLOAD_EVENT_FAILED);
            assert_has(srload_event_row(event, i, NULL, NULL), text_of("\"k\":%d,", k));
        }
        srload_event_free(event);
    }
    ck_assert_int_eq(k, 5);
    srload_sink_free(sink);
    ck_assert_int_eq(count_requests("", ""), request_count);
}
END_TEST

START_TEST(free_cuts_a_wait_short_and_sends_nothing_more)
{
    srload_sink *sink = open_stalled(_i);
    int request_count = count_requests("", "");

    srload_sink_free(sink);

    await(cluster_stat("in_flight") == 0);
    ck_assert_int_eq(count_requests("", ""), request_count);
}
END_TEST

START_TEST(free_abandons_rows_that_were_never_flushed)
{
    srload_sink *sink = open_sink("events", NO_TIMER);
    append_keys(sink, 0, 3);
    srload_sink_free(sink);
    assert_keys("events", 0);
}
END_TEST

START_TEST(close_keeps_the_error_that_held_the_rows_up)
{
    srload_sink *sink = open_sink("events", ENDLESS_WAITS);
    script_failure("be_header", "Too many versions", 1);
    hold_loads(1);
    send_keys(sink, 0, 1);
    await(count_faults_played() == 2);

    assert_error(srload_sink_close(sink, 0, ERR), SRLOAD_ERR_LOAD, "closed");

    assert_message_has("Too many versions");
    srload_sink_free(sink);
}
END_TEST

START_TEST(a_body_that_close_cuts_midway_has_failed_for_certain)
{
    run_sql("CREATE TABLE large (k INT NOT NULL, v VARCHAR(1048576)) DUPLICATE KEY (k)");
    srload_sink *sink = open_sink("large", "batch_max_bytes=64MiB", NO_TIMER, ENDLESS_WAITS);
    script("[{'at':'be_body','do':'delay','ms':3600000}]");

    /* More than the sockets can hold. */
    const char *text = text_of("%01000000d", 0);
    for (int k = 0; k < 60; k++) {
        assert_ok(append_row(sink, srload_int(k), srload_cstr(text)));
    }
    assert_status(srload_sink_flush(sink, 0, ERR), SRLOAD_ERR_TIMEOUT);
    await(count_faults_played() == 1);

    assert_error(srload_sink_close(sink, 0, ERR), SRLOAD_ERR_LOAD, "closed");

    assert_outcomes(sink, 0, 60, 0);
    srload_sink_free(sink);
}
END_TEST

START_TEST(close_does_not_wait_for_an_error_log)
{
    srload_sink *sink = open_sink("events", "batch_max_rows=1", ENDLESS_WAITS);
    script("[{'at':'error_log','do':'hang'}]");
    assert_ok(append_raw(sink, "{\"k\":null}"));
    await(count_faults_played() == 1);

    assert_error(srload_sink_close(sink, 0, ERR), SRLOAD_ERR_LOAD, "bad_rows");

    srload_sink_free(sink);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("close");
    TCase *tests = standin_case(suite);
    tcase_add_test(tests, close_drains_and_leaves_the_handle_readable);
    tcase_add_loop_test(tests, close_cuts_a_wait_short_and_hands_back_every_row, 0, COUNT(stalls));
    tcase_add_loop_test(tests, free_cuts_a_wait_short_and_sends_nothing_more, 0, COUNT(stalls));
    tcase_add_test(tests, free_abandons_rows_that_were_never_flushed);
    tcase_add_test(tests, close_keeps_the_error_that_held_the_rows_up);
    tcase_add_test(tests, a_body_that_close_cuts_midway_has_failed_for_certain);
    tcase_add_test(tests, close_does_not_wait_for_an_error_log);
    return suite;
}
