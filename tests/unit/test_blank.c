/* Which options hold secrets, and the forms in which an echo of one is found. */
#include <stdio.h>

#include "base/alloc.h"
#include "unit/unit.h"

static const char *redacted(const char *key, const char *value, const char *text)
{
    static char copy[512];
    snprintf(copy, sizeof copy, "%s", text);
    srload_option_redact(key, value, copy);
    return copy;
}

static const struct {
    const char *key, *value, *echo;
} echoes[] = {
    {"password", "a\"b\\c/d", "a\"b\\c/d"},
    {"password", "a\"b\\c/d", "a\\\"b\\\\c\\/d"},
    {"password", "a\"b\\c/d", "a\\\\\\\"b\\\\\\\\c\\\\\\/d"},
    {"password", "a\"b\\c/d", "a%22b%5cc%2Fd"},
    {"password", "a\"b\\c/d", "a%2522b%255Cc%252Fd"},
    {"password", "a\"b<c&d", "a&quot;b&lt;c&amp;d"},
    {"password", "a\"b<c&d", "a&#34;b&#x3C;c&#038;d"},
    {"password", "a\"b<c&d", "a\\u0026quot;b\\u003cc\\u0026amp;d"},
    {"password", "a%41\\n\"", "a%41\\\\n\\\""},
    {"password", "a%41&lt;\"", "a%2541%26lt%3B%22"},
    {"password", "it's so", "it''s so"},
    {"password", "it's  so", "it's so"},
    {"password", "two words", "two+words"},
    {"password", "MixedCase", "mixedcase"},
    {"password", "pässword", "p\\u00e4ssword"},
    {"password", "pässword", "p\\u00c3\\u00a4ssword"},
    {"password", "pässword", "p\\xc3\\xa4ssword"},
    {"password", "pässword", "p\\303\\244ssword"},
    {"password", "pässword", "p&auml;ssword"},
    {"password", "pässword", "p??ssword"},
    {"password", "密码😀", "\\u5bc6\\u7801\\ud83d\\ude00"},
    {"password", "密码😀", "%E5%AF%86%E7%A0%81\\U0001F600"},
    {"password", "p", "p"},
    {"password", "long-and-cut-short", "long-and-c"},
    {"header.Authorization", "Bearer abc123", "abc123"},
    {"header.Authorization", "Basic YW5uOmh1bnRlcjI=", "hunter2"},
    {"header.Cookie", "a=first-one; b=second-one", "second-one"},
    {"header.X-Anything", "Bearer abc123", "abc123"},
    {"query.api_key", "a b/c", "a%20b%2Fc"},
    {"field.token", "abc123", "abc123"},
    {"kafka.ssl.key.pem", "--BEGIN--\nMIIEvQIBADANBgkq\nhkiG9w0BAQEFAASC\n", "hkiG9w0BAQEFAASC"},
    {"proxy", "http://me:p%40ss@proxy:3128", "p@ss"},
    {"proxy", "me:p@proxy:3128", "me:p"},
    {"url", "https://hooks.example/T01/a1b2c3d4e5", "a1b2c3d4e5"},
    {"url", "https://hooks.example/?v=1&sig=a1b2", "a1b2"},
    {"url", "odbc:DSN=shop;Token={a;b}}c};UID=ann", "a;b}}c"},
};

START_TEST(an_echo_is_blanked_and_its_surroundings_stay)
{
    static const char format[] = "<%s> was refused by the server";
    char text[256], stars[128] = "", expected[256];
    memset(stars, '*', strlen(echoes[_i].echo));
    snprintf(text, sizeof text, format, echoes[_i].echo);
    snprintf(expected, sizeof expected, format, stars);

    ck_assert_str_eq(redacted(echoes[_i].key, echoes[_i].value, text), expected);
}
END_TEST

START_TEST(base64_is_blanked_after_a_name_of_any_length)
{
    ck_assert_str_eq(redacted("password", "hunter2?>", "YWI6aHVudGVyMj8+"), "YWI*************");
    ck_assert_str_eq(redacted("password", "hunter2?>", "YWI6aHVudGVyMj8-"), "YWI*************");
    ck_assert_str_eq(redacted("password", "hunter2?>", "YWJjOmh1bnRlcjI\\/Pg=="),
                     "YWJjO**************==");
    ck_assert_str_eq(redacted("password", "hunter2?>", "YTpodW50ZXIyPz4%3D"), "YT*************%3D");
}
END_TEST

START_TEST(a_short_start_is_blanked_only_where_the_text_was_cut)
{
    ck_assert_str_eq(redacted("password", "table-ä-9", "no table"), "no *****");
    ck_assert_str_eq(redacted("password", "table-ä-9", "no table-\\u0"), "no ******\\u0");
    ck_assert_str_eq(redacted("password", "table-ä-9", "no tabl... and so it goes on"),
                     "no ****... and so it goes on");
    ck_assert_str_eq(redacted("password", "table-ä-9", "no table of that name is here"),
                     "no table of that name is here");
}
END_TEST

START_TEST(other_words_stay)
{
    ck_assert_str_eq(redacted("password", "p", "no such partition"), "no such partition");
    ck_assert_str_eq(redacted("password", "密码", "表不存在?"), "表不存在?");
    ck_assert_str_eq(redacted("header.where", "price > 1000", "price > 1000"), "price > 1000");
    ck_assert_str_eq(redacted("url", "http://frontend1/,http://frontend2", "frontend2"),
                     "frontend2");
    ck_assert_str_eq(redacted("url", "mysql://db/warehouse", "warehouse"), "warehouse");
    ck_assert_str_eq(redacted(NULL, NULL, "as it was"), "as it was");
}
END_TEST

static bool always(void)
{
    return true;
}

START_TEST(without_memory_nothing_shows)
{
    srl_alloc_should_fail = always;
    const char *text = redacted("password", "hunter2", "no hunter2");
    srl_alloc_should_fail = NULL;

    ck_assert_str_eq(text, "**********");
}
END_TEST

static const struct {
    const char *key, *value;
    bool is_secret;
} options[] = {
    {"password", "0", true},
    {"password", "", false},
    {"user", "ann", false},
    {"no_such_option", "x", false},
    {"url", "fe1:8030, https://fe2", false},
    {"url", "fe1:8030, https://ann:pw@fe2", true},
    {"url", "ann:pw@fe1:8030", true},
    {"url", "http://ann:p/w@fe1:8030", true},
    {"url", "http://[::1]:8080/@team/rows?source=a@b", false},
    {"url", "http://h/rows?access_token=t", true},
    {"url", "postgresql://db/shop?password=pw", true},
    {"url", "odbc:DSN=shop;UID=ann@corp", false},
    {"url", "odbc:PWD=pw;DSN=shop", true},
    {"url", "/warehouse/a@b", false},
    {"proxy", "socks5://proxy:1080", false},
    {"proxy", "http://token@proxy:3128", true},
    {"redirect_map", "*=http://ann:pw@be1", true},
    {"header.proxy-authorization", "Basic eDp5", true},
    {"header.X-ClickHouse-Key", "k", true},
    {"header.max_filter_ratio", "0.1", false},
    {"query.sslpassword", "pw", true},
    {"query.foreign_key_checks", "0", false},
    {"query.default_auth", "ed25519", false},
    {"query.target_session_attrs", "primary", false},
    {"kafka.sasl.oauthbearer.client.secret", "s", true},
    {"kafka.sasl.oauthbearer.token.endpoint.url", "https://idp/token", false},
    {"kafka.sasl.username", "ann@corp", false},
    {"kafka.ssl.key.location", "/etc/key.pem", false},
    {"job_property.confluent.schema.registry.url", "https://ann:pw@registry", true},
};

START_TEST(the_tables_say_what_is_secret)
{
    ck_assert_msg(srload_option_is_secret(options[_i].key, options[_i].value) ==
                      options[_i].is_secret,
                  "%s=%s", options[_i].key, options[_i].value);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("blank");
    TCase *tests = tcase_create("blank");
    suite_add_tcase(suite, tests);
    tcase_add_loop_test(tests, an_echo_is_blanked_and_its_surroundings_stay, 0, COUNT(echoes));
    tcase_add_test(tests, base64_is_blanked_after_a_name_of_any_length);
    tcase_add_test(tests, a_short_start_is_blanked_only_where_the_text_was_cut);
    tcase_add_test(tests, other_words_stay);
    tcase_add_test(tests, without_memory_nothing_shows);
    tcase_add_loop_test(tests, the_tables_say_what_is_secret, 0, COUNT(options));
    return suite;
}
