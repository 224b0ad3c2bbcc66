#include "drivers/hbase/table.h"
#include "drivers/hbase/timestamp.h"
#include "drivers/hbase/verdict.h"
#include "unit/unit.h"

START_TEST(timestamps_follow_the_clock_forward_and_never_back)
{
    _Atomic int64_t lead_ms = INT64_MIN;
    ck_assert_int_eq(srl_hbase_steady_time(&lead_ms, 5000, 10), 5000);
    ck_assert_int_eq(srl_hbase_steady_time(&lead_ms, 1002, 12), 5002);
    ck_assert_int_eq(srl_hbase_steady_time(&lead_ms, 5002, 14), 5004);
    ck_assert_int_eq(srl_hbase_steady_time(&lead_ms, 9000, 16), 9000);
    ck_assert_int_eq(srl_hbase_steady_time(&lead_ms, 5008, 18), 9002);
}
END_TEST

/* Answers that the tests' own HBase does not give. */
static const struct {
    long status;
    const char *body;
    srl_row_state state;
    const char *cause;
    bool is_unlisted;
} failures[] = {
    {200, "<title>Log in</title>", SRL_ROW_MAYBE_WRITTEN, "bad_reply", true},
    {302, "", SRL_ROW_UNSENT, "bad_reply", true},
    {400, "Missing Required Header for CSRF", SRL_ROW_UNSENT, "bad_reply", true},
    {401, "", SRL_ROW_UNSENT, "access_denied", false},
    {403, "Forbidden\r\n", SRL_ROW_UNSENT, "access_denied", false},
    {403, "Forbidden\r\nAccessDeniedException\n\tat a.b", SRL_ROW_MAYBE_WRITTEN, "access_denied",
     false},
    {404, "<title>Not Found</title>", SRL_ROW_UNSENT, "bad_reply", true},
    {503, "Unavailable\r\nRegionTooBusyException", SRL_ROW_MAYBE_WRITTEN, "overloaded", false},
};

START_TEST(only_an_empty_200_passes_for_success)
{
    srl_row_entry entry = {0};
    srl_hbase store = {.web.config = &(srload_config){0}};
    srl_row_load load = {.entries = &entry};
    srl_reply reply = {.status = failures[_i].status, .body_sent = true};
    srl_buf_put_text(&reply.body, failures[_i].body);
    srl_verdict verdict = {.kind = SRL_VERDICT_COMMITTED};

    ck_assert(!srl_hbase_judge(&store, &load, (srl_row_list){&(srl_row_ref){"{}", 2, 0}, 1}, NULL,
                               &reply, &verdict));

    ck_assert_int_eq(entry.state, failures[_i].state);
    ck_assert_str_eq(srload_error_cause(verdict.detail), failures[_i].cause);
    ck_assert(verdict.is_unlisted == failures[_i].is_unlisted);
    ck_assert_ptr_null(strstr(srload_error_message(verdict.detail), "at a.b"));
    srl_verdict_free(&verdict);
    srl_reply_free(&reply);
}
END_TEST

START_TEST(an_account_that_may_not_describe_the_table_only_warns)
{
    srl_hbase store = {.web.config = &(srload_config){0}};
    srl_reply reply = {.status = 403};
    srload_error *warnings = NULL;
    srl_buf_put_text(&reply.body, "Forbidden\r\n");
    assert_error(srl_hbase_check_table(&store, &reply, &warnings, ERR), SRLOAD_ERR_AUTH,
                 "access_denied");
    srl_buf_put_text(&reply.body, "AccessDeniedException");
    assert_ok(srl_hbase_check_table(&store, &reply, &warnings, ERR));
    ck_assert_str_eq(srload_error_cause(warnings), "unverified");
    srload_error_free(warnings);
    srl_reply_free(&reply);
}
END_TEST

START_TEST(the_families_are_found_under_either_name)
{
    static const char *const bodies[] = {"{\"ColumnSchema\":[{\"name\":\"d\"}]}",
                                         "{\"name\":\"t\",\"columns\":[{\"name\":\"d\"}]}"};
    srl_hbase store = {.web.config = &(srload_config){0}, .families = {(char *[]){"d"}, 1}};
    srl_reply reply = {.status = 200};
    srl_buf_put_text(&reply.body, bodies[_i]);
    assert_ok(srl_hbase_check_table(&store, &reply, NULL, ERR));
    srl_reply_free(&reply);
}
END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_test(tests, timestamps_follow_the_clock_forward_and_never_back);
    tcase_add_loop_test(tests, only_an_empty_200_passes_for_success, 0, COUNT(failures));
    tcase_add_loop_test(tests, the_families_are_found_under_either_name, 0, 2);
    tcase_add_test(tests, an_account_that_may_not_describe_the_table_only_warns);
}

Suite *test_suite(void)
{
    return suite_of("hbase", add_tests, NULL);
}
