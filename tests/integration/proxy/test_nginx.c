/* Loads through a real nginx: configured as docs/network.md says, and left at its defaults. */
#include "integration/two_phase.h"

#define LARGE_COUNT 150000 /* Rows that make more than the 1 MiB that nginx takes by default. */

static srload_sink *unopened;

static const char *pem_option(const char *key, const char *file)
{
    return text_of("%s=%s/%s", key, environment("PROXY_CERTIFICATES"), file);
}

#define TLS_URL text_of("url=https://%s", environment("PROXY_MANUAL"))
#define TRUSTING(ca) pem_option("tls_ca_file", ca ".pem")
#define AS(name) pem_option("tls_cert_file", name ".pem"), pem_option("tls_key_file", name ".key")

/* Every node is plain HTTP, so such a sink refuses to go to one directly. */
#define BY_MANUAL TLS_URL, TRUSTING("ca"), AS("client"), "max_retries=5"

static const char *plain_url(const char *server)
{
    return text_of("url=%s", environment(server));
}

START_TEST(a_large_load_arrives_in_either_format)
{
    srload_sink *sink = open_sink("events", BY_MANUAL, NO_TIMER, _i ? "format=csv" : "format=json");

    load_keys(sink, 0, 2 * LARGE_COUNT);

    finish(sink);
    assert_keys("events", 2 * LARGE_COUNT);
    const json_t *loads = requests_to("be", "load");
    ck_assert_uint_eq(json_array_size(loads), 1);
    ck_assert_int_gt(number_at(loads, 0, "body_bytes"), 1 << 20);
    ck_assert_str_eq(header_at(loads, 0, "strict_mode"), "true");
    const json_t *at_fe = requests_to("fe", "load");
    ck_assert_str_eq(header_at(at_fe, 0, "expect"), "100-continue");
    ck_assert_str_eq(header_at(at_fe, 0, "content-length"), "");
    ck_assert_int_eq(number_at(at_fe, 0, "body_bytes"), 0);
}
END_TEST

START_TEST(a_wide_table_with_an_awkward_name_loads)
{
    const char *columns = "";
    for (int i = 0; i < 300; i++) {
        columns = text_of("%s, c%060d INT", columns, i);
    }
    run_sql("CREATE TABLE `订单 +50%%` (k INT NOT NULL%s) DUPLICATE KEY (k)", columns);
    srload_sink *sink = open_sink("订单 +50%", BY_MANUAL);

    assert_ok(append_json(sink, "{\"k\":7}"));

    finish(sink);
    assert_rows("SELECT k FROM `订单 +50%`", "[[7]]");
    ck_assert_uint_gt(strlen(header_at(requests_to("be", "load"), 0, "columns")), 16 << 10);
}
END_TEST

START_TEST(lost_replies_are_settled_through_the_leader)
{
    srload_sink *sink = open_sink("events", BY_MANUAL, NO_TIMER);

    /* nginx asks the FEs in turn. Wherever it starts, some question meets the follower. */
    for (int k = 0; k < 4; k++) {
        control_post("/leader", "{'node':'fe%d'}", 1 + k / 2);
        script("[{'at':'be_after_commit','do':'drop'}]");
        load_keys(sink, k, 1);
    }

    finish(sink);
    assert_keys("events", 4);
    ck_assert_int_eq(count_requests("be", "load"), 4);
    assert_has(json_text(requests_to("fe", "load_state")), "\"http_status\":307");
}
END_TEST

START_TEST(transactions_are_prepared_committed_and_rolled_back)
{
    srload_sink *sink = open_two_phase("events", BY_MANUAL, "header.prepared_timeout=3600");

    for (int k = 0; k < 2; k++) {
        control_post("/leader", "{'node':'fe%d'}", 1 + k);
        script("[{'at':'txn_prepared','do':'drop'}]");
        assert_ok(roll_back(sink, prepare_keys(sink, -1, 1)));
        assert_ok(commit(sink, prepare_keys(sink, k * LARGE_COUNT, LARGE_COUNT)));
    }

    finish(sink);
    assert_keys("events", 2 * LARGE_COUNT);
    assert_states("AAVAAV");
    ck_assert_str_eq(header_at(requests_to("be", "txn_prepare"), 0, "prepared_timeout"), "3600");
    const json_t *at_fe = requests_to("fe", "txn_load");
    assert_has(json_text(at_fe), "\"node\":\"fe2\"");
    ck_assert_int_eq(number_at(at_fe, 0, "body_bytes"), 0);
}
END_TEST

START_TEST(two_redirects_in_a_row_are_followed)
{
    srload_sink *sink = open_sink("events", BY_MANUAL, "max_retries=0");
    script("[{'at':'be_header','do':'reply','status':307,"
           "'headers':{'Location':'http://%s/api/" TEST_DATABASE "/events/_stream_load'}}]",
           environment("STANDIN_BE1"));

    assert_it_loads(sink);

    ck_assert_int_eq(count_faults_played(), 1);
}
END_TEST

START_TEST(the_reason_for_a_rejected_row_comes_through)
{
    srload_sink *sink = open_sink("events", BY_MANUAL);
    assert_ok(append_raw(sink, "{\"k\":1,\"v\":\"longer than sixteen bytes\"}"));

    assert_status(flush(sink), SRLOAD_ERR_LOAD);

    assert_message_has("beyond the capacity");
    ck_assert_int_ge(count_requests("be", "error_log"), 1);
    srload_sink_free(sink);
}
END_TEST

START_TEST(a_wrong_password_is_named_as_such)
{
    assert_error(try_open(&unopened, "events", BY_MANUAL, "password=wrong"), SRLOAD_ERR_AUTH,
                 "access_denied");
}
END_TEST

START_TEST(one_fe_is_enough)
{
    set_nodes("{'fe1':'down'}");
    srload_sink *sink = open_sink("events", BY_MANUAL, "max_retries=0");

    load_keys(sink, 0, 1);
    load_keys(sink, 1, 1);

    finish(sink);
    set_nodes("{'fe1':'up'}");
    assert_keys("events", 2);
}
END_TEST

static void assert_stopped_at_nginx(srload_status status, const char *words)
{
    ck_assert_int_eq(status, SRLOAD_ERR_CONNECT);
    assert_message_has(environment("PROXY_MANUAL"));
    assert_message_has(words);
    ck_assert_int_eq(count_requests("", ""), 0);
}

START_TEST(a_missing_client_certificate_is_named)
{
    assert_stopped_at_nginx(try_open(&unopened, "events", TLS_URL, TRUSTING("ca")),
                            "No required SSL certificate was sent");
    assert_message_has("tls_cert_file");
}
END_TEST

START_TEST(a_client_certificate_from_another_ca_is_named)
{
    assert_stopped_at_nginx(try_open(&unopened, "events", TLS_URL, TRUSTING("ca"), AS("stranger")),
                            "The SSL certificate error");
    assert_message_has("tls_cert_file");
}
END_TEST

START_TEST(a_key_of_another_certificate_is_named)
{
    assert_stopped_at_nginx(
        try_open(&unopened, "events", BY_MANUAL, pem_option("tls_key_file", "stranger.key")),
        "stranger.key");
}
END_TEST

START_TEST(a_proxy_from_another_ca_is_not_trusted)
{
    assert_stopped_at_nginx(try_open(&unopened, "events", BY_MANUAL, TRUSTING("other-ca")),
                            "tls_ca_file");
}
END_TEST

START_TEST(open_blames_a_proxy_that_drops_expect)
{
    assert_status(try_open(&unopened, "events", plain_url("PROXY_DEFAULT")), SRLOAD_ERR_CONNECT);

    assert_message_has("a proxy is probably dropping the Expect header");
    assert_message_has(environment("PROXY_DEFAULT"));
    ck_assert_int_eq(count_requests("be", ""), 0);
}
END_TEST

START_TEST(a_load_blames_a_proxy_that_drops_expect_and_is_not_retried)
{
    srload_sink *sink =
        open_sink("events", plain_url("PROXY_DEFAULT"), SCHEMA_AS_TEXT, NO_TIMER, "max_retries=5");
    append_keys(sink, 0, 3);

    assert_error(flush(sink), SRLOAD_ERR_LOAD, "bad_request");

    assert_message_has("a proxy is probably dropping the Expect header");
    assert_outcomes(sink, 0, 3, 0);
    ck_assert_int_eq(count_requests("", "load"), 1);
    srload_sink_free(sink);
}
END_TEST

/* Newer FEs ask no Expect of HTTP/1.0, so the redirect gets back to the sink. */
START_TEST(a_default_proxy_passes_small_loads_and_large_ones_in_parts)
{
    set_cluster("{'exempts_http10':true}");
    srload_sink *sink = open_sink("events", plain_url("PROXY_DEFAULT"), NO_TIMER);
    load_keys(sink, 0, 3);
    append_keys(sink, 3, LARGE_COUNT);

    finish(sink);

    ck_assert_int_gt(count_requests("be", "load"), 2);
    assert_keys("events", 3 + LARGE_COUNT);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("nginx");
    TCase *tests = standin_case(suite);
    tcase_add_loop_test(tests, a_large_load_arrives_in_either_format, 0, 2);
    tcase_add_test(tests, a_wide_table_with_an_awkward_name_loads);
    tcase_add_test(tests, lost_replies_are_settled_through_the_leader);
    tcase_add_test(tests, transactions_are_prepared_committed_and_rolled_back);
    tcase_add_test(tests, two_redirects_in_a_row_are_followed);
    tcase_add_test(tests, the_reason_for_a_rejected_row_comes_through);
    tcase_add_test(tests, a_wrong_password_is_named_as_such);
    tcase_add_test(tests, a_missing_client_certificate_is_named);
    tcase_add_test(tests, a_client_certificate_from_another_ca_is_named);
    tcase_add_test(tests, a_key_of_another_certificate_is_named);
    tcase_add_test(tests, a_proxy_from_another_ca_is_not_trusted);
    tcase_add_test(tests, open_blames_a_proxy_that_drops_expect);
    tcase_add_test(tests, a_load_blames_a_proxy_that_drops_expect_and_is_not_retried);
    tcase_add_test(tests, a_default_proxy_passes_small_loads_and_large_ones_in_parts);
    tcase_add_test(tests, one_fe_is_enough); /* Last: nginx shuns that FE for a while. */
    return suite;
}
