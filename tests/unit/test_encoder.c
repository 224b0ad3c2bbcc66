#include <math.h>
#include <regex.h>

#include "unit/table.h"

static const char *const formats[] = {"format=json",
                                      "format=csv;column_separator=|;row_delimiter=\\n"};

/* A value of column `v`: its bytes in each format, or '!' and the cause of its refusal. */
static const struct {
    const char *definition;
    srload_value value;
    const char *json, *csv;
} examples[] = {
    {"BOOLEAN", BOOL(5), "1", "1"},
    {"BIGINT", INT(INT64_MIN), "-9223372036854775808", "-9223372036854775808"},
    {"TINYINT", INT(128), "!out_of_range", "!out_of_range"},
    {"LARGEINT", INT(5), "\"5\"", "5"},
    {"DECIMAL(38,2)", DECIMAL("12345678901234567890.12"), "\"12345678901234567890.12\"",
     "12345678901234567890.12"},
    {"DOUBLE", DOUBLE(-0.0), "-0.0", "-0.0"},
    {"DOUBLE", DOUBLE(-INFINITY), "\"-inf\"", "-inf"},
    {"FLOAT", DOUBLE(0.1), "0.10000000149011612", "0.10000000149011612"},
    {"DATE", DATE(19782), "\"2024-02-29\"", "2024-02-29"},
    {"DATE", DATE(-719469), "!out_of_range", "!out_of_range"},
    {"DATETIME", DATETIME(-1), "\"1969-12-31 23:59:59.999999\"", "1969-12-31 23:59:59.999999"},
    {"STRING", TEXT(" \"é\\\r"), "\" \\\"é\\\\\\r\"", " \"é\\\r"},
    {"STRING", TEXT("NULL"), "\"NULL\"", "NULL"},
    {"STRING", TEXT("\\N"), "\"\\\\N\"", "!not_representable"},
    {"STRING", TEXT("a|b"), "\"a|b\"", "!not_representable"},
    {"STRING", TEXT("a\nb"), "\"a\\nb\"", "!not_representable"},
    {"STRING", TEXT(""), "\"\"", "!not_representable"}, /* A blank line would vanish. */
    {"STRING", TEXT("more than a word \xC3"), "!invalid_utf8", "!invalid_utf8"},
    {"VARCHAR(3)", TEXT("abcd"), "!too_long", "!too_long"},
    {"CHAR(3)", TEXT("a\0"), "!not_representable", "!not_representable"},
    {"VARBINARY", BYTES("\0|\xFF"), "\"007cff\"", "007cff"},
    {"JSON", JSON("null"), "!not_representable", "!not_representable"},
    {"JSON", SQL_NULL, "null", "\\N"},
    {"INT NOT NULL", SQL_NULL, "!not_null", "!not_null"},
    {"STRING", {SRLOAD_KIND_TEXT, 1, {.ptr = NULL}}, "!invalid_value", "!invalid_value"},
    {"STRING", {SRLOAD_KIND_TEXT, UINT32_MAX, {.ptr = "a"}}, "!row_too_large", "!row_too_large"},
    {"INT", {0}, "!invalid_value", "!invalid_value"},

    /* A scalar that another column is generated from is read as text, and then cast. */
    {"DOUBLE, g INT AS f(v)", DOUBLE(NAN), "!not_representable", "!not_representable"},
    {"ARRAY<STRING>, g INT AS f(v)", JSON("[\"\\\"\"]"), "[\"\\\"\"]", "[\"\"\"\"]"},
    {"JSON, g INT AS f(v)", JSON("\"12\""), "\"12\"", "\"12\""},

    {"INT", ABSENT, "null", "\\N"},
    {"INT NOT NULL", ABSENT, "!not_null", "!not_null"},
    {"INT NOT NULL DEFAULT '7'", ABSENT, "7", "7"},
    {"INT DEFAULT '7'", SQL_NULL, "null", "\\N"},
    {"STRING DEFAULT 'a\"'", ABSENT, "\"a\\\"\"", "a\""},
    {"INT DEFAULT '1.5'", ABSENT, "!absent", "!absent"},
    {"DATE DEFAULT '2020-1-1'", ABSENT, "\"" SRL_DEFAULT_MARKER "\"", SRL_DEFAULT_MARKER},
    {"BIGINT AUTO_INCREMENT", ABSENT, "!absent", "!absent"},
    {"DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP", ABSENT, "\"" SRL_DEFAULT_MARKER "\"",
     SRL_DEFAULT_MARKER},
    {"VARCHAR(36) DEFAULT (uuid())", TEXT(SRL_DEFAULT_MARKER), "!not_representable",
     "!not_representable"},
};

START_TEST(a_value_in_json)
{
    const char *expected = examples[_i].json;
    open_column(examples[_i].definition, formats[0]);
    assert_encoding(encode(&examples[_i].value),
                    expected[0] == '!' ? expected : repeated("{\"v\":", expected, 1, "}"));
    ck_assert_pstr_eq(srload_error_column(last_error), expected[0] == '!' ? "v" : NULL);
}
END_TEST

START_TEST(a_value_in_csv)
{
    open_column(examples[_i].definition, formats[1]);
    assert_encoding(encode(&examples[_i].value), examples[_i].csv);
}
END_TEST

#define KEYED "schema=k INT, n STRING NOT NULL, v DATE;enable_upsert_delete=true;"
#define CSV "format=csv;column_separator=|;"
#define BITMAP "schema=k INT, b BITMAP;expression.b=to_bitmap(b)"

static const struct {
    const char *options;
    bool is_delete;
    srload_value values[3];
    const char *expected;
} rows[] = {
    {"schema=a INT, `größe \"x\"` INT, C INT;columns=c,größe \"x\"",
     false,
     {INT(1), INT(2)},
     "{\"C\":1,\"größe \\\"x\\\"\":2}"},
    {"schema=a STRING, b STRING, c INT;format=csv",
     false,
     {TEXT("a,\n"), TEXT(""), SQL_NULL},
     "a,\n\x01\x01\\N"},
    {"schema=a STRING, b INT;format=csv;column_separator=||",
     false,
     {TEXT("|a|b"), INT(1)},
     "|a|b||1"},
    {"schema=a STRING, b INT;format=csv;column_separator=||",
     false,
     {TEXT("a|"), INT(1)},
     "!not_representable"},
    {"schema=a INT, b DATETIME;format=csv;column_separator= ",
     false,
     {INT(1), DATETIME(0)},
     "!not_representable"},
    {"schema=a INT, b INT;format=csv;column_separator=-",
     false,
     {INT(1), INT(-1)},
     "!not_representable"},
    {"schema=a INT, b DOUBLE;format=csv;row_delimiter=.",
     false,
     {INT(1), DOUBLE(1)},
     "!not_representable"},
    {"schema=a INT, b INT;partial_update=true", false, {INT(1), ABSENT}, "!absent"},
    {"schema=none;columns=a,b", false, {INT(1), ABSENT}, "!absent"},
    {"schema=a DOUBLE, b INT;expression.b=floor(a)", false, {DOUBLE(NAN)}, "!not_representable"},
    {"schema=a DOUBLE, b STRING;expression.b=concat(a);format=csv",
     false,
     {TEXT("0.10000000000000001")},
     "0.1"},
    {BITMAP, false, {INT(1), UINT(UINT64_MAX)}, "{\"k\":1,\"b\":\"18446744073709551615\"}"},
    {BITMAP, false, {INT(1), INT(-1)}, "!out_of_range"},
    {BITMAP, false, {INT(1), TEXT("18446744073709551616")}, "!out_of_range"},
    {"schema=k INT, b BITMAP;expression.b=to_bitmap(k)", false, {INT(-1)}, "!out_of_range"},

    {KEYED "primary_key=k",
     false,
     {INT(1), TEXT("a"), SQL_NULL},
     "{\"k\":1,\"n\":\"a\",\"v\":null,\"__op\":0}"},
    {KEYED "primary_key=k", true, {INT(1)}, "{\"k\":1,\"n\":\"0\",\"v\":null,\"__op\":1}"},
    {KEYED CSV "primary_key=k", false, {INT(1), TEXT("a"), DATE(0)}, "1|a|1970-01-01|0"},
    {KEYED CSV "primary_key=k", true, {INT(1), TEXT("a|"), INT(5)}, "1|0|\\N|1"},
    {KEYED CSV, true, {INT(1), TEXT("a"), ABSENT}, "1|a|\\N|1"}, /* Any of them may be a key. */
    {KEYED "primary_key=k", true, {ABSENT}, "!absent"},
    {KEYED "primary_key=k", true, {SQL_NULL}, "!not_null"},
    {KEYED "primary_key=k;merge_condition=v", true, {INT(1)}, "!not_representable"},
};

START_TEST(a_whole_row)
{
    open_table(rows[_i].options);
    assert_encoding(srl_encode_row(&table.encoder, rows[_i].values, rows[_i].is_delete, ERR),
                    rows[_i].expected);
}
END_TEST

START_TEST(without_known_keys_no_filler_may_stand_in_for_one)
{
    open_table(KEYED);
    srload_value values[] = {srload_int(1), srload_absent(), srload_absent()};
    assert_error(srl_encode_row(&table.encoder, values, true, ERR), SRLOAD_ERR_ROW, "absent");
    assert_message_has("primary_key");
    values[1] = srload_cstr("n");
    assert_ok(srl_encode_row(&table.encoder, values, true, ERR));
}
END_TEST

START_TEST(a_delete_has_a_filler_for_any_type_that_is_not_null)
{
    static const char *const types[] = {"BOOLEAN",      "TINYINT", "LARGEINT",     "FLOAT",
                                        "DECIMAL(2,2)", "CHAR(1)", "VARBINARY(1)", "DATE",
                                        "DATETIME",     "JSON",    "ARRAY<INT>",   "MAP<INT,INT>"};
    config_with(formats[_i]);
    for (int i = 0; i < COUNT(types); i++) {
        open_column(repeated("", types[i], 1, " NOT NULL, k INT"),
                    "primary_key=k;enable_upsert_delete=true");
        assert_ok(srl_encode_row(&table.encoder, (srload_value[]){SQL_NULL, INT(1)}, true, ERR));
        close_table();
    }
}
END_TEST

START_TEST(an_absent_uuid_is_drawn_by_the_sink_and_never_twice)
{
    open_table("schema=a VARCHAR(36) DEFAULT (uuid()), b LARGEINT DEFAULT (uuid_numeric());" CSV);
    regex_t form;
    ck_assert_int_eq(regcomp(&form,
                             "^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}["
                             "|][1-9][0-9]{19,37}$",
                             REG_EXTENDED),
                     0);
    srl_keymap seen = {0};
    for (size_t i = 1; i <= 1000; i++) {
        require(encode((srload_value[]){ABSENT, ABSENT}) == SRLOAD_OK, "row %zu was refused", i);
        const char *row = srl_buf_text(&table.encoder.row);
        require(regexec(&form, row, 0, NULL, 0) == 0, "%s", row);
        srl_keymap_add(&seen, (srl_span){row, 36});
        srl_keymap_add(&seen, srl_span_of(row + 36));
        require(seen.count == 2 * i, "%s is not new", row);
    }
    srl_keymap_free(&seen);
    regfree(&form);
}
END_TEST

START_TEST(a_row_leaves_nothing_to_the_next)
{
    open_table("schema=a INT, t DATE DEFAULT CURRENT_TIMESTAMP");
    assert_ok(encode((srload_value[]){INT(1), ABSENT}));
    ck_assert_uint_eq(table.encoder.traits, SRL_ROW_HAS_ABSENT | SRL_ROW_HAS_DEFAULT_MARKER);
    assert_encoding(encode((srload_value[]){INT(2), INT(2)}), "!wrong_type");
    ck_assert_pstr_eq(srload_error_column(last_error), "t");
    assert_encoding(encode((srload_value[]){INT(3), DATE(0)}), "{\"a\":3,\"t\":\"1970-01-01\"}");
    ck_assert_uint_eq(table.encoder.traits, 0);
}
END_TEST

START_TEST(a_bad_byte_is_found_at_any_place_in_text)
{
    open_column("STRING", formats[_i]);
    for (size_t i = 0; i < 1600; i++) {
        bool is_delimiter = _i == 1 && i % 3 == 0;
        srload_value value = srload_cstr(
            repeated(repeated("", "a", i / 40, is_delimiter ? "|" : "\xFF"), "z", i % 40, ""));
        require(encode(&value) == SRLOAD_ERR_ROW, "taken after %zu bytes", i / 40);
    }
}
END_TEST

START_TEST(text_of_any_length_is_copied_whole)
{
    open_column("STRING", formats[_i]);
    for (size_t size = 1; size < 600; size++) {
        char *text = exact_copy(srl_span_of(repeated("", "\x1F", size, "")));
        srload_value value = srload_text(text, size);
        assert_encoding(encode(&value), _i == 0 ? repeated("{\"v\":\"", "\\u001f", size, "\"}")
                                                : repeated("", "\x1F", size, ""));
        free(text);
    }
}
END_TEST

START_TEST(the_limit_on_a_row_counts_its_escapes)
{
    open_column("STRING", "");
    table.format.row_max_bytes = 1000;
    assert_ok(encode((srload_value[]){srload_cstr(repeated("", "a", 900, ""))}));
    assert_encoding(encode((srload_value[]){srload_cstr(repeated("", "\n", 900, ""))}),
                    "!row_too_large");
    assert_message_has("buffer_max_bytes");
}
END_TEST

START_TEST(a_row_allocates_nothing_once_the_buffers_are_warm)
{
    static const srload_value values[] = {
        INT(1),     TEXT("a\"b"), DOUBLE(0.1),         DECIMAL("1.5"),
        INSTANT(0), BYTES("b"),   JSON("{\"a\":[1]}"), JSON("{\"\\u0061\":[1]}"),
        ABSENT};
    static const srl_span object = SPAN("{\"K\":1,\"s\":\"\\u00e9\",\"b\":\"Yg==\",\"m\":{\"a\":[]}"
                                        ",\"t\":\"2024-01-02T03:04:05Z\"}");
    config_with(formats[_i]);
    open_table("schema=k INT, s STRING, f DOUBLE, d DECIMAL(9,2), t DATETIME, b VARBINARY, j JSON, "
               "m MAP<STRING,ARRAY<INT>>, x INT DEFAULT '1';timezone=Europe/Berlin");
    for (int i = 0; i < 1000; i++) {
        if (i == 2) {
            fail_allocation(0);
        }
        require(encode(values) == SRLOAD_OK && encode_json(object) == SRLOAD_OK, "%s",
                srload_error_message(last_error));
    }
    ck_assert_uint_eq(allocation_count(), 0);
}
END_TEST

static const struct {
    int format;
    const char *row, *cause;
} raw_rows[] = {
    {0, " {\"other\":\n[1]} ", ""},
    {0, "{},{}", "invalid_json"},
    {0, "[{}]", "invalid_json"},
    {0, "{\"a\":1", "invalid_json"},
    {0, "{\"a\":\"\xFF\"}", "invalid_json"},
    {0, "\xEF\xBB\xBF{}", "invalid_json"},
    {1, "any|fields|\\N", ""},
    {1, "1\n", "not_representable"},
    {1, "", "not_representable"},
    {1, "\xFF", "invalid_utf8"},
};

START_TEST(a_raw_row_is_checked_for_its_framing_only)
{
    open_column("INT", formats[raw_rows[_i].format]);
    assert_error(srl_encode_raw(&table.encoder, srl_span_of(raw_rows[_i].row), &(srl_span){0}, ERR),
                 raw_rows[_i].cause[0] != '\0' ? SRLOAD_ERR_ROW : SRLOAD_OK, raw_rows[_i].cause);
}
END_TEST

static void add_tests(TCase *tests)
{
    add_for_each(tests, a_value_in_json, examples);
    add_for_each(tests, a_value_in_csv, examples);
    add_for_each(tests, a_whole_row, rows);
    tcase_add_test(tests, without_known_keys_no_filler_may_stand_in_for_one);
    add_for_each(tests, a_delete_has_a_filler_for_any_type_that_is_not_null, formats);
    tcase_add_test(tests, an_absent_uuid_is_drawn_by_the_sink_and_never_twice);
    tcase_add_test(tests, a_row_leaves_nothing_to_the_next);
    add_for_each(tests, a_bad_byte_is_found_at_any_place_in_text, formats);
    add_for_each(tests, text_of_any_length_is_copied_whole, formats);
    tcase_add_test(tests, the_limit_on_a_row_counts_its_escapes);
    add_for_each(tests, a_row_allocates_nothing_once_the_buffers_are_warm, formats);
    add_for_each(tests, a_raw_row_is_checked_for_its_framing_only, raw_rows);
}

Suite *test_suite(void)
{
    return suite_of("encoder", add_tests, close_table);
}
