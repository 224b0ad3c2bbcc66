#include "unit/delivery.h"

static void lose_reply(const char *options)
{
    start_delivery(options);
    cut(AFTER_BODY);
}

static const struct {
    const char *state;
    srl_step step;
    srl_outcome outcome;
} states[] = {
    {"VISIBLE", SRL_STEP_DONE, SRL_LOADED},     {"COMMITTED", SRL_STEP_DONE, SRL_LOADED},
    {"PREPARE", SRL_STEP_ASK, SRL_PENDING},     {"PREPARED", SRL_STEP_ASK, SRL_PENDING},
    {"ABORTED", SRL_STEP_SEND, SRL_PENDING},    {"UNKNOWN", SRL_STEP_DONE, SRL_IN_DOUBT},
    {"A NEW STATE", SRL_STEP_ASK, SRL_PENDING},
};

START_TEST(the_state_of_the_label_decides_after_a_lost_reply)
{
    lose_reply("");
    answer_state(states[_i].state);
    assert_next(states[_i].step);
    ck_assert_int_eq(delivery.outcome, states[_i].outcome);
    ck_assert(delivery.step == SRL_STEP_DONE || delivery.due_ms > now_ms);
}
END_TEST

START_TEST(unknown_means_not_loaded_only_within_the_window)
{
    lose_reply("label_window_ms=1000");
    now_ms += 700;
    answer_state("UNKNOWN");
    answer_state("UNKNOWN");
    assert_next(SRL_STEP_SEND);

    cut(AFTER_BODY);
    now_ms += 1001;
    answer_state("UNKNOWN");
    assert_ended(SRL_IN_DOUBT, SRL_REASON_LABEL_FORGOTTEN);
}
END_TEST

START_TEST(the_window_starts_when_the_attempt_did)
{
    start_delivery("label_window_ms=1000");
    srl_load_advance(&delivery, &policy, &(srl_verdict){.body_sent = true},
                     &(srl_moment){.step_started_ms = now_ms - 2000, .now_ms = now_ms});
    answer_state("UNKNOWN");
    assert_ended(SRL_IN_DOUBT, SRL_REASON_LABEL_FORGOTTEN);
}
END_TEST

START_TEST(aborted_may_be_about_an_earlier_attempt_than_one_that_is_delayed)
{
    start_delivery("");
    answer(200, FAIL("Too many versions"), AFTER_BODY);
    cut(AFTER_BODY);
    answer_state("ABORTED");
    answer_state("ABORTED");
    assert_next(SRL_STEP_SEND);
    srl_load_give_up(&delivery, SRL_REASON_STOPPED);
    assert_ended(SRL_IN_DOUBT, SRL_REASON_STOPPED);
}
END_TEST

START_TEST(aborted_needs_no_window)
{
    lose_reply("label_window_ms=0");
    now_ms += 86400000;
    answer_state("ABORTED");
    assert_next(SRL_STEP_SEND);
}
END_TEST

static const struct {
    const char *state;
    srl_step step;
    srl_outcome outcome;
} previous_states[] = {
    {"VISIBLE", SRL_STEP_SEND, SRL_PENDING},
    {"ABORTED", SRL_STEP_SEND, SRL_PENDING},
    {"UNKNOWN", SRL_STEP_DONE, SRL_IN_DOUBT},
    {"GARBLED", SRL_STEP_ASK, SRL_PENDING},
};

START_TEST(an_earlier_label_decides_whatever_the_window)
{
    lose_reply("label_window_ms=3600000");
    answer_never_seen();
    answer_state("UNKNOWN");
    assert_next(SRL_STEP_ASK_PREVIOUS);
    answer_state(previous_states[_i].state);
    assert_next(previous_states[_i].step);
    ck_assert_int_eq(delivery.outcome, previous_states[_i].outcome);
}
END_TEST

#define BAD_ROWS FAIL("too many filtered rows")

/* The first request is nowhere to be seen, and the second is about to go. */
static void lose_request(void)
{
    lose_reply("load_timeout_ms=30000");
    answer_never_seen();
    answer_never_seen();
    assert_next(SRL_STEP_SEND);
}

START_TEST(a_request_that_may_still_arrive_is_asked_about_before_each_resend)
{
    lose_request();
    answer(200, FAIL("Too many versions"), AFTER_BODY);
    assert_next(SRL_STEP_ASK);
    ck_assert_int_gt(delivery.due_ms, now_ms);
    answer_state("UNKNOWN");
    answer_state("UNKNOWN");
    assert_ended(SRL_IN_DOUBT, SRL_REASON_LABEL_FORGOTTEN);
}
END_TEST

START_TEST(the_refusal_of_a_resend_does_not_fail_the_request_before_it)
{
    lose_request();
    answer(400, "", BEFORE_BODY);
    assert_ended(SRL_IN_DOUBT, SRL_REASON_VERDICT);
}
END_TEST

START_TEST(bad_rows_are_not_taken_out_while_a_request_with_all_rows_may_arrive)
{
    lose_request();
    int64_t start_ms = now_ms;
    answer(200, BAD_ROWS, AFTER_BODY);
    answer_state("ABORTED");
    ck_assert_int_ge(now_ms - start_ms, 30000);
    answer(200, BAD_ROWS, AFTER_BODY);
    assert_ended(SRL_FAILED, SRL_REASON_VERDICT);
}
END_TEST

START_TEST(a_fence_stands_while_a_request_may_arrive)
{
    lose_request();
    int64_t start_ms = now_ms;
    srl_load_give_up(&delivery, SRL_REASON_STOPPED);
    srl_load_raise_fence(&delivery);
    for (int i = 0; i < 1000 && delivery.step == SRL_STEP_FENCE; i++) {
        answer_state("UNKNOWN");
    }
    assert_ended(SRL_IN_DOUBT, SRL_REASON_STOPPED);
    ck_assert_int_ge(now_ms - start_ms, 30000);
    ck_assert_int_lt(now_ms - start_ms, 40000);
}
END_TEST

START_TEST(a_fence_gives_a_request_that_arrives_late_a_whole_timeout)
{
    lose_request();
    int64_t start_ms = now_ms;
    srl_load_give_up(&delivery, SRL_REASON_STOPPED);
    srl_load_raise_fence(&delivery);
    for (int i = 0; i < 1000 && delivery.step == SRL_STEP_FENCE; i++) {
        answer_state(now_ms - start_ms < 25000 ? "UNKNOWN" : "PREPARE");
    }
    assert_next(SRL_STEP_DONE);
    ck_assert_int_ge(now_ms - start_ms, 55000);
    ck_assert_int_lt(now_ms - start_ms, 65000);
}
END_TEST

START_TEST(a_resend_that_was_held_up_needs_a_new_answer)
{
    lose_request();
    ck_assert(!srl_load_has_stale_answer(&delivery, &policy, now_ms + 100));
    ck_assert(srl_load_has_stale_answer(&delivery, &policy, now_ms + 5000));
    srl_load_ask_again(&delivery);
    answer_state("VISIBLE");
    assert_ended(SRL_LOADED, SRL_REASON_VERDICT);
}
END_TEST

START_TEST(a_load_that_may_commit_is_awaited_without_retries_until_its_timeout)
{
    lose_reply("max_retries=0;load_timeout_ms=30000");
    int64_t start_ms = now_ms;
    for (int i = 0; i < 1000 && delivery.step == SRL_STEP_ASK; i++) {
        answer_state("PREPARE");
    }
    assert_ended(SRL_IN_DOUBT, SRL_REASON_RETRIES_EXHAUSTED);
    ck_assert_int_ge(now_ms - start_ms, 30000);
    ck_assert_int_lt(now_ms - start_ms, 40000);
}
END_TEST

START_TEST(a_label_without_its_body_is_cancelled_once)
{
    start_delivery("");
    answer(200, DUPLICATE("RUNNING"), BEFORE_BODY);
    answer_state("PREPARE");
    assert_next(SRL_STEP_CANCEL);
    answer(404, "", true);
    answer_state("PREPARE");
    assert_next(SRL_STEP_ASK);
    ck_assert_int_gt(delivery.due_ms, now_ms);
}
END_TEST

START_TEST(max_retries_counts_sends_and_failed_questions)
{
    start_delivery("max_retries=2");
    cut(BEFORE_BODY);
    cut(AFTER_BODY);
    cut(BEFORE_BODY);
    answer_state("ABORTED");
    assert_ended(SRL_IN_DOUBT, SRL_REASON_RETRIES_EXHAUSTED);
}
END_TEST

/* Returns for how long the batch went on. */
static int64_t fail_unlisted_until_done(void)
{
    int64_t start_ms = SRL_MAX(now_ms, delivery.due_ms);
    for (int i = 0; i < 1000 && delivery.step == SRL_STEP_SEND; i++) {
        answer(200, FAIL("something new"), BEFORE_BODY);
    }
    return now_ms - start_ms;
}

START_TEST(an_unlisted_error_is_retried_for_ten_minutes)
{
    start_delivery("");
    int64_t duration_ms = fail_unlisted_until_done();
    assert_ended(SRL_FAILED, SRL_REASON_RETRIES_EXHAUSTED);
    ck_assert_int_ge(duration_ms, 600000);
    ck_assert_int_le(duration_ms, 600000 + policy.backoff.max_ms);
}
END_TEST

START_TEST(a_known_outage_starts_the_time_for_unlisted_errors_again)
{
    start_delivery("unknown_error_retry_ms=90000");
    answer(200, FAIL("something new"), BEFORE_BODY);
    for (int i = 0; i < 100; i++) {
        cut(BEFORE_BODY);
    }
    ck_assert_int_eq(fail_unlisted_until_done(), 90000);
}
END_TEST

START_TEST(unlisted_errors_can_be_retried_without_limit)
{
    start_delivery("unknown_error_retry_ms=-1");
    fail_unlisted_until_done();
    assert_next(SRL_STEP_SEND);
}
END_TEST

static int64_t lose_reply_and_await_cancel(void)
{
    cut(AFTER_BODY);
    int64_t start_ms = now_ms;
    for (int i = 0; i < 1000 && delivery.step == SRL_STEP_ASK; i++) {
        answer_state("PREPARE");
    }
    assert_next(SRL_STEP_CANCEL);
    return now_ms - start_ms;
}

START_TEST(a_load_whose_server_restarted_is_cancelled_after_a_grace_that_doubles)
{
    start_delivery("");
    for (int64_t grace_ms = 2000; grace_ms <= 16000; grace_ms *= 2) {
        int64_t waited_ms = lose_reply_and_await_cancel();
        ck_assert(waited_ms >= grace_ms && waited_ms <= grace_ms + 2000);
        answer(200, "", AFTER_BODY);
        answer_state("ABORTED");
        assert_next(SRL_STEP_SEND);
    }
}
END_TEST

START_TEST(a_load_that_commits_before_its_cancel_is_loaded)
{
    start_delivery("");
    lose_reply_and_await_cancel();
    answer(200, "", AFTER_BODY);
    answer_state("VISIBLE");
    assert_ended(SRL_LOADED, SRL_REASON_VERDICT);
}
END_TEST

static void start_fence(void)
{
    lose_reply("max_retries=0;load_timeout_ms=30000");
    cut(BEFORE_BODY);
    assert_ended(SRL_IN_DOUBT, SRL_REASON_RETRIES_EXHAUSTED);
    ck_assert(srl_load_is_unresolved(&delivery));
    srl_load_raise_fence(&delivery);
}

static const char *const final_states[] = {"VISIBLE", "COMMITTED", "ABORTED"};

START_TEST(a_fence_falls_at_a_final_state_and_resends_nothing)
{
    start_fence();
    answer_state("PREPARE");
    answer_state(final_states[_i]);
    assert_ended(SRL_IN_DOUBT, SRL_REASON_RETRIES_EXHAUSTED);
}
END_TEST

START_TEST(a_fence_without_answers_stands_until_a_late_request_has_timed_out)
{
    start_fence();
    int64_t start_ms = now_ms;
    for (int i = 0; i < 1000 && delivery.step == SRL_STEP_FENCE; i++) {
        cut(BEFORE_BODY);
    }
    assert_next(SRL_STEP_DONE);
    ck_assert_int_ge(now_ms - start_ms, 60000);
    ck_assert_int_lt(now_ms - start_ms, 70000);
}
END_TEST

static const char *const seen_states[] = {"VISIBLE", "UNKNOWN"};

START_TEST(wait_visible_asks_through_any_trouble_until_queries_see_the_rows)
{
    start_delivery("wait_visible=true;max_retries=0");
    answer(200, "{\"Status\":\"Publish Timeout\",\"NumberLoadedRows\":10}", AFTER_BODY);
    answer_state("COMMITTED");
    cut(BEFORE_BODY);
    answer_state(seen_states[_i]);
    assert_ended(SRL_LOADED, SRL_REASON_VERDICT);
    ck_assert(delivery.effect == SRL_EFFECT_VISIBLE);
}
END_TEST

START_TEST(wait_visible_needs_no_question_after_success)
{
    start_delivery("wait_visible=true");
    answer(200, SUCCESS, AFTER_BODY);
    assert_ended(SRL_LOADED, SRL_REASON_VERDICT);
}
END_TEST

START_TEST(a_committed_batch_is_loaded_even_if_the_wait_is_cut_short)
{
    lose_reply("wait_visible=true");
    answer_state("COMMITTED");
    assert_next(SRL_STEP_AWAIT_VISIBLE);
    srl_load_give_up(&delivery, SRL_REASON_STOPPED);
    assert_ended(SRL_LOADED, SRL_REASON_STOPPED);
    ck_assert(delivery.effect != SRL_EFFECT_VISIBLE);
}
END_TEST

static void commit_without_a_check(const char *options)
{
    start_delivery(options);
    srl_load_advance(&delivery, &policy,
                     &(srl_verdict){SRL_VERDICT_COMMITTED, .body_sent = true, .rows_filtered = 7},
                     &(srl_moment){.step_started_ms = now_ms, .now_ms = now_ms});
    assert_next(SRL_STEP_REVALIDATE);
    ck_assert_int_eq(delivery.outcome, SRL_PENDING);
}

START_TEST(the_check_after_a_commit_is_retried_soon_and_within_max_retries)
{
    commit_without_a_check("max_retries=2;retry_backoff_ms=1500");
    ck_assert(srl_load_retry_revalidation(&delivery, &policy, now_ms));
    ck_assert_int_eq(delivery.due_ms - now_ms, 1500);
    ck_assert(srl_load_retry_revalidation(&delivery, &policy, now_ms));
    ck_assert_int_eq(delivery.due_ms - now_ms, 2000);
    ck_assert(!srl_load_retry_revalidation(&delivery, &policy, now_ms));
    assert_next(SRL_STEP_REVALIDATE);
}
END_TEST

START_TEST(a_doubt_from_the_check_outlasts_its_end)
{
    commit_without_a_check("wait_visible=true");
    srl_load_doubt(&delivery);
    srl_load_end_revalidation(&delivery, &policy, ROWS_SENT);
    assert_ended(SRL_IN_DOUBT, SRL_REASON_VERDICT);
    ck_assert(!srl_load_is_unresolved(&delivery));
}
END_TEST

START_TEST(no_more_rows_count_as_filtered_than_the_check_has_left)
{
    commit_without_a_check("");
    srl_load_end_revalidation(&delivery, &policy, 3);
    assert_ended(SRL_LOADED, SRL_REASON_VERDICT);
    ck_assert_uint_eq(delivery.rows_filtered, 3);
}
END_TEST

static const struct {
    const char *options;
    int64_t waits[9];
} backoffs[] = {
    {"", {250, 500, 1000, 2000, 4000, 8000, 16000, 30000, 30000}},
    {"retry_backoff_ms=16;retry_backoff_multiplier=1.5;max_retry_backoff_ms=100",
     {16, 24, 36, 54, 81, 100, 100, 100, 100}},
    {"retry_backoff_ms=9;max_retry_backoff_ms=7", {7, 7, 7, 7, 7, 7, 7, 7, 7}},
    {"retry_backoff_ms=0", {0}},
};

START_TEST(waits_grow_by_the_multiplier_up_to_the_cap)
{
    start_delivery(backoffs[_i].options);
    for (int n = 0; n < COUNT(backoffs[_i].waits); n++) {
        cut(BEFORE_BODY);
        ck_assert_int_eq(delivery.due_ms - now_ms, backoffs[_i].waits[n]);
    }
    ck_assert_int_eq(srl_backoff_ms(&policy.backoff, INT32_MAX, 0), backoffs[_i].waits[8]);
}
END_TEST

START_TEST(jitter_takes_off_up_to_a_fifth)
{
    start_delivery("");
    ck_assert_int_eq(srl_backoff_ms(&policy.backoff, 2, 0.5), 900);
    ck_assert_int_eq(srl_backoff_ms(&policy.backoff, 2, 1), 800);
    ck_assert_int_eq(srl_backoff_ms(&policy.backoff, 100, 1), 24000);
}
END_TEST

/* A server that knows one label, loses replies, and forgets the label once it may. */
typedef struct model {
    enum {
        NOTHING,
        HALF_SENT,
        WHOLE_SENT,
        ABORTED,
        COMMITTED
    } state;
    int commits;
    int64_t begun_ms;
} model;

static void let_time_pass(model *server)
{
    now_ms = SRL_MAX(now_ms, delivery.due_ms) + (random_below(6) == 0 ? 70000 : 0);
    if ((server->state == HALF_SENT || server->state == WHOLE_SENT) && random_below(2) == 0) {
        server->state = server->state == WHOLE_SENT && random_below(2) == 0 ? COMMITTED : ABORTED;
        server->commits += server->state == COMMITTED;
    }
    if (server->state >= ABORTED && now_ms - server->begun_ms >= policy.label_window_ms) {
        server->state = random_below(2) == 0 ? NOTHING : server->state;
    }
}

static void serve_load(model *server)
{
    if (server->state != NOTHING && server->state != ABORTED) {
        answer(200, server->state == COMMITTED ? DUPLICATE("FINISHED") : DUPLICATE("RUNNING"),
               BEFORE_BODY);
        return;
    }
    server->begun_ms = now_ms;
    server->state = random_below(5);
    server->commits += server->state == COMMITTED;
    if (server->state >= ABORTED && random_below(2) == 0) {
        answer(200, server->state == COMMITTED ? SUCCESS : FAIL("too many versions"), AFTER_BODY);
    } else {
        cut(server->state != HALF_SENT);
    }
}

START_TEST(whatever_goes_wrong_no_batch_is_loaded_twice_or_misreported)
{
    static const char *const names[] = {"UNKNOWN", "PREPARE", "PREPARE", "ABORTED", "VISIBLE"};
    int outcomes[SRL_IN_DOUBT + 1] = {0};
    start_delivery("");
    for (int run = 0; run < 5000; run++) {
        model server = {0};
        delivery = (srl_load_state){0};
        policy.max_retries = run % 5 - 1;
        for (int i = 0; i < 1000 && delivery.step != SRL_STEP_DONE; i++) {
            let_time_pass(&server);
            if (random_below(5) == 0) {
                cut(BEFORE_BODY);
            } else if (delivery.step == SRL_STEP_SEND) {
                serve_load(&server);
            } else {
                bool is_running = server.state == HALF_SENT || server.state == WHOLE_SENT;
                server.state =
                    delivery.step == SRL_STEP_CANCEL && is_running ? ABORTED : server.state;
                answer_state(names[server.state]);
            }
        }
        bool is_true = delivery.outcome == SRL_LOADED ? server.commits == 1
                       : delivery.outcome == SRL_FAILED
                           ? server.commits == 0 && server.state != WHOLE_SENT
                           : delivery.outcome == SRL_IN_DOUBT && server.commits <= 1;
        require(is_true, "run %d: outcome %d after %d commits", run, delivery.outcome,
                server.commits);
        outcomes[delivery.outcome]++;
    }
    ck_assert(outcomes[SRL_LOADED] > 100 && outcomes[SRL_FAILED] > 100 &&
              outcomes[SRL_IN_DOUBT] > 100);
}
END_TEST

static void add_tests(TCase *tests)
{
    add_for_each(tests, the_state_of_the_label_decides_after_a_lost_reply, states);
    tcase_add_test(tests, unknown_means_not_loaded_only_within_the_window);
    tcase_add_test(tests, the_window_starts_when_the_attempt_did);
    tcase_add_test(tests, aborted_may_be_about_an_earlier_attempt_than_one_that_is_delayed);
    tcase_add_test(tests, aborted_needs_no_window);
    add_for_each(tests, an_earlier_label_decides_whatever_the_window, previous_states);
    tcase_add_test(tests, a_request_that_may_still_arrive_is_asked_about_before_each_resend);
    tcase_add_test(tests, the_refusal_of_a_resend_does_not_fail_the_request_before_it);
    tcase_add_test(tests, bad_rows_are_not_taken_out_while_a_request_with_all_rows_may_arrive);
    tcase_add_test(tests, a_fence_stands_while_a_request_may_arrive);
    tcase_add_test(tests, a_fence_gives_a_request_that_arrives_late_a_whole_timeout);
    tcase_add_test(tests, a_resend_that_was_held_up_needs_a_new_answer);
    tcase_add_test(tests, a_load_that_may_commit_is_awaited_without_retries_until_its_timeout);
    tcase_add_test(tests, a_label_without_its_body_is_cancelled_once);
    tcase_add_test(tests, max_retries_counts_sends_and_failed_questions);
    tcase_add_test(tests, an_unlisted_error_is_retried_for_ten_minutes);
    tcase_add_test(tests, a_known_outage_starts_the_time_for_unlisted_errors_again);
    tcase_add_test(tests, unlisted_errors_can_be_retried_without_limit);
    tcase_add_test(tests, a_load_whose_server_restarted_is_cancelled_after_a_grace_that_doubles);
    tcase_add_test(tests, a_load_that_commits_before_its_cancel_is_loaded);
    add_for_each(tests, a_fence_falls_at_a_final_state_and_resends_nothing, final_states);
    tcase_add_test(tests, a_fence_without_answers_stands_until_a_late_request_has_timed_out);
    add_for_each(tests, wait_visible_asks_through_any_trouble_until_queries_see_the_rows,
                 seen_states);
    tcase_add_test(tests, wait_visible_needs_no_question_after_success);
    tcase_add_test(tests, a_committed_batch_is_loaded_even_if_the_wait_is_cut_short);
    tcase_add_test(tests, the_check_after_a_commit_is_retried_soon_and_within_max_retries);
    tcase_add_test(tests, a_doubt_from_the_check_outlasts_its_end);
    tcase_add_test(tests, no_more_rows_count_as_filtered_than_the_check_has_left);
    add_for_each(tests, waits_grow_by_the_multiplier_up_to_the_cap, backoffs);
    tcase_add_test(tests, jitter_takes_off_up_to_a_fifth);
    tcase_add_test(tests, whatever_goes_wrong_no_batch_is_loaded_twice_or_misreported);
}

Suite *test_suite(void)
{
    return suite_of("policy", add_tests, end_delivery);
}
