/* Which redirects are followed, and where to. */
#include "scene.h"

static srload_sink *unopened;

START_TEST(a_redirect_loop_ends)
{
    srload_sink *sink = open_sink("events", "max_retries=0");
    script("[{'at':'fe_load','do':'reply','status':307,'times':-1,"
           "'headers':{'Location':'http://%s/api/d/t/_stream_load'}}]",
           environment("STANDIN_FE1"));
    append_keys(sink, 0, 1);

    assert_status(flush(sink), SRLOAD_ERR_LOAD);

    assert_message_has("still redirects");
    srload_sink_free(sink);
}
END_TEST

START_TEST(a_redirect_is_followed_only_to_http)
{
    srload_sink *sink = open_sink("events", "max_retries=0");
    script("[{'at':'fe_load','do':'reply','status':307,'headers':{'Location':'ftp://%s/x'}}]",
           closed_address());
    append_keys(sink, 0, 1);

    assert_status(flush(sink), SRLOAD_ERR_LOAD);

    assert_message_has("no HTTP address");
    srload_sink_free(sink);
}
END_TEST

START_TEST(redirect_map_reaches_a_be_that_is_named_by_another_address)
{
    const char *named = closed_address();
    const char *real = environment("STANDIN_BE2");
    const char *maps[] = {
        text_of("%s=%s", named, real),
        text_of("*=%s", real),
        text_of("*%s=*%s", strchr(named, ':'), strchr(real, ':')),
        text_of("https://*=%s, http://127.0.0.1=%s, *=%s", named, real, named),
    };
    set_cluster("{'advertise_be':'%s'}", named);

    for (int i = 0; i < COUNT(maps); i++) {
        srload_sink *sink = open_sink("events", text_of("redirect_map=%s", maps[i]));
        load_keys(sink, i, 1);
        finish(sink);
    }
    ck_assert_int_eq(count_requests("be1", ""), 0);
    assert_keys("events", COUNT(maps));
}
END_TEST

/* Leader and follower, the other way round, and the follower alone. */
static const char *url_of_fes(int choice)
{
    const char *leader = environment("STANDIN_FE1");
    const char *follower = environment("STANDIN_FE2");
    const char *urls[] = {text_of("%s,%s", leader, follower), text_of("%s,%s", follower, leader),
                          follower};
    return text_of("url=%s", urls[choice]);
}

START_TEST(a_map_for_every_be_still_lets_a_follower_reach_its_leader)
{
    set_cluster("{'advertise_be':'%s'}", closed_address());
    srload_sink *sink = open_sink("events", "max_retries=3", url_of_fes(_i),
                                  text_of("redirect_map=*=%s", environment("STANDIN_BE1")));
    script("[{'at':'be_after_commit','do':'drop'}]");

    assert_it_loads(sink);
}
END_TEST

START_TEST(a_question_fails_over_when_the_leader_cannot_be_reached_by_redirect)
{
    script("[{'at':'be_after_commit','do':'drop'},"
           "{'at':'load_state','node':'fe2','do':'reply','status':307,'times':-1,"
           "'headers':{'Location':'http://%s/api/d/get_load_state'}}]",
           closed_address());
    assert_it_loads(open_sink("events", "max_retries=3", url_of_fes(_i)));
}
END_TEST

START_TEST(redirect_map_applies_to_the_error_log)
{
    set_cluster("{'advertise_be':'%s'}", closed_address());
    set_nodes("{'be2':'down'}");
    srload_sink *sink = open_sink("events", "on_bad_row=fail_batch",
                                  text_of("redirect_map=*=%s", environment("STANDIN_BE1")));
    assert_ok(append_raw(sink, "{\"k\":null,\"v\":\"culprit\"}"));

    assert_error(flush(sink), SRLOAD_ERR_LOAD, "bad_rows");

    assert_message_has("culprit");
    assert_message_has(text_of("%s/api/_load_error_log", environment("STANDIN_BE1")));
    srload_sink_free(sink);
}
END_TEST

START_TEST(a_be_outside_redirect_hosts_gets_no_request)
{
    const char *hosts = text_of("redirect_hosts=%s", closed_address());
    assert_error(try_open(&unopened, "events", hosts), SRLOAD_ERR_CONNECT, "redirect_refused");
    assert_message_has("redirect_hosts");

    srload_sink *sink = open_sink("events", hosts, SCHEMA_AS_TEXT, "max_retries=1");
    append_keys(sink, 0, 1);
    assert_status(flush(sink), SRLOAD_ERR_LOAD);
    assert_message_has("redirect_hosts");

    ck_assert_int_eq(count_requests("be", ""), 0);
    srload_sink_free(sink);
}
END_TEST

START_TEST(redirect_hosts_is_matched_after_the_map)
{
    const char *be = environment("STANDIN_BE1");
    const char *named = closed_address();
    const char *map = text_of("redirect_map=%s=%s", named, be);
    set_cluster("{'advertise_be':'%s'}", named);

    assert_error(try_open(&unopened, "events", map, text_of("redirect_hosts=%s", named)),
                 SRLOAD_ERR_CONNECT, "redirect_refused");
    assert_it_loads(open_sink("events", map, text_of("redirect_hosts=%s", be)));
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("redirects");
    TCase *tests = standin_case(suite);
    tcase_add_test(tests, a_redirect_loop_ends);
    tcase_add_test(tests, a_redirect_is_followed_only_to_http);
    tcase_add_test(tests, redirect_map_reaches_a_be_that_is_named_by_another_address);
    tcase_add_loop_test(tests, a_map_for_every_be_still_lets_a_follower_reach_its_leader, 0, 3);
    tcase_add_loop_test(tests, a_question_fails_over_when_the_leader_cannot_be_reached_by_redirect,
                        0, 2);
    tcase_add_test(tests, redirect_map_applies_to_the_error_log);
    tcase_add_test(tests, a_be_outside_redirect_hosts_gets_no_request);
    tcase_add_test(tests, redirect_hosts_is_matched_after_the_map);
    return suite;
}
