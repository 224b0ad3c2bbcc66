#include "schema/sql.h"
#include "unit/unit.h"

static srl_buf out;

static void free_out(void)
{
    srl_buf_free(&out);
}

static const char *const expressions[][2] = {
    {"to_bitmap(t)", "to_bitmap(t)"},
    {"\r\n if(a, -- why\r\n\t[1, 2],/* or */b) -- end", "if(a, [1, 2], b)"},
    {"concat(')', \"--,;\", 'it''s\\'', `(`)", "concat(')', \"--,;\", 'it''s\\'', `(`)"},
    {"a >= 1.5e-3", "a >= 1.5e-3"},
    {"- /**/ -a", "- -a"},
};

START_TEST(an_expression_goes_on_one_line_without_comments)
{
    ck_assert(srl_sql_put_expression(&out, expressions[_i][0]));
    assert_span(srl_buf_span(&out), expressions[_i][1]);
}
END_TEST

START_TEST(text_that_would_spill_into_the_header_is_refused)
{
    static const char *const texts[] = {
        "",         "-- nothing", "a, b=1",    "f(a", "a)",           "a) or (b", "'open",
        "'open\\'", "`open",      "a /* open", "a;",  "'two\nlines'", "a\x01",    "'\xFF'"};
    for (int i = 0; i < COUNT(texts); i++) {
        ck_assert_msg(!srl_sql_put_expression(&out, texts[i]), "%s was taken", texts[i]);
    }
}
END_TEST

START_TEST(only_a_use_as_a_column_refers_to_a_name)
{
    ck_assert(srl_sql_refers_to("1+Day*2", "day"));
    ck_assert(srl_sql_refers_to("day(day)", "day"));
    ck_assert(srl_sql_refers_to("f(`a day`)", "a day"));
    ck_assert(!srl_sql_refers_to("day (t)", "day"));
    ck_assert(!srl_sql_refers_to("days + to_day + 'day' /* day */", "day"));
}
END_TEST

START_TEST(only_a_whole_expression_is_a_call)
{
    ck_assert(srl_sql_is_call(" TO_BITMAP ( `T` ) ", "to_bitmap", "t"));
    ck_assert(srl_sql_is_call("hll_empty()", "hll_empty", ""));
    ck_assert(!srl_sql_is_call("hll_empty(1)", "hll_empty", ""));
    ck_assert(!srl_sql_is_call("to_bitmap(t + 1)", "to_bitmap", "t"));
    ck_assert(!srl_sql_is_call("to_bitmap(t) + 1", "to_bitmap", "t"));
}
END_TEST

START_TEST(a_string_literal_escapes_what_would_end_it)
{
    srl_sql_put_string(&out, "it's\\");
    assert_span(srl_buf_span(&out), "'it\\'s\\\\'");
}
END_TEST

static void add_tests(TCase *tests)
{
    add_for_each(tests, an_expression_goes_on_one_line_without_comments, expressions);
    tcase_add_test(tests, text_that_would_spill_into_the_header_is_refused);
    tcase_add_test(tests, only_a_use_as_a_column_refers_to_a_name);
    tcase_add_test(tests, only_a_whole_expression_is_a_call);
    tcase_add_test(tests, a_string_literal_escapes_what_would_end_it);
}

Suite *test_suite(void)
{
    return suite_of("SQL", add_tests, free_out);
}
