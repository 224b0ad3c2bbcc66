#include "report/event_queue.h"
#include "unit/unit.h"

enum {
    LIMIT = 400000,
    ROW_BYTES = 1000
};

static srl_budget budget;
static srl_memory memory = {.budget = &budget};
static srl_event_queue events;
static uint64_t last_batch;

static void free_events(void)
{
    srl_event_queue_free(&events);
    srl_budget_free(&budget);
    ck_assert_uint_eq(memory.used, 0);
    events = (srl_event_queue){0};
    last_batch = 0;
}

/* About batch n, counting from 1, which follows the mark 100 * n. */
static void post(srload_event_type kind, const char *cause, uint64_t row_count, bool holds_rows)
{
    static const char row[ROW_BYTES];
    if (events.memory == NULL) {
        srl_budget_init(&budget, LIMIT, false);
        events.memory = &memory;
    }
    srl_event *event = srl_alloc(1, sizeof *event);
    last_batch++;
    *event = (srl_event){.kind = kind,
                         .detail = srl_error_new(cause, "because of %s", cause),
                         .row_count = row_count,
                         .limit = {last_batch, 100 * last_batch}};
    for (uint64_t i = 0; holds_rows && i < row_count; i++) {
        require(srl_rows_room(&event->held.rows) >= sizeof row ||
                    srl_rows_extend(&event->held.rows, &memory, sizeof row + sizeof(srl_slot),
                                    SRL_FOR_ROWS) == SRLOAD_OK,
                "no room");
        srl_rows_add(&event->held.rows, (srl_span){row, sizeof row}, srl_span_of(""), false);
    }
    srl_event_queue_post(&events, event);
}

/* The batch of the oldest event, or 0. */
static uint64_t take(void)
{
    srl_event *event = srl_event_queue_take(&events);
    if (event == NULL) {
        return 0;
    }
    uint64_t batch = event->limit.batch;
    srl_event_queue_release(&events, event);
    return batch;
}

static srload_status show(void)
{
    return srl_event_queue_show_failures(&events, ERR);
}

static uint64_t mark_limit(void)
{
    return srl_event_queue_mark_limit(&events, (srl_mark_limit){0}).position;
}

START_TEST(events_of_all_kinds_come_in_order)
{
    for (int i = 0; i < 20; i++) {
        post(1 + i % 5, "any", 1, i % 10 >= 8);
    }
    srl_event_queue_put_back(&events, srl_event_queue_take(&events));
    for (uint64_t label = 1; label <= 20; label++) {
        ck_assert_uint_eq(take(), label);
    }
    ck_assert_uint_eq(take(), 0);
    ck_assert_uint_eq(memory.used, 0);
}
END_TEST

START_TEST(a_failure_is_sticky_until_it_is_shown_and_acknowledged)
{
    post(SRLOAD_EVENT_FAILED, "first", 2, true);
    srl_event_queue_acknowledge(&events);
    assert_error(show(), SRLOAD_ERR_LOAD, "first");
    assert_error(show(), SRLOAD_ERR_LOAD, "first");
    assert_message_has("2 rows failed");
    ck_assert_uint_eq(mark_limit(), 100);

    post(SRLOAD_EVENT_FAILED, "unseen", 1, true);
    srl_event_queue_acknowledge(&events);
    ck_assert_uint_eq(mark_limit(), 200);
    assert_error(show(), SRLOAD_ERR_LOAD, "unseen");
    assert_message_has("1 row failed");

    /* Polling for what was acknowledged does not bring it back. */
    srl_event_queue_acknowledge(&events);
    ck_assert_uint_eq(take(), 1);
    ck_assert(!srl_event_queue_has_failure(&events));
    assert_ok(show());
    ck_assert_uint_eq(mark_limit(), 0);
}
END_TEST

START_TEST(polling_shows_a_failure)
{
    post(SRLOAD_EVENT_FAILED, "any", 1, true);
    ck_assert_uint_eq(take(), 1);
    ck_assert(srl_event_queue_has_failure(&events));
    srl_event_queue_acknowledge(&events);
    assert_ok(show());
}
END_TEST

START_TEST(in_doubt_outranks_failed_and_both_are_counted)
{
    post(SRLOAD_EVENT_FAILED, "bad_rows", 3, true);
    post(SRLOAD_EVENT_IN_DOUBT, "no_reply", 5, true);
    assert_error(show(), SRLOAD_ERR_IN_DOUBT, "no_reply");
    assert_message_has("5 rows in doubt");
    assert_message_has("3 more failed: because of bad_rows");
}
END_TEST

START_TEST(the_message_keeps_the_first_cause)
{
    post(SRLOAD_EVENT_FAILED, "first", 1, true);
    post(SRLOAD_EVENT_FAILED, "second", 1, false);
    assert_error(show(), SRLOAD_ERR_LOAD, "first");
}
END_TEST

START_TEST(a_flood_of_routine_events_pushes_out_only_its_own)
{
    post(SRLOAD_EVENT_WARNING, "any", 0, false);
    post(SRLOAD_EVENT_FAILED, "any", 1, false);
    for (int i = 0; i < SRL_EVENT_LIST_MAX + 7; i++) {
        post(SRLOAD_EVENT_LOADED, "any", 1, false);
    }
    ck_assert_uint_eq(events.events_dropped, 7);
    ck_assert_uint_eq(take(), 1);
    ck_assert_uint_eq(take(), 2);
    ck_assert_uint_eq(take(), 10);
}
END_TEST

START_TEST(a_failure_whose_event_was_dropped_still_counts)
{
    post(SRLOAD_EVENT_IN_DOUBT, "dropped", 1, false);
    for (int i = 0; i < SRL_EVENT_LIST_MAX; i++) {
        post(SRLOAD_EVENT_FAILED, "later", 1, false);
    }
    while (take() != 0) {
    }
    srl_event_queue_acknowledge(&events);
    ck_assert_uint_eq(mark_limit(), 100);
    assert_error(show(), SRLOAD_ERR_IN_DOUBT, "dropped");
    srl_event_queue_acknowledge(&events);
    ck_assert(!srl_event_queue_has_failure(&events));
}
END_TEST

START_TEST(only_rows_that_were_acknowledged_give_way)
{
    post(SRLOAD_EVENT_FAILED, "shown", 40, true);
    assert_status(show(), SRLOAD_ERR_LOAD);
    post(SRLOAD_EVENT_FAILED, "unseen", 50, true);
    ck_assert(!srl_event_queue_free_room(&events));

    srl_event_queue_acknowledge(&events);
    ck_assert_uint_eq(events.rows_discarded, 0);
    ck_assert(srl_event_queue_free_room(&events));
    ck_assert_uint_eq(events.rows_discarded, 40);
    ck_assert_uint_eq(events.held_bytes, memory.used);
    ck_assert_uint_gt(memory.used, 50 * ROW_BYTES);
}
END_TEST

START_TEST(discarded_failures_keep_their_order)
{
    events.discards_rows = true;
    for (int i = 0; i < 6; i++) {
        post(SRLOAD_EVENT_FAILED, "any", 40, i % 2 == 0);
    }
    ck_assert(srl_event_queue_free_room(&events));
    ck_assert_uint_eq(events.rows_discarded, 120);
    ck_assert_uint_eq(memory.used, 0);

    uint64_t batch = 0;
    for (srl_event *event; (event = srl_event_queue_take(&events)) != NULL;
         srl_event_queue_release(&events, event)) {
        ck_assert_uint_eq(event->limit.batch, ++batch);
    }
    ck_assert_uint_eq(batch, 6);
}
END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_test(tests, events_of_all_kinds_come_in_order);
    tcase_add_test(tests, a_failure_is_sticky_until_it_is_shown_and_acknowledged);
    tcase_add_test(tests, polling_shows_a_failure);
    tcase_add_test(tests, in_doubt_outranks_failed_and_both_are_counted);
    tcase_add_test(tests, the_message_keeps_the_first_cause);
    tcase_add_test(tests, a_flood_of_routine_events_pushes_out_only_its_own);
    tcase_add_test(tests, a_failure_whose_event_was_dropped_still_counts);
    tcase_add_test(tests, only_rows_that_were_acknowledged_give_way);
    tcase_add_test(tests, discarded_failures_keep_their_order);
}

Suite *test_suite(void)
{
    return suite_of("events", add_tests, free_events);
}
