/* With default options the table is checked before each load, and again after its commit. */
#include "spool_scene.h"
#include "two_phase.h"
#include "undelivered.h"

/* Long enough for the test to change the table while a request is held. */
#define HOLD_MS 700

#define assert_t(columns, rows)                                                                    \
    assert_rows("SELECT " columns " FROM t ORDER BY k", double_quoted(rows))

static void create_t(const char *type)
{
    run_sql("CREATE TABLE t (k INT NOT NULL, v %s) DUPLICATE KEY (k)", type);
}

/* The ways in which a sink reads the table. */
static const struct {
    const char *settings, *user, *request;
} readers[] = {
    {"{}", "user=root", "schema_v2"},
    {"{}", "user=writer", "sql"},
    {"{'release':'3.3.15'}", "user=root", "sql"},
    {"{'no_v2_schema':true,'no_http_sql':true}", "user=root", "schema"},
};

static srload_sink *open_as(int reader, const char *option)
{
    set_cluster("%s", readers[reader].settings);
    run_sql("CREATE USER writer; GRANT INSERT ON srload_test.t TO writer");
    return open_sink("t", NO_TIMER, readers[reader].user, option);
}

static const struct {
    const char *type, *change, *fitting, *unfit;
} changes[] = {
    {"VARCHAR(20)", "RENAME COLUMN v TO w", "null", "'new'"},
    {"VARCHAR(20) DEFAULT 'x'", "DROP COLUMN v", "null", "'new'"},
    {"DATETIME", "MODIFY COLUMN v DATE", "'2024-01-02 00:00:00'", "'2024-01-02 03:04:05'"},
    {"VARCHAR(20)", "MODIFY COLUMN v INT", "'7'", "'1.9'"},
};

/* Returns the row that the change does not let through. */
static const char *put_both(srload_sink *sink, int change)
{
    const char *unfit = text_of("{'k':9,'v':%s}", changes[change].unfit);
    assert_ok(put_json(sink, "{'k':0,'v':%s}", changes[change].fitting));
    assert_ok(put_json(sink, "%s", unfit));
    return double_quoted(unfit);
}

static void change_t(int change)
{
    run_sql("ALTER TABLE t %s", changes[change].change);
}

/* Sends what has been appended, and returns while its request is held at that point. */
static void send_and_hold(srload_sink *sink, const char *point)
{
    int played = count_faults_played();
    script("[{'at':'%s','do':'delay','ms':%d}]", point, HOLD_MS);
    srload_sink_flush(sink, 0, NULL);
    await(count_faults_played() > played);
}

static void assert_in_doubt(srload_sink *sink, const char *rows)
{
    assert_error(flush(sink), SRLOAD_ERR_IN_DOUBT, "table_changed");
    json_t *loads = requests_to("be", "load");
    const char *label = header_at(loads, (int)json_array_size(loads) - 1, "label");
    assert_message_has(label);
    assert_error(flush(sink), SRLOAD_ERR_IN_DOUBT, "table_changed");

    const json_t *doubted = collect_undelivered(sink);
    ck_assert_str_eq(joined(doubted, "row"), rows);
    ck_assert_str_eq(text_at(doubted, 0, "label"), label);
    assert_ok(srload_sink_acknowledge(sink, ERR));
}

START_TEST(a_change_just_before_a_load_fails_the_rows_that_it_would_alter)
{
    int change = _i % COUNT(changes);
    create_t(changes[change].type);
    srload_sink *sink = open_as(_i / COUNT(changes), NO_TIMER);
    assert_ok(put_json(sink, "{'k':1,'v':null}"));
    assert_ok(flush(sink));
    change_t(change);
    const char *unfit = put_both(sink, change);

    ck_assert_str_eq(joined(flush_to_failure(sink, "table_changed"), "row"), unfit);
    finish(sink);
    ck_assert_int_eq(cluster_stat("rows_loaded"), 2);
}
END_TEST

START_TEST(a_null_does_not_become_the_default_of_a_renamed_column)
{
    create_t("INT DEFAULT '7'");
    srload_sink *sink = open_sink("t", NO_TIMER);
    assert_ok(put_json(sink, "{'k':0}"));
    assert_ok(put_json(sink, "{'k':9,'v':null}"));
    change_t(0);

    ck_assert_str_eq(joined(flush_to_failure(sink, "table_changed"), "row"),
                     double_quoted("{'k':9,'v':null}"));
    finish(sink);
    assert_t("k, w", "[[0,7]]");
}
END_TEST

static int count_checks(void)
{
    return count_requests("", "schema_v2") + count_requests("", "schema") +
           count_requests("", "sql");
}

START_TEST(a_lone_load_costs_two_cheap_requests)
{
    create_t("VARCHAR(16)");
    srload_sink *sink = open_as(_i, NO_TIMER);
    load_keys(sink, 0, 1);
    int all_count = count_checks();
    int cheap_count = count_requests("", readers[_i].request);

    load_keys(sink, 1, 1);

    ck_assert_int_eq(count_requests("", readers[_i].request) - cheap_count, 2);
    ck_assert_int_eq(count_checks() - all_count, 2);
    finish(sink);
}
END_TEST

START_TEST(loads_that_queue_cost_one_each)
{
    srload_sink *sink = open_sink("keyed", NO_TIMER, "batch_max_rows=1");
    int check_count = count_checks();
    script("[{'at':'be_header','do':'delay','ms':%d}]", HOLD_MS);
    append_keys(sink, 0, 10);
    finish(sink);
    ck_assert_int_eq(count_checks() - check_count, 1 + 10);
}
END_TEST

static const char *const readers_of_v[] = {
    "CREATE MATERIALIZED VIEW m AS SELECT k, max(length(v)) AS n FROM t GROUP BY k",
    "CREATE TABLE u (k INT NOT NULL, v VARCHAR(9), g INT AS length(v)) DUPLICATE KEY (k); "
    "GRANT INSERT ON srload_test.u TO writer; ALTER TABLE t SWAP WITH u",
};

START_TEST(a_view_or_a_generated_column_is_noticed)
{
    create_t("VARCHAR(9)");
    srload_sink *sink = open_as(_i / 2, NO_TIMER);
    run_sql("%s", readers_of_v[_i % 2]);
    load_keys(sink, 0, 1);

    await_message(sink, SRLOAD_EVENT_WARNING, "table_changed");
    finish(sink);
    assert_keys("t", 1);
}
END_TEST

START_TEST(a_change_between_the_check_and_the_commit_is_in_doubt)
{
    create_t(changes[_i].type);
    srload_sink *sink = open_sink("t", NO_TIMER);
    const char *unfit = put_both(sink, _i);
    send_and_hold(sink, "be_header");
    change_t(_i);

    assert_in_doubt(sink, unfit);
    assert_outcomes(sink, 1, 0, 1);
    finish(sink);
    assert_t("k", "[[0],[9]]");
}
END_TEST

static const struct {
    const char *type, *value, *change;
} new_readers[] = {
    {"VARBINARY(4)", "'AP8='", "CREATE MATERIALIZED VIEW m AS SELECT k, hex(v) AS h FROM t"},
    {"JSON", "{'a':1}",
     "CREATE TABLE u (k INT NOT NULL, v JSON, g STRING AS get_json_string(v, '$.a')) "
     "DUPLICATE KEY (k); ALTER TABLE t SWAP WITH u"},
};

START_TEST(a_reader_that_the_headers_did_not_know_leaves_its_values_in_doubt)
{
    create_t(new_readers[_i].type);
    srload_sink *sink = open_sink("t", NO_TIMER);
    const char *row = text_of("{'k':9,'v':%s}", new_readers[_i].value);
    assert_ok(put_json(sink, "{'k':0,'v':null}"));
    assert_ok(put_json(sink, "%s", row));
    send_and_hold(sink, "be_header");
    run_sql("%s", new_readers[_i].change);

    assert_in_doubt(sink, double_quoted(row));
    assert_outcomes(sink, 1, 0, 1);
    finish(sink);
}
END_TEST

START_TEST(a_commit_that_is_learnt_by_its_label_is_checked_too)
{
    create_t(changes[0].type);
    srload_sink *sink = open_sink("t", NO_TIMER);
    const char *unfit = put_both(sink, 0);
    script("[{'at':'be_after_commit','do':'drop'}]");
    send_and_hold(sink, "be_header");
    change_t(0);

    assert_in_doubt(sink, unfit);
    assert_outcomes(sink, 1, 0, 1);
    finish(sink);
}
END_TEST

START_TEST(a_load_that_follows_a_rejected_one_is_checked_too)
{
    create_t(changes[0].type);
    srload_sink *sink = open_sink("t", NO_TIMER);
    assert_ok(append_raw(sink, "{\"k\":\"bad\"}"));
    put_both(sink, 0);
    script("[{'at':'be_header','do':'delay','ms':%d,'skip':1}]", HOLD_MS);
    srload_sink_flush(sink, 0, NULL);
    await(count_faults_played() == 1);
    change_t(0);

    assert_status(flush(sink), SRLOAD_ERR_IN_DOUBT);
    assert_outcomes(sink, 1, 1, 1);
    srload_sink_free(sink);
}
END_TEST

static void send_and_never_hear(void)
{
    srload_sink *sink = open_sink("t", NO_TIMER, SPOOL);
    put_both(sink, 0);
    script("[{'at':'be_after_commit','do':'hang'}]");
    srload_sink_flush(sink, 0, NULL);
    await(count_faults_played() == 1);
}

START_TEST(a_commit_of_a_dead_sink_is_checked_by_the_next)
{
    create_t(changes[0].type);
    scratch_path("spool");
    kill_host(start_host(send_and_never_hear));
    change_t(0);

    srload_sink *sink = open_sink("t", NO_TIMER, SPOOL);

    assert_in_doubt(sink, double_quoted("{'k':9,'v':'new'}"));
    assert_outcomes(sink, 1, 0, 1);
    finish(sink);
}
END_TEST

START_TEST(a_transaction_that_meets_a_change_is_rolled_back_and_goes_again)
{
    create_t(changes[0].type);
    srload_sink *sink = open_two_phase("t", NO_TIMER);
    const char *unfit = put_both(sink, 0);
    send_and_hold(sink, "txn_begin");
    change_t(0);

    ck_assert_str_eq(joined(flush_to_failure(sink, "table_changed"), "row"), unfit);
    assert_ok(commit(sink, prepare(sink)));
    assert_none_open();
    finish(sink);
    assert_t("k", "[[0]]");
}
END_TEST

/* The check before the load passes, and the one after it gets no answer. */
static void hide_table_after_a_load(void)
{
    script("[{'at':'schema','do':'hang','skip':1}]");
}

START_TEST(rows_are_pending_until_the_check_after_their_load)
{
    srload_sink *sink = open_sink("events", NO_TIMER);
    append_keys(sink, 0, 2);
    send_and_hold(sink, "be_after_commit");
    set_nodes("{'fe1':'down','fe2':'down'}");
    await(counter(sink, "retries") >= 2);
    ck_assert_int_eq(cluster_stat("rows_loaded"), 2);
    assert_outcomes(sink, 0, 0, 0);

    set_nodes("{'fe1':'up','fe2':'up'}");

    finish(sink);
    ck_assert_int_eq(count_requests("be", "load"), 1);
}
END_TEST

START_TEST(close_does_not_wait_past_its_deadline_for_a_check)
{
    srload_sink *sink = open_sink("events", NO_TIMER, ENDLESS_WAITS);
    hide_table_after_a_load();
    send_keys(sink, 0, 2);
    await(count_faults_played() == 1);

    assert_error(srload_sink_close(sink, 50, ERR), SRLOAD_ERR_IN_DOUBT, "closed");

    assert_message_has("it committed");
    assert_outcomes(sink, 0, 0, 2);
    srload_sink_free(sink);
}
END_TEST

START_TEST(close_leaves_an_unchecked_load_to_the_next_sink_on_its_spool)
{
    srload_sink *sink = open_sink("events", NO_TIMER, ENDLESS_WAITS, SPOOL);
    hide_table_after_a_load();
    send_keys(sink, 0, 2);
    await(count_faults_played() == 1);

    assert_error(srload_sink_close(sink, 50, ERR), SRLOAD_ERR_TIMEOUT, "spooled");

    srload_sink_free(sink);
    assert_adopted("events", 2);
    assert_keys("events", 2);
}
END_TEST

START_TEST(a_table_that_is_dropped_after_a_commit_puts_the_load_in_doubt)
{
    create_t("VARCHAR(16)");
    srload_sink *sink = open_sink("t", NO_TIMER);
    append_keys(sink, 0, 1);
    send_and_hold(sink, "be_after_commit");
    run_sql("DROP TABLE t");

    assert_in_doubt(sink, double_quoted("{'k':0,'v':'v'}"));
    finish(sink);
}
END_TEST

static const char *const replacements[] = {
    "CREATE TABLE u (k INT NOT NULL, v VARCHAR(9)) PRIMARY KEY (k); ALTER TABLE t SWAP WITH u",
    "DROP TABLE t; CREATE TABLE t (k INT NOT NULL, v VARCHAR(9)) UNIQUE KEY (k)",
};

static void send_version(srload_sink *sink, const char *version)
{
    assert_ok(put_json(sink, "{'k':1,'v':'%s'}", version));
    srload_sink_flush(sink, 0, NULL);
}

START_TEST(order_follows_a_table_that_gets_keys)
{
    create_t("VARCHAR(9)");
    srload_sink *sink = open_sink("t", NO_TIMER);
    run_sql("%s", replacements[_i]);
    script("[{'at':'be_header','do':'delay','ms':%d}]", HOLD_MS);
    send_version(sink, "old");
    await(count_faults_played() == 1);
    send_version(sink, "new");

    finish(sink);
    assert_t("v", "[['new']]");
}
END_TEST

START_TEST(order_holds_for_batches_that_were_retrying)
{
    create_t("VARCHAR(9)");
    srload_sink *sink = open_sink("t", NO_TIMER);
    set_nodes("{'fe1':'down','fe2':'down'}");
    for (int i = 0; i < 4; i++) {
        send_version(sink, text_of("%d", i));
    }
    await(counter(sink, "retries") >= 8);
    run_sql("%s", replacements[_i]);
    script("[{'at':'be_header','do':'delay','ms':%d}]", HOLD_MS);

    set_nodes("{'fe1':'up','fe2':'up'}");

    finish(sink);
    assert_t("v", "[['3']]");
    ck_assert_int_eq(cluster_stat("max_in_flight"), 1);
}
END_TEST

START_TEST(a_load_that_overtook_another_into_a_table_with_keys_is_in_doubt)
{
    create_t("VARCHAR(9)");
    srload_sink *sink = open_sink("t", NO_TIMER);
    script("[{'at':'be_header','do':'delay','ms':%d}]", 2 * HOLD_MS);
    send_version(sink, "old");
    await(count_faults_played() == 1);
    assert_ok(put_json(sink, "{'k':1,'v':'new'}"));
    send_and_hold(sink, "be_header");
    run_sql("%s", replacements[0]);

    assert_in_doubt(sink, double_quoted("{'k':1,'v':'new'}"));
    assert_outcomes(sink, 1, 0, 1);
    finish(sink);
}
END_TEST

START_TEST(loads_run_side_by_side_once_the_table_has_no_keys)
{
    create_t("VARCHAR(9)");
    run_sql("%s", replacements[0]);
    srload_sink *sink = open_sink("t", NO_TIMER, "batch_max_rows=1");
    run_sql("ALTER TABLE t SWAP WITH u");
    hold_loads(4);
    append_keys(sink, 0, 4);

    await(count_faults_played() == 4);

    release_loads();
    finish(sink);
    assert_keys("t", 4);
}
END_TEST

START_TEST(rows_fail_once_the_table_cannot_honour_merge_condition)
{
    run_sql("CREATE TABLE t (k INT NOT NULL, v INT) PRIMARY KEY (k); "
            "CREATE TABLE u (k INT NOT NULL, v INT) UNIQUE KEY (k)");
    srload_sink *sink = open_sink("t", NO_TIMER, "merge_condition=v");
    run_sql("ALTER TABLE t SWAP WITH u");
    assert_ok(put_json(sink, "{'k':1,'v':1}"));

    assert_has(text_at(flush_to_failure(sink, "table_changed"), 0, "reason"), "merge_condition");
    finish(sink);
    assert_t("k", "[]");
}
END_TEST

static srload_sink *open_and_lose_sight(const char *option)
{
    set_cluster("{'no_http_sql':true}");
    run_sql("CREATE USER writer; GRANT INSERT, SELECT ON srload_test.events TO writer");
    srload_sink *sink = open_sink("events", NO_TIMER, "user=writer", option);
    run_sql("REVOKE SELECT ON srload_test.events FROM writer");
    send_keys(sink, 0, 2);
    return sink;
}

static const char *const schemas[] = {NO_TIMER, SCHEMA_AS_TEXT};

START_TEST(rows_wait_while_the_account_may_not_read_the_table)
{
    srload_sink *sink = open_and_lose_sight(schemas[_i]);
    const char *message = await_message(sink, SRLOAD_EVENT_RETRY, "access_denied");
    assert_has(message, "SELECT");
    assert_has(message, "allow_unchecked");
    ck_assert_int_eq(count_requests("be", "load"), 0);

    run_sql("GRANT SELECT ON srload_test.events TO writer");

    finish(sink);
    ck_assert_int_eq(cluster_stat("rows_loaded"), 2);
}
END_TEST

START_TEST(allow_unchecked_lets_them_go_with_a_warning)
{
    srload_sink *sink = open_and_lose_sight("allow_unchecked=true");
    assert_has(await_message(sink, SRLOAD_EVENT_WARNING, "unverified"), "SELECT");
    finish(sink);
    ck_assert_int_eq(cluster_stat("rows_loaded"), 2);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("table checks");
    TCase *tests = standin_case(suite);
    tcase_add_loop_test(tests, a_change_just_before_a_load_fails_the_rows_that_it_would_alter, 0,
                        COUNT(readers) * COUNT(changes));
    tcase_add_test(tests, a_null_does_not_become_the_default_of_a_renamed_column);
    tcase_add_loop_test(tests, a_lone_load_costs_two_cheap_requests, 0, COUNT(readers));
    tcase_add_test(tests, loads_that_queue_cost_one_each);
    tcase_add_loop_test(tests, a_view_or_a_generated_column_is_noticed, 0,
                        2 * (COUNT(readers) - 1));
    tcase_add_loop_test(tests, a_change_between_the_check_and_the_commit_is_in_doubt, 0,
                        COUNT(changes));
    tcase_add_loop_test(tests, a_reader_that_the_headers_did_not_know_leaves_its_values_in_doubt, 0,
                        COUNT(new_readers));
    tcase_add_test(tests, a_commit_that_is_learnt_by_its_label_is_checked_too);
    tcase_add_test(tests, a_load_that_follows_a_rejected_one_is_checked_too);
    tcase_add_test(tests, a_commit_of_a_dead_sink_is_checked_by_the_next);
    tcase_add_test(tests, a_transaction_that_meets_a_change_is_rolled_back_and_goes_again);
    tcase_add_test(tests, rows_are_pending_until_the_check_after_their_load);
    tcase_add_test(tests, close_does_not_wait_past_its_deadline_for_a_check);
    tcase_add_test(tests, close_leaves_an_unchecked_load_to_the_next_sink_on_its_spool);
    tcase_add_test(tests, a_table_that_is_dropped_after_a_commit_puts_the_load_in_doubt);
    tcase_add_loop_test(tests, order_follows_a_table_that_gets_keys, 0, COUNT(replacements));
    tcase_add_loop_test(tests, order_holds_for_batches_that_were_retrying, 0, COUNT(replacements));
    tcase_add_test(tests, a_load_that_overtook_another_into_a_table_with_keys_is_in_doubt);
    tcase_add_test(tests, loads_run_side_by_side_once_the_table_has_no_keys);
    tcase_add_test(tests, rows_fail_once_the_table_cannot_honour_merge_condition);
    tcase_add_loop_test(tests, rows_wait_while_the_account_may_not_read_the_table, 0,
                        COUNT(schemas));
    tcase_add_test(tests, allow_unchecked_lets_them_go_with_a_warning);
    return suite;
}
