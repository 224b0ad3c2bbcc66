/* Many rows without a partition are found in a few loads, and take no good row with them. */
#include "spool_scene.h"
#include "two_phase.h"
#include "undelivered.h"

enum {
    ROW_COUNT = 5000,
    BAD_STRIDE = 25,
    BAD_COUNT = ROW_COUNT / BAD_STRIDE,
    GOOD_COUNT = ROW_COUNT - BAD_COUNT,

    BY_BOUNDS = 3, /* The rejected load, a trial of the suspects, and the rest. */
    BY_SORTING = 60,
};

#define RANGES                                                                                     \
    "PARTITION BY RANGE (p) (PARTITION a VALUES [('0'), ('10000')), "                              \
    "PARTITION b VALUES [('20000'), ('30000')))"
#define RANGED "(k INT NOT NULL, p INT) DUPLICATE KEY (k) " RANGES

static const char *const formats[] = {"format=json", "format=csv"};

/* The value of p in JSON, for the nth good row or the nth bad one. */
typedef const char *value_maker(int n, bool is_bad);

static const char *one_value(int n, bool is_bad)
{
    return text_of("%d", is_bad ? 15000 : n);
}

static const char *all_around(int n, bool is_bad)
{
    static const int gaps[] = {-9000, 10000, 30000};
    return text_of("%d", n + (is_bad ? gaps[n % 3] : n % 2 * 20000));
}

static const char *nulls(int n, bool is_bad)
{
    return is_bad ? "null" : text_of("%d", n);
}

static const char *other_partition(int n, bool is_bad)
{
    return text_of("%d", n + is_bad * 20000);
}

static const char *cities(int n, bool is_bad)
{
    static const char *const listed[] = {"null", "\"Bern\"", "\"St. John's\"", "\"Rome, Ga\""};
    return is_bad ? text_of("\"%c%d\"", 'A' + n % 26, n) : listed[n % COUNT(listed)];
}

static const char *days(int n, bool is_bad)
{
    return text_of("\"%d-01-%02d\"", is_bad ? 1900 + n + (n > 100) * 100 : 2024, 1 + n % 28);
}

/* Good rows get the keys from 0, and bad ones those below it. */
static void append_rows(srload_sink *sink, value_maker *make, const char *field)
{
    for (int i = 0; i < ROW_COUNT; i++) {
        bool is_bad = i % BAD_STRIDE == 7;
        int n = is_bad ? i / BAD_STRIDE : i - (i + BAD_STRIDE - 8) / BAD_STRIDE;
        assert_ok(append_json(
            sink, text_of("{\"k\":%d,\"%s\":%s}", is_bad ? -1 - n : n, field, make(n, is_bad))));
    }
}

static void assert_only_bad_rows_failed(srload_sink *sink, int loads_max)
{
    const json_t *failed = flush_to_failure(sink, "bad_rows");
    ck_assert_int_eq(json_array_size(failed), BAD_COUNT);
    for (int i = 0; i < BAD_COUNT; i++) {
        assert_has(text_at(failed, i, "row"), text_of("\"k\":%d,", -1 - i));
        assert_has(text_at(failed, i, "reason"), "out of partition ranges");
    }
    ck_assert_int_le(count_requests("be", "load"), loads_max);
}

static const struct {
    const char *table;
    value_maker *make;
    const char *options[2];
    const char *field;
    int loads_max;
} tables[] = {
    {RANGED, one_value, {NULL}, "p", BY_BOUNDS},
    {RANGED, all_around, {NULL}, "p", BY_BOUNDS},
    {RANGED, all_around, {"compression=lz4"}, "p", BY_BOUNDS},
    {RANGED, all_around, {"header.max_filter_ratio=0.00001"}, "p", BY_BOUNDS},
    {RANGED, nulls, {NULL}, "p", BY_BOUNDS},
    {RANGED, other_partition, {"header.partitions=a"}, "p", BY_BOUNDS},
    {RANGED, all_around, {"columns=k,q", "expression.p=q + 0"}, "q", BY_SORTING},
    {"(k INT NOT NULL, p VARCHAR(16)) DUPLICATE KEY (k) PARTITION BY LIST (p) "
     "(PARTITION a VALUES IN ('Bern', \"St. John's\"), PARTITION b VALUES IN ('Rome, Ga', "
     "NULL))",
     cities,
     {NULL},
     "p",
     BY_BOUNDS},
    {"(k INT NOT NULL, p DATE) DUPLICATE KEY (k) PARTITION BY RANGE (p) "
     "(PARTITION a VALUES [('2024-01-01'), ('2025-01-01')))",
     days,
     {NULL},
     "p",
     BY_BOUNDS},
};

START_TEST(rows_without_a_partition_are_found_in_a_few_loads)
{
    int way = _i / 2;
    control_post("/sql", "USE " TEST_DATABASE "; CREATE TABLE parts %s", tables[way].table);
    srload_sink *sink = open_sink("parts", formats[_i % 2], NO_TIMER, tables[way].options[0],
                                  tables[way].options[1]);
    append_rows(sink, tables[way].make, tables[way].field);

    assert_only_bad_rows_failed(sink, tables[way].loads_max);

    ck_assert_uint_eq(counter(sink, "loads"), 1);
    assert_keys("parts", GOOD_COUNT);
    finish(sink);
}
END_TEST

START_TEST(so_they_are_with_a_spool_and_an_account_that_may_only_insert)
{
    run_sql("CREATE TABLE parts " RANGED "; CREATE USER writer; "
            "GRANT INSERT ON srload_test.parts TO writer");
    srload_sink *sink = open_sink("parts", NO_TIMER, SPOOL, "user=writer");
    append_rows(sink, all_around, "p");

    assert_only_bad_rows_failed(sink, BY_BOUNDS);

    finish(sink);
    assert_adopted("parts", 0);
    assert_keys("parts", GOOD_COUNT);
}
END_TEST

START_TEST(so_they_are_in_a_transaction_which_alone_stores_rows)
{
    run_sql("CREATE TABLE parts " RANGED);
    srload_sink *sink = open_two_phase("parts", formats[_i]);
    append_rows(sink, all_around, "p");

    assert_only_bad_rows_failed(sink, BY_BOUNDS + 1);

    assert_keys("parts", 0);
    assert_ok(commit(sink, prepare(sink)));
    assert_keys("parts", GOOD_COUNT);
    assert_none_open();
    finish(sink);
}
END_TEST

START_TEST(so_they_are_among_raw_rows)
{
    run_sql("CREATE TABLE parts " RANGED);
    srload_sink *sink =
        open_sink("parts", formats[_i], NO_TIMER, "column_separator=|", "columns=p,k");
    for (int k = 0; k < 1000; k++) {
        for (int p = k; p < 20000; p += 10000) {
            assert_ok(append_raw(sink, _i == 0 ? text_of("{\"p\":\"%d\",\"k\":%d}", p, k)
                                               : text_of("%d|%d", p, k)));
        }
    }

    flush_to_failure(sink, "bad_rows");

    ck_assert_int_le(count_requests("be", "load"), BY_BOUNDS);
    assert_outcomes(sink, 1000, 1000, 0);
    assert_keys("parts", 1000);
    finish(sink);
}
END_TEST

/* The definition is out of date when it arrives: it lacks the partition b, which half the rows
 * need. */
START_TEST(a_row_that_only_seems_to_have_no_partition_loads)
{
    run_sql("CREATE TABLE parts (k INT NOT NULL, p INT) DUPLICATE KEY (k) "
            "PARTITION BY RANGE (p) (PARTITION a VALUES [('0'), ('10000')))");
    srload_sink *sink = open_sink("parts", NO_TIMER, ENDLESS_WAITS);
    script("[{'at':'be_header','do':'delay','ms':1000,'skip':1}]");
    append_rows(sink, all_around, "p");
    srload_sink_flush(sink, 0, NULL);
    await(count_requests("be", "load") == 2);
    run_sql("ALTER TABLE parts ADD PARTITION b VALUES [('20000'), ('30000'))");

    flush_to_failure(sink, "bad_rows");

    /* The first log named one row for each 4,096, which had no partition at that time. */
    int stored = ROW_COUNT - (int)counter(sink, "rows_failed");
    ck_assert_int_ge(stored, GOOD_COUNT - 2);
    assert_rows("SELECT count(*), count(DISTINCT k) FROM parts",
                text_of("[[%d,%d]]", stored, stored));
    finish(sink);
}
END_TEST

START_TEST(the_last_change_to_each_key_still_wins)
{
    run_sql(
        "CREATE TABLE parts (k INT NOT NULL, p INT NOT NULL, n INT) PRIMARY KEY (k, p) " RANGES);
    srload_sink *sink = open_sink("parts", formats[_i], NO_TIMER, "enable_upsert_delete=true");
    for (int n = 0; n < 1000; n++) {
        assert_ok(put_json(sink, "{'k':0,'p':%d,'n':%d}", n % 2 * 20000, n));
        assert_ok(put_json(sink, "{'k':0,'p':%d,'__op':1}", 10000 + n));
    }

    flush_to_failure(sink, "bad_rows");

    assert_outcomes(sink, 1000, 1000, 0);
    assert_rows("SELECT p, n FROM parts ORDER BY p", "[[0,998],[20000,999]]");
    finish(sink);
}
END_TEST

static const char *const mishaps[] = {
    "'at':'be_header','do':'drop'",
    "'at':'be_header','do':'fail','message':'Too many versions'",
};

START_TEST(a_trial_that_goes_wrong_costs_no_row)
{
    run_sql("CREATE TABLE parts " RANGED);
    srload_sink *sink = open_sink("parts", NO_TIMER);
    script("[{%s,'skip':1}]", mishaps[_i]);
    append_rows(sink, all_around, "p");

    assert_only_bad_rows_failed(sink, BY_SORTING);

    assert_keys("parts", GOOD_COUNT);
    finish(sink);
}
END_TEST

START_TEST(trials_count_against_isolate_max_loads)
{
    run_sql("CREATE TABLE parts " RANGED);
    srload_sink *sink =
        open_sink("parts", NO_TIMER, "columns=k,q", "expression.p=q + 0", "isolate_max_loads=6");
    append_rows(sink, all_around, "q");

    assert_status(flush(sink), SRLOAD_ERR_LOAD);

    ck_assert_int_eq(count_requests("be", "load"), 1 + 6);
    ck_assert_uint_gt(counter(sink, "rows_failed"), BAD_COUNT);
    srload_sink_free(sink);
}
END_TEST

START_TEST(a_batch_that_needs_too_many_new_partitions_loads_in_parts)
{
    set_cluster("{'max_partitions_in_one_batch':10}");
    run_sql(
        "CREATE TABLE parts (k INT NOT NULL, p INT NOT NULL) DUPLICATE KEY (k) PARTITION BY (p)");
    srload_sink *sink = open_sink("parts", NO_TIMER);
    for (int k = 0; k < 20000; k++) {
        assert_ok(append_row(sink, srload_int(k), srload_int(k / 100)));
    }

    finish(sink);

    assert_keys("parts", 20000);
    ck_assert_int_gt(count_requests("be", "load"), 1);
    ck_assert_int_le(count_requests("be", "load"), 12);
}
END_TEST

static const struct {
    const char *column;
    const char *unit;
    srload_status status;
} truncations[] = {
    {"t DATE", "day", SRLOAD_ERR_ROW},
    {"t DATETIME", "hour", SRLOAD_ERR_ROW},
    {"t DATETIME", "month", SRLOAD_OK},
};

START_TEST(a_day_whose_partition_would_crash_a_be_is_refused)
{
    run_sql("CREATE TABLE days (k INT, %s, other DATE) DUPLICATE KEY (k) "
            "PARTITION BY date_trunc('%s', t)",
            truncations[_i].column, truncations[_i].unit);
    srload_sink *sink = open_sink("days", NO_TIMER);
    assert_ok(put_json(sink, "{'k':0,'t':'0000-01-01','other':'0000-02-28'}"));
    assert_ok(put_json(sink, "{'k':1,'t':'9999-12-31'}"));

    assert_status(put_json(sink, "{'k':2,'t':'0000-02-28'}"), truncations[_i].status);

    srload_sink_free(sink);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("partitions");
    TCase *tests = standin_case(suite);
    tcase_add_loop_test(tests, rows_without_a_partition_are_found_in_a_few_loads, 0,
                        2 * COUNT(tables));
    tcase_add_test(tests, so_they_are_with_a_spool_and_an_account_that_may_only_insert);
    tcase_add_loop_test(tests, so_they_are_in_a_transaction_which_alone_stores_rows, 0,
                        COUNT(formats));
    tcase_add_loop_test(tests, so_they_are_among_raw_rows, 0, COUNT(formats));
    tcase_add_test(tests, a_row_that_only_seems_to_have_no_partition_loads);
    tcase_add_loop_test(tests, the_last_change_to_each_key_still_wins, 0, COUNT(formats));
    tcase_add_loop_test(tests, a_trial_that_goes_wrong_costs_no_row, 0, COUNT(mishaps));
    tcase_add_test(tests, trials_count_against_isolate_max_loads);
    tcase_add_test(tests, a_batch_that_needs_too_many_new_partitions_loads_in_parts);
    tcase_add_loop_test(tests, a_day_whose_partition_would_crash_a_be_is_refused, 0,
                        COUNT(truncations));
    return suite;
}
