/* Encoding happens in a workspace and without the lock; what a stream has shown is the sink's. */
#include "unit.h"

static srload_sink *sink;

static void open_dry(const char *options)
{
    config_with("url=127.0.0.1:1;database=d;table=t;dry_run=true;enable_upsert_delete=true;"
                "primary_key=k;schema=k INT NOT NULL, v VARCHAR(1048576), t DATETIME");
    assert_ok(srload_sink_open(config_with(options), &sink, ERR));
}

static void close_dry(void)
{
    srload_sink_free(sink);
    forget_config();
}

/* Puts `size` letters between two texts, without an allocation. */
static const char *padded(const char *start, size_t size, const char *end)
{
    static char text[128 << 10];
    char *letters = memset(stpcpy(text, start), 'x', size);
    memcpy(letters + size, end, strlen(end) + 1);
    return text;
}

static srload_status append_values(size_t size)
{
    srload_value row[] = {srload_int(1), srload_cstr(padded("", size, "")), srload_null()};
    return srload_sink_append_row(sink, row, 3, ERR);
}

static srload_status append_many(size_t size)
{
    srload_value row[] = {srload_int(1), srload_cstr(padded("", size, "")), srload_null()};
    return srload_sink_append_rows(sink, row, 3, 1, NULL, ERR);
}

static srload_status append_named(size_t size)
{
    srload_value row[] = {srload_int(1), srload_cstr(padded("", size, ""))};
    return srload_sink_append_named(sink, (const char *[]){"k", "v"}, row, 2, ERR);
}

static srload_status append_object(size_t size)
{
    const char *text = padded("{\"k\":1,\"v\":\"", size, "\"}");
    return srload_sink_append_json(sink, text, strlen(text), ERR);
}

static srload_status append_change_at(size_t size, const char *millis)
{
    char end[48];
    snprintf(end, sizeof end, "\",\"t\":%s}", millis);
    const char *text = padded("{\"k\":1,\"v\":\"", size, end);
    return srload_sink_append_debezium(sink, text, strlen(text), ERR);
}

static srload_status append_change(size_t size)
{
    return append_change_at(size, "null");
}

static srload_status (*const forms[])(size_t size) = {append_values, append_many, append_named,
                                                      append_object, append_change};

static int locked_count;

/* It would never return if the thread that allocates held the sink's lock. */
static bool take_lock(void)
{
    locked_count += srload_sink_stat(sink, "rows_appended", &(uint64_t){0}, NULL) == SRLOAD_OK;
    return false;
}

START_TEST(a_row_is_encoded_without_the_lock)
{
    open_dry("");
    assert_ok(forms[_i](1));
    locked_count = 0;
    srl_alloc_should_fail = take_lock;
    srload_status status = forms[_i](100000);
    srl_alloc_should_fail = NULL;
    assert_ok(status);
    ck_assert_int_gt(locked_count, 0);
}
END_TEST

START_TEST(a_row_allocates_nothing)
{
    open_dry("");
    assert_ok(forms[_i](100));
    fail_allocation(0);
    for (int i = 0; i < 100; i++) {
        assert_ok(forms[_i](100));
    }
    ck_assert_uint_eq(allocation_count(), 0);
}
END_TEST

START_TEST(the_evidence_of_a_stream_outlives_its_workspace)
{
    const char *micros = "1730451600000000";
    const char *ambiguous = "1731600000000"; /* It is a whole hour in microseconds too. */
    open_dry("buffer_max_bytes=256KiB");
    assert_error(append_change_at(1, ambiguous), SRLOAD_ERR_ROW, "ambiguous");

    /* The limit has no room for the scratch of so large an event, so it is freed at once. */
    assert_ok(append_change_at(50000, "1730451199123"));
    assert_ok(append_change_at(1, ambiguous));

    assert_status(append_change_at(50000, micros), SRLOAD_ERR_ROW);
    assert_error(append_change_at(1, ambiguous), SRLOAD_ERR_ROW, "ambiguous");
}
END_TEST

static void add_tests(TCase *tests)
{
    add_for_each(tests, a_row_is_encoded_without_the_lock, forms);
    add_for_each(tests, a_row_allocates_nothing, forms);
    tcase_add_test(tests, the_evidence_of_a_stream_outlives_its_workspace);
}

Suite *test_suite(void)
{
    return suite_of("workspace", add_tests, close_dry);
}
