/* Compressed bodies, which the stand-in decodes with each format's own program or library. */
#include <stdlib.h>

#include "spool_scene.h"
#include "two_phase.h"
#include "undelivered.h"

static const struct {
    const char *codec, *format, *format_header, *compression_header;
} ways[] = {
    {"lz4", "json", "json", "lz4_frame"}, {"zstd", "json", "json", "zstd"},
    {"gzip", "json", "json", "gzip"},     {"lz4", "csv", "lz4", ""},
    {"zstd", "csv", "zstd", ""},          {"gzip", "csv", "gzip", ""},
};

#define WAY(index)                                                                                 \
    text_of("compression=%s", ways[index].codec), text_of("format=%s", ways[index].format)

static bool is_packed(const json_t *loads, int index, int way)
{
    return strcmp(header_at(loads, index, "format"), ways[way].format_header) == 0 &&
           strcmp(header_at(loads, index, "compression"), ways[way].compression_header) == 0;
}

static int count_packed(const char *kind, int way)
{
    const json_t *loads = requests_to("be", kind);
    int count = 0;
    for (int i = 0; i < (int)json_array_size(loads); i++) {
        count += is_packed(loads, i, way);
    }
    return count;
}

/* The table `texts` has rows that shrink by about half, so that a copy takes real room. */
static void create_texts(void)
{
    run_sql("CREATE TABLE texts (k INT NOT NULL, v VARCHAR(70000)) DUPLICATE KEY (k)");
}

enum {
    TEXT_BYTES = 400
};

static const char *text_for(int k)
{
    static char text[TEXT_BYTES + 1];
    unsigned seed = (unsigned)k;
    for (int i = 0; i < TEXT_BYTES / 2; i++) {
        text[i] = text[i + TEXT_BYTES / 2] = (char)('a' + rand_r(&seed) % 26);
    }
    return text;
}

static void append_texts(srload_sink *sink, int first, int count)
{
    for (int k = first; k < first + count; k++) {
        assert_ok(append_row(sink, srload_int(k), srload_cstr(text_for(k))));
    }
}

static void assert_texts(int count)
{
    const json_t *rows = query("SELECT v FROM texts ORDER BY k");
    ck_assert_uint_eq(json_array_size(rows), count);
    for (int k = 0; k < count; k++) {
        ck_assert_str_eq(json_string_value(json_array_get(json_array_get(rows, k), 0)),
                         text_for(k));
    }
}

START_TEST(a_body_of_many_blocks_arrives_whole_and_smaller)
{
    create_texts();
    srload_sink *sink = open_sink("texts", WAY(_i), NO_TIMER);

    append_texts(sink, 0, 3000);
    assert_ok(flush(sink));

    assert_texts(3000);
    ck_assert_int_eq(count_packed("load", _i), 1);
    ck_assert_int_lt(number_at(requests_to("be", "load"), 0, "body_bytes"),
                     3000 * TEXT_BYTES * 2 / 3);
    ck_assert_uint_eq(counter(sink, "bytes_buffered"), 0);
    finish(sink);
}
END_TEST

/* The compressor reads 64 KiB at a time. */
START_TEST(a_body_may_end_with_a_piece_or_just_beside)
{
    static char text[1 << 16];
    size_t framing = strlen(ways[_i].format[0] == 'j' ? "[{\"k\":0,\"v\":\"\"}]" : "0,\n");
    memset(text, 'x', sizeof text);
    create_texts();
    srload_sink *sink = open_sink("texts", WAY(_i), NO_TIMER);

    for (int k = 0; k < 3; k++) {
        assert_ok(
            append_row(sink, srload_int(k), srload_text(text, sizeof text - framing - 1 + k)));
        assert_ok(flush(sink));
    }

    assert_rows("SELECT length(v) - k FROM texts GROUP BY length(v) - k",
                text_of("[[%zu]]", sizeof text - framing - 1));
    ck_assert_int_eq(count_packed("load", _i), 3);
    finish(sink);
}
END_TEST

START_TEST(a_transaction_is_compressed)
{
    create_texts();
    srload_sink *sink = open_two_phase("texts", WAY(_i));
    append_texts(sink, 0, 100);
    const char *handle = prepare(sink);
    assert_texts(0);

    assert_ok(commit(sink, handle));

    assert_texts(100);
    ck_assert_int_eq(count_packed("txn_load", _i), 1);
    finish(sink);
}
END_TEST

START_TEST(spooled_rows_go_as_the_sink_that_adopts_them_compresses)
{
    create_texts();
    srload_sink *sink =
        open_sink("texts", SPOOL, WAY((_i + 1) % 3 + _i / 3 * 3), NO_TIMER, ENDLESS_BACKOFF);
    append_texts(sink, 0, 100);
    srload_sink_free(sink);

    sink = open_sink("texts", SPOOL, WAY(_i), NO_TIMER);
    append_texts(sink, 100, 100);
    finish(sink);

    assert_texts(200);
    ck_assert_int_eq(count_packed("load", _i), 2);
}
END_TEST

START_TEST(a_retry_sends_the_same_bytes_and_loads_once)
{
    create_texts();
    srload_sink *sink = open_sink("texts", WAY(_i), NO_TIMER);
    script("[{'at':'be_body','do':'drop'},{'at':'be_after_commit','do':'drop'}]");
    script_failure("be_before_commit", "Too many versions", 1);

    append_texts(sink, 0, 1000);
    assert_ok(flush(sink));

    assert_texts(1000);
    const json_t *loads = requests_to("be", "load");
    ck_assert_int_eq(count_packed("load", _i), 3);
    ck_assert_str_eq(text_at(loads, 1, "body_sha256"), text_at(loads, 2, "body_sha256"));
    ck_assert_uint_eq(counter(sink, "bytes_buffered"), 0);
    finish(sink);
}
END_TEST

START_TEST(a_bad_row_is_found_in_a_compressed_body)
{
    const char *bad = ways[_i].format[0] == 'j' ? "{\"k\":\"bad\",\"v\":\"v\"}" : "bad\001v";
    create_texts();
    srload_sink *sink = open_sink("texts", WAY(_i), NO_TIMER);
    append_texts(sink, 0, 50);
    assert_ok(append_raw(sink, bad));
    append_texts(sink, 50, 50);

    ck_assert_str_eq(joined(flush_to_failure(sink, "bad_rows"), "row"), bad);

    assert_texts(100);
    ck_assert_int_eq(count_packed("load", _i), 2);
    finish(sink);
}
END_TEST

START_TEST(a_delete_that_is_left_out_is_not_compressed_in)
{
    set_cluster("{'delete_wins_in_load':true}");
    srload_sink *sink = open_sink("keyed", WAY(_i), NO_TIMER, "enable_upsert_delete=true");
    assert_ok(delete_row(sink, srload_int(7), srload_null()));
    for (int k = 0; k < 300; k++) {
        assert_ok(append_row(sink, srload_int(k), srload_cstr("the same words")));
    }

    finish(sink);

    assert_keys("keyed", 300);
    ck_assert_int_eq(count_packed("load", _i), 1);
}
END_TEST

START_TEST(a_body_that_does_not_shrink_goes_plain)
{
    srload_sink *sink = open_sink("events", WAY(_i), NO_TIMER);

    load_keys(sink, 0, 1);

    assert_keys("events", 1);
    const json_t *loads = requests_to("be", "load");
    ck_assert_str_eq(header_at(loads, 0, "format"), ways[_i].format);
    ck_assert_str_eq(header_at(loads, 0, "compression"), "");
    ck_assert_uint_eq(counter(sink, "bytes_buffered"), 0);
    finish(sink);
}
END_TEST

/* LZ4 finds nothing in random letters, and its copy runs out of room before it is whole. */
START_TEST(a_large_body_that_does_not_shrink_goes_plain)
{
    static char text[60000];
    unsigned seed = 1;
    for (size_t i = 0; i < sizeof text - 1; i++) {
        text[i] = (char)('A' + rand_r(&seed) % 26 + rand_r(&seed) % 2 * ('a' - 'A'));
    }
    create_texts();
    srload_sink *sink = open_sink("texts", "compression=lz4", "buffer_max_bytes=160KiB", NO_TIMER);

    for (int k = 0; k < 3; k++) {
        assert_ok(append_row(sink, srload_int(k), srload_cstr(text)));
    }
    finish(sink);

    assert_rows("SELECT count(*), v FROM texts GROUP BY v", text_of("[[3,\"%s\"]]", text));
    ck_assert_int_eq(count_packed("load", 0), 0);
}
END_TEST

static void append_within(srload_sink **sinks, int sink_count, int row_count, uint64_t limit)
{
    for (int k = 0; k < row_count; k++) {
        append_texts(sinks[k % sink_count], k, 1);
        for (int i = 0; i < sink_count; i++) {
            ck_assert_uint_le(counter(sinks[i], "bytes_buffered"), limit);
        }
    }
    for (int i = 0; i < sink_count; i++) {
        finish(sinks[i]);
    }
    assert_texts(row_count);
}

START_TEST(copies_count_against_a_small_buffer)
{
    create_texts();
    set_cluster("{'commit_delay_ms':20}");
    srload_sink *sink = open_sink("texts", WAY(_i), NO_TIMER, "buffer_max_bytes=64KiB");

    append_within(&sink, 1, 800, 64 << 10);

    ck_assert_int_gt(count_packed("load", _i), count_requests("be", "load") / 2);
}
END_TEST

START_TEST(the_smallest_buffer_still_loads)
{
    create_texts();
    srload_sink *sink = open_sink("texts", WAY(_i), NO_TIMER, "buffer_max_bytes=4096");

    append_within(&sink, 1, 20, 4096);
}
END_TEST

START_TEST(a_copy_is_counted_while_it_is_sent)
{
    create_texts();
    srload_sink *sink = open_sink("texts", WAY(_i), NO_TIMER, ENDLESS_WAITS);
    append_texts(sink, 0, 500);
    uint64_t rows_bytes = counter(sink, "bytes_buffered");
    hold_loads(1);

    srload_sink_flush(sink, 0, NULL);
    await(count_faults_played() == 1);

    ck_assert_uint_gt(counter(sink, "bytes_buffered"), rows_bytes + 500 * TEXT_BYTES / 4);
    release_loads();
    finish(sink);
    assert_texts(500);
}
END_TEST

START_TEST(the_sinks_of_a_pool_compress_each_in_its_own_way)
{
    srload_sink *sinks[COUNT(ways) + 1];
    create_texts();
    set_cluster("{'commit_delay_ms':10}");
    for (int i = 0; i < COUNT(sinks); i++) {
        sinks[i] = open_sink("texts", "pool=shared", "buffer_max_bytes=256KiB", NO_TIMER,
                             WAY(i % COUNT(ways)), i == COUNT(ways) ? "compression=none" : NULL);
    }

    append_within(sinks, COUNT(sinks), 2000, 256 << 10);

    for (int i = 0; i < COUNT(ways); i++) {
        ck_assert_int_gt(count_packed("load", i), 0);
    }
}
END_TEST

START_TEST(spooled_sinks_of_a_pool_stay_within_its_limit)
{
    srload_sink *sinks[6];
    for (int i = 0; i < COUNT(sinks); i++) {
        sinks[i] = open_sink("events", SPOOL, "pool=shared", "buffer_max_bytes=256KiB", NO_TIMER,
                             ENDLESS_WAITS, "compression=lz4");
    }
    hold_loads(-1);

    for (int i = 0; i < COUNT(sinks); i++) {
        send_keys(sinks[i], 0, 2000 + 3000 * _i);
    }
    await(count_faults_played() > 0);
    linger();

    uint64_t sum = 0;
    for (int i = 0; i < COUNT(sinks); i++) {
        sum += counter(sinks[i], "bytes_buffered");
    }
    ck_assert_uint_le(sum, 256 << 10);
    for (int i = 0; i < COUNT(sinks); i++) {
        srload_sink_free(sinks[i]);
    }
}
END_TEST

/* The copy has begun when the buffer grows. Whenever close comes, no body has gone. */
START_TEST(close_during_compression_hands_back_every_row)
{
    create_texts();
    srload_sink *sink = open_sink("texts", WAY(_i), NO_TIMER, ENDLESS_WAITS);
    append_texts(sink, 0, 20000);
    uint64_t rows_bytes = counter(sink, "bytes_buffered");
    hold_loads(-1);
    srload_sink_flush(sink, 0, NULL);
    await(counter(sink, "bytes_buffered") > rows_bytes);

    assert_error(srload_sink_close(sink, 0, ERR), SRLOAD_ERR_LOAD, "closed");

    assert_outcomes(sink, 0, 20000, 0);
    srload_event *event = await_event(sink, SRLOAD_EVENT_FAILED);
    ck_assert_int_eq(count_held_rows(event), 20000);
    assert_has(srload_event_row(event, 19999, NULL, NULL), text_for(19999));
    srload_event_free(event);
    ck_assert_uint_eq(counter(sink, "bytes_buffered"), 0);
    srload_sink_free(sink);
}
END_TEST

START_TEST(an_old_server_fails_compressed_json_and_the_rows_come_back)
{
    create_texts();
    set_cluster("{'no_json_compression':true}");
    srload_sink *sink = open_sink("texts", "format=json", "compression=zstd", NO_TIMER);
    append_texts(sink, 0, 10);

    assert_error(flush(sink), SRLOAD_ERR_LOAD, "bad_request");

    assert_message_has("3.2.7");
    ck_assert_int_eq(count_requests("be", "load"), 1);
    ck_assert_uint_eq(json_array_size(collect_undelivered(sink)), 10);
    assert_texts(0);
    srload_sink_free(sink);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("compression");
    TCase *tests = standin_case(suite);
    int count = COUNT(ways);
    tcase_add_loop_test(tests, a_body_of_many_blocks_arrives_whole_and_smaller, 0, count);
    tcase_add_loop_test(tests, a_body_may_end_with_a_piece_or_just_beside, 0, count);
    tcase_add_loop_test(tests, a_transaction_is_compressed, 0, count);
    tcase_add_loop_test(tests, spooled_rows_go_as_the_sink_that_adopts_them_compresses, 0, count);
    tcase_add_loop_test(tests, a_retry_sends_the_same_bytes_and_loads_once, 0, count);
    tcase_add_loop_test(tests, a_bad_row_is_found_in_a_compressed_body, 0, count);
    tcase_add_loop_test(tests, a_delete_that_is_left_out_is_not_compressed_in, 0, count);
    tcase_add_loop_test(tests, a_body_that_does_not_shrink_goes_plain, 0, count);
    tcase_add_test(tests, a_large_body_that_does_not_shrink_goes_plain);
    tcase_add_loop_test(tests, copies_count_against_a_small_buffer, 0, count);
    tcase_add_loop_test(tests, the_smallest_buffer_still_loads, 0, count);
    tcase_add_test(tests, a_copy_is_counted_while_it_is_sent);
    tcase_add_test(tests, the_sinks_of_a_pool_compress_each_in_its_own_way);
    tcase_add_loop_test(tests, spooled_sinks_of_a_pool_stay_within_its_limit, 0, 2);
    tcase_add_loop_test(tests, close_during_compression_hands_back_every_row, 0, 3);
    tcase_add_test(tests, an_old_server_fails_compressed_json_and_the_rows_come_back);
    return suite;
}
