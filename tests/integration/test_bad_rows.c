/* Which rows are blamed when the server rejects a load, with what reason, and at what cost. */
#include <stdbool.h>

#include "undelivered.h"

#define NO_PARTITION "out of partition ranges"

static const char *const formats[] = {"format=json", "format=csv"};

/* A row whose p is 100 or more has no partition, which the sink cannot foresee. */
static srload_sink *open_parts(const char *format, const char *option)
{
    run_sql("CREATE TABLE parts (k INT NOT NULL, v VARCHAR(64), p INT NOT NULL, d DATE) "
            "DUPLICATE KEY (k) PARTITION BY RANGE (p) (PARTITION low VALUES LESS THAN ('100'))");
    return open_sink("parts", format, NO_TIMER, "column_separator=|", option);
}

static void append_part(srload_sink *sink, int k, int p)
{
    assert_ok(append_row(sink, srload_int(k), srload_cstr("v"), srload_int(p), srload_null()));
}

static void hide_error_logs(void)
{
    script_reply("error_log", 404, "gone", -1);
}

#define LONG_TEXT "0123456789012345678901234567890123456789012345678901234567890123456789"

enum {
    BY_NAME = 2,     /* The rejected load, and the rest. */
    BY_HALVING = 12, /* Ten halves, the row by itself, and the rest; after the first. */
};

static const struct {
    const char *format;
    const char *raw; /* NULL for a typed row without a partition. */
    const char *reason;
    enum {
        USUAL_LOG,
        NO_LOG,
        OLD_LOG
    } log;
    int loads_max;
} bad_rows[] = {
    {"format=json", NULL, NO_PARTITION, USUAL_LOG, BY_NAME},
    {"format=csv", NULL, NO_PARTITION, USUAL_LOG, BY_NAME},
    {"format=json", "{'k':'x','p':1}", "Unable to cast string", USUAL_LOG, BY_NAME},
    {"format=csv", "x|v|1|\\N", "(name = k, pos = 0) is out of range", USUAL_LOG, BY_NAME},
    {"format=csv", "1|v", "column count", USUAL_LOG, BY_NAME},
    {"format=json", "{'k':null,'p':1}", "non-nullable column 'k'", USUAL_LOG, BY_NAME},
    {"format=csv", "\\N|v|1|\\N", "non-nullable column 'k'", USUAL_LOG, BY_NAME},
    {"format=json", "{'k':1,'p':1,'v':'" LONG_TEXT "'}", "beyond the capacity", USUAL_LOG, BY_NAME},
    {"format=json", "{'k':1,'p':1,'d':'2023-02-29'}", "'d' is DATE", USUAL_LOG, 1 + BY_HALVING},
    {"format=csv", "\\N|v|\\N|\\N", "non-nullable column 'k'", OLD_LOG, BY_NAME},
    {"format=json", NULL, "too many filtered rows", NO_LOG, 1 + BY_HALVING},
    {"format=csv", "x|v|1|\\N", "too many filtered rows", NO_LOG, 1 + BY_HALVING},
};

static const int places[] = {0, 617, 999};

START_TEST(one_bad_row_among_1000_loads_the_other_999)
{
    int way = _i / COUNT(places);
    int place = places[_i % COUNT(places)];
    const char *raw = bad_rows[way].raw;
    set_cluster("{'old_error_log':%s}", bad_rows[way].log == OLD_LOG ? "true" : "false");
    if (bad_rows[way].log == NO_LOG) {
        hide_error_logs();
    }
    srload_sink *sink = open_parts(bad_rows[way].format, NO_TIMER);
    for (int i = 0; i < 1000; i++) {
        if (i != place) {
            append_part(sink, i - (i > place), 1);
        } else if (raw != NULL) {
            assert_ok(append_raw(sink, double_quoted(raw)));
        } else {
            append_part(sink, 5, 100);
        }
    }

    const json_t *failed = flush_to_failure(sink, "bad_rows");

    ck_assert_str_eq(joined(failed, "row"),
                     double_quoted(raw != NULL ? raw : "{'k':5,'v':'v','p':100,'d':null}"));
    assert_has(text_at(failed, 0, "reason"), bad_rows[way].reason);
    assert_outcomes(sink, 999, 1, 0);
    assert_keys("parts", 999);
    ck_assert_int_le(count_requests("be", "load"), bad_rows[way].loads_max);
    finish(sink);
}
END_TEST

START_TEST(each_of_several_bad_rows_has_its_own_reason)
{
    static const char *const rows[][3] = {
        {"{'k':-1,'p':100}", "-1|v|100|\\N", "ranges. Please add a new partition.. Row: [-1, "},
        {"{'k':-2,'p':null}", "-2|v|\\N|\\N", "non-nullable column 'p'. Row: [-2, "},
        {"{'k':-3,'p':'three'}", "-3|v|three|\\N", "three"},
        {"{'k':-4,'p':1,'d':'2023-02-29'}", "-4|v|1|2023-02-29", "2023-02-29"},
        {"{'k':-5,'p':200}", "-5|v|200|\\N", "ranges. Please add a new partition.. Row: [-5, "},
        {"{'k':-6,'p':1,'v':'" LONG_TEXT "'}", "-6|" LONG_TEXT "|1|\\N", LONG_TEXT},
    };
    srload_sink *sink = open_parts(formats[_i], NO_TIMER);
    for (int k = 0; k < 100 * COUNT(rows); k++) {
        append_part(sink, k, 1);
        if (k % 100 == 50) {
            assert_ok(append_raw(sink, double_quoted(rows[k / 100][_i])));
        }
    }

    const json_t *failed = flush_to_failure(sink, "bad_rows");

    ck_assert_int_eq(json_array_size(failed), COUNT(rows));
    for (int i = 0; i < COUNT(rows); i++) {
        ck_assert_str_eq(text_at(failed, i, "row"), double_quoted(rows[i][_i]));
        assert_has(text_at(failed, i, "reason"), rows[i][2]);
    }
    assert_keys("parts", 100 * COUNT(rows));
    finish(sink);
}
END_TEST

START_TEST(an_event_says_which_row_was_rejected_and_for_which_column)
{
    srload_sink *sink = open_parts("format=json", "batch_max_rows=10");
    for (int k = 1; k <= 30; k++) {
        assert_ok(k == 27 ? append_raw(sink, double_quoted("{'k':27,'p':null}"))
                          : append_row(sink, srload_int(k), srload_null(),
                                       srload_int(k == 13 ? 100 : 1), srload_null()));
    }
    ck_assert_int_eq(flush(sink), SRLOAD_ERR_LOAD);

    /* The batches may end in any order. */
    for (int i = 0; i < 2; i++) {
        srload_event *event = await_event(sink, SRLOAD_EVENT_FAILED);
        bool is_null = strstr(srload_event_row(event, 0, NULL, NULL), "27") != NULL;
        ck_assert_uint_eq(srload_event_first_row_number(event), is_null ? 27 : 13);
        ck_assert_pstr_eq(srload_event_column(event), is_null ? "p" : NULL);
        srload_event_free(event);
    }
    srload_sink_free(sink);
}
END_TEST

START_TEST(more_bad_rows_than_one_log_holds_are_all_named)
{
    srload_sink *sink = open_parts(formats[_i], NO_TIMER);
    for (int k = 0; k < 200; k++) {
        append_part(sink, k, 1);
        assert_ok(append_raw(sink, text_of(_i == 0 ? "{\"k\":\"x%d;\"}" : "x%d;|v|1|\\N", k)));
    }

    const json_t *failed = flush_to_failure(sink, "bad_rows");

    for (int k = 0; k < 200; k++) {
        assert_has(text_at(failed, k, "reason"), text_of("x%d;", k));
    }
    assert_keys("parts", 200);
    ck_assert_int_eq(count_requests("be", "load"), 5);
    finish(sink);
}
END_TEST

/* Each pair is a bad row, and a good one that the bad one's entry could be taken to mean. */
static const char *const look_alikes[][2] = {
    {"{'k':0,'v':'a','t':'2030-01-01 00:00:00.5'}", "{'k':0,'v':'a','t':'2020-01-01 00:00:00.5'}"},
    {"{'k':0,'v':'a','j':[1],'n':null}", "{'k':0,'v':'a','j':[1]}"},
    {"{'k':0,'v':'NULL','n':null}", "{'k':0,'v':null}"},
    {"{'k':0,'v':'a\\u0027, 2020-01-01 00:00:00, NULL, 1]','n':null}", "{'k':0,'v':'a'}"},
    {"{'k':1,'v':'\\nError: x. Row: [0, \\u0027a\\u0027, 2020-01-01 00:00:00, NULL, 1]\\nError: x. "
     "Row: ','n':null}",
     "{'k':0,'v':'a'}"},
    {"{'k':1,'v':'. Row: [0, \\u0027a\\u0027, 2020-01-01 00:00:00, [1], " LONG_TEXT LONG_TEXT "'}",
     "{'k':0,'v':'a','j':[1]}"},
};

/* The option schema hides the table's NOT NULL and length, so that typed rows can break them. */
START_TEST(a_row_that_looks_like_the_bad_one_is_never_blamed)
{
    const char *const *pair = look_alikes[_i / 4];
    bool is_bad_first = _i / 2 % 2;
    run_sql("CREATE TABLE alike (k INT NOT NULL, v VARCHAR(128), t DATETIME NOT NULL DEFAULT "
            "'2020-01-01 00:00:00', j JSON, n INT NOT NULL DEFAULT '1') DUPLICATE KEY (k) "
            "PARTITION BY RANGE (t) (PARTITION past VALUES LESS THAN ('2025-01-01 00:00:00'))");
    srload_sink *sink = open_sink("alike", formats[_i % 2], NO_TIMER,
                                  "schema=k INT, v VARCHAR, t DATETIME DEFAULT "
                                  "'2020-01-01 00:00:00', j JSON, n INT DEFAULT '1'");
    assert_ok(put_json(sink, "%s", pair[!is_bad_first]));
    assert_ok(put_json(sink, "%s", pair[is_bad_first]));

    flush_to_failure(sink, "bad_rows");

    assert_outcomes(sink, 1, 1, 0);
    assert_rows("SELECT k, year(t), n FROM alike", "[[0,2020,1]]");
    finish(sink);
}
END_TEST

/* The bad row is listed as [0, NULL, 1, 100], which starts as the good one would have. */
START_TEST(a_column_that_was_added_unnoticed_shifts_no_blame)
{
    run_sql("CREATE TABLE shifted (k INT NOT NULL, a INT, p INT) DUPLICATE KEY (k) "
            "PARTITION BY RANGE (p) (PARTITION low VALUES LESS THAN ('100'))");
    srload_sink *sink = open_sink("shifted", formats[_i], NO_TIMER, "schema_refresh_ms=3600000");
    run_sql("ALTER TABLE shifted ADD COLUMN added INT AFTER k");
    assert_ok(put_json(sink, "{'k':0,'a':null,'p':1}"));
    assert_ok(put_json(sink, "{'k':0,'a':1,'p':100}"));

    ck_assert_str_eq(joined(flush_to_failure(sink, "bad_rows"), "row"),
                     double_quoted("{'k':0,'a':1,'p':100}"));
    assert_rows("SELECT * FROM shifted", "[[0,null,null,1]]");
    finish(sink);
}
END_TEST

START_TEST(a_row_of_any_scalar_types_is_named_by_its_list_of_values)
{
    run_sql("CREATE TABLE wide (k INT NOT NULL, b BOOLEAN, l LARGEINT, f DOUBLE, n DECIMAL(9,2), "
            "d DATE, t DATETIME, u DATETIME, v STRING, z DATETIME DEFAULT CURRENT_TIMESTAMP, "
            "p INT) DUPLICATE KEY (k) "
            "PARTITION BY RANGE (p) (PARTITION low VALUES LESS THAN ('100'))");
    srload_sink *sink = open_sink("wide", formats[_i], NO_TIMER);
    for (int p = 90; p <= 100; p++) {
        assert_ok(put_json(sink,
                           "{'k':0,'b':true,'l':-170141183460469231731687303715884105727,"
                           "'f':0.123456789,'n':1.5,'d':'2024-01-02','t':'2024-01-02T03:04:05',"
                           "'u':'2024-01-02 03:04:05.25','v':'a\\'\\u0027\\n], é','p':%d}",
                           p));
    }

    assert_has(joined(flush_to_failure(sink, "bad_rows"), "row"), "\"p\":100}");
    assert_rows("SELECT count(*), max(p) FROM wide", "[[10,99]]");
    ck_assert_int_eq(count_requests("be", "load"), BY_NAME);
    finish(sink);
}
END_TEST

START_TEST(an_entry_without_its_row_still_gives_the_reason)
{
    set_cluster("{'old_error_log':true}");
    run_sql("CREATE TABLE prices (k INT NOT NULL, price DECIMAL(4,2)) DUPLICATE KEY (k)");
    srload_sink *sink = open_sink("prices", NO_TIMER, "expression.price=price * 100");
    for (int k = 0; k < 100; k++) {
        assert_ok(put_json(sink, "{'k':%d,'price':%d}", k == 99 ? -1 : k, k == 99));
    }

    const json_t *failed = flush_to_failure(sink, "bad_rows");

    ck_assert_str_eq(joined(failed, "row"), double_quoted("{'k':-1,'price':1}"));
    assert_has(text_at(failed, 0, "reason"), "Decimal '100.00' is out of range");
    ck_assert_int_gt(count_requests("be", "load"), BY_NAME);
    assert_keys("prices", 99);
    finish(sink);
}
END_TEST

START_TEST(a_batch_that_is_all_bad_takes_one_load)
{
    if (_i == 1) {
        hide_error_logs();
    }
    srload_sink *sink = open_parts("format=json", NO_TIMER);
    for (int k = 0; k < 5000; k++) {
        append_part(sink, k, 100);
    }

    const json_t *failed = flush_to_failure(sink, "bad_rows");

    ck_assert_int_eq(json_array_size(failed), 5000);
    assert_has(text_at(failed, 0, "reason"), _i == 1 ? "filtered rows" : NO_PARTITION);
    ck_assert_int_eq(count_requests("be", "load"), 1);
    assert_keys("parts", 0);
    finish(sink);
}
END_TEST

static const int load_limits[] = {1, 5, 64};

/* Without a log, nothing says that the order of a computed column's input means anything. */
static srload_sink *open_for_halving(const char *option)
{
    hide_error_logs();
    srload_sink_free(open_parts("format=json", NO_TIMER));
    return open_sink("parts", NO_TIMER, "expression.p=p + 0", option);
}

START_TEST(by_default_the_search_goes_on_until_every_good_row_has_loaded)
{
    srload_sink *sink = open_for_halving(NULL);
    for (int k = 0; k < 400; k++) {
        append_part(sink, k, 1);
        if (k % 10 == 0) {
            append_part(sink, -1, 100);
        }
    }

    flush_to_failure(sink, "bad_rows");

    assert_outcomes(sink, 400, 40, 0);
    assert_keys("parts", 400);
    finish(sink);
}
END_TEST

/* The server counts the whole load as bad, and names no row. */
START_TEST(a_null_id_that_spoils_its_neighbours_fails_alone)
{
    set_cluster("{'null_id_spoils_chunk':true}");
    run_sql("CREATE TABLE numbered (k INT NOT NULL, id BIGINT NOT NULL AUTO_INCREMENT) "
            "DUPLICATE KEY (k)");
    srload_sink *sink = open_sink("numbered", NO_TIMER, "columns=k,id");
    for (int k = 0; k <= 20; k++) {
        assert_ok(append_raw(sink, text_of("{\"k\":%d,\"id\":%s}", k, k < 20 ? "1" : "null")));
    }

    assert_has(text_at(flush_to_failure(sink, "bad_rows"), 0, "reason"), "auto increment");

    assert_outcomes(sink, 20, 1, 0);
    assert_keys("numbered", 20);
    finish(sink);
}
END_TEST

START_TEST(isolate_max_loads_ends_the_search_and_what_is_left_comes_back)
{
    srload_sink *sink = open_for_halving(text_of("isolate_max_loads=%d", load_limits[_i]));
    for (int k = 0; k < 1000; k++) {
        append_part(sink, k, k >= 500 && k % 2 == 1 ? 100 : 1);
    }

    assert_status(flush(sink), SRLOAD_ERR_LOAD);

    const json_t *failed = collect_undelivered(sink);
    int failed_count = (int)json_array_size(failed);
    ck_assert_int_eq(count_requests("be", "load"), 1 + load_limits[_i]);
    ck_assert_str_eq(text_at(failed, failed_count - 1, "cause"), "isolation_exhausted");
    assert_outcomes(sink, 1000 - failed_count, failed_count, 0);
    ck_assert_int_le(failed_count, 500);

    run_sql("ALTER TABLE parts ADD PARTITION high VALUES LESS THAN ('200')");
    assert_ok(srload_sink_acknowledge(sink, ERR));
    for (int i = 0; i < failed_count; i++) {
        assert_ok(append_json(sink, text_at(failed, i, "row")));
    }
    finish(sink);
    assert_keys("parts", 1000);
}
END_TEST

START_TEST(fail_batch_hands_back_every_row_after_one_load)
{
    srload_sink *sink = open_parts(formats[_i], "on_bad_row=fail_batch");
    for (int k = 0; k < 10; k++) {
        append_part(sink, k, k == 4 ? 100 : 1);
    }

    const json_t *failed = flush_to_failure(sink, "bad_rows");

    ck_assert_int_eq(json_array_size(failed), 10);
    assert_has(text_at(failed, 0, "reason"), NO_PARTITION);
    ck_assert_int_eq(count_requests("be", "load"), 1);
    assert_keys("parts", 0);
    finish(sink);
}
END_TEST

START_TEST(only_the_bad_rows_become_dead_letters)
{
    const char *path = scratch_path("letters");
    srload_sink *sink = open_parts(formats[_i], text_of("dead_letter_path=%s", path));
    append_part(sink, 0, 1);
    append_part(sink, -1, 100);
    append_part(sink, 1, 1);
    assert_ok(append_raw(sink, _i == 0 ? "{\"k\":null}" : "\\N|v|1|\\N"));
    assert_ok(srload_sink_mark(sink, 7, ERR));

    ck_assert_int_eq(json_array_size(flush_to_failure(sink, "bad_rows")), 0);

    const char *letters = read_file(path);
    const char *second = strchr(letters, '\n') + 1;
    const char *first = text_of("%.*s", (int)(second - letters), letters);
    assert_has(first, NO_PARTITION);
    assert_has(first, double_quoted("'row':{'k':-1,'v':'v','p':100,'d':null}}\n"));
    assert_has(second, "non-nullable column 'k'");
    assert_has(second, "\"raw\":");
    ck_assert_str_eq(strchr(second, '\n'), "\n");
    ck_assert_uint_eq(counter(sink, "rows_dead_lettered"), 2);
    ck_assert_uint_eq(counter(sink, "bytes_buffered"), 0);
    ck_assert_uint_eq(counter(sink, "mark_settled"), 7);
    assert_keys("parts", 2);
    finish(sink);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("bad rows");
    TCase *tests = standin_case(suite);
    tcase_add_loop_test(tests, one_bad_row_among_1000_loads_the_other_999, 0,
                        COUNT(bad_rows) * COUNT(places));
    tcase_add_loop_test(tests, each_of_several_bad_rows_has_its_own_reason, 0, 2);
    tcase_add_test(tests, an_event_says_which_row_was_rejected_and_for_which_column);
    tcase_add_loop_test(tests, more_bad_rows_than_one_log_holds_are_all_named, 0, 2);
    tcase_add_loop_test(tests, a_row_that_looks_like_the_bad_one_is_never_blamed, 0,
                        4 * COUNT(look_alikes));
    tcase_add_loop_test(tests, a_column_that_was_added_unnoticed_shifts_no_blame, 0, 2);
    tcase_add_loop_test(tests, a_row_of_any_scalar_types_is_named_by_its_list_of_values, 0, 2);
    tcase_add_test(tests, an_entry_without_its_row_still_gives_the_reason);
    tcase_add_loop_test(tests, a_batch_that_is_all_bad_takes_one_load, 0, 2);
    tcase_add_test(tests, by_default_the_search_goes_on_until_every_good_row_has_loaded);
    tcase_add_test(tests, a_null_id_that_spoils_its_neighbours_fails_alone);
    tcase_add_loop_test(tests, isolate_max_loads_ends_the_search_and_what_is_left_comes_back, 0,
                        COUNT(load_limits));
    tcase_add_loop_test(tests, fail_batch_hands_back_every_row_after_one_load, 0, 2);
    tcase_add_loop_test(tests, only_the_bad_rows_become_dead_letters, 0, 2);
    return suite;
}
