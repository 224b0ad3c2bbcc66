/* What the library holds beside its rows: scratch buffers, and what it makes of a reply. */
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "scene.h"

enum {
    SINK_COUNT = 40,
    TEXT_BYTES = 500000,
    LIMIT_BYTES = 4 << 20,
    JUNK_BYTES = 6 << 20,
};

/* A sanitizer has its own heap, which mallinfo2() does not see. */
size_t sanitizer_heap_bytes(void) __asm__("__sanitizer_get_current_allocated_bytes")
    __attribute__((weak));

static int64_t heap_bytes(void)
{
    if (sanitizer_heap_bytes != NULL) {
        return (int64_t)sanitizer_heap_bytes();
    }
    struct mallinfo2 heap = mallinfo2();
    return (int64_t)(heap.uordblks + heap.hblkhd);
}

/* `piece`, repeated for about `size` bytes between `start` and `end`. Free it. */
static char *repeated(const char *start, const char *piece, size_t size, const char *end)
{
    char *text = malloc(strlen(start) + size + strlen(end) + 1);
    ck_assert_ptr_nonnull(text);
    char *at = stpcpy(text, start);
    for (size_t i = size / strlen(piece); i > 0; i--) {
        at = stpcpy(at, piece);
    }
    memcpy(at, end, strlen(end) + 1);
    return text;
}

static srload_status append_as_value(srload_sink *sink, const char *text)
{
    return append_row(sink, srload_int(1), srload_text(text, strlen(text)));
}

static srload_status append_as_change(srload_sink *sink, const char *text)
{
    return srload_sink_append_debezium(sink, text, strlen(text), ERR);
}

static const struct {
    srload_status (*append)(srload_sink *sink, const char *text);
    const char *start, *end;
    srload_status expected;
} large_rows[] = {
    {append_as_value, "", "", SRLOAD_OK},
    {append_json, "{\"k\": 1, \"v\": \"\\n", "\"}", SRLOAD_OK},
    {append_json, "{\"k\": \"refused\", \"v\": \"", "\"}", SRLOAD_ERR_ROW},
    {append_raw, "{\"k\": 1, \"__op\": 1, \"v\": \"", "\"}", SRLOAD_OK},
    {append_as_change, "{\"op\": \"c\", \"after\": {\"k\": 1, \"v\": \"", "\"}}", SRLOAD_OK},
};

static srload_sink *open_member(const char *option)
{
    return open_sink("large", "pool=shared", text_of("buffer_max_bytes=%d", LIMIT_BYTES),
                     "enable_upsert_delete=true", "format=json", option);
}

START_TEST(the_limit_covers_scratch_and_idle_sinks_give_it_back)
{
    run_sql("CREATE TABLE large (k INT NOT NULL, v VARCHAR(1048576)) PRIMARY KEY (k)");
    char *text = repeated(large_rows[_i].start, "x", TEXT_BYTES, large_rows[_i].end);
    srload_sink *sinks[SINK_COUNT];
    for (int i = 0; i < SINK_COUNT; i++) {
        sinks[i] = open_member("dry_run=true");
    }
    int64_t before = heap_bytes();
    for (int i = 0; i < SINK_COUNT; i++) {
        ck_assert_int_eq(large_rows[_i].append(sinks[i], text), large_rows[_i].expected);
        ck_assert_int_lt(heap_bytes() - before, LIMIT_BYTES);
    }
    await(heap_bytes() - before < TEXT_BYTES);
    for (int i = 0; i < SINK_COUNT; i++) {
        finish(sinks[i]);
    }
    free(text);
}
END_TEST

START_TEST(scratch_gives_way_to_rows)
{
    run_sql("CREATE TABLE large (k INT NOT NULL, v VARCHAR(1048576)) PRIMARY KEY (k)");
    char *text = repeated("", "x", TEXT_BYTES, "");
    srload_sink *sink = open_sink("large", text_of("buffer_max_bytes=%d", LIMIT_BYTES), NO_TIMER,
                                  "append_timeout_ms=0");
    hold_loads(1);
    int count = 0;
    while (append_as_value(sink, text) == SRLOAD_OK) {
        count++;
    }
    ck_assert_int_eq(count, LIMIT_BYTES / TEXT_BYTES);
    srload_sink_free(sink);
    free(text);
}
END_TEST

static int64_t peak_bytes(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return (int64_t)usage.ru_maxrss << 10;
}

static const struct {
    const char *start, *piece, *end;
} junk_replies[] = {
    {"{\\'a\\':[", "{},", "{}]}"},
    {"{\\'a\\':[", "[[[]]],", "0]}"},
    {"{\\'code\\':\\'0\\',\\'result\\':{\\'columns\\':[{\\'name\\':\\'k\\',\\'type\\':{\\'name\\':"
     "\\'STRUCT\\',\\'fields\\':[",
     "{},", "{}]}}]}}"},
};

START_TEST(a_reply_costs_a_small_multiple_of_its_size)
{
    char *body =
        repeated(junk_replies[_i].start, junk_replies[_i].piece, JUNK_BYTES, junk_replies[_i].end);
    script("[{'at':'schema','do':'reply','status':200,'body':'%s','times':1}]", body);
    int64_t before = peak_bytes();
    srload_sink *sink;
    try_open(&sink, "events", NO_TIMER);
    ck_assert_int_gt(count_faults_played(), 0);
    ck_assert_int_lt(peak_bytes() - before, 25 * (int64_t)JUNK_BYTES);
    srload_sink_free(sink);
    free(body);
}
END_TEST

START_TEST(a_row_with_a_reason_of_its_own_costs_little_more_than_its_event)
{
    srload_sink *sink = open_sink("events", "schema=k INT NOT NULL, v VARCHAR", NO_TIMER);
    for (int k = 0; k < 200; k++) {
        const char *text = k % 2 == 0 ? "v" : "longer than sixteen bytes";
        assert_ok(append_row(sink, srload_int(k), srload_cstr(text)));
    }
    assert_error(flush(sink), SRLOAD_ERR_LOAD, "bad_rows");
    assert_outcomes(sink, 100, 100, 0);
    ck_assert_uint_lt(counter(sink, "bytes_buffered"), 120000);
    srload_sink_free(sink);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("memory");
    TCase *tests = standin_case(suite);
    tcase_add_loop_test(tests, the_limit_covers_scratch_and_idle_sinks_give_it_back, 0,
                        COUNT(large_rows));
    tcase_add_test(tests, scratch_gives_way_to_rows);
    tcase_add_loop_test(tests, a_reply_costs_a_small_multiple_of_its_size, 0, COUNT(junk_replies));
    tcase_add_test(tests, a_row_with_a_reason_of_its_own_costs_little_more_than_its_event);
    return suite;
}
