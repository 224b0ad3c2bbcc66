/* Arrow made by hand, for the sanitizers, and for what no sound producer would export. */
#include <errno.h>
#include <math.h>

#include "arrow_parts.h"
#include "scene.h"

static size_t taken;

static srload_status append_batch(srload_sink *sink, const arrow_part *batch)
{
    taken = SIZE_MAX;
    return srload_sink_append_arrow(sink, &batch->schema, &batch->array, &taken, ERR);
}

static srload_status append_stream(srload_sink *sink, arrow_source *source)
{
    srload_status status = srload_sink_append_arrow_stream(sink, &source->stream, &taken, ERR);
    ck_assert_int_eq(source->released, source->lent);
    return status;
}

/* Its column shows any value as text. */
static srload_sink *open_texts(void)
{
    run_sql("CREATE TABLE texts (k INT NOT NULL, v STRING) DUPLICATE KEY (k)");
    return open_sink("texts", "timezone=+01:00", "rounding=true", NO_TIMER);
}

#define BITS(byte) BUFFER(uint8_t, byte)
#define INTS(...) BUFFER(int32_t, __VA_ARGS__)
#define LONGS(...) BUFFER(int64_t, __VA_ARGS__)

static arrow_part *digits(void)
{
    return PART("c", 3, BITS(5), BUFFER(int8_t, 1, 2, 3));
}

static arrow_part *pair(arrow_part *key, arrow_part *value)
{
    return with_child(with_child(PART("+s", key->array.length, NULL), "a", key), "b", value);
}

static arrow_part *list_of(arrow_part *items)
{
    return with_child(PART("+l", 1, NULL, INTS(0, (int32_t)items->array.length)), "", items);
}

static arrow_part *map_of(arrow_part *entries)
{
    arrow_part *map = list_of(entries);
    map->schema.format = "+m";
    return map;
}

/* One view of its own bytes, and one of the buffer that follows. */
static arrow_part *views(int32_t size, int32_t buffer, int32_t start)
{
    return PART("vu", 2, NULL, INTS(1, 'a', 0, 0, size, 0, buffer, start), TEXT("-thirteen long"),
                LONGS(14));
}

START_TEST(each_layout_is_read_within_its_buffers)
{
    const struct {
        arrow_part *column;
        const char *stored;
    } cases[] = {
        {PART("n", 1, NULL), "NULL"},
        {PART("b", 3, BITS(3), BITS(2)), "false true NULL"},
        {digits(), "1 NULL 3"},
        {PART("s", 1, NULL, BUFFER(int16_t, -300)), "-300"},
        {PART("l", 1, NULL, LONGS(INT64_MIN)), "-9223372036854775808"},
        {PART("L", 2, NULL, LONGS(1, -1)), "1 18446744073709551615"},
        {PART("e", 3, NULL, BUFFER(uint16_t, 0xBE00, 0x7BFF, 0x8000)), "-1.5 65504.0 -0.0"},
        {PART("f", 1, NULL, BUFFER(float, 0.25F)), "0.25"},
        {PART("g", 1, NULL, (const char *)TEXT("-\0\0\0\0\0\0\xF8\x3F") + 1), "1.5"},
        {PART("d:9,2,32", 2, NULL, INTS(-5, 1234)), "-0.05 12.34"},
        {PART("d:38,-1", 1, NULL, LONGS(0, -1)), "-18446744073709551616e1"},
        {PART("tdD", 1, NULL, INTS(-1)), "1969-12-31"},
        {PART("tdm", 2, NULL, LONGS(86400000, 1000)), "1970-01-02 1970-01-01 00:00:01"},
        {PART("tsu:UTC", 1, NULL, LONGS(0)), "1970-01-01 01:00:00"},
        {PART("tsn:", 1, NULL, LONGS(-1001)), "1969-12-31 23:59:59.999999"},
        {PART("w:2", 2, NULL, TEXT("abcd")), "ab cd"},
        {PART("u", 2, BITS(2), INTS(0, 1, 3), TEXT("abc")), "NULL bc"},
        {PART("u", 1, NULL, INTS(0, 0), NULL), ""},
        {PART("Z", 1, NULL, LONGS(1, 3), TEXT("abc")), "bc"},
        {views(13, 0, 1), "a thirteen long"},
        {with_dictionary(PART("C", 3, BITS(3), BUFFER(uint8_t, 2, 1, 9)), digits()), "3 NULL NULL"},
        {list_of(digits()), "[1,null,3]"},
        {list_of(PART("u", 0, NULL, NULL, NULL)), "[]"},
        {list_of(PART("g", 1, NULL, BUFFER(double, 0.5))), "[0.5]"},
        {list_of(PART("tss:UTC", 1, NULL, LONGS(1))), "[\"1970-01-01 00:00:01Z\"]"},
        {with_child(PART("+vL", 2, NULL, LONGS(2, 0), LONGS(1, 2)), "", digits()), "[3] [1,null]"},
        {with_child(PART("+w:1", 2, BITS(1)), "", digits()), "[1] NULL"},
        {pair(PART("b", 1, NULL, BITS(1)), PART("L", 1, NULL, LONGS(-1))),
         "{\"a\":true,\"b\":18446744073709551615}"},
        {map_of(pair(PART("i", 2, NULL, INTS(7, 8)), digits())), "{\"7\":1,\"8\":null}"},
    };
    srload_sink *sink = open_texts();
    for (int i = 0; i < COUNT(cases); i++) {
        assert_ok(append_batch(sink, batch_of("v", cases[i].column, 10 * i)));
        ck_assert_uint_eq(taken, cases[i].column->array.length);
    }
    finish(sink);

    for (int i = 0; i < COUNT(cases); i++) {
        const json_t *rows =
            query("SELECT ifnull(v, 'NULL') FROM texts WHERE k BETWEEN %d AND %d ORDER BY k",
                  10 * i, 10 * i + 9);
        const char *stored = "";
        for (size_t row = 0; row < json_array_size(rows); row++) {
            stored = text_of("%s %s", stored,
                             json_string_value(json_array_get(json_array_get(rows, row), 0)));
        }
        ck_assert_str_eq(stored, text_of(" %s", cases[i].stored));
    }
}
END_TEST

static void assert_refused(srload_sink *sink, const arrow_part *batch, const char *cause, int row)
{
    assert_error(append_batch(sink, batch), SRLOAD_ERR_ROW, cause);
    ck_assert_uint_eq(taken, row);
    ck_assert_str_eq(srload_error_column(last_error), "v");
}

START_TEST(a_value_that_points_outside_its_array_is_refused)
{
    const struct {
        arrow_part *column;
        int row;
    } cases[] = {
        {PART("u", 2, NULL, INTS(0, 2, 1), TEXT("a")), 0},
        {PART("u", 3, NULL, INTS(0, 2, 1, 2), TEXT("ab")), 1},
        {PART("U", 1, NULL, LONGS(-1, 1), TEXT("a")), 0},
        {PART("z", 1, NULL, INTS(0, 1), NULL), 0},
        {views(14, 0, 1), 1},
        {views(13, 1, 0), 1},
        {views(13, -1, 0), 1},
        {views(13, 0, -1), 1},
        {views(-1, 0, 0), 1},
        {with_dictionary(PART("c", 2, NULL, BUFFER(int8_t, 0, -1)), digits()), 1},
        {with_dictionary(PART("c", 1, NULL, BUFFER(int8_t, 3)), digits()), 0},
        {with_child(PART("+l", 2, NULL, INTS(0, 3, 4)), "", digits()), 1},
        {with_child(PART("+L", 1, NULL, LONGS(-1, 0)), "", digits()), 0},
        {with_child(PART("+vL", 1, NULL, LONGS(1), LONGS(INT64_MAX)), "", digits()), 0},
    };
    srload_sink *sink = open_texts();
    for (int i = 0; i < COUNT(cases); i++) {
        assert_refused(sink, batch_of("v", cases[i].column, 0), "invalid_value", cases[i].row);
    }
    finish(sink);
}
END_TEST

START_TEST(an_array_of_the_wrong_shape_is_refused)
{
    arrow_part *cases[] = {
        digits(),
        digits(),
        digits(),
        digits(),
        digits(),
        digits(),
        digits(), /* Spoilt below. */
        with_dictionary(digits(), digits()),
        PART(NULL, 1, NULL, INTS(1)),
        PART("i", 1, NULL),
        PART("i", 1, NULL, NULL),
        PART("u", 1, NULL, INTS(0, 0)),
        PART("+l", 1, NULL, INTS(0, 0)),
        with_child(digits(), "", digits()),
        with_child(PART("+vl", 1, NULL, INTS(0), NULL), "", digits()),
        with_child(PART("+w:2", 2, NULL), "", digits()),
        with_child(PART("+s", 4, NULL), "", digits()),
        list_of(PART("n", -1, NULL)),
        map_of(digits()),
        with_dictionary(PART("f", 1, NULL, INTS(0)), digits()),
    };
    cases[0]->array.offset = -1;
    cases[1]->array.offset = INT64_MAX;
    cases[2]->array.buffers = NULL;
    cases[3]->array.release = NULL;
    cases[4]->schema.release = NULL;
    cases[5]->array.n_children = 1;
    cases[6]->array.null_count = 1;
    cases[6]->buffers[0] = NULL;
    cases[7]->array.dictionary = NULL;
    srload_sink *sink = open_texts();
    for (int i = 0; i < COUNT(cases); i++) {
        assert_refused(sink, batch_of("v", cases[i], 0), "invalid_value", 0);
    }
    ck_assert_uint_eq(counter(sink, "rows_refused"), COUNT(cases));
    finish(sink);
}
END_TEST

START_TEST(what_no_column_can_take_is_refused)
{
    static const char *const formats[] = {"",   "ii",      "tsu",       "d:",   "d:9",  "d:0,0",
                                          "w:", "d:9,2,8", "d:9,2,100", "w:-1", "w:1x", "\xFF\n"};
    srload_sink *sink = open_texts();
    for (int i = 0; i < COUNT(formats); i++) {
        assert_refused(sink, batch_of("v", PART(formats[i], 1, NULL, LONGS(0, 0)), 0), "wrong_type",
                       0);
    }
    arrow_part *circle = PART("+w:1", 1, NULL);
    assert_refused(sink, batch_of("v", with_child(circle, "v", circle), 0), "too_deep", 0);
    assert_refused(sink, batch_of("v", map_of(pair(digits(), digits())), 0), "not_representable",
                   0);
    assert_refused(sink, batch_of("v", list_of(PART("g", 1, NULL, BUFFER(double, NAN))), 0),
                   "not_representable", 0);
    assert_refused(sink, batch_of("v", list_of(PART("w:1", 1, NULL, BITS(0xFF))), 0),
                   "invalid_utf8", 0);
    finish(sink);

    /* No memory stands behind these nulls, so only the limit of a row ends them. */
    sink = open_sink("texts", "buffer_max_bytes=64KiB");
    assert_refused(sink, batch_of("v", list_of(PART("n", INT32_MAX, NULL)), 0), "row_too_large", 0);
    finish(sink);
}
END_TEST

START_TEST(columns_match_by_name_and_op_deletes)
{
    srload_sink *sink = open_sink("keyed", "enable_upsert_delete=true", NO_TIMER);

    assert_ok(append_batch(sink, batch_of("V", digits(), 0)));
    assert_ok(append_batch(sink, batch_of("__op", PART("c", 2, NULL, BUFFER(int8_t, 1, 0)), 2)));
    assert_error(append_batch(sink, batch_of("__op", digits(), 1)), SRLOAD_ERR_ROW, "out_of_range");
    assert_error(append_batch(sink, batch_of("K", digits(), 0)), SRLOAD_ERR_ROW, "duplicate_field");
    assert_error(append_batch(sink, batch_of(NULL, digits(), 0)), SRLOAD_ERR_ROW, "unknown_field");

    finish(sink);
    assert_rows("SELECT * FROM keyed ORDER BY k", "[[0,\"1\"],[3,null]]");
}
END_TEST

START_TEST(a_copy_with_another_offset_goes_on_after_a_refusal)
{
    srload_sink *sink = open_sink("events", NO_TIMER);
    arrow_part *batch = batch_of("v", digits(), 0);
    batch->buffers[0] = BITS(5);
    assert_error(append_batch(sink, batch), SRLOAD_ERR_ROW, "invalid_value");

    struct ArrowArray rest = batch->array;
    rest.offset += (int64_t)taken + 1;
    rest.length -= (int64_t)taken + 1;
    assert_ok(srload_sink_append_arrow(sink, &batch->schema, &rest, NULL, NULL));

    finish(sink);
    assert_rows("SELECT * FROM events ORDER BY k", "[[0,\"1\"],[2,\"3\"]]");
}
END_TEST

/* Some rows are too large for a block: a few that stand alone, and many that follow each other. */
static int size_of_text(int row)
{
    return row % 293 == 7 || (row >= 100 && row < 180) ? 20000 : row % 150;
}

START_TEST(rows_that_a_block_cannot_take_keep_their_places)
{
    enum {
        ROWS = 1600,
        BAD_ROW = 1555
    };
    static int32_t offsets[ROWS + 1];
    static char letters[2 << 20];
    for (int i = 0; i < ROWS; i++) {
        memset(letters + offsets[i], i % 31 == 0 ? '"' : 'a' + i % 26, size_of_text(i));
        offsets[i + 1] = offsets[i] + size_of_text(i);
    }
    letters[offsets[BAD_ROW]] = '\xFF';
    run_sql("CREATE TABLE texts (k INT NOT NULL, v STRING) DUPLICATE KEY (k)");
    srload_sink *sink = open_sink("texts", _i % 2 == 0 ? "format=csv" : "format=json",
                                  _i < 2 ? "encode_threads=1" : "encode_threads=3");

    assert_error(append_batch(sink, batch_of("v", PART("u", ROWS, NULL, offsets, letters), 0)),
                 SRLOAD_ERR_ROW, "invalid_utf8");

    ck_assert_uint_eq(taken, BAD_ROW);
    finish(sink);
    assert_keys("texts", BAD_ROW);
    const json_t *rows = query("SELECT v FROM texts ORDER BY k");
    for (int i = 0; i < BAD_ROW; i++) {
        const json_t *text = json_array_get(json_array_get(rows, i), 0);
        ck_assert_msg((int)json_string_length(text) == size_of_text(i) &&
                          memcmp(json_string_value(text), letters + offsets[i], size_of_text(i)) ==
                              0,
                      "row %d has another text", i);
    }
}
END_TEST

START_TEST(null_and_released_arguments_are_wrong_calls)
{
    srload_sink *sink = open_sink("events", NO_TIMER);
    arrow_part *batch = batch_of("v", digits(), 0);
    arrow_source source = stream_of(batch, batch);

    assert_status(append_batch(NULL, batch), SRLOAD_ERR_USAGE);
    assert_status(append_batch(sink, digits()), SRLOAD_ERR_USAGE);
    assert_status(srload_sink_append_arrow(sink, NULL, &batch->array, NULL, ERR), SRLOAD_ERR_USAGE);
    assert_status(srload_sink_append_arrow(sink, &batch->schema, NULL, NULL, ERR),
                  SRLOAD_ERR_USAGE);
    assert_status(append_stream(NULL, &source), SRLOAD_ERR_USAGE);
    assert_status(srload_sink_append_arrow_stream(sink, NULL, NULL, ERR), SRLOAD_ERR_USAGE);
    source.stream.release = NULL;
    assert_status(append_stream(sink, &source), SRLOAD_ERR_USAGE);
    batch->array.release = NULL;
    assert_status(append_batch(sink, batch), SRLOAD_ERR_USAGE);

    ck_assert_uint_eq(taken, 0);
    ck_assert_int_eq(source.lent, 0);
    assert_it_loads(sink);
}
END_TEST

static const struct {
    int schema_errno, ending;
    const char *reason;
    srload_status status;
    const char *words;
    int row_count;
} endings[] = {
    {0, 0, NULL, SRLOAD_OK, "", 6},
    {0, EIO, "no\ndisk", SRLOAD_ERR_IO, "disk", 6},
    {0, ENOMEM, NULL, SRLOAD_ERR_NOMEM, "no reason", 6},
    {EINVAL, 0, "no schema", SRLOAD_ERR_IO, "no schema", 0},
};

START_TEST(all_that_a_stream_lends_is_released_once)
{
    srload_sink *sink = open_sink("events", NO_TIMER);
    arrow_source source = stream_of(batch_of("v", digits(), 0), batch_of("v", digits(), 3));
    source.schema_errno = endings[_i].schema_errno;
    source.ending = endings[_i].ending;
    source.reason = endings[_i].reason;

    assert_error(append_stream(sink, &source), endings[_i].status, _i > 0 ? "stream_failed" : "");

    assert_message_has(endings[_i].words);
    ck_assert_uint_eq(taken, endings[_i].row_count);
    finish(sink);
    assert_keys("events", endings[_i].row_count);
}
END_TEST

START_TEST(a_stream_is_read_no_further_than_its_rows_are_taken)
{
    srload_sink *sink = open_sink("events", NO_TIMER);
    arrow_source source = stream_of(batch_of("v", views(-1, 0, 0), 0), batch_of("v", digits(), 0));

    assert_error(append_stream(sink, &source), SRLOAD_ERR_ROW, "invalid_value");
    ck_assert_uint_eq(taken, 1);
    assert_ok(srload_sink_close(sink, PATIENCE_MS, ERR));
    assert_error(append_stream(sink, &source), SRLOAD_ERR_CLOSED, "closed");

    ck_assert_int_eq(source.given, 1);
    assert_keys("events", 1);
    srload_sink_free(sink);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("arrow");
    TCase *tests = standin_case(suite);
    tcase_add_test(tests, each_layout_is_read_within_its_buffers);
    tcase_add_test(tests, a_value_that_points_outside_its_array_is_refused);
    tcase_add_test(tests, an_array_of_the_wrong_shape_is_refused);
    tcase_add_test(tests, what_no_column_can_take_is_refused);
    tcase_add_test(tests, columns_match_by_name_and_op_deletes);
    tcase_add_test(tests, a_copy_with_another_offset_goes_on_after_a_refusal);
    tcase_add_loop_test(tests, rows_that_a_block_cannot_take_keep_their_places, 0, 4);
    tcase_add_test(tests, null_and_released_arguments_are_wrong_calls);
    tcase_add_loop_test(tests, all_that_a_stream_lends_is_released_once, 0, COUNT(endings));
    tcase_add_test(tests, a_stream_is_read_no_further_than_its_rows_are_taken);
    return suite;
}
