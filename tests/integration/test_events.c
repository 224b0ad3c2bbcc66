/* Events and counters, for a host that polls and for one that never does. */
#include "scene.h"

static srload_event *next_event(srload_sink *sink, srload_event_type kind)
{
    srload_event *event = NULL;
    assert_ok(srload_sink_poll(sink, 0, &event, ERR));
    ck_assert_int_eq(srload_event_kind(event), kind);
    return event;
}

START_TEST(poll_gives_no_event_at_its_timeout)
{
    srload_sink *sink = open_sink("events", NO_TIMER);
    for (int timeout_ms = 0; timeout_ms <= 10; timeout_ms += 10) {
        srload_event *event = (srload_event *)sink;
        assert_ok(srload_sink_poll(sink, timeout_ms, &event, ERR));
        ck_assert_ptr_null(event);
    }
    finish(sink);
}
END_TEST

START_TEST(events_come_in_order_with_their_label_and_row_count)
{
    static const struct {
        srload_event_type kind;
        int attempt;
        int held_count;
    } expected[] = {{SRLOAD_EVENT_RETRY, 0, 0},
                    {SRLOAD_EVENT_FAILED, 1, 2},
                    {SRLOAD_EVENT_IN_DOUBT, 2, 2},
                    {SRLOAD_EVENT_LOADED, 3, 0}};
    srload_sink *sink = open_sink("keyed", "batch_max_rows=2", "name=orders", NO_TIMER);
    script_failure("be_header", "Service is shutting down", 1);
    refuse_loads(1);
    miscount_a_load();
    append_keys(sink, 0, 6);
    assert_status(flush(sink), SRLOAD_ERR_IN_DOUBT);

    const json_t *loads = requests_to("be", "load");
    for (int i = 0; i < COUNT(expected); i++) {
        srload_event *event = next_event(sink, expected[i].kind);
        ck_assert_str_eq(srload_event_label(event), text_at(loads, expected[i].attempt, "label"));
        ck_assert_str_eq(srload_event_sink_name(event), "orders");
        ck_assert_uint_eq(srload_event_row_count(event), 2);
        ck_assert_int_eq(count_held_rows(event), expected[i].held_count);
        srload_event_free(event);
    }
    assert_outcomes(sink, 2, 2, 2);
    ck_assert_uint_eq(counter(sink, "loads"), 1);
    ck_assert_uint_eq(counter(sink, "retries"), 1);
    ck_assert_uint_eq(counter(sink, "bytes_buffered"), 0);
    srload_sink_free(sink);
}
END_TEST

START_TEST(an_event_outlives_its_sink)
{
    srload_sink *sink = open_sink("events", "format=csv");
    refuse_loads(1);
    send_keys(sink, 7, 1);
    srload_event *event = await_event(sink, SRLOAD_EVENT_FAILED);

    srload_sink_free(sink);

    assert_has(srload_event_message(event), REFUSAL);
    ck_assert_str_eq(srload_event_cause(event), "bad_request");
    ck_assert_str_eq(srload_event_sink_name(event), "events");
    ck_assert_pstr_eq(srload_event_row(event, 0, NULL, NULL), "{\"k\":7,\"v\":\"v\"}");
    srload_event_free(event);
}
END_TEST

START_TEST(a_message_is_one_printable_line_whatever_the_server_says)
{
    srload_sink *sink = open_sink("events", NO_TIMER);
    script_failure("be_header", text_of(REFUSAL "\\n\\u001b[2J\\udcff%09000d", 0), 1);
    append_keys(sink, 0, 1);

    assert_error(flush(sink), SRLOAD_ERR_LOAD, "bad_request");

    const char *message = srload_error_message(last_error);
    json_t *as_utf8 = json_string(message);
    ck_assert_ptr_nonnull(as_utf8);
    json_decref(as_utf8);
    ck_assert_ptr_null(strpbrk(message, "\n\x1b"));
    ck_assert_uint_lt(strlen(message), 2000);
    srload_sink_free(sink);
}
END_TEST

START_TEST(every_listed_counter_can_be_read)
{
    srload_sink *sink = open_sink("events", NO_TIMER);
    append_keys(sink, 0, 2);
    assert_status(append_row(sink, srload_null(), srload_null()), SRLOAD_ERR_ROW);

    const char *nonzero = "";
    for (size_t i = 0; srload_counter_name(i) != NULL; i++) {
        const char *name = srload_counter_name(i);
        if (counter(sink, name) != 0 && strstr(name, "_ms") == NULL) {
            nonzero = text_of("%s %s", nonzero, name);
        }
    }
    ck_assert_str_eq(nonzero, " rows_appended rows_pending rows_refused bytes_buffered");
    finish(sink);
}
END_TEST

START_TEST(routine_events_are_dropped_first_and_counted)
{
    srload_sink *sink = open_sink("keyed", "batch_max_rows=1", "retry_backoff_ms=0");
    refuse_loads(1);
    append_keys(sink, 9, 1);
    assert_status(flush(sink), SRLOAD_ERR_LOAD);

    set_nodes("{'fe1':'down','fe2':'down'}");
    append_keys(sink, 0, 1);
    await(counter(sink, "events_dropped") > 0);

    srload_event *event = next_event(sink, SRLOAD_EVENT_FAILED);
    ck_assert_int_eq(count_held_rows(event), 1);
    srload_event_free(event);
    srload_sink_free(sink);
}
END_TEST

START_TEST(a_failure_whose_event_was_dropped_still_sticks_and_holds_its_mark)
{
    srload_sink *sink = open_sink("keyed", "batch_max_rows=1", "max_retries=0",
                                  "buffer_max_bytes=16KiB", "discard_undelivered=true");
    refuse_loads(1);
    append_keys(sink, 0, 1);
    assert_ok(srload_sink_mark(sink, 100, ERR));
    await(counter(sink, "rows_failed") == 1);
    set_nodes("{'fe1':'down','fe2':'down'}");
    append_keys(sink, 1, 1199);
    await(counter(sink, "rows_pending") == 0);
    ck_assert_uint_gt(counter(sink, "events_dropped"), 0);

    assert_ok(srload_sink_acknowledge(sink, ERR));

    ck_assert_uint_eq(counter(sink, "mark_settled"), 0);
    assert_error(flush(sink), SRLOAD_ERR_LOAD, "bad_request");
    assert_message_has("1200 rows failed");
    assert_ok(srload_sink_acknowledge(sink, ERR));
    ck_assert_uint_eq(counter(sink, "mark_settled"), 100);
    finish(sink);
}
END_TEST

/* Takes every event that there is, and returns how many rows they held. */
static int collect(srload_sink *sink)
{
    int count = 0;
    for (;;) {
        srload_event *event = NULL;
        assert_ok(srload_sink_poll(sink, 0, &event, ERR));
        if (event == NULL) {
            return count;
        }
        count += count_held_rows(event);
        srload_event_free(event);
    }
}

START_TEST(rows_that_nobody_collects_leave_room_for_the_largest_row)
{
    run_sql("CREATE TABLE large (k INT NOT NULL, v VARCHAR(65533)) DUPLICATE KEY (k)");
    srload_sink *sink = open_sink("large", "buffer_max_bytes=64KiB", "append_timeout_ms=0");
    refuse_loads(1);
    append_keys(sink, 1, 1000);
    assert_status(flush(sink), SRLOAD_ERR_LOAD);
    assert_ok(srload_sink_acknowledge(sink, ERR));

    srload_status status = SRLOAD_ERR_ROW;
    for (int size = 65000; size > 0 && status == SRLOAD_ERR_ROW; size -= 100) {
        status = append_row(sink, srload_int(0), srload_cstr(text_of("%0*d", size, 0)));
    }
    assert_ok(status);

    finish(sink);
    assert_keys("large", 1);
}
END_TEST

START_TEST(a_host_that_has_polled_keeps_failed_rows_until_it_collects_them)
{
    srload_sink *sink = open_sink("events", "buffer_max_bytes=16KiB", "append_timeout_ms=0");
    ck_assert_int_eq(collect(sink), 0);
    refuse_loads(-1);

    int count = 0;
    while (count < 10000 && append_row(sink, srload_int(count), srload_null()) == SRLOAD_OK) {
        count++;
    }
    assert_status(flush(sink), SRLOAD_ERR_LOAD);

    assert_status(append_raw(sink, text_of("{\"k\":0,\"v\":\"%04000d\"}", 0)), SRLOAD_ERR_FULL);
    assert_message_has("poll");
    ck_assert_uint_eq(counter(sink, "rows_discarded"), 0);
    ck_assert_int_eq(collect(sink), count);
    append_keys(sink, 0, 1);
    srload_sink_free(sink);
}
END_TEST

START_TEST(close_discards_no_row_though_the_host_has_never_polled)
{
    srload_sink *sink = open_sink("events", "buffer_max_bytes=64KiB", "append_timeout_ms=0");
    set_nodes("{'be1':'down','be2':'down'}");
    append_keys(sink, 0, 2000);

    assert_status(srload_sink_close(sink, 0, ERR), SRLOAD_ERR_LOAD);

    ck_assert_uint_gt(counter(sink, "bytes_buffered"), (64 << 10) / 4);
    ck_assert_int_eq(collect(sink), 2000);
    srload_sink_free(sink);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("events");
    TCase *tests = standin_case(suite);
    tcase_add_test(tests, poll_gives_no_event_at_its_timeout);
    tcase_add_test(tests, events_come_in_order_with_their_label_and_row_count);
    tcase_add_test(tests, an_event_outlives_its_sink);
    tcase_add_test(tests, a_message_is_one_printable_line_whatever_the_server_says);
    tcase_add_test(tests, every_listed_counter_can_be_read);
    tcase_add_test(tests, routine_events_are_dropped_first_and_counted);
    tcase_add_test(tests, a_failure_whose_event_was_dropped_still_sticks_and_holds_its_mark);
    tcase_add_test(tests, rows_that_nobody_collects_leave_room_for_the_largest_row);
    tcase_add_test(tests, a_host_that_has_polled_keeps_failed_rows_until_it_collects_them);
    tcase_add_test(tests, close_discards_no_row_though_the_host_has_never_polled);
    return suite;
}
