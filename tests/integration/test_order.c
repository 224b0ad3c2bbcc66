/* On a table with keys, no change may overtake an earlier one that could still commit. */
#include "scene.h"

START_TEST(giving_up_order_on_a_keyed_table_is_warned_of)
{
    srload_sink *sink = open_sink("keyed", "max_in_flight=2");
    assert_has(await_message(sink, SRLOAD_EVENT_WARNING, "unordered"), "max_in_flight");
    finish(sink);
}
END_TEST

START_TEST(the_last_change_to_a_key_wins_through_retries)
{
    srload_sink *sink = open_sink("keyed", "batch_max_rows=1", "enable_upsert_delete=true");
    script("[{'at':'be_before_commit','do':'detach','ms':100},"
           "{'at':'be_before_commit','do':'drop','skip':1,'times':2},"
           "{'at':'be_after_commit','do':'drop','skip':2}]");

    assert_ok(append_row(sink, srload_int(1), srload_cstr("first")));
    assert_ok(append_row(sink, srload_int(1), srload_cstr("last")));
    assert_ok(append_row(sink, srload_int(2), srload_cstr("deleted")));
    assert_ok(delete_row(sink, srload_int(2), srload_null()));
    finish(sink);

    ck_assert_int_eq(cluster_stat("faults_pending"), 0);
    assert_rows("SELECT k, v FROM keyed", "[[1,\"last\"]]");
}
END_TEST

/* The first change ends in doubt at once, and the second must not overtake it. */
static void change_a_key_twice(srload_sink *sink)
{
    assert_ok(append_row(sink, srload_int(1), srload_cstr("first")));
    assert_error(flush(sink), SRLOAD_ERR_IN_DOUBT, "retries_exhausted");
    assert_ok(srload_sink_acknowledge(sink, ERR));
    assert_ok(append_row(sink, srload_int(1), srload_cstr("last")));
}

START_TEST(nothing_follows_a_load_in_doubt_until_its_state_is_final)
{
    srload_sink *sink = open_sink("keyed", "max_retries=0");
    script("[{'at':'be_before_commit','do':'detach','ms':300}]");
    script_failure("load_state", "not now", 1);

    change_a_key_twice(sink);

    assert_ok(flush(sink));
    assert_has(await_message(sink, SRLOAD_EVENT_WARNING, "late_answer"), "it did commit");
    ck_assert_int_eq(cluster_stat("loads_committed"), 2);
    assert_rows("SELECT v FROM keyed", "[[\"last\"]]");
    finish(sink);
}
END_TEST

START_TEST(a_flush_behind_a_load_in_doubt_says_what_it_waits_for)
{
    srload_sink *sink = open_sink("keyed", "max_retries=0", ENDLESS_WAITS);
    script("[{'at':'be_before_commit','do':'drop','keep_prepare':true}]");
    script_failure("load_state", "not now", 1);
    change_a_key_twice(sink);

    assert_status(srload_sink_flush(sink, 100, ERR), SRLOAD_ERR_TIMEOUT);

    assert_message_has("can no longer commit");
    assert_error(srload_sink_close(sink, 0, ERR), SRLOAD_ERR_LOAD, "closed");
    assert_outcomes(sink, 0, 1, 1);
    ck_assert_int_eq(count_requests("be", "load"), 1);
    srload_sink_free(sink);
}
END_TEST

START_TEST(where_the_state_cannot_be_learnt_the_next_load_waits_out_the_timeout)
{
    srload_sink *sink =
        open_sink("keyed", "max_retries=0", "load_timeout_ms=2000", "max_retry_backoff_ms=100");
    script("[{'at':'be_before_commit','do':'drop','keep_prepare':true}]");
    script_failure("load_state", "not now", -1);

    change_a_key_twice(sink);
    assert_status(srload_sink_flush(sink, 0, ERR), SRLOAD_ERR_TIMEOUT);
    await(count_requests("be", "load") == 2);

    const json_t *loads = requests_to("be", "load");
    ck_assert_int_ge(number_at(loads, 1, "at_ms") - number_at(loads, 0, "at_ms"), 2000);
    srload_sink_free(sink);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("order");
    TCase *tests = standin_case(suite);
    tcase_add_test(tests, giving_up_order_on_a_keyed_table_is_warned_of);
    tcase_add_test(tests, the_last_change_to_a_key_wins_through_retries);
    tcase_add_test(tests, nothing_follows_a_load_in_doubt_until_its_state_is_final);
    tcase_add_test(tests, a_flush_behind_a_load_in_doubt_says_what_it_waits_for);
    tcase_add_test(tests, where_the_state_cannot_be_learnt_the_next_load_waits_out_the_timeout);
    return suite;
}
