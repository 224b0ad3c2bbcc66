/* Where batches end, how much memory they may take, and how many travel at once. */
#include <stdlib.h>

#include "scene.h"

static const char *const formats[] = {"format=json", "format=csv"};

static void create_table_for_large_rows(void)
{
    run_sql("CREATE TABLE large (k INT NOT NULL, v VARCHAR(1048576)) DUPLICATE KEY (k)");
}

static srload_status append_large(srload_sink *sink, int k, int size)
{
    return append_row(sink, srload_int(k), srload_cstr(text_of("%0*d", size, k)));
}

/* Appends until the sink says that it is full. Returns how many rows it took. */
static int fill(srload_sink *sink)
{
    int count = 0;
    while (count < 1000000 && append_row(sink, srload_int(count), srload_cstr("v")) == SRLOAD_OK) {
        count++;
    }
    assert_error(append_row(sink, srload_int(count), srload_cstr("v")), SRLOAD_ERR_FULL,
                 "buffer_full");
    return count;
}

START_TEST(a_batch_ends_by_rows)
{
    srload_sink *sink = open_sink("keyed", "batch_max_rows=4", NO_TIMER);
    append_keys(sink, 0, 10);

    await(counter(sink, "loads") == 2);

    ck_assert_uint_eq(counter(sink, "rows_pending"), 2);
    assert_keys("keyed", 8);
    finish(sink);
    assert_keys("keyed", 10);
}
END_TEST

static const char *const options_that_keep_batches_whole[] = {
    "batch_max_rows=1000", "on_bad_row=fail_batch", "header.max_filter_ratio=0.1"};

START_TEST(a_first_batch_does_not_end_early_if_its_size_matters)
{
    enum {
        ROW_COUNT = 12
    };
    create_table_for_large_rows();
    srload_sink *sink = open_sink("large", options_that_keep_batches_whole[_i]);

    for (int k = 0; k < ROW_COUNT; k++) {
        assert_ok(append_large(sink, k, 512 << 10));
    }
    finish(sink);

    ck_assert_int_eq(count_requests("be", "load"), 1);
    assert_keys("large", ROW_COUNT);
}
END_TEST

START_TEST(no_body_is_larger_than_batch_max_bytes)
{
    srload_sink *sink = open_sink("keyed", "batch_max_bytes=1KiB", NO_TIMER, formats[_i]);
    append_keys(sink, 0, 500);
    await(counter(sink, "loads") >= 2);
    finish(sink);

    const json_t *loads = requests_to("be", "load");
    for (int i = 0; i + 1 < (int)json_array_size(loads); i++) {
        ck_assert_int_le(number_at(loads, i, "body_bytes"), 1024);
        ck_assert_int_ge(number_at(loads, i, "body_bytes"), 1000);
    }
    assert_keys("keyed", 500);
}
END_TEST

START_TEST(a_json_body_stays_within_the_limit_of_the_server)
{
    create_table_for_large_rows();
    srload_sink *sink = open_sink("large", "batch_max_bytes=1GiB", "buffer_max_bytes=1GiB",
                                  NO_TIMER, ENDLESS_WAITS);

    /* The header is enough, and the stand-in is spared the body. */
    hold_loads(1);
    const char *text = text_of("%01000000d", 0);
    for (int k = 0; k < 110; k++) {
        assert_ok(append_row(sink, srload_int(k), srload_cstr(text)));
    }
    await(count_faults_played() == 1);

    long size = strtol(header_at(requests_to("be", "load"), 0, "content-length"), NULL, 10);
    ck_assert_int_le(size, 100 << 20);
    ck_assert_int_gt(size, 99 << 20);
    srload_sink_free(sink);
}
END_TEST

START_TEST(the_timer_sends_a_lone_row_with_no_further_call)
{
    srload_sink *sink = open_sink("events", "batch_interval_ms=20");
    for (int k = 0; k < 2; k++) {
        append_keys(sink, k, 1);
        await(cluster_stat("rows_loaded") == k + 1);
    }
    assert_keys("events", 2);
    finish(sink);
}
END_TEST

START_TEST(an_empty_sink_sends_nothing)
{
    srload_sink *sink = open_sink("events", SCHEMA_AS_TEXT, "batch_interval_ms=0");
    assert_ok(srload_sink_flush(sink, 0, ERR));
    assert_ok(srload_sink_flush(sink, -1, ERR));
    finish(sink);
    ck_assert_int_eq(count_requests("", ""), 0);
}
END_TEST

START_TEST(a_slow_server_gets_fewer_and_larger_loads)
{
    srload_sink *sink = open_sink("keyed", "batch_interval_ms=1", ENDLESS_WAITS);
    hold_loads(1);
    append_keys(sink, 0, 1);
    await(count_faults_played() == 1);

    for (int k = 1; k < 20; k++) {
        append_keys(sink, k, 1);
        keep_waiting(0, "the interval to pass");
    }
    release_loads();

    await(counter(sink, "rows_loaded") == 20);
    ck_assert_uint_eq(counter(sink, "loads"), 2);
    finish(sink);
    assert_keys("keyed", 20);
}
END_TEST

START_TEST(a_failing_server_gets_fewer_loads_though_more_could_be_in_flight)
{
    srload_sink *sink = open_sink("events", "batch_interval_ms=1", "max_retry_backoff_ms=20");
    set_nodes("{'be1':'down','be2':'down'}");
    append_keys(sink, 0, 1);
    await(counter(sink, "retries") >= 2);

    for (int k = 1; k < 20; k++) {
        append_keys(sink, k, 1);
        keep_waiting(0, "the interval to pass");
    }
    set_nodes("{'be1':'up','be2':'up'}");

    await(counter(sink, "rows_loaded") == 20);
    ck_assert_uint_eq(counter(sink, "loads"), 2);
    finish(sink);
    assert_keys("events", 20);
}
END_TEST

static const char *const append_timeouts[] = {"append_timeout_ms=0", "append_timeout_ms=20"};

START_TEST(a_full_buffer_refuses_the_row_and_says_why)
{
    srload_sink *sink =
        open_sink("keyed", "buffer_max_bytes=32KiB", append_timeouts[_i], ENDLESS_WAITS);
    hold_loads(1);

    int count = fill(sink);

    assert_message_has("buffer_max_bytes");
    assert_message_has("waiting");
    ck_assert_uint_le(counter(sink, "bytes_buffered"), 32 << 10);
    ck_assert_uint_ge(counter(sink, "bytes_buffered"), 24 << 10);
    ck_assert_uint_eq(counter(sink, "rows_pending"), count);
    ck_assert_uint_eq(counter(sink, "rows_refused"), 0);

    await(count_faults_played() == 1);
    release_loads();
    assert_ok(flush(sink));
    ck_assert_uint_eq(counter(sink, "bytes_buffered"), 0);
    append_keys(sink, count, 1);
    finish(sink);
    assert_keys("keyed", count + 1);
}
END_TEST

static const int limits[] = {4096, 16384};

START_TEST(appends_wait_for_room_and_stay_within_the_limit)
{
    int count = limits[_i] / 4;
    srload_sink *sink = open_sink("events", text_of("buffer_max_bytes=%d", limits[_i]),
                                  "append_timeout_ms=-1", NO_TIMER);
    for (int k = 0; k < count; k += 8) {
        append_keys(sink, k, 8);
        ck_assert_uint_le(counter(sink, "bytes_buffered"), limits[_i]);
    }
    finish(sink);
    assert_keys("events", count);
}
END_TEST

START_TEST(a_row_larger_than_a_batch_goes_alone)
{
    create_table_for_large_rows();
    srload_sink *sink = open_sink("large", "batch_max_bytes=1KiB", formats[_i]);

    assert_ok(append_large(sink, 0, 10));
    assert_ok(append_large(sink, 1, 500000));
    assert_ok(append_large(sink, 2, 10));
    finish(sink);

    ck_assert_int_eq(cluster_stat("loads_committed"), 3);
    assert_rows("SELECT length(v) FROM large ORDER BY k", "[[10],[500000],[10]]");
}
END_TEST

START_TEST(a_row_larger_than_the_buffer_is_refused_without_a_wait)
{
    create_table_for_large_rows();
    srload_sink *sink =
        open_sink("large", "buffer_max_bytes=64KiB", "append_timeout_ms=-1", formats[_i]);
    const char *object = text_of("{\"k\":9,\"v\":\"%070000d\"}", 0);

    assert_error(append_large(sink, 9, 70000), SRLOAD_ERR_ROW, "row_too_large");
    assert_message_has("buffer_max_bytes");
    assert_error(append_json(sink, object), SRLOAD_ERR_ROW, "row_too_large");
    assert_error(append_raw(sink, object), SRLOAD_ERR_ROW, "row_too_large");

    ck_assert_uint_eq(counter(sink, "rows_refused"), 3);
    ck_assert_uint_eq(counter(sink, "rows_appended"), 0);
    finish(sink);
}
END_TEST

START_TEST(every_row_near_the_limit_is_either_loaded_or_refused)
{
    create_table_for_large_rows();
    srload_sink *sink = open_sink("large", "buffer_max_bytes=4KiB", "append_timeout_ms=60000",
                                  NO_TIMER, formats[_i]);
    int size = 4096;
    while (size > 0 && append_large(sink, 0, size) == SRLOAD_ERR_ROW) {
        size--;
    }
    ck_assert_int_gt(size, 1900);

    /* Two of the largest cannot share the buffer, so the rows before must be sent. */
    assert_ok(append_large(sink, 1, 1));
    assert_ok(append_large(sink, 2, size));
    finish(sink);
    assert_keys("large", 3);
}
END_TEST

static const struct {
    const char *table;
    const char *option;
    int in_flight;
} concurrencies[] = {
    {"events", NO_TIMER, 4},       {"events", "max_in_flight=2", 2}, {"keyed", NO_TIMER, 1},
    {"events", SCHEMA_AS_TEXT, 1}, {"keyed", "max_in_flight=3", 3},
};

START_TEST(loads_overlap_only_as_far_as_order_allows)
{
    int in_flight = concurrencies[_i].in_flight;
    srload_sink *sink = open_sink(concurrencies[_i].table, concurrencies[_i].option,
                                  "batch_max_rows=1", ENDLESS_WAITS);
    hold_loads(in_flight);
    append_keys(sink, 0, 6);

    await(count_faults_played() == in_flight);
    linger();

    ck_assert_int_eq(cluster_stat("max_in_flight"), in_flight);
    assert_outcomes(sink, 0, 0, 0);
    release_loads();
    finish(sink);
    assert_keys(concurrencies[_i].table, 6);
}
END_TEST

/* Two batches leave room for a little of a third, or for most of it. */
START_TEST(a_full_buffer_sends_half_a_batch_beside_a_slow_load_but_no_less)
{
    static const char *const sizes[] = {"batch_max_bytes=430KiB", "batch_max_bytes=340KiB"};
    create_table_for_large_rows();
    srload_sink *sink = open_sink("large", "buffer_max_bytes=1MiB", sizes[_i], NO_TIMER,
                                  "append_timeout_ms=0", ENDLESS_WAITS);
    hold_loads(2 + _i);
    int count = 0;
    while (append_large(sink, count, 10000) == SRLOAD_OK) {
        count++;
    }
    await(count_faults_played() >= 2);

    assert_error(append_large(sink, count, 10000), SRLOAD_ERR_FULL, "buffer_full");

    await(count_faults_played() == 2 + _i);
    linger();
    ck_assert_int_eq(cluster_stat("max_in_flight"), 2 + _i);
    release_loads();
    finish(sink);
    assert_keys("large", count);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("batches");
    TCase *tests = standin_case(suite);
    tcase_add_test(tests, a_batch_ends_by_rows);
    tcase_add_loop_test(tests, a_first_batch_does_not_end_early_if_its_size_matters, 0,
                        COUNT(options_that_keep_batches_whole));
    tcase_add_loop_test(tests, no_body_is_larger_than_batch_max_bytes, 0, COUNT(formats));
    tcase_add_test(tests, a_json_body_stays_within_the_limit_of_the_server);
    tcase_add_test(tests, the_timer_sends_a_lone_row_with_no_further_call);
    tcase_add_test(tests, an_empty_sink_sends_nothing);
    tcase_add_test(tests, a_slow_server_gets_fewer_and_larger_loads);
    tcase_add_test(tests, a_failing_server_gets_fewer_loads_though_more_could_be_in_flight);
    tcase_add_loop_test(tests, a_full_buffer_refuses_the_row_and_says_why, 0,
                        COUNT(append_timeouts));
    tcase_add_loop_test(tests, appends_wait_for_room_and_stay_within_the_limit, 0, COUNT(limits));
    tcase_add_loop_test(tests, a_row_larger_than_a_batch_goes_alone, 0, COUNT(formats));
    tcase_add_loop_test(tests, a_row_larger_than_the_buffer_is_refused_without_a_wait, 0,
                        COUNT(formats));
    tcase_add_loop_test(tests, every_row_near_the_limit_is_either_loaded_or_refused, 0,
                        COUNT(formats));
    tcase_add_loop_test(tests, loads_overlap_only_as_far_as_order_allows, 0, COUNT(concurrencies));
    tcase_add_loop_test(tests, a_full_buffer_sends_half_a_batch_beside_a_slow_load_but_no_less, 0,
                        2);
    return suite;
}
