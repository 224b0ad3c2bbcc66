/* After a crash: each state of a label, whether or not the stored handle lists it. */
#include "two_phase.h"

#define ONE_ROW_EACH "batch_max_rows=1", "max_in_flight=1"

/* The handle of a sink that prepared this many transactions, and died. */
static const char *crash_after_preparing(int count)
{
    srload_sink *sink = open_two_phase("events", ONE_ROW_EACH);
    const char *handle = prepare_keys(sink, 0, count);
    srload_sink_free(sink);
    return handle;
}

/* A handle like this one, which lists only the label of that number. */
static const char *only_label(const char *handle, int number)
{
    json_t *object = json_loads(handle, 0, NULL);
    const char *stem = json_string_value(json_object_get(object, "stem"));
    json_object_set_new(object, "labels", json_pack("[s]", text_of("%s_%d", stem, number)));
    const char *text = json_text(object);
    json_decref(object);
    return text;
}

static void begin_without_preparing(srload_sink *sink, int key)
{
    int played = count_faults_played();
    script("[{'at':'txn_loaded','do':'hang'}]");
    send_keys(sink, key, 1);
    await(count_faults_played() > played);
}

START_TEST(prepared_transactions_do_not_pile_up_after_crashes)
{
    const char *stored = NULL;
    for (int life = 0; life < 4; life++) {
        srload_sink *sink = open_two_phase("events", "batch_max_rows=1");
        if (stored != NULL) {
            assert_ok(recover(sink, stored));
        }
        assert_none_open();
        assert_keys("events", life / 2 * 2);
        stored = life % 2 == 0 ? prepare(sink) : prepare_keys(sink, life - 1, 2);
        load_keys(sink, 100, 3);
        prepare_keys(sink, 200, 1); /* The crash comes before this handle is stored. */
        srload_sink_free(sink);
    }
}
END_TEST

static const struct {
    const char *state;
    srload_status listed;
    const char *listed_cause;
    const char *after_listed;
    srload_status later;
    const char *later_cause;
    const char *after_later;
} cells[] = {
    {"P", SRLOAD_OK, "", "V", SRLOAD_OK, "", "A"},
    {"C", SRLOAD_OK, "", "C", SRLOAD_ERR_USAGE, "already_committed", "C"},
    {"V", SRLOAD_OK, "", "V", SRLOAD_ERR_USAGE, "already_committed", "V"},
    {"p", SRLOAD_ERR_LOAD, "aborted", "p", SRLOAD_OK, "", "A"},
    {"A", SRLOAD_ERR_LOAD, "aborted", "A", SRLOAD_OK, "", "A"},
    {"", SRLOAD_ERR_IN_DOUBT, "label_forgotten", "", SRLOAD_OK, "", ""},
};

/* A sink dies with its first label in this state. Gives the handle from before that label. */
static const char *crash_in_state(const char *state)
{
    srload_sink *sink = open_two_phase("events", ENDLESS_WAITS);
    const char *before = prepare(sink);
    if (state[0] == 'p') {
        begin_without_preparing(sink, 0);
    } else {
        const char *handle = prepare_keys(sink, 0, 1);
        set_cluster("{'publish_delay_ms':%d}", state[0] == 'C' ? 3600000 : 0);
        if (state[0] == 'A') {
            age_label("expire", 0);
        } else if (state[0] != 'P') {
            assert_ok(commit(sink, handle));
        }
        if (state[0] == '\0') {
            age_label("evict", 0);
        }
    }
    srload_sink_free(sink);
    assert_states(state);
    return before;
}

START_TEST(a_label_that_was_to_commit)
{
    int cell = _i / 2;
    const char *handle = only_label(crash_in_state(cells[cell].state), 1);
    srload_sink *sink = open_two_phase("events", NULL);

    for (int turn = 0; turn < 2; turn++) {
        assert_error(_i % 2 ? recover(sink, handle) : commit(sink, handle), cells[cell].listed,
                     cells[cell].listed_cause);
        assert_states(cells[cell].after_listed);
    }
    finish(sink);
}
END_TEST

START_TEST(a_label_that_was_not_to_commit)
{
    int cell = _i / 2;
    const char *before = crash_in_state(cells[cell].state);
    srload_sink *sink = open_two_phase("events", NULL);

    for (int turn = 0; turn < 2; turn++) {
        assert_error(_i % 2 ? recover(sink, before) : roll_back(sink, only_label(before, 1)),
                     cells[cell].later, cells[cell].later_cause);
        assert_states(cells[cell].after_later);
    }
    finish(sink);
}
END_TEST

START_TEST(a_commit_that_was_cut_short_is_finished_and_cannot_be_rolled_back)
{
    const char *handle = crash_after_preparing(3);
    srload_sink *sink = open_two_phase("events", NULL);
    assert_ok(commit(sink, only_label(handle, 1)));

    assert_error(roll_back(sink, handle), SRLOAD_ERR_USAGE, "already_committed");
    assert_states("VPP");
    assert_ok(recover(sink, handle));

    assert_keys("events", 3);
    finish(sink);
}
END_TEST

START_TEST(a_checkpoint_that_the_new_leader_cannot_commit_says_so_and_can_be_replayed)
{
    const char *handle = crash_after_preparing(2);
    srload_sink *sink = open_two_phase("events", NULL);
    control_post("/leader", "{'node':'fe2'}");

    assert_error(recover(sink, handle), SRLOAD_ERR_LOAD, "aborted");

    assert_message_has("nothing was committed, so roll the checkpoint back");
    assert_message_has("can no longer commit");
    assert_ok(srload_sink_rollback(sink, handle, PATIENCE_MS, ERR));
    append_keys(sink, 0, 2);
    assert_ok(commit(sink, prepare(sink)));
    assert_keys("events", 2);
    finish(sink);
}
END_TEST

START_TEST(the_rest_of_a_checkpoint_that_can_no_longer_commit_is_rolled_back)
{
    const char *handle = crash_after_preparing(2);
    srload_sink *sink = open_two_phase("events", NULL);
    script("[{'at':'txn_commit','do':'fail','skip':1,'times':-1,'message':'Failed to commit txn "
           "when callback 7 could not be found'}]");

    assert_error(recover(sink, handle), SRLOAD_ERR_LOAD, "partly_committed");

    assert_has(await_message(sink, SRLOAD_EVENT_WARNING, "aborted"), "can no longer commit");
    ck_assert_str_eq(text_at(control_get("/labels"), 1, "state"), "ABORTED");
    assert_keys("events", 1);
    finish(sink);
}
END_TEST

START_TEST(prepared_transactions_outlive_the_leader_and_the_bes)
{
    set_cluster("{'prepared_needs_its_leader':false}");
    const char *handle = crash_after_preparing(2);
    srload_sink *sink = open_two_phase("events", NULL);
    set_nodes("{'fe1':'down','be1':'down','be2':'down'}");

    assert_ok(recover(sink, handle));

    set_nodes("{'fe1':'up'}");
    assert_keys("events", 2);
    finish(sink);
}
END_TEST

START_TEST(an_unprepared_transaction_is_ended_without_its_be_or_without_cancel)
{
    const char *before = crash_in_state("p");
    srload_sink *sink = open_two_phase("events", NULL);
    _i ? set_cluster("{'no_cancel':true}") : set_nodes("{'be1':'down','be2':'down'}");

    assert_ok(recover(sink, before));

    assert_states("A");
    finish(sink);
}
END_TEST

START_TEST(one_expired_label_keeps_the_others_from_committing)
{
    srload_sink *sink = open_two_phase("events", ONE_ROW_EACH);
    const char *handle = prepare_keys(sink, 0, 3);
    age_label("expire", _i);

    assert_error(commit(sink, handle), SRLOAD_ERR_LOAD, "aborted");

    assert_message_has(text_at(control_get("/labels"), _i, "label"));
    assert_keys("events", 0);
    assert_ok(roll_back(sink, handle));
    assert_ok(commit(sink, prepare_keys(sink, 0, 3)));
    assert_keys("events", 3);
    assert_outcomes(sink, 3, 3, 0);
    finish(sink);
}
END_TEST

START_TEST(a_label_that_expires_in_mid_commit_is_a_sticky_failure)
{
    srload_sink *sink = open_two_phase("events", ONE_ROW_EACH);
    const char *handle = prepare_keys(sink, 0, 3);
    assert_ok(srload_sink_mark(sink, 9, ERR));
    assert_ok(commit(sink, only_label(handle, 1)));
    age_label("expire", 1);

    assert_error(commit(sink, handle), SRLOAD_ERR_LOAD, "partly_committed");

    assert_message_has("2 of 3");
    assert_states("VAV");
    assert_outcomes(sink, 2, 1, 0);
    ck_assert_uint_eq(counter(sink, "mark_settled"), 0);
    assert_error(flush(sink), SRLOAD_ERR_LOAD, "aborted");
    srload_sink_free(sink);
}
END_TEST

START_TEST(a_forgotten_label_is_in_doubt_and_the_others_commit)
{
    srload_sink *sink = open_two_phase("events", ONE_ROW_EACH);
    const char *handle = prepare_keys(sink, 0, 3);
    age_label("expire", 0);
    age_label("evict", 0);

    assert_error(commit(sink, handle), SRLOAD_ERR_IN_DOUBT, "label_forgotten");

    assert_states("VV");
    assert_outcomes(sink, 2, 0, 1);
    assert_error(flush(sink), SRLOAD_ERR_IN_DOUBT, "label_forgotten");
    srload_sink_free(sink);
}
END_TEST

START_TEST(a_label_that_is_evicted_just_after_its_commit_is_not_in_doubt)
{
    srload_sink *sink = open_two_phase("events", _i ? "wait_visible=true" : NULL);
    const char *handle = prepare_keys(sink, 0, 1);
    script("[{'at':'txn_committed','do':'delay','ms':1,'forget':true}]");

    assert_ok(commit(sink, handle));

    assert_states("");
    assert_keys("events", 1);
    finish(sink);
}
END_TEST

START_TEST(a_handle_that_is_out_of_date_harms_no_later_checkpoint)
{
    srload_sink *sink = open_two_phase("events", ONE_ROW_EACH);
    const char *stale = prepare(sink);
    const char *later = prepare_keys(sink, 0, 2);

    /* After a retry, the label with the higher number can be the first to commit. */
    assert_ok(commit(sink, only_label(later, 2)));
    assert_error(recover(sink, later), SRLOAD_ERR_USAGE, "bad_argument");
    srload_sink_free(sink);
    sink = open_two_phase("events", NULL);

    assert_error(recover(sink, stale), SRLOAD_ERR_USAGE, "already_committed");

    assert_states("PV");
    finish(sink);
}
END_TEST

START_TEST(a_long_outage_leaves_no_gap_that_would_stop_recovery)
{
    srload_sink *sink = open_two_phase("events", "max_retry_backoff_ms=1", "retry_backoff_ms=1");
    const char *stored = prepare(sink);
    script_reply("txn_begin", 502, "Bad Gateway", 70);
    load_keys(sink, 0, 1);
    srload_sink_free(sink);
    sink = open_two_phase("events", NULL);

    assert_ok(recover(sink, stored));

    assert_states("A");
    finish(sink);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("recovery of transactions");
    TCase *tests = standin_case(suite);
    tcase_add_test(tests, prepared_transactions_do_not_pile_up_after_crashes);
    tcase_add_loop_test(tests, a_label_that_was_to_commit, 0, 2 * COUNT(cells));
    tcase_add_loop_test(tests, a_label_that_was_not_to_commit, 0, 2 * COUNT(cells));
    tcase_add_test(tests, a_commit_that_was_cut_short_is_finished_and_cannot_be_rolled_back);
    tcase_add_test(tests,
                   a_checkpoint_that_the_new_leader_cannot_commit_says_so_and_can_be_replayed);
    tcase_add_test(tests, the_rest_of_a_checkpoint_that_can_no_longer_commit_is_rolled_back);
    tcase_add_test(tests, prepared_transactions_outlive_the_leader_and_the_bes);
    tcase_add_loop_test(tests, an_unprepared_transaction_is_ended_without_its_be_or_without_cancel,
                        0, 2);
    tcase_add_loop_test(tests, one_expired_label_keeps_the_others_from_committing, 0, 3);
    tcase_add_test(tests, a_label_that_expires_in_mid_commit_is_a_sticky_failure);
    tcase_add_test(tests, a_forgotten_label_is_in_doubt_and_the_others_commit);
    tcase_add_loop_test(tests, a_label_that_is_evicted_just_after_its_commit_is_not_in_doubt, 0, 2);
    tcase_add_test(tests, a_handle_that_is_out_of_date_harms_no_later_checkpoint);
    tcase_add_test(tests, a_long_outage_leaves_no_gap_that_would_stop_recovery);
    return suite;
}
