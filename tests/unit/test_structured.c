#include "unit/table.h"

/* JSON for a type: its bytes in each format, or '!' and a cause. CSV has no STRUCT. */
static const struct {
    const char *type, *given, *json, *csv;
} examples[] = {
    {"JSON", "{ \"a b\" : [1.50, \"\\u00e9\"] }", "{\"a b\":[1.50,\"\\u00e9\"]}",
     "{\"a b\":[1.50,\"\\u00e9\"]}"},
    {"JSON", "\"{}\"", "\"{}\"", "\"{}\""},
    {"JSON", "{\"a\":{\"a\":1},\"b\":[{\"a\":2}]}", "{\"a\":{\"a\":1},\"b\":[{\"a\":2}]}",
     "{\"a\":{\"a\":1},\"b\":[{\"a\":2}]}"},
    {"JSON", "{\"a\":{},\"\\u0061\":2}", "!duplicate_field", "!duplicate_field"},
    {"JSON", "18446744073709551615", "18446744073709551615", "!not_representable"},
    {"JSON", "true", "true", "!not_representable"},
    {"JSON", "[18446744073709551617]", "!too_precise", "!too_precise"},
    {"JSON", "[0.30000000000000004]", "[0.30000000000000004]", "[0.30000000000000004]"},
    {"JSON", "[0.100000000000000000001]", "!too_precise", "!too_precise"},
    {"JSON", "[1e999]", "!out_of_range", "!out_of_range"},

    {"ARRAY<INT>", "[ 1, null, \"2\", 3.0 ]", "[1,null,2,3]", "[1,null,2,3]"},
    {"ARRAY<INT>", "null", "null", "\\N"},
    {"ARRAY<INT> NOT NULL", "null", "!not_null", "!not_null"},
    {"ARRAY<INT>", "[1.9]", "!not_an_integer", "!not_an_integer"},
    {"ARRAY<INT>", "{}", "!wrong_type", "!wrong_type"},
    {"ARRAY<INT>", "[[1]]", "!wrong_type", "!wrong_type"},
    {"ARRAY<ARRAY<INT>>", "[1]", "!wrong_type", "!wrong_type"},
    {"ARRAY<ARRAY<BOOLEAN>>", "[[], [true], null]", "[[],[1],null]", "[[],[1],null]"},
    {"ARRAY<STRING>", "[\"a\\\"b\", null, \"\\\\n\", \"\"]", "[\"a\\\"b\",null,\"\\\\n\",\"\"]",
     "[\"a\"\"b\",null,\"\\n\",\"\"]"},
    {"ARRAY<STRING>", "[\"\\u0002\"]", "[\"\\u0002\"]", "!not_representable"},
    {"ARRAY<VARCHAR(1)>", "[\"é\"]", "!too_long", "!too_long"},
    {"ARRAY<DECIMAL(5,2)>", "[1.5]", "[\"1.5\"]", "[1.5]"},
    {"ARRAY<DECIMAL(5,2)>", "[1000]", "!out_of_range", "!out_of_range"},
    {"ARRAY<DOUBLE>", "[1, \"nan\"]", "[1.0,\"nan\"]", "[1.0,nan]"},
    {"ARRAY<DATE>", "[\"2024-02-29\"]", "[\"2024-02-29\"]", "[\"2024-02-29\"]"},
    {"ARRAY<DATE>", "[\"2023-02-29\"]", "!invalid_date", "!invalid_date"},
    {"ARRAY<JSON>", "[{\"a\": 1}]", "[{\"a\":1}]", "!not_representable"},
    {"ARRAY<JSON>", "[[1, 2]]", "[[1,2]]", "[\"[1,2]\"]"},
    {"ARRAY<MAP<INT,INT>>", "[{\"1\":2}, {}]", "[{\"1\":2},{}]", "[{1:2},{}]"},
    {"ARRAY<MAP<INT,INT>>", "[{\"1\":2,\"3\":4}]", "[{\"1\":2,\"3\":4}]", "!not_representable"},
    {"MAP<INT,ARRAY<INT>>", "{\"1\":[2,3]}", "{\"1\":[2,3]}", "!not_representable"},
    {"ARRAY<VARBINARY>", "[\"\"]", "!not_representable", "!not_representable"},

    {"MAP<STRING,INT>", "{\"a\": 1, \"A\": null}", "{\"a\":1,\"A\":null}", "{\"a\":1,\"A\":null}"},
    {"MAP<INT,MAP<INT,INT>>", "{\"01\":{\"1\":2}}", "{\"1\":{\"1\":2}}", "{1:{1:2}}"},
    {"MAP<INT,INT>", "{\"1\":1,\"1.0\":2}", "!duplicate_field", "!duplicate_field"},
    {"MAP<INT,INT>", "{\"one\":1}", "!invalid_number", "!invalid_number"},

    {"STRUCT<a INT, Bb ARRAY<INT>>", "{\"bB\":[1],\"a\":null}", "{\"Bb\":[1],\"a\":null}", NULL},
    {"STRUCT<a INT>", "{\"b\":1}", "!unknown_field", NULL},
    {"STRUCT<a INT>", "{\"a\":1,\"A\":2}", "!duplicate_field", NULL},
    {"STRUCT<a INT>", "[1]", "!wrong_type", NULL},
};

static srload_status encode_value(const char *json)
{
    return encode((srload_value[]){srload_json(json, strlen(json))});
}

START_TEST(each_part_is_checked_and_written_as_the_server_reads_it)
{
    const char *json = examples[_i].json;
    open_column(examples[_i].type, "format=json");
    assert_encoding(encode_value(examples[_i].given),
                    json[0] == '!' ? json : repeated("{\"v\":", json, 1, "}"));
    if (examples[_i].csv != NULL) {
        close_table();
        open_column(examples[_i].type, "format=csv");
        assert_encoding(encode_value(examples[_i].given), examples[_i].csv);
    }
}
END_TEST

START_TEST(flat_json_refuses_the_integers_that_it_could_round)
{
    open_column("JSON", "");
    table.layout.schema.columns[0].type.limits.is_flat_json = true;

    assert_encoding(encode_value("{\"a\":{\"b\":9007199254740993}}"), "!too_precise");
    assert_message_has("flat_json.enable=false");
    assert_ok(encode_value("{\"a\":9007199254740992,\"b\":[{\"c\":9007199254740993}]}"));
    assert_ok(encode_value("9007199254740993"));
    assert_encoding(encode_value("{\"nanoseconds\":1700000000123000000}"), "!too_precise");

    table.layout.rules.rounding = true;
    assert_ok(encode_value("{\"a\":-9223372036854775808}"));
    assert_encoding(encode_value("{\"a\":10000000000000000000}"), "!out_of_range");
}
END_TEST

START_TEST(a_release_that_unescapes_map_keys_twice_refuses_a_backslash)
{
    open_column("MAP<STRING,STRING>", "");
    table.layout.schema.columns[0].type.children[0].limits.refuses_backslash = true;

    assert_encoding(encode_value("{\"a\\\\n\":\"\"}"), "!not_representable");
    assert_ok(encode_value("{\"a\\n\":\"\\\\\"}"));
}
END_TEST

START_TEST(a_refusal_gives_the_path_to_the_part)
{
    open_column("MAP<STRING,ARRAY<TINYINT>>", "");
    assert_encoding(encode_value("{\"a\":[],\"b\":[1,300]}"), "!out_of_range");
    assert_message_has("column `v`: key \"b\": element 1: 300 is out of the range of TINYINT");

    /* The keys of a refused value are forgotten with it. */
    assert_ok(encode_value("{\"a\":[]}"));
}
END_TEST

static const struct {
    const char *options, *problem;
} uncarriable[] = {
    {"schema=v MAP<JSON,INT>", "the key of a MAP"},
    {"schema=v MAP<ARRAY<INT>,INT>;format=csv", "the key of a MAP"},
    {"schema=v MAP<MAP<INT,INT>,INT>", "the key of a MAP"},
    {"schema=v MAP<STRUCT<a INT>,INT>", "the key of a MAP"},
    {"schema=v ARRAY<STRUCT<a INT, b MAP<INT,MAP<JSON,INT>>>>", "the key of a MAP"},
    {"schema=v ARRAY<BITMAP>;format=csv", "BITMAP or HLL"},
    {"schema=v MAP<HLL,INT>", "BITMAP or HLL"},
    {"schema=v STRUCT<a MAP<INT,HLL>>", "BITMAP or HLL"},
};

START_TEST(a_type_whose_parts_cannot_be_checked_is_refused_at_open)
{
    assert_error(try_table(uncarriable[_i].options), SRLOAD_ERR_USAGE, "bad_option");
    assert_message_has(uncarriable[_i].problem);
    ck_assert_str_eq(srload_error_column(last_error), "v");
}
END_TEST

START_TEST(a_document_takes_up_to_sixteen_mebibytes)
{
    open_column("JSON", "");
    assert_encoding(encode_value(repeated("\"", "0123456789abcdef", 1 << 20, "\"")), "!too_long");
}
END_TEST

START_TEST(running_out_of_memory_is_never_taken_for_a_fault_of_the_row)
{
    srload_status status = SRLOAD_ERR_NOMEM;
    const char *value = repeated("{\"\\u0061\":[\"", "\\u0062", 100, "\"]}");
    for (size_t n = 1; status == SRLOAD_ERR_NOMEM; n++) {
        close_table();
        open_column("MAP<CHAR(1),ARRAY<VARCHAR(100)>>", "format=csv");
        fail_allocation(n);
        status = encode_value(value);
        assert_status(status, allocation_count() >= n ? SRLOAD_ERR_NOMEM : SRLOAD_OK);
        fail_allocation(0);
    }
}
END_TEST

static void add_tests(TCase *tests)
{
    add_for_each(tests, each_part_is_checked_and_written_as_the_server_reads_it, examples);
    tcase_add_test(tests, flat_json_refuses_the_integers_that_it_could_round);
    tcase_add_test(tests, a_release_that_unescapes_map_keys_twice_refuses_a_backslash);
    tcase_add_test(tests, a_refusal_gives_the_path_to_the_part);
    add_for_each(tests, a_type_whose_parts_cannot_be_checked_is_refused_at_open, uncarriable);
    tcase_add_test(tests, a_document_takes_up_to_sixteen_mebibytes);
    tcase_add_test(tests, running_out_of_memory_is_never_taken_for_a_fault_of_the_row);
}

Suite *test_suite(void)
{
    return suite_of("structured", add_tests, close_table);
}
