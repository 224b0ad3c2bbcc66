/* Sinks that share a memory limit and threads. */
#include <dirent.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "undelivered.h"

enum {
    SINK_COUNT = 500,
    LIMIT_BYTES = 256 << 10,
    POOL_THREADS_MAX = 64,
};

#define open_member(table, ...)                                                                    \
    open_sink((table), "pool=shared", text_of("buffer_max_bytes=%d", LIMIT_BYTES), NO_TIMER,       \
              __VA_ARGS__)

static int count_entries(const char *path)
{
    DIR *directory = opendir(path);
    ck_assert_ptr_nonnull(directory);
    int count = 0;
    for (const struct dirent *entry; (entry = readdir(directory)) != NULL;) {
        count += entry->d_name[0] != '.';
    }
    closedir(directory);
    return count;
}

static int count_descriptors(void)
{
    return count_entries("/proc/self/fd");
}

/* By their name, since a sanitizer has threads of its own. */
static int count_sender_threads(void)
{
    DIR *directory = opendir("/proc/self/task");
    ck_assert_ptr_nonnull(directory);
    int count = 0;
    for (const struct dirent *entry; (entry = readdir(directory)) != NULL;) {
        char name[32] = "";
        FILE *file = fopen(text_of("/proc/self/task/%s/comm", entry->d_name), "re");
        if (file != NULL) {
            count += fgets(name, sizeof name, file) != NULL && strcmp(name, "srload\n") == 0;
            fclose(file);
        }
    }
    closedir(directory);
    return count;
}

static uint64_t sum_buffered(srload_sink **sinks, int count)
{
    uint64_t sum = 0;
    for (int i = 0; i < count; i++) {
        sum += counter(sinks[i], "bytes_buffered");
    }
    return sum;
}

START_TEST(five_hundred_sinks_share_one_limit_and_a_few_threads)
{
    static srload_sink *sinks[SINK_COUNT];
    for (int i = 0; i < SINK_COUNT; i++) {
        run_sql("CREATE TABLE t%d (k INT NOT NULL, v VARCHAR(16)) DUPLICATE KEY (k)", i);
    }
    int descriptors = count_descriptors();
    for (int i = 0; i < SINK_COUNT; i++) {
        sinks[i] = open_member(text_of("t%d", i), "append_timeout_ms=-1");
    }
    await(count_sender_threads() == 1);
    ck_assert_int_eq(count_descriptors(), descriptors);

    /* A row for each needs four times the limit, and only the lack of room ends a batch. */
    for (int i = 0; i < SINK_COUNT; i++) {
        append_keys(sinks[i], 0, i % 3 + 1);
        if (i % 20 == 0) {
            ck_assert_uint_le(sum_buffered(sinks, SINK_COUNT), LIMIT_BYTES);
        }
    }
    ck_assert_int_ge(cluster_stat("loads_committed"), SINK_COUNT / 2);
    for (int i = 0; i < SINK_COUNT; i++) {
        assert_ok(flush(sinks[i]));
    }

    /* Nine, but for requests that a busy machine stalls. Each has 2 FEs, 2 BEs and a wake-up pair.
     */
    int threads = count_sender_threads();
    ck_assert_int_le(threads, POOL_THREADS_MAX);
    ck_assert_int_le(count_descriptors() - descriptors, 6L * threads);
    printf("%d sinks: %d threads, %d descriptors\n", SINK_COUNT, threads,
           count_descriptors() - descriptors);
    for (int i = 0; i < SINK_COUNT; i++) {
        finish(sinks[i]);
        assert_keys(text_of("t%d", i), i % 3 + 1);
    }
    await(count_sender_threads() == 0);
    ck_assert_int_eq(count_descriptors(), descriptors);
}
END_TEST

/* Appends until there is no room, while its first load hangs. Returns how many rows it took. */
static int stall(srload_sink *sink)
{
    int played = count_faults_played();
    hold_loads(1);
    send_keys(sink, 0, 1);
    await(count_faults_played() > played);
    int count = 1;
    while (append_row(sink, srload_int(count), srload_cstr("v")) == SRLOAD_OK) {
        count++;
    }
    assert_message_has("no room");
    return count;
}

static srload_sink *open_to_stall(const char *option)
{
    return open_member("keyed", ENDLESS_WAITS, "append_timeout_ms=0", option);
}

START_TEST(a_stalled_table_leaves_half_of_the_memory_to_the_others)
{
    srload_sink *stalled = open_to_stall(NO_TIMER);
    srload_sink *healthy = open_member("events", "append_timeout_ms=-1");
    int count = stall(stalled);
    assert_message_has("by this sink of the pool");
    ck_assert_uint_gt(counter(stalled, "bytes_buffered"), LIMIT_BYTES * 45 / 100);
    ck_assert_uint_lt(counter(stalled, "bytes_buffered"), LIMIT_BYTES * 55 / 100);

    load_keys(healthy, 0, 30000);

    ck_assert_int_le(cluster_stat("loads_committed"), 20);
    assert_keys("events", 30000);
    release_loads();
    finish(stalled);
    finish(healthy);
    assert_keys("keyed", count);
}
END_TEST

START_TEST(more_stalled_tables_than_turns_leave_the_others_a_thread)
{
    srload_sink *stalled[12];
    hold_loads(COUNT(stalled));
    for (int i = 0; i < COUNT(stalled); i++) {
        stalled[i] = open_to_stall(NO_TIMER);
        send_keys(stalled[i], i, 1);
    }
    await(count_faults_played() == COUNT(stalled));

    assert_it_loads(open_member("events", NO_TIMER));

    ck_assert_int_le(count_sender_threads(), COUNT(stalled) + 9);
    release_loads();
    for (int i = 0; i < COUNT(stalled); i++) {
        finish(stalled[i]);
    }
    assert_keys("keyed", COUNT(stalled));
}
END_TEST

START_TEST(eight_requests_run_at_once_until_one_stalls)
{
    srload_sink *sinks[12];
    for (int i = 0; i < COUNT(sinks); i++) {
        sinks[i] = open_to_stall(NO_TIMER);
        append_keys(sinks[i], i, 1);
    }
    hold_loads(COUNT(sinks));
    int64_t started_ms = number_at(requests_to("", ""), count_requests("", "") - 1, "at_ms");
    for (int i = 0; i < COUNT(sinks); i++) {
        srload_sink_flush(sinks[i], 0, NULL);
    }
    await(count_faults_played() == COUNT(sinks));

    /* A slow machine can only make the ninth later. */
    ck_assert_int_ge(number_at(requests_to("be", "load"), 8, "at_ms") - started_ms, 990);
    for (int i = 0; i < COUNT(sinks); i++) {
        srload_sink_free(sinks[i]);
    }
}
END_TEST

START_TEST(one_sink_ends_midway_and_the_others_go_on)
{
    srload_sink *leaving = open_to_stall(NO_TIMER);
    srload_sink *staying = open_member("events", ENDLESS_WAITS, "append_timeout_ms=-1");
    int count = stall(leaving);
    hold_loads(1);
    send_keys(staying, 0, 10);
    await(count_faults_played() == 2);

    if (_i == 0) {
        assert_error(srload_sink_close(leaving, 0, ERR), SRLOAD_ERR_LOAD, "closed");
        ck_assert_int_eq(json_array_size(collect_undelivered(leaving)), count);
    }
    srload_sink_free(leaving);

    linger();
    ck_assert_uint_eq(counter(staying, "retries"), 0);
    append_keys(staying, 10, 4000); /* More than it had room for until now. */
    release_loads();
    finish(staying);
    assert_keys("events", 4010);
    assert_keys("keyed", 0);
}
END_TEST

START_TEST(a_pool_has_the_limit_of_its_first_sink_until_its_last_is_freed)
{
    srload_sink *first = open_member("keyed", NO_TIMER);
    srload_sink *other;
    assert_error(try_open(&other, "events", "pool=shared", "buffer_max_bytes=1MiB"),
                 SRLOAD_ERR_USAGE, "bad_option");
    assert_message_has("262144");
    finish(open_sink("events", "pool=another", "buffer_max_bytes=1MiB"));

    other = open_sink("keyed", "pool=shared", NO_TIMER, ENDLESS_WAITS, "append_timeout_ms=0");
    finish(first);
    stall(other);
    assert_message_has("of 262144 bytes");
    srload_sink_free(other);

    assert_it_loads(open_sink("events", "pool=shared", "buffer_max_bytes=1MiB"));
}
END_TEST

START_TEST(shared_connections_carry_each_sinks_own_account)
{
    run_sql("CREATE USER guest IDENTIFIED BY 'secret'; GRANT ALL ON TABLE keyed TO guest");
    srload_sink *as_root = open_member("events", NO_TIMER);
    srload_sink *as_guest = open_member("keyed", "user=guest", "password=secret");
    for (int k = 0; k < 6; k++) {
        load_keys(as_root, k, 1);
        load_keys(as_guest, k, 1);
    }
    const json_t *loads = requests_to("be", "load");
    for (int i = 0; i < 12; i++) {
        ck_assert_str_eq(text_at(loads, i, "user"), i % 2 == 0 ? "root" : "guest");
    }
    finish(as_root);
    finish(as_guest);
    assert_keys("events", 6);
    assert_keys("keyed", 6);
}
END_TEST

START_TEST(a_child_gets_a_pool_of_its_own_under_the_same_name)
{
    srload_sink *inherited = open_member("events", NO_TIMER);
    load_keys(inherited, 0, 1);
    append_keys(inherited, 1, 1);

    pid_t child = fork();
    if (child == 0) {
        srload_sink *own;
        bool works = flush(inherited) == SRLOAD_ERR_FORKED &&
                     try_open(&own, "keyed", "pool=shared", "buffer_max_bytes=1MiB") == SRLOAD_OK &&
                     append_json(own, "{\"k\":0}") == SRLOAD_OK && flush(own) == SRLOAD_OK;
        srload_sink_free(inherited);
        _exit(works ? EXIT_SUCCESS : EXIT_FAILURE);
    }
    int status = -1;
    ck_assert_int_eq(waitpid(child, &status, 0), child);

    ck_assert_int_eq(status, 0);
    assert_keys("keyed", 1);
    assert_keys("events", 1);
    finish(inherited);
    assert_keys("events", 2);
}
END_TEST

#define SMALL_BATCHES "batch_max_bytes=64KiB" /* A quarter of the limit, as by default. */

START_TEST(a_stalled_table_with_a_spool_leaves_room_to_read_the_others_back)
{
    const char *spool = text_of("spool_dir=%s", scratch_path("spool"));
    srload_sink *sinks[] = {open_member("keyed", spool, ENDLESS_WAITS, SMALL_BATCHES),
                            open_member("events", spool, SMALL_BATCHES)};
    hold_loads(1);
    append_keys(sinks[0], 0, 30000);
    await(count_faults_played() == 1);

    load_keys(sinks[1], 0, 30000);

    ck_assert_uint_le(sum_buffered(sinks, 2), LIMIT_BYTES);
    ck_assert_uint_gt(counter(sinks[0], "bytes_spooled"), LIMIT_BYTES);
    assert_keys("events", 30000);
    srload_sink_free(sinks[0]);
    release_loads();
    finish(open_to_stall(spool));
    finish(sinks[1]);
    assert_keys("keyed", 30000);
}
END_TEST

START_TEST(failed_rows_that_were_acknowledged_give_their_room_to_the_rest_of_the_pool)
{
    srload_sink *failing[8];
    refuse_loads(COUNT(failing));
    for (int i = 0; i < COUNT(failing); i++) {
        failing[i] = open_member("keyed", "format=json", "append_timeout_ms=0");
        append_keys(failing[i], 0, 1000);
        assert_status(flush(failing[i]), SRLOAD_ERR_LOAD);
    }

    const char *large = text_of("{\"k\":0%*s}", LIMIT_BYTES / 3, "");
    srload_sink *other = open_member("events", "append_timeout_ms=0");
    assert_status(append_raw(other, large), SRLOAD_ERR_FULL);
    assert_message_has("poll them");
    srload_sink_free(other);

    for (int i = 0; i < COUNT(failing); i++) {
        ck_assert_uint_eq(counter(failing[i], "rows_discarded"), 0);
        assert_ok(srload_sink_acknowledge(failing[i], ERR));
    }
    other = open_member("events", "append_timeout_ms=60000");
    assert_ok(append_raw(other, large));
    finish(other);
    for (int i = 0; i < COUNT(failing); i++) {
        srload_sink_free(failing[i]);
    }
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("pool");
    TCase *tests = standin_case(suite);
    tcase_add_test(tests, five_hundred_sinks_share_one_limit_and_a_few_threads);
    tcase_add_test(tests, a_stalled_table_leaves_half_of_the_memory_to_the_others);
    tcase_add_test(tests, more_stalled_tables_than_turns_leave_the_others_a_thread);
    tcase_add_test(tests, eight_requests_run_at_once_until_one_stalls);
    tcase_add_loop_test(tests, one_sink_ends_midway_and_the_others_go_on, 0, 2);
    tcase_add_test(tests, a_pool_has_the_limit_of_its_first_sink_until_its_last_is_freed);
    tcase_add_test(tests, shared_connections_carry_each_sinks_own_account);
    tcase_add_test(tests, a_child_gets_a_pool_of_its_own_under_the_same_name);
    tcase_add_test(tests, a_stalled_table_with_a_spool_leaves_room_to_read_the_others_back);
    tcase_add_test(tests,
                   failed_rows_that_were_acknowledged_give_their_room_to_the_rest_of_the_pool);
    return suite;
}
