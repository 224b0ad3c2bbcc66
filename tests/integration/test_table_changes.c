/* A table that changes under the sink. Each test runs in both formats. */
#include "undelivered.h"

static const char *const formats[] = {"format=json", "format=csv"};

/* The table t: a key k, and these columns. */
#define open_on(columns, ...)                                                                      \
    (run_sql("CREATE TABLE t (k INT NOT NULL, %s) DUPLICATE KEY (k)", (columns)),                  \
     open_sink("t", formats[_i % 2], NO_TIMER, __VA_ARGS__))
#define open_t(columns) open_on((columns), NO_TIMER)
#define assert_t(columns, rows)                                                                    \
    assert_rows("SELECT " columns " FROM t ORDER BY k", double_quoted(rows))

/* A load, before which the sink learns of what has changed. */
static void load_json(srload_sink *sink, const char *row)
{
    assert_ok(put_json(sink, "%s", row));
    assert_ok(flush(sink));
}

static void assert_changed(srload_sink *sink, const char *column, const char *rows)
{
    const json_t *failed = flush_to_failure(sink, "table_changed");
    ck_assert_str_eq(joined(failed, "row"), double_quoted(rows));
    assert_has(text_at(failed, 0, "reason"), text_of("`%s`", column));
}

START_TEST(a_column_added_in_the_middle_misplaces_no_value)
{
    srload_sink *sink = open_t("a INT, b INT");
    assert_ok(append_row(sink, srload_int(0), srload_int(1), srload_int(2)));
    assert_ok(flush(sink));
    run_sql("ALTER TABLE t ADD COLUMN c INT DEFAULT '9' AFTER k");

    assert_ok(append_row(sink, srload_int(1), srload_int(1), srload_int(2)));
    assert_ok(flush(sink));
    assert_ok(put_json(sink, "{'k':2,'a':1,'b':2,'c':3}"));
    assert_ok(put_json(sink, "{'k':3,'a':1,'b':2,'c':null}"));
    assert_ok(put_json(sink, "{'k':4,'a':1,'b':2}"));
    assert_ok(append_row(sink, srload_int(5), srload_int(1), srload_int(2)));
    assert_error(put_json(sink, "{'k':6,'c':'x'}"), SRLOAD_ERR_ROW, "invalid_number");
    assert_error(put_json(sink, "{'k':6,'d':1}"), SRLOAD_ERR_ROW, "unknown_field");

    ck_assert_uint_eq(srload_sink_column_count(sink), 3);
    finish(sink);
    assert_t("k, a, b, c", "[[0,1,2,9],[1,1,2,9],[2,1,2,3],[3,1,2,null],[4,1,2,9],[5,1,2,9]]");
}
END_TEST

START_TEST(a_refused_field_becomes_usable_though_nothing_is_loaded)
{
    srload_sink *sink = open_t("a INT");
    run_sql("ALTER TABLE t ADD COLUMN c INT");
    assert_error(put_json(sink, "{'k':0,'c':3}"), SRLOAD_ERR_ROW, "unknown_field");

    await_message(sink, SRLOAD_EVENT_WARNING, "table_changed");

    assert_ok(put_json(sink, "{'k':0,'c':3}"));
    finish(sink);
    assert_t("k, c", "[[0,3]]");
}
END_TEST

static const char *const fixed_columns[] = {"columns=k,a", "schema=k INT NOT NULL, a INT"};

START_TEST(a_sink_that_lists_its_columns_gains_none)
{
    srload_sink *sink = open_on("a INT", fixed_columns[_i / 2]);
    load_json(sink, "{'k':0,'a':1}");
    run_sql("ALTER TABLE t ADD COLUMN c INT DEFAULT '9' AFTER k");
    load_json(sink, "{'k':1,'a':1}");

    assert_error(put_json(sink, "{'k':2,'c':3}"), SRLOAD_ERR_ROW, "unknown_field");
    finish(sink);
    assert_t("k, a, c", "[[0,1,9],[1,1,9]]");
}
END_TEST

static const char *const additions[] = {"VARCHAR(40)", "VARCHAR(40) NOT NULL DEFAULT 'x'",
                                        "VARCHAR(40) DEFAULT (uuid())"};

START_TEST(rows_with_and_without_a_new_column_share_a_load)
{
    srload_sink *sink = open_t("a INT");
    run_sql("ALTER TABLE t ADD COLUMN c %s", additions[_i / 2]);
    load_json(sink, "{'k':0}");

    for (int k = 1; k < 100; k += 2) {
        assert_ok(put_json(sink, "{'k':%d,'c':'given'}", k));
        assert_ok(append_row(sink, srload_int(k + 1), srload_int(1)));
    }
    finish(sink);

    ck_assert_int_eq(cluster_stat("loads_committed"), 2);
    assert_rows("SELECT count(*) FROM t WHERE c = 'given'", "[[50]]");
    assert_rows("SELECT count(a), count(c) FROM t WHERE a = 1", _i < 2 ? "[[50,0]]" : "[[50,50]]");
}
END_TEST

static const struct {
    const char *definition;
    const char *value;
} losses[] = {
    {"INT", "5"},
    {"INT DEFAULT '7'", "5"},
    {"DOUBLE NOT NULL DEFAULT '1.50'", "5.25"},
    {"VARCHAR(8) DEFAULT 'a\"b'", "''"},
    {"BOOLEAN DEFAULT '1'", "0"},
    {"VARBINARY(8)", "'AP8B'"},
    {"ARRAY<INT>", "[]"},
    {"DATETIME DEFAULT CURRENT_TIMESTAMP", "'2024-01-02 03:04:05'"},
};

START_TEST(only_rows_with_a_value_for_a_dropped_column_fail)
{
    const char *with_value = text_of("{'k':9,'gone':%s,'a':1}", losses[_i / 2].value);
    srload_sink *sink = open_t(text_of("gone %s, a INT", losses[_i / 2].definition));
    run_sql("ALTER TABLE t DROP COLUMN gone");

    /* Rows that were encoded before the sink knew, and then rows that came after. */
    for (int k = 0; k < 4; k += 2) {
        assert_ok(put_json(sink, "{'k':%d,'a':1}", k));
        assert_ok(put_json(sink, "%s", with_value));
        assert_ok(append_row(sink, srload_int(k + 1), srload_absent(), srload_int(1)));
        assert_changed(sink, "gone", with_value);
    }
    finish(sink);
    assert_t("*", "[[0,1],[1,1],[2,1],[3,1]]");
}
END_TEST

START_TEST(a_dropped_not_null_column_no_longer_needs_a_value)
{
    srload_sink *sink = open_t("gone INT NOT NULL, a INT");
    run_sql("ALTER TABLE t DROP COLUMN gone");
    assert_ok(put_json(sink, "{'k':9,'gone':5,'a':1}"));
    assert_changed(sink, "gone", "{'k':9,'gone':5,'a':1}");
    ck_assert_int_eq(count_requests("be", "load"), 0);

    assert_ok(append_row(sink, srload_int(0), srload_null(), srload_int(1)));
    assert_ok(put_json(sink, "{'k':1,'a':1}"));
    finish(sink);
    assert_t("*", "[[0,1],[1,1]]");
}
END_TEST

START_TEST(a_given_value_that_equals_the_default_of_a_dropped_column_fails)
{
    srload_sink *sink = open_t("gone INT DEFAULT '7'");
    run_sql("ALTER TABLE t DROP COLUMN gone");
    assert_ok(put_json(sink, "{'k':9,'gone':7}"));
    assert_changed(sink, "gone", "{'k':9,'gone':7}");
    finish(sink);
    assert_t("*", "[]");
}
END_TEST

START_TEST(a_delete_passes_a_dropped_column)
{
    run_sql("CREATE TABLE t (k INT NOT NULL, gone INT NOT NULL, a INT) PRIMARY KEY (k)");
    srload_sink *sink = open_sink("t", formats[_i], NO_TIMER, "enable_upsert_delete=true");
    load_json(sink, "{'k':0,'gone':1}");
    load_json(sink, "{'k':1,'gone':1}");
    run_sql("ALTER TABLE t DROP COLUMN gone");
    load_json(sink, "{'k':0,'__op':1}");
    finish(sink);
    assert_t("k", "[[1]]");
}
END_TEST

static const char *const other_keys[] = {"DUPLICATE KEY (k)", "UNIQUE KEY (k)",
                                         "PRIMARY KEY (k, a)"};

/* The server would store the delete as a row, or delete by the filler that stands for `a`. */
START_TEST(a_delete_fails_once_the_table_has_another_primary_key_or_none)
{
    run_sql("CREATE TABLE t (k INT NOT NULL, a INT NOT NULL) PRIMARY KEY (k); "
            "CREATE TABLE other (k INT NOT NULL, a INT NOT NULL) %s",
            other_keys[_i / 2]);
    srload_sink *sink = open_sink("t", formats[_i % 2], NO_TIMER, "enable_upsert_delete=true");
    assert_ok(put_json(sink, "{'k':1,'a':1}"));
    assert_ok(put_json(sink, "{'k':2,'__op':1}"));
    run_sql("ALTER TABLE t SWAP WITH other");

    const json_t *failed = flush_to_failure(sink, "table_changed");

    ck_assert_str_eq(joined(failed, "row"), double_quoted("{'k':2,'__op':1}"));
    assert_has(text_at(failed, 0, "reason"), "primary key");
    finish(sink);
    assert_t("*", "[[1,1]]");
}
END_TEST

static const char *const renamed[] = {"old INT", "old INT NOT NULL"};

START_TEST(a_renamed_column_takes_values_by_its_new_name_only)
{
    srload_sink *sink = open_t(renamed[_i / 2]);
    assert_ok(put_json(sink, "{'k':9,'old':5}"));
    assert_ok(append_raw(sink, _i % 2 == 0 ? "{\"k\":8,\"old\":5}"
                                           : "8\x01"
                                             "5"));
    run_sql("ALTER TABLE t RENAME COLUMN old TO new");

    assert_changed(sink, "old",
                   _i % 2 == 0 ? "{'k':9,'old':5} {'k':8,'old':5}"
                               : "{'k':9,'old':5} 8\x01"
                                 "5");
    load_json(sink, "{'k':0,'new':6}");
    finish(sink);
    assert_t("k, new", "[[0,6]]");
}
END_TEST

static const struct {
    const char *before, *after;
    const char *fitting, *stored, *unfit;
} retypings[] = {
    {"VARCHAR(9)", "INT", "'12'", "12", "'1.5'"},
    {"VARCHAR(30)", "BIGINT", "'9007199254740993'", "9007199254740993", "'9007199254740993.0'"},
    {"VARCHAR(9)", "DECIMAL(4,1)", "'1.5'", "'1.5'", "'1.55'"},
    {"DATETIME", "DATE", "'2024-01-02'", "'2024-01-02'", "'2024-01-02 03:04:05'"},
    {"VARCHAR(9)", "JSON", "null", "null", "'{'"},
};

START_TEST(rows_that_waited_are_checked_against_a_new_type)
{
    int row = _i / 2;
    const char *unfit = text_of("{'k':9,'c':%s}", retypings[row].unfit);
    srload_sink *sink = open_t(text_of("c %s", retypings[row].before));
    assert_ok(put_json(sink, "%s", unfit));
    assert_ok(put_json(sink, "{'k':0,'c':%s}", retypings[row].fitting));
    run_sql("ALTER TABLE t MODIFY COLUMN c %s", retypings[row].after);

    assert_changed(sink, "c", unfit);
    finish(sink);
    assert_t("c", text_of("[[%s]]", retypings[row].stored));
}
END_TEST

START_TEST(new_rows_are_checked_against_a_new_type)
{
    srload_sink *sink = open_t("wider INT, narrower VARCHAR(9)");
    assert_error(put_json(sink, "{'k':0,'wider':3000000000}"), SRLOAD_ERR_ROW, "out_of_range");
    run_sql("ALTER TABLE t MODIFY COLUMN wider BIGINT, MODIFY COLUMN narrower INT");
    load_json(sink, "{'k':0,'wider':1}");

    assert_ok(put_json(sink, "{'k':1,'wider':3000000000}"));
    assert_status(put_json(sink, "{'k':2,'narrower':'x'}"), SRLOAD_ERR_ROW);
    finish(sink);
    assert_t("wider", "[[1],[3000000000]]");
}
END_TEST

START_TEST(a_swapped_table_gets_each_value_by_name)
{
    srload_sink *sink = open_t("a INT, b VARBINARY(4), gone INT");
    assert_ok(put_json(sink, "{'k':0,'a':1,'b':'AP8='}"));
    assert_ok(put_json(sink, "{'k':8,'a':1,'b':'AP8B','gone':null}"));
    assert_ok(put_json(sink, "{'k':9,'a':1,'b':null,'gone':3}"));
    run_sql("CREATE TABLE other (k INT NOT NULL, c INT DEFAULT '9', b VARBINARY(2), a BIGINT) "
            "DUPLICATE KEY (k); ALTER TABLE t SWAP WITH other");

    assert_changed(sink, "gone",
                   "{'k':8,'a':1,'b':'AP8B','gone':null} {'k':9,'a':1,'b':null,'gone':3}");
    load_json(sink, "{'k':1,'c':4}");
    finish(sink);
    assert_t("k, a, hex(b), c", "[[0,1,'00FF',9],[1,null,null,4]]");
    assert_rows("SELECT count(*) FROM other", "[[0]]");
}
END_TEST

static void set_outage(int kind, const char *state)
{
    set_nodes(kind == 0 ? "{'fe1':'%s','fe2':'%s'}" : "{'be1':'%s','be2':'%s'}", state, state);
}

START_TEST(a_change_during_an_outage_is_found_before_the_retry)
{
    srload_sink *sink = open_on("gone INT", "max_retry_backoff_ms=5");
    set_outage(_i / 2, "down");
    assert_ok(put_json(sink, "{'k':9,'gone':5}"));
    assert_ok(put_json(sink, "{'k':0}"));
    srload_sink_flush(sink, 0, NULL);
    await(counter(sink, "retries") > 0);

    run_sql("ALTER TABLE t DROP COLUMN gone");
    uint64_t retries = counter(sink, "retries"); /* The attempt under way has the old table. */
    await(counter(sink, "retries") > retries);
    set_outage(_i / 2, "up");

    assert_changed(sink, "gone", "{'k':9,'gone':5}");
    finish(sink);
    assert_t("*", "[[0]]");
}
END_TEST

START_TEST(with_the_option_schema_a_later_change_fails_only_the_rows_it_touches)
{
    srload_sink *sink = open_on("gone INT DEFAULT '7', c VARCHAR(9)",
                                "schema=k INT NOT NULL, gone INT DEFAULT '7', c VARCHAR(9)");
    load_json(sink, "{'k':0}");
    run_sql("ALTER TABLE t DROP COLUMN gone, MODIFY COLUMN c INT");
    for (int k = 1; k < 3; k++) {
        assert_ok(put_json(sink, "{'k':%d,'c':'12'}", k));
        assert_ok(put_json(sink, "{'k':8,'gone':5,'c':null}"));
        assert_ok(put_json(sink, "{'k':9,'gone':null,'c':'x'}"));
        assert_changed(sink, "c", "{'k':8,'gone':5,'c':null} {'k':9,'gone':null,'c':'x'}");
    }
    finish(sink);
    assert_t("*", "[[0,null],[1,12],[2,12]]");
}
END_TEST

START_TEST(an_append_never_reads_the_table_nor_waits_for_who_does)
{
    srload_sink *sink = open_on("a INT", ENDLESS_WAITS);
    int request_count = count_requests("", "");
    for (int k = 0; k < 100; k++) {
        assert_ok(put_json(sink, "{'k':%d}", k));
    }
    linger();
    ck_assert_int_eq(count_requests("", ""), request_count);

    script("[{'at':'schema','do':'hang'}]");
    assert_status(put_json(sink, "{'k':0,'c':3}"), SRLOAD_ERR_ROW);
    await(count_faults_played() == 1);
    assert_status(put_json(sink, "{'k':0,'c':3}"), SRLOAD_ERR_ROW);
    assert_ok(put_json(sink, "{'k':100}"));

    set_outage(0, "down");
    set_outage(0, "up");
    finish(sink);
    assert_keys("t", 101);
}
END_TEST

START_TEST(a_copy_that_is_fresh_is_not_read_again)
{
    srload_sink *sink = open_on("a INT", "schema_refresh_ms=3600000");
    assert_status(put_json(sink, "{'k':0,'c':3}"), SRLOAD_ERR_ROW);
    load_json(sink, "{'k':0}");
    finish(sink);
    ck_assert_int_eq(count_requests("", "schema_v2"), 1);
}
END_TEST

/* What is left of the answer lacks some DEFAULTs. */
START_TEST(a_hiccup_of_one_endpoint_is_no_change_of_the_table)
{
    srload_sink *sink = open_t("a DOUBLE DEFAULT '7', g INT AS k + 1");
    script_failure("schema", "busy", 2);
    assert_ok(put_json(sink, "{'k':0}"));
    assert_ok(flush(sink));
    assert_ok(put_json(sink, "{'k':1}"));

    srload_event *event;
    assert_ok(srload_sink_poll(sink, 0, &event, ERR));
    ck_assert_int_eq(srload_event_kind(event), SRLOAD_EVENT_LOADED);
    srload_event_free(event);
    finish(sink);
    ck_assert_int_eq(cluster_stat("faults_pending"), 0);
    assert_t("k, g", "[[0,1],[1,2]]");
}
END_TEST

#define add_in_both(test, count) tcase_add_loop_test(tests, test, 0, 2 * (count))

Suite *test_suite(void)
{
    Suite *suite = suite_create("table changes");
    TCase *tests = standin_case(suite);
    add_in_both(a_column_added_in_the_middle_misplaces_no_value, 1);
    add_in_both(a_refused_field_becomes_usable_though_nothing_is_loaded, 1);
    add_in_both(a_sink_that_lists_its_columns_gains_none, COUNT(fixed_columns));
    add_in_both(rows_with_and_without_a_new_column_share_a_load, COUNT(additions));
    add_in_both(only_rows_with_a_value_for_a_dropped_column_fail, COUNT(losses));
    add_in_both(a_dropped_not_null_column_no_longer_needs_a_value, 1);
    add_in_both(a_given_value_that_equals_the_default_of_a_dropped_column_fails, 1);
    add_in_both(a_delete_passes_a_dropped_column, 1);
    add_in_both(a_delete_fails_once_the_table_has_another_primary_key_or_none, COUNT(other_keys));
    add_in_both(a_renamed_column_takes_values_by_its_new_name_only, COUNT(renamed));
    add_in_both(rows_that_waited_are_checked_against_a_new_type, COUNT(retypings));
    add_in_both(new_rows_are_checked_against_a_new_type, 1);
    add_in_both(a_swapped_table_gets_each_value_by_name, 1);
    add_in_both(a_change_during_an_outage_is_found_before_the_retry, 2);
    add_in_both(with_the_option_schema_a_later_change_fails_only_the_rows_it_touches, 1);
    add_in_both(an_append_never_reads_the_table_nor_waits_for_who_does, 1);
    add_in_both(a_copy_that_is_fresh_is_not_read_again, 1);
    add_in_both(a_hiccup_of_one_endpoint_is_no_change_of_the_table, 1);
    return suite;
}
