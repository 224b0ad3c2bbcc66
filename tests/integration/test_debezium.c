/* Change events on a sink: their shapes, keys, warnings and waits. */
#include "undelivered.h"

#define CDC "enable_upsert_delete=true"
#define SOURCE "'source':{}"
#define assert_keyed(expected)                                                                     \
    assert_rows("SELECT * FROM keyed ORDER BY k", double_quoted(expected))

static srload_status apply_with_key(srload_sink *sink, const char *key, const char *event)
{
    return srload_sink_append_debezium_record(sink, double_quoted(key), strlen(key),
                                              double_quoted(event), strlen(event), ERR);
}

#define apply(sink, ...) apply_with_key((sink), "", text_of(__VA_ARGS__))

/* Each meets the row (1, 'old'). */
static const char *const shapes[][2] = {
    {"\xEF\xBB\xBF { 'k' : 2 ,\r\n 'v' : 'a' }\r\n", "[[1,'old'],[2,'a']]"},
    {"{'k':1}", "[[1,null]]"},
    {"{'k':1,'__deleted':true}", "[]"},
    {"{'k':1,'__DELETED':'true'}", "[]"},
    {"{'k':1,'__deleted':'false','__op':'d'}", "[]"},
    {"{'k':1,'v':{'never':['read']},'V':2,'__op':1}", "[]"},
    {"{'payload':{'k':1,'v':'a'},'schema':null}", "[[1,'a']]"},
    {"{'schema':{},'payload':{'schema':7,'payload':{'k':1,'v':'a'}}}", "[[1,'a']]"},
    {"{'schema':{},'payload':{'k':2},'k':1,'v':'a'}", "[[1,'a']]"},
    {"{'schema':{},'payload':{'op':'d','before':{'k':1}}}", "[]"},
    {"{'payload':{'op':'d','before':{'k':1}}}", "[]"},
    {"{'payload':null}", "[[1,'old']]"},
    {"{'op':'u','before':{'k':1.0},'after':{'k':'1','v':'a'}}", "[[1,'a']]"},
    {"{'op':'u','before':{'k':null},'after':{'k':2,'v':'a'}}", "[[1,'old'],[2,'a']]"},
    {"{'op':'u','before':{'v':'old'},'after':{'k':2,'v':'a'}}", "[[1,'old'],[2,'a']]"},
    {"{'op':'c','before':{'k':1},'after':{'k':2,'v':'a'}}", "[[1,'old'],[2,'a']]"},
    {"{'ts_ms':1,'k':1,'ddl':'x','source':'web','status':'END'}", "[[1,null]]"},
    {"", "[[1,'old']]"},
    {" null\n", "[[1,'old']]"},
    {"{'schema':{},'payload':null}", "[[1,'old']]"},
    {"{'schema':{},'payload':{'ts_ms':1}}", "[[1,'old']]"},
    {"[{'k':1}]", "!bad_event"},
    {"'text'", "!bad_event"},
    {"{'k':1", "!bad_event"},
    {"{'k':1}{'k':2}", "!bad_event"},
    {"{'k':1,'v':'\xFF'}", "!bad_event"},
    {"{'schema':{},'payload':7}", "!bad_event"},
    {"{'schema':{},'payload':{'k':1}} }", "!bad_event"},
    {"{'k':1,'__deleted':null}", "!bad_event"},
    {"{'k':1,'__op':'t'}", "!bad_event"},
    {"{'k':1,'__op':0,'__op':1}", "!bad_event"},
    {"{'k':1,'K':2}", "!bad_event"},
    {"{'op':'c','after':null," SOURCE "}", "!bad_event"},
    {"{'op':'d','after':{'k':1}}", "!bad_event"},
    {"{}", "!missing_key"},
    {"{'op':'d','before':{'v':'old'}}", "!missing_key"},
    {"{'k':'one','__op':1}", "!bad_value"},
    {"{'op':'u','before':{'k':1},'after':{'k':2,'v':'more than sixteen bytes'}}", "!too_long"},
    {"{'op':'u','before':{'k':1e20},'after':{'k':2}}", "!out_of_range"},
};

START_TEST(each_shape_has_its_effect_and_a_refusal_has_none)
{
    const char *event = shapes[_i][0], *expected = shapes[_i][1];
    srload_sink *sink = open_sink("keyed", CDC);
    assert_ok(apply(sink, "{'schema':{},'payload':{'k':1,'v':'old','__deleted':'false'}}"));

    /* The second time, its names and its schema are known. */
    for (int i = 0; i < 2; i++) {
        if (expected[0] == '!') {
            assert_error(apply(sink, "%s", event), SRLOAD_ERR_ROW, expected + 1);
        } else {
            assert_ok(apply(sink, "%s", event));
        }
    }

    ck_assert_uint_eq(counter(sink, "rows_refused"), expected[0] == '!' ? 2 : 0);
    finish(sink);
    assert_keyed(expected[0] == '!' ? "[[1,'old']]" : expected);
}
END_TEST

START_TEST(a_tombstone_deletes_by_a_key_that_has_every_key_column)
{
    run_sql("CREATE TABLE t (day DATETIME NOT NULL, k INT NOT NULL, v INT NOT NULL) "
            "PRIMARY KEY (day, k)");
    srload_sink *sink = open_sink("t", CDC, "cdc_hint.day=millis");
    for (int k = 1; k <= 4; k++) {
        assert_ok(apply_with_key(sink, "not read", text_of("{'day':1000,'k':%d,'v':0}", k)));
    }

    assert_ok(apply_with_key(sink, "{'day':1000,'K':1,'__dbz__physicalTableIdentifier':'t'}", ""));
    assert_ok(apply_with_key(sink,
                             "{'schema':{'fields':[{'field':'day','name':'io.debezium.time."
                             "MicroTimestamp'}]},'payload':{'day':1000000,'k':2}}",
                             "{'schema':null,'payload':null}"));
    const char *useless[] = {"", "null", "3", "plain", "{'k':3}", "{'day':null,'k':3}", "{'day"};
    for (int i = 0; i < COUNT(useless); i++) {
        assert_error(apply_with_key(sink, useless[i], "null"), SRLOAD_ERR_ROW, "missing_key");
        assert_message_has("only sign of a delete");
    }
    assert_ok(apply_with_key(sink, "", "{'day':1000,'k':4,'v':0,'__deleted':'false'}"));
    for (int i = 0; i < COUNT(useless); i++) {
        assert_ok(apply_with_key(sink, useless[i], "null"));
    }
    assert_error(apply_with_key(sink, "{'day':1000,'k':'x'}", ""), SRLOAD_ERR_ROW, "bad_value");

    ck_assert_uint_eq(counter(sink, "tombstones_skipped"), COUNT(useless));
    finish(sink);
    assert_rows("SELECT k FROM t ORDER BY k", "[[3],[4]]");
}
END_TEST

START_TEST(an_ignored_field_gets_one_warning)
{
    srload_sink *sink = open_sink("keyed", CDC, NO_TIMER);

    assert_ok(apply(sink, "{'k':1,'one':1,'__deleted':'false','__op':'c'}"));
    assert_ok(apply(sink, "{'one':1,'k':2}"));
    assert_ok(apply(sink, "{'op':'c','after':{'k':3,'one':1,'t\\nwo':2},'ts_ms':1," SOURCE "}"));

    assert_has(await_message(sink, SRLOAD_EVENT_WARNING, "ignored_field"), "\"one\"");
    assert_has(await_message(sink, SRLOAD_EVENT_WARNING, "ignored_field"), "\"t\\x0Awo\"");
    srload_event *more;
    assert_ok(srload_sink_poll(sink, 0, &more, ERR));
    ck_assert_ptr_null(more);
    finish(sink);
}
END_TEST

START_TEST(a_missing_field_is_null_unless_only_a_default_can_stand_there)
{
    run_sql("CREATE TABLE t (k INT NOT NULL, a INT DEFAULT \"1\", b INT NOT NULL DEFAULT \"2\") "
            "PRIMARY KEY (k)");
    srload_sink *sink = open_sink("t", CDC);
    srload_sink *partial = open_sink("t", CDC, "partial_update=true", "columns=k,a");

    assert_ok(apply(sink, "{'k':1}"));
    assert_error(apply(sink, "{'k':2,'b':null}"), SRLOAD_ERR_ROW, "not_null");
    assert_error(apply(partial, "{'k':1}"), SRLOAD_ERR_ROW, "absent");

    finish(sink);
    finish(partial);
    assert_rows("SELECT * FROM t", "[[1,null,2]]");
}
END_TEST

START_TEST(an_idle_sink_learns_of_a_new_column_before_its_first_value)
{
    srload_sink *sink = open_sink("keyed", CDC);
    assert_ok(apply(sink, "{'k':1}"));
    assert_ok(flush(sink));
    linger();

    run_sql("ALTER TABLE keyed ADD COLUMN w DATE");
    assert_ok(apply(sink, "{'k':2,'w':1}"));

    finish(sink);
    assert_keyed("[[1,null,null],[2,null,'1970-01-02']]");
    ck_assert_int_lt(count_requests("", "schema_v2"), 100);
}
END_TEST

START_TEST(keys_move_in_order_through_a_full_buffer)
{
    srload_sink *sink = open_sink("keyed", CDC, "buffer_max_bytes=4KiB", "batch_max_rows=3");
    assert_ok(apply(sink, "{'k':0}"));

    for (int i = 0; i < 50; i++) {
        assert_ok(apply(sink, "{'op':'u','before':{'k':%d},'after':{'k':%d,'v':'%d'}}", i % 3,
                        (i + 1) % 3, i));
    }

    ck_assert_uint_eq(counter(sink, "rows_appended"), 101);
    finish(sink);
    assert_keyed("[[2,'49']]");
}
END_TEST

START_TEST(a_sink_that_cannot_apply_changes_says_what_it_lacks)
{
    srload_sink *sink = open_sink("keyed", NO_TIMER);
    srload_sink *keyless = open_sink("keyed", CDC, "schema=none", "columns=k,v");

    assert_error(apply(sink, "{'k':1}"), SRLOAD_ERR_USAGE, "bad_argument");
    assert_message_has("enable_upsert_delete");
    assert_error(apply(keyless, "{'k':1}"), SRLOAD_ERR_USAGE, "bad_argument");
    assert_message_has("primary_key");
    assert_error(srload_sink_append_debezium(sink, NULL, 1, ERR), SRLOAD_ERR_USAGE, "bad_argument");
    assert_message_has("NULL");
    finish(sink);
    finish(keyless);

    assert_error(try_open(&sink, "keyed", "cdc_hint.w=days"), SRLOAD_ERR_USAGE, "unknown_column");
    assert_error(try_open(&sink, "keyed", "cdc_hint.V=decimal"), SRLOAD_ERR_USAGE, "bad_option");
    assert_message_has("time_nanos decimal:SCALE uint64");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("debezium");
    TCase *tests = standin_case(suite);
    tcase_add_loop_test(tests, each_shape_has_its_effect_and_a_refusal_has_none, 0, COUNT(shapes));
    tcase_add_test(tests, a_tombstone_deletes_by_a_key_that_has_every_key_column);
    tcase_add_test(tests, an_ignored_field_gets_one_warning);
    tcase_add_test(tests, a_missing_field_is_null_unless_only_a_default_can_stand_there);
    tcase_add_test(tests, an_idle_sink_learns_of_a_new_column_before_its_first_value);
    tcase_add_test(tests, keys_move_in_order_through_a_full_buffer);
    tcase_add_test(tests, a_sink_that_cannot_apply_changes_says_what_it_lacks);
    return suite;
}
