/* Handles as hosts store them, and calls that are made wrongly. */
#include <curl/curl.h>
#include <stdio.h>
#include <stdlib.h>

#include "two_phase.h"

static const char *const wrappings[][2] = {
    {"", "\n"}, {"", "\r\n"}, {"\xEF\xBB\xBF", ""}, {"\xEF\xBB\xBF", "\r\n\r\n"}, {" \t", "  "},
};

START_TEST(space_and_a_byte_order_mark_around_a_handle_do_no_harm)
{
    srload_sink *sink = open_two_phase("events", NULL);

    for (int i = 0; i < COUNT(wrappings); i++) {
        const char *handle = prepare_keys(sink, i, 1);
        assert_ok(commit(sink, text_of("%s%s%s", wrappings[i][0], handle, wrappings[i][1])));
    }

    finish(sink);
    assert_keys("events", COUNT(wrappings));
}
END_TEST

START_TEST(a_handle_survives_a_json_store_that_respells_it)
{
    run_sql("CREATE TABLE `订单 \"a\"` (k INT, v VARCHAR(16)) DUPLICATE KEY (k)");
    srload_sink *sink = open_two_phase("订单 \"a\"", NULL);
    json_t *object = json_loads(prepare_keys(sink, 0, 2), 0, NULL);
    char *respelt =
        json_dumps(object, JSON_INDENT(2) | JSON_SORT_KEYS | JSON_ENSURE_ASCII | JSON_ESCAPE_SLASH);

    assert_ok(commit(sink, respelt));

    assert_keys("`订单 \"a\"`", 2);
    free(respelt);
    json_decref(object);
    finish(sink);
}
END_TEST

static void assert_refused(srload_sink *sink, const char *handle, const char *words)
{
    assert_error(commit(sink, handle), SRLOAD_ERR_USAGE, "bad_handle");
    assert_error(roll_back(sink, handle), SRLOAD_ERR_USAGE, "bad_handle");
    assert_error(recover(sink, handle), SRLOAD_ERR_USAGE, "bad_handle");
    assert_message_has(words);
}

static const char *edit(const char *handle, const char *from, const char *to)
{
    const char *at = strstr(handle, from);
    ck_assert_ptr_nonnull(at);
    return text_of("%.*s%s%s", (int)(at - handle), handle, to, at + strlen(from));
}

START_TEST(a_damaged_handle_is_refused_before_any_request)
{
    srload_sink *sink = open_two_phase("events", "batch_max_rows=1");
    srload_sink *other = open_two_phase("keyed", NULL);
    const char *handle = prepare_keys(sink, 0, 2);
    int request_count = count_requests("", "");

    for (int size = 0; size < (int)strlen(handle); size++) {
        assert_refused(sink, text_of("%.*s", size, handle), "cut or damaged");
    }
    assert_refused(sink, text_of("%s\n%s", handle, handle), "more text follows");
    assert_refused(sink, "\xFF\xFE{", "cut or damaged");
    assert_refused(sink, "[]", "no handle");
    assert_refused(sink, edit(handle, "\"next\":", "\"next\":-"), "no handle");
    assert_refused(sink, edit(handle, "[\"srload_", "[\"srload_0"), "item 0");
    assert_refused(sink, edit(handle, "\"],", "&db=x\"],"), "item 1");
    assert_refused(sink, edit(handle, "\"version\":1", "\"version\":2"), "a later release");
    assert_refused(sink, text_of("%s%*s", handle, 16 << 20, ""), "larger than");
    assert_refused(other, handle, "srload_test/events, and this sink for srload_test/keyed");

    ck_assert_int_eq(count_requests("", ""), request_count);
    srload_sink_free(other);
    srload_sink_free(sink);
}
END_TEST

/* Makes a call of the transaction interface without the library; with a row, a load. */
static void call(const char *name, const char *label, const char *row)
{
    FILE *nowhere = fopen("/dev/null", "we");
    struct curl_slist *headers = curl_slist_append(NULL, "db: " TEST_DATABASE);
    curl_slist_append(headers, "table: events");
    curl_slist_append(headers, text_of("label: %s", label));
    CURL *curl = curl_easy_init();
    curl_easy_setopt(curl, CURLOPT_URL,
                     text_of("%s/api/transaction/%s", environment("STANDIN_FE1"), name));
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    curl_easy_setopt(curl, CURLOPT_USERPWD, "root:");
    curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
    curl_easy_setopt(curl, CURLOPT_UNRESTRICTED_AUTH, 1L);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, row[0] != '\0' ? "PUT" : "POST");
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, row);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, nowhere);
    ck_assert_int_eq(curl_easy_perform(curl), CURLE_OK);
    curl_easy_cleanup(curl);
    curl_slist_free_all(headers);
    fclose(nowhere);
}

START_TEST(a_handle_of_version_1_is_still_read)
{
    for (int k = 0; k < 3; k++) {
        const char *label = text_of("srload_0123456789abcdef0123456789abcdef_%d", k + 1);
        call("begin", label, "");
        call("load", label, text_of("%d\tv\n", k));
        call("prepare", label, "");
    }
    srload_sink *sink = open_two_phase("events", NULL);

    assert_ok(recover(sink, read_file("tests/support/samples/handle_1.json")));

    assert_states("VVA");
    assert_keys("events", 2);
    finish(sink);
}
END_TEST

START_TEST(a_handle_is_one_line_with_the_documented_members)
{
    srload_sink *sink = open_two_phase("events", "label_prefix=job-");

    const char *handle = prepare_keys(sink, 0, 1);

    const char *label = text_at(control_get("/labels"), 0, "label");
    ck_assert_str_eq(handle, text_of("{\"version\":1,\"table\":\"srload_test/events\","
                                     "\"labels\":[\"%s\"],\"stem\":\"%.36s\",\"next\":1}",
                                     label, label));
    srload_sink_free(sink);
}
END_TEST

START_TEST(wrong_calls_are_refused)
{
    srload_sink *sink = open_two_phase("events", NULL);
    srload_sink *plain = open_sink("events", NULL);
    const char *handle = prepare(sink);
    char *none = NULL;

    assert_error(srload_sink_prepare(plain, 0, &none, ERR), SRLOAD_ERR_USAGE, "bad_argument");
    assert_error(commit(plain, handle), SRLOAD_ERR_USAGE, "bad_argument");
    assert_message_has("transactional");
    assert_status(srload_sink_prepare(sink, 0, NULL, ERR), SRLOAD_ERR_USAGE);
    assert_status(commit(sink, NULL), SRLOAD_ERR_USAGE);
    assert_status(commit(NULL, handle), SRLOAD_ERR_USAGE);
    assert_status(srload_sink_rollback(sink, handle, -2, ERR), SRLOAD_ERR_USAGE);
    finish(plain);
    finish(sink);
    assert_error(try_open(&sink, "events", "transactional=true",
                          text_of("spool_dir=%s", scratch_path("spool"))),
                 SRLOAD_ERR_USAGE, "bad_option");
}
END_TEST

START_TEST(an_array_of_handles_merges_their_checkpoints)
{
    srload_sink *sink = open_two_phase("events", NULL);
    srload_sink *other = open_two_phase("events", NULL);
    const char *first = prepare_keys(sink, 0, 2);
    const char *second = prepare_keys(sink, 2, 1);
    const char *third = prepare_keys(sink, 3, 1);
    prepare_keys(sink, 4, 1);

    assert_refused(other, text_of("[%s,%s]", second, first), "oldest first");
    assert_refused(other, text_of("[%s,%s]", prepare(other), first), "one sink");
    assert_refused(other, text_of("[%s,[]]", first), "no handle");
    assert_states("PPPP");

    srload_sink_free(sink);
    assert_ok(recover(other, text_of("[[%s,%s],%s]", first, second, third)));
    assert_states("VVVA");
    assert_keys("events", 4);
    finish(other);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("handles");
    TCase *tests = standin_case(suite);
    tcase_add_test(tests, space_and_a_byte_order_mark_around_a_handle_do_no_harm);
    tcase_add_test(tests, a_handle_survives_a_json_store_that_respells_it);
    tcase_add_test(tests, a_damaged_handle_is_refused_before_any_request);
    tcase_add_test(tests, a_handle_of_version_1_is_still_read);
    tcase_add_test(tests, a_handle_is_one_line_with_the_documented_members);
    tcase_add_test(tests, wrong_calls_are_refused);
    tcase_add_test(tests, an_array_of_handles_merges_their_checkpoints);
    return suite;
}
