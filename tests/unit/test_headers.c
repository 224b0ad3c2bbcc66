#include "drivers/starrocks/headers.h"
#include "unit/delivery.h"
#include "unit/table.h"

static srl_buf headers;

static void close_both(void)
{
    srl_buf_free(&headers);
    end_delivery();
    close_table();
}

static const char *headers_of(bool has_default_marker)
{
    srl_whole_load load = {.base.label = "l",
                           .base.layout = &table.layout,
                           .base.format = &table.format,
                           .traits = has_default_marker ? SRL_ROW_HAS_DEFAULT_MARKER : 0};
    headers.size = 0;
    srl_server server = {.time_zone = "Europe/Berlin"};
    assert_ok(srl_starrocks_put_load_headers(&headers, starrocks, &server, &load, ERR));
    return srl_buf_text(&headers);
}

static void make_headers(const char *options)
{
    open_table(options);
    start_delivery("");
    assert_ok(
        srl_starrocks_check_layout(starrocks, &table.layout, &table.format, &table.warnings, ERR));
}

START_TEST(a_json_load_is_one_strict_array)
{
    make_headers("schema=k INT, `größe, x` INT");
    assert_has(headers_of(false), "format: json\n");
    assert_has(headers_of(false), "columns: `k`,`größe, x`\n");
    assert_has(headers_of(false), "strip_outer_array: true\n");
    assert_has(headers_of(false), "strict_mode: true\n");
    assert_has(headers_of(false), "max_filter_ratio: 0\n");
    assert_has(headers_of(false), "timeout: 120\n");
    ck_assert_ptr_null(strstr(headers_of(false), "partial_update"));
    ck_assert(!capabilities.filters_rows);
}
END_TEST

static const char *const lines[][2] = {
    {"format=csv;column_separator=\\t", "column_separator: \\x09\n"},
    {"format=csv;row_delimiter=\\r\\n", "row_delimiter: \\x0d0a\n"},
    {"load_timeout_ms=1", "timeout: 1\n"},
    {"load_timeout_ms=1001", "timeout: 2\n"},
    {"timezone=+08:00", "timezone: +08:00\n"},
    {"timezone=EST", "timezone: -05:00\n"},
    {"timezone=", "timezone: Europe/Berlin\n"},
    {"partial_update=YES", "partial_update: true\n"},
    {"merge_condition=`V`", "merge_condition: v\n"},
};

START_TEST(an_option_becomes_its_header)
{
    config_with(lines[_i][0]);
    make_headers("schema=k INT, v INT");
    assert_has(headers_of(false), lines[_i][1]);
}
END_TEST

START_TEST(expressions_come_last_and_defaults_only_where_needed)
{
    make_headers("schema=b BITMAP, y VARBINARY, t DATETIME DEFAULT CURRENT_TIMESTAMP, k "
                 "INT;expression.b=to_bitmap(k);primary_key=k;enable_upsert_delete=true");
    assert_has(headers_of(false),
               "columns: `y`,`t`,`k`,`__op`,`y`=to_binary(`y`,'hex'),`b`=to_bitmap(k)\n");
    assert_has(headers_of(true), ",`t`=if(`t`='" SRL_DEFAULT_MARKER "',now(),`t`),");
}
END_TEST

START_TEST(a_header_of_the_users_replaces_the_default)
{
    make_headers("schema=k INT;header.Strict_Mode=false;header.max_filter_ratio= 0.25\r\n");
    ck_assert_str_eq(starrocks->web.headers, "Strict_Mode: false\nmax_filter_ratio: 0.25\n");
    ck_assert_ptr_null(strstr(headers_of(false), "strict_mode"));
    ck_assert_ptr_null(strstr(headers_of(false), "max_filter_ratio: 0\n"));
    ck_assert_str_eq(srload_error_cause(table.warnings), "unchecked");
    ck_assert(capabilities.filters_rows);
}
END_TEST

START_TEST(a_load_has_one_zone)
{
    open_table("schema=k INT;timezone=UTC;header.timezone=+08:00");
    start_delivery("");
    assert_error(
        srl_starrocks_check_layout(starrocks, &table.layout, &table.format, &table.warnings, ERR),
        SRLOAD_ERR_USAGE, "bad_option");
    assert_message_has("header.timezone");
}
END_TEST

START_TEST(other_headers_pass_unchanged)
{
    start_delivery(
        "header.partial_update_mode=column;header.where=v = 'é';header.load_mem_limit=8589934592");
    ck_assert_str_eq(starrocks->web.headers,
                     "partial_update_mode: column\nwhere: v = 'é'\nload_mem_limit: 8589934592\n");
}
END_TEST

static const char *const refusals[][2] = {
    {"header.LABEL=x", "label_prefix"},
    {"header.enable_merge_commit=true", "twice"},
    {"header.merge_commit_async=true", "twice"},
    {"header.source_type=BYPASS_WRITE", "its own transactions"},
    {"header.columns=a", "expression.NAME"},
    {"header.format=csv", "option of that name"},
    {"header.timeout=5", "load_timeout_ms"},
    {"header.enclose=\"", "differently"},
    {"header.Content-Encoding=gzip", "transport"},
    {"header.a: b=c", "name"},
    {"header.where=a\r\nlabel: x", "one line"},
    {"header.max_filter_ratio=0,5", "0 to 1"},
    {"header.max_filter_ratio=5", "0 to 1"},
    {"header.strict_mode=1", "true or false"},
    {"header.load_dop=2147483648", "whole number"},
    {"header.load_mem_limit=1e9", "whole number"},
    {"header.load_mem_limit=99999999999999999999", "whole number"},
    {"database=a\nb", "one line"},
    {"table=a`b", "backtick"},
    {"table=", "required"},
};

START_TEST(what_would_break_a_guarantee_or_a_request_is_refused_with_the_reason)
{
    assert_error(try_delivery(refusals[_i][0]), SRLOAD_ERR_USAGE, "bad_option");
    assert_message_has(refusals[_i][1]);
}
END_TEST

START_TEST(names_are_percent_encoded_in_the_path)
{
    start_delivery("database=a+b%;table=é t?#_-~");
    ck_assert_str_eq(starrocks->database_part, "a%2Bb%25");
    ck_assert_str_eq(starrocks->table_part, "%C3%A9%20t%3F%23_-~");
}
END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_json_load_is_one_strict_array);
    add_for_each(tests, an_option_becomes_its_header, lines);
    tcase_add_test(tests, expressions_come_last_and_defaults_only_where_needed);
    tcase_add_test(tests, a_header_of_the_users_replaces_the_default);
    tcase_add_test(tests, a_load_has_one_zone);
    tcase_add_test(tests, other_headers_pass_unchanged);
    add_for_each(tests, what_would_break_a_guarantee_or_a_request_is_refused_with_the_reason,
                 refusals);
    tcase_add_test(tests, names_are_percent_encoded_in_the_path);
}

Suite *test_suite(void)
{
    return suite_in_two_locales("headers", add_tests, close_both);
}
