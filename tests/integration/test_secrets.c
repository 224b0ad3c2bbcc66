/* The password appears nowhere, even when a server or a proxy echoes it. */
#include "scene.h"

#define PASSWORD "pa55w0rd-marker"
#define CREDENTIALS "d3JpdGVyOnBhNTV3MHJkLW1hcmtlcg==" /* writer:PASSWORD in base64 */
#define ECHO "you sent " PASSWORD " as Basic " CREDENTIALS
#define GOOD "{\"k\":1}"
#define BAD "{\"k\":null}"
#define ACCOUNT "user=writer", text_of("password=%s", PASSWORD)

static void create_account(void)
{
    run_sql("CREATE USER writer IDENTIFIED BY '" PASSWORD "'; "
            "GRANT ALL ON ALL TABLES IN DATABASE srload_test TO writer");
}

/* Looks for their beginnings, since a text that is cut short must not leave half a secret. */
static void assert_no_secret(const char *text)
{
    ck_assert_msg(strstr(text, "pa55w") == NULL && strstr(text, "d3JpdGVy") == NULL,
                  "a secret is in: %.1500s", text);
}

static const struct {
    const char *script;
    const char *row;
} echoes[] = {
    {"{'at':'fe_load','do':'reply','status':401,'body':'<html>" ECHO "</html>','times':-1}", GOOD},
    {"{'at':'fe_load','do':'reply','status':307,'headers':{'Location':'" ECHO ":'},'times':-1}",
     GOOD},
    {"{'at':'be_header','do':'fail','message':'Access denied: " ECHO "','times':-1}", GOOD},
    {"{'at':'be_before_commit','do':'fail','message':'" REFUSAL ": " ECHO "'}", GOOD},
    {"{'at':'be_after_commit','do':'drop'},"
     "{'at':'load_state','do':'fail','message':'" ECHO "','times':-1}",
     GOOD},
    {"{'at':'error_log','do':'fail','message':'Error: " ECHO "'}", BAD},
};

START_TEST(an_echo_reaches_no_message_event_log_or_file)
{
    create_account();
    begin_capture();
    srload_sink *sink = open_sink("events", ACCOUNT, "log_level=info", "max_retries=1",
                                  text_of("dead_letter_path=%s", scratch_path("letters")));
    script("[%s]", echoes[_i].script);
    assert_ok(append_raw(sink, echoes[_i].row));

    ck_assert_int_ne(srload_sink_close(sink, PATIENCE_MS, ERR), SRLOAD_OK);

    const char *log = end_capture();
    ck_assert_int_gt(count_faults_played(), 0);
    assert_no_secret(srload_error_message(last_error));
    assert_has(log, "srload events");
    assert_no_secret(log);
    assert_has(read_file(scratch_path("letters")), "reason");
    assert_no_secret(read_file(scratch_path("letters")));
    for (srload_event *event; srload_sink_poll(sink, 0, &event, NULL) == SRLOAD_OK && event;) {
        assert_no_secret(srload_event_message(event));
        srload_event_free(event);
    }
    srload_sink_free(sink);
}
END_TEST

START_TEST(an_echo_in_the_address_of_the_error_log_is_blanked)
{
    create_account();
    srload_sink *sink = open_sink("events", ACCOUNT);
    script_reply("be_before_commit", 200,
                 text_of("{'Status':'Fail','Message':'too many filtered rows','ErrorURL':"
                         "'http://writer:" PASSWORD "@%s/api/_load_error_log?file=" CREDENTIALS
                         "'}",
                         environment("STANDIN_BE1")),
                 1);
    append_keys(sink, 0, 1);

    assert_error(flush(sink), SRLOAD_ERR_LOAD, "bad_rows");

    assert_no_secret(srload_error_message(last_error));
    srload_sink_free(sink);
}
END_TEST

START_TEST(an_echo_at_open_is_blanked_wherever_the_excerpt_ends)
{
    srload_sink *sink;
    for (int padding = 140; padding < 200; padding += 6) {
        script_reply("schema", 401, text_of("%0*d " ECHO, padding, 0), 1);

        assert_status(try_open(&sink, "events", ACCOUNT), SRLOAD_ERR_AUTH);

        assert_message_has("0000");
        assert_no_secret(srload_error_message(last_error));
    }
    ck_assert_str_eq(header_at(requests_to("", ""), 0, "authorization"), "Basic " CREDENTIALS);
}
END_TEST

static const char *const misplaced_passwords[] = {
    "url=http://writer:" PASSWORD "@127.0.0.1:1",
    "redirect_map=*=http://writer:" PASSWORD "@127.0.0.1:1",
    "proxy=ftp://writer:" PASSWORD "@127.0.0.1:1",
    "header.Authorization=Basic " CREDENTIALS,
    "pasword=" PASSWORD,
    "user=writer:" PASSWORD,
};

START_TEST(a_password_in_the_wrong_option_is_not_quoted)
{
    srload_sink *sink;
    for (int i = 0; i < COUNT(misplaced_passwords); i++) {
        assert_status(try_open(&sink, "events", misplaced_passwords[i]), SRLOAD_ERR_USAGE);
        assert_no_secret(srload_error_message(last_error));
    }
}
END_TEST

START_TEST(the_password_of_a_proxy_that_is_down_is_not_quoted)
{
    srload_sink *sink;
    assert_error(
        try_open(&sink, "events", text_of("proxy=http://me:" PASSWORD "@%s", closed_address())),
        SRLOAD_ERR_CONNECT, "unreachable");
    assert_message_has("proxy");
    assert_no_secret(srload_error_message(last_error));
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("secrets");
    TCase *tests = standin_case(suite);
    tcase_add_loop_test(tests, an_echo_reaches_no_message_event_log_or_file, 0, COUNT(echoes));
    tcase_add_test(tests, an_echo_in_the_address_of_the_error_log_is_blanked);
    tcase_add_test(tests, an_echo_at_open_is_blanked_wherever_the_excerpt_ends);
    tcase_add_test(tests, a_password_in_the_wrong_option_is_not_quoted);
    tcase_add_test(tests, the_password_of_a_proxy_that_is_down_is_not_quoted);
    return suite;
}
