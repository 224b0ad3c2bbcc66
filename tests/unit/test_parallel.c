/* A large call on several threads does exactly what a call for each of its rows would. */
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/crc32c.h"
#include "input/arrow_abi.h"
#include "unit.h"

enum {
    ROW_COUNT = 30000,
    LONGEST_BYTES = 300 << 10, /* The column takes one byte less. */
};

/* ---- The same rows in each form ------------------------------------------------------------- */

static char letters[LONGEST_BYTES];
static srload_value values[ROW_COUNT][2];
static const char *objects[ROW_COUNT];
static size_t object_sizes[ROW_COUNT];
static int32_t keys[ROW_COUNT], offsets[ROW_COUNT + 1];
static srl_buf object_text, column_text;

/* One row in `rarity` is too long for a pass, a helper, a part or its column. */
static size_t draw_size(unsigned *seed, int rarity)
{
    static const size_t odd_sizes[] = {20 << 10, 150 << 10, LONGEST_BYTES - 1, LONGEST_BYTES};
    return rarity > 0 && rand_r(seed) % rarity == 0 ? odd_sizes[rand_r(seed) % COUNT(odd_sizes)]
                                                    : (size_t)rand_r(seed) % 80;
}

/* As often, an object is a delete, drops a field, or leaves one out. */
static void write_object(int k, size_t size, unsigned *seed, int rarity)
{
    static const char *const extras[] = {",\"__op\":1", ",\"unknown\":1", ""};
    bool is_odd = rarity > 0 && rand_r(seed) % rarity == 0;
    size_t start = object_text.size;
    srl_buf_printf(&object_text, "{\"k\":%d%s", k, is_odd ? extras[rand_r(seed) % 3] : "");
    if (!is_odd) {
        srl_buf_printf(&object_text, ",\"v\":\"%.*s\"", (int)size, letters);
    }
    srl_buf_put_char(&object_text, '}');
    object_sizes[k] = object_text.size - start;
}

static void draw_rows(unsigned seed, int rarity)
{
    memset(letters, 'x', sizeof letters);
    for (int k = 0; k < ROW_COUNT; k++) {
        size_t size = draw_size(&seed, rarity);
        values[k][0] = srload_int(keys[k] = k);
        values[k][1] = srload_text(letters, size);
        srl_buf_put(&column_text, letters, size);
        offsets[k + 1] = (int32_t)column_text.size;
        write_object(k, size, &seed, rarity);
    }
    for (size_t k = 0, at = 0; k < ROW_COUNT; at += object_sizes[k++]) {
        objects[k] = object_text.data + at;
    }
}

/* Each appends the rows from `first` on, or only that row. */
typedef srload_status appender(srload_sink *sink, size_t first, size_t *taken);

static srload_status append_one_row(srload_sink *sink, size_t first, size_t *taken)
{
    srload_status status = srload_sink_append_row(sink, values[first], 2, ERR);
    *taken = status == SRLOAD_OK;
    return status;
}

static srload_status append_one_object(srload_sink *sink, size_t first, size_t *taken)
{
    srload_status status = srload_sink_append_json(sink, objects[first], object_sizes[first], ERR);
    *taken = status == SRLOAD_OK;
    return status;
}

static srload_status append_rows(srload_sink *sink, size_t first, size_t *taken)
{
    return srload_sink_append_rows(sink, values[first], 2, ROW_COUNT - first, taken, ERR);
}

static srload_status append_objects(srload_sink *sink, size_t first, size_t *taken)
{
    return srload_sink_append_json_rows(sink, objects + first, object_sizes + first,
                                        ROW_COUNT - first, taken, ERR);
}

static void keep_schema(struct ArrowSchema *schema)
{
    ck_abort_msg("the library has released the schema of %s", schema->format);
}

static void keep_array(struct ArrowArray *array)
{
    ck_abort_msg("the library has released an array of %d rows", (int)array->length);
}

static srload_status append_batch(srload_sink *sink, size_t first, size_t *taken)
{
    struct ArrowSchema k = {.format = "i", .name = "k", .release = keep_schema};
    struct ArrowSchema v = {.format = "u", .name = "v", .release = keep_schema};
    struct ArrowSchema schema = {.format = "+s",
                                 .n_children = 2,
                                 .children = (struct ArrowSchema *[]){&k, &v},
                                 .release = keep_schema};
    struct ArrowArray ks = {.length = ROW_COUNT,
                            .n_buffers = 2,
                            .buffers = (const void *[]){NULL, keys},
                            .release = keep_array};
    struct ArrowArray vs = {.length = ROW_COUNT,
                            .n_buffers = 3,
                            .buffers = (const void *[]){NULL, offsets, column_text.data},
                            .release = keep_array};
    struct ArrowArray batch = {.length = (int64_t)(ROW_COUNT - first),
                               .offset = (int64_t)first,
                               .n_buffers = 1,
                               .buffers = (const void *[]){NULL},
                               .n_children = 2,
                               .children = (struct ArrowArray *[]){&ks, &vs},
                               .release = keep_array};
    return srload_sink_append_arrow(sink, &schema, &batch, taken, ERR);
}

static const struct {
    appender *one, *many;
} forms[] = {{append_one_row, append_rows},
             {append_one_object, append_objects},
             {append_one_row, append_batch}};

/* ---- A sink that writes to a file in memory ------------------------------------------------- */

static int output;

static srload_sink *open_with(const char *options)
{
    char path[64];
    output = memfd_create("rows", MFD_CLOEXEC);
    snprintf(path, sizeof path, "path=/proc/self/fd/%d", output);
    config_with("destination=console;schema=k INT NOT NULL, v VARCHAR(307199);"
                "ignore_unknown_fields=true;primary_key=k;encode_threads=4;"
                "batch_interval_ms=3600000");
    config_with(path);
    srload_sink *sink;
    assert_ok(srload_sink_open(config_with(options), &sink, ERR));
    forget_config();
    return sink;
}

/* Checksums of all that a host can see. */
typedef struct outcome {
    uint32_t rows, refusals;
    uint64_t loads, ignored;
} outcome;

/* It goes on after a refused row, and repeats one that has met a lack of memory or of room. */
static uint32_t append_all(srload_sink *sink, appender *append)
{
    uint32_t refusals = 0;
    for (size_t next = 0, taken; next < ROW_COUNT; next += taken) {
        srload_status status = append(sink, next, &taken);
        if (status == SRLOAD_ERR_ROW) {
            const char *reason;
            int64_t row = srload_error_row(last_error, &reason);
            require(row == -1 || row == (int64_t)taken, "the error names another row");
            refusals = srl_crc32c(refusals + (uint32_t)(next + taken++), srl_span_of(reason));
        } else if (status != SRLOAD_OK && status != SRLOAD_ERR_NOMEM) {
            assert_status(status, SRLOAD_ERR_FULL);
        }
    }
    return refusals;
}

static outcome load(appender *append, const char *options)
{
    srload_sink *sink = open_with(options);
    outcome seen = {.refusals = append_all(sink, append)};
    assert_ok(srload_sink_close(sink, -1, ERR));
    assert_ok(srload_sink_stat(sink, "loads", &seen.loads, ERR));
    assert_ok(srload_sink_stat(sink, "values_ignored", &seen.ignored, ERR));
    srload_sink_free(sink);
    char bytes[1 << 16];
    for (ssize_t size; (size = read(output, bytes, sizeof bytes)) > 0;) {
        seen.rows = srl_crc32c(seen.rows, (srl_span){bytes, (size_t)size});
    }
    close(output);
    ck_assert_uint_gt(seen.loads, 0);
    return seen;
}

static void assert_same_rows(outcome actual, outcome expected)
{
    ck_assert_uint_eq(actual.rows, expected.rows);
    ck_assert_uint_eq(actual.refusals, expected.refusals);
    ck_assert_uint_eq(actual.ignored, expected.ignored);
}

/* ---- The helpers show themselves when they allocate ----------------------------------------- */

static pthread_t caller;
static atomic_int helper_allocations, exposed_allocations, watched_count, failing_allocation;
static atomic_bool is_appending;
static appender *watched;

/* No batch ends while these tests append, so every other thread is a helper. */
static bool watch_allocation(void)
{
    if (!is_appending) {
        return false;
    }
    if (!pthread_equal(pthread_self(), caller)) {
        sigset_t blocked;
        pthread_sigmask(SIG_BLOCK, NULL, &blocked);
        exposed_allocations += !sigismember(&blocked, SIGINT);
        helper_allocations++;
    }
    return ++watched_count == failing_allocation;
}

static srload_status append_watched(srload_sink *sink, size_t first, size_t *taken)
{
    caller = pthread_self();
    is_appending = true;
    srload_status status = watched(sink, first, taken);
    is_appending = false;
    return status;
}

/* A helper copies an Arrow input as it starts, however late it is. */
static int count_helper_allocations(size_t first, const char *options)
{
    watched = append_batch;
    helper_allocations = 0;
    srload_sink *sink = open_with(options);
    size_t taken;
    assert_ok(append_watched(sink, first, &taken));
    srload_sink_free(sink);
    close(output);
    return helper_allocations;
}

static void begin(void)
{
    srl_alloc_should_fail = watch_allocation;
}

static void end(void)
{
    srl_alloc_should_fail = NULL;
    srl_buf_free(&object_text);
    srl_buf_free(&column_text);
}

/* ---- The tests ------------------------------------------------------------------------------ */

static const struct {
    int rarity;
    const char *options;
} scenes[] = {
    {0, "batch_max_rows=7001"},
    {0, "batch_max_bytes=300001;encode_threads=32"},
    {1500, "batch_max_bytes=1MiB;encode_threads=2"},
    {1500, "batch_max_rows=9000;enable_upsert_delete=true"},
};

START_TEST(the_rows_batches_and_refusals_are_those_of_single_rows)
{
    int form = _i % COUNT(forms);
    int scene = _i / COUNT(forms);
    draw_rows((unsigned)_i, scenes[scene].rarity);

    outcome expected = load(forms[form].one, scenes[scene].options);
    outcome actual = load(forms[form].many, scenes[scene].options);

    assert_same_rows(actual, expected);
    ck_assert_uint_eq(actual.loads, expected.loads);
    ck_assert((expected.refusals != 0) == (scenes[scene].rarity > 0));
}
END_TEST

START_TEST(a_small_buffer_loses_and_repeats_no_row)
{
    int form = _i % COUNT(forms);
    draw_rows((unsigned)_i, 0);
    const char *options = _i < COUNT(forms) ? "buffer_max_bytes=64KiB"
                                            : "buffer_max_bytes=512KiB;append_timeout_ms=0";

    assert_same_rows(load(forms[form].many, options), load(forms[form].one, "name=expected"));
}
END_TEST

START_TEST(a_failed_allocation_on_any_thread_loses_and_repeats_no_row)
{
    draw_rows((unsigned)_i, 0);
    outcome expected = load(forms[_i].one, "name=expected");
    watched = forms[_i].many;
    do {
        watched_count = 0;
        failing_allocation++;
        assert_same_rows(load(append_watched, "encode_threads=2"), expected);
    } while (watched_count >= failing_allocation);
}
END_TEST

START_TEST(only_a_large_call_has_helpers_and_they_block_signals)
{
    draw_rows(1, 0);

    ck_assert_int_gt(count_helper_allocations(0, "encode_threads=2"), 0);
    ck_assert_int_eq(count_helper_allocations(0, "encode_threads=1"), 0);
    ck_assert_int_eq(count_helper_allocations(ROW_COUNT - 2000, "encode_threads=2"), 0);

    ck_assert_int_eq(exposed_allocations, 0);
}
END_TEST

static void *append_each_row(void *sink)
{
    for (int k = 0; k < ROW_COUNT; k++) {
        require(srload_sink_append_row(sink, values[k], 2, NULL) == SRLOAD_OK, "row %d", k);
    }
    return NULL;
}

/* The first thread has kept its workspace by the time that the others come. */
START_TEST(single_rows_of_busy_threads_are_all_counted)
{
    draw_rows(1, 0);
    srload_sink *sink = open_with(_i == 0 ? "dry_run=true" : "batch_max_rows=7001");
    pthread_t threads[3];

    append_each_row(sink);
    for (int i = 0; i < COUNT(threads); i++) {
        ck_assert_int_eq(pthread_create(&threads[i], NULL, append_each_row, sink), 0);
    }
    append_each_row(sink);
    for (int i = 0; i < COUNT(threads); i++) {
        pthread_join(threads[i], NULL);
    }

    assert_ok(srload_sink_close(sink, -1, ERR));
    assert_status(srload_sink_append_row(sink, values[0], 2, ERR), SRLOAD_ERR_CLOSED);
    uint64_t appended, ended;
    assert_ok(srload_sink_stat(sink, "rows_appended", &appended, ERR));
    assert_ok(srload_sink_stat(sink, _i == 0 ? "rows_filtered" : "rows_loaded", &ended, ERR));
    ck_assert_uint_eq(appended, (COUNT(threads) + 2) * ROW_COUNT);
    ck_assert_uint_eq(ended, appended);
    srload_sink_free(sink);
}
END_TEST

START_TEST(objects_or_sizes_that_are_null_take_nothing)
{
    srload_sink *sink = open_with("name=nulls");
    const char *given[] = {"{\"k\":1}", NULL};
    size_t sizes[] = {7, 7};
    size_t taken = 9;

    assert_status(srload_sink_append_json_rows(sink, NULL, sizes, 1, &taken, ERR),
                  SRLOAD_ERR_USAGE);
    assert_status(srload_sink_append_json_rows(sink, given, NULL, 1, NULL, ERR), SRLOAD_ERR_USAGE);
    ck_assert_uint_eq(taken, 0);
    assert_ok(srload_sink_append_json_rows(sink, NULL, NULL, 0, &taken, ERR));
    assert_status(srload_sink_append_json_rows(sink, given, sizes, 2, &taken, ERR),
                  SRLOAD_ERR_USAGE);
    ck_assert_uint_eq(taken, 1);
    srload_sink_free(sink);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("parallel");
    TCase *tests = tcase_create("parallel");
    tcase_set_timeout(tests, 120);
    tcase_add_checked_fixture(tests, begin, end);
    tcase_add_loop_test(tests, the_rows_batches_and_refusals_are_those_of_single_rows, 0,
                        COUNT(scenes) * COUNT(forms));
    tcase_add_loop_test(tests, a_small_buffer_loses_and_repeats_no_row, 0, 2 * COUNT(forms));
    tcase_add_loop_test(tests, a_failed_allocation_on_any_thread_loses_and_repeats_no_row, 0,
                        COUNT(forms));
    tcase_add_test(tests, only_a_large_call_has_helpers_and_they_block_signals);
    tcase_add_loop_test(tests, single_rows_of_busy_threads_are_all_counted, 0, 2);
    tcase_add_test(tests, objects_or_sizes_that_are_null_take_nothing);
    suite_add_tcase(suite, tests);
    return suite;
}
