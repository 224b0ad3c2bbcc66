/* srload_thread_set_interrupt(): each wait ends when the check says so, and nothing is lost. */
#include <fcntl.h>
#include <pthread.h>
#include <stdbool.h>
#include <sys/file.h>
#include <unistd.h>

#include "two_phase.h"

#define WAITING "append_timeout_ms=-1", NO_TIMER, ENDLESS_WAITS

static int checks_left;

static int count_down(void *context)
{
    return --*(int *)context <= 0;
}

/* The first two checks let the wait go on, and the third ends it. */
static void interrupt_soon(void)
{
    checks_left = 3;
    assert_ok(srload_thread_set_interrupt(count_down, &checks_left, ERR));
}

static void end_interrupt(void)
{
    srload_thread_set_interrupt(NULL, NULL, NULL);
    ck_assert_int_eq(checks_left, 0);
}

#define assert_interrupted(call, status, cause)                                                    \
    do {                                                                                           \
        interrupt_soon();                                                                          \
        assert_error(call, status, cause);                                                         \
        end_interrupt();                                                                           \
    } while (0)

START_TEST(an_interrupted_flush_or_close_gives_no_row_up)
{
    srload_sink *sink = open_sink("events", WAITING);
    hold_loads(1);
    append_keys(sink, 0, 3);

    assert_interrupted((_i ? srload_sink_close : srload_sink_flush)(sink, -1, ERR),
                       SRLOAD_ERR_TIMEOUT, "timeout");

    ck_assert_uint_eq(counter(sink, "rows_pending"), 3);
    await(count_faults_played() > 0);
    release_loads();
    finish(sink);
    assert_keys("events", 3);
}
END_TEST

START_TEST(an_interrupted_call_shows_no_failure)
{
    srload_sink *sink = open_sink("events", WAITING);
    refuse_loads(1);
    append_keys(sink, 0, 1);
    assert_status(srload_sink_flush(sink, 0, ERR), SRLOAD_ERR_TIMEOUT);
    await(counter(sink, "rows_failed") == 1);
    hold_loads(1);
    append_keys(sink, 1, 1);

    assert_interrupted((_i ? srload_sink_close : srload_sink_flush)(sink, -1, ERR),
                       SRLOAD_ERR_TIMEOUT, "timeout");

    assert_ok(srload_sink_acknowledge(sink, ERR));
    assert_error(srload_sink_flush(sink, 0, ERR), SRLOAD_ERR_LOAD, "bad_request");
    srload_sink_free(sink);
}
END_TEST

START_TEST(an_append_that_waits_for_room_takes_no_row)
{
    srload_sink *sink = open_sink("events", "buffer_max_bytes=8KiB", WAITING);
    hold_loads(1);
    interrupt_soon();
    int count = 0;
    srload_status status;
    while ((status = append_row(sink, srload_int(count), srload_cstr("v"))) == SRLOAD_OK) {
        count++;
    }
    end_interrupt();

    assert_error(status, SRLOAD_ERR_FULL, "buffer_full");
    await(count_faults_played() > 0);
    release_loads();
    finish(sink);
    assert_keys("events", count);
}
END_TEST

START_TEST(an_append_that_waits_for_the_table_takes_no_row)
{
    srload_sink *sink = open_sink("events", "ignore_unknown_fields=true", WAITING);
    script("[{'at':'schema','do':'hang','times':-1}]");

    assert_interrupted(append_json(sink, "{\"k\":1,\"new\":2}"), SRLOAD_ERR_FULL, "table_unread");

    ck_assert_uint_eq(counter(sink, "rows_appended"), 0);
    srload_sink_free(sink);
}
END_TEST

START_TEST(a_thread_stays_interrupted_without_being_asked_again)
{
    srload_sink *sink = open_sink("events", WAITING);
    srload_event *event;
    interrupt_soon();
    for (int i = 0; i < 2; i++) {
        assert_ok(srload_sink_poll(sink, -1, &event, ERR));
        ck_assert_ptr_null(event);
    }
    end_interrupt();
    assert_it_loads(sink);
}
END_TEST

static void *flush_all(void *sink)
{
    return srload_sink_flush(sink, -1, NULL) == SRLOAD_OK ? sink : NULL;
}

START_TEST(other_threads_go_on_waiting)
{
    srload_sink *sink = open_sink("events", WAITING);
    hold_loads(1);
    append_keys(sink, 0, 1);
    pthread_t other;
    ck_assert_int_eq(pthread_create(&other, NULL, flush_all, sink), 0);
    await(count_faults_played() > 0);

    assert_interrupted(srload_sink_flush(sink, -1, ERR), SRLOAD_ERR_TIMEOUT, "timeout");

    release_loads();
    void *result;
    pthread_join(other, &result);
    ck_assert_ptr_eq(result, sink);
    finish(sink);
}
END_TEST

static int call_library(void *sink)
{
    srload_thread_set_interrupt(count_down, &(int){1}, NULL);
    srload_event *event;
    srload_sink_poll(sink, -1, &event, NULL);
    srload_thread_set_interrupt(NULL, NULL, NULL);
    return count_down(&checks_left);
}

START_TEST(a_check_may_call_the_library_with_a_check_of_its_own)
{
    srload_sink *sink = open_sink("events", WAITING);
    srload_event *event;
    checks_left = 3;
    assert_ok(srload_thread_set_interrupt(call_library, sink, ERR));
    assert_ok(srload_sink_poll(sink, -1, &event, ERR));
    end_interrupt();
    finish(sink);
}
END_TEST

START_TEST(the_next_handle_covers_an_interrupted_prepare)
{
    srload_sink *sink = open_two_phase("events", ENDLESS_WAITS);
    script("[{'at':'txn_prepare','do':'delay','ms':300}]");
    append_keys(sink, 0, 2);
    char *handle;

    checks_left = 1;
    assert_ok(srload_thread_set_interrupt(count_down, &checks_left, ERR));
    assert_error(srload_sink_prepare(sink, -1, &handle, ERR), SRLOAD_ERR_TIMEOUT, "timeout");
    end_interrupt();

    ck_assert_ptr_null(handle);
    await(counter(sink, "rows_prepared") == 2);
    assert_ok(commit(sink, prepare_keys(sink, 2, 1)));
    assert_keys("events", 3);
    finish(sink);
}
END_TEST

static int is_request_held(void *context)
{
    (void)context;
    return count_faults_played() > 0;
}

START_TEST(a_commit_ends_within_its_request_and_can_be_repeated)
{
    srload_sink *sink = open_two_phase("events", ENDLESS_WAITS);
    const char *handle = prepare_keys(sink, 0, 2);
    script("[{'at':'txn_commit','do':'hang'}]");

    assert_ok(srload_thread_set_interrupt(is_request_held, NULL, ERR));
    assert_error(srload_sink_commit(sink, handle, -1, ERR), SRLOAD_ERR_TIMEOUT, "timeout");
    srload_thread_set_interrupt(NULL, NULL, NULL);

    assert_ok(commit(sink, handle));
    assert_keys("events", 2);
    finish(sink);
}
END_TEST

START_TEST(the_next_close_shows_the_rows_that_a_transactional_one_gave_up)
{
    srload_sink *sink = open_two_phase("events", ENDLESS_WAITS);
    append_keys(sink, 0, 2);
    assert_ok(srload_sink_flush(sink, -1, ERR));
    script("[{'at':'txn_rollback','do':'hang'}]");

    assert_ok(srload_thread_set_interrupt(is_request_held, NULL, ERR));
    assert_error(srload_sink_close(sink, -1, ERR), SRLOAD_ERR_TIMEOUT, "timeout");
    srload_thread_set_interrupt(NULL, NULL, NULL);

    ck_assert_uint_eq(counter(sink, "rows_failed"), 2);
    assert_ok(srload_sink_acknowledge(sink, ERR));
    assert_error(srload_sink_close(sink, -1, ERR), SRLOAD_ERR_LOAD, "no_checkpoint");
    srload_sink_free(sink);
}
END_TEST

START_TEST(the_wait_for_a_dead_letter_file_ends)
{
    const char *path = scratch_path("letters");
    int file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    ck_assert_int_eq(flock(file, LOCK_EX), 0);

    assert_interrupted(srload_dead_letters_append(path, "{}\n", ERR), SRLOAD_ERR_IO, "io");

    assert_message_has("holds its lock");
    close(file);
    ck_assert_str_eq(read_file(path), "");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("interrupt");
    TCase *tests = standin_case(suite);
    tcase_add_loop_test(tests, an_interrupted_flush_or_close_gives_no_row_up, 0, 2);
    tcase_add_loop_test(tests, an_interrupted_call_shows_no_failure, 0, 2);
    tcase_add_test(tests, an_append_that_waits_for_room_takes_no_row);
    tcase_add_test(tests, an_append_that_waits_for_the_table_takes_no_row);
    tcase_add_test(tests, a_thread_stays_interrupted_without_being_asked_again);
    tcase_add_test(tests, other_threads_go_on_waiting);
    tcase_add_test(tests, a_check_may_call_the_library_with_a_check_of_its_own);
    tcase_add_test(tests, the_next_handle_covers_an_interrupted_prepare);
    tcase_add_test(tests, a_commit_ends_within_its_request_and_can_be_repeated);
    tcase_add_test(tests, the_next_close_shows_the_rows_that_a_transactional_one_gave_up);
    tcase_add_test(tests, the_wait_for_a_dead_letter_file_ends);
    return suite;
}
