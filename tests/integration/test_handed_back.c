/* A row that comes back, by an event or by the file, has the same effect when appended again. */
#include <stdbool.h>

#include "scene.h"

#define FIVE_NULLS "\001\\N\001\\N\001\\N\001\\N\001\\N\001"

static const struct {
    const char *format;
    const char *raw_upsert;
    const char *raw_delete;
    bool uses_file;
} ways[] = {
    {"format=json", "{ \"k\":6, \"n\":6, \"__op\":0 }", "{\"k\":7,\"n\":0,\"__op\":1}", false},
    {"format=json", "{ \"k\":6, \"n\":6, \"__op\":0 }", "{\"k\":7,\"n\":0,\"__op\":1}", true},
    {"format=csv", "6\0016" FIVE_NULLS "0", "7\0010" FIVE_NULLS "1", false},
    {"format=csv", "6\0016" FIVE_NULLS "0", "7\0010" FIVE_NULLS "1", true},
};

static srload_sink *open_new_table(const char *table, int way)
{
    run_sql("CREATE TABLE %s (k INT NOT NULL, n LARGEINT NOT NULL DEFAULT \"42\", s VARCHAR(32), "
            "d DECIMAL(38,9), t DATETIME, b VARBINARY(8), a ARRAY<INT>) PRIMARY KEY (k)",
            table);
    srload_sink *sink =
        open_sink(table, ways[way].format, "enable_upsert_delete=true", "on_failure=continue",
                  "timezone=+02:00", NO_TIMER,
                  text_of("dead_letter_path=%s", ways[way].uses_file ? scratch_path(table) : ""));
    for (int k = 4; k <= 8; k++) {
        assert_ok(append_json(sink, text_of("{\"k\":%d,\"s\":\"old\"}", k)));
    }
    assert_ok(flush(sink));
    return sink;
}

static srload_status delete_key(srload_sink *sink, int k)
{
    srload_value none = srload_absent();
    return delete_row(sink, srload_int(k), none, none, none, none, none, none);
}

static void make_changes(srload_sink *sink, int way)
{
    srload_value null = srload_null();
    const char *decimal = "12345678901234567890123456789.123456789";
    assert_ok(append_row(
        sink, srload_int(1), srload_cstr("-170141183460469231731687303715884105727"),
        srload_cstr("\"\\\n\t\xc3\xa9"), srload_decimal(decimal, strlen(decimal)),
        srload_instant(1700000000123456), srload_bytes("\0\xff\n", 3), srload_json("[1,null]", 8)));
    assert_ok(append_row(sink, srload_int(2), srload_absent(), srload_cstr(""), null, null,
                         srload_bytes("", 0), null));
    assert_ok(append_json(sink, "{\"K\":3,\"s\":\"null\",\"d\":1.50,\"b\":\"AP8=\"}"));
    assert_ok(delete_key(sink, 4));

    /* This delete is left out of the body, but it is one of the rows. */
    assert_ok(delete_key(sink, 5));
    assert_ok(append_json(sink, "{\"k\":5,\"n\":5}"));

    assert_ok(append_raw(sink, ways[way].raw_upsert));
    assert_ok(append_raw(sink, ways[way].raw_delete));
    assert_ok(append_json(sink, "{\"k\":8,\"__op\":1}"));
}

static void append_from_events(srload_sink *sink, int row_count)
{
    while (row_count > 0) {
        srload_event *event = await_event(sink, SRLOAD_EVENT_FAILED);
        for (int i = 0; i < count_held_rows(event); i++, row_count--) {
            size_t size;
            int is_raw;
            const char *row = srload_event_row(event, i, &size, &is_raw);
            ck_assert_uint_eq(size, strlen(row));
            assert_ok(is_raw ? append_raw(sink, row) : append_json(sink, row));
        }
        srload_event_free(event);
    }
}

/* A JSON library would round the long numbers, so a row is cut out of its line as text. */
static void append_from_file(srload_sink *sink, const char *lines)
{
    for (size_t size; (size = strcspn(lines, "\n")) > 0; lines += size + 1) {
        const char *line = text_of("%.*s", (int)size, lines);
        const char *row = strstr(line, ",\"row\":");
        if (row != NULL) {
            row += strlen(",\"row\":");
            assert_ok(srload_sink_append_json(sink, row, strlen(row) - 1, ERR));
        } else {
            json_t *letter = json_loads(line, 0, NULL);
            assert_ok(append_raw(sink, json_string_value(json_object_get(letter, "raw"))));
            json_decref(letter);
        }
    }
}

static const char *contents_of(const char *table)
{
    return json_text(query("SELECT k, n, s, d, t, hex(b), a FROM %s ORDER BY k", table));
}

START_TEST(rows_appended_again_have_the_effect_they_would_have_had)
{
    srload_sink *sink = open_new_table("direct", _i);
    make_changes(sink, _i);
    finish(sink);

    sink = open_new_table("again", _i);
    refuse_loads(1);
    make_changes(sink, _i);
    assert_status(flush(sink), SRLOAD_ERR_LOAD);
    assert_outcomes(sink, 5, 9, 0);
    assert_ok(srload_sink_acknowledge(sink, ERR));
    if (ways[_i].uses_file) {
        append_from_file(sink, read_file(scratch_path("again")));
    } else {
        append_from_events(sink, 9);
    }
    finish(sink);

    assert_rows("SELECT k FROM again ORDER BY k", "[[1],[2],[3],[5],[6]]");
    ck_assert_str_eq(contents_of("again"), contents_of("direct"));
}
END_TEST

START_TEST(a_raw_row_comes_back_as_it_was_given)
{
    srload_sink *sink = open_sink("events", ways[_i].format);
    refuse_loads(1);
    assert_ok(append_raw(sink, ways[_i].raw_upsert));
    assert_status(flush(sink), SRLOAD_ERR_LOAD);

    int is_raw = 0;
    srload_event *event = await_event(sink, SRLOAD_EVENT_FAILED);
    ck_assert_pstr_eq(srload_event_row(event, 0, NULL, &is_raw), ways[_i].raw_upsert);
    ck_assert(is_raw);
    srload_event_free(event);
    srload_sink_free(sink);
}
END_TEST

static const char *const formats[] = {"format=json", "format=csv"};

START_TEST(a_value_left_to_current_timestamp_comes_back_absent)
{
    run_sql("CREATE TABLE stamped (k INT NOT NULL, t DATETIME DEFAULT CURRENT_TIMESTAMP) "
            "DUPLICATE KEY (k)");
    srload_sink *sink = open_sink("stamped", formats[_i], NO_TIMER);
    refuse_loads(1);
    assert_ok(append_row(sink, srload_int(1), srload_absent()));
    assert_ok(append_row(sink, srload_int(2), srload_null()));
    assert_status(flush(sink), SRLOAD_ERR_LOAD);
    assert_ok(srload_sink_acknowledge(sink, ERR));

    append_from_events(sink, 2);
    finish(sink);

    assert_rows("SELECT k, t IS NULL FROM stamped ORDER BY k", "[[1,0],[2,1]]");
}
END_TEST

START_TEST(unchecked_values_come_back_too)
{
    srload_sink *sink = open_sink("events", formats[_i], "schema=none", "columns=k,v", NO_TIMER);
    refuse_loads(1);
    assert_ok(append_row(sink, srload_int(1), srload_cstr("007")));
    assert_ok(append_row(sink, srload_int(2), srload_null()));
    assert_status(flush(sink), SRLOAD_ERR_LOAD);
    assert_ok(srload_sink_acknowledge(sink, ERR));

    append_from_events(sink, 2);
    finish(sink);

    assert_rows("SELECT k, v FROM events ORDER BY k", "[[1,\"007\"],[2,null]]");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("handed back");
    TCase *tests = standin_case(suite);
    tcase_add_loop_test(tests, rows_appended_again_have_the_effect_they_would_have_had, 0,
                        COUNT(ways));
    tcase_add_loop_test(tests, a_raw_row_comes_back_as_it_was_given, 0, COUNT(ways));
    tcase_add_loop_test(tests, a_value_left_to_current_timestamp_comes_back_absent, 0,
                        COUNT(formats));
    tcase_add_loop_test(tests, unchecked_values_come_back_too, 0, COUNT(formats));
    return suite;
}
