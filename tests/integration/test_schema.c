/* Where the schema comes from: the server, in its several ways, or the option. */
#include "scene.h"

static const char *const releases[] = {
    "{}",
    "{'no_v2_schema':true}",
    "{'no_http_sql':true}",
    "{'old_information_schema':true}",
    "{'no_v2_schema':true,'old_information_schema':true,'old_reply_fields':true}",
    "{'no_v2_schema':true,'no_http_sql':true,'old_reply_fields':true}",
};

START_TEST(every_release_tells_the_columns_and_their_types)
{
    set_cluster("%s", releases[_i]);
    srload_sink *sink = open_sink("events", NO_TIMER);
    set_cluster("{'no_http_sql':false}");

    ck_assert_uint_eq(srload_sink_column_count(sink), 2);
    ck_assert_str_eq(srload_sink_column_name(sink, 1), "v");
    ck_assert_str_eq(srload_sink_column_type(sink, 0), "INT");
    ck_assert_ptr_null(srload_sink_column_name(sink, 2));
    assert_error(append_row(sink, srload_int(INT64_MAX), srload_null()), SRLOAD_ERR_ROW,
                 "out_of_range");
    append_keys(sink, 0, 2);
    finish(sink);
    assert_keys("events", 2);
}
END_TEST

START_TEST(the_older_endpoint_warns_of_what_it_cannot_tell)
{
    set_cluster("{'no_v2_schema':true,'no_http_sql':true}");
    srload_sink *sink = open_sink("events", NO_TIMER);
    assert_has(await_message(sink, SRLOAD_EVENT_WARNING, "partial_schema"), "NOT NULL");
    finish(sink);
}
END_TEST

static void create_table_with_a_generated_column(void)
{
    run_sql("CREATE TABLE derived (k INT NOT NULL, v VARCHAR(16), twice BIGINT AS k * 2) "
            "DUPLICATE KEY (k) DISTRIBUTED BY HASH (k)");
}

START_TEST(a_generated_column_takes_no_value)
{
    create_table_with_a_generated_column();
    srload_sink *sink = open_sink("derived", NO_TIMER);
    append_keys(sink, 4, 1);
    finish(sink);
    assert_rows("SELECT k, twice FROM derived", "[[4,8]]");
}
END_TEST

START_TEST(where_generated_columns_cannot_be_known_the_load_says_to_set_columns)
{
    create_table_with_a_generated_column();
    set_cluster("{'no_http_sql':true}");
    srload_sink *sink = open_sink("derived", NO_TIMER);

    assert_ok(append_row(sink, srload_int(4), srload_null(), srload_null()));

    assert_error(flush(sink), SRLOAD_ERR_LOAD, "bad_request");
    assert_message_has("option columns");
    srload_sink_free(sink);
}
END_TEST

static const char *const offline_schemas[] = {SCHEMA_AS_TEXT, "schema=none"};

START_TEST(with_the_option_schema_open_makes_no_request)
{
    srload_sink *sink = open_sink("events", offline_schemas[_i], "columns=k,v", NO_TIMER);
    append_keys(sink, 0, 2);
    linger();
    ck_assert_int_eq(count_requests("", ""), 0);
    finish(sink);
    assert_keys("events", 2);
}
END_TEST

START_TEST(a_service_can_start_while_the_cluster_is_down)
{
    set_nodes("{'fe1':'down','fe2':'down'}");
    srload_sink *sink = open_sink("events", offline_schemas[_i], "columns=k,v");
    send_keys(sink, 0, 2);
    await_message(sink, SRLOAD_EVENT_RETRY, "unreachable");

    set_nodes("{'fe1':'up','fe2':'up'}");

    finish(sink);
    assert_keys("events", 2);
}
END_TEST

START_TEST(definitions_are_verified_once_before_the_first_load)
{
    srload_sink *sink = open_sink("events", SCHEMA_AS_TEXT, "batch_max_rows=1");
    append_keys(sink, 0, 3);
    finish(sink);

    ck_assert_str_eq(text_at(requests_to("", ""), 0, "kind"), "schema_v2");
    ck_assert_int_eq(count_requests("", "sql"), 3); /* The zone, the release and the definition. */
    assert_keys("events", 3);
}
END_TEST

static const char *const mismatches[][2] = {
    {"schema=k INT NOT NULL, w VARCHAR(16)", "`w`"},
    {"schema=k BIGINT NOT NULL, v VARCHAR(16)", "BIGINT"},
    {"schema=k INT NOT NULL, v VARCHAR(99)", "VARCHAR(16)"},
};

START_TEST(a_mismatch_fails_every_batch_unsent)
{
    srload_sink *sink = open_sink("events", mismatches[_i][0], "batch_max_rows=1");
    append_keys(sink, 0, 2);

    assert_error(flush(sink), SRLOAD_ERR_LOAD, "schema_mismatch");

    assert_message_has(mismatches[_i][1]);
    assert_outcomes(sink, 0, 2, 0);
    ck_assert_int_eq(count_requests("", "load"), 0);
    srload_sink_free(sink);
}
END_TEST

START_TEST(an_outage_does_not_let_a_mismatch_through)
{
    set_nodes("{'fe1':'down','fe2':'down'}");
    srload_sink *sink = open_sink("events", mismatches[0][0]);
    send_keys(sink, 0, 2);
    await(counter(sink, "retries") >= 2);

    set_nodes("{'fe1':'up','fe2':'up'}");

    assert_error(flush(sink), SRLOAD_ERR_LOAD, "schema_mismatch");
    assert_keys("events", 0);
    srload_sink_free(sink);
}
END_TEST

START_TEST(a_mismatch_ends_when_the_table_is_repaired)
{
    srload_sink *sink = open_sink("events", "schema=k INT NOT NULL, w VARCHAR(16)");
    append_keys(sink, 7, 1);
    assert_error(flush(sink), SRLOAD_ERR_LOAD, "schema_mismatch");
    assert_ok(srload_sink_acknowledge(sink, ERR));

    run_sql("ALTER TABLE events ADD COLUMN w VARCHAR(16)");
    append_keys(sink, 0, 1);

    finish(sink);
    assert_rows("SELECT k, w FROM events", "[[0,\"v\"]]");
}
END_TEST

START_TEST(allow_unchecked_does_without_a_schema_that_the_account_may_not_read)
{
    set_cluster("{'no_http_sql':true}");
    run_sql("CREATE USER writer; GRANT INSERT ON srload_test.events TO writer");
    srload_sink *sink = open_sink("events", SCHEMA_AS_TEXT, "user=writer", "allow_unchecked=true");
    send_keys(sink, 0, 2);

    assert_has(await_message(sink, SRLOAD_EVENT_WARNING, "unverified"), "SELECT");
    finish(sink);
    ck_assert_int_eq(cluster_stat("rows_loaded"), 2);
}
END_TEST

START_TEST(allow_unchecked_does_without_a_schema_that_is_not_served)
{
    script_reply("schema", 404, "<html>Not Found</html>", -1);
    set_cluster("{'no_http_sql':true}");
    srload_sink *sink = open_sink("events", SCHEMA_AS_TEXT, "allow_unchecked=true");
    send_keys(sink, 0, 2);

    await_message(sink, SRLOAD_EVENT_WARNING, "unverified");
    finish(sink);
    ck_assert_int_eq(cluster_stat("rows_loaded"), 2);
}
END_TEST

START_TEST(rows_wait_for_a_table_that_does_not_exist_yet)
{
    srload_sink *sink = open_sink("later", SCHEMA_AS_TEXT);
    send_keys(sink, 0, 2);
    assert_has(await_message(sink, SRLOAD_EVENT_RETRY, "unknown_table"), "later");

    run_sql("CREATE TABLE later (k INT NOT NULL, v VARCHAR(16)) DUPLICATE KEY (k)");

    finish(sink);
    assert_keys("later", 2);
}
END_TEST

START_TEST(without_schema_or_columns_only_raw_rows_go)
{
    srload_sink *sink = open_sink("events", "schema=none");

    assert_status(append_row(sink, srload_int(0), srload_null()), SRLOAD_ERR_USAGE);
    assert_ok(append_raw(sink, "{\"k\":0}"));
    finish(sink);

    ck_assert_int_eq(count_requests("", "schema_v2") + count_requests("", "schema"), 0);
    assert_keys("events", 1);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("schema");
    TCase *tests = standin_case(suite);
    tcase_add_loop_test(tests, every_release_tells_the_columns_and_their_types, 0, COUNT(releases));
    tcase_add_test(tests, the_older_endpoint_warns_of_what_it_cannot_tell);
    tcase_add_test(tests, a_generated_column_takes_no_value);
    tcase_add_test(tests, where_generated_columns_cannot_be_known_the_load_says_to_set_columns);
    tcase_add_loop_test(tests, with_the_option_schema_open_makes_no_request, 0,
                        COUNT(offline_schemas));
    tcase_add_loop_test(tests, a_service_can_start_while_the_cluster_is_down, 0,
                        COUNT(offline_schemas));
    tcase_add_test(tests, definitions_are_verified_once_before_the_first_load);
    tcase_add_loop_test(tests, a_mismatch_fails_every_batch_unsent, 0, COUNT(mismatches));
    tcase_add_test(tests, an_outage_does_not_let_a_mismatch_through);
    tcase_add_test(tests, a_mismatch_ends_when_the_table_is_repaired);
    tcase_add_test(tests, allow_unchecked_does_without_a_schema_that_the_account_may_not_read);
    tcase_add_test(tests, allow_unchecked_does_without_a_schema_that_is_not_served);
    tcase_add_test(tests, rows_wait_for_a_table_that_does_not_exist_yet);
    tcase_add_test(tests, without_schema_or_columns_only_raw_rows_go);
    return suite;
}
