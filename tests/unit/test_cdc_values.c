/* Each of Debezium's encodings, into each kind of column, as it goes out in CSV. */
#include "input/cdc/change.h"
#include "unit/table.h"

#define ITEMS(schema) "\"items\":{" schema "}"
#define NAMED(name) "\"name\":\"io.debezium." name "\""
#define DECIMAL_OF(scale)                                                                          \
    "\"name\":\"org.apache.kafka.connect.data.Decimal\",\"parameters\":{\"scale\":" scale "}"

/* A column's type; a hint or the inside of a schema's field; the value; and what is sent. */
static const char *const cases[][4] = {
    {"DATETIME", "days", "-1", "1969-12-31 00:00:00"},
    {"STRING", "days", "19782", "2024-02-29"},
    {"INT", "days", "19782", "19782"},
    {"DATE", "", "2932897", "!out_of_range"},
    {"DATE", "", "-719529", "!out_of_range"},
    {"DATE", "", "1.5", "!bad_value"},
    {"DATE", "", "1.0E1", "1970-01-11"},
    {"DATE", "", "true", "!bad_value"},
    {"DATE", "", "{}", "!bad_value"},
    {"DATE", NAMED("time.Year"), "2024", "!wrong_type"},
    {"STRING", "millis", "1500", "1970-01-01 00:00:01.500000"},
    {"STRING", "", "1500", "1500"},
    {"BIGINT", "nanos", "9223372036854775807", "9223372036854775807"},
    {"DATETIME", "nanos", "9223372036854775807", "!out_of_range"},
    {"DATETIME", "nanos", "-9223372036854775808", "!out_of_range"},
    {"DATETIME", "micros", "18446744073709551616", "!out_of_range"},
    {"DATETIME", "millis", "4611686018427387904", "!out_of_range"},
    {"DATETIME", "millis", "\"2024-01-02\"", "!bad_value"},
    {"DATETIME", "micros", "\"infinity\"", "!out_of_range"},

    {"DATETIME", "", "86400000000", "!ambiguous"},
    {"DATETIME", "micros", "86400000000", "1970-01-02 00:00:00"},
    {"DATETIME", "millis", "86400000000", "1972-09-27 00:00:00"},
    {"DATETIME", "", "-86400000001", "!ambiguous"},
    {"DATETIME", "", "1209600000000", "!ambiguous"},
    {"DATETIME", "", "1700000000000", "2023-11-14 22:13:20"},
    {"DATETIME", "", "157766400123456", "!ambiguous"},
    {"DATETIME", "", "-31536000123456", "!ambiguous"},
    {"DATETIME", "", "20035", "!ambiguous"},
    {"DATETIME", "", "1730479999", "!ambiguous"},
    {"DATETIME", "", "1730479999000", "2024-11-01 16:53:19"},
    {"DATETIME", "", "253402300799000", "9999-12-31 23:59:59"},
    {"DATE", "", "1000000", "!ambiguous"},
    {"VARBINARY", "", "\"00ff10fb\"", "!ambiguous"},
    {"VARBINARY", "\"type\":\"bytes\"", "\"00ff\"", "d347df"},
    {"DECIMAL(9,2)", "", "\"12e3\"", "!ambiguous"},
    {"DECIMAL(9,2)", "", "\"+123\"", "!ambiguous"},
    {"DECIMAL(9,2)", "plain", "\"12e3\"", "12000"},
    {"STRING", "boolean", "true", "true"},

    {"DATETIME", "", "\"-infinity\"", "!out_of_range"},
    {"DATETIME", "", "\"+10000-01-01T00:00:00Z\"", "!out_of_range"},
    {"DATETIME", "", "\"-0001-01-01T00:00:00Z\"", "!out_of_range"},
    {"DATETIME", "", "\"9999-12-31T23:00:00Z\"", "!out_of_range"},
    {"DATETIME", "", "\"2024-02-30T00:00:00Z\"", "!bad_value"},
    {"DATETIME", "", "\"\"", "!bad_value"},
    {"DATETIME", "", "\"2024-01-02Z\"", "2024-01-02 00:00:00"},
    {"DATE", "", "\"2024-01-02T16:00:00Z\"", "2024-01-03"},
    {"STRING", "zoned", "\"2024-01-02T16:00:00Z\"", "2024-01-03 00:00:00"},
    {"STRING", "", "\"2024-01-02T16:00:00Z\"", "2024-01-02T16:00:00Z"},
    {"STRING", "local", "\"2024-01-02Z\"", "2024-01-02"},
    {"STRING", "local", "\"03:04Z\"", "03:04:00"},
    {"STRING", "local", "\"25:00:00Z\"", "!bad_value"},
    {"DATETIME", "zoned", "\"2024-01-02T16:00:00\"", "!bad_value"},
    {"DATETIME", "zoned", "1", "!bad_value"},
    {"DATETIME", "local", "\"2024-01-02T16:00:00+01:00\"", "!bad_value"},
    {"STRING", NAMED("time.ZonedTime"), "\"16:00:00Z\"", "16:00:00Z"},

    {"STRING", "time_millis", "-35999999", "-09:59:59.999000"},
    {"BIGINT", "time_micros", "-5", "-5"},
    {"DATETIME", "time_micros", "5", "!invalid_date"},

    {"STRING", "decimal:2", "\"BOI=\"", "12.50"},
    {"INT", "decimal:-2", "\"gA==\"", "-12800"},
    {"DOUBLE", "decimal:1", "\"Dw==\"", "1.5"},
    {"INT", "decimal:0", "\"-_8=\"", "-1025"},
    {"INT", "decimal:0", "\"+\\/8=\"", "-1025"},
    {"DECIMAL(9,2)", "decimal:2", "12.5", "12.5"},
    {"DECIMAL(9,2)", "decimal:2", "\"\"", "!bad_value"},
    {"DECIMAL(9,2)", "decimal:2", "\"12.50\"", "!bad_value"},
    {"DECIMAL(9,2)", "decimal:2", "true", "!bad_value"},
    {"DECIMAL(9,2)", DECIMAL_OF("\"3\""), "\"BOI=\"", "1.25"},
    {"DECIMAL(9,2)", DECIMAL_OF("\"x\""), "\"BOI=\"", "!bad_event"},
    {"DECIMAL(9,2)", "decimal:-2147483648", "\"BOI=\"", "!out_of_range"},
    {"STRING", NAMED("data.VariableScaleDecimal"), "{\"scale\":1,\"value\":\"BQ==\"}", "0.5"},
    {"DECIMAL(9,2)", "", "{\"scale\":1}", "!bad_value"},
    {"DECIMAL(9,2)", "", "[1]", "!bad_value"},
    {"DECIMAL(5,2)", "", "\"NAN\"", "!out_of_range"},
    {"INT", "", "\"NEGATIVE_INFINITY\"", "!out_of_range"},
    {"INT", "", "true", "1"},
    {"DOUBLE", "", "\"-Infinity\"", "-inf"},
    {"DOUBLE", "", "-0", "-0.0"},
    {"DOUBLE", "", "\"many\"", "!bad_value"},
    {"BOOLEAN", "", "0.0", "0"},
    {"BOOLEAN", "", "\"1.0\"", "1"},
    {"BOOLEAN", "", "\"false\"", "0"},

    {"LARGEINT", "uint64", "18446744073709551615", "18446744073709551615"},
    {"STRING", "uint64", "-2", "18446744073709551614"},
    {"BIGINT", "uint64", "-1", "!out_of_range"},
    {"LARGEINT", "uint64", "-9223372036854775809", "!out_of_range"},
    {"LARGEINT", "uint64", "\"1\"", "!bad_value"},
    {"LARGEINT", "", "-1", "!ambiguous"},
    {"LARGEINT", "", "-9223372036854775808", "!ambiguous"},
    {"LARGEINT", "", "-9223372036854775809", "-9223372036854775809"},
    {"LARGEINT", "plain", "-1", "-1"},
    {"LARGEINT", "bits", "\"//////////8=\"", "18446744073709551615"},
    {"INT", "bits", "\"\"", "0"},

    {"VARBINARY", "", "\"-_8\"", "fbff"},
    {"VARBINARY", "", "\"\"", ""},
    {"VARBINARY", "hex", "\"00fF\"", "00ff"},
    {"VARBINARY", "hex", "\"0\"", "!bad_value"},
    {"VARBINARY", "", "\"A\"", "!bad_value"},
    {"VARBINARY", "", "1234", "!bad_value"},
    {"STRING", "base64", "\"not base64\"", "not base64"},

    {"JSON", "", "\"{\\\"a\\\":1.10}\"", "{\"a\":1.10}"},
    {"JSON", "", "\"{\"", "!invalid_json"},
    {"JSON", "", "{\"wkb\":\"AQ==\"}", "{\"wkb\":\"AQ==\"}"},
    {"ARRAY<INT>", "", "[1,null]", "[1,null]"},
    {"JSON", "", "\" null\"", "\\N"},

    {"ARRAY<DATE>", ITEMS(NAMED("time.Date")), "[ -1, null ]", "[\"1969-12-31\",null]"},
    {"ARRAY<DATE>", "", "[20089]", "[\"2025-01-01\"]"},
    {"ARRAY<DATE>", "", "[20000]", "!ambiguous"},
    {"ARRAY<DATE>", "days", "[1,2147483647]", "!out_of_range"},
    {"ARRAY<DATE>", "days", "[]", "[]"},
    {"ARRAY<ARRAY<DATE>>", ITEMS(ITEMS(NAMED("time.Date"))), "[[1],[]]", "[[\"1970-01-02\"],[]]"},
    {"ARRAY<DATETIME>", ITEMS(NAMED("time.IsoTimestamp")), "[\"2024-01-01T10:00:00Z\"]",
     "[\"2024-01-01 10:00:00\"]"},
    {"ARRAY<DATETIME>", ITEMS(NAMED("time.ZonedTimestamp")), "[\"2024-01-01T10:00:00Z\"]",
     "[\"2024-01-01 18:00:00\"]"},
    {"ARRAY<DATETIME>", "nanos", "[1]", "!too_precise"},
    {"ARRAY<STRING>", ITEMS(NAMED("time.MicroTime")), "[3600000001]", "[\"01:00:00.000001\"]"},
    {"ARRAY<DECIMAL(9,2)>", "decimal:2", "[\"BOI=\",\"/w==\"]", "[12.5,-0.01]"},
    {"ARRAY<DECIMAL(9,2)>", "", "[{\"scale\":1,\"value\":\"Dw==\"}]", "[1.5]"},
    {"ARRAY<DECIMAL(9,2)>", "", "[\"BOI=\"]", "!bad_value"},
    {"ARRAY<LARGEINT>", "uint64", "[-1]", "[18446744073709551615]"},
    {"JSON", ITEMS(NAMED("time.Date")), "[1]", "[\"1970-01-02\"]"},
    {"STRING", "decimal:2", "[\"/w==\"]", "[-0.01]"},
    {"ARRAY<INT>", "",
     "[95,95,100,101,98,101,122,105,117,109,95,117,110,97,118,97,105,108,97,98,108,101,95,118,97,"
     "108,117,101]",
     "!unavailable_value"},

    {"INT", "", "\"__debezium_unavailable_value\"", "!unavailable_value"},
    {"STRING", "", "\"X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ==\"", "!unavailable_value"},
    {"VARBINARY", "", "\"X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ\"", "!unavailable_value"},
    {"VARBINARY", "hex", "\"5F5F646562657A69756D5F756E617661696C61626C655F76616C7565\"",
     "!unavailable_value"},
    {"ARRAY<STRING>", "", "[\"__debezium_unavailable_value\"]", "!unavailable_value"},
};

/* The same with rounding=true, and then the refusal without it. */
static const char *const rounded_cases[][5] = {
    {"DATE", "millis", "-1", "1969-12-31", "!too_precise"},
    {"DATETIME", "nanos", "9223372036854775806", "2262-04-11 23:47:16.854775", "!too_precise"},
    {"DATETIME", "", "\"2024-01-02 03:04:05.9999999\"", "2024-01-02 03:04:05.999999",
     "!too_precise"},
    {"DATE", "local", "\"2024-01-02T16:00:00Z\"", "2024-01-02", "!too_precise"},
    {"STRING", "time_nanos", "36000000001999", "10:00:00.000001", "!too_precise"},
    {"STRING", "time_nanos", "-999", "00:00:00", "!too_precise"},
    {"INT", "decimal:1", "\"Dw\"", "2", "!not_an_integer"},
    {"DECIMAL(9,2)", "decimal:2147483647", "\"BOI=\"", "0", "!too_precise"},
    {"DECIMAL(9,4)", "",
     "{\"value\":\"887h5vIoV2NN5ad8y/gITiEqS+nuV44z00+P4PX1VVVVVVVVVVVVVVVW\",\"scale\":100}",
     "-0.6667", "!too_precise"},
    {"DECIMAL(5,2)", "", "999.995", "!out_of_range", "!too_precise"},
    {"DECIMAL(5,2)", "", "-0.004", "0", "!too_precise"},
    {"INT", "", "-2.5", "-3", "!not_an_integer"},
    {"TINYINT", "", "127.5", "!out_of_range", "!not_an_integer"},
    {"BOOLEAN", "", "-7", "1", "!out_of_range"},
    {"BOOLEAN", "bits", "\"AAE=\"", "1", "!out_of_range"},
    {"STRING", "local", "\"03:04:05.0000001Z\"", "03:04:05", "!too_precise"},
};

static srl_cdc_change change;

static srload_status open_with(const char *type, const char *hint, const char *more)
{
    char options[256];
    snprintf(options, sizeof options,
             "schema=v %s, k INT;primary_key=k;format=csv;timezone=+08:00;cdc_hint.v=%s%s", type,
             hint, more);
    open_table(options);
    return srl_cdc_change_init(&change, &table.layout, config_with(""), ERR);
}

static srload_status open_change(const char *type, const char *hint)
{
    return open_with(type, hint, "");
}

static srload_status encode_change(const char *event)
{
    char *copy = exact_copy(srl_span_of(event));
    srload_status status =
        srl_cdc_change_read(&change, srl_span_of(""), (srl_span){copy, strlen(event)}, ERR);
    status = status == SRLOAD_OK ? encode(change.values) : status;
    free(copy);
    return status;
}

static void close_change(void)
{
    srl_cdc_change_free(&change);
    change = (srl_cdc_change){0};
    close_table();
}

static void assert_case(const char *const *given, const char *options, const char *expected)
{
    const char *told = given[1];
    bool has_schema = told[0] == '"';
    char event[512], row[256];
    snprintf(event, sizeof event,
             "{\"schema\":{\"fields\":[{\"field\":\"V\"%s%s}]},\"payload\":{\"v\":%s,\"k\":0}}",
             has_schema ? "," : "", has_schema ? told : "", given[2]);
    snprintf(row, sizeof row, "%s%s", expected, expected[0] == '!' ? "" : "\0010");
    assert_ok(open_with(given[0], has_schema ? "" : told, options));

    assert_encoding(encode_change(event), row);
}

START_TEST(a_value_is_sent_or_refused_as_listed)
{
    assert_case(cases[_i], "", cases[_i][3]);
}
END_TEST

/* Each has a column's type, its options, its type in MySQL, a value, and the result. */
static const char *const canal_cases[][5] = {
    {"STRING", "", "enum('it''s','a,b)','c ')", "\"1\"", "it's"},
    {"STRING", "", "enum('it''s','a,b)','c ')", "\"3\"", "c"},
    {"STRING", "", "ENUM('\\u00e9')", "\"1\"", "é"},
    {"STRING", "", "enum('a')", "\"0\"", ""},
    {"STRING", "", "enum('a')", "\"18446744073709551615\"", "!bad_value"},
    {"STRING", "", "enum('a\\\\b')", "\"1\"", "!bad_value"},
    {"STRING", "", "enum", "\"1\"", "!bad_value"},
    {"STRING", ";cdc_hint.v=plain", "enum", "\"1\"", "1"},
    {"INT", "", "enum('10','20')", "\"2\"", "20"},
    {"STRING", "", "set('a','b','c')", "\"6\"", "b,c"},
    {"STRING", "", "set('a','b','c')", "\"8\"", "!bad_value"},
    {"INT", "", "tinyint(3) unsigned", "\"-1\"", "!bad_value"},
    {"VARBINARY", "", "bit(8)", "\"5\"", "!wrong_type"},
    {"VARBINARY", "", "binary(3)", "\"\\u00ff\"", "ff0000"},
    {"VARBINARY", "", "longblob", "\"\\u0100\"", "!bad_value"},
    {"VARBINARY", "", "varchar(9)", "\"\\u00e9\"", "c3a9"},
    {"STRING", "", "blob", "\"\\u00c3\\u00a9\"", "é"},
    {"STRING", "", "blob", "\"\\u00e9\"", "!invalid_utf8"},
    {"INT", "", "int", "\"1234\"", "1234"},
    {"STRING", "", "date", "\"0000-00-00\"", "0000-00-00"},
    {"DATETIME", ";cdc_hint.v=local", "timestamp", "\"2024-01-01 20:00:00\"",
     "2024-01-01 20:00:00"},
    {"DATETIME", ";cdc_timezone=UTC", "timestamp", "\"2024-01-01 20:00:00\"",
     "2024-01-02 04:00:00"},
    {"DATETIME", ";cdc_timezone=Europe/Berlin", "timestamp", "\"2024-10-27 03:00:00\"",
     "2024-10-27 10:00:00"},
    {"DATETIME", ";cdc_timezone=Europe/Berlin", "timestamp", "\"2024-10-27 02:30:00\"",
     "!ambiguous"},
    {"DATETIME", ";cdc_timezone=Europe/Berlin", "timestamp", "\"2024-03-31 02:30:00\"",
     "!ambiguous"},
    {"DATETIME", ";cdc_timezone=Europe/Berlin;timezone=Europe/Berlin", "timestamp",
     "\"2024-10-27 02:30:00\"", "2024-10-27 02:30:00"},
};

/* The same, with the message's type in the third place. */
static const char *const maxwell_cases[][5] = {
    {"DATETIME", ";timezone=UTC", "insert", "\"2024-01-01 20:00:00\"", "2024-01-01 20:00:00"},
    {"DATETIME", ";timezone=UTC", "bootstrap-insert", "\"2024-01-01 20:00:00\"", "!ambiguous"},
    {"DATETIME", ";cdc_timezone=+08:00", "bootstrap-insert", "\"2024-01-01 20:00:00\"",
     "2024-01-01 20:00:00"},
    {"DATETIME", "", "insert", "1730479999000", "!bad_value"},
    {"DATETIME", "", "insert", "\"0000-00-00 00:00:00.000\"", "!out_of_range"},
    {"VARBINARY", "", "insert", "\"abcd\"", "69b71d"},
    {"STRING", ";cdc_hint.v=set", "insert", "[\"\\u00e9\",\"b\"]", "é,b"},
    {"STRING", ";cdc_hint.v=set", "insert", "[1]", "!bad_value"},
    {"STRING", ";cdc_hint.v=json", "insert", "[\"a\"]", "[\"a\"]"},
    {"STRING", "", "insert", "[1]", "[1]"},
    {"ARRAY<STRING>", "", "insert", "[\"a\"]", "[\"a\"]"},
    {"JSON", "", "insert", "\"{}\"", "!ambiguous"},
    {"JSON", ";cdc_hint.v=plain", "insert", "\"{}\"", "{}"},
    {"JSON", ";cdc_hint.v=json", "insert", "\"{}\"", "\"{}\""},
};

static void assert_message_case(const char *const *given, const char *message)
{
    char row[256];
    snprintf(row, sizeof row, "%s%s", given[4], given[4][0] == '!' ? "" : "\0010");
    assert_ok(open_with(given[0], "", given[1]));
    assert_encoding(encode_change(message), row);
}

START_TEST(a_value_from_canal_is_exact_or_refused)
{
    char message[512];
    snprintf(message, sizeof message,
             "{\"isDdl\":false,\"type\":\"INSERT\",\"mysqlType\":{\"v\":\"%s\"},"
             "\"data\":[{\"v\":%s,\"k\":\"0\"}]}",
             canal_cases[_i][2], canal_cases[_i][3]);
    assert_message_case(canal_cases[_i], message);
}
END_TEST

START_TEST(a_value_from_maxwell_is_exact_or_refused)
{
    char message[512];
    snprintf(message, sizeof message,
             "{\"database\":\"d\",\"table\":\"t\",\"type\":\"%s\",\"data\":{\"v\":%s,\"k\":0}}",
             maxwell_cases[_i][2], maxwell_cases[_i][3]);
    assert_message_case(maxwell_cases[_i], message);
}
END_TEST

START_TEST(a_value_is_rounded_or_cut_only_on_request)
{
    assert_case(rounded_cases[_i], "", rounded_cases[_i][4]);
    close_change();
    assert_case(rounded_cases[_i], ";rounding=true", rounded_cases[_i][3]);
}
END_TEST

START_TEST(the_message_names_the_hint_that_may_be_missing)
{
    assert_ok(open_change("DATETIME, n DECIMAL(9,2)", ""));

    assert_encoding(encode_change("{\"k\":0,\"v\":1730479999000000}"), "!out_of_range");
    assert_message_has(
        "if it counts millis; set the column's cdc_hint.NAME to days, millis, micros");
    assert_encoding(encode_change("{\"k\":0,\"n\":\"EtaH\"}"), "!bad_value");
    assert_message_has("decimal:SCALE");
    ck_assert_str_eq(srload_error_column(last_error), "n");
}
END_TEST

/* A type; a value that either encoding may have; one that confirms the usual; one that does not. */
static const char *const histories[][4] = {
    {"DATETIME", "1209600000000", "1730479999000", "1730479999000000"},
    {"DATE", "20000", "20035", "1730479999000"},
};

static srload_status encode_value(const char *json)
{
    char event[128];
    snprintf(event, sizeof event, "{\"k\":0,\"v\":%s}", json);
    return encode_change(event);
}

START_TEST(earlier_values_decide_a_count_that_fits_two_units)
{
    assert_ok(open_change(histories[_i][0], ""));

    assert_encoding(encode_value(histories[_i][1]), "!ambiguous");
    assert_message_has("cdc_hint.NAME to days, millis, micros or nanos");
    assert_ok(encode_value(histories[_i][2]));
    assert_ok(encode_value(histories[_i][1]));
    assert_encoding(encode_value(histories[_i][3]), "!out_of_range");
    assert_ok(encode_value(histories[_i][2]));
    assert_encoding(encode_value(histories[_i][1]), "!ambiguous");
}
END_TEST

START_TEST(earlier_values_decide_a_text_that_fits_two_encodings)
{
    assert_ok(open_change("VARBINARY, n DECIMAL(9,2), d DATE, t DATETIME", ""));

    assert_encoding(encode_value("\"00ff\""), "!ambiguous");
    assert_ok(encode_value("\"AQ==\""));
    assert_ok(encode_value("\"00ff\""));

    assert_ok(encode_change("{\"k\":0,\"n\":\"1234\"}"));
    assert_encoding(encode_change("{\"k\":0,\"n\":\"EtaH\"}"), "!bad_value");
    assert_encoding(encode_change("{\"k\":0,\"n\":\"1234\"}"), "!ambiguous");

    assert_encoding(encode_change("{\"k\":0,\"t\":\"2024-01-02T03:04:05Z\",\"d\":\"2024-01-02Z\"}"),
                    "!ambiguous");
    assert_message_has("zoned or local");
}
END_TEST

START_TEST(sizes_past_their_limits_are_refused)
{
    assert_ok(open_change("STRING", "decimal:76"));

    assert_ok(encode_change(repeated("{\"k\":0,\"v\":\"", "gAAA", 170, "AAA=\"}")));
    ck_assert_uint_eq(encoded().size, strlen("-.\0010") + 1233);
    assert_encoding(encode_change(repeated("{\"k\":0,\"v\":\"", "gAAA", 171, "\"}")),
                    "!out_of_range");
    assert_encoding(encode_change(repeated("{\"k\":0", ",\"x\":0", 20000, "}")), "!bad_event");
}
END_TEST

static void add_tests(TCase *tests)
{
    add_for_each(tests, a_value_is_sent_or_refused_as_listed, cases);
    add_for_each(tests, a_value_from_canal_is_exact_or_refused, canal_cases);
    add_for_each(tests, a_value_from_maxwell_is_exact_or_refused, maxwell_cases);
    add_for_each(tests, a_value_is_rounded_or_cut_only_on_request, rounded_cases);
    tcase_add_test(tests, the_message_names_the_hint_that_may_be_missing);
    add_for_each(tests, earlier_values_decide_a_count_that_fits_two_units, histories);
    tcase_add_test(tests, earlier_values_decide_a_text_that_fits_two_encodings);
    tcase_add_test(tests, sizes_past_their_limits_are_refused);
}

Suite *test_suite(void)
{
    return suite_of("cdc values", add_tests, close_change);
}
