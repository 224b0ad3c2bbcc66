#include "drivers/starrocks/error_log.h"
#include "drivers/starrocks/starrocks.h"
#include "unit/delivery.h"
#include "unit/table.h"

static srl_verdict found;

static void close_all(void)
{
    srl_verdict_free(&found);
    found = (srl_verdict){0};
    end_delivery();
    close_table();
}

/* Rows with ; between them. */
typedef struct listed_rows {
    srl_source source;
    const char *all;
    const char *rest;
    uint64_t index;
} listed_rows;

static void rewind_rows(srl_source *source)
{
    listed_rows *rows = (listed_rows *)source;
    rows->rest = rows->all;
    rows->index = 0;
}

static bool next_row(srl_source *source, srl_span *row, uint64_t *index)
{
    listed_rows *rows = (listed_rows *)source;
    if (rows->rest == NULL) {
        return false;
    }
    *row = (srl_span){rows->rest, strcspn(rows->rest, ";")};
    *index = rows->index++;
    rows->rest = row->data[row->size] != '\0' ? row->data + row->size + 1 : NULL;
    return true;
}

/* The indices of the rows that the log names, a digit each. */
static const char *read_log(const char *rows, const char *log, const srl_schema *schema)
{
    static char named[16];
    listed_rows body = {.source.rewind = rewind_rows, .all = rows};
    srl_whole_load load = {.base.layout = &table.layout,
                           .base.format = &table.format,
                           .base.table = schema,
                           .rows = &body.source,
                           .next_row = next_row};
    char *exact = exact_copy(srl_span_of(log));
    srl_verdict_free(&found);
    found = (srl_verdict){.detail = srl_error_new("bad_rows", "too many filtered rows")};
    srl_starrocks_read_error_log(starrocks, (srl_span){exact, strlen(log)}, &load, &found);
    free(exact);
    memset(named, 0, sizeof named);
    for (size_t i = 0; i < found.rejection_count; i++) {
        named[i] = (char)('0' + found.rejections[i].index);
    }
    return named;
}

static void open_both(const char *options)
{
    config_with("format=csv;column_separator=|");
    open_table(options);
    start_delivery("");
}

#define PLAIN "schema=k INT, v STRING"
#define KEYED PLAIN ";primary_key=k;enable_upsert_delete=1"
#define ENTRY(row) "Error: bad. Row: " row "\n"

static const struct {
    const char *options, *rows, *log, *named;
} logs[] = {
    /* As they were sent. */
    {PLAIN, "1|a;x|b;2|c", ENTRY("x|b"), "1"},
    {PLAIN, "x|b;1|a;x|b", ENTRY("x|b") ENTRY("x|b"), "02"},
    {PLAIN, "x|b;x|b\nc", ENTRY("x|b\nc"), "1"},
    {PLAIN, "x|bb;x|", ENTRY("x|b"), ""},
    {PLAIN, "1|a;x|b", "Error: bad. Row: x|b", "1"},
    {PLAIN ";format=json", "{};{\"k\":[]}", "Error: bad\nscanner.cpp:1. Row: {\"k\":[]}\n", "1"},
    {"schema=a ARRAY<INT>", "[1];[x]", ENTRY("[x]"), "1"},

    /* As lists of values. */
    {PLAIN, "1|a;10|a;1|ab", ENTRY("[1, 'a']"), "0"},
    {PLAIN, "1|NULL;1|\\N", ENTRY("[1, NULL]") ENTRY("[1, 'NULL']"), "10"},
    {PLAIN, "1|a', 'b;1|a", ENTRY("[1, 'a']"), "1"},
    {PLAIN, "1|a;1|a", ENTRY("[1, 'a']"), ""},
    {PLAIN, "+1|a;2|a", ENTRY("[1, 'a']"), "0"},
    {PLAIN, "1|a", ENTRY("[1, 'a'"), ""},
    {PLAIN, "1|a", ENTRY("[1, 'a', 5]"), ""},
    {PLAIN ";columns=v,k", "a|1;b|2", ENTRY("[2, 'b']"), "1"},
    {PLAIN ";format=json", "{\"v\":\"\\u0061\"};{\"v\":\"b\"}", ENTRY("[NULL, 'a']"), "0"},
    {"schema=f DOUBLE, k INT", "0.1234567|1;0.5|2", ENTRY("[0.123457, 1]"), "0"},
    {"schema=k INT, f DOUBLE", "1|0.5;1|0.25", ENTRY("[1, 0.5]"), ""},
    {"schema=k INT, j JSON, n INT", "1|[]|1;2|[]|2", ENTRY("[2, [], 2]"), "1"},
    {"schema=k INT, j JSON, n INT", "1|[]|1;1|[]|2", ENTRY("[1, [], 2]"), ""},
    {"schema=k INT, skipped INT, n INT;columns=k,n", "1|2;1|3", ENTRY("[1, 7, 3]"), "1"},
    {"schema=k INT, n INT, v STRING;columns=k,n;partial_update=1;primary_key=k", "1|20;1|2",
     ENTRY("[1, 2, 0]"), "1"},
    {KEYED, "1|a|0;2|a|0", ENTRY("[2, 'a', 0]"), "1"},
    {KEYED, "1|a|0;2|\\N|1", ENTRY("[2, NULL, 1]"), "1"},
    {KEYED, "1|a|0", ENTRY("[1, 'a', 1]"), ""},

    /* A failed cast lists other things. */
    {PLAIN, "1|a", "Error: Value ''a'' is out of range. Row: [1, 'a']\n", ""},

    /* Values that pose as entries, and what is no log. */
    {PLAIN, "1|a;1|a\nError: b", ENTRY("1|a\nError: b"), ""},
    {PLAIN, "1|a;x|\nError: b. Row: 1|a", ENTRY("x|\nError: b. Row: 1|a"), ""},
    {PLAIN, "1|a\nError: b;x|b", ENTRY("x|b"), "1"},
    {"schema=v STRING", ";a", ENTRY(""), ""},
    {PLAIN, "1|a", "No such file. Row: 1|a\n", ""},
    {PLAIN, "1|a", "", ""},
};

START_TEST(a_log_names_only_the_rows_that_it_must_mean)
{
    open_both(logs[_i].options);
    ck_assert_str_eq(read_log(logs[_i].rows, logs[_i].log, &table.layout.schema), logs[_i].named);
}
END_TEST

START_TEST(without_the_table_only_rows_as_sent_are_named)
{
    open_both(PLAIN);
    ck_assert_str_eq(read_log("1|a;x|b", ENTRY("[1, 'a']") ENTRY("x|b"), NULL), "1");
}
END_TEST

START_TEST(each_row_has_its_own_reason_without_the_call_stack)
{
    open_both(PLAIN);
    read_log("x|a;y|b", "Error: first\nscanner.cpp:1. Row: y|b\nError: second. Row: x|a\n", NULL);
    assert_has(srload_error_message(found.detail), "\"first. Row: y|b\"");
    assert_has(srload_error_message(found.rejections[0].reason), "\"first. Row: y|b\"");
    assert_has(srload_error_message(found.rejections[1].reason), "\"second. Row: x|a\"");
}
END_TEST

START_TEST(a_log_of_any_length_is_read_within_bounds)
{
    open_both(PLAIN);
    ck_assert_str_eq(read_log("1|a;x|b", repeated("", ENTRY("x|b"), 200, ""), NULL), "1");
}
END_TEST

START_TEST(without_memory_no_wrong_row_is_named)
{
    open_both(PLAIN);
    const char *named = "";
    size_t n = 1;
    for (; n == 1 || allocation_count() >= n - 1; n++) {
        fail_allocation(n);
        named = read_log("1|a;2|b", ENTRY("[2, 'b']"), &table.layout.schema);
        ck_assert(strcmp(named, "") == 0 || strcmp(named, "1") == 0);
    }
    ck_assert_uint_gt(n, 4);
    ck_assert_str_eq(named, "1");
}
END_TEST

static void add(TCase *tests)
{
    add_for_each(tests, a_log_names_only_the_rows_that_it_must_mean, logs);
    tcase_add_test(tests, without_the_table_only_rows_as_sent_are_named);
    tcase_add_test(tests, each_row_has_its_own_reason_without_the_call_stack);
    tcase_add_test(tests, a_log_of_any_length_is_read_within_bounds);
    tcase_add_test(tests, without_memory_no_wrong_row_is_named);
}

Suite *test_suite(void)
{
    return suite_of("error log", add, close_all);
}
