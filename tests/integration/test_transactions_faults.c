/* Two-phase commit through faults, other releases, redirects and deadlines. */
#include "two_phase.h"

static const char *const points[] = {
    "fe_txn",       "txn_begin",       "txn_begun",    "txn_load",   "txn_body",
    "txn_loaded",   "txn_prepare",     "txn_prepared", "txn_commit", "txn_committed",
    "txn_rollback", "txn_rolled_back", "load_state",   "cancel",
};

static const char *const actions[] = {
    "'do':'drop'",
    "'do':'fail','message':'Service is shutting down'",
    "'do':'fail','message':'nobody has seen this before','keep_prepare':true",
    "'do':'reply','status':502,'body':'Bad Gateway'",
    "'do':'reply','status':200,'body':'{\\'Status\\':\\'OK\\'}','truncate':true",
};

/* Makes each of the five calls, and ends with every row once and nothing open. */
static void commit_and_roll_back(srload_sink *sink)
{
    assert_ok(roll_back(sink, prepare_keys(sink, 100, 2)));
    const char *handle = prepare_keys(sink, 0, 3);
    assert_keys("events", 0);
    assert_ok(commit(sink, handle));
    assert_outcomes(sink, 3, 2, 0);
    finish(sink);
    assert_keys("events", 3);
    ck_assert_ptr_null(strchr(label_states(), 'P'));
}

/* Cuts the connections that a node holds, as a proxy would in time. */
static void end_hang(void)
{
    await(count_faults_played() > 0);
    set_nodes("{'fe1':'down','be1':'down','be2':'down'}");
    set_nodes("{'fe1':'up','be1':'up','be2':'up'}");
}

START_TEST(a_fault_at_any_point_changes_no_outcome)
{
    srload_sink *sink = open_two_phase("events", _i % 2 ? "format=csv" : "format=json");
    script("[{'at':'%s',%s}]", points[_i / COUNT(actions)], actions[_i % COUNT(actions)]);

    commit_and_roll_back(sink);

    ck_assert_int_eq(cluster_stat("faults_pending"), 0);
    assert_none_open();
}
END_TEST

static const char *const late_points[] = {"txn_begin", "txn_prepare", "txn_commit", "txn_rollback"};

START_TEST(a_call_that_acts_after_its_connection_broke_changes_no_outcome)
{
    srload_sink *sink = open_two_phase("events", NULL);
    script("[{'at':'%s','do':'detach','ms':%d}]", late_points[_i / 2], _i % 2 ? 1 : 30);

    commit_and_roll_back(sink);

    ck_assert_int_eq(cluster_stat("faults_pending"), 0);
}
END_TEST

START_TEST(a_node_that_dies_in_a_call_changes_no_outcome)
{
    srload_sink *sink = open_two_phase("events", ENDLESS_WAITS);
    script("[{'at':'%s','do':'hang'}]", points[_i]);
    send_keys(sink, 0, 3);

    end_hang();

    assert_ok(commit(sink, prepare(sink)));
    finish(sink);
    assert_keys("events", 3);
    assert_none_open();
}
END_TEST

START_TEST(random_faults_change_no_outcome)
{
    srload_sink *sink = open_two_phase("events", "batch_max_rows=2", "max_retry_backoff_ms=10");
    control_post("/random_faults", "{'seed':%d,'probability':0.1,'max_delay_ms':20}", _i);

    for (int k = 0; k < 20; k += 5) {
        assert_ok(roll_back(sink, prepare_keys(sink, 100, 1)));
        assert_ok(commit(sink, prepare_keys(sink, k, 5)));
    }

    finish(sink);
    assert_keys("events", 20);
    ck_assert_int_gt(count_faults_played(), 0);
    ck_assert_ptr_null(strchr(label_states(), 'P'));
}
END_TEST

static const char *const quirks[] = {"begin_forgets_owner", "no_cancel", "old_reply_fields",
                                     "fe_keeps_alive", "duplicate_label_as_fail"};

START_TEST(lost_replies_are_mended_on_other_releases)
{
    set_cluster("{'%s':true}", quirks[_i]);
    srload_sink *sink = open_two_phase("events", NULL);

    /* The lost question makes the sink repeat a begin. */
    script("[{'at':'txn_begun','do':'drop'},{'at':'txn_prepared','do':'drop'}]");
    script_reply("load_state", 200, "", 1);

    commit_and_roll_back(sink);

    ck_assert_int_eq(cluster_stat("faults_pending"), 0);
    assert_none_open();
}
END_TEST

START_TEST(a_server_without_transactions_is_named_at_once)
{
    set_cluster("{'no_transactions':true}");
    srload_sink *sink = open_two_phase("events", NULL);
    append_keys(sink, 0, 1);

    assert_error(flush(sink), SRLOAD_ERR_LOAD, "bad_request");

    assert_message_has("StarRocks 2.4");
    ck_assert_uint_eq(counter(sink, "retries"), 0);
    srload_sink_free(sink);
}
END_TEST

START_TEST(a_transaction_with_other_rows_than_were_sent_is_rolled_back)
{
    srload_sink *sink = open_two_phase("events", NULL);
    script_reply("txn_prepared", 200, "{'Status':'OK','NumberLoadedRows':1}", 1);
    append_keys(sink, 0, 2);

    assert_error(flush(sink), SRLOAD_ERR_LOAD, "row_count_mismatch");

    assert_states("A");
    assert_outcomes(sink, 0, 2, 0);
    srload_sink_free(sink);
}
END_TEST

START_TEST(exhausted_retries_fail_the_rows_and_leave_nothing_prepared)
{
    srload_sink *sink = open_two_phase("events", "max_retries=2");
    script("[{'at':'txn_prepared','do':'drop','times':-1}]");
    append_keys(sink, 0, 2);

    assert_status(flush(sink), SRLOAD_ERR_LOAD);

    assert_outcomes(sink, 0, 2, 0);
    assert_none_open();
    srload_sink_free(sink);
}
END_TEST

START_TEST(an_ok_that_did_not_commit_is_not_believed)
{
    srload_sink *sink = open_two_phase("events", NULL);
    script_reply("txn_commit", 200, "{'Status':'OK'}", 1);

    commit_and_roll_back(sink);
}
END_TEST

START_TEST(redirect_map_serves_through_the_leader_and_through_a_follower)
{
    const char *named = closed_address();
    set_cluster("{'advertise_be':'%s'}", named);
    srload_sink *sink = open_two_phase(
        "events", text_of("url=%s", environment(_i % 2 ? "STANDIN_FE2" : "STANDIN_FE1")),
        text_of("redirect_map=%s=%s", _i / 2 ? "*" : named, environment("STANDIN_BE1")),
        "max_retries=3");
    script("[{'at':'txn_loaded','do':'drop'}]");

    commit_and_roll_back(sink);

    assert_none_open();
}
END_TEST

typedef srload_status ending(srload_sink *, const char *, int32_t, srload_error **);
static ending *const endings[] = {srload_sink_commit, srload_sink_rollback, srload_sink_recover};

START_TEST(a_call_ends_at_its_deadline_and_may_be_repeated)
{
    srload_sink *dead = open_two_phase("events", NULL);
    const char *handle = prepare_keys(dead, 0, 1);
    srload_sink_free(dead);
    srload_sink *sink = open_two_phase("events", ENDLESS_WAITS, ENDLESS_BACKOFF);
    assert_error(endings[_i](sink, handle, 0, ERR), SRLOAD_ERR_TIMEOUT, "timeout");
    script("[{'at':'load_state','do':'hang'}]");

    while (count_faults_played() == 0) {
        assert_error(endings[_i](sink, handle, 100, ERR), SRLOAD_ERR_TIMEOUT, "timeout");
    }

    assert_message_has("call again");
    assert_states("P");
    assert_ok(endings[_i](sink, handle, -1, ERR));
    assert_states(endings[_i] == srload_sink_rollback ? "A" : "V");
    finish(sink);
}
END_TEST

START_TEST(a_commit_that_times_out_tells_the_last_error)
{
    srload_sink *sink = open_two_phase("events", NULL);
    const char *handle = prepare_keys(sink, 0, 1);
    script_failure("txn_commit", "the journal is stuck", -1);

    await(srload_sink_commit(sink, handle, 200, ERR) == SRLOAD_ERR_TIMEOUT &&
          strstr(srload_error_message(last_error), "the journal is stuck") != NULL);

    ck_assert_uint_eq(counter(sink, "rows_prepared"), 1);
    srload_sink_free(sink);
}
END_TEST

START_TEST(rows_of_a_prepare_that_timed_out_are_in_the_next_handle)
{
    srload_sink *sink = open_two_phase("events", ENDLESS_WAITS);
    script("[{'at':'txn_prepare','do':'hang'}]");
    append_keys(sink, 0, 2);
    char *handle = NULL;

    assert_error(srload_sink_prepare(sink, 20, &handle, ERR), SRLOAD_ERR_TIMEOUT, "timeout");

    ck_assert_ptr_null(handle);
    end_hang();
    assert_ok(commit(sink, prepare_keys(sink, 2, 1)));
    assert_keys("events", 3);
    finish(sink);
}
END_TEST

START_TEST(close_rolls_back_a_transaction_that_it_cuts_short)
{
    srload_sink *sink = open_two_phase("events", ENDLESS_WAITS);
    script("[{'at':'%s','do':'hang'}]", points[_i]);
    send_keys(sink, 0, 2);
    await(count_faults_played() == 1);

    assert_error(srload_sink_close(sink, PATIENCE_MS, ERR), SRLOAD_ERR_LOAD, "closed");

    assert_outcomes(sink, 0, 2, 0);
    assert_none_open();
    srload_sink_free(sink);
}
END_TEST

Suite *test_suite(void)
{
    enum {
        POINTS_UP_TO_PREPARED = 8
    };
    Suite *suite = suite_create("faults in transactions");
    TCase *tests = standin_case(suite);
    tcase_add_loop_test(tests, a_fault_at_any_point_changes_no_outcome, 0,
                        COUNT(points) * COUNT(actions));
    tcase_add_loop_test(tests, a_call_that_acts_after_its_connection_broke_changes_no_outcome, 0,
                        2 * COUNT(late_points));
    tcase_add_loop_test(tests, a_node_that_dies_in_a_call_changes_no_outcome, 0,
                        POINTS_UP_TO_PREPARED);
    tcase_add_loop_test(tests, random_faults_change_no_outcome, 1, 4);
    tcase_add_loop_test(tests, lost_replies_are_mended_on_other_releases, 0, COUNT(quirks));
    tcase_add_test(tests, a_server_without_transactions_is_named_at_once);
    tcase_add_test(tests, a_transaction_with_other_rows_than_were_sent_is_rolled_back);
    tcase_add_test(tests, exhausted_retries_fail_the_rows_and_leave_nothing_prepared);
    tcase_add_test(tests, an_ok_that_did_not_commit_is_not_believed);
    tcase_add_loop_test(tests, redirect_map_serves_through_the_leader_and_through_a_follower, 0, 4);
    tcase_add_loop_test(tests, a_call_ends_at_its_deadline_and_may_be_repeated, 0, COUNT(endings));
    tcase_add_test(tests, a_commit_that_times_out_tells_the_last_error);
    tcase_add_test(tests, rows_of_a_prepare_that_timed_out_are_in_the_next_handle);
    tcase_add_loop_test(tests, close_rolls_back_a_transaction_that_it_cuts_short, 0,
                        POINTS_UP_TO_PREPARED);
    return suite;
}
