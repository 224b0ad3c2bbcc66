/* Generated columns and synchronous views, which change how the server reads a row's fields. */
#include <math.h>

#include "live/probe.h"

START_TEST(generated_columns_are_left_to_the_server)
{
    assert_open_refused("with_generated", OPTIONS("columns=run_id,k,twice"), "bad_option", "twice");

    srload_sink *sink = open_live("with_generated", NULL);
    ck_assert_uint_eq(srload_sink_column_count(sink), 6);
    assert_ok(append_fields(sink, "'k':1,'qty':21,'ratio':-2.5,'tags':['a','b']"));
    assert_ok(append_fields(sink, "'k':2"));
    assert_refused(append_fields(sink, "'k':3,'twice':2"), "unknown_field", "twice");
    finish(sink);

    assert_stored("with_generated", "qty, twice, magnitude = 2.5, tag_count",
                  "21,42,1,2; NULL,NULL,NULL,NULL");
}
END_TEST

START_TEST(a_double_that_a_generated_column_reads_is_not_changed)
{
    probe_table("with_generated", "ratio", OPTIONS(NULL));
    arrives(srload_double(0.1 + 0.2), "0.30000000000000004");
    arrives_or_is_refused(srload_double(NAN), "nan", "not_representable");
    arrives_or_is_refused(srload_double(INFINITY), "inf", "not_representable");
    probe_end();
}
END_TEST

START_TEST(an_array_of_text_that_a_generated_column_reads_arrives)
{
    probe_table("with_generated", "tags", OPTIONS(NULL));
    arrives_unchanged("['a', null, 'b,c', 'null']");
    arrives_unchanged("['a]']");
    arrives_unchanged("['a\\'b', 'a\\\\nb', 'a\\nb']");
    probe_end();
}
END_TEST

START_TEST(other_arrays_that_a_generated_column_reads_arrive)
{
    static const char *const arrays[][2] = {
        {"a_date", "['2024-01-02', null]"},
        {"a_datetime", "['2024-01-02 03:04:05']"},
        {"a_money", "['999.99', '-0.50']"},
        {"a_largeint", "['170141183460469231731687303715884105727']"},
        {"a_double", "[0.30000000000000004]"},
    };
    for (int i = 0; i < COUNT(arrays); i++) {
        probe_table("generated_sources", arrays[i][0], OPTIONS(NULL));
        arrives_unchanged(arrays[i][1]);
        probe_end();
        assert_stored("generated_sources", "item_count > 0", "1; 1");
    }
}
END_TEST

START_TEST(json_that_a_generated_column_reads_arrives)
{
    probe_table("with_generated", "doc", OPTIONS(NULL));
    arrives_unchanged("{'a': [1, 'x']}");
    arrives_unchanged("'12'");
    arrives_unchanged("'{}'");
    arrives_unless_csv("true");
    arrives_unless_csv("1.5");
    arrives(srload_null(), NULL);
    probe_end();
}
END_TEST

START_TEST(a_map_that_a_generated_column_reads_is_refused_at_open)
{
    assert_open_refused("generated_sources", OPTIONS(NULL), "bad_option", "m_text");
    assert_message_has("generated column");
}
END_TEST

START_TEST(a_generated_column_reads_the_default_of_a_source_that_is_left_out)
{
    srload_sink *sink = open_live("generated_sources", "columns=run_id,k");

    assert_ok(append_fields(sink, "'k':1"));
    finish(sink);

    assert_stored("generated_sources", "`a.b c`, twice, item_count, seen_year = year(seen)",
                  "7,14,NULL,1");
}
END_TEST

START_TEST(a_generated_column_reads_the_default_of_an_absent_value)
{
    srload_sink *sink = open_live("generated_sources", "columns=run_id,k,a_date,`a.b c`,seen");

    assert_ok(append_fields(sink, "'k':1"));
    assert_ok(append_fields(sink, "'k':2,'a.b c':2,'seen':'1999-01-02'"));
    finish(sink);

    assert_stored("generated_sources", "twice, seen_year > 2000, seen_year = year(seen)",
                  "14,1,1; 4,0,1");
}
END_TEST

START_TEST(a_generated_column_is_computed_in_the_clusters_zone)
{
    srload_sink *sink = open_live("generated_sources", "columns=run_id,k,epoch");

    assert_ok(append_fields(sink, "'k':1,'epoch':1700000000"));
    finish(sink);

    assert_stored("generated_sources", "wall_clock", value_of("from_unixtime(1700000000)"));
}
END_TEST

/* The server's own list of zones lacks this one. */
START_TEST(a_generated_column_is_computed_in_the_zone_of_the_option)
{
    srload_sink *sink = open_live("generated_sources", "columns=run_id,k,epoch", "timezone=EST");

    assert_ok(append_fields(sink, "'k':1,'epoch':1700000000"));
    finish(sink);

    assert_stored("generated_sources", "wall_clock", "2023-11-14 17:13:20");
}
END_TEST

START_TEST(keys_can_be_updated_and_deleted_beside_a_generated_column)
{
    srload_sink *sink = open_live("keyed_generated", "enable_upsert_delete=true");

    assert_ok(append_fields(sink, "'k':1,'tags':['2024-01-02']"));
    assert_ok(append_fields(sink, "'k':2,'tags':['2024-01-02']"));
    assert_ok(flush(sink));
    assert_ok(append_fields(sink, "'k':1,'__op':1"));
    assert_ok(append_fields(sink, "'k':2,'tags':['2024-01-03','2024-01-04']"));
    finish(sink);

    assert_stored("keyed_generated", "k, tags, tag_count", "2,[\"2024-01-03\",\"2024-01-04\"],2");
    assert_open_refused("keyed_generated", OPTIONS("partial_update=true", "columns=run_id,k,note"),
                        "bad_option", "tags");
}
END_TEST

START_TEST(a_raw_row_whose_names_the_server_would_miss_comes_back)
{
    srload_sink *sink = open_live("keyed_generated", NULL);

    assert_ok(append_raw_fields(sink, "'k':1,'note':'plain'", ""));
    assert_ok(append_raw_fields(sink, "'k':2,'n\\u006fte':'escaped'", ""));
    assert_error(flush(sink), SRLOAD_ERR_LOAD, "bad_rows");

    ck_assert_uint_eq(counter(sink, "rows_failed"), 1);
    assert_stored("keyed_generated", "k, note", "1,plain");
    srload_sink_free(sink);
}
END_TEST

static void assert_view_holds(const char *expected)
{
    assert_same_rows(json_text(query("SELECT mv_next_amount, mv_binary_hex, mv_token_length FROM "
                                     "view_of_values [_SYNC_MV_] WHERE run_id = %lld ORDER BY k",
                                     run_id)),
                     requote(expected));
}

START_TEST(a_view_holds_bytes_and_defaults_as_its_table_does)
{
    srload_sink *sink = open_live("with_view", NULL);

    ck_assert_uint_eq(srload_sink_column_count(sink), 5);
    assert_ok(append_fields(sink, "'k':1,'amount':1,'c_binary':'AP8=','token':'mine'"));
    assert_ok(append_fields(sink, "'k':2"));
    finish(sink);

    assert_stored("with_view", "amount, hex(c_binary), length(token)", "1,00FF,4; 7,NULL,36");
    assert_view_holds("[[2,'00FF',4],[8,null,36]]");
}
END_TEST

START_TEST(a_view_holds_the_defaults_of_columns_that_are_left_out)
{
    srload_sink *sink = open_live("with_view", "columns=run_id,k,token");

    assert_ok(append_fields(sink, "'k':1"));
    finish(sink);

    assert_view_holds("[[8,null,36]]");
}
END_TEST

START_TEST(a_view_holds_what_an_expression_makes_of_a_field)
{
    srload_sink *sink =
        open_live("with_view", "columns=run_id,k,amount,token", "expression.amount=amount * 100");

    assert_ok(append_fields(sink, "'k':1,'amount':2"));
    finish(sink);

    assert_stored("with_view", "amount", "200");
    assert_view_holds("[[201,null,36]]");
}
END_TEST

Suite *test_suite(void)
{
    live_suite live = live_suite_create("Generated columns and views");
    add_in_both(live, generated_columns_are_left_to_the_server);
    add_in_all(live, a_double_that_a_generated_column_reads_is_not_changed);
    add_in_both(live, an_array_of_text_that_a_generated_column_reads_arrives);
    add_in_both(live, other_arrays_that_a_generated_column_reads_arrive);
    add_in_both(live, json_that_a_generated_column_reads_arrives);
    add_in_json(live, a_map_that_a_generated_column_reads_is_refused_at_open);
    add_in_both(live, a_generated_column_reads_the_default_of_a_source_that_is_left_out);
    add_in_both(live, a_generated_column_reads_the_default_of_an_absent_value);
    add_in_json(live, a_generated_column_is_computed_in_the_clusters_zone);
    add_in_json(live, a_generated_column_is_computed_in_the_zone_of_the_option);
    add_in_both(live, keys_can_be_updated_and_deleted_beside_a_generated_column);
    add_in_json(live, a_raw_row_whose_names_the_server_would_miss_comes_back);
    add_in_all(live, a_view_holds_bytes_and_defaults_as_its_table_does);
    add_in_both(live, a_view_holds_the_defaults_of_columns_that_are_left_out);
    add_in_both(live, a_view_holds_what_an_expression_makes_of_a_field);
    return live.suite;
}
