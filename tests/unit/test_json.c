#include <jansson.h>

#include "base/text/json.h"
#include "unit/unit.h"

static srl_json_token token;

static srload_status parse(srl_span text)
{
    char *copy = exact_copy(text);
    srload_status status = srl_json_parse((srl_span){copy, text.size}, &token, ERR);
    free(copy);
    return status;
}

START_TEST(each_kind_of_value_is_given_without_the_space_around_it)
{
    static const struct {
        const char *text;
        srl_json_kind kind;
    } cases[] = {
        {"null", SRL_JSON_NULL},
        {"true", SRL_JSON_BOOL},
        {"false", SRL_JSON_BOOL},
        {"-0", SRL_JSON_NUMBER},
        {"123456789012345678901234567890.50E+400", SRL_JSON_NUMBER},
        {"\"\"", SRL_JSON_STRING},
        {"\"é\x7F\\\\\"", SRL_JSON_STRING},
        {"[ ]", SRL_JSON_ARRAY},
        {"[[] , {},1]", SRL_JSON_ARRAY},
        {"{ \"\" : { } }", SRL_JSON_OBJECT},
    };
    for (int i = 0; i < COUNT(cases); i++) {
        assert_ok(
            srl_json_parse(srl_span_of(repeated(" \t", cases[i].text, 1, "\r\n")), &token, ERR));
        ck_assert_int_eq(token.kind, cases[i].kind);
        assert_span(token.text, cases[i].text);
    }
}
END_TEST

static const struct {
    srl_span text;
    const char *message;
} malformed[] = {
    {SPAN(""), "byte 0: expected a value"},
    {SPAN("nul"), "byte 0"},
    {SPAN("True"), "byte 0"},
    {SPAN("NaN"), "byte 0"},
    {SPAN("'a'"), "byte 0"},
    {SPAN("+1"), "byte 0"},
    {SPAN(".5"), "byte 0"},
    {SPAN("\f1"), "byte 0"},
    {SPAN("-"), "byte 1: expected a digit"},
    {SPAN("1."), "byte 2"},
    {SPAN("1e+"), "byte 3"},
    {SPAN("01"), "byte 1: more text"},
    {SPAN("1\0"), "byte 1"},
    {SPAN("{} {}"), "byte 3"},
    {SPAN("1 // one"), "byte 2"},
    {SPAN("["), "byte 1"},
    {SPAN("[1"), "byte 2: expected ',' or ']'"},
    {SPAN("[1,]"), "byte 3"},
    {SPAN("[,1]"), "byte 1"},
    {SPAN("[[] 1]"), "byte 4"},
    {SPAN("[1}"), "byte 2"},
    {SPAN("{a:1}"), "byte 1: expected a name"},
    {SPAN("{\"a\" 1}"), "byte 5: expected ':'"},
    {SPAN("{\"a\":}"), "byte 5"},
    {SPAN("{\"a\":1,}"), "byte 7"},
    {SPAN("{\"a\":1]"), "byte 6: expected ',' or '}'"},
    {SPAN("\"a"), "no closing quote"},
    {SPAN("\"a\\"), "byte 2"},
    {SPAN("\"\n\""), "byte 1: a control character"},
    {SPAN("\"\0\""), "byte 1"},
    {SPAN("\"\\x41\""), "byte 1: a bad escape"},
    {SPAN("\"\\u12\""), "byte 1"},
    {SPAN("\"\\ud83d\""), "lone surrogate"},
    {SPAN("\"\\ude00\\ud83d\""), "lone surrogate"},
    {SPAN("\"\\ud83d\\u0041\""), "lone surrogate"},
    {SPAN("\"a\xC3\""), "byte 2: the text is not UTF-8"},
};

START_TEST(malformed_text_is_refused_with_its_place)
{
    assert_error(parse(malformed[_i].text), SRLOAD_ERR_ROW, "invalid_json");
    assert_message_has(malformed[_i].message);
}
END_TEST

static srload_status parse_nested(size_t depth)
{
    return parse(srl_span_of(repeated(repeated("", "[", depth, ""), "]", depth, "")));
}

START_TEST(nesting_has_a_limit_and_width_has_none)
{
    assert_ok(parse_nested(SRL_JSON_DEPTH_MAX - 1));
    assert_error(parse_nested(SRL_JSON_DEPTH_MAX + 2), SRLOAD_ERR_ROW, "too_deep");
    assert_error(parse_nested(1000000), SRLOAD_ERR_ROW, "too_deep");
    assert_ok(parse(srl_span_of(repeated("[", "[{}],", 1000, "1]"))));
}
END_TEST

START_TEST(damaged_text_is_judged_as_jansson_judges_it)
{
    static const char whole[] = "{\"a\":[1,-2.5e1,true,null,{}], \"b\\n\":\"x\\u00e9\\ud83d\\ude00 "
                                "é and more text\",\"c\":[[0]]}";
    static const char bytes[] = "{}[]:,\"\\ \n0-+.eud8\x80\xC3";
    for (int i = 0; i < 20000; i++) {
        char text[sizeof whole];
        memcpy(text, whole, sizeof text);
        for (int j = 0; j <= i % 2; j++) {
            text[random_below(sizeof whole - 1)] = bytes[random_below(sizeof bytes - 1)];
        }
        json_error_t error;
        json_t *value = json_loads(text, JSON_DECODE_ANY | JSON_ALLOW_NUL, &error);
        bool is_valid = value != NULL;
        json_decref(value);
        if (is_valid || json_error_code(&error) != json_error_numeric_overflow) {
            require((parse(srl_span_of(text)) == SRLOAD_OK) == is_valid, "they differ on %s", text);
        }
    }
}
END_TEST

START_TEST(escapes_give_their_characters)
{
    static const char expected[] = "\"\\/\b\f\n\r\t\0é€😀";
    srl_buf scratch = {0};
    assert_ok(srl_json_parse(
        srl_span_of("\"\\\"\\\\\\/\\b\\f\\n\\r\\t\\u0000\\u00E9\\u20ac\\ud83d\\ude00\""), &token,
        ERR));

    srl_span text = srl_json_string(&token, &scratch);

    ck_assert_uint_eq(text.size, sizeof expected - 1);
    ck_assert_mem_eq(text.data, expected, text.size);
    srl_buf_free(&scratch);
}
END_TEST

static void check_written(srl_span text, const char *expected)
{
    char *copy = exact_copy(text);
    srl_buf out = {0};
    srl_json_put_string(&out, (srl_span){copy, text.size});
    require(strcmp(srl_buf_text(&out), expected) == 0, "wrote %s, not %s", out.data, expected);
    srl_buf_free(&out);
    free(copy);
}

/* The neighbours of the bytes that need an escape are there to catch a test of many at once. */
static const struct {
    srl_span character;
    const char *written;
} characters[] = {
    {SPAN("\""), "\\\""},
    {SPAN("\\"), "\\\\"},
    {SPAN("\n"), "\\n"},
    {SPAN("\t"), "\\t"},
    {SPAN("\0"), "\\u0000"},
    {SPAN("\x1F"), "\\u001f"},
    {SPAN(" !#[]/\x7F"), " !#[]/\x7F"},
    {SPAN("¢ܜ😀"), "¢ܜ😀"},
    {SPAN(""), ""},
};

START_TEST(a_character_is_written_alike_at_any_place_in_any_length)
{
    static const char filler[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMN";
    for (int before = 0; before < COUNT(filler); before++) {
        for (int after = 0; after < COUNT(filler); after++) {
            char text[128];
            char expected[128];
            char *end = mempcpy(text, filler, (size_t)before);
            end = mempcpy(end, characters[_i].character.data, characters[_i].character.size);
            end = mempcpy(end, filler, (size_t)after);
            snprintf(expected, sizeof expected, "\"%.*s%s%.*s\"", before, filler,
                     characters[_i].written, after, filler);
            check_written((srl_span){text, (size_t)(end - text)}, expected);
        }
    }
}
END_TEST

START_TEST(jansson_reads_back_any_ascii_that_is_written)
{
    srl_buf out = {0};
    for (size_t i = 0; i < 2000; i++) {
        char text[100];
        size_t size = i % sizeof text;
        for (size_t j = 0; j < size; j++) {
            text[j] = (char)random_below(i % 3 == 0 ? 0x20 : 0x80);
        }
        srl_json_put_string(&out, (srl_span){text, size});
        json_t *string = json_loadb(out.data, out.size, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
        require(string != NULL && json_string_length(string) == size &&
                    memcmp(json_string_value(string), text, size) == 0,
                "%s", srl_buf_text(&out));
        json_decref(string);
        srl_buf_free(&out);
    }
}
END_TEST

START_TEST(a_value_is_measured_up_to_its_end_or_its_fault)
{
    static const struct {
        const char *text;
        srload_status status;
        size_t end;
    } cases[] = {
        {" {\"a\":\"}\"} {", SRLOAD_OK, 10},
        {"[NaN,Infinity,-Infinity],", SRLOAD_OK, 24},
        {"12", SRLOAD_OK, 2},
        {"[-NaN]", SRLOAD_ERR_ROW, 2},
        {"{\"a\":1,\n{\"a\":2}\n", SRLOAD_ERR_ROW, 8},
        {"[1,\ntr", SRLOAD_ERR_ROW, 4},
        {"", SRLOAD_ERR_ROW, 0},
    };
    size_t end;
    for (size_t i = 0; i < SRL_COUNT(cases); i++) {
        ck_assert_int_eq(srload_json_measure(cases[i].text, strlen(cases[i].text), &end, NULL),
                         cases[i].status);
        ck_assert_uint_eq(end, cases[i].end);
    }
    ck_assert_int_eq(srload_json_measure(NULL, 0, &end, NULL), SRLOAD_ERR_USAGE);
    ck_assert_int_eq(srload_json_measure("1", 1, NULL, NULL), SRLOAD_ERR_USAGE);
}
END_TEST

START_TEST(only_one_whole_string_is_unquoted)
{
    char out[32];
    const char *string = "\"1\\/2\\u5e74\"";
    ck_assert_uint_eq(srload_json_unquote(string, strlen(string), out), strlen("1/2年"));
    ck_assert_mem_eq(out, "1/2年", strlen("1/2年"));
    static const char *const others[] = {"", "1", "\"", "\"a", "\"a\" ", "\"\\ud800\"", "\"\xff\""};
    for (size_t i = 0; i < SRL_COUNT(others); i++) {
        ck_assert_uint_eq(srload_json_unquote(others[i], strlen(others[i]), out), SIZE_MAX);
    }
    ck_assert_uint_eq(srload_json_unquote(NULL, 2, out), SIZE_MAX);
    ck_assert_uint_eq(srload_json_unquote(string, strlen(string), NULL), SIZE_MAX);
}
END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_test(tests, each_kind_of_value_is_given_without_the_space_around_it);
    add_for_each(tests, malformed_text_is_refused_with_its_place, malformed);
    tcase_add_test(tests, nesting_has_a_limit_and_width_has_none);
    tcase_add_test(tests, damaged_text_is_judged_as_jansson_judges_it);
    tcase_add_test(tests, escapes_give_their_characters);
    tcase_add_test(tests, a_value_is_measured_up_to_its_end_or_its_fault);
    tcase_add_test(tests, only_one_whole_string_is_unquoted);
    add_for_each(tests, a_character_is_written_alike_at_any_place_in_any_length, characters);
    tcase_add_test(tests, jansson_reads_back_any_ascii_that_is_written);
}

Suite *test_suite(void)
{
    return suite_of("JSON", add_tests, NULL);
}
