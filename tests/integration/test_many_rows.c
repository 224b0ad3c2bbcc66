/* srload_sink_append_rows(), which takes the lock for a run of rows at a time. */
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spool_scene.h"

enum {
    ROW_COUNT = 1000
};

static srload_value rows[ROW_COUNT][2];
static size_t taken;

static void fill_rows(void)
{
    for (int k = 0; k < ROW_COUNT; k++) {
        rows[k][0] = srload_int(k);
        rows[k][1] = srload_cstr("v");
    }
}

static srload_status append_rows(srload_sink *sink, size_t first, size_t count)
{
    taken = SIZE_MAX;
    return srload_sink_append_rows(sink, rows[first], 2, count, &taken, ERR);
}

static const int edges[] = {0, 1, 63, 64, 65, 255, 256, 257, 500, ROW_COUNT - 1};

START_TEST(any_number_of_rows_is_taken)
{
    srload_sink *sink = open_sink("events", "batch_max_rows=300");

    assert_ok(append_rows(sink, 0, edges[_i]));

    ck_assert_uint_eq(taken, edges[_i]);
    finish(sink);
    assert_keys("events", edges[_i]);
}
END_TEST

START_TEST(a_refusal_names_its_row_and_the_caller_can_go_on)
{
    int bad = edges[_i];
    srload_sink *sink = open_sink("events", NO_TIMER);
    rows[bad][1] = srload_cstr("longer than sixteen bytes");

    assert_error(append_rows(sink, 0, ROW_COUNT), SRLOAD_ERR_ROW, "too_long");

    ck_assert_uint_eq(taken, bad);
    assert_message_has(text_of("row %d ", bad));
    const char *reason;
    ck_assert_int_eq(srload_error_row(last_error, &reason), bad);
    ck_assert_ptr_eq(reason, strstr(srload_error_message(last_error), "column `v`"));
    ck_assert_str_eq(srload_error_column(last_error), "v");
    ck_assert_uint_eq(counter(sink, "rows_refused"), 1);
    assert_ok(flush(sink));
    assert_keys("events", bad);
    rows[bad][1] = srload_null();
    assert_ok(append_rows(sink, bad, ROW_COUNT - bad));
    finish(sink);
    assert_keys("events", ROW_COUNT);
}
END_TEST

START_TEST(rows_keep_their_order_across_turns_and_batches)
{
    srload_sink *sink = open_sink("keyed", "batch_max_rows=150");
    for (int i = 0; i < ROW_COUNT; i++) {
        rows[i][0] = srload_int(i % 3);
        rows[i][1] = srload_int(i);
    }

    assert_ok(srload_sink_append_rows(sink, rows[0], 2, ROW_COUNT, NULL, NULL));

    finish(sink);
    assert_rows("SELECT * FROM keyed ORDER BY k", "[[0,\"999\"],[1,\"997\"],[2,\"998\"]]");
}
END_TEST

START_TEST(a_full_buffer_stops_the_call_at_a_row_that_can_be_given_again)
{
    srload_sink *sink = open_sink("events", "buffer_max_bytes=8KiB", "append_timeout_ms=0",
                                  "max_in_flight=1", ENDLESS_WAITS);
    hold_loads(1);

    assert_error(append_rows(sink, 0, ROW_COUNT), SRLOAD_ERR_FULL, "buffer_full");

    ck_assert_uint_gt(taken, 0);
    ck_assert_uint_eq(taken, counter(sink, "rows_appended"));
    assert_message_has(text_of("row %zu ", taken));
    await(count_faults_played() == 1);
    release_loads();
    for (size_t done = taken; done < ROW_COUNT; done += taken) {
        assert_ok(flush(sink));
        append_rows(sink, done, ROW_COUNT - done);
    }
    finish(sink);
    assert_keys("events", ROW_COUNT);
}
END_TEST

START_TEST(more_rows_than_the_buffer_holds_wait_for_room)
{
    srload_sink *sink = open_sink("events", "buffer_max_bytes=8KiB", NO_TIMER);

    assert_ok(append_rows(sink, 0, ROW_COUNT));

    finish(sink);
    assert_keys("events", ROW_COUNT);
}
END_TEST

/* Parts that were encoded as CSV are outdated once a row has made the sink change to JSON. */
START_TEST(a_large_call_on_threads_survives_a_change_of_format)
{
    enum {
        LARGE_COUNT = 4000,
        ODD_ROW = 1500,
        TEXT_BYTES = 400
    };
    static srload_value large[LARGE_COUNT][2];
    static char text[TEXT_BYTES];
    memset(text, 'x', sizeof text);
    for (int k = 0; k < LARGE_COUNT; k++) {
        large[k][0] = srload_int(k);
        large[k][1] = k == ODD_ROW ? srload_cstr("\x01\x02") : srload_text(text, sizeof text);
    }
    run_sql("CREATE TABLE t (k INT NOT NULL, v VARCHAR(400)) DUPLICATE KEY (k)");
    srload_sink *sink = open_sink("t", "encode_threads=4", _i == 0 ? NO_TIMER : SPOOL);

    assert_ok(srload_sink_append_rows(sink, large[0], 2, LARGE_COUNT, &taken, ERR));

    ck_assert_uint_eq(taken, LARGE_COUNT);
    assert_ok(flush(sink));
    ck_assert_uint_eq(counter(sink, "loads"), 2);
    finish(sink);
    assert_keys("t", LARGE_COUNT);
    assert_rows(text_of("SELECT k FROM t WHERE length(v) != %d", TEXT_BYTES),
                text_of("[[%d]]", ODD_ROW));
}
END_TEST

static void *close_once_loading(void *sink)
{
    await(count_faults_played() > 0);
    srload_sink_close(sink, 0, NULL);
    return NULL;
}

START_TEST(close_ends_a_call_that_waits_for_room)
{
    pthread_t closer;
    srload_sink *sink =
        open_sink("events", "buffer_max_bytes=8KiB", "append_timeout_ms=-1", ENDLESS_WAITS);
    hold_loads(-1);
    ck_assert_int_eq(pthread_create(&closer, NULL, close_once_loading, sink), 0);

    srload_status status = append_rows(sink, 0, ROW_COUNT);

    pthread_join(closer, NULL);
    assert_error(status, SRLOAD_ERR_CLOSED, "closed");
    assert_outcomes(sink, 0, (int)taken, 0);
    srload_sink_free(sink);
}
END_TEST

START_TEST(a_closed_or_inherited_sink_takes_none_and_says_so_for_no_rows_too)
{
    srload_sink *sink = open_sink("events", NO_TIMER);
    pid_t child = fork();
    if (child == 0) {
        _exit(append_rows(sink, 0, _i) == SRLOAD_ERR_FORKED && taken == 0 ? 0 : 1);
    }
    int status = -1;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert_int_eq(status, 0);

    assert_ok(srload_sink_close(sink, 0, ERR));
    assert_error(append_rows(sink, 0, _i), SRLOAD_ERR_CLOSED, "closed");
    ck_assert_uint_eq(taken, 0);
    srload_sink_free(sink);
}
END_TEST

START_TEST(wrong_arguments_take_nothing)
{
    srload_sink *sink = open_sink("events", NO_TIMER);

    assert_error(append_rows(NULL, 0, 0), SRLOAD_ERR_USAGE, "bad_argument");
    assert_error(append_rows(NULL, 0, 5), SRLOAD_ERR_USAGE, "bad_argument");
    ck_assert_uint_eq(taken, 0);
    assert_error(srload_sink_append_rows(sink, NULL, 2, 5, NULL, ERR), SRLOAD_ERR_USAGE,
                 "bad_argument");
    assert_error(srload_sink_append_rows(sink, NULL, 0, 5, NULL, ERR), SRLOAD_ERR_ROW,
                 "column_count");
    assert_status(srload_sink_append_rows(sink, rows[0], 3, 5, NULL, NULL), SRLOAD_ERR_ROW);
    assert_ok(srload_sink_append_rows(sink, NULL, 2, 0, NULL, ERR));

    ck_assert_uint_eq(counter(sink, "rows_appended"), 0);
    assert_it_loads(sink);
}
END_TEST

START_TEST(an_error_of_a_single_row_has_no_index)
{
    srload_sink *sink = open_sink("events", NO_TIMER);
    const char *reason;
    assert_status(append_row(sink, srload_null(), srload_null()), SRLOAD_ERR_ROW);
    ck_assert_int_eq(srload_error_row(last_error, &reason), -1);
    ck_assert_str_eq(reason, srload_error_message(last_error));
    ck_assert_int_eq(srload_error_row(NULL, NULL), -1);
    finish(sink);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("many rows");
    TCase *tests = standin_case(suite);
    tcase_add_checked_fixture(tests, fill_rows, NULL);
    tcase_add_loop_test(tests, any_number_of_rows_is_taken, 0, COUNT(edges));
    tcase_add_loop_test(tests, a_refusal_names_its_row_and_the_caller_can_go_on, 0, COUNT(edges));
    tcase_add_test(tests, rows_keep_their_order_across_turns_and_batches);
    tcase_add_test(tests, a_full_buffer_stops_the_call_at_a_row_that_can_be_given_again);
    tcase_add_test(tests, more_rows_than_the_buffer_holds_wait_for_room);
    tcase_add_loop_test(tests, a_large_call_on_threads_survives_a_change_of_format, 0, 2);
    tcase_add_test(tests, close_ends_a_call_that_waits_for_room);
    tcase_add_loop_test(tests, a_closed_or_inherited_sink_takes_none_and_says_so_for_no_rows_too, 0,
                        2);
    tcase_add_test(tests, wrong_arguments_take_nothing);
    tcase_add_test(tests, an_error_of_a_single_row_has_no_index);
    return suite;
}
