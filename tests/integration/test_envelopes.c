/* Messages that carry a row, or have nothing to do with the table, are not stored as rows. */
#include "arrow_parts.h"
#include "scene.h"

#define IGNORING "ignore_unknown_fields=true"
#define CANAL(data)                                                                                \
    "{'data':" data ",'database':'shop','es':1,'id':7,'isDdl':false,'old':null,"                   \
    "'pkNames':['id'],'table':'t','ts':2,'type':'UPDATE'}"
#define ROW_1 "{'id':1,'name':'new'}"
#define DEBEZIUM "{'before':null,'after':" ROW_1 ",'source':{'db':'shop'},'op':'c','ts_ms':2}"

static const struct {
    const char *message;
    const char *description;
} messages[] = {
    {"{'table':'t','op_type':'I','op_ts':'x','after':" ROW_1 "}", "GoldenGate"},
    {"{'data':" ROW_1 ",'metadata':{'operation':'insert'}}", "DMS"},
    {"{'_id':{},'operationType':'delete','documentKey':{'_id':1}}", "MongoDB"},
    {"{'action':'I','schema':'s','table':'t','columns':[{'name':'id'}]}", "wal2json"},
    {"{'specversion':'1.0','id':7,'source':'s','type':'t','data':" ROW_1 "}", "CloudEvent"},
    {"{'specversion':'1.0','id':7,'source':'s','type':'t','data':'id=1'}", "CloudEvent"},
    {"{'offset':3,'value':" ROW_1 "}", "inside `value`"},
    {CANAL("[" ROW_1 "]"), "a Canal message"},
    {CANAL("null"), "a Canal message"},
    {"{'database':'shop','table':'t','type':'insert','ts':2,'data':" ROW_1 "}",
     "a Maxwell message"},
    {DEBEZIUM, "a Debezium envelope"},
    {"{'before':" ROW_1 ",'after':null,'op':'d'}", "a Debezium envelope"},
    {"{'schema':null,'payload':" DEBEZIUM "}", "schema and payload"},
};

enum {
    EVENT_COUNT = 6 /* The last of the messages are what append_debezium is for. */
};

static const char *requoted(const char *text)
{
    char *copy = (char *)text_of("%s", text);
    for (char *at = copy; (at = strchr(at, '\'')) != NULL;) {
        *at = '"';
    }
    return copy;
}

static srload_sink *open_keyed(const char *columns, const char *option)
{
    run_sql("CREATE TABLE t (id INT NOT NULL, %s) PRIMARY KEY (id)", columns);
    return open_sink("t", "enable_upsert_delete=true", option);
}

static srload_status append_event(srload_sink *sink, const char *event)
{
    return srload_sink_append_debezium(sink, requoted(event), strlen(event), ERR);
}

#define assert_not_a_row(call, description)                                                        \
    do {                                                                                           \
        assert_error(call, SRLOAD_ERR_ROW, "not_a_row");                                           \
        assert_message_has(description);                                                           \
    } while (0)

START_TEST(an_envelope_is_refused_and_named)
{
    srload_sink *sink = open_keyed("name STRING", _i ? IGNORING : NULL);
    for (int i = 0; i < COUNT(messages); i++) {
        assert_not_a_row(append_json(sink, requoted(messages[i].message)), messages[i].description);
    }
    for (int i = 0; i < COUNT(messages) - EVENT_COUNT; i++) {
        assert_not_a_row(append_event(sink, messages[i].message), messages[i].description);
    }
    assert_ok(flush(sink));
    assert_outcomes(sink, 0, 0, 0);
    finish(sink);
}
END_TEST

START_TEST(a_canal_message_is_refused_though_the_table_has_some_of_its_names)
{
    srload_sink *sink = open_keyed("type STRING, data JSON", IGNORING);
    const char *message = CANAL("[{'id':1,'type':'a','data':'{}'}]");
    assert_not_a_row(append_json(sink, requoted(message)), "Canal");
    finish(sink);
}
END_TEST

START_TEST(named_values_and_arrow_columns_are_judged_alike)
{
    srload_sink *sink = open_keyed("name STRING", _i ? IGNORING : NULL);
    static const char *const names[] = {"id", "data", "isDdl", "type"};
    assert_not_a_row(srload_sink_append_named(sink, names,
                                              ROW(srload_int(7), srload_json("[{}]", 4),
                                                  srload_bool(0), srload_cstr("INSERT")),
                                              ERR),
                     "Canal");

    arrow_part *row = with_child(PART("+s", 1, NULL), "id", PART("i", 1, NULL, BUFFER(int32_t, 1)));
    arrow_part *batch = with_child(with_child(PART("+s", 1, NULL), "payload", row), "schema",
                                   PART("i", 1, NULL, BUFFER(int32_t, 0)));
    assert_not_a_row(srload_sink_append_arrow(sink, &batch->schema, &batch->array, NULL, ERR),
                     "schema and payload");
    finish(sink);
}
END_TEST

START_TEST(a_row_of_which_every_field_would_be_dropped_is_refused)
{
    run_sql("CREATE TABLE t (a INT, b INT) DUPLICATE KEY (a)");
    srload_sink *sink = open_sink("t", IGNORING);
    assert_not_a_row(append_json(sink, "{\"x\":1,\"y\":2}"), "another table");
    assert_not_a_row(
        srload_sink_append_named(sink, (const char *const[]){"x"}, ROW(srload_int(1)), ERR), "`x`");
    arrow_part *batch = batch_of("v", PART("i", 1, NULL, BUFFER(int32_t, 1)), 0);
    assert_not_a_row(srload_sink_append_arrow(sink, &batch->schema, &batch->array, NULL, ERR),
                     "another table");

    assert_ok(append_json(sink, "{\"x\":1,\"b\":null}"));
    assert_ok(append_json(sink, "{}"));
    assert_ok(flush(sink));
    assert_outcomes(sink, 2, 0, 0);
    finish(sink);
}
END_TEST

static const struct {
    const char *columns;
    const char *row;
} rows[] = {
    {"data JSON, type STRING, isDdl BOOLEAN", CANAL("[{'id':1,'data':2}]")},
    {"`database` STRING, `table` STRING, type STRING",
     "{'id':1,'database':'d','table':'t','type':'insert','data':{'x':1}}"},
    {"name STRING", "{'id':1,'name':'n','database':'d','table':'t','type':'x','data':'text'}"},
    {"name STRING", "{'id':1,'name':'n','schema':'v1','payload':{'id':2}}"},
    {"name STRING", "{'id':1,'name':'n','data':{'id':2},'metadata':{}}"},
    {"op STRING, `after` STRING", "{'id':1,'op':'d','before':'x','after':'y','source':'web'}"},
};

START_TEST(a_row_with_such_names_is_stored)
{
    srload_sink *sink = open_keyed(rows[_i].columns, IGNORING);
    assert_ok(append_json(sink, requoted(rows[_i].row)));
    assert_ok(append_event(sink, rows[_i].row));
    assert_ok(flush(sink));
    assert_outcomes(sink, 2, 0, 0);
    finish(sink);
}
END_TEST

START_TEST(a_table_with_only_the_carrier_logs_what_is_not_given_as_an_event)
{
    srload_sink *sink = open_keyed("data JSON", IGNORING);
    assert_ok(append_json(sink, requoted(CANAL("[" ROW_1 "]"))));
    assert_ok(append_event(sink, CANAL("[" ROW_1 "]")));
    finish(sink);
    assert_rows("SELECT id FROM t ORDER BY id", "[[1],[7]]");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("envelopes");
    TCase *tests = standin_case(suite);
    tcase_add_loop_test(tests, an_envelope_is_refused_and_named, 0, 2);
    tcase_add_test(tests, a_canal_message_is_refused_though_the_table_has_some_of_its_names);
    tcase_add_loop_test(tests, named_values_and_arrow_columns_are_judged_alike, 0, 2);
    tcase_add_test(tests, a_row_of_which_every_field_would_be_dropped_is_refused);
    tcase_add_loop_test(tests, a_row_with_such_names_is_stored, 0, COUNT(rows));
    tcase_add_test(tests, a_table_with_only_the_carrier_logs_what_is_not_given_as_an_event);
    return suite;
}
