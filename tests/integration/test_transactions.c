/* Two-phase commit in a host that stays alive: what is visible, counted and reported when. */
#include <pthread.h>
#include <stdbool.h>

#include "two_phase.h"

START_TEST(rows_are_invisible_and_pending_until_the_commit)
{
    srload_sink *sink = open_two_phase("events", _i ? "format=csv" : "format=json");
    append_keys(sink, 0, 2);
    assert_ok(flush(sink));
    append_keys(sink, 2, 3);
    assert_ok(srload_sink_mark(sink, 50, ERR));

    const char *handle = prepare(sink);

    assert_states("PP");
    assert_keys("events", 0);
    assert_outcomes(sink, 0, 0, 0);
    ck_assert_uint_eq(counter(sink, "rows_pending"), 5);
    ck_assert_uint_eq(counter(sink, "rows_prepared"), 5);
    ck_assert_uint_eq(counter(sink, "mark_settled"), 0);
    ck_assert_uint_eq(counter(sink, "loads"), 0);

    assert_ok(commit(sink, handle));

    assert_states("VV");
    assert_keys("events", 5);
    assert_outcomes(sink, 5, 0, 0);
    ck_assert_uint_eq(counter(sink, "rows_prepared"), 0);
    ck_assert_uint_eq(counter(sink, "mark_settled"), 50);
    ck_assert_uint_eq(counter(sink, "loads"), 2);
    assert_has(await_message(sink, SRLOAD_EVENT_LOADED, "loaded"), "2 rows loaded");
    assert_has(await_message(sink, SRLOAD_EVENT_LOADED, "loaded"), "3 rows loaded");
    finish(sink);
}
END_TEST

START_TEST(each_handle_covers_only_its_own_rows)
{
    srload_sink *sink = open_two_phase("events", NULL);
    append_keys(sink, 0, 2);
    assert_ok(srload_sink_mark(sink, 20, ERR));
    const char *first = prepare(sink);
    const char *empty = prepare(sink);
    append_keys(sink, 2, 1);
    assert_ok(srload_sink_mark(sink, 30, ERR));
    const char *second = prepare(sink);

    assert_ok(commit(sink, empty));
    assert_states("PP");
    assert_ok(commit(sink, first));
    assert_keys("events", 2);
    ck_assert_uint_eq(counter(sink, "mark_settled"), 20);
    assert_ok(commit(sink, second));
    assert_keys("events", 3);
    ck_assert_uint_eq(counter(sink, "mark_settled"), 30);
    finish(sink);
}
END_TEST

START_TEST(a_commit_may_be_repeated_by_any_sink)
{
    srload_sink *sinks[] = {open_two_phase("events", "batch_max_rows=2"),
                            open_two_phase("events", NULL)};
    const char *handle = prepare_keys(sinks[0], 0, 5);

    for (int turn = _i; turn < _i + 4; turn++) {
        assert_ok(commit(sinks[turn % 2], handle));
        assert_keys("events", 5);
    }

    assert_error(roll_back(sinks[_i], handle), SRLOAD_ERR_USAGE, "already_committed");
    assert_outcomes(sinks[0], 5, 0, 0);
    assert_outcomes(sinks[1], 0, 0, 0);
    finish(sinks[0]);
    finish(sinks[1]);
}
END_TEST

START_TEST(a_rollback_may_be_repeated_by_any_sink_and_is_no_sticky_failure)
{
    srload_sink *sinks[] = {open_two_phase("events", "batch_max_rows=2"),
                            open_two_phase("events", NULL)};
    const char *handle = prepare_keys(sinks[0], 0, 5);

    for (int turn = _i; turn < _i + 4; turn++) {
        assert_ok(roll_back(sinks[turn % 2], handle));
        assert_states("AAA");
    }

    assert_error(commit(sinks[_i], handle), SRLOAD_ERR_LOAD, "aborted");
    assert_ok(commit(sinks[0], prepare_keys(sinks[0], 0, 5)));
    assert_keys("events", 5);
    assert_outcomes(sinks[0], 5, 5, 0);
    finish(sinks[0]);
    finish(sinks[1]);
}
END_TEST

START_TEST(a_checkpoint_may_be_larger_than_the_buffer)
{
    srload_sink *sink = open_two_phase("events", "buffer_max_bytes=64KiB");

    const char *handle = prepare_keys(sink, 0, 20000);

    assert_keys("events", 0);
    ck_assert_uint_gt(strlen(label_states()), 5);
    assert_ok(commit(sink, handle));
    finish(sink);
    assert_keys("events", 20000);
}
END_TEST

START_TEST(a_bad_row_stops_prepare_until_it_is_acknowledged)
{
    bool isolates = _i;
    srload_sink *sink =
        open_two_phase("events", isolates ? "on_bad_row=isolate" : "on_bad_row=fail_batch");
    append_keys(sink, 0, 4);
    assert_ok(append_raw(sink, "{\"k\":null,\"v\":\"bad\"}"));
    append_keys(sink, 4, 4);
    char *handle = NULL;

    assert_error(srload_sink_prepare(sink, PATIENCE_MS, &handle, ERR), SRLOAD_ERR_LOAD, "bad_rows");

    ck_assert_ptr_null(handle);
    assert_message_has("NULL value");
    assert_keys("events", 0);
    srload_event *event = await_event(sink, SRLOAD_EVENT_FAILED);
    ck_assert_int_eq(count_held_rows(event), isolates ? 1 : 9);
    srload_event_free(event);
    assert_ok(srload_sink_acknowledge(sink, ERR));
    assert_ok(commit(sink, prepare(sink)));
    assert_outcomes(sink, isolates ? 8 : 0, isolates ? 1 : 9, 0);
    assert_keys("events", isolates ? 8 : 0);
    assert_none_open();
    finish(sink);
}
END_TEST

START_TEST(deletes_and_upserts_take_effect_in_their_order)
{
    srload_sink *sink = open_two_phase("keyed", "enable_upsert_delete=true", "batch_max_rows=3");
    set_cluster("{'delete_wins_in_load':true}");
    append_keys(sink, 1, 3);
    assert_ok(delete_row(sink, srload_int(1), srload_null()));
    assert_ok(append_row(sink, srload_int(1), srload_cstr("again")));
    assert_ok(delete_row(sink, srload_int(2), srload_null()));
    assert_ok(append_row(sink, srload_int(3), srload_cstr("last")));

    assert_ok(commit(sink, prepare(sink)));

    assert_outcomes(sink, 7, 0, 0);
    assert_rows("SELECT * FROM keyed ORDER BY k", "[[1,\"again\"],[3,\"last\"]]");
    finish(sink);
}
END_TEST

START_TEST(batches_that_overtake_each_other_still_commit_in_order)
{
    set_cluster("{'prepared_needs_its_leader':false}");
    srload_sink *sink = open_two_phase("keyed", "max_in_flight=2", ENDLESS_WAITS);
    script("[{'at':'fe_txn','do':'hang','node':'fe1'}]");
    assert_ok(append_row(sink, srload_int(1), srload_cstr("older")));
    srload_sink_flush(sink, 0, NULL);
    await(count_faults_played() == 1);
    assert_ok(append_row(sink, srload_int(1), srload_cstr("newer")));
    srload_sink_flush(sink, 0, NULL);
    await(counter(sink, "rows_prepared") == 1);
    set_nodes("{'fe1':'down'}");

    assert_ok(commit(sink, prepare(sink)));

    set_nodes("{'fe1':'up'}");
    assert_rows("SELECT v FROM keyed", "[[\"newer\"]]");
    finish(sink);
}
END_TEST

START_TEST(rows_that_a_where_leaves_out_count_as_filtered)
{
    srload_sink *sink = open_two_phase("events", "header.where=k < 3", "batch_max_rows=2");

    assert_ok(commit(sink, prepare_keys(sink, 0, 6)));

    assert_outcomes(sink, 3, 0, 0);
    ck_assert_uint_eq(counter(sink, "rows_filtered"), 3);
    assert_keys("events", 3);
    assert_none_open();
    finish(sink);
}
END_TEST

START_TEST(csv_needs_no_header_that_a_transaction_ignores)
{
    srload_sink *sink = open_two_phase("events", "format=csv");
    assert_ok(append_row(sink, srload_int(1), srload_cstr(" \"a\",\\\n")));
    assert_ok(append_row(sink, srload_int(2), srload_null()));

    assert_ok(commit(sink, prepare(sink)));

    assert_rows("SELECT v FROM events ORDER BY k", "[[\" \\\"a\\\",\\\\\\n\"],[null]]");
    finish(sink);
}
END_TEST

START_TEST(a_commit_waits_for_visibility_only_when_asked)
{
    srload_sink *sink = open_two_phase("events", NULL);
    srload_sink *waiting = open_two_phase("events", "wait_visible=true");
    set_cluster("{'publish_delay_ms':100}");
    assert_ok(commit(waiting, prepare_keys(waiting, 0, 1)));
    assert_states("V");
    set_cluster("{'publish_delay_ms':3600000}");
    const char *handle = prepare_keys(sink, 1, 2);

    assert_ok(commit(sink, handle));

    assert_states("VC");
    assert_outcomes(sink, 2, 0, 0);
    assert_error(srload_sink_commit(waiting, handle, 200, ERR), SRLOAD_ERR_TIMEOUT, "timeout");
    finish(waiting);
    finish(sink);
}
END_TEST

enum {
    THREAD_COUNT = 3,
    KEYS_EACH = 400
};

static srload_sink *shared;

static void *append_share(void *first)
{
    for (int i = 0; i < KEYS_EACH; i++) {
        srload_value row[] = {srload_int(*(int *)first + i), srload_null()};
        srload_sink_append_row(shared, row, COUNT(row), NULL);
        if (i % 100 == 0) {
            srload_sink_flush(shared, PATIENCE_MS, NULL);
        }
    }
    return NULL;
}

START_TEST(other_threads_may_append_during_prepare)
{
    shared = open_two_phase("events", "batch_max_rows=70");
    pthread_t threads[THREAD_COUNT];
    int firsts[THREAD_COUNT];
    for (int i = 0; i < THREAD_COUNT; i++) {
        firsts[i] = i * KEYS_EACH;
        ck_assert_int_eq(pthread_create(&threads[i], NULL, append_share, &firsts[i]), 0);
    }

    for (uint64_t before = 0; before < THREAD_COUNT * KEYS_EACH;) {
        before = counter(shared, "rows_appended");
        assert_ok(commit(shared, prepare(shared)));
        ck_assert_uint_ge(counter(shared, "rows_loaded"), before);
        ck_assert_int_eq(cluster_stat("rows_loaded"), counter(shared, "rows_loaded"));
    }

    for (int i = 0; i < THREAD_COUNT; i++) {
        pthread_join(threads[i], NULL);
    }
    finish(shared);
    assert_keys("events", THREAD_COUNT * KEYS_EACH);
}
END_TEST

START_TEST(close_rolls_back_what_is_in_no_handle_and_leaves_the_rest)
{
    srload_sink *sink = open_two_phase("events", NULL);
    const char *handle = prepare_keys(sink, 0, 2);
    load_keys(sink, 2, 3);
    append_keys(sink, 5, 1);

    assert_status(srload_sink_close(sink, PATIENCE_MS, ERR), SRLOAD_ERR_LOAD);

    assert_states("PA");
    assert_outcomes(sink, 0, 4, 0);
    await_message(sink, SRLOAD_EVENT_FAILED, "closed");
    await_message(sink, SRLOAD_EVENT_FAILED, "no_checkpoint");
    assert_ok(srload_sink_acknowledge(sink, ERR));
    assert_error(srload_sink_close(sink, 0, ERR), SRLOAD_ERR_TIMEOUT, "not_committed");
    char *none = NULL;
    assert_error(srload_sink_prepare(sink, 0, &none, ERR), SRLOAD_ERR_CLOSED, "closed");
    assert_ok(commit(sink, handle));
    assert_keys("events", 2);
    finish(sink);
}
END_TEST

START_TEST(a_second_close_rolls_back_what_the_first_had_no_time_for)
{
    srload_sink *sink = open_two_phase("events", NULL);
    load_keys(sink, 0, 1);
    assert_error(srload_sink_close(sink, 0, ERR), SRLOAD_ERR_LOAD, "no_checkpoint");
    assert_states("P");

    assert_error(srload_sink_close(sink, PATIENCE_MS, ERR), SRLOAD_ERR_LOAD, "no_checkpoint");

    assert_states("A");
    srload_sink_free(sink);
}
END_TEST

START_TEST(close_after_the_last_commit_needs_no_server)
{
    srload_sink *sink = open_two_phase("events", NULL);
    assert_ok(commit(sink, prepare_keys(sink, 0, 1)));
    int request_count = count_requests("", "");

    finish(sink);

    ck_assert_int_eq(count_requests("", ""), request_count);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("transactions");
    TCase *tests = standin_case(suite);
    tcase_add_loop_test(tests, rows_are_invisible_and_pending_until_the_commit, 0, 2);
    tcase_add_test(tests, each_handle_covers_only_its_own_rows);
    tcase_add_loop_test(tests, a_commit_may_be_repeated_by_any_sink, 0, 2);
    tcase_add_loop_test(tests, a_rollback_may_be_repeated_by_any_sink_and_is_no_sticky_failure, 0,
                        2);
    tcase_add_test(tests, a_checkpoint_may_be_larger_than_the_buffer);
    tcase_add_loop_test(tests, a_bad_row_stops_prepare_until_it_is_acknowledged, 0, 2);
    tcase_add_test(tests, deletes_and_upserts_take_effect_in_their_order);
    tcase_add_test(tests, batches_that_overtake_each_other_still_commit_in_order);
    tcase_add_test(tests, rows_that_a_where_leaves_out_count_as_filtered);
    tcase_add_test(tests, csv_needs_no_header_that_a_transaction_ignores);
    tcase_add_test(tests, a_commit_waits_for_visibility_only_when_asked);
    tcase_add_test(tests, other_threads_may_append_during_prepare);
    tcase_add_test(tests, close_rolls_back_what_is_in_no_handle_and_leaves_the_rest);
    tcase_add_test(tests, a_second_close_rolls_back_what_the_first_had_no_time_for);
    tcase_add_test(tests, close_after_the_last_commit_needs_no_server);
    return suite;
}
