#include "unit/table.h"

#define DELETES "primary_key=id;enable_upsert_delete=true"

/* CSV shows the values most plainly. */
static const struct {
    const char *options, *object, *expected, *column;
} examples[] = {
    {"", "{\"id\":1,\"name\":\"a\",\"b\":\"AP8=\",\"j\":{\"x\": 1}}", "1|a|00ff|{\"x\":1}", NULL},
    {"",
     "\xEF\xBB\xBF {\"J\":\"s\",\"n\\u0061me\":\"\\u00e9\",\"B\":\"\\/\\/8=\",\"ID\":\"2\"}\r\n",
     "2|é|ffff|\"s\"", NULL},
    {"", "{}", "\\N|d|\\N|\\N", NULL},
    {"", "{\"name\":null,\"j\":null,\"b\":\"\"}", "\\N|\\N||\\N", NULL},
    {"", "{\"id\":9007199254740993,\"name\":1.10}", "9007199254740993|1.10|\\N|\\N", NULL},
    {"", "{\"__json_null\":[\"j\"]}", "!not_representable", "j"},
    {"", "{\"__json_null\":[\"id\"]}", "!unknown_field", NULL},
    {"", "{\"nmae\":1}", "!unknown_field", "nmae"},
    {"", "{\"id\\u0000\":1}", "!unknown_field", "id\\x00"},
    {"", "{\"id\":null,\"ID\":1}", "!duplicate_field", "id"},
    {"", "{\"b\":\"AP8\"}", "!invalid_base64", "b"},
    {"", "{\"id\":[1]}", "!wrong_type", "id"},
    {"", "[{\"id\":1}]", "!invalid_json", NULL},
    {"", "{\"id\":1}{\"id\":2}", "!invalid_json", NULL},
    {"", "", "!invalid_json", NULL},
    {"ignore_unknown_fields=true", "{\"x\":{\"id\":2},\"id\":1}", "1|d|\\N|\\N", NULL},
    {"ignore_unknown_fields=true", "{\"x\":tru}", "!invalid_json", NULL},
    {"ignore_unknown_fields=true", "{\"id\":1,\"__op\":1}", "!unknown_field", "__op"},
    {DELETES, "{\"id\":1}", "1|d|\\N|\\N|0", NULL},
    {DELETES, "{\"id\":1,\"__op\":0}", "1|d|\\N|\\N|0", NULL},
    {DELETES, "{\"__op\":1,\"id\":1,\"name\":\"a\"}", "1|\\N|\\N|\\N|1", NULL},
    {DELETES, "{\"id\":1,\"__op\":2}", "!out_of_range", "__op"},
    {DELETES, "{\"id\":1,\"__op\":\"delete\"}", "!out_of_range", "__op"},
    {DELETES, "{\"id\":1,\"__op\":1,\"__op\":0}", "!duplicate_field", "__op"},
};

static void open_with(const char *options)
{
    config_with("schema=id BIGINT, name STRING DEFAULT 'd', b VARBINARY, j "
                "JSON;format=csv;column_separator=|");
    open_table(options);
}

START_TEST(fields_go_to_columns_by_name)
{
    open_with(examples[_i].options);
    assert_encoding(encode_json(srl_span_of(examples[_i].object)), examples[_i].expected);
    ck_assert_pstr_eq(srload_error_column(last_error), examples[_i].column);
}
END_TEST

START_TEST(an_unknown_field_is_answered_with_the_nearest_column)
{
    open_with("");
    assert_status(encode_json(srl_span_of("{\"nmae\":1}")), SRLOAD_ERR_ROW);
    assert_message_has("the nearest is `name`");
    assert_message_has("ignore_unknown_fields");
}
END_TEST

START_TEST(an_object_leaves_nothing_to_the_next)
{
    open_with(DELETES);
    assert_ok(encode_json(srl_span_of("{\"id\":1,\"name\":\"a\",\"__op\":1}")));
    assert_encoding(encode_json(srl_span_of("{\"id\":2}")), "2|d|\\N|\\N|0");
}
END_TEST

START_TEST(an_object_cut_anywhere_is_refused)
{
    open_with("");
    for (size_t size = 0; examples[0].object[size] != '\0'; size++) {
        char *start = exact_copy((srl_span){examples[0].object, size});
        assert_encoding(encode_json((srl_span){start, size}), "!invalid_json");
        free(start);
    }
}
END_TEST

static void add_tests(TCase *tests)
{
    add_for_each(tests, fields_go_to_columns_by_name, examples);
    tcase_add_test(tests, an_unknown_field_is_answered_with_the_nearest_column);
    tcase_add_test(tests, an_object_leaves_nothing_to_the_next);
    tcase_add_test(tests, an_object_cut_anywhere_is_refused);
}

Suite *test_suite(void)
{
    return suite_of("JSON row", add_tests, close_table);
}
