/* While bad rows are sought, keys keep their order and no row is stored twice, whatever happens. */
#include <time.h>

#include "two_phase.h"
#include "undelivered.h"

/* The option schema hides the table's length, so that the sink lets this value through. */
#define TOO_LONG "longer than sixteen bytes"
#define open_loose(table, ...)                                                                     \
    open_sink((table), "schema=k INT NOT NULL, v VARCHAR", NO_TIMER, __VA_ARGS__)
#define open_keyed(...)                                                                            \
    open_loose("keyed", "primary_key=k", "enable_upsert_delete=true", __VA_ARGS__)

static const char *const formats[] = {"format=json", "format=csv"};

static void upsert(srload_sink *sink, int k, const char *v)
{
    assert_ok(append_row(sink, srload_int(k), srload_cstr(v)));
}

static void delete_key(srload_sink *sink, int k)
{
    assert_ok(delete_row(sink, srload_int(k), srload_null()));
}

static void force_halving(void)
{
    script_reply("error_log", 404, "gone", -1);
}

static int count_mishaps(void)
{
    const json_t *loads = requests_to("be", "load");
    int count = 0;
    for (int i = 0; i < (int)json_array_size(loads); i++) {
        count += text_at(loads, i, "fault")[0] != '\0';
    }
    return count;
}

/* Keys 0 to 6 with a bad row after 5, which halving loads as 0-3, then 4-5, then 6. */
static void append_a_batch_of_eight(srload_sink *sink)
{
    force_halving();
    append_keys(sink, 0, 6);
    upsert(sink, -1, TOO_LONG);
    append_keys(sink, 6, 1);
}

START_TEST(the_last_good_change_to_each_key_wins)
{
    set_cluster("{'delete_wins_in_load':true}");
    if (_i >= 2) {
        force_halving();
    }
    srload_sink *sink = open_keyed(formats[_i % 2], "on_failure=continue", "batch_max_rows=250");
    for (int i = 0; i < 400; i++) {
        if (i % 7 == 3) {
            delete_key(sink, i % 5);
        } else {
            upsert(sink, i % 5, i % 100 == 98 ? TOO_LONG : text_of("%d", i));
        }
    }

    assert_error(flush(sink), SRLOAD_ERR_LOAD, "bad_rows");

    assert_rows("SELECT k, v FROM keyed ORDER BY k",
                double_quoted("[[1,'396'],[2,'397'],[3,'393'],[4,'399']]"));
    srload_sink_free(sink);
}
END_TEST

START_TEST(a_delete_that_was_left_out_shares_the_outcome_of_its_upsert)
{
    set_cluster("{'delete_wins_in_load':true}");
    if (_i >= 2) {
        force_halving();
    }
    srload_sink *sink = open_keyed(formats[_i % 2]);
    load_keys(sink, 0, 3);
    delete_key(sink, 0);
    delete_key(sink, 1);
    delete_key(sink, 2);
    delete_key(sink, 1);
    upsert(sink, 0, "new");
    upsert(sink, 1, TOO_LONG);

    const json_t *failed = flush_to_failure(sink, "bad_rows");

    ck_assert_str_eq(joined(failed, "row"),
                     double_quoted("{'k':1,'__op':1} {'k':1,'__op':1} {'k':1,'v':'" TOO_LONG "'}"));
    ck_assert_str_eq(text_at(failed, 0, "reason"), text_at(failed, 2, "reason"));
    assert_outcomes(sink, 6, 3, 0);
    assert_rows("SELECT k, v FROM keyed ORDER BY k", double_quoted("[[0,'new'],[1,'v']]"));
    finish(sink);
}
END_TEST

START_TEST(a_bad_delete_is_named_by_its_key)
{
    run_sql("CREATE TABLE ranged (k INT NOT NULL, n INT NOT NULL, v STRING) PRIMARY KEY (k) "
            "PARTITION BY RANGE (k) (PARTITION low VALUES LESS THAN ('100'))");
    srload_sink *sink = open_sink("ranged", formats[_i], NO_TIMER, "enable_upsert_delete=true");
    assert_ok(put_json(sink, "{'k':10,'n':1}"));
    assert_ok(put_json(sink, "{'k':100,'__op':1}"));
    assert_ok(put_json(sink, "{'k':1,'__op':1}"));

    ck_assert_str_eq(joined(flush_to_failure(sink, "bad_rows"), "row"),
                     double_quoted("{'k':100,'__op':1}"));
    ck_assert_int_eq(count_requests("be", "load"), 2);
    assert_rows("SELECT k FROM ranged", "[[10]]");
    finish(sink);
}
END_TEST

/* The first attempt's reply is lost, and its label stays open until the test ends it. */
START_TEST(no_batch_is_split_while_an_attempt_can_still_commit)
{
    srload_sink *sink = open_loose("events", ENDLESS_WAITS, "max_retry_backoff_ms=5");
    script("[{'at':'be_before_commit','do':'drop','keep_prepare':true}]");
    append_a_batch_of_eight(sink);
    srload_sink_flush(sink, 0, NULL);
    await(count_requests("fe", "load_state") >= 5);
    ck_assert_int_eq(count_requests("be", "load"), 1);

    control_post("/leader", "{'node':'fe2'}");

    flush_to_failure(sink, "bad_rows");
    const json_t *loads = requests_to("be", "load");
    ck_assert_str_eq(text_at(loads, 1, "body"), text_at(loads, 0, "body"));
    assert_outcomes(sink, 7, 1, 0);
    assert_keys("events", 7);
    finish(sink);
}
END_TEST

static const char *const mishaps[] = {
    "'at':'be_after_commit','do':'drop'",
    "'at':'be_before_commit','do':'drop'",
    "'at':'be_before_commit','do':'detach','ms':50",
    "'at':'be_header','do':'fail','message':'Too many versions'",
};

enum {
    LOADS_WITH_A_MISHAP = 3
};

START_TEST(a_reply_that_is_lost_midway_doubles_no_row)
{
    srload_sink *sink = open_loose("events", "max_retry_backoff_ms=20");
    script("[{%s,'skip':%d}]", mishaps[_i / LOADS_WITH_A_MISHAP], _i % LOADS_WITH_A_MISHAP);
    append_a_batch_of_eight(sink);

    const json_t *failed = flush_to_failure(sink, "bad_rows");

    ck_assert_str_eq(joined(failed, "row"), double_quoted("{'k':-1,'v':'" TOO_LONG "'}"));
    ck_assert_int_eq(count_mishaps(), 1);
    assert_outcomes(sink, 7, 1, 0);
    assert_keys("events", 7);
    finish(sink);
}
END_TEST

static const struct {
    const char *option;
    const char *causes;
    int loaded, failed, stored;
} after_doubts[] = {
    {"on_failure=continue", "row_count_mismatch row_count_mismatch bad_rows", 5, 1, 7},
    {"on_failure=stop", "row_count_mismatch row_count_mismatch not_sent not_sent", 4, 2, 6},
};

START_TEST(the_rows_after_a_part_in_doubt_load_unless_the_sink_must_stop)
{
    srload_sink *sink = open_loose("events", after_doubts[_i].option);
    script("[{'at':'be_after_commit','do':'reply','status':200,'skip':1,'body':'%s'}]",
           "{\\'Status\\':\\'Success\\',\\'NumberLoadedRows\\':99}");
    append_a_batch_of_eight(sink);

    assert_status(flush(sink), SRLOAD_ERR_IN_DOUBT);

    ck_assert_str_eq(joined(collect_undelivered(sink), "cause"), after_doubts[_i].causes);
    assert_outcomes(sink, after_doubts[_i].loaded, after_doubts[_i].failed, 2);
    assert_keys("events", after_doubts[_i].stored);
    srload_sink_free(sink);
}
END_TEST

START_TEST(the_rows_after_a_part_that_was_refused_load)
{
    srload_sink *sink = open_loose("events", "on_failure=continue");
    script("[{'at':'be_header','do':'fail','skip':1,'message':'" REFUSAL "'}]");
    append_a_batch_of_eight(sink);

    assert_status(flush(sink), SRLOAD_ERR_LOAD);

    ck_assert_str_eq(joined(collect_undelivered(sink), "cause"),
                     "bad_request bad_request bad_request bad_request bad_rows");
    assert_outcomes(sink, 3, 5, 0);
    assert_rows("SELECT k FROM events ORDER BY k", "[[4],[5],[6]]");
    srload_sink_free(sink);
}
END_TEST

START_TEST(a_batch_over_the_size_limit_loads_in_parts)
{
    set_cluster("{'body_max_bytes':2000}");
    srload_sink *sink = open_loose("events", formats[_i]);
    append_keys(sink, 0, 3000);

    finish(sink);

    assert_keys("events", 3000);
    ck_assert_int_le(count_requests("be", "load"), 50);
}
END_TEST

START_TEST(a_transaction_over_the_size_limit_is_rolled_back_and_prepared_in_parts)
{
    srload_sink *sink = open_two_phase("events", NULL);
    script_reply("txn_load", 413, "<html>", 1);

    assert_ok(commit(sink, prepare_keys(sink, 0, 10)));

    ck_assert_uint_eq(counter(sink, "loads"), 2);
    assert_keys("events", 10);
    assert_none_open();
    finish(sink);
}
END_TEST

START_TEST(commits_beyond_the_first_hundred_are_paced)
{
    set_cluster("{'body_max_bytes':30}");
    srload_sink *sink = open_loose("events", "format=json");
    append_keys(sink, 0, 125);
    time_t start = time(NULL);

    assert_ok(flush(sink));

    ck_assert_uint_eq(counter(sink, "loads"), 125);
    ck_assert_int_ge(time(NULL) - start, 24 / 4);
    finish(sink);
}
END_TEST

START_TEST(a_row_over_the_size_limit_fails_alone)
{
    set_cluster("{'body_max_bytes':2000}");
    srload_sink *sink = open_loose("events", formats[_i]);
    append_keys(sink, 0, 50);
    upsert(sink, -1, text_of("%02000d", 0));
    append_keys(sink, 50, 50);

    const json_t *failed = flush_to_failure(sink, "batch_too_large");

    assert_has(text_at(failed, 0, "reason"), "exceed limit");
    assert_outcomes(sink, 100, 1, 0);
    assert_keys("events", 100);
    finish(sink);
}
END_TEST

static const char *const compressions[] = {"compression=none", "compression=gzip"};

START_TEST(a_batch_that_is_refused_at_every_size_fails_after_a_few_loads)
{
    srload_sink *sink = open_loose("events", compressions[_i]);
    script_reply("be_header", 413, "<html>", -1);
    append_keys(sink, 0, 1024);

    assert_error(flush(sink), SRLOAD_ERR_LOAD, "batch_too_large");

    assert_message_has("batch_max_bytes");
    assert_outcomes(sink, 0, 1024, 0);
    ck_assert_int_eq(count_requests("be", "load"), 11);
    srload_sink_free(sink);
}
END_TEST

static const struct {
    const char *fault;
    srload_status status;
    int failed, in_doubt, stored;
} interruptions[] = {
    {"'at':'be_header','skip':2", SRLOAD_ERR_LOAD, 4, 0, 4},
    {"'at':'be_after_commit','skip':1", SRLOAD_ERR_IN_DOUBT, 2, 2, 6},
};

START_TEST(a_close_midway_counts_the_parts_that_committed)
{
    srload_sink *sink = open_loose("events", ENDLESS_WAITS);
    script("[{%s,'do':'hang'}]", interruptions[_i].fault);
    append_a_batch_of_eight(sink);
    srload_sink_flush(sink, 0, NULL);
    await(count_mishaps() == 1);

    assert_error(srload_sink_close(sink, 0, ERR), interruptions[_i].status, "closed");

    ck_assert_str_eq(joined(collect_undelivered(sink), "row"),
                     double_quoted("{'k':4,'v':'v'} {'k':5,'v':'v'} {'k':-1,'v':'" TOO_LONG
                                   "'} {'k':6,'v':'v'}"));
    assert_outcomes(sink, 4, interruptions[_i].failed, interruptions[_i].in_doubt);
    assert_keys("events", interruptions[_i].stored);
    srload_sink_free(sink);
}
END_TEST

START_TEST(on_failure_stop_finishes_the_batch_and_holds_the_next_back)
{
    srload_sink *sink = open_keyed("batch_max_rows=8", ENDLESS_WAITS);
    hold_loads(1);
    append_a_batch_of_eight(sink);
    append_keys(sink, 7, 8);
    await(count_mishaps() == 1);
    release_loads();

    assert_error(flush(sink), SRLOAD_ERR_LOAD, "bad_rows");
    assert_error(append_row(sink, srload_int(99), srload_null()), SRLOAD_ERR_LOAD, "bad_rows");
    linger();
    assert_outcomes(sink, 7, 1, 0);
    assert_keys("keyed", 7);

    assert_ok(srload_sink_acknowledge(sink, ERR));
    finish(sink);
    assert_keys("keyed", 15);
}
END_TEST

START_TEST(a_bad_row_holds_only_its_own_room)
{
    srload_sink *sink = open_loose("events", "buffer_max_bytes=256KiB");
    collect_undelivered(sink);
    for (int round = 0; round < 8; round++) {
        upsert(sink, -1, TOO_LONG);
        append_keys(sink, round * 3000, 3000);
    }

    assert_status(flush(sink), SRLOAD_ERR_LOAD);

    ck_assert_uint_le(counter(sink, "bytes_buffered"), 8 * 2048UL);
    ck_assert_int_eq(json_array_size(collect_undelivered(sink)), 8);
    assert_keys("events", 8 * 3000);
    srload_sink_free(sink);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("isolation");
    TCase *tests = standin_case(suite);
    tcase_add_loop_test(tests, the_last_good_change_to_each_key_wins, 0, 4);
    tcase_add_loop_test(tests, a_delete_that_was_left_out_shares_the_outcome_of_its_upsert, 0, 4);
    tcase_add_loop_test(tests, a_bad_delete_is_named_by_its_key, 0, 2);
    tcase_add_test(tests, no_batch_is_split_while_an_attempt_can_still_commit);
    tcase_add_loop_test(tests, a_reply_that_is_lost_midway_doubles_no_row, 0,
                        COUNT(mishaps) * LOADS_WITH_A_MISHAP);
    tcase_add_loop_test(tests, the_rows_after_a_part_in_doubt_load_unless_the_sink_must_stop, 0,
                        COUNT(after_doubts));
    tcase_add_test(tests, the_rows_after_a_part_that_was_refused_load);
    tcase_add_loop_test(tests, a_batch_over_the_size_limit_loads_in_parts, 0, COUNT(formats));
    tcase_add_test(tests, a_transaction_over_the_size_limit_is_rolled_back_and_prepared_in_parts);
    tcase_add_test(tests, commits_beyond_the_first_hundred_are_paced);
    tcase_add_loop_test(tests, a_row_over_the_size_limit_fails_alone, 0, COUNT(formats));
    tcase_add_loop_test(tests, a_batch_that_is_refused_at_every_size_fails_after_a_few_loads, 0,
                        COUNT(compressions));
    tcase_add_loop_test(tests, a_close_midway_counts_the_parts_that_committed, 0,
                        COUNT(interruptions));
    tcase_add_test(tests, on_failure_stop_finishes_the_batch_and_holds_the_next_back);
    tcase_add_test(tests, a_bad_row_holds_only_its_own_room);
    return suite;
}
