/* Addresses are only parsed and compared here: nothing connects. */
#include "net/routes.h"
#include "unit/unit.h"

static srl_routes routes;

static void free_routes(void)
{
    srl_routes_free(&routes);
    routes = (srl_routes){0};
}

static srload_status try_routes(const char *options)
{
    config_with("url=fe");
    srl_net_options net = {0};
    SRL_TRY(srl_options_read(&srl_net_option_table, config_with(options), &net, ERR));
    return srl_routes_init(&routes, &net, net.url, 8030, ERR);
}

START_TEST(a_list_of_addresses_is_completed)
{
    static const char *const expected[] = {"http://fe1:8030",          "http://127.0.0.1:65535",
                                           "https://fe-3.example:443", "http://fe_4:80",
                                           "http://[::1]:8030",        "https://[::1]:1"};
    assert_ok(try_routes(
        "url=FE1, 127.0.0.1:65535,\r\nHTTPS://fe-3.example/,http://fe_4,[::1],https://[::1]:1,"));
    ck_assert_uint_eq(routes.endpoints.count, COUNT(expected));
    for (int i = 0; i < COUNT(expected); i++) {
        assert_span(srl_span_of(srl_address_show(&routes.endpoints.items[i]).text), expected[i]);
    }
}
END_TEST

START_TEST(anything_else_is_no_address)
{
    static const char *const texts[] = {"",           "/",           "http://",  ":8030",
                                        "fe:",        "fe:0",        "fe:65536", "fe:99999999999",
                                        "fe:80x",     "fe:8030/api", "fe?x",     "f e",
                                        "mysql://fe", "::1",         "[::1",     "[::1]x",
                                        "[]",         "*.example"};
    srl_address address;
    for (int i = 0; i < COUNT(texts); i++) {
        ck_assert_msg(!srl_address_parse(srl_span_of(texts[i]), &address), "%s was taken",
                      texts[i]);
    }
    ck_assert(!srl_address_parse(srl_span_of(repeated("", "a", 300, "")), &address));
}
END_TEST

static const char *const bad_options[][2] = {
    {"url=", "required"},
    {"url= , ", "no address"},
    {"url=*", "a host"},
    {"url=fe,fe:x", "\"fe:x\""},
    {"url=http://root:sesame,x@fe", "credentials"},
    {"redirect_map=be", "from=to"},
    {"redirect_map=be=", "redirect_map"},
    {"redirect_hosts=a b", "redirect_hosts"},
    {"user=a:b", "colon"},
    {"proxy=ftp://me:sesame@127.0.0.1", "proxy"},
};

START_TEST(a_bad_option_is_refused_without_quoting_a_secret)
{
    assert_error(try_routes(bad_options[_i][0]), SRLOAD_ERR_USAGE, "bad_option");
    assert_message_has(bad_options[_i][1]);
    ck_assert_ptr_null(strstr(srload_error_message(last_error), "sesame"));
}
END_TEST

START_TEST(a_missing_certificate_file_is_named)
{
    assert_status(try_routes("tls_ca_file=/nonexistent/ca.pem"), SRLOAD_ERR_IO);
    assert_message_has("tls_ca_file: cannot read /nonexistent/ca.pem");
}
END_TEST

START_TEST(there_is_no_login_until_a_user_is_named)
{
    assert_ok(try_routes(""));
    ck_assert_ptr_null(routes.credentials);
    free_routes();
    assert_ok(try_routes("user=root"));
    ck_assert_str_eq(routes.credentials, "cm9vdDo=");
}
END_TEST

/* Where a redirect to http://be:8040 leads, or '!' and the option that its refusal names. */
static const char *const redirects[][2] = {
    {"", "http://be:8040"},
    {"redirect_map=BE = localhost", "http://localhost:8040"},
    {"redirect_map=be:8041=a,other=b,https://be=c", "http://be:8040"},
    {"redirect_map=*:8040=*:18040", "http://be:18040"},
    {"redirect_map=be=a,*=b,a=c", "http://a:8040"},
    {"redirect_hosts=other,be", "http://be:8040"},
    {"redirect_hosts=be:8041", "!redirect_hosts"},
    {"redirect_hosts=be;redirect_map=be=a", "!redirect_hosts"},
    {"redirect_hosts=a;redirect_map=be=a", "http://a:8040"},
    {"redirect_hosts=other;url=fe,be:8040", "http://be:8040"},
    {"url=https://fe", "!allow_insecure_redirect"},
    {"url=https://fe;allow_insecure_redirect=true", "http://be:8040"},
    {"url=https://fe;redirect_map=*=https://*:8443", "https://be:8443"},
};

START_TEST(a_redirect_is_mapped_and_then_judged)
{
    const char *expected = redirects[_i][1];
    srl_address to = {"http", "be", 8040};
    assert_ok(try_routes(redirects[_i][0]));

    srload_status status = srl_routes_admit(&routes, &routes.endpoints.items[0], false, &to, ERR);

    if (expected[0] == '!') {
        assert_error(status, SRLOAD_ERR_CONNECT, "redirect_refused");
        assert_message_has(expected + 1);
    } else {
        assert_ok(status);
        assert_span(srl_span_of(srl_address_show(&to).text), expected);
    }
}
END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_list_of_addresses_is_completed);
    tcase_add_test(tests, anything_else_is_no_address);
    add_for_each(tests, a_bad_option_is_refused_without_quoting_a_secret, bad_options);
    tcase_add_test(tests, a_missing_certificate_file_is_named);
    tcase_add_test(tests, there_is_no_login_until_a_user_is_named);
    add_for_each(tests, a_redirect_is_mapped_and_then_judged, redirects);
}

Suite *test_suite(void)
{
    return suite_of("routes", add_tests, free_routes);
}
