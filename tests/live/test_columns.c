#include "live/live.h"

START_TEST(names_may_be_keywords_or_hold_punctuation)
{
    srload_sink *sink = open_live("order", NULL);

    assert_ok(append_row(sink, RUN, srload_int(1), srload_int(2), srload_int(3), srload_int(4),
                         srload_int(5), srload_int(6), srload_int(7)));
    assert_ok(append_fields(sink, "'k':2,'select':3,'unit price':4,'a,b':5,'a.b':6,"
                                  "'it\\u0027s \\'x\\'':7,'mixedcase':8"));
    finish(sink);

    assert_stored("order", "k, `select`, `unit price`, `a,b`, `a.b`, `it's \"x\"`, MixedCase",
                  "1,2,3,4,5,6,7; 2,3,4,5,6,7,8");
}
END_TEST

START_TEST(backticks_are_optional_in_the_columns_option)
{
    srload_sink *sink = open_live("order", "columns=`run_id`, k , `a,b`,unit price,select");

    assert_ok(append_row(sink, RUN, srload_int(1), srload_int(2), srload_int(3), srload_int(4)));
    finish(sink);

    assert_stored("order", "`a,b`, `unit price`, `select`, `a.b`", "2,3,4,NULL");
}
END_TEST

START_TEST(a_table_name_may_need_escaping_in_a_url)
{
    static const char *const names[] = {"order lines+50%", "größe", "a$b/c?d#e&f=g"};
    for (int i = 0; i < COUNT(names); i++) {
        srload_sink *sink = open_live(names[i], NULL);

        assert_ok(append_row(sink, RUN, srload_int(1)));
        finish(sink);

        assert_stored(names[i], "k", "1");
    }
}
END_TEST

START_TEST(names_may_be_outside_ascii)
{
    srload_sink *sink = open_live("订单", NULL);

    assert_ok(append_row(sink, RUN, srload_int(1), srload_int(5), srload_cstr("groß")));
    assert_ok(append_fields(sink, "'k':2,'\\u6570\\u91cf':6,'größe':'klein'"));
    assert_refused(append_fields(sink, "'k':3,'数量':'many'"), "invalid_number", "数量");
    finish(sink);

    assert_stored("订单", "`数量`, `größe`", "5,groß; 6,klein");
}
END_TEST

START_TEST(columns_may_come_in_any_order_and_case)
{
    srload_sink *sink = open_live("plain", "columns=B,K,a,Run_Id");

    assert_ok(append_row(sink, srload_cstr("b1"), srload_int(1), srload_cstr("a1"), RUN));
    assert_ok(append_fields(sink, "'A':'a2','b':'b2','k':2"));
    assert_error(append_row(sink, RUN), SRLOAD_ERR_ROW, "column_count");
    finish(sink);

    assert_stored("plain", "k, a, b", "1,a1,b1; 2,a2,b2");
}
END_TEST

START_TEST(a_field_with_no_column_is_refused)
{
    srload_sink *sink = open_live("plain", "columns=run_id,k,a");

    assert_refused(append_fields(sink, "'k':1,'aa':'x'"), "unknown_field", "aa");
    assert_refused(append_fields(sink, "'k':2,'b':'x'"), "unknown_field", "b");
    assert_refused(append_fields(sink, "'k':3,'a':'x','A':'y'"), "duplicate_field", "a");
    assert_ok(append_fields(sink, "'k':4,'a':'x'"));
    ck_assert_uint_eq(counter(sink, "rows_refused"), 3);
    finish(sink);

    assert_stored("plain", "k, a", "4,x");
}
END_TEST

START_TEST(unknown_fields_can_be_ignored_but_not_op)
{
    srload_sink *sink = open_live("plain", "ignore_unknown_fields=true");

    assert_ok(append_fields(sink, "'k':1,'extra':{'a':['no']},'a':'x'"));
    assert_refused(append_fields(sink, "'k':2,'__op':1"), "unknown_field", "__op");
    finish(sink);

    assert_stored("plain", "k, a", "1,x");
}
END_TEST

START_TEST(the_server_drops_a_misspelt_field_of_a_raw_row)
{
    srload_sink *sink = open_live("plain", NULL);

    assert_ok(append_raw_fields(sink, "'k':1,'A':'x','bb':'y'", ""));
    finish(sink);

    assert_stored("plain", "k, a, b", "1,NULL,NULL");
}
END_TEST

START_TEST(a_not_null_column_needs_a_value)
{
    srload_sink *sink = open_live("plain", "columns=run_id,k");

    assert_refused(append_row(sink, RUN, srload_null()), "not_null", "k");
    assert_refused(append_row(sink, RUN, srload_absent()), "not_null", "k");
    finish(sink);

    assert_open_refused("plain", OPTIONS("columns=run_id,a"), "bad_option", "k");
}
END_TEST

#define CONSTANTS "word, blank, amount, CAST(price AS VARCHAR), flag, CAST(due AS VARCHAR), note"
#define DEFAULTS "it's,,-7,1.50,1,2020-02-29,NULL"

START_TEST(an_absent_value_gets_its_constant_default_and_null_stays_null)
{
    srload_sink *sink = open_live("with_defaults", NULL);
    srload_value none = srload_absent();

    assert_ok(append_row(sink, RUN, srload_int(1), none, none, none, none, none, none, none, none,
                         none, none));
    assert_ok(append_fields(sink, "'k':2"));
    assert_ok(append_fields(sink, "'k':3,'word':null,'blank':'x','amount':0,'price':null,"
                                  "'flag':false,'due':null,'note':'y'"));
    assert_refused(append_fields(sink, "'k':4,'amount':null"), "not_null", "amount");
    finish(sink);

    assert_stored("with_defaults", CONSTANTS, DEFAULTS "; " DEFAULTS "; NULL,x,0,NULL,0,NULL,y");
}
END_TEST

START_TEST(a_column_that_is_left_out_gets_its_default)
{
    srload_sink *sink = open_live("with_defaults", "columns=run_id,k");

    assert_ok(append_fields(sink, "'k':1"));
    finish(sink);

    assert_stored("with_defaults", CONSTANTS ", seen IS NULL, length(token)", DEFAULTS ",0,36");
}
END_TEST

START_TEST(absent_and_given_values_share_a_load)
{
    srload_sink *sink = open_live("with_defaults", "columns=run_id,k,seen,token,serial_no");

    assert_ok(append_fields(sink, "'k':1"));
    assert_ok(append_fields(sink, "'k':2,'seen':'0001-02-03 04:05:06','token':'mine',"
                                  "'serial_no':170141183460469231731687303715884105727"));
    assert_ok(append_fields(sink, "'k':3,'seen':null,'token':null,'serial_no':null"));
    assert_ok(append_fields(sink, "'k':4"));
    assert_ok(flush(sink));

    ck_assert_uint_eq(counter(sink, "loads"), 1);
    assert_stored("with_defaults", "year(seen) > 2000, length(token), serial_no IS NULL",
                  "1,36,0; 0,4,0; NULL,NULL,1; 1,36,0");
    assert_has(
        stored_rows("with_defaults", "CAST(seen AS VARCHAR), token, CAST(serial_no AS VARCHAR)"),
        "; 0001-02-03 04:05:06,mine,170141183460469231731687303715884105727;");
    finish(sink);
}
END_TEST

START_TEST(each_absent_uuid_is_new)
{
    srload_sink *sink = open_live("with_defaults", NULL);

    for (int k = 0; k < 10; k++) {
        assert_ok(append_fields(sink, text_of("'k':%d", k)));
    }
    finish(sink);

    const json_t *rows = query("SELECT count(DISTINCT token), count(DISTINCT serial_no) "
                               "FROM with_defaults WHERE run_id = %lld",
                               run_id);
    ck_assert_str_eq(plain_text(json_array_get(json_array_get(rows, 0), 0)), "10");
    ck_assert_str_eq(plain_text(json_array_get(json_array_get(rows, 0), 1)), "10");
}
END_TEST

static void assert_absent_timestamp_is(const char *now, const char *const *options)
{
    const char *before = value_of(text_of("CAST(%s AS VARCHAR)", now));
    srload_sink *sink = must_open_live("with_defaults", options);

    assert_ok(append_fields(sink, "'k':1"));
    finish(sink);

    const char *after = value_of(text_of("CAST(%s AS VARCHAR)", now));
    const char *seen = stored_rows("with_defaults", "CAST(seen AS VARCHAR)");
    ck_assert_msg(strcmp(before, seen) <= 0 && strcmp(seen, after) <= 0,
                  "%s is not between %s and %s", seen, before, after);
}

START_TEST(an_absent_timestamp_is_the_time_that_insert_would_give)
{
    assert_absent_timestamp_is("now()", OPTIONS(NULL));
}
END_TEST

#define NOW_IN_MARQUESAS "convert_tz(utc_timestamp(), '+00:00', '-09:30')"

START_TEST(an_absent_timestamp_follows_the_option_timezone)
{
    assert_absent_timestamp_is(NOW_IN_MARQUESAS, OPTIONS("timezone=-09:30"));
}
END_TEST

START_TEST(now_in_an_expression_follows_the_option_timezone)
{
    assert_absent_timestamp_is(NOW_IN_MARQUESAS,
                               OPTIONS("timezone=-09:30", "expression.seen=now()"));
}
END_TEST

START_TEST(a_default_may_be_spelt_as_only_the_server_takes_it)
{
    srload_sink *sink = open_live("odd_defaults", NULL);

    assert_ok(append_fields(sink, "'k':1"));
    assert_ok(append_fields(sink, "'k':2,'due':'2024-02-29'"));
    finish(sink);

    assert_stored("odd_defaults", "CAST(due AS VARCHAR)", "2020-01-01; 2024-02-29");
}
END_TEST

START_TEST(auto_increment_fills_a_column_that_is_left_out)
{
    srload_sink *sink = open_live("with_counter", "columns=run_id,k");

    assert_ok(append_fields(sink, "'k':1"));
    assert_ok(append_fields(sink, "'k':2"));
    finish(sink);

    assert_stored("with_counter", "id > 0", "1; 1");
    const json_t *ids = select_run("with_counter", "id");
    ck_assert_str_ne(json_text(json_array_get(ids, 0)), json_text(json_array_get(ids, 1)));
}
END_TEST

START_TEST(a_listed_auto_increment_column_needs_a_value)
{
    srload_sink *sink = open_live("with_counter", NULL);

    assert_ok(append_fields(sink, "'k':1,'id':42"));
    assert_refused(append_fields(sink, "'k':2"), "absent", "id");
    assert_message_has("leave the column out");
    finish(sink);

    assert_stored("with_counter", "k, id", "1,42");
}
END_TEST

Suite *test_suite(void)
{
    live_suite live = live_suite_create("Names, columns and defaults");
    add_in_both(live, names_may_be_keywords_or_hold_punctuation);
    add_in_both(live, backticks_are_optional_in_the_columns_option);
    add_in_json(live, a_table_name_may_need_escaping_in_a_url);
    add_in_both(live, names_may_be_outside_ascii);
    add_in_both(live, columns_may_come_in_any_order_and_case);
    add_in_both(live, a_field_with_no_column_is_refused);
    add_in_both(live, unknown_fields_can_be_ignored_but_not_op);
    add_in_json(live, the_server_drops_a_misspelt_field_of_a_raw_row);
    add_in_json(live, a_not_null_column_needs_a_value);
    add_in_both(live, an_absent_value_gets_its_constant_default_and_null_stays_null);
    add_in_both(live, a_column_that_is_left_out_gets_its_default);
    add_in_both(live, absent_and_given_values_share_a_load);
    add_in_both(live, each_absent_uuid_is_new);
    add_in_both(live, an_absent_timestamp_is_the_time_that_insert_would_give);
    add_in_both(live, an_absent_timestamp_follows_the_option_timezone);
    add_in_json(live, now_in_an_expression_follows_the_option_timezone);
    add_in_both(live, a_default_may_be_spelt_as_only_the_server_takes_it);
    add_in_both(live, auto_increment_fills_a_column_that_is_left_out);
    add_in_both(live, a_listed_auto_increment_column_needs_a_value);
    return live.suite;
}
