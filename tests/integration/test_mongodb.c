/*
 * Debezium's events from MongoDB. Each line of a file in mongodb_events/ has a message's key, a tab
 * and its value; docs/mongodb.md says where they came from.
 */
#include "undelivered.h"

#define CDC "enable_upsert_delete=true", "timezone=Asia/Shanghai"
#define PEOPLE "_id VARCHAR(24) NOT NULL, name VARCHAR(8), visits BIGINT"
#define OID "65a1b2c3d4e5f6071829000"
#define assert_table(columns, expected)                                                            \
    assert_rows(text_of("SELECT %s FROM t ORDER BY _id", columns), double_quoted(expected))

static srload_sink *open_table(const char *columns)
{
    run_sql("CREATE TABLE t (%s) PRIMARY KEY (_id)", columns);
    return open_sink("t", CDC);
}

/* Returns the message with this number, counted from 1, or "" after the last. */
static const char *find_message(const char *file, int number)
{
    const char *line = read_file(text_of("tests/integration/mongodb_events/%s.tsv", file));
    for (int i = 1; i < number; i++) {
        line = strchr(line, '\n') + 1;
    }
    return line;
}

static srload_status apply_message(srload_sink *sink, const char *file, int number)
{
    const char *key = find_message(file, number);
    const char *value = strchr(key, '\t') + 1;
    return srload_sink_append_debezium_record(sink, key, (size_t)(value - 1 - key), value,
                                              strcspn(value, "\n"), ERR);
}

static void apply_messages(srload_sink *sink, const char *file, int first, int last)
{
    for (int i = first; i <= last && *find_message(file, i) != '\0'; i++) {
        assert_ok(apply_message(sink, file, i));
    }
}

static const char *as_string(const char *document)
{
    json_t *string = document != NULL ? json_string(double_quoted(document)) : json_null();
    const char *text = json_text(string);
    json_decref(string);
    return text;
}

/* In the key and the documents, ' stands for ". */
static srload_status apply(srload_sink *sink, const char *key, const char *op, const char *before,
                           const char *after)
{
    const char *event =
        double_quoted(text_of("{'before':%s,'after':%s,'source':{'connector':'mongodb'},'op':'%s'}",
                              as_string(before), as_string(after), op));
    return srload_sink_append_debezium_record(sink, double_quoted(key), strlen(key), event,
                                              strlen(event), ERR);
}

#define insert(sink, document) apply((sink), "", "c", NULL, (document))

static const char *const streams[] = {"people", "people_with_schemas", "people_with_images"};

/* The stream unsets a name, replaces a document by one without visits, and deletes two. */
START_TEST(the_table_ends_as_the_collection_did)
{
    srload_sink *sink = open_table(PEOPLE);
    for (int i = 1; *find_message(streams[_i], i) != '\0'; i++) {
        /* Without post-images, one update came too late to look up its deleted document. */
        const char *line = find_message(streams[_i], i);
        if (_i < 2 && strstr(text_of("%.*s", (int)strcspn(line, "\n"), line), "gone") != NULL) {
            assert_error(apply_message(sink, streams[_i], i), SRLOAD_ERR_ROW, "unavailable_value");
            assert_message_has("capture.mode.full.update.type=post_image");
        } else {
            assert_ok(apply_message(sink, streams[_i], i));
        }
    }
    ck_assert_uint_eq(counter(sink, "tombstones_skipped"), 0);
    finish(sink);
    assert_table("*", "[['" OID "1','ann',11],['" OID "2',null,12],['" OID "3','cyd',null]]");
}
END_TEST

START_TEST(a_document_becomes_a_row)
{
    srload_sink *sink = open_table(PEOPLE);
    assert_ok(insert(sink, "{'_id': {'$oid': '65a1b2c3d4e5f60718293a4b'}, 'name': 'ann', "
                           "'visits': {'$numberLong': '5'}, 'other': {'$date': 0}}"));
    assert_has(await_message(sink, SRLOAD_EVENT_WARNING, "ignored_field"), "other");
    finish(sink);
    assert_table("*", "[['65a1b2c3d4e5f60718293a4b','ann',5]]");
}
END_TEST

START_TEST(an_update_without_its_document_names_the_setting_and_changes_nothing)
{
    srload_sink *sink = open_table(PEOPLE);
    apply_messages(sink, "people_without_lookup", 1, 1);

    assert_error(apply_message(sink, "people_without_lookup", 6), SRLOAD_ERR_ROW,
                 "unavailable_value");

    assert_message_has("capture.mode=change_streams_update_full");
    finish(sink);
    assert_table("*", "[['" OID "1','ann',1]]");
}
END_TEST

START_TEST(a_removed_field_becomes_null_in_a_partial_update_too)
{
    srload_sink *sink = open_table(PEOPLE);
    assert_ok(insert(sink, "{'_id':'a','name':'old','visits':1}"));
    finish(sink);
    sink = open_sink("t", CDC, "partial_update=true", "columns=_id,name");
    assert_ok(apply(sink, "", "u", NULL, "{'_id':'a'}"));
    finish(sink);
    assert_table("*", "[['a',null,1]]");
}
END_TEST

/* Each is the number of an insert, which a delete and a tombstone follow, and a type for its _id.
 */
static const struct {
    int first;
    const char *type;
} ids[] = {
    {1, "INT"},       {1, "STRING"},  {4, "BIGINT"},  {7, "STRING"},
    {10, "STRING"},   {13, "STRING"}, {16, "STRING"}, {19, "STRING"},
    {22, "DATETIME"}, {22, "STRING"}, {25, "STRING"}, {28, "STRING"},
};

/* The connector writes a key in the relaxed form, and a document in the strict one. */
START_TEST(a_delete_and_a_tombstone_each_find_any_kind_of_id)
{
    int first = ids[_i].first;
    srload_sink *sink = open_table(text_of("_id %s NOT NULL, id INT", ids[_i].type));
    for (int ending = first + 1; ending <= first + 2; ending++) {
        assert_ok(apply_message(sink, "ids", first));
        assert_ok(flush(sink));
        assert_table("id", "[[99]]");
        assert_ok(apply_message(sink, "ids", ending));
        assert_ok(flush(sink));
        assert_table("id", "[]");
    }
    finish(sink);
}
END_TEST

START_TEST(a_tombstone_deletes_even_as_the_first_message)
{
    srload_sink *sink = open_table(PEOPLE);
    assert_ok(apply_message(sink, "people", 4));
    finish(sink);
    sink = open_sink("t", CDC);
    assert_ok(apply_message(sink, "people", 11));
    finish(sink);
    assert_table("*", "[]");
}
END_TEST

static const char *const useless_keys[] = {
    "",
    "Struct{id=1}",
    "{'_id':1}",
    "{'id':1}",
    "{'id':''}",
    "{'id':'null'}",
    "{'id':'1,\\'v\\':2'}",
};

START_TEST(a_delete_without_its_key_is_refused)
{
    srload_sink *sink = open_table("_id INT NOT NULL, v INT");
    assert_ok(insert(sink, "{'_id':1}"));
    assert_error(apply(sink, useless_keys[_i], "d", NULL, NULL), SRLOAD_ERR_ROW, "missing_key");
    finish(sink);
    assert_table("_id", "[[1]]");
}
END_TEST

START_TEST(the_flattening_transform_loses_no_delete_in_silence)
{
    srload_sink *sink = open_table(PEOPLE);
    apply_messages(sink, "people_flattened", 1, 9);
    assert_error(apply_message(sink, "people_flattened", 10), SRLOAD_ERR_ROW, "missing_key");

    /* There the key has the bare _id, which only looks like JSON. */
    const char *row = double_quoted("{'_id':'1e2'}");
    const char *key = double_quoted("{'id':'1e2'}");
    assert_ok(srload_sink_append_debezium(sink, row, strlen(row), ERR));
    assert_error(srload_sink_append_debezium_record(sink, key, strlen(key), "", 0, ERR),
                 SRLOAD_ERR_ROW, "missing_key");
    finish(sink);
}
END_TEST

START_TEST(the_tables_key_must_have_the_id)
{
    run_sql("CREATE TABLE t (id INT NOT NULL, _id INT) PRIMARY KEY (id)");
    srload_sink *sink = open_sink("t", CDC);
    assert_error(insert(sink, "{'_id':1,'id':2}"), SRLOAD_ERR_ROW, "missing_key");
    assert_message_has("_id");
    finish(sink);
}
END_TEST

START_TEST(a_longer_key_moves_by_the_pre_image_and_needs_it)
{
    run_sql("CREATE TABLE t (_id INT NOT NULL, at DATETIME NOT NULL, v INT) PRIMARY KEY (_id, at)");
    srload_sink *sink = open_sink("t", CDC);
    const char *early = "{'_id':1,'at':{'$date':0},'v':'not read'}";
    const char *late = "{'_id':1,'at':'2024-01-01 00:00:00','v':2}";
    assert_ok(insert(sink, "{'_id':1,'at':{'$date':0}}"));
    assert_ok(insert(sink, "{'_id':2,'at':{'$date':0}}"));

    assert_error(apply(sink, "", "u", NULL, late), SRLOAD_ERR_ROW, "missing_key");
    assert_error(apply(sink, "{'id':'2'}", "d", NULL, NULL), SRLOAD_ERR_ROW, "missing_key");
    assert_message_has("change_streams_update_full_with_pre_image");
    assert_ok(apply(sink, "", "u", early, late));
    assert_ok(apply(sink, "", "d", "{'_id':2,'at':{'$date':0}}", NULL));

    finish(sink);
    assert_table("*", "[[1,'2024-01-01 00:00:00',2]]");
}
END_TEST

/* The messages are a snapshot's and an insert's, and that insert in the other two forms. */
START_TEST(each_form_of_a_document_gives_the_same_row)
{
    srload_sink *sink = open_table(
        "_id INT NOT NULL, oid CHAR(24), `text` STRING, flag BOOLEAN, small INT, big BIGINT, "
        "`real` DOUBLE, price DECIMAL(10,2), wide DECIMAL(38,9), at DATETIME, old DATETIME, "
        "bytes VARBINARY, uuid CHAR(36), stamp BIGINT, nothing INT, tags ARRAY<STRING>, "
        "counts ARRAY<BIGINT>, times ARRAY<DATETIME>, prices MAP<STRING,DECIMAL(4,2)>, "
        "address STRUCT<city STRING, zip INT, since DATETIME>, extra JSON");
    assert_ok(apply_message(sink, "kinds", _i));
    finish(sink);
    assert_table(
        "oid, `text`, flag, small, big, `real`, price, wide",
        "[['65a1b2c3d4e5f60718293a4b','héllo 世界 😀 \\'q\\' \\\\ \\n',1,-2147483648,"
        "9007199254740993,0.10000000000000001,'12.50','-1234567890123456789012345.678901234']]");
    assert_table("at, old, hex(bytes), uuid, stamp, nothing",
                 "[['2024-11-01 17:00:00.123000','1970-01-01 07:59:59.999000','00FF80',"
                 "'3b241101-e2bb-4255-8caf-4136c566a962',7432233029310873607,null]]");
    assert_table("tags, counts, times, prices, address, extra",
                 "[[['a','b'],[1,9007199254740993,null],['2024-11-01 17:00:00'],"
                 "{'jam':'2.00','tea':'1.10'},"
                 "{'city':'Oslo','since':'2020-02-29 08:00:00','zip':150},"
                 "{'by':'65a1b2c3d4e5f60718293a4c',"
                 "'list':[1.5,{'at':'2024-11-01T09:00:00.000Z'}],'n':5}]]");
}
END_TEST

START_TEST(each_form_of_the_rare_types_gives_the_same_row)
{
    srload_sink *sink = open_table(
        "_id INT NOT NULL, nan STRING, inf JSON, whole INT, huge DOUBLE, e LARGEINT, dexp INT, "
        "dzero INT, far BIGINT, epoch STRING, `min` JSON, sym STRING, ref JSON, olduuid STRING, "
        "bigstamp LARGEINT, empty JSON, none ARRAY<INT>");
    assert_ok(apply_message(sink, "rare_kinds", _i));
    finish(sink);
    assert_table("*", "[[3,'NaN',{'$numberDouble':'-Infinity'},5,1.7976931348623157e308,"
                      "'1000000000000000000000',1000,0,253402300800000,'1970-01-01T00:00:00.000Z',"
                      "{'$minKey':1},'s',{'$id':'" OID "1','$ref':'people'},"
                      "'OyQRAeK7QlWMr0E2xWapYg==','18446744073709551615',{},[]]]");
}
END_TEST

#define UUID "'3b241101-e2bb-4255-8caf-4136c566a962'"

/* Each has a column's type, a value, and what is stored or the cause of its refusal. */
static const char *const values[][3] = {
    {"STRING", "{'$uuid':" UUID "}", UUID},
    {"VARBINARY", "{'$uuid':" UUID "}", "'3B241101E2BB42558CAF4136C566A962'"},
    {"VARBINARY", "{'$oid':'" OID "1'}", "'65A1B2C3D4E5F60718290001'"},
    {"VARBINARY", "'abcd'", "'61626364'"},
    {"VARBINARY", "{'$binary':'','$type':'00'}", "''"},
    {"STRING", "{'$binary':'AP+A','$type':'04'}", "'AP+A'"},
    {"STRING", "{ 'a' : [ {'$numberLong':'1'}, NaN ] }",
     "'{\\'a\\':[1,{\\'$numberDouble\\':\\'NaN\\'}]}'"},
    {"INT", "'1234'", "1234"},
    {"DATE", "{'$date':'2024-10-31T16:00:00Z'}", "'2024-11-01'"},
    {"DATETIME", "{'$date':'2024-11-01T10:00:00.5+01:00'}", "'2024-11-01 17:00:00.500000'"},
    {"JSON", "'12'", "'12'"},
    {"JSON", "'a \\'b\\''", "'a \\'b\\''"},
    {"JSON", "{'$oid':'" OID "1'}", "'" OID "1'"},
    {"JSON", "{'$numberLong':'5'}", "5"},
    {"JSON", "{'$numberLong':'5','a':1}", "{'$numberLong':'5','a':1}"},
    {"JSON", "{'$numberLong':'5,6'}", "{'$numberLong':'5,6'}"},
    {"JSON", "{'$date':253402300800000}", "{'$date':253402300800000}"},
    {"STRUCT<t BIGINT, i INT>", "{'$timestamp':{'t':5,'i':7}}", "{'i':7,'t':5}"},
    {"STRUCT<at BIGINT, b INT>", "{'\\u0041t':{'$date':5}}", "{'at':5,'b':null}"},
    {"ARRAY<ARRAY<BIGINT>>", "[[{'$date':5}],null]", "[[5],null]"},
    {"INT", "{'$numberLong':'2147483648'}", "!out_of_range"},
    {"INT", "{'$numberLong':'five'}", "!bad_value"},
    {"INT", "{'$binary':'1234','$type':'00'}", "!bad_value"},
    {"LARGEINT", "{'$oid':'123456789012345678901234'}", "!bad_value"},
    {"DECIMAL(4,1)", "{'$numberDecimal':'1.25'}", "!too_precise"},
    {"DECIMAL(4,1)", "{'$numberDecimal':'NaN'}", "!out_of_range"},
    {"DOUBLE", "{'$numberLong':'9007199254740993'}", "!too_precise"},
    {"JSON", "{'a':{'$numberDecimal':'0.1234567890123456789012345'}}", "!too_precise"},
    {"DATE", "{'$date':0}", "!too_precise"},
    {"DATETIME", "{'$date':253402300800000}", "!out_of_range"},
    {"ARRAY<DATETIME>", "[{'$date':-9223372036854775808}]", "!out_of_range"},
    {"DATETIME", "{'$numberLong':'1730451600000'}", "!bad_value"},
    {"DATETIME", "{'$timestamp':{'t':5,'i':7}}", "!bad_value"},
    {"ARRAY<INT>", "{'$numberLong':'5'}", "!bad_value"},
    {"STRUCT<a INT>", "{'a':1,'b':2}", "!bad_value"},
    {"INT", "1,'V':2", "!bad_event"},
    {"INT", "1}", "!bad_event"},
    {"INT", "NumberLong(5)", "!bad_event"},
};

START_TEST(a_value_is_stored_exactly_or_refused)
{
    const char *type = values[_i][0], *expected = values[_i][2];
    srload_sink *sink = open_table(text_of("_id INT NOT NULL, v %s", type));
    srload_status status = insert(sink, text_of("{'_id':1,'v':%s}", values[_i][1]));
    if (expected[0] == '!') {
        assert_error(status, SRLOAD_ERR_ROW, expected + 1);
    } else {
        assert_ok(status);
    }
    finish(sink);
    assert_table(strcmp(type, "VARBINARY") == 0 ? "hex(v)" : "v",
                 expected[0] == '!' ? "[]" : text_of("[[%s]]", expected));
}
END_TEST

START_TEST(an_envelope_that_the_connector_never_writes_is_refused)
{
    srload_sink *sink = open_table("_id INT NOT NULL, v INT");
    assert_error(insert(sink, NULL), SRLOAD_ERR_ROW, "bad_event");
    assert_error(insert(sink, "[1]"), SRLOAD_ERR_ROW, "bad_event");
    assert_error(insert(sink, "{'v':1}"), SRLOAD_ERR_ROW, "missing_key");
    assert_error(apply(sink, "", "x", NULL, "{'_id':1}"), SRLOAD_ERR_ROW, "bad_event");
    finish(sink);
    assert_table("*", "[]");
}
END_TEST

START_TEST(no_routine_load_job_is_written_for_it)
{
    const char *sample = strchr(find_message("people", 1), '\t') + 1;
    srload_config *config = NULL;
    char *statement = NULL;
    assert_ok(srload_config_new(&config, ERR));
    const char *const options[][2] = {{"database", "shop"},
                                      {"table", "t"},
                                      {"schema", PEOPLE},
                                      {"primary_key", "_id"},
                                      {"kafka.bootstrap.servers", "kafka1:9092"},
                                      {"job_topic", "people"}};
    for (int i = 0; i < COUNT(options); i++) {
        assert_ok(srload_config_set(config, options[i][0], options[i][1], ERR));
    }
    assert_error(srload_routine_load_sql(config, sample, strcspn(sample, "\n"), &statement, ERR),
                 SRLOAD_ERR_USAGE, "not_representable");
    assert_message_has("MongoDB");
    srload_config_free(config);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("mongodb");
    TCase *tests = standin_case(suite);
    tcase_add_loop_test(tests, the_table_ends_as_the_collection_did, 0, COUNT(streams));
    tcase_add_test(tests, a_document_becomes_a_row);
    tcase_add_test(tests, an_update_without_its_document_names_the_setting_and_changes_nothing);
    tcase_add_test(tests, a_removed_field_becomes_null_in_a_partial_update_too);
    tcase_add_loop_test(tests, a_delete_and_a_tombstone_each_find_any_kind_of_id, 0, COUNT(ids));
    tcase_add_test(tests, a_tombstone_deletes_even_as_the_first_message);
    tcase_add_loop_test(tests, a_delete_without_its_key_is_refused, 0, COUNT(useless_keys));
    tcase_add_test(tests, the_flattening_transform_loses_no_delete_in_silence);
    tcase_add_test(tests, the_tables_key_must_have_the_id);
    tcase_add_test(tests, a_longer_key_moves_by_the_pre_image_and_needs_it);
    tcase_add_loop_test(tests, each_form_of_a_document_gives_the_same_row, 1, 5);
    tcase_add_loop_test(tests, each_form_of_the_rare_types_gives_the_same_row, 1, 4);
    tcase_add_loop_test(tests, a_value_is_stored_exactly_or_refused, 0, COUNT(values));
    tcase_add_test(tests, an_envelope_that_the_connector_never_writes_is_refused);
    tcase_add_test(tests, no_routine_load_job_is_written_for_it);
    return suite;
}
