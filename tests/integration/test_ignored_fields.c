/* A field that has no column is dropped only after a fresh check of the table. */
#include "arrow_parts.h"
#include "spool_scene.h"
#include "undelivered.h"

#define IGNORING "ignore_unknown_fields=true", "enable_upsert_delete=true", NO_TIMER
#define assert_c(rows) assert_rows("SELECT k, c FROM keyed ORDER BY k", rows)

/* Each of these appends a row with the key and a field c of 3. */

static srload_status as_json(srload_sink *sink, int k)
{
    return put_json(sink, "{'k':%d,'c':3}", k);
}

static srload_status as_named(srload_sink *sink, int k)
{
    return srload_sink_append_named(sink, (const char *const[]){"k", "c"},
                                    ROW(srload_int(k), srload_int(3)), ERR);
}

static srload_status as_change(srload_sink *sink, int k)
{
    const char *event = double_quoted(text_of("{'op':'c','after':{'k':%d,'c':3}}", k));
    return srload_sink_append_debezium(sink, event, strlen(event), ERR);
}

static srload_status as_arrow(srload_sink *sink, int k)
{
    arrow_part *batch = batch_of("c", PART("i", 1, NULL, BUFFER(int32_t, 3)), k);
    return srload_sink_append_arrow(sink, &batch->schema, &batch->array, NULL, ERR);
}

static srload_status (*const inputs[])(srload_sink *sink, int k) = {as_json, as_named, as_change,
                                                                    as_arrow};

static void add_c(void)
{
    run_sql("ALTER TABLE keyed ADD COLUMN c INT");
}

static int count_checks(void)
{
    return count_requests("", "schema_v2");
}

static int count_warnings(srload_sink *sink, const char *part)
{
    int count = 0;
    srload_event *event;
    assert_ok(srload_sink_poll(sink, 0, &event, ERR));
    while (event != NULL) {
        count += strcmp(srload_event_cause(event), "ignored_field") == 0 &&
                 strstr(srload_event_message(event), part) != NULL;
        srload_event_free(event);
        assert_ok(srload_sink_poll(sink, 0, &event, ERR));
    }
    return count;
}

START_TEST(a_new_name_finds_the_column_that_was_just_added)
{
    srload_sink *sink = open_sink("keyed", IGNORING);
    assert_ok(put_json(sink, "{'k':0}"));
    add_c();

    assert_ok(inputs[_i](sink, 1));

    assert_ok(flush(sink));
    assert_c("[[0,null],[1,3]]");
    ck_assert_uint_eq(counter(sink, "values_ignored"), 0);
    ck_assert_int_eq(count_warnings(sink, ""), 0);
    finish(sink);
}
END_TEST

START_TEST(an_idle_sink_finds_the_column_of_a_name_that_it_has_dropped)
{
    srload_sink *sink = open_sink("keyed", IGNORING);
    assert_ok(inputs[_i](sink, 0));
    assert_ok(flush(sink));
    add_c();

    assert_ok(inputs[_i](sink, 1));

    finish(sink);
    assert_c("[[0,null],[1,3]]");
}
END_TEST

START_TEST(a_sink_that_is_dropping_a_field_keeps_checking)
{
    srload_sink *sink = open_sink("keyed", IGNORING);
    assert_ok(as_json(sink, 0));
    add_c();

    await_message(sink, SRLOAD_EVENT_WARNING, "ignored_field");
    await_message(sink, SRLOAD_EVENT_WARNING, "table_changed");
    assert_ok(as_json(sink, 1));

    finish(sink);
    assert_c("[[0,null],[1,3]]");
}
END_TEST

START_TEST(a_name_is_reported_once_and_its_values_are_counted_without_a_request_each)
{
    srload_sink *sink = open_sink("keyed", IGNORING);
    int check_count = count_checks();
    for (int k = 0; k < 500; k++) {
        assert_ok(inputs[_i](sink, k));
    }
    assert_ok(put_json(sink, "{'k':500,'c':3,'__op':1}"));

    ck_assert_int_le(count_checks() - check_count, 10);
    ck_assert_int_eq(count_warnings(sink, "\"c\""), 1);
    ck_assert_uint_eq(counter(sink, "values_ignored"), 500);
    finish(sink);
    assert_keys("keyed", 500);
}
END_TEST

START_TEST(a_refused_row_drops_nothing)
{
    srload_sink *sink = open_sink("keyed", IGNORING);
    assert_status(put_json(sink, "{'k':'x','c':3}"), SRLOAD_ERR_ROW);
    ck_assert_uint_eq(counter(sink, "values_ignored"), 0);
    ck_assert_int_eq(count_warnings(sink, ""), 0);
    finish(sink);
}
END_TEST

START_TEST(only_so_many_names_are_remembered)
{
    srload_sink *sink = open_sink("keyed", IGNORING, "columns=k,v");
    for (int i = 0; i < 1000; i++) {
        assert_ok(put_json(sink, "{'k':0,'f%d':3}", i));
    }
    ck_assert_int_eq(count_warnings(sink, ""), 1000);
    for (int i = 1000; i < 1100; i++) {
        assert_ok(put_json(sink, "{'k':0,'f%d':3}", i));
    }
    ck_assert_int_eq(count_warnings(sink, ""), 1);
    ck_assert_uint_eq(counter(sink, "values_ignored"), 1100);
    ck_assert_int_eq(count_checks(), 1); /* It lists its columns, so it could gain none. */
    finish(sink);
}
END_TEST

START_TEST(the_check_does_not_wait_behind_a_slow_load)
{
    srload_sink *sink = open_sink("keyed", IGNORING, ENDLESS_WAITS);
    hold_loads(1);
    send_keys(sink, 0, 1);
    await(count_faults_played() == 1);
    add_c();

    assert_ok(as_json(sink, 1));

    release_loads();
    finish(sink);
    assert_c("[[0,null],[1,3]]");
}
END_TEST

static void set_fes(const char *state)
{
    set_nodes("{'fe1':'%s','fe2':'%s'}", state, state);
}

START_TEST(in_an_outage_a_row_with_a_new_name_is_not_taken)
{
    srload_sink *sink = open_sink("keyed", IGNORING, SPOOL, "append_timeout_ms=300");
    set_fes("down");
    add_c();

    assert_error(inputs[_i](sink, 0), SRLOAD_ERR_FULL, "table_unread");
    ck_assert_uint_eq(counter(sink, "rows_appended"), 0);

    set_fes("up");
    await(inputs[_i](sink, 0) == SRLOAD_OK);
    finish(sink);
    assert_c("[[0,3]]");
}
END_TEST

static srload_sink *drop_c_through_an_outage(void)
{
    srload_sink *sink = open_sink("keyed", IGNORING, SPOOL);
    assert_ok(as_json(sink, 0));
    assert_ok(flush(sink));
    set_fes("down");
    for (int k = 1; k < 100; k++) {
        assert_ok(as_json(sink, k));
    }
    return sink;
}

START_TEST(a_spool_takes_rows_with_known_names_through_an_outage)
{
    srload_sink *sink = drop_c_through_an_outage();
    set_fes("up");
    finish(sink);
    assert_keys("keyed", 100);
}
END_TEST

START_TEST(a_column_that_came_during_that_outage_is_a_failure)
{
    srload_sink *sink = drop_c_through_an_outage();
    add_c();
    set_fes("up");

    assert_error(flush(sink), SRLOAD_ERR_IN_DOUBT, "table_changed");

    assert_message_has("99 of `c`");
    srload_sink_free(sink);
}
END_TEST

START_TEST(a_new_column_that_the_sink_cannot_fill_refuses_the_row)
{
    srload_sink *sink = open_sink("keyed", IGNORING);
    run_sql("ALTER TABLE keyed ADD COLUMN c BITMAP");
    assert_error(as_json(sink, 0), SRLOAD_ERR_ROW, "unknown_field");
    finish(sink);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("ignored fields");
    TCase *tests = standin_case(suite);
    tcase_add_loop_test(tests, a_new_name_finds_the_column_that_was_just_added, 0, COUNT(inputs));
    tcase_add_loop_test(tests, an_idle_sink_finds_the_column_of_a_name_that_it_has_dropped, 0,
                        COUNT(inputs));
    tcase_add_test(tests, a_sink_that_is_dropping_a_field_keeps_checking);
    tcase_add_loop_test(tests,
                        a_name_is_reported_once_and_its_values_are_counted_without_a_request_each,
                        0, COUNT(inputs));
    tcase_add_test(tests, a_refused_row_drops_nothing);
    tcase_add_test(tests, only_so_many_names_are_remembered);
    tcase_add_test(tests, the_check_does_not_wait_behind_a_slow_load);
    tcase_add_loop_test(tests, in_an_outage_a_row_with_a_new_name_is_not_taken, 0, COUNT(inputs));
    tcase_add_test(tests, a_spool_takes_rows_with_known_names_through_an_outage);
    tcase_add_test(tests, a_column_that_came_during_that_outage_is_a_failure);
    tcase_add_test(tests, a_new_column_that_the_sink_cannot_fill_refuses_the_row);
    return suite;
}
