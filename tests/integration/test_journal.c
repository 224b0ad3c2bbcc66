/* With the option journal no load goes unrecorded, and its ticket tells a later sink its outcome.
 */
#include <inttypes.h>
#include <stdbool.h>

#include "scene.h"

static const char *ranges_of(const srload_event *event)
{
    const char *text = "";
    uint64_t first, end;
    for (size_t i = 0; srload_event_range(event, i, &first, &end); i++) {
        text = text_of("%s[%" PRIu64 ",%" PRIu64 ")", text, first, end);
    }
    return text;
}

typedef struct record {
    const char *label, *ticket, *ranges;
} record;

static record await_record(srload_sink *sink, srload_event_type kind)
{
    for (;;) {
        srload_event *event;
        ck_assert_int_eq(srload_sink_poll(sink, 20000, &event, NULL), SRLOAD_OK);
        ck_assert_ptr_nonnull(event);
        record found = {text_of("%s", srload_event_label(event)),
                        text_of("%s", srload_event_ticket(event)), ranges_of(event)};
        bool is_wanted = srload_event_kind(event) == kind;
        srload_event_free(event);
        if (is_wanted) {
            return found;
        }
    }
}

static record announce_keys(srload_sink *sink, int first, int count)
{
    send_keys(sink, first, count);
    return await_record(sink, SRLOAD_EVENT_SENDING);
}

static void permit(srload_sink *sink, record load)
{
    ck_assert_int_eq(srload_sink_permit(sink, load.label, NULL), SRLOAD_OK);
}

/* Asks as the next process would, and gives "loaded", "not loaded" or the cause of the error. */
static const char *resolve_in(const char *table, const char *ticket, int32_t timeout_ms)
{
    srload_sink *sink = open_sink(table, NO_TIMER);
    int is_loaded;
    srload_error *error = NULL;
    srload_status status = srload_sink_resolve(sink, ticket, timeout_ms, &is_loaded, &error);
    const char *answer = status != SRLOAD_OK ? text_of("%s", srload_error_cause(error))
                         : is_loaded         ? "loaded"
                                             : "not loaded";
    srload_error_free(error);
    srload_sink_free(sink);
    return answer;
}

static const char *resolve(record load)
{
    return resolve_in("events", load.ticket, 20000);
}

START_TEST(a_load_waits_for_its_permit_and_tells_its_end)
{
    srload_sink *sink = open_sink("events", "journal=true");
    record load = announce_keys(sink, 0, 3);
    ck_assert_str_eq(load.ranges, "[1,4)");
    permit(sink, (record){.label = "another"});
    linger();
    ck_assert_int_eq(count_requests("", "load"), 0);

    permit(sink, load);
    record end = await_record(sink, SRLOAD_EVENT_ENDED);
    ck_assert_str_eq(end.label, load.label);
    ck_assert_str_eq(end.ranges, "[1,4)");
    ck_assert_str_eq(announce_keys(sink, 3, 2).ranges, "[4,6)");
    srload_sink_free(sink);
    assert_keys("events", 3);
    ck_assert_str_eq(resolve(load), "loaded");
}
END_TEST

START_TEST(a_retry_is_announced_again)
{
    srload_sink *sink = open_sink("events", "journal=true");
    script("[{'at':'be_before_commit','do':'drop'}]");
    record load = announce_keys(sink, 0, 3);
    permit(sink, load);
    record retry = await_record(sink, SRLOAD_EVENT_SENDING);
    ck_assert_str_eq(retry.label, load.label);
    ck_assert_str_eq(retry.ranges, load.ranges);
    permit(sink, retry);
    assert_ok(flush(sink));
    assert_keys("events", 3);
    srload_sink_free(sink);
}
END_TEST

START_TEST(a_rejected_row_is_a_hole_in_the_next_load)
{
    srload_sink *sink = open_sink("events", "journal=true", "format=json");
    static const char *const rows[] = {"{\"k\":0}", "{\"k\":null}", "{\"k\":1}"};
    for (int i = 0; i < COUNT(rows); i++) {
        ck_assert_int_eq(srload_sink_append_raw(sink, rows[i], strlen(rows[i]), NULL), SRLOAD_OK);
    }
    srload_sink_flush(sink, 0, NULL);
    permit(sink, await_record(sink, SRLOAD_EVENT_SENDING));
    ck_assert_str_eq(await_record(sink, SRLOAD_EVENT_ENDED).ranges, "");

    record rest = await_record(sink, SRLOAD_EVENT_SENDING);
    ck_assert_str_eq(rest.ranges, "[1,2)[3,4)");
    permit(sink, rest);
    ck_assert_str_eq(await_record(sink, SRLOAD_EVENT_ENDED).ranges, rest.ranges);
    ck_assert_str_eq(await_record(sink, SRLOAD_EVENT_FAILED).ranges, "[2,3)");
    srload_sink_free(sink);
}
END_TEST

/* The sink stands for a proxy that delivers the request after the next process has asked. */
START_TEST(a_late_request_cannot_commit_after_the_answer)
{
    srload_sink *sink = open_sink("events", "journal=true", "max_retries=0");
    record load = announce_keys(sink, 0, 3);
    ck_assert_str_eq(resolve(load), "not loaded");
    ck_assert_str_eq(resolve(load), "not loaded");
    permit(sink, load);
    await(count_requests("be", "load") == 1);
    await(text_at(requests_to("be", "load"), 0, "status")[0] != '\0');
    ck_assert_str_eq(text_at(requests_to("be", "load"), 0, "status"), "Label Already Exists");
    srload_sink_free(sink);
    assert_keys("events", 0);
}
END_TEST

START_TEST(a_running_load_is_cancelled)
{
    srload_sink *sink = open_sink("events", "journal=true");
    script("[{'at':'be_before_commit','do':'hang'}]");
    record load = announce_keys(sink, 0, 3);
    permit(sink, load);
    await(count_faults_played() == 1);
    srload_sink_free(sink);
    ck_assert_str_eq(resolve(load), "not loaded");
    assert_keys("events", 0);
}
END_TEST

START_TEST(without_a_block_the_answer_waits)
{
    srload_sink *sink = open_sink("events", "journal=true");
    record load = announce_keys(sink, 0, 3);
    srload_sink_free(sink);
    script_reply("fe_txn", 404, "", -1);
    ck_assert_str_eq(resolve_in("events", load.ticket, 300), "timeout");
}
END_TEST

START_TEST(lost_replies_at_the_start_leave_no_unsent_load_in_doubt)
{
    srload_sink *sink = open_sink("events", "journal=true");
    script("[{'at':'txn_begun','do':'drop','times':3}]");
    record load = announce_keys(sink, 0, 3);
    srload_sink_free(sink);
    ck_assert_str_eq(resolve(load), "not loaded");
}
END_TEST

START_TEST(a_forgotten_label_is_in_doubt)
{
    srload_sink *sink = open_sink("events", "journal=true");
    record load = announce_keys(sink, 0, 3);
    permit(sink, load);
    assert_ok(flush(sink));
    srload_sink_free(sink);
    control_post("/labels", "{'db':'" TEST_DATABASE "','evict':'all'}");
    ck_assert_str_eq(resolve(load), "label_forgotten");
}
END_TEST

START_TEST(a_ticket_must_be_whole_and_for_the_table)
{
    srload_sink *sink = open_sink("events", "journal=true");
    const char *ticket = announce_keys(sink, 0, 3).ticket;
    srload_sink_free(sink);
    ck_assert_str_eq(resolve_in("keyed", ticket, 0), "bad_ticket");
    ck_assert_str_eq(resolve_in("events", "", 0), "bad_ticket");
    ck_assert_str_eq(resolve_in("events", text_of("%.60s", ticket), 0), "bad_ticket");
    ck_assert_str_eq(resolve_in("events", text_of("2%s", ticket + 1), 0), "bad_ticket");
}
END_TEST

START_TEST(a_stamp_tells_a_table_from_its_successor)
{
    srload_sink *sink = open_sink("events", NO_TIMER);
    char *stamp, *later;
    ck_assert_int_eq(srload_sink_stamp_table(sink, NULL, -1, &stamp, NULL), SRLOAD_OK);
    load_keys(sink, 0, 3);
    ck_assert_int_eq(srload_sink_stamp_table(sink, stamp, -1, &later, NULL), SRLOAD_OK);
    srload_text_free(later);

    run_sql("DROP TABLE events; CREATE TABLE events (k INT NOT NULL, v VARCHAR(16))");
    srload_error *error = NULL;
    ck_assert_int_eq(srload_sink_stamp_table(sink, stamp, -1, &later, &error), SRLOAD_ERR_USAGE);
    ck_assert_str_eq(srload_error_cause(error), "table_emptied");
    srload_error_free(error);

    load_keys(sink, 0, 3);
    ck_assert_int_eq(srload_sink_stamp_table(sink, stamp, -1, &later, &error), SRLOAD_ERR_USAGE);
    ck_assert_str_eq(srload_error_cause(error), "table_replaced");
    srload_error_free(error);
    srload_text_free(stamp);
    srload_sink_free(sink);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("journal");
    TCase *tests = standin_case(suite);
    tcase_add_test(tests, a_load_waits_for_its_permit_and_tells_its_end);
    tcase_add_test(tests, a_retry_is_announced_again);
    tcase_add_test(tests, a_rejected_row_is_a_hole_in_the_next_load);
    tcase_add_test(tests, a_late_request_cannot_commit_after_the_answer);
    tcase_add_test(tests, a_running_load_is_cancelled);
    tcase_add_test(tests, without_a_block_the_answer_waits);
    tcase_add_test(tests, lost_replies_at_the_start_leave_no_unsent_load_in_doubt);
    tcase_add_test(tests, a_forgotten_label_is_in_doubt);
    tcase_add_test(tests, a_ticket_must_be_whole_and_for_the_table);
    tcase_add_test(tests, a_stamp_tells_a_table_from_its_successor);
    return suite;
}
