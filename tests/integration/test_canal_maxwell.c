/* Canal's and Maxwell's messages on a sink. Those in mysql_events/ are from the real tools. */
#include <stdbool.h>

#include "undelivered.h"

#define CDC "enable_upsert_delete=true"
#define SHANGHAI "timezone=Asia/Shanghai"
#define assert_table(sql, expected) assert_rows(sql, double_quoted(expected))

#define CANAL_OF(table, type, data, old)                                                           \
    "{'data':" data ",'database':'shop','es':1,'id':7,'isDdl':false,'mysqlType':{'k':'int'},"      \
    "'old':" old ",'pkNames':['k'],'sql':'','table':'" table "','ts':2,'type':'" type "'}"
#define CANAL(type, data, old) CANAL_OF("keyed", type, data, old)
#define MAXWELL(table, type, rest)                                                                 \
    "{'database':'shop','table':'" table "','type':'" type "','ts':2," rest "}"

static srload_status apply(srload_sink *sink, const char *event)
{
    return srload_sink_append_debezium(sink, double_quoted(event), strlen(event), ERR);
}

/* Returns the causes of the refusals, with a space after each. */
static const char *replay(srload_sink *sink, const char *name)
{
    const char *causes = "";
    const char *line = read_file(text_of("tests/integration/mysql_events/%s.jsonl", name));
    for (size_t size; *line != '\0'; line += size + 1) {
        size = strcspn(line, "\n");
        if (srload_sink_append_debezium(sink, line, size, ERR) != SRLOAD_OK) {
            causes = text_of("%s%s ", causes, srload_error_cause(last_error));
        }
    }
    return causes;
}

static const char *const recordings[] = {"canal", "maxwell", "maxwell_options",
                                         "maxwell_bootstrap"};

START_TEST(a_copy_ends_equal_to_its_source)
{
    run_sql("CREATE TABLE t (id INT NOT NULL, name STRING, visits BIGINT) PRIMARY KEY (id)");
    srload_sink *sink = open_sink("t", CDC, "cdc_tables=shop.people");

    ck_assert_str_eq(replay(sink, recordings[_i]), "");

    finish(sink);
    assert_table("SELECT * FROM t ORDER BY id",
                 "[[2,'ann',11],[3,null,10],[4,'cy',10],[8,'hal',9],[9,'ida',1],[50,'moved',4]]");
}
END_TEST

START_TEST(a_change_to_part_of_the_key_moves_the_row)
{
    run_sql("CREATE TABLE t (a INT NOT NULL, b VARCHAR(8) NOT NULL, v STRING) PRIMARY KEY (a, b)");
    srload_sink *sink = open_sink("t", CDC, "cdc_tables=*.pairs");

    ck_assert_str_eq(replay(sink, recordings[_i]), "");

    finish(sink);
    assert_table("SELECT * FROM t ORDER BY a", "[[1,'z','one'],[11,'y','far']]");
}
END_TEST

static void create_kinds(void)
{
    run_sql("CREATE TABLE t (id INT NOT NULL, flag TINYINT, utiny SMALLINT, big BIGINT, ubig "
            "LARGEINT, padded INT, wide DECIMAL(38,10), f FLOAT, bit1 BOOLEAN, bit12 INT, bit64 "
            "LARGEINT, day DATE, dt DATETIME, dt6 DATETIME, ts DATETIME, ts6 DATETIME, t STRING, "
            "y INT, vc STRING, bin VARBINARY, vbin VARBINARY, blb VARBINARY, e STRING, s STRING, "
            "j JSON) PRIMARY KEY (id)");
}

#define MAXWELL_HINTS                                                                              \
    "cdc_hint.dt=local", "cdc_hint.dt6=local", "cdc_hint.ts=timestamp", "cdc_hint.ts6=timestamp",  \
        "cdc_hint.s=set", "cdc_hint.bin=base64:4"

START_TEST(each_type_is_stored_as_mysql_showed_it)
{
    create_kinds();
    srload_sink *sink =
        _i == 0 ? open_sink("t", CDC, SHANGHAI, "cdc_timezone=+08:00", "cdc_tables=shop.kinds")
                : open_sink("t", CDC, SHANGHAI, "cdc_timezone=+08:00", "cdc_tables=shop.kinds",
                            MAXWELL_HINTS);

    ck_assert_str_eq(replay(sink, recordings[_i]), "");

    finish(sink);
    assert_table("SELECT id, flag, utiny, big, ubig, padded, wide, bit1, bit64, y FROM t "
                 "WHERE id = 1",
                 "[[1,1,255,-9223372036854775808,'18446744073709551615',42,"
                 "'-1234567890123456789012345678.0123456789',1,'18446744073709551615',2024]]");
    assert_table("SELECT day, dt, dt6, ts, ts6, t FROM t ORDER BY id",
                 "[['2024-11-08','2024-11-01 16:53:19','2024-11-01 16:53:19.000123',"
                 "'2024-11-01 17:00:00','2024-11-01 17:00:00.123456','12:00:00'],"
                 "[null,null,null,null,null,null],"
                 "['1000-01-01','9999-12-31 23:59:59','1969-12-31 23:59:59.999999',"
                 "'1970-01-01 08:00:01','2038-01-19 11:14:07','12:00:00'],"
                 "[null,null,null,'2025-01-01 00:00:00',null,null]]");
    assert_table("SELECT hex(bin), hex(vbin), hex(blb), e, s, j, vc FROM t ORDER BY id",
                 "[['00FF8000','00017F80FEFF','C3A9FF00','green','a,c',"
                 "{'a':[1,2.5,null,true],'b':'é世\\'x','n':9007199254740993},"
                 "'héllo 世界 😀 \\'q\\' \\\\ \\n'],"
                 "[null,null,null,null,null,null,null],"
                 "['61000000','','61626364','red','','text','null'],"
                 "[null,'61626364','80',null,null,{'k':1},null]]");
}
END_TEST

START_TEST(what_a_message_leaves_open_is_refused_with_its_cure)
{
    static const char *const cures[] = {"cdc_timezone", "local or timestamp"};
    create_kinds();
    srload_sink *sink = open_sink("t", CDC, SHANGHAI, "cdc_tables=shop.kinds");

    ck_assert_ptr_nonnull(strstr(replay(sink, recordings[_i]), "ambiguous"));
    const char *line =
        strstr(read_file(text_of("tests/integration/mysql_events/%s.jsonl", recordings[_i])),
               _i == 0 ? "{\"data\":[" : "{");
    assert_error(srload_sink_append_debezium(sink, line, strcspn(line, "\n"), ERR), SRLOAD_ERR_ROW,
                 "ambiguous");
    assert_message_has(cures[_i]);
    finish(sink);
}
END_TEST

START_TEST(a_zero_date_is_null_only_on_request_and_a_json_null_always)
{
    run_sql("CREATE TABLE odd (id INT NOT NULL, day DATE, ts DATETIME, y INT, j JSON) "
            "PRIMARY KEY (id)");
    srload_sink *sink = open_sink("odd", CDC, "cdc_tables=shop.odd", _i ? "rounding=true" : NULL);

    ck_assert_str_eq(replay(sink, "canal"), _i ? "bad_value " : "out_of_range bad_value ");

    finish(sink);
    assert_table("SELECT * FROM odd ORDER BY id",
                 _i ? "[[1,null,null,0,null],[2,null,null,null,null]]"
                    : "[[2,null,null,null,null]]");
}
END_TEST

START_TEST(only_the_truncation_of_a_listed_table_is_refused)
{
    run_sql("CREATE TABLE t (id INT NOT NULL, name STRING) PRIMARY KEY (id)");
    srload_sink *sink = open_sink("t", CDC, "cdc_tables=shop.scr*");
    ck_assert_str_eq(replay(sink, "canal"), "truncate ");
    assert_error(apply(sink, CANAL_OF("scrap", "TRUNCATE", "null", "null")), SRLOAD_ERR_ROW,
                 "truncate");
    assert_message_has("if \"scrap\" is not this table's source");
    finish(sink);
}
END_TEST

START_TEST(a_topic_of_many_tables_does_not_mix_them)
{
    run_sql("CREATE TABLE people (id INT NOT NULL, name STRING, visits BIGINT) PRIMARY KEY (id)");
    srload_sink *sink = open_sink("people", CDC);

    ck_assert_str_eq(replay(sink, "maxwell_heartbeat"), "");
    ck_assert_ptr_nonnull(strstr(replay(sink, recordings[_i]), "other_table"));
    assert_error(
        apply(sink, "{'database':'test','table':'people','type':'delete','data':{'id':2}}"),
        SRLOAD_ERR_ROW, "other_table");
    assert_message_has(
        "test.people, and the earlier ones were of shop.people; set the option cdc_");

    finish(sink);
    assert_table("SELECT id FROM people ORDER BY id", "[[2],[3],[4],[8],[9],[50]]");
}
END_TEST

/* Each meets the row (1, 'old'). */
static const char *const messages[][2] = {
    {CANAL("UPDATE", "[{'k':'2','v':'a'},{'k':'1','v':'b'}]", "[{'k':'1'},{'k':'0'}]"),
     "[[1,'b'],[2,'a']]"},
    {CANAL("UPDATE", "[ {'k':'1','v':'a'} , {'k':'2'} ]", "null"), "[[1,'a'],[2,null]]"},
    {CANAL("DELETE", "[{'k':'5'},{'k':'1','v':'more than sixteen bytes'}]", "null"), "[]"},
    {CANAL("QUERY", "null", "null"), "[[1,'old']]"},
    {CANAL("MHEARTBEAT", "null", "null"), "[[1,'old']]"},
    {"{'database':'shop','id':1,'isDdl':true,'sql':'ALTER','type':'ALTER'}", "[[1,'old']]"},
    {"{'payload':" CANAL("DELETE", "[{'k':'1'}]", "null") "}", "[]"},
    {CANAL("INSERT", "[{'k':'1','v':'a'},{'k':'2','v':'more than sixteen bytes'}]", "null"),
     "!too_long"},
    {CANAL("DELETE", "[{'k':'1'},{'v':'a'}]", "null"), "!missing_key"},
    {CANAL("UPDATE", "[{'k':'1'},{'k':'2'}]", "[{},{'k':'1e20'}]"), "!out_of_range"},
    {CANAL("UPDATE", "[{'k':'1'},{'k':'2'}]", "[{}]"), "!bad_event"},
    {CANAL("UPDATE", "[{'k':'2'}]", "{'k':'1'}"), "!bad_event"},
    {CANAL("INSERT", "[{'k':'1'},2]", "null"), "!bad_event"},
    {CANAL("INSERT", "[]", "null"), "!bad_event"},
    {CANAL("UPDATE", "null", "null"), "!bad_event"},
    {CANAL("MERGE", "[{'k':'1'}]", "null"), "!bad_event"},
    {CANAL("XAROLLBACK", "null", "null"), "!bad_event"},
    {CANAL_OF("users", "DELETE", "[{'k':'1','mail':''}]", "null"), "!other_table"},
    {CANAL_OF("renamed", "DELETE", "[{'k':'1','v':''}]", "null"), "[]"},
    {"{'data':[{'k':'1'}],'type':'DELETE'}", "!not_a_row"},

    {MAXWELL("keyed", "update", "'data':{'k':2,'v':'a'},'old':{'k':1}"), "[[2,'a']]"},
    {MAXWELL("keyed", "bootstrap-start", "'data':{}"), "[[1,'old']]"},
    {"{'type':'database-drop','database':'shop','ts':2,'sql':'DROP'}", "[[1,'old']]"},
    {MAXWELL("keyed", "replace", "'data':{'k':1}"), "!bad_event"},
    {MAXWELL("keyed", "insert", "'encrypted':{'iv':'','bytes':''}"), "!missing_key"},
    {MAXWELL("keyed", "insert", "'data':{'k':1,'v':['a']}"), "!ambiguous"},

    /* These are of no known shape, and have a member of their own that is named like the key. */
    {"{'k':1,'rows':[{'k':2,'v':'a'}],'kind':'INSERT'}", "!not_a_row"},
    {"{'k':1,'payload':{'op':'c','after':{'k':2,'v':'a'}}}", "!not_a_row"},

    /* These are flattened rows that happen to have such names. */
    {MAXWELL("keyed", "delete", "'data':{'k':1},'k':2,'__deleted':'false'"),
     "[[1,'old'],[2,null]]"},
    {"{'k':1,'v':'a','rows':[{'k':2}]}", "[[1,'a']]"},
    {MAXWELL("keyed", "table-drop", "'sql':'DROP','k':2"), "[[1,'old'],[2,null]]"},
};

START_TEST(a_message_has_its_whole_effect_or_none)
{
    const char *expected = messages[_i][1];
    srload_sink *sink = open_sink("keyed", CDC);
    assert_ok(apply(sink, "{'k':1,'v':'old'}"));

    if (expected[0] == '!') {
        assert_error(apply(sink, messages[_i][0]), SRLOAD_ERR_ROW, expected + 1);
    } else {
        assert_ok(apply(sink, messages[_i][0]));
    }

    finish(sink);
    assert_table("SELECT * FROM keyed ORDER BY k", expected[0] == '!' ? "[[1,'old']]" : expected);
}
END_TEST

START_TEST(an_altered_message_is_not_sent_back_to_the_call_that_refused_it)
{
    srload_sink *sink = open_sink("keyed", CDC);
    assert_error(apply(sink, "{'data':[{'k':'1'}],'isDdl':'false','type':'DELETE'}"),
                 SRLOAD_ERR_ROW, "not_a_row");
    assert_message_has("resembles a Canal message, but its members differ");
    finish(sink);
}
END_TEST

/* It moves each of the keys from 0 to count - 1 down from `count` above. */
static const char *long_update(int count, const char *last_value)
{
    const char *data = "", *old = "";
    for (int i = 0; i < count; i++) {
        data = text_of("%s%s{'k':'%d','v':'%s'}", data, i > 0 ? "," : "", i,
                       i < count - 1 ? "v" : last_value);
        old = text_of("%s%s{'k':'%d'}", old, i > 0 ? "," : "", i + count);
    }
    return text_of(CANAL("UPDATE", "[%s]", "[%s]"), data, old);
}

START_TEST(a_message_may_be_larger_than_the_buffer)
{
    srload_sink *sink =
        open_sink("keyed", CDC, "buffer_max_bytes=4KiB", _i ? "append_timeout_ms=0" : NULL);
    assert_error(apply(sink, long_update(300, "more than sixteen bytes")), SRLOAD_ERR_ROW,
                 "too_long");
    assert_message_has("row 300 of the message");
    ck_assert_uint_eq(counter(sink, "rows_appended"), 0);

    const char *message = double_quoted(long_update(300, "v"));
    await(srload_sink_append_debezium(sink, message, strlen(message), ERR) == SRLOAD_OK);

    ck_assert_uint_eq(counter(sink, "rows_appended"), 600);
    finish(sink);
    assert_keys("keyed", 300);
}
END_TEST

START_TEST(a_message_starts_over_if_another_row_came_between)
{
    srload_sink *sink = open_sink("keyed", CDC, "buffer_max_bytes=4KiB", "append_timeout_ms=0");
    const char *message = long_update(300, "v");
    hold_loads(1);
    ck_assert_int_eq(apply(sink, message), SRLOAD_ERR_FULL);
    release_loads();
    assert_ok(flush(sink));
    assert_ok(apply(sink, "{'k':0,'__deleted':true}"));

    await(apply(sink, message) == SRLOAD_OK);

    finish(sink);
    assert_keys("keyed", 300);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("canal and maxwell");
    TCase *tests = standin_case(suite);
    tcase_add_loop_test(tests, a_copy_ends_equal_to_its_source, 0, 4);
    tcase_add_loop_test(tests, a_change_to_part_of_the_key_moves_the_row, 0, 3);
    tcase_add_loop_test(tests, each_type_is_stored_as_mysql_showed_it, 0, 4);
    tcase_add_loop_test(tests, what_a_message_leaves_open_is_refused_with_its_cure, 0, 2);
    tcase_add_loop_test(tests, a_zero_date_is_null_only_on_request_and_a_json_null_always, 0, 2);
    tcase_add_test(tests, only_the_truncation_of_a_listed_table_is_refused);
    tcase_add_loop_test(tests, a_topic_of_many_tables_does_not_mix_them, 0, 2);
    tcase_add_loop_test(tests, a_message_has_its_whole_effect_or_none, 0, COUNT(messages));
    tcase_add_test(tests, an_altered_message_is_not_sent_back_to_the_call_that_refused_it);
    tcase_add_loop_test(tests, a_message_may_be_larger_than_the_buffer, 0, 2);
    tcase_add_test(tests, a_message_starts_over_if_another_row_came_between);
    return suite;
}
