/* These tests make accounts and tables, so they need the FE's MySQL port. */
#include "live/live.h"

#define LAYOUT "DISTRIBUTED BY HASH (run_id) BUCKETS 1 PROPERTIES ('replication_num' = '1'"

/* A table that an earlier run has left is replaced. */
static void create_table(const char *name, const char *definition, const char *properties)
{
    run_statements(text_of("DROP TABLE IF EXISTS %s FORCE; CREATE TABLE %s %s " LAYOUT "%s)", name,
                           name, definition, properties));
}

static void create_account(const char *grant)
{
    run_statements(text_of("DROP USER IF EXISTS srload_test; CREATE USER srload_test IDENTIFIED "
                           "BY 'p%lld'; GRANT %s TO srload_test",
                           run_id, grant));
}

#define AS_ACCOUNT "user=srload_test", text_of("password=p%lld", run_id)

START_TEST(an_account_that_may_only_insert_gets_every_check)
{
    create_account("INSERT ON TABLE with_defaults");
    srload_sink *sink = open_live("with_defaults", AS_ACCOUNT);

    assert_ok(append_fields(sink, "'k':1"));
    assert_refused(append_fields(sink, "'k':2,'amount':null"), "not_null", "amount");
    assert_refused(append_fields(sink, "'k':3,'price':1.234"), "too_precise", "price");
    finish(sink);

    run_statements("DROP USER srload_test");
    assert_stored("with_defaults", "word, amount, length(token)", "it's,-7,36");
}
END_TEST

START_TEST(a_missing_privilege_is_told_from_a_wrong_password)
{
    static const char *const grants[] = {"SELECT ON TABLE plain", "INSERT ON TABLE keyed"};
    for (int i = 0; i < COUNT(grants); i++) {
        create_account(grants[i]);
        srload_sink *sink = NULL;

        assert_error(try_live("plain", OPTIONS(AS_ACCOUNT), &sink), SRLOAD_ERR_AUTH,
                     "access_denied");

        assert_message_has("grant the account");
    }
    run_statements("DROP USER srload_test");
}
END_TEST

START_TEST(a_table_loads_while_a_column_is_being_modified)
{
    create_table("modified",
                 "(run_id BIGINT, k INT, n INT, tags ARRAY<DATE>) DUPLICATE KEY (run_id, k)", "");
    begin_change("modified", "n VARCHAR(16)");

    srload_sink *sink = open_live("modified", NULL);
    ck_assert_uint_eq(srload_sink_column_count(sink), 4);
    assert_ok(append_fields(sink, "'k':1,'n':12,'tags':['2024-01-02']"));
    finish(sink);

    assert_stored("modified", "CAST(n AS VARCHAR), tags", "12,[\"2024-01-02\"]");
}
END_TEST

/* Before 3.4, a table can be partitioned by one call of a few functions only. */
START_TEST(a_table_may_be_partitioned_by_expressions)
{
    create_table(
        "by_expression",
        text_of("(run_id BIGINT NOT NULL, k INT NOT NULL, epoch BIGINT, due DATE NOT NULL "
                "DEFAULT '2024-01-02', note VARCHAR(16)) DUPLICATE KEY (run_id, k) PARTITION BY %s",
                is_before_release(3, 4)
                    ? "date_trunc('month', due)"
                    : "from_unixtime(epoch, '%Y%m%d'), date_trunc('month', due)"),
        "");
    srload_sink *sink = open_live("by_expression", NULL);
    ck_assert_uint_eq(srload_sink_column_count(sink), 5);
    assert_ok(append_fields(sink, "'k':1,'epoch':1700000000,'due':'2023-04-05'"));
    finish(sink);

    sink = open_live("by_expression", "columns=run_id,k,epoch");
    assert_ok(append_fields(sink, "'k':2,'epoch':1700000000"));
    finish(sink);

    assert_stored("by_expression", "k, due", "1,2023-04-05; 2,2024-01-02");
}
END_TEST

/* Flat JSON, and its property, come with 4.0. */
START_TEST(without_flat_json_a_long_integer_arrives_beside_fractions)
{
    create_table("not_flat", "(run_id BIGINT, k INT, doc JSON) DUPLICATE KEY (run_id, k)",
                 is_before_release(4, 0) ? "" : ", 'flat_json.enable' = 'false'");
    srload_sink *sink = open_live("not_flat", NULL);

    assert_ok(append_fields(sink, "'k':1,'doc':{'n':9007199254740993}"));
    assert_ok(append_fields(sink, "'k':2,'doc':{'n':0.5}"));
    finish(sink);

    assert_stored("not_flat", "doc", "{\"n\":9007199254740993}; {\"n\":0.5}");
}
END_TEST

/* Nested types take a DEFAULT from 4.1 on. */
START_TEST(an_array_that_is_left_out_gets_its_default)
{
    bool has_default = !is_before_release(4, 1);
    create_table("array_default",
                 text_of("(run_id BIGINT, k INT, tags ARRAY<INT> %s) DUPLICATE KEY (run_id, k)",
                         has_default ? "DEFAULT [1,2]" : ""),
                 "");
    srload_sink *sink = open_live("array_default", "columns=run_id,k");

    assert_ok(append_fields(sink, "'k':1"));
    finish(sink);

    assert_stored("array_default", "tags", has_default ? "[1,2]" : "NULL");
}
END_TEST

START_TEST(a_generated_column_reads_the_uuid_that_is_stored)
{
    create_table("with_uuid",
                 "(run_id BIGINT, k INT, token VARCHAR(40) DEFAULT (uuid()), loud VARCHAR(40) AS "
                 "upper(token)) DUPLICATE KEY (run_id, k)",
                 "");
    srload_sink *sink = open_live("with_uuid", NULL);

    assert_ok(append_fields(sink, "'k':1"));
    finish(sink);

    assert_stored("with_uuid", "length(token), lower(loud) = token", "36,1");
    assert_open_refused("with_uuid", OPTIONS("columns=run_id,k"), "bad_option", "token");
}
END_TEST

/* Only SHOW CREATE TABLE tells such a DEFAULT to an account that may not select. */
START_TEST(a_timestamp_that_was_added_later_is_the_time_of_its_row)
{
    create_table("added_later", "(run_id BIGINT, k INT) DUPLICATE KEY (run_id, k)", "");
    run_statements("ALTER TABLE added_later ADD COLUMN seen DATETIME DEFAULT CURRENT_TIMESTAMP");
    await_description("added_later", "seen");
    create_account("INSERT ON TABLE added_later");
    thrd_sleep(&(struct timespec){.tv_sec = 1}, NULL); /* The two times must differ. */
    const char *before = value_of("CAST(now() AS VARCHAR)");
    srload_sink *sink = open_live("added_later", AS_ACCOUNT);

    assert_ok(append_fields(sink, "'k':1"));
    finish(sink);

    run_statements("DROP USER srload_test");
    ck_assert_str_ge(stored_rows("added_later", "CAST(seen AS VARCHAR)"), before);
}
END_TEST

Suite *test_suite(void)
{
    live_suite live = live_suite_create("Accounts, and tables that change");
    add_in_json(live, an_account_that_may_only_insert_gets_every_check);
    add_in_json(live, a_missing_privilege_is_told_from_a_wrong_password);
    add_in_both(live, a_table_loads_while_a_column_is_being_modified);
    add_in_json(live, a_table_may_be_partitioned_by_expressions);
    add_in_json(live, without_flat_json_a_long_integer_arrives_beside_fractions);
    add_in_json(live, an_array_that_is_left_out_gets_its_default);
    add_in_json(live, a_generated_column_reads_the_uuid_that_is_stored);
    add_in_json(live, a_timestamp_that_was_added_later_is_the_time_of_its_row);
    return live.suite;
}
