/* The way to a BE: hops, failover, TLS and connections. */
#include <stdlib.h>

#include "scene.h"

#define URL(node) text_of("url=%s", environment("STANDIN_" node))
#define TLS_URL text_of("url=https://%s", environment("STANDIN_FE_TLS"))
#define TRUST text_of("tls_ca_file=%s", environment("TEST_CERTIFICATE"))
#define TO_TLS_BE text_of("redirect_map=*=https://%s", environment("STANDIN_BE_TLS"))

static srload_sink *unopened;

static const char *const fe_habits[] = {"{}", "{'fe_keeps_alive':true}",
                                        "{'follower_redirects_loads':true}"};

START_TEST(every_hop_gets_the_credentials_and_only_the_be_gets_the_body)
{
    set_cluster("%s", fe_habits[_i]);
    run_sql("CREATE USER writer IDENTIFIED BY 'p:\xc3\xa4 ss'; "
            "GRANT ALL ON ALL TABLES IN DATABASE srload_test TO writer");
    srload_sink *sink = open_sink("keyed", URL("FE2"), "user=writer", "password=p:\xc3\xa4 ss");
    for (int k = 0; k < 3; k++) {
        load_keys(sink, k, 1);
    }
    ck_assert_uint_eq(counter(sink, "retries"), 0);
    finish(sink);

    const json_t *loads = requests_to("", "load");
    for (int i = 0; i < (int)json_array_size(loads); i++) {
        ck_assert_str_eq(text_at(loads, i, "user"), "writer");
        ck_assert_str_eq(header_at(loads, i, "expect"), "100-continue");
        ck_assert_int_eq(number_at(loads, i, "body_bytes") > 0, number_at(loads, i, "rows"));
    }
    assert_keys("keyed", 3);
}
END_TEST

START_TEST(an_fe_that_is_slow_to_redirect_gets_no_body)
{
    srload_sink *sink = open_sink("events", NO_TIMER);

    /* Left to itself, libcurl sends the body after a second. */
    script("[{'at':'fe_load','do':'delay','ms':1200}]");
    assert_it_loads(sink);

    const json_t *loads = requests_to("fe", "load");
    ck_assert_str_eq(text_at(loads, 0, "fault"), "fe_load:delay");
    ck_assert_int_eq(number_at(loads, 0, "body_bytes"), 0);
}
END_TEST

START_TEST(a_load_carries_the_safe_defaults_unless_a_header_replaces_them)
{
    assert_it_loads(open_sink("events", "label_prefix=app-", "load_timeout_ms=61001",
                              "header.Max_Filter_Ratio=0.5", "header.load_dop=2"));

    const json_t *loads = requests_to("be", "load");
    ck_assert_mem_eq(text_at(loads, 0, "label"), "app-", 4);
    ck_assert_str_eq(header_at(loads, 0, "timeout"), "62");
    ck_assert_str_eq(header_at(loads, 0, "strict_mode"), "true");
    ck_assert_str_eq(header_at(loads, 0, "max_filter_ratio"), "0.5");
    ck_assert_str_eq(header_at(loads, 0, "load_dop"), "2");
}
END_TEST

START_TEST(a_question_to_a_follower_goes_on_to_the_leader)
{
    srload_sink *sink = open_sink("events", URL("FE2"));
    script("[{'at':'be_begun','do':'drop','keep_prepare':true}]");

    assert_it_loads(sink);

    ck_assert_int_eq(number_at(requests_to("fe2", "load_state"), 0, "http_status"), 307);
    ck_assert_str_eq(text_at(requests_to("fe1", "load_state"), 0, "state"), "PREPARE");
    ck_assert_int_eq(number_at(requests_to("fe1", "cancel"), 0, "http_status"), 200);
}
END_TEST

START_TEST(the_sink_moves_to_the_next_fe_and_back_again_without_a_retry)
{
    srload_sink *sink = open_sink("events", "max_retries=0");
    set_nodes("{'fe1':'down'}");
    load_keys(sink, 0, 1);

    set_nodes("{'fe1':'up'}");
    load_keys(sink, 1, 1);
    ck_assert_int_eq(count_requests("fe2", "load"), 2);

    set_nodes("{'fe2':'down'}");
    load_keys(sink, 2, 1);
    finish(sink);
    assert_keys("events", 3);
}
END_TEST

static const char *const fe_troubles[] = {"'do':'drop'", "'do':'hang'",
                                          "'do':'reply','status':503"};

START_TEST(an_fe_that_listens_but_does_not_work_is_left)
{
    script("[{'at':'fe_load','node':'fe1','times':-1,%s}]", fe_troubles[_i]);
    assert_it_loads(
        open_sink("events", SCHEMA_AS_TEXT, "load_timeout_ms=2000", "connect_timeout_ms=250"));
    ck_assert_int_ge(count_faults_played(), 1);
}
END_TEST

START_TEST(open_passes_over_a_dead_fe)
{
    assert_it_loads(open_sink(
        "events", text_of("url= %s , http://%s/", closed_address(), environment("STANDIN_FE2"))));
}
END_TEST

START_TEST(without_a_schema_to_read_the_url_may_name_a_be)
{
    assert_it_loads(open_sink("events", URL("BE1"), "schema=none", "columns=k,v"));
    ck_assert_int_eq(count_requests("fe", "load"), 0);
}
END_TEST

START_TEST(tls_carries_a_load_from_end_to_end)
{
    srload_sink *sink = open_sink("events", TLS_URL, TRUST, TO_TLS_BE);
    script("[{'at':'be_before_commit','do':'drop'},{'at':'be_after_commit','do':'drop'}]");
    assert_it_loads(sink);
}
END_TEST

START_TEST(a_certificate_that_is_not_trusted_gets_no_request)
{
    assert_error(try_open(&unopened, "events", TLS_URL, TO_TLS_BE), SRLOAD_ERR_CONNECT, "tls");
    assert_message_has("tls_ca_file");
    ck_assert_int_eq(count_requests("", ""), 0);

    assert_error(try_open(&unopened, "events", TO_TLS_BE), SRLOAD_ERR_CONNECT, "tls");
    ck_assert_int_eq(count_requests("be", ""), 0);

    assert_it_loads(open_sink("events", TLS_URL, TO_TLS_BE, "tls_verify=false"));
}
END_TEST

START_TEST(a_certificate_for_another_name_is_refused)
{
    const char *url =
        text_of("url=https://localhost%s", strchr(environment("STANDIN_FE_TLS"), ':'));
    assert_error(try_open(&unopened, "events", url, TRUST, TO_TLS_BE), SRLOAD_ERR_CONNECT, "tls");
    ck_assert_int_eq(count_requests("", ""), 0);
}
END_TEST

START_TEST(https_hands_over_to_http_only_where_that_is_allowed)
{
    assert_error(try_open(&unopened, "events", TLS_URL, TRUST), SRLOAD_ERR_CONNECT,
                 "redirect_refused");
    assert_message_has("allow_insecure_redirect");
    ck_assert_int_eq(count_requests("be", ""), 0);

    assert_it_loads(open_sink("events", TLS_URL, TRUST, "allow_insecure_redirect=true"));
}
END_TEST

START_TEST(loads_to_one_be_share_a_connection)
{
    set_nodes("{'be2':'down'}");
    srload_sink *sink = open_sink("keyed", "batch_max_rows=1");
    load_keys(sink, 0, 5);

    const json_t *loads = requests_to("be", "load");
    ck_assert_int_eq(number_at(loads, 4, "connection"), number_at(loads, 0, "connection"));
    finish(sink);
}
END_TEST

START_TEST(sinks_leave_no_session_on_the_fe)
{
    /* There is room for those that the FE has not yet seen closed. */
    set_cluster("{'max_user_connections':10}");
    for (int i = 0; i < 20; i++) {
        srload_sink *sink = open_sink("keyed", "batch_max_rows=1");
        load_keys(sink, i, 1);
        finish(sink);
    }
    assert_keys("keyed", 20);
}
END_TEST

START_TEST(a_connection_whose_body_went_unsent_is_not_used_again)
{
    set_nodes("{'be2':'down'}");
    srload_sink *sink = open_sink("events", "max_in_flight=1", "max_retries=1");
    script_failure("be_header", "Service is shutting down", 1);

    assert_it_loads(sink);

    const json_t *loads = requests_to("be", "load");
    ck_assert_int_eq(number_at(loads, 0, "body_bytes"), 0);
    ck_assert_int_ne(number_at(loads, 1, "connection"), number_at(loads, 0, "connection"));
}
END_TEST

START_TEST(a_connection_that_died_while_idle_costs_no_retry)
{
    srload_sink *sink = open_sink("keyed", "batch_max_rows=1", "max_retries=0");
    load_keys(sink, 0, 2);
    release_loads();
    load_keys(sink, 2, 2);
    finish(sink);
    assert_keys("keyed", 4);
}
END_TEST

START_TEST(the_proxy_settings_of_the_environment_are_ignored)
{
    static const char *const names[] = {"http_proxy", "https_proxy", "HTTPS_PROXY", "all_proxy",
                                        "ALL_PROXY"};
    const char *proxy = text_of("http://%s", closed_address());
    for (int i = 0; i < COUNT(names); i++) {
        setenv(names[i], proxy, 1);
    }
    unsetenv("no_proxy");
    unsetenv("NO_PROXY");
    assert_it_loads(open_sink("events", TLS_URL, TRUST, "allow_insecure_redirect=true"));

    setenv("no_proxy", "*", 1);
    assert_error(try_open(&unopened, "events", text_of("proxy=%s", proxy)), SRLOAD_ERR_CONNECT,
                 "unreachable");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("transport");
    TCase *tests = standin_case(suite);
    tcase_add_loop_test(tests, every_hop_gets_the_credentials_and_only_the_be_gets_the_body, 0,
                        COUNT(fe_habits));
    tcase_add_test(tests, an_fe_that_is_slow_to_redirect_gets_no_body);
    tcase_add_test(tests, a_load_carries_the_safe_defaults_unless_a_header_replaces_them);
    tcase_add_test(tests, a_question_to_a_follower_goes_on_to_the_leader);
    tcase_add_test(tests, the_sink_moves_to_the_next_fe_and_back_again_without_a_retry);
    tcase_add_loop_test(tests, an_fe_that_listens_but_does_not_work_is_left, 0, COUNT(fe_troubles));
    tcase_add_test(tests, open_passes_over_a_dead_fe);
    tcase_add_test(tests, without_a_schema_to_read_the_url_may_name_a_be);
    tcase_add_test(tests, tls_carries_a_load_from_end_to_end);
    tcase_add_test(tests, a_certificate_that_is_not_trusted_gets_no_request);
    tcase_add_test(tests, a_certificate_for_another_name_is_refused);
    tcase_add_test(tests, https_hands_over_to_http_only_where_that_is_allowed);
    tcase_add_test(tests, loads_to_one_be_share_a_connection);
    tcase_add_test(tests, sinks_leave_no_session_on_the_fe);
    tcase_add_test(tests, a_connection_whose_body_went_unsent_is_not_used_again);
    tcase_add_test(tests, a_connection_that_died_while_idle_costs_no_retry);
    tcase_add_test(tests, the_proxy_settings_of_the_environment_are_ignored);
    return suite;
}
