/* What open finds out, and how it says what is wrong. */
#include "scene.h"

static srload_sink *unopened;

static void assert_no_load_began(void)
{
    ck_assert_int_eq(count_requests("", "load"), 0);
    ck_assert_int_eq(cluster_stat("loads_committed"), 0);
}

START_TEST(open_asks_for_a_redirect_but_begins_no_load)
{
    /* It would play as soon as a BE began a transaction. */
    script("[{'at':'be_begun','do':'drop'}]");

    finish(open_sink("events", NO_TIMER));

    ck_assert_int_ge(count_requests("fe", "probe"), 1);
    ck_assert_int_eq(count_faults_played(), 0);
    assert_no_load_began();
}
END_TEST

START_TEST(each_address_that_refused_is_named)
{
    const char *first = closed_address();
    const char *second = closed_address();

    assert_error(try_open(&unopened, "events", text_of("url=%s,%s", first, second)),
                 SRLOAD_ERR_CONNECT, "unreachable");

    assert_message_has(first);
    assert_message_has(second);
    ck_assert_ptr_null(unopened);
}
END_TEST

START_TEST(a_url_that_is_no_fe_is_told_which_port_to_use)
{
    assert_status(try_open(&unopened, "events", text_of("url=%s", environment("STANDIN_BE1"))),
                  SRLOAD_ERR_CONNECT);
    assert_message_has(environment("STANDIN_BE1"));
    assert_message_has("8030");
}
END_TEST

START_TEST(a_silent_fe_fails_open_by_connect_timeout)
{
    script("[{'at':'schema','do':'hang','times':-1}]");
    assert_status(try_open(&unopened, "events", "connect_timeout_ms=50"), SRLOAD_ERR_CONNECT);
    assert_message_has(environment("STANDIN_FE1"));
}
END_TEST

/* With `columns` a refused schema is no error, so something else must catch the password. */
static const char *const with_or_without_columns[] = {"columns=", "columns=k,v"};

START_TEST(a_wrong_password_is_an_auth_error)
{
    assert_error(try_open(&unopened, "events", "password=wrong", with_or_without_columns[_i]),
                 SRLOAD_ERR_AUTH, "access_denied");
    assert_message_has("root");
    assert_message_has("password");
}
END_TEST

START_TEST(an_account_that_may_not_insert_is_an_auth_error)
{
    run_sql("CREATE USER reader; GRANT SELECT ON srload_test.events TO reader");
    assert_error(try_open(&unopened, "events", "user=reader"), SRLOAD_ERR_AUTH, "access_denied");
    assert_message_has("INSERT");
}
END_TEST

static const char *const schema_endpoints[] = {"{}", "{'no_v2_schema':true}"};

START_TEST(an_unknown_database_or_table_is_named)
{
    set_cluster("%s", schema_endpoints[_i]);

    assert_error(try_open(&unopened, "events", "database=nowhere"), SRLOAD_ERR_USAGE,
                 "unknown_table");
    assert_message_has("Unknown database 'nowhere'");

    assert_error(try_open(&unopened, "evnets", NO_TIMER), SRLOAD_ERR_USAGE, "unknown_table");
    assert_message_has("evnets");
    assert_no_load_began();
}
END_TEST

START_TEST(an_unknown_column_is_named)
{
    set_cluster("%s", schema_endpoints[_i]);
    assert_status(try_open(&unopened, "events", "columns=k,value"), SRLOAD_ERR_USAGE);
    assert_message_has("value");
    ck_assert_pstr_eq(srload_error_column(last_error), "value");
}
END_TEST

START_TEST(an_unreachable_be_comes_with_the_map_to_try)
{
    const char *be = closed_address();
    set_cluster("{'advertise_be':'%s'}", be);

    assert_error(try_open(&unopened, "events", NO_TIMER), SRLOAD_ERR_CONNECT, "unreachable");

    assert_message_has("redirect_map");
    assert_message_has(text_of("%s=", be));
    assert_no_load_began();
}
END_TEST

/* Open asks nothing of a node outside `url`, so it takes this leader for the BE. */
START_TEST(behind_a_follower_that_redirects_loads_the_first_load_finds_an_unreachable_be)
{
    set_cluster("{'advertise_be':'%s','follower_redirects_loads':true}", closed_address());
    srload_sink *sink = open_sink("events", text_of("url=%s", environment("STANDIN_FE2")));
    send_keys(sink, 0, 1);
    assert_has(await_message(sink, SRLOAD_EVENT_RETRY, "unreachable"), "redirect_map");
    srload_sink_free(sink);
}
END_TEST

START_TEST(one_dead_be_does_not_fail_open)
{
    set_cluster("{'redirect_to_dead_be':true}");
    set_nodes("{'be%d':'down'}", _i + 1);
    srload_sink *sink = open_sink("events", NO_TIMER);
    append_keys(sink, 0, 3);
    finish(sink);
    assert_keys("events", 3);
}
END_TEST

START_TEST(a_cluster_without_bes_fails_open)
{
    set_nodes("{'be1':'down','be2':'down'}");
    assert_status(try_open(&unopened, "events", NO_TIMER), SRLOAD_ERR_CONNECT);
    assert_message_has("No backend alive");
}
END_TEST

START_TEST(without_sql_an_insert_only_account_must_choose_to_go_unchecked)
{
    set_cluster("{'no_http_sql':true}");
    run_sql("CREATE USER writer; GRANT INSERT ON srload_test.events TO writer");
    assert_status(try_open(&unopened, "events", "user=writer"), SRLOAD_ERR_AUTH);
    assert_message_has("SELECT");
    assert_status(try_open(&unopened, "events", "user=writer", "columns=k,v"), SRLOAD_ERR_AUTH);
    assert_message_has("allow_unchecked");

    srload_sink *sink = open_sink("events", "user=writer", "columns=k,v", "allow_unchecked=true");

    assert_has(await_message(sink, SRLOAD_EVENT_WARNING, "unchecked"), "SELECT");
    ck_assert_str_eq(srload_sink_column_type(sink, 0), "ANY");
    append_keys(sink, 0, 3);
    finish(sink);
    ck_assert_int_eq(cluster_stat("rows_loaded"), 3);
}
END_TEST

static const struct {
    const char *header;
    const char *reason;
} refused_headers[] = {
    {"header.label=mine", "label_prefix"},
    {"header.LABEL=mine", "label_prefix"},
    {"header.enable_merge_commit=true", "twice"},
    {"header.merge_commit_async=true", "twice"},
    {"header.columns=k", "expression.NAME"},
    {"header.format=csv", "without \"header.\""},
    {"header.timeout=5", "load_timeout_ms"},
    {"header.skip_header=1", "read the body differently"},
    {"header.Authorization=Basic eA==", "transport"},
    {"header.Content-Length=1", "transport"},
    {"header.where=k > 1\r\nlabel: mine", "one line"},
    {"header.two words=1", "name"},
    {"header.max_filter_ratio=2", "0 to 1"},
    {"header.load_mem_limit=99999999999999999999", "whole number"},
};

START_TEST(a_header_that_would_break_a_promise_is_refused_with_the_reason)
{
    for (int i = 0; i < COUNT(refused_headers); i++) {
        assert_error(try_open(&unopened, "events", refused_headers[i].header), SRLOAD_ERR_USAGE,
                     "bad_option");
        assert_message_has(refused_headers[i].reason);
    }
    ck_assert_int_eq(count_requests("", ""), 0);
}
END_TEST

static const char *const bad_options[][2] = {
    {"batch_max_row=1", "batch_max_rows"},
    {"batch_max_bytes=1MB", "MiB"},
    {"max_in_flight=0", "max_in_flight"},
    {"on_failure=ignore", "stop"},
    {"label_prefix=a.b", "label_prefix"},
    {"url=", "url"},
    {"url=ftp://127.0.0.1:1", "url"},
    {"database=", "database"},
    {"table=", "table"},
    {"user=a:b", "user"},
    {"redirect_map=127.0.0.1", "from=to"},
    {"proxy=ftp://127.0.0.1:1", "proxy"},
};

START_TEST(a_bad_option_is_named_before_any_request)
{
    for (int i = 0; i < COUNT(bad_options); i++) {
        assert_status(try_open(&unopened, "events", bad_options[i][0]), SRLOAD_ERR_USAGE);
        assert_message_has(bad_options[i][1]);
    }
    ck_assert_int_eq(count_requests("", ""), 0);
}
END_TEST

START_TEST(a_file_that_cannot_be_used_is_named)
{
    static const char *const options[] = {"dead_letter_path", "tls_ca_file", "tls_cert_file",
                                          "tls_key_file"};
    const char *path = scratch_path("missing/file");
    for (int i = 0; i < COUNT(options); i++) {
        assert_error(try_open(&unopened, "events", text_of("%s=%s", options[i], path)),
                     SRLOAD_ERR_IO, "io");
        assert_message_has(options[i]);
        assert_message_has(path);
    }
}
END_TEST

START_TEST(a_null_object_is_a_usage_error_or_an_empty_result)
{
    uint64_t value;
    srload_event *event;
    assert_status(srload_config_new(NULL, ERR), SRLOAD_ERR_USAGE);
    assert_status(srload_config_set(NULL, "table", "t", ERR), SRLOAD_ERR_USAGE);
    assert_status(srload_sink_open(NULL, &unopened, ERR), SRLOAD_ERR_USAGE);
    assert_status(append_row(NULL, srload_int(1)), SRLOAD_ERR_USAGE);
    assert_status(delete_row(NULL, srload_int(1)), SRLOAD_ERR_USAGE);
    assert_status(append_json(NULL, "{}"), SRLOAD_ERR_USAGE);
    assert_status(append_raw(NULL, "{}"), SRLOAD_ERR_USAGE);
    assert_status(srload_sink_flush(NULL, 0, ERR), SRLOAD_ERR_USAGE);
    assert_status(srload_sink_close(NULL, 0, NULL), SRLOAD_ERR_USAGE);
    assert_status(srload_sink_acknowledge(NULL, ERR), SRLOAD_ERR_USAGE);
    assert_status(srload_sink_mark(NULL, 1, ERR), SRLOAD_ERR_USAGE);
    assert_status(srload_sink_stat(NULL, "loads", &value, ERR), SRLOAD_ERR_USAGE);
    assert_status(srload_sink_poll(NULL, 0, &event, ERR), SRLOAD_ERR_USAGE);

    ck_assert_uint_eq(srload_sink_column_count(NULL), 0);
    ck_assert_ptr_null(srload_sink_column_name(NULL, 0));
    ck_assert_ptr_null(srload_event_row(NULL, 0, NULL, NULL));
    ck_assert_str_eq(srload_event_message(NULL), "");
    ck_assert_str_eq(srload_error_cause(NULL), "");
    srload_sink_free(NULL);
    srload_config_free(NULL);
    srload_event_free(NULL);
}
END_TEST

START_TEST(a_bad_argument_leaves_the_sink_unharmed)
{
    uint64_t value;
    srload_event *event;
    srload_sink *sink = open_sink("events", NO_TIMER);
    assert_status(srload_sink_append_row(sink, NULL, 2, ERR), SRLOAD_ERR_USAGE);
    assert_status(srload_sink_append_json(sink, NULL, 2, ERR), SRLOAD_ERR_USAGE);
    assert_status(srload_sink_append_raw(sink, NULL, 2, ERR), SRLOAD_ERR_USAGE);
    assert_status(srload_sink_poll(sink, 0, NULL, ERR), SRLOAD_ERR_USAGE);
    assert_status(srload_sink_poll(sink, -2, &event, ERR), SRLOAD_ERR_USAGE);
    assert_status(srload_sink_flush(sink, -2, ERR), SRLOAD_ERR_USAGE);
    assert_status(srload_sink_close(sink, -2, ERR), SRLOAD_ERR_USAGE);
    assert_status(srload_sink_stat(sink, NULL, &value, ERR), SRLOAD_ERR_USAGE);
    assert_status(srload_sink_stat(sink, "loads", NULL, ERR), SRLOAD_ERR_USAGE);
    assert_status(srload_sink_stat(sink, "rows_loded", &value, ERR), SRLOAD_ERR_USAGE);
    assert_message_has("rows_loaded");

    append_keys(sink, 0, 1);
    finish(sink);
    assert_keys("events", 1);
}
END_TEST

START_TEST(each_column_has_the_kind_of_value_that_is_natural_to_it)
{
    static const srload_kind kinds[] = {SRLOAD_KIND_BOOL,
                                        SRLOAD_KIND_INT,
                                        SRLOAD_KIND_INT,
                                        SRLOAD_KIND_DOUBLE,
                                        SRLOAD_KIND_DECIMAL,
                                        SRLOAD_KIND_TEXT,
                                        SRLOAD_KIND_BYTES,
                                        SRLOAD_KIND_DATE,
                                        SRLOAD_KIND_DATETIME,
                                        SRLOAD_KIND_JSON,
                                        SRLOAD_KIND_JSON,
                                        SRLOAD_KIND_ABSENT,
                                        0};
    srload_sink *sink = open_sink("events", "expression.l=to_bitmap(l)",
                                  "schema=a BOOLEAN, b TINYINT, c LARGEINT, d FLOAT, "
                                  "e DECIMAL(9,2), f CHAR(2), g VARBINARY(8), h DATE, i DATETIME, "
                                  "j JSON, k ARRAY<INT>, l BITMAP");
    for (int i = 0; i < COUNT(kinds); i++) {
        ck_assert_int_eq(srload_sink_column_kind(sink, (size_t)i), kinds[i]);
    }
    ck_assert_int_eq(srload_sink_column_kind(NULL, 0), 0);
    srload_sink_free(sink);
}
END_TEST

START_TEST(a_sink_tells_whether_its_table_has_a_primary_key)
{
    srload_sink *keyed = open_sink("keyed", "name=keyed");
    srload_sink *keyless = open_sink("events", "name=keyless");
    srload_sink *unread = open_sink("keyed", "schema=none", "columns=k,v");
    ck_assert_int_eq(srload_sink_has_primary_key(keyed), 1);
    ck_assert_int_eq(srload_sink_has_primary_key(keyless), 0);
    ck_assert_int_eq(srload_sink_has_primary_key(unread), 0);
    ck_assert_int_eq(srload_sink_has_primary_key(NULL), 0);
    srload_sink_free(keyed);
    srload_sink_free(keyless);
    srload_sink_free(unread);
}
END_TEST

START_TEST(the_parts_of_a_nested_column_have_kinds_and_names)
{
    srload_sink *sink =
        open_sink("events", "schema=id INT, s STRUCT<day DATE, m MAP<STRING,ARRAY<DOUBLE>>>");
    static const struct {
        size_t path[4], depth;
        srload_kind kind;
        const char *name;
    } parts[] = {
        {{0}, 1, SRLOAD_KIND_INT, "id"},
        {{1, 0}, 2, SRLOAD_KIND_DATE, "day"},
        {{1, 1}, 2, SRLOAD_KIND_JSON, "m"},
        {{1, 1, 0}, 3, SRLOAD_KIND_TEXT, NULL},
        {{1, 1, 1, 0}, 4, SRLOAD_KIND_DOUBLE, NULL},
        {{1, 2, 0}, 3, 0, NULL},
        {{0, 0}, 2, 0, NULL},
        {{2}, 1, 0, NULL},
        {{0}, 0, 0, NULL},
    };
    for (int i = 0; i < COUNT(parts); i++) {
        const char *name = "";
        ck_assert_int_eq(srload_sink_part_kind(sink, parts[i].path, parts[i].depth, &name),
                         parts[i].kind);
        ck_assert_pstr_eq(name, parts[i].name);
    }
    ck_assert_int_eq(srload_sink_part_kind(sink, NULL, 1, NULL), 0);
    ck_assert_int_eq(srload_sink_part_kind(NULL, parts[0].path, 1, NULL), 0);
    srload_sink_free(sink);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("open");
    TCase *tests = standin_case(suite);
    tcase_add_test(tests, open_asks_for_a_redirect_but_begins_no_load);
    tcase_add_test(tests, each_address_that_refused_is_named);
    tcase_add_test(tests, a_url_that_is_no_fe_is_told_which_port_to_use);
    tcase_add_test(tests, a_silent_fe_fails_open_by_connect_timeout);
    tcase_add_loop_test(tests, a_wrong_password_is_an_auth_error, 0,
                        COUNT(with_or_without_columns));
    tcase_add_test(tests, an_account_that_may_not_insert_is_an_auth_error);
    tcase_add_loop_test(tests, an_unknown_database_or_table_is_named, 0, COUNT(schema_endpoints));
    tcase_add_loop_test(tests, an_unknown_column_is_named, 0, COUNT(schema_endpoints));
    tcase_add_test(tests, an_unreachable_be_comes_with_the_map_to_try);
    tcase_add_test(tests,
                   behind_a_follower_that_redirects_loads_the_first_load_finds_an_unreachable_be);
    tcase_add_loop_test(tests, one_dead_be_does_not_fail_open, 0, 2);
    tcase_add_test(tests, a_cluster_without_bes_fails_open);
    tcase_add_test(tests, without_sql_an_insert_only_account_must_choose_to_go_unchecked);
    tcase_add_test(tests, a_header_that_would_break_a_promise_is_refused_with_the_reason);
    tcase_add_test(tests, a_bad_option_is_named_before_any_request);
    tcase_add_test(tests, a_file_that_cannot_be_used_is_named);
    tcase_add_test(tests, a_null_object_is_a_usage_error_or_an_empty_result);
    tcase_add_test(tests, a_bad_argument_leaves_the_sink_unharmed);
    tcase_add_test(tests, each_column_has_the_kind_of_value_that_is_natural_to_it);
    tcase_add_test(tests, a_sink_tells_whether_its_table_has_a_primary_key);
    tcase_add_test(tests, the_parts_of_a_nested_column_have_kinds_and_names);
    return suite;
}
