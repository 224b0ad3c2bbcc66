/* A reply that never comes, or makes no sense, must neither lose a row nor double it. */
#include "scene.h"

/* All attempts from `first` on had one label, and all that sent a whole body sent the same. */
static void assert_one_label_and_body(int first)
{
    const json_t *loads = requests_to("be", "load");
    int last = (int)json_array_size(loads) - 1;
    const char *digest = NULL;
    for (int i = last; i >= first; i--) {
        ck_assert_str_eq(text_at(loads, i, "label"), text_at(loads, last, "label"));
        ck_assert_str_eq(header_at(loads, i, "content-length"),
                         header_at(loads, last, "content-length"));
        if (strcmp(text_of("%d", number_at(loads, i, "body_bytes")),
                   header_at(loads, i, "content-length")) == 0) {
            digest = digest != NULL ? digest : text_at(loads, i, "body_sha256");
            ck_assert_str_eq(text_at(loads, i, "body_sha256"), digest);
        }
    }
    ck_assert_ptr_nonnull(digest);
}

static int count_attempts(void)
{
    return count_requests("be", "load");
}

/* With both FEs in the url, a question may reach the leader by way of the follower. */
static const json_t *questions(void)
{
    return requests_to("fe1", "load_state");
}

static const char *const points[] = {"fe_load", "be_header",        "be_begun",
                                     "be_body", "be_before_commit", "be_after_commit"};

static const char *const mishaps[] = {
    "'do':'drop'",
    "'do':'fail','message':'FE RPC failure'",
    "'do':'fail','message':'something new'",
    "'do':'reply','status':502,'body':'<html>Bad Gateway</html>'",
    "'do':'reply','body':''",
    "'do':'reply','body':'[\\u0000\\u0001'",
    "'do':'reply','body':'{\\'Status\\':\\'Splendid\\'}'",
    "'do':'reply','body':'{\\'Status\\':\\'Success\\'}','pad_to':99,'truncate':true",
    "'do':'reply','body':'{\\'Status\\':\\'Success\\'}','pad_to':2000000",
};

START_TEST(a_batch_is_loaded_once_whatever_becomes_of_the_reply)
{
    srload_sink *sink = open_sink("events", "max_in_flight=1");

    /* One sink meets them all, so some strike a connection that has been used before. */
    for (int i = 0; i < COUNT(mishaps); i++) {
        int first = count_attempts();
        script("[{'at':'%s',%s}]", points[_i], mishaps[i]);
        append_keys(sink, 3 * i, 3);

        assert_ok(flush(sink));

        ck_assert_int_eq(cluster_stat("faults_pending"), 0);
        assert_one_label_and_body(first);
        assert_keys("events", 3 * (i + 1));
    }
    assert_outcomes(sink, 3 * COUNT(mishaps), 0, 0);
    finish(sink);
}
END_TEST

START_TEST(a_body_stays_frozen_while_more_rows_arrive)
{
    srload_sink *sink = open_sink("keyed", "enable_upsert_delete=true", NO_TIMER, ENDLESS_WAITS);
    script("[{'at':'be_before_commit','do':'drop'},{'at':'be_header','do':'hang','skip':1}]");
    assert_ok(delete_row(sink, srload_int(5), srload_null()));
    send_keys(sink, 0, 5);
    await(count_faults_played() == 2);

    /* Within one batch, this upsert would take the delete out of the body. */
    append_keys(sink, 5, 1);
    release_loads();
    await(counter(sink, "loads") == 1);

    assert_one_label_and_body(0);
    finish(sink);
    assert_keys("keyed", 6);
}
END_TEST

START_TEST(a_large_body_that_was_cut_is_sent_again_from_its_start)
{
    run_sql("CREATE TABLE large (k INT NOT NULL, v VARCHAR(1048576)) DUPLICATE KEY (k)");
    srload_sink *sink = open_sink("large", NO_TIMER);
    script("[{'at':'be_body','do':'drop'},{'at':'be_before_commit','do':'drop'}]");
    const char *text = text_of("%0100000d", 0);
    for (int k = 0; k < 80; k++) {
        assert_ok(append_row(sink, srload_int(k), srload_cstr(text)));
    }
    finish(sink);

    ck_assert_int_ge(count_attempts(), 3);
    assert_one_label_and_body(0);
    assert_keys("large", 80);
}
END_TEST

START_TEST(a_committed_load_is_asked_about_and_not_sent_again)
{
    srload_sink *sink = open_sink("events", "max_retries=0");
    script("[{'at':'be_after_commit','do':'drop'}]");
    append_keys(sink, 0, 3);
    finish(sink);

    ck_assert_int_eq(count_attempts(), 1);
    ck_assert_str_eq(text_at(questions(), 0, "state"), "VISIBLE");
    assert_keys("events", 3);
}
END_TEST

START_TEST(a_load_that_commits_after_its_connection_broke_is_awaited)
{
    srload_sink *sink = open_sink("events", "max_retries=0");
    script("[{'at':'be_before_commit','do':'detach','ms':200}]");
    append_keys(sink, 0, 3);
    finish(sink);

    ck_assert_int_eq(count_attempts(), 1);
    ck_assert_int_eq(count_requests("", "cancel"), 0);
    assert_keys("events", 3);
}
END_TEST

static const char *const silent_points[] = {"be_begun", "be_before_commit", "be_after_commit"};

START_TEST(a_server_that_never_answers_is_left_at_the_load_timeout)
{
    srload_sink *sink = open_sink("events", "load_timeout_ms=1");
    script("[{'at':'%s','do':'hang'}]", silent_points[_i]);
    append_keys(sink, 0, 3);
    finish(sink);

    ck_assert_str_eq(header_at(requests_to("be", "load"), 0, "timeout"), "1");
    assert_one_label_and_body(0);
    assert_keys("events", 3);
}
END_TEST

static const char *const duplicate_wordings[] = {"{}", "{'duplicate_label_as_fail':true}"};

START_TEST(a_resend_that_meets_its_own_commit_counts_as_loaded)
{
    set_cluster("%s", duplicate_wordings[_i]);
    srload_sink *sink = open_sink("events", NO_TIMER);
    script("[{'at':'be_after_commit','do':'drop'}]");

    /* Both questions that precede the resend are answered before the first request arrives. */
    for (int i = 0; i < 2; i++) {
        script_reply("load_state", 200, "{'state':'UNKNOWN','status':'OK'}", 1);
        script_reply("load_state", 200, "{'state':'ABORTED','status':'OK'}", 1);
    }
    append_keys(sink, 0, 3);

    assert_ok(flush(sink));

    assert_outcomes(sink, 3, 0, 0);
    ck_assert_int_eq(count_attempts(), 2);
    assert_one_label_and_body(0);
    assert_keys("events", 3);
    finish(sink);
}
END_TEST

START_TEST(a_label_that_is_held_without_its_body_is_cancelled)
{
    set_cluster("%s", duplicate_wordings[_i]);
    srload_sink *sink = open_sink("events", ENDLESS_WAITS);
    script("[{'at':'be_begun','do':'drop','keep_prepare':true}]");
    append_keys(sink, 0, 3);
    finish(sink);

    ck_assert_int_eq(count_requests("fe1", "cancel"), 1);
    assert_one_label_and_body(0);
    assert_keys("events", 3);
}
END_TEST

START_TEST(without_cancel_a_held_label_is_waited_out)
{
    set_cluster("{'no_cancel':true}");
    srload_sink *sink = open_sink("events", "load_timeout_ms=1000");
    script("[{'at':'be_begun','do':'drop','keep_prepare':true}]");
    append_keys(sink, 0, 3);
    finish(sink);

    assert_one_label_and_body(0);
    assert_keys("events", 3);
}
END_TEST

START_TEST(a_clash_at_the_first_attempt_is_never_taken_for_success)
{
    srload_sink *sink = open_sink("events", NO_TIMER);
    script_reply("be_header", 200,
                 "{'Status':'Label Already Exists','ExistingJobStatus':'FINISHED'}", 1);
    append_keys(sink, 0, 3);
    finish(sink);

    const json_t *loads = requests_to("be", "load");
    ck_assert_str_ne(text_at(loads, 0, "label"), text_at(loads, 1, "label"));
    assert_keys("events", 3);
}
END_TEST

START_TEST(a_clash_after_the_first_body_went_out_is_in_doubt)
{
    srload_sink *sink = open_sink("events", NO_TIMER);
    script_reply("be_after_commit", 200,
                 "{'Status':'Label Already Exists','ExistingJobStatus':'FINISHED'}", 1);
    append_keys(sink, 0, 3);

    assert_error(flush(sink), SRLOAD_ERR_IN_DOUBT, "label_clash");

    assert_keys("events", 3);
    srload_sink_free(sink);
}
END_TEST

START_TEST(success_for_a_body_that_was_never_taken_is_not_believed)
{
    srload_sink *sink = open_sink("events", NO_TIMER);
    script_reply(points[_i], 200, "{'Status':'Success','NumberLoadedRows':3}", 1);
    append_keys(sink, 0, 3);
    finish(sink);
    assert_keys("events", 3);
}
END_TEST

START_TEST(a_first_label_that_is_lost_with_its_leader_is_sent_again)
{
    srload_sink *sink = open_sink("events", NO_TIMER);
    script("[{'at':'be_before_commit','do':'drop','keep_prepare':true}]");
    send_keys(sink, 0, 3);
    await(count_requests("", "load_state") > 0);

    control_post("/leader", "{'node':'fe2'}");

    finish(sink);
    assert_one_label_and_body(0);
    assert_keys("events", 3);
}
END_TEST

START_TEST(a_label_that_is_evicted_at_once_is_in_doubt_and_not_sent_again)
{
    srload_sink *sink = open_sink("events", _i == 0 ? NO_TIMER : "label_window_ms=3600000");
    script("[{'at':'be_after_commit','do':'drop','forget':true}]");
    append_keys(sink, 0, 3);

    assert_error(flush(sink), SRLOAD_ERR_IN_DOUBT, "label_forgotten");

    assert_message_has(text_at(requests_to("be", "load"), 0, "label"));
    assert_outcomes(sink, 0, 0, 3);
    ck_assert_int_eq(count_attempts(), 1);
    assert_keys("events", 3);
    srload_sink_free(sink);
}
END_TEST

START_TEST(without_an_earlier_label_only_the_users_window_is_trusted)
{
    srload_sink *sink = open_sink("events", _i == 0 ? NO_TIMER : "label_window_ms=3600000");
    script_reply("fe_txn", 403, "", -1);
    script("[{'at':'be_before_commit','do':'drop','forget':true}]");
    append_keys(sink, 0, 3);

    assert_status(flush(sink), _i == 0 ? SRLOAD_ERR_IN_DOUBT : SRLOAD_OK);

    assert_keys("events", _i == 0 ? 0 : 3);
    srload_sink_free(sink);
}
END_TEST

START_TEST(only_a_first_load_needs_a_label_of_its_own_before_it)
{
    srload_sink *sink = open_sink("events", NO_TIMER);
    ck_assert_int_eq(count_requests("", "txn_begin"), 0);
    load_keys(sink, 0, 1);
    load_keys(sink, 1, 1);

    ck_assert_int_eq(count_requests("be", "txn_begin"), 1);
    ck_assert_int_eq(count_requests("be", "txn_rollback"), 1);
    finish(sink);
}
END_TEST

/* Another load may rely on the first, which would seem remembered although it was evicted. */
START_TEST(a_label_that_serves_as_proof_is_never_begun_again)
{
    srload_sink *sink = open_sink("events", NO_TIMER);
    script("[{'at':'txn_rolled_back','do':'reply','status':502,'body':''}]");
    script_failure("be_header", "FE RPC failure", 1);
    load_keys(sink, 0, 1);

    const json_t *begun = requests_to("be", "txn_begin");
    ck_assert_uint_eq(json_array_size(begun), 2);
    ck_assert_str_ne(text_at(begun, 0, "label"), text_at(begun, 1, "label"));
    assert_one_label_and_body(0);
    finish(sink);
}
END_TEST

START_TEST(a_request_that_a_proxy_may_still_deliver_is_in_doubt_at_close)
{
    srload_sink *sink = open_sink("events", NO_TIMER);
    script("[{'at':'be_before_commit','do':'reply','status':504,'forget':true}]");
    script("[{'at':'be_header','do':'reply','status':503,'skip':1,'times':-1}]");
    send_keys(sink, 0, 3);
    await(count_attempts() >= 2);

    assert_error(srload_sink_close(sink, 0, ERR), SRLOAD_ERR_IN_DOUBT, "closed");

    assert_outcomes(sink, 0, 0, 3);
    srload_sink_free(sink);
}
END_TEST

START_TEST(an_earlier_label_that_is_remembered_proves_a_load_missing)
{
    srload_sink *sink = open_sink("events", NO_TIMER);
    load_keys(sink, 0, 1);
    script("[{'at':'be_before_commit','do':'drop','forget':true}]");

    append_keys(sink, 1, 2);
    finish(sink);

    ck_assert_str_eq(text_at(questions(), 1, "label"),
                     text_at(requests_to("be", "load"), 0, "label"));
    assert_one_label_and_body(1);
    assert_keys("events", 3);
}
END_TEST

START_TEST(an_earlier_label_that_is_forgotten_too_proves_nothing)
{
    srload_sink *sink = open_sink("events", NO_TIMER);
    load_keys(sink, 0, 1);
    control_post("/labels", "{'db':'" TEST_DATABASE "','evict':'all'}");
    script("[{'at':'be_after_commit','do':'drop','forget':true}]");

    append_keys(sink, 1, 2);

    assert_error(flush(sink), SRLOAD_ERR_IN_DOUBT, "label_forgotten");
    assert_outcomes(sink, 1, 0, 2);
    assert_keys("events", 3);
    srload_sink_free(sink);
}
END_TEST

START_TEST(a_question_that_fails_is_asked_again)
{
    srload_sink *sink = open_sink("events", "retry_backoff_ms=0");
    script("[{'at':'be_after_commit','do':'drop'}]");
    for (int i = 0; i < COUNT(mishaps); i++) {
        script("[{'at':'load_state',%s}]", mishaps[i]);
    }
    append_keys(sink, 0, 3);
    finish(sink);

    ck_assert_int_eq(cluster_stat("faults_pending"), 0);
    ck_assert_int_eq(count_attempts(), 1);
    assert_keys("events", 3);
}
END_TEST

START_TEST(questions_that_fail_past_max_retries_leave_the_batch_in_doubt)
{
    srload_sink *sink = open_sink("events", "max_retries=2");
    script("[{'at':'be_after_commit','do':'drop'}]");
    script_failure("load_state", "not now", -1);
    append_keys(sink, 0, 3);

    assert_error(flush(sink), SRLOAD_ERR_IN_DOUBT, "retries_exhausted");

    assert_message_has("not now");
    ck_assert_int_eq(count_faults_played(), 1 + 3);
    assert_keys("events", 3);
    srload_sink_free(sink);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("lost replies");
    TCase *tests = standin_case(suite);
    tcase_add_loop_test(tests, a_batch_is_loaded_once_whatever_becomes_of_the_reply, 0,
                        COUNT(points));
    tcase_add_test(tests, a_body_stays_frozen_while_more_rows_arrive);
    tcase_add_test(tests, a_large_body_that_was_cut_is_sent_again_from_its_start);
    tcase_add_test(tests, a_committed_load_is_asked_about_and_not_sent_again);
    tcase_add_test(tests, a_load_that_commits_after_its_connection_broke_is_awaited);
    tcase_add_loop_test(tests, a_server_that_never_answers_is_left_at_the_load_timeout, 0,
                        COUNT(silent_points));
    tcase_add_loop_test(tests, a_resend_that_meets_its_own_commit_counts_as_loaded, 0,
                        COUNT(duplicate_wordings));
    tcase_add_loop_test(tests, a_label_that_is_held_without_its_body_is_cancelled, 0,
                        COUNT(duplicate_wordings));
    tcase_add_test(tests, without_cancel_a_held_label_is_waited_out);
    tcase_add_test(tests, a_clash_at_the_first_attempt_is_never_taken_for_success);
    tcase_add_test(tests, a_clash_after_the_first_body_went_out_is_in_doubt);
    tcase_add_loop_test(tests, success_for_a_body_that_was_never_taken_is_not_believed, 0, 3);
    tcase_add_test(tests, a_first_label_that_is_lost_with_its_leader_is_sent_again);
    tcase_add_loop_test(tests, a_label_that_is_evicted_at_once_is_in_doubt_and_not_sent_again, 0,
                        2);
    tcase_add_loop_test(tests, without_an_earlier_label_only_the_users_window_is_trusted, 0, 2);
    tcase_add_test(tests, only_a_first_load_needs_a_label_of_its_own_before_it);
    tcase_add_test(tests, a_label_that_serves_as_proof_is_never_begun_again);
    tcase_add_test(tests, a_request_that_a_proxy_may_still_deliver_is_in_doubt_at_close);
    tcase_add_test(tests, an_earlier_label_that_is_remembered_proves_a_load_missing);
    tcase_add_test(tests, an_earlier_label_that_is_forgotten_too_proves_nothing);
    tcase_add_test(tests, a_question_that_fails_is_asked_again);
    tcase_add_test(tests, questions_that_fail_past_max_retries_leave_the_batch_in_doubt);
    return suite;
}
