/* The headers `columns` and `jsonpaths`, for tables with views and generated columns. */
#include "drivers/starrocks/columns.h"
#include "format/format.h"
#include "unit/table.h"

static srl_buf headers;

static void free_all(void)
{
    srl_buf_free(&headers);
    close_table();
}

static srload_status put_columns(srl_time_zones zones)
{
    srl_whole_load load = {.base.layout = &table.layout,
                           .base.format = &table.format,
                           .traits = SRL_ROW_HAS_DEFAULT_MARKER};
    return srl_starrocks_put_columns(&headers, &load, zones, ERR);
}

#define ON_TAGS "schema=k INT, tags ARRAY<DATE>, n INT AS array_length(tags)"
#define SEEN "schema=seen DATETIME DEFAULT CURRENT_TIMESTAMP"

static const struct {
    const char *options;
    bool has_views;
    bool is_being_altered;
    const char *expected;
} cases[] = {
    {"schema=k INT, tags ARRAY<DATE>, b VARBINARY", false, false,
     "columns: `k`,`tags`,`b`,`b`=to_binary(`b`,'hex')\n"},
    {ON_TAGS ";format=csv", false, false, "columns: `k`,`__srload_1`,`tags`=`__srload_1`\n"},
    {ON_TAGS ";enable_upsert_delete=true;primary_key=k", false, false,
     "columns: `k`,`__srload_1`,`__op`,`tags`=`__srload_1`\n"
     "jsonpaths: [\"$.\\\"k\\\"\",\"$.\\\"tags\\\"\",\"$.__op\"]\n"},
    {"schema=doc JSON;format=csv", false, true,
     "columns: `__srload_0`,`doc`=json_query(`__srload_0`,'$')\n"},
    {"schema=b VARBINARY, __srload_0 INT;format=csv", true, false,
     "columns: `__srload_2`,`__srload_0`,`b`=to_binary(`__srload_2`,'hex')\n"},
    {SEEN ";format=csv", true, false,
     "columns: `__srload_0`,`seen`=if(concat(`__srload_0`)='" SRL_DEFAULT_MARKER
     "',now(),concat(`__srload_0`))\n"},
    {"schema=date DATE, y INT;format=csv;expression.date=cast(`date` as "
     "date);expression.y=year(date)",
     true, false,
     "columns: `__srload_0`,`date`=cast(concat(`__srload_0`) as date),"
     "`y`=year(concat(`__srload_0`))\n"},
    {"schema=k INT, a INT DEFAULT '7', b INT, c INT, n INT AS a + b;columns=k", false, false,
     "columns: `k`,`a`='7',`b`=cast(NULL as INT)\n"},
    {"schema=k INT, a STRING DEFAULT 'x\\ny';columns=k", true, false,
     "columns: `k`,`a`=unhex('780a79')\n"},
    {"schema=k INT, a ARRAY<INT> DEFAULT '[1,2]';columns=k", false, false,
     "columns: `k`,`a`=[1,2]\n"},
    {"schema=due DATE DEFAULT '2020-1-1'", false, false,
     "columns: `due`,`due`=if(`due`='" SRL_DEFAULT_MARKER "','2020-1-1',`due`)\n"},
};

START_TEST(a_field_gets_an_alias_only_where_its_own_name_would_spoil_it)
{
    open_table(cases[_i].options);
    table.layout.schema.has_views = cases[_i].has_views;
    table.layout.schema.is_being_altered = cases[_i].is_being_altered;

    assert_ok(put_columns((srl_time_zones){0}));

    assert_span(srl_buf_span(&headers), cases[_i].expected);
}
END_TEST

START_TEST(now_is_taken_in_utc_where_the_load_and_the_cluster_differ_in_zone)
{
    open_table(SEEN);
    assert_ok(put_columns((srl_time_zones){.load = "UTC", .cluster = "UTC"}));
    assert_has(srl_buf_text(&headers), "',now(),`seen`)");

    assert_ok(put_columns((srl_time_zones){.load = "-03:00", .cluster = "UTC"}));
    assert_has(srl_buf_text(&headers), "convert_tz(utc_timestamp(),'+00:00','-03:00')");
}
END_TEST

#define IN_UTC "convert_tz(utc_timestamp(),'+00:00','UTC')"

static const char *const clock_expressions[][2] = {
    {"concat(NOW( ), now, 'now()')", "concat(" IN_UTC ", now, 'now()')"},
    {"now(3)", "microseconds_add(" IN_UTC ",date_format(now(3),'%f'))"},
    {"year(CURRENT_DATE) + 1", "year(to_date(" IN_UTC ")) + 1"},
};

START_TEST(an_expression_reads_the_clock_in_the_loads_zone)
{
    config_with(repeated("expression.v=", clock_expressions[_i][0], 1, ""));
    open_table("schema=now INT, v STRING");

    assert_ok(put_columns((srl_time_zones){.load = "UTC", .cluster = "+08:00"}));

    assert_span(srl_buf_span(&headers),
                repeated("columns: `now`,`v`=", clock_expressions[_i][1], 1, "\n"));
}
END_TEST

START_TEST(a_name_that_no_path_can_spell_is_refused_with_the_way_out)
{
    open_table(ON_TAGS ", `a[0]` INT");

    assert_error(put_columns((srl_time_zones){0}), SRLOAD_ERR_USAGE, "bad_option");

    assert_message_has("`a[0]`; use format=csv");
}
END_TEST

static void add_tests(TCase *tests)
{
    add_for_each(tests, a_field_gets_an_alias_only_where_its_own_name_would_spoil_it, cases);
    tcase_add_test(tests, now_is_taken_in_utc_where_the_load_and_the_cluster_differ_in_zone);
    add_for_each(tests, an_expression_reads_the_clock_in_the_loads_zone, clock_expressions);
    tcase_add_test(tests, a_name_that_no_path_can_spell_is_refused_with_the_way_out);
}

Suite *test_suite(void)
{
    return suite_of("the header columns", add_tests, free_all);
}
