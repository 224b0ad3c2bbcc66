/* The policy for a transaction of two phases: after any doubt, abort it and take a new label. */
#include "unit/delivery.h"

static void start_transaction(const char *options)
{
    config_with("transactional=true");
    start_delivery(options);
}

static void take(srl_verdict given)
{
    now_ms = SRL_MAX(now_ms, delivery.due_ms);
    srl_load_advance(&delivery, &policy, &given,
                     &(srl_moment){.step_started_ms = now_ms, .now_ms = now_ms});
}

static void attempt_ends_as(srl_verdict_kind kind)
{
    assert_next(SRL_STEP_SEND);
    take((srl_verdict){.kind = kind, .body_sent = true, .has_begun = true});
}

static void cancel(void)
{
    assert_next(SRL_STEP_CANCEL);
    take((srl_verdict){0});
    assert_next(SRL_STEP_ASK);
}

static const struct {
    srl_verdict_kind kind;
    srl_outcome outcome;
} endings[] = {
    {SRL_VERDICT_COMMITTED, SRL_LOADED},
    {SRL_VERDICT_BAD_ROWS, SRL_FAILED},
};

START_TEST(a_clear_answer_ends_it_without_waiting_for_visibility)
{
    start_transaction("wait_visible=true");
    attempt_ends_as(endings[_i].kind);
    assert_ended(endings[_i].outcome, SRL_REASON_VERDICT);
    ck_assert(delivery.effect != SRL_EFFECT_VISIBLE);
}
END_TEST

static const srl_verdict_kind dooms[] = {SRL_VERDICT_MISCOUNTED, SRL_VERDICT_REFUSED};

START_TEST(one_that_must_fail_is_aborted_first_even_through_an_outage)
{
    start_transaction("");
    attempt_ends_as(dooms[_i]);
    cancel();
    cut(BEFORE_BODY);
    answer_state("PREPARED");
    cancel();
    answer_state("ABORTED");
    assert_ended(SRL_FAILED, SRL_REASON_VERDICT);
}
END_TEST

static const srl_verdict_kind doubts[] = {SRL_VERDICT_UNCLEAR, SRL_VERDICT_RETRY,
                                          SRL_VERDICT_OVERLOADED, SRL_VERDICT_LABEL_RUNNING};

START_TEST(one_that_has_begun_is_aborted_and_gets_a_new_label)
{
    start_transaction("");
    attempt_ends_as(doubts[_i]);
    cancel();
    answer_state("ABORTED");
    assert_next(SRL_STEP_SEND);
    ck_assert(delivery.needs_new_label);
    ck_assert_int_eq(delivery.retries, 1);
}
END_TEST

START_TEST(one_that_never_began_keeps_its_label)
{
    start_transaction("");
    take((srl_verdict){.kind = doubts[_i]});
    assert_next(SRL_STEP_SEND);
    ck_assert(!delivery.needs_new_label);
    ck_assert_int_gt(delivery.due_ms, now_ms);
}
END_TEST

START_TEST(unknown_is_no_doubt_however_late)
{
    start_transaction("label_window_ms=0");
    attempt_ends_as(SRL_VERDICT_UNCLEAR);
    cancel();
    now_ms += 86400000;
    answer_state("UNKNOWN");
    assert_next(SRL_STEP_SEND);
}
END_TEST

static const char *const open_states[] = {"PREPARE", "PREPARED"};

START_TEST(it_is_not_sent_again_until_the_abort_is_confirmed)
{
    start_transaction("");
    attempt_ends_as(SRL_VERDICT_UNCLEAR);
    for (int i = 0; i < 3; i++) {
        cancel();
        cut(BEFORE_BODY);
        assert_next(SRL_STEP_ASK);
        answer_state(open_states[_i]);
    }
    cancel();
    answer_state("ABORTED");
    assert_next(SRL_STEP_SEND);
}
END_TEST

START_TEST(giving_up_fails_it_and_leaves_no_doubt)
{
    start_transaction("max_retries=1");
    attempt_ends_as(SRL_VERDICT_UNCLEAR);
    srl_load_state closed = delivery;
    srl_load_give_up(&closed, SRL_REASON_STOPPED);
    ck_assert_int_eq(closed.outcome, SRL_FAILED);

    cancel();
    cut(BEFORE_BODY);
    cut(BEFORE_BODY);
    assert_ended(SRL_FAILED, SRL_REASON_RETRIES_EXHAUSTED);
}
END_TEST

static void add_tests(TCase *tests)
{
    add_for_each(tests, a_clear_answer_ends_it_without_waiting_for_visibility, endings);
    add_for_each(tests, one_that_must_fail_is_aborted_first_even_through_an_outage, dooms);
    add_for_each(tests, one_that_has_begun_is_aborted_and_gets_a_new_label, doubts);
    add_for_each(tests, one_that_never_began_keeps_its_label, doubts);
    tcase_add_test(tests, unknown_is_no_doubt_however_late);
    add_for_each(tests, it_is_not_sent_again_until_the_abort_is_confirmed, open_states);
    tcase_add_test(tests, giving_up_fails_it_and_leaves_no_doubt);
}

Suite *test_suite(void)
{
    return suite_of("prepare policy", add_tests, end_delivery);
}
