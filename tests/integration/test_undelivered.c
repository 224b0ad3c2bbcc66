/* Undelivered rows are kept, in memory and in the spool, until the host has them or gives them up.
 */
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "spool_scene.h"
#include "undelivered.h"

#define SMALL_BUFFER "buffer_max_bytes=64KiB"

enum {
    MANY = 10000 /* These rows fill the small buffer several times. */
};

static int count_collected(srload_sink *sink)
{
    return (int)json_array_size(collect_undelivered(sink));
}

/* Appends until every row has failed and there is no room, and returns how many were taken. */
static int fill_with_failures(srload_sink *sink)
{
    int count = 0;
    for (int before = -1; count > before && count < MANY;) {
        before = count;
        while (count < MANY && append_row(sink, srload_int(count), srload_null()) == SRLOAD_OK) {
            count++;
        }
        assert_status(flush(sink), SRLOAD_ERR_LOAD);
    }
    return count;
}

START_TEST(a_host_that_has_not_polled_loses_no_row_and_is_told_how_to_make_room)
{
    const char *const where[] = {"name=memory", "dead_letter_path=/dev/full", SPOOL};
    srload_sink *sink = open_sink("events", where[_i], SMALL_BUFFER, "spool_max_bytes=64KiB",
                                  "append_timeout_ms=0");
    refuse_loads(-1);

    int count = fill_with_failures(sink);

    assert_status(append_row(sink, srload_int(count), srload_null()), SRLOAD_ERR_FULL);
    assert_message_has("collect them with poll");
    ck_assert_int_eq(count_collected(sink), count);
    ck_assert_uint_eq(counter(sink, "rows_discarded"), 0);
    append_keys(sink, 0, 1);
    srload_sink_free(sink);
}
END_TEST

START_TEST(acknowledged_rows_stay_until_their_room_is_needed)
{
    srload_sink *sink = open_sink("events", SMALL_BUFFER, "append_timeout_ms=0");
    refuse_loads(-1);
    int count = fill_with_failures(sink);
    assert_ok(srload_sink_acknowledge(sink, ERR));
    ck_assert_int_eq(count_collected(sink), count);

    count = fill_with_failures(sink);
    assert_ok(srload_sink_acknowledge(sink, ERR));
    append_keys(sink, 0, 1);

    ck_assert_uint_eq(counter(sink, "rows_discarded"), count);
    assert_has(await_message(sink, SRLOAD_EVENT_FAILED, "bad_request"), "acknowledged");
    srload_sink_free(sink);
}
END_TEST

START_TEST(a_host_that_asks_to_discard_is_never_blocked)
{
    const char *const where[] = {"name=memory", SPOOL};
    srload_sink *sink = open_sink("events", where[_i], SMALL_BUFFER, "spool_max_bytes=64KiB",
                                  "discard_undelivered=true", "append_timeout_ms=60000");
    refuse_loads(-1);

    append_keys(sink, 0, MANY);

    assert_status(flush(sink), SRLOAD_ERR_LOAD);
    assert_message_has("10000 rows failed");
    assert_has(await_message(sink, SRLOAD_EVENT_FAILED, "bad_request"), "discard_undelivered");
    int held_count = count_collected(sink);
    ck_assert_int_gt(held_count, 0);
    ck_assert_uint_eq(counter(sink, "rows_discarded"), MANY - held_count);
    srload_sink_free(sink);
}
END_TEST

static void fail_many_rows(void)
{
    srload_sink *sink = open_sink("events", SPOOL, SMALL_BUFFER);
    append_keys(sink, 0, MANY);
    assert_status(flush(sink), SRLOAD_ERR_LOAD);
    assert_message_has("10000 rows failed");
}

START_TEST(a_spool_keeps_more_failed_rows_than_memory_can_through_a_crash)
{
    refuse_loads(-1);
    kill_host(start_host(fail_many_rows));
    int load_count = count_faults_played();

    srload_sink *sink = open_sink("events", SPOOL, SMALL_BUFFER);
    assert_status(flush(sink), SRLOAD_ERR_LOAD);

    json_t *rows = collect_undelivered(sink);
    ck_assert_int_eq(json_array_size(rows), MANY);
    json_t *distinct = json_object();
    for (int i = 0; i < MANY; i++) {
        json_object_set(distinct, text_at(rows, i, "row"), json_true());
    }
    ck_assert_int_eq(json_object_size(distinct), MANY);
    ck_assert_ptr_nonnull(json_object_get(distinct, "{\"k\":997,\"v\":\"v\"}"));
    json_decref(distinct);
    ck_assert_int_eq(count_in_spool(ROW_FILES), 0);
    ck_assert_int_eq(count_faults_played(), load_count);
    srload_sink_free(sink);
}
END_TEST

static srload_sink *close_on_failure(void)
{
    srload_sink *sink = open_sink("events", SPOOL);
    assert_status(srload_sink_close(sink, 60000, ERR), SRLOAD_ERR_LOAD);
    assert_message_has("The spool keeps them");
    ck_assert_int_eq(count_in_spool(ROW_FILES), 1);
    return sink;
}

START_TEST(a_spool_keeps_failed_rows_through_close_until_they_are_polled_or_acknowledged)
{
    leave_keys(0, 3);
    refuse_loads(1);
    srload_sink_free(close_on_failure());

    srload_sink *sink = close_on_failure();
    if (_i == 0) {
        ck_assert_int_eq(count_collected(sink), 3);
    } else {
        assert_ok(srload_sink_acknowledge(sink, ERR));
    }
    srload_sink_free(sink);

    ck_assert_int_eq(count_in_spool(ROW_FILES), 0);
    assert_keys("events", 0);
}
END_TEST

START_TEST(no_other_sink_takes_the_failed_rows_that_a_closed_one_can_still_hand_back)
{
    leave_keys(0, 3);
    refuse_loads(1);
    srload_sink *closed = close_on_failure();

    srload_sink *other = open_sink("events", SPOOL);
    load_keys(other, 0, 1);
    finish(other);

    ck_assert_int_eq(count_collected(closed), 3);
    srload_sink_free(closed);
    ck_assert_int_eq(count_in_spool(ROW_FILES), 0);
}
END_TEST

/* The wait for that lock would outlast the test's own time limit. */
START_TEST(close_keeps_its_deadline_while_the_dead_letter_file_is_locked)
{
    const char *path = scratch_path("dead");
    srload_sink *sink = open_sink("events", text_of("dead_letter_path=%s", path));
    int other_writer = open(path, O_RDONLY);
    ck_assert_int_eq(flock(other_writer, LOCK_EX), 0);
    refuse_loads(1);
    append_keys(sink, 0, 3);

    assert_status(srload_sink_close(sink, 100, ERR), SRLOAD_ERR_LOAD);

    assert_has(await_message(sink, SRLOAD_EVENT_WARNING, "io"), "holds its lock");
    ck_assert_int_eq(count_collected(sink), 3);
    close(other_writer);
    srload_sink_free(sink);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("undelivered");
    TCase *tests = standin_case(suite);
    tcase_add_loop_test(tests, a_host_that_has_not_polled_loses_no_row_and_is_told_how_to_make_room,
                        0, 3);
    tcase_add_test(tests, acknowledged_rows_stay_until_their_room_is_needed);
    tcase_add_loop_test(tests, a_host_that_asks_to_discard_is_never_blocked, 0, 2);
    tcase_add_test(tests, a_spool_keeps_more_failed_rows_than_memory_can_through_a_crash);
    tcase_add_loop_test(
        tests, a_spool_keeps_failed_rows_through_close_until_they_are_polled_or_acknowledged, 0, 2);
    tcase_add_test(tests,
                   no_other_sink_takes_the_failed_rows_that_a_closed_one_can_still_hand_back);

    TCase *deadline = standin_case(suite);
    tcase_set_timeout(deadline, 20);
    tcase_add_test(deadline, close_keeps_its_deadline_while_the_dead_letter_file_is_locked);
    return suite;
}
