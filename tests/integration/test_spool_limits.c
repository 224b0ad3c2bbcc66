/* A spool's room, and the processes and people that share its machine. */
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spool_scene.h"

#define NO_WAIT "append_timeout_ms=0"

/* Returns how many rows were taken. */
static int append_until_refused(srload_sink *sink, int first, int count_max)
{
    int k = first;
    while (k < first + count_max &&
           append_row(sink, srload_int(k), srload_cstr("v")) == SRLOAD_OK) {
        k++;
    }
    return k - first;
}

static size_t bytes_on_disk(void)
{
    size_t size = 0;
    for (int i = count_in_spool(ROW_FILES); i-- > 0;) {
        struct stat facts;
        ck_assert_int_eq(stat(path_in_spool(ROW_FILES, i), &facts), 0);
        size += (size_t)facts.st_size;
    }
    return size;
}

START_TEST(an_outage_spools_ten_times_the_buffer_within_the_memory_limit)
{
    enum {
        BUFFER_BYTES = 64 << 10,
        ROW_COUNT = 10 * BUFFER_BYTES / (sizeof "{\"k\":0,\"v\":\"v\"}")
    };
    srload_sink *sink =
        open_sink("events", SPOOL, "buffer_max_bytes=64KiB", NO_WAIT, "max_retry_backoff_ms=50");
    set_nodes("{'be1':'down','be2':'down'}");
    append_keys(sink, 0, ROW_COUNT);
    await(counter(sink, "retries") > 0);
    ck_assert_uint_le(counter(sink, "bytes_buffered"), BUFFER_BYTES);
    ck_assert_uint_eq(counter(sink, "rows_pending"), ROW_COUNT);
    ck_assert_uint_gt(bytes_on_disk(), 10 * BUFFER_BYTES);

    set_nodes("{'be1':'up','be2':'up'}");
    await(srload_sink_flush(sink, 0, NULL) == SRLOAD_OK ||
          counter(sink, "bytes_buffered") > BUFFER_BYTES);
    ck_assert_uint_eq(counter(sink, "rows_pending"), 0);
    finish(sink);
    assert_keys("events", ROW_COUNT);
}
END_TEST

static long peak_resident_kib(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

START_TEST(spooled_rows_are_not_resident)
{
    static char text[4096];
    memset(text, 'x', sizeof text);
    srload_sink *sink = open_sink("events", SPOOL, NO_SERVER, "schema=k INT, v STRING",
                                  "buffer_max_bytes=4MiB", NO_WAIT);
    send_keys(sink, 0, 1);
    await(counter(sink, "retries") > 0);
    long start_kib = peak_resident_kib();
    for (int k = 0; k < 10 << 10; k++) {
        assert_ok(append_row(sink, srload_int(k), srload_text(text, sizeof text)));
    }
    ck_assert_uint_gt(counter(sink, "bytes_spooled"), 40 << 20);
    ck_assert_int_lt(peak_resident_kib() - start_kib, (4 + 16) << 10);
    srload_sink_free(sink);
}
END_TEST

START_TEST(a_smaller_buffer_and_spool_still_load_what_was_left)
{
    leave_keys(0, 3000);
    leave_keys(3000, 3000);
    srload_sink *sink =
        open_sink("events", SPOOL, "buffer_max_bytes=4096", "spool_max_bytes=64KiB");
    append_keys(sink, 6000, 500);
    finish(sink);
    assert_keys("events", 6500);
}
END_TEST

START_TEST(a_full_spool_refuses_rows_until_loads_make_room)
{
    srload_sink *sink =
        open_sink("events", SPOOL, "spool_max_bytes=64KiB", NO_WAIT, "max_retry_backoff_ms=50");
    set_nodes("{'be1':'down','be2':'down'}");
    int count = append_until_refused(sink, 0, 10000);

    assert_error(append_row(sink, srload_int(-1), srload_cstr("v")), SRLOAD_ERR_FULL, "spool_full");
    ck_assert_uint_eq(counter(sink, "bytes_spooled"), bytes_on_disk());
    ck_assert_uint_le(bytes_on_disk(), 64 << 10);
    ck_assert_uint_gt(bytes_on_disk(), 56 << 10);

    set_nodes("{'be1':'up','be2':'up'}");
    assert_ok(flush(sink));
    append_keys(sink, count, 1);
    finish(sink);
    assert_keys("events", count + 1);
}
END_TEST

START_TEST(a_row_takes_at_most_half_of_the_spool)
{
    static char text[33 << 10];
    memset(text, 'x', sizeof text);
    run_sql("CREATE TABLE long_rows (k INT, v STRING) DUPLICATE KEY (k) DISTRIBUTED BY HASH (k)");
    srload_sink *sink = open_sink("long_rows", SPOOL, "spool_max_bytes=64KiB");
    assert_status(append_row(sink, srload_int(0), srload_text(text, sizeof text)), SRLOAD_ERR_ROW);
    for (int k = 0; k < 3; k++) {
        assert_ok(append_row(sink, srload_int(k), srload_text(text, 31 << 10)));
    }
    finish(sink);
    assert_keys("long_rows", 3);
}
END_TEST

/* Check writes to a file at each assertion, so none is made under the limit. */
static void limit_files(rlim_t size)
{
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    limit.rlim_cur = size < limit.rlim_max ? size : limit.rlim_max;
    setrlimit(RLIMIT_FSIZE, &limit);
}

START_TEST(a_file_size_limit_ends_batches_or_is_full_and_raises_no_signal)
{
    static const rlim_t limits[] = {0, 1100, 16 << 10};
    signal(SIGXFSZ, SIG_DFL);
    srload_sink *sink = open_sink("events", SPOOL, NO_SERVER, NO_WAIT);

    limit_files(limits[_i]);
    int count = append_until_refused(sink, 0, 3000);
    srload_status status = append_row(sink, srload_int(count), srload_cstr("v"));
    srload_sink_free(sink);
    limit_files(RLIM_INFINITY);

    if (_i < 2) {
        assert_error(status, SRLOAD_ERR_FULL, "disk_full");
    } else {
        assert_ok(status);
    }
    assert_adopted("events", _i < 2 ? 0 : 3001);
    assert_keys("events", _i < 2 ? 0 : 3001);
}
END_TEST

START_TEST(a_spool_that_cannot_be_used_fails_open)
{
    srload_sink *sink;
    assert_error(try_open(&sink, "events", text_of("spool_dir=%s", scratch_path("no/parent"))),
                 SRLOAD_ERR_IO, "io");
    assert_message_has("no/parent");
    assert_error(try_open(&sink, "events", SPOOL, "transactional=true"), SRLOAD_ERR_USAGE,
                 "bad_option");
}
END_TEST

static void append_three(void)
{
    append_keys(open_sink("events", SPOOL, NO_TIMER), 0, 3);
}

START_TEST(the_files_of_a_live_sink_are_not_taken)
{
    pid_t host = start_host(append_three);
    srload_sink *neighbour = open_sink("events", SPOOL, NO_TIMER);
    append_keys(neighbour, 3, 2);
    assert_adopted("events", 0);
    ck_assert_uint_eq(counter(neighbour, "rows_appended"), 2);

    kill_host(host);
    finish(neighbour);
    assert_keys("events", 5);
}
END_TEST

static int start_line[2];

static void race_to_adopt(void)
{
    if (fork() == 0) {
        char byte;
        close(start_line[1]);
        ck_assert_int_eq(read(start_line[0], &byte, 1), 0);
        finish(open_sink("events", SPOOL));
        _exit(0);
    }
}

START_TEST(processes_that_open_at_once_take_each_file_once)
{
    enum {
        RACERS = 4,
        DEAD_SINKS = 8
    };
    srload_sink *dying[DEAD_SINKS];
    for (int i = 0; i < DEAD_SINKS; i++) {
        dying[i] = open_sink("events", SPOOL, NO_SERVER, "batch_max_rows=1");
        append_keys(dying[i], 2 * i, 2);
    }
    for (int i = 0; i < DEAD_SINKS; i++) {
        srload_sink_free(dying[i]);
    }
    ck_assert_int_eq(pipe(start_line), 0);
    for (int i = 0; i < RACERS; i++) {
        race_to_adopt();
    }
    close(start_line[1]);
    for (int i = 0, status = -1; i < RACERS; i++) {
        ck_assert_int_gt(wait(&status), 0);
        ck_assert_int_eq(status, 0);
    }
    assert_keys("events", 2 * DEAD_SINKS);
}
END_TEST

static int lifeline[2];

static void leave_a_child_behind(void)
{
    int started[2];
    char byte;
    srload_sink *sink = open_sink("events", SPOOL, NO_TIMER);
    append_keys(sink, 0, 3);
    ck_assert_int_eq(pipe(started), 0);
    if (fork() == 0) {
        bool is_forked = srload_sink_sync(sink, NULL) == SRLOAD_ERR_FORKED;
        srload_sink_free(sink);
        close(lifeline[1]);
        _exit(write(started[1], is_forked ? "y" : "n", 1) + read(lifeline[0], &byte, 1) != 1);
    }
    ck_assert(read(started[0], &byte, 1) == 1 && byte == 'y');
}

START_TEST(a_child_that_outlives_its_parent_does_not_hold_the_files)
{
    ck_assert_int_eq(pipe(lifeline), 0);
    pid_t host = start_host(leave_a_child_behind);
    assert_adopted("events", 0);
    kill_host(host);
    assert_adopted("events", 3);
    close(lifeline[1]);
}
END_TEST

START_TEST(only_the_owner_can_read_it_and_it_holds_no_secret)
{
    umask(0);
    run_sql("CREATE USER loader IDENTIFIED BY 'hunter2'; GRANT ALL ON TABLE events TO loader");
    srload_sink *sink =
        open_sink("events", SPOOL, "user=loader", "password=hunter2", "header.token=hunter2");
    load_keys(sink, 0, 1);
    fail_keys(sink, 1, 1);

    static const char *const paths[] = {
        "", "*", "*/sink-*", "*/last-label-*", "*/last-cluster-*", "*/sink-*/cluster", ROW_FILES};
    for (int i = 0; i < COUNT(paths); i++) {
        struct stat facts;
        ck_assert_int_eq(stat(path_in_spool(paths[i], 0), &facts), 0);
        ck_assert_uint_eq(facts.st_mode & 07777, S_ISDIR(facts.st_mode) ? 0700 : 0600);
        if (!S_ISDIR(facts.st_mode)) {
            file_image image;
            read_image(path_in_spool(paths[i], 0), &image);
            ck_assert_ptr_null(memmem(image.bytes, image.size, "hunter2", 7));
            ck_assert_ptr_null(memmem(image.bytes, image.size, "loader", 6));
        }
    }
    srload_sink_free(sink);
}
END_TEST

START_TEST(sync_needs_an_open_spool_and_no_server)
{
    srload_sink *sink = open_sink("events", NO_TIMER);
    assert_status(srload_sink_sync(sink, ERR), SRLOAD_ERR_USAGE);
    finish(sink);

    sink = open_sink("events", SPOOL, NO_SERVER);
    assert_ok(srload_sink_sync(sink, ERR));
    append_keys(sink, 0, 2);
    assert_ok(srload_sink_sync(sink, ERR));
    assert_status(srload_sink_close(sink, 0, ERR), SRLOAD_ERR_TIMEOUT);
    assert_status(srload_sink_sync(sink, ERR), SRLOAD_ERR_CLOSED);
    srload_sink_free(sink);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("spool limits");
    TCase *tests = standin_case(suite);
    tcase_add_test(tests, an_outage_spools_ten_times_the_buffer_within_the_memory_limit);
    tcase_add_test(tests, spooled_rows_are_not_resident);
    tcase_add_test(tests, a_smaller_buffer_and_spool_still_load_what_was_left);
    tcase_add_test(tests, a_full_spool_refuses_rows_until_loads_make_room);
    tcase_add_test(tests, a_row_takes_at_most_half_of_the_spool);
    tcase_add_loop_test(tests, a_file_size_limit_ends_batches_or_is_full_and_raises_no_signal, 0,
                        3);
    tcase_add_test(tests, a_spool_that_cannot_be_used_fails_open);
    tcase_add_test(tests, the_files_of_a_live_sink_are_not_taken);
    tcase_add_test(tests, processes_that_open_at_once_take_each_file_once);
    tcase_add_test(tests, a_child_that_outlives_its_parent_does_not_hold_the_files);
    tcase_add_test(tests, only_the_owner_can_read_it_and_it_holds_no_secret);
    tcase_add_test(tests, sync_needs_an_open_spool_and_no_server);
    return suite;
}
