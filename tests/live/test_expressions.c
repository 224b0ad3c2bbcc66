/* Columns that the server computes. It reads their inputs as text, which can change those too. */
#include "live/probe.h"

START_TEST(bitmap_and_hll_are_filled_from_other_fields)
{
    srload_sink *sink =
        open_live("sketches", "columns=run_id,k,user_id,visitor",
                  "expression.uv=to_bitmap(user_id)", "expression.visitors=hll_hash(visitor)");

    assert_ok(append_row(sink, RUN, srload_int(1), srload_int(0), srload_cstr("ann")));
    assert_ok(append_row(sink, RUN, srload_int(1), srload_uint(UINT64_MAX), srload_cstr("bob")));
    assert_ok(append_fields(sink, "'k':1,'user_id':7,'visitor':'ann'"));
    assert_ok(append_fields(sink, "'k':2,'user_id':18446744073709551615,'visitor':12"));
    assert_ok(append_row(sink, RUN, srload_int(2), srload_cstr("8"), srload_int(12)));
    finish(sink);

    assert_stored("sketches", "bitmap_to_string(uv), hll_cardinality(visitors)",
                  "0,7,18446744073709551615,2; 8,18446744073709551615,1");
}
END_TEST

static srload_sink *open_sketches(void)
{
    return open_live("sketches", "expression.uv=to_bitmap(uv)",
                     "expression.visitors=hll_hash(`visitors`)");
}

START_TEST(bitmap_and_hll_are_filled_from_fields_of_their_own_names)
{
    srload_sink *sink = open_sketches();

    assert_ok(append_row(sink, RUN, srload_int(1), srload_int(5), srload_cstr("ann")));
    assert_ok(append_fields(sink, "'k':1,'uv':'6','visitors':'bob'"));
    finish(sink);

    assert_stored("sketches", "bitmap_to_string(uv), hll_cardinality(visitors)", "5,6,2");
}
END_TEST

START_TEST(what_to_bitmap_would_drop_is_refused)
{
    static const char *const inputs[] = {"-1", "1.5", "18446744073709551616", "'ann'", "''"};
    srload_sink *sink = open_sketches();

    for (int i = 0; i < COUNT(inputs); i++) {
        assert_refused(append_fields(sink, text_of("'k':1,'uv':%s", inputs[i])), "out_of_range",
                       "uv");
    }
    finish(sink);
}
END_TEST

START_TEST(bitmap_and_hll_may_be_left_empty)
{
    srload_sink *sink =
        open_live("sketches", "expression.uv=bitmap_empty()", "expression.visitors=hll_empty()");

    assert_ok(append_row(sink, RUN, srload_int(1)));
    finish(sink);

    assert_stored("sketches", "bitmap_count(uv), hll_cardinality(visitors)", "0,0");
}
END_TEST

START_TEST(bitmap_and_hll_without_an_expression_fail_at_open)
{
    assert_open_refused("sketches", OPTIONS(NULL), "bad_option", "uv");
    assert_message_has("expression.");
    assert_open_refused("sketches", OPTIONS("columns=run_id,k,uv", "expression.uv=to_bitmap(uv)"),
                        "bad_option", "visitors");
}
END_TEST

static void is_not_changed(const char *json)
{
    probe_either(json, document(json), json, "not_representable");
}

START_TEST(json_that_an_expression_reads_is_not_changed)
{
    probe_with("c_json", "expression.c_boolean=c_json IS NULL");
    arrives_unchanged("{'a': [1, 'x']}");
    is_not_changed("'12'");
    is_not_changed("'{}'");
    is_not_changed("'word'");
    is_not_changed("true");
    is_not_changed("1.5");
    probe_end();
}
END_TEST

Suite *test_suite(void)
{
    live_suite live = live_suite_create("Expressions");
    add_in_both(live, bitmap_and_hll_are_filled_from_other_fields);
    add_in_both(live, bitmap_and_hll_are_filled_from_fields_of_their_own_names);
    add_in_both(live, what_to_bitmap_would_drop_is_refused);
    add_in_both(live, bitmap_and_hll_may_be_left_empty);
    add_in_json(live, bitmap_and_hll_without_an_expression_fail_at_open);
    add_in_both(live, json_that_an_expression_reads_is_not_changed);
    return live.suite;
}
