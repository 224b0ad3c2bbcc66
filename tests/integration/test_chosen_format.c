/* Without the option `format`: which loads are CSV, and that the choice costs the host nothing. */
#include <math.h>
#include <pthread.h>

#include "spool_scene.h"
#include "undelivered.h"

#define NULL_LOOKALIKE "\\N"

/* One letter for each load that a BE has got: c for CSV, and j for JSON. */
static const char *formats_sent(void)
{
    const json_t *loads = requests_to("be", "load");
    const char *letters = "";
    for (int i = 0; i < (int)json_array_size(loads); i++) {
        letters = text_of("%s%.1s", letters, header_at(loads, i, "format"));
    }
    return letters;
}

static srload_status append_text(srload_sink *sink, int k, const char *text)
{
    return append_row(sink, srload_int(k), srload_cstr(text));
}

static const struct {
    const char *type, *option, *format;
} tables[] = {
    {"DECIMAL(38,9)", NULL, "c"},
    {"VARBINARY(8)", NULL, "c"},
    {"ARRAY<MAP<VARCHAR(8),DOUBLE>>", NULL, "c"},
    {"INT", "schema=k INT NOT NULL, v INT", "c"},
    {"INT", "column_separator=N", "c"},
    {"JSON", "columns=k", "c"},
    {"JSON", NULL, "j"},
    {"ARRAY<JSON>", NULL, "j"},
    {"ARRAY<STRUCT<a INT>>", NULL, "j"},
    {"INT", "schema=k INT NOT NULL, v ANY", "j"},
    {"INT", "expression.v=v + 1", "j"},
    {"INT", "on_bad_row=fail_batch", "j"},
    {"INT", "header.max_filter_ratio=0.1", "j"},
    {"INT", "format=json", "j"},
};

START_TEST(the_fields_and_the_options_choose_the_format)
{
    run_sql("CREATE TABLE t (k INT NOT NULL, v %s) DUPLICATE KEY (k)", tables[_i].type);
    srload_sink *sink = open_sink("t", tables[_i].option);

    assert_ok(put_json(sink, "{'k':0}"));
    finish(sink);

    ck_assert_str_eq(formats_sent(), tables[_i].format);
    assert_keys("t", 1);
}
END_TEST

static const struct {
    const char *type, *option, *format;
} old_tables[] = {
    {"BIGINT", NULL, "c"},
    {"FLOAT", NULL, "j"},
    {"DOUBLE", NULL, "j"},
    {"ARRAY<DOUBLE>", "schema=k INT NOT NULL, v ARRAY<DOUBLE>", "j"},
};

START_TEST(reals_go_as_json_to_a_server_that_may_be_too_old_to_read_them_exactly)
{
    set_cluster("{'no_http_sql':true,'no_v2_schema':true}");
    run_sql("CREATE TABLE t (k INT NOT NULL, v %s) DUPLICATE KEY (k)", old_tables[_i].type);
    srload_sink *sink = open_sink("t", old_tables[_i].option);

    assert_ok(put_json(sink, "{'k':0,'v':null}"));
    finish(sink);

    ck_assert_str_eq(formats_sent(), old_tables[_i].format);
}
END_TEST

static const struct {
    const char *text, *formats;
} texts[] = {
    {"a\nb\r\n\t", "c"}, {"\"a\",'b'", "c"}, {"\\ \\n \\N", "c"}, {"", "c"},
    {"数量 😀", "c"},     {"a\x01", "cj"},    {"\x02", "cj"},      {NULL_LOOKALIKE, "cj"},
};

START_TEST(only_text_that_csv_cannot_carry_goes_as_json)
{
    srload_sink *sink = open_sink("events", NO_TIMER, "max_in_flight=1");

    assert_ok(append_text(sink, 0, "v"));
    assert_ok(append_text(sink, 1, texts[_i].text));
    assert_ok(append_text(sink, 2, "v"));

    ck_assert_uint_eq(counter(sink, "rows_refused"), 0);
    finish(sink);
    ck_assert_str_eq(formats_sent(), texts[_i].formats);
    const json_t *stored = json_array_get(query("SELECT v FROM events WHERE k = 1"), 0);
    ck_assert_str_eq(json_string_value(json_array_get(stored, 0)), texts[_i].text);
    assert_keys("events", 3);
}
END_TEST

/* The sink learns of this generated column too late, or from the option `schema` not at all. */
START_TEST(a_real_that_an_unknown_cast_would_make_null_comes_back)
{
    run_sql("CREATE TABLE t (k INT NOT NULL, v DOUBLE) DUPLICATE KEY (k)");
    srload_sink *sink = open_sink("t", NO_TIMER, _i % 2 ? "schema=k INT NOT NULL, v DOUBLE" : NULL);
    assert_ok(append_row(sink, srload_int(0), srload_double(0.5)));
    assert_ok(append_row(sink, srload_int(1), srload_double(_i / 2 ? NAN : -INFINITY)));

    run_sql("CREATE TABLE u (k INT NOT NULL, v DOUBLE, twice DOUBLE AS v * 2) DUPLICATE KEY (k)");
    run_sql("ALTER TABLE t SWAP WITH u");

    ck_assert_str_eq(joined(flush_to_failure(sink, "bad_rows"), "row"),
                     double_quoted(_i / 2 ? "{'k':1,'v':'nan'}" : "{'k':1,'v':'-inf'}"));
    assert_keys("t", 1);
    srload_sink_free(sink);
}
END_TEST

START_TEST(a_small_checkpoint_is_one_transaction_whatever_its_rows_hold)
{
    srload_sink *sink = open_sink("events", NO_TIMER, "transactional=true");
    assert_ok(append_text(sink, 0, "v"));
    assert_ok(append_text(sink, 1, NULL_LOOKALIKE));

    assert_ok(flush(sink));

    ck_assert_uint_eq(counter(sink, "rows_prepared"), 2);
    ck_assert_int_eq(count_requests("be", "txn_begin"), 1);
    srload_sink_free(sink);
}
END_TEST

START_TEST(a_raw_row_is_json)
{
    srload_sink *sink = open_sink("keyed", NO_TIMER);
    assert_error(append_raw(sink, "0\x01v"), SRLOAD_ERR_ROW, "invalid_json");

    assert_ok(append_raw(sink, "{\"k\":0,\"v\":\"raw\"}"));
    finish(sink);

    ck_assert_str_eq(formats_sent(), "j");
    assert_rows("SELECT k, v FROM keyed", "[[0,\"raw\"]]");
}
END_TEST

START_TEST(a_row_that_neither_format_carries_is_refused_once_and_at_its_place)
{
    srload_sink *sink = open_sink("events", NO_TIMER);
    const srload_value values[] = {srload_int(0), srload_cstr("v"),
                                   srload_int(1), srload_cstr(NULL_LOOKALIKE),
                                   srload_int(2), srload_cstr("\x01 is one too many")};
    size_t taken = 0;

    assert_error(srload_sink_append_rows(sink, values, 2, 3, &taken, ERR), SRLOAD_ERR_ROW,
                 "too_long");

    ck_assert_uint_eq(taken, 2);
    ck_assert_uint_eq(counter(sink, "rows_refused"), 1);
    finish(sink);
    assert_keys("events", 2);
}
END_TEST

enum {
    BATCH_ROWS = 10,
    BATCH_COUNT = 40,
    ROW_COUNT = BATCH_ROWS * BATCH_COUNT,
};

/* Rows this far apart need JSON. */
static const int periods[] = {2, BATCH_ROWS + 1, 5 * BATCH_ROWS + 1};

START_TEST(rows_that_alternate_cost_few_more_loads)
{
    srload_sink *sink = open_sink("events", NO_TIMER, text_of("batch_max_rows=%d", BATCH_ROWS));
    bool is_raw = _i % 2;
    int period = periods[_i / 2];

    for (int k = 0; k < ROW_COUNT; k++) {
        if (k % period != 1) {
            assert_ok(append_text(sink, k, "v"));
        } else {
            assert_ok(is_raw ? append_raw(sink, text_of("{\"k\":%d}", k))
                             : append_text(sink, k, NULL_LOOKALIKE));
        }
    }
    finish(sink);

    ck_assert_int_le(count_requests("be", "load"), BATCH_COUNT + 4);
    assert_keys("events", ROW_COUNT);
}
END_TEST

START_TEST(csv_returns_after_a_pause_and_the_order_holds)
{
    srload_sink *sink = open_sink("keyed", NO_TIMER, "batch_max_rows=2");

    for (int i = 0; i < 13; i++) {
        assert_ok(append_text(sink, 0, i == 1 ? NULL_LOOKALIKE : text_of("%d", i)));
    }
    finish(sink);

    ck_assert_str_eq(formats_sent(), "cjjjjcc");
    assert_rows("SELECT v FROM keyed", "[[\"12\"]]");
}
END_TEST

START_TEST(csv_returns_within_one_call_of_many_rows)
{
    enum {
        MANY = 8000
    };
    static srload_value values[2 * MANY];
    for (size_t k = 0; k < MANY; k++) {
        values[2 * k] = srload_int((int64_t)k);
        values[2 * k + 1] = srload_cstr(k == 0 ? NULL_LOOKALIKE : "v");
    }
    srload_sink *sink = open_sink("events", NO_TIMER, "batch_max_bytes=16KiB", "max_in_flight=1");

    assert_ok(srload_sink_append_rows(sink, values, 2, MANY, NULL, ERR));
    finish(sink);

    assert_has(formats_sent(), "jjjjjc");
    assert_keys("events", MANY);
}
END_TEST

typedef struct writer {
    srload_sink *sink;
    int first, refused_count;
} writer;

static void *write_some_odd_rows(void *argument)
{
    writer *self = argument;
    for (int k = self->first; k < self->first + ROW_COUNT; k++) {
        srload_value row[] = {srload_int(k), srload_cstr(k % 97 == 0 ? NULL_LOOKALIKE : "v")};
        self->refused_count += srload_sink_append_row(self->sink, row, 2, NULL) != SRLOAD_OK;
    }
    return NULL;
}

START_TEST(no_row_is_refused_while_other_threads_change_the_format)
{
    srload_sink *sink = open_sink("events", "batch_max_rows=20");
    writer writers[3];
    pthread_t threads[COUNT(writers)];
    for (int i = 0; i < COUNT(writers); i++) {
        writers[i] = (writer){sink, i * ROW_COUNT, 0};
        ck_assert_int_eq(pthread_create(&threads[i], NULL, write_some_odd_rows, &writers[i]), 0);
    }

    for (int i = 0; i < COUNT(writers); i++) {
        pthread_join(threads[i], NULL);
        ck_assert_int_eq(writers[i].refused_count, 0);
    }
    finish(sink);
    assert_keys("events", COUNT(writers) * ROW_COUNT);
}
END_TEST

enum {
    LARGE_CALL_ROWS = 3000,
    LARGE_CALL_TEXT_BYTES = 300,
};

/* Each key comes twice in a row, and must end with the second value. */
static void *make_a_large_call(void *argument)
{
    writer *self = argument;
    char text[LARGE_CALL_TEXT_BYTES];
    srload_value values[LARGE_CALL_ROWS][3];
    memset(text, 'v', sizeof text);
    for (int i = 0; i < LARGE_CALL_ROWS; i++) {
        values[i][0] = srload_int(self->first + i / 2);
        values[i][1] = srload_int(i % 2);
        values[i][2] =
            i % 1301 == 700 ? srload_cstr(NULL_LOOKALIKE) : srload_text(text, sizeof text);
    }
    self->refused_count +=
        srload_sink_append_rows(self->sink, values[0], 3, LARGE_CALL_ROWS, NULL, NULL) != SRLOAD_OK;
    return NULL;
}

START_TEST(large_calls_keep_their_order_while_the_format_changes_and_the_buffer_is_full)
{
    run_sql("CREATE TABLE t (k INT NOT NULL, is_second INT, v STRING) PRIMARY KEY (k)");
    srload_sink *sink =
        open_sink("t", "encode_threads=4", "buffer_max_bytes=256KiB", "batch_max_bytes=64KiB");
    writer writers[2];
    pthread_t threads[COUNT(writers)];
    for (int i = 0; i < COUNT(writers); i++) {
        writers[i] = (writer){sink, i * LARGE_CALL_ROWS / 2, 0};
        ck_assert_int_eq(pthread_create(&threads[i], NULL, make_a_large_call, &writers[i]), 0);
    }

    for (int i = 0; i < COUNT(writers); i++) {
        pthread_join(threads[i], NULL);
        ck_assert_int_eq(writers[i].refused_count, 0);
    }
    assert_ok(flush(sink));

    assert_outcomes(sink, COUNT(writers) * LARGE_CALL_ROWS, 0, 0);
    assert_rows("SELECT min(is_second) FROM t", "[[1]]");
    assert_keys("t", COUNT(writers) * LARGE_CALL_ROWS / 2);
    finish(sink);
}
END_TEST

START_TEST(the_choice_follows_a_table_that_changes)
{
    srload_sink *sink = open_sink("events", NO_TIMER);
    run_sql("ALTER TABLE events ADD COLUMN s STRUCT<a INT>");
    load_keys(sink, 0, 1);

    assert_ok(put_json(sink, "{'k':1,'s':{'a':2}}"));
    assert_ok(flush(sink));
    run_sql("ALTER TABLE events DROP COLUMN s");
    load_keys(sink, 2, 1);
    load_keys(sink, 3, 1);
    finish(sink);

    ck_assert_str_eq(formats_sent(), "cjjc");
    assert_keys("events", 4);
}
END_TEST

START_TEST(a_later_sink_reads_each_spool_file_in_its_own_format)
{
    srload_sink *sink = open_sink("events", SPOOL, NO_SERVER, NO_TIMER);
    assert_ok(append_text(sink, 0, "v"));
    assert_ok(append_text(sink, 1, NULL_LOOKALIKE));
    srload_sink_free(sink);

    finish(open_sink("events", SPOOL, "max_in_flight=1", _i == 0 ? "format=json" : "format=csv"));

    ck_assert_str_eq(formats_sent(), "cj");
    assert_rows("SELECT v FROM events ORDER BY k", "[[\"v\"],[\"\\\\N\"]]");
}
END_TEST

START_TEST(a_spooled_row_comes_back_as_json_would_give_it)
{
    const char *columns = "k INT NOT NULL, d DECIMAL(38,1), a ARRAY<LARGEINT>";
    run_sql("CREATE TABLE t (%s) DUPLICATE KEY (k)", columns);
    srload_sink *sink = open_sink("t", SPOOL, NO_SERVER, text_of("schema=%s", columns), NO_TIMER);
    assert_ok(put_json(sink, "{'k':1,'d':9007199254740993.5,'a':[7]}"));
    srload_sink_free(sink);
    refuse_loads(1);

    sink = open_sink("t", SPOOL);

    ck_assert_str_eq(joined(flush_to_failure(sink, "bad_request"), "row"),
                     double_quoted("{'k':1,'d':'9007199254740993.5','a':['7']}"));
    ck_assert_str_eq(formats_sent(), "c");
    srload_sink_free(sink);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("chosen format");
    TCase *tests = standin_case(suite);
    tcase_add_loop_test(tests, the_fields_and_the_options_choose_the_format, 0, COUNT(tables));
    tcase_add_loop_test(tests,
                        reals_go_as_json_to_a_server_that_may_be_too_old_to_read_them_exactly, 0,
                        COUNT(old_tables));
    tcase_add_loop_test(tests, only_text_that_csv_cannot_carry_goes_as_json, 0, COUNT(texts));
    tcase_add_loop_test(tests, a_real_that_an_unknown_cast_would_make_null_comes_back, 0, 4);
    tcase_add_test(tests, a_small_checkpoint_is_one_transaction_whatever_its_rows_hold);
    tcase_add_test(tests, a_raw_row_is_json);
    tcase_add_test(tests, a_row_that_neither_format_carries_is_refused_once_and_at_its_place);
    tcase_add_loop_test(tests, rows_that_alternate_cost_few_more_loads, 0, 2 * COUNT(periods));
    tcase_add_test(tests, csv_returns_after_a_pause_and_the_order_holds);
    tcase_add_test(tests, csv_returns_within_one_call_of_many_rows);
    tcase_add_test(tests, no_row_is_refused_while_other_threads_change_the_format);
    tcase_add_test(tests,
                   large_calls_keep_their_order_while_the_format_changes_and_the_buffer_is_full);
    tcase_add_test(tests, the_choice_follows_a_table_that_changes);
    tcase_add_loop_test(tests, a_later_sink_reads_each_spool_file_in_its_own_format, 0, 2);
    tcase_add_test(tests, a_spooled_row_comes_back_as_json_would_give_it);
    return suite;
}
