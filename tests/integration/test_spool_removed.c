/* Files that leave the spool under a running sink: their rows are never said to be safe. */
#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "spool_scene.h"

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place)
{
    (void)facts, (void)kind, (void)place;
    return remove(path);
}

static void delete_files(void)
{
    for (int i = count_in_spool(ROW_FILES); i > 0; i--) {
        ck_assert_int_eq(unlink(path_in_spool(ROW_FILES, 0)), 0);
    }
}

static void delete_spool(void)
{
    ck_assert_int_eq(nftw(scratch_path("spool"), remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
}

static void move_spool(void)
{
    ck_assert_int_eq(rename(scratch_path("spool"), scratch_path("elsewhere")), 0);
}

static void replace_spool(void)
{
    const char *table = path_in_spool("*", 0);
    const char *own = path_in_spool("*/sink-*", 0);
    move_spool();
    ck_assert(mkdir(scratch_path("spool"), 0700) + mkdir(table, 0700) + mkdir(own, 0700) == 0);
}

static void (*const mishaps[])(void) = {delete_files, delete_spool, move_spool, replace_spool};

/* One batch is being retried, one waits in its file, and one is filling. */
static srload_sink *open_in_outage(int row_count)
{
    srload_sink *sink = open_sink("events", SPOOL, NO_TIMER, "batch_max_rows=2", "max_in_flight=1",
                                  "max_retry_backoff_ms=20");
    set_nodes("{'be1':'down','be2':'down'}");
    append_keys(sink, 0, row_count);
    await(counter(sink, "retries") > 0);
    return sink;
}

/* Counts the rows that come back, and those that are reported lost. */
static const char *collect(srload_sink *sink)
{
    int held_count = 0;
    int lost_count = 0;
    for (srload_event *event;
         srload_sink_poll(sink, 0, &event, NULL) == SRLOAD_OK && event != NULL;) {
        held_count += count_held_rows(event);
        if (srload_event_kind(event) == SRLOAD_EVENT_FAILED && count_held_rows(event) == 0) {
            ck_assert_str_eq(srload_event_cause(event), "spool_damaged");
            assert_has(srload_event_message(event), "rows are lost");
            lost_count += (int)srload_event_row_count(event);
        }
        srload_event_free(event);
    }
    return text_of("%d back, %d lost", held_count, lost_count);
}

START_TEST(close_hands_the_rows_back_and_does_not_say_that_they_stay)
{
    srload_sink *sink = open_in_outage(5);
    mishaps[_i]();
    assert_error(srload_sink_close(sink, 50, ERR), SRLOAD_ERR_LOAD, "closed");
    assert_message_has("removed from the spool");
    ck_assert_ptr_null(strstr(srload_error_message(last_error), "stay in the spool"));
    ck_assert_ptr_null(strstr(srload_error_message(last_error), "spool keeps"));
    assert_outcomes(sink, 0, 5, 0);
    ck_assert_str_eq(collect(sink), "5 back, 0 lost");
    srload_sink_free(sink);
}
END_TEST

START_TEST(sync_fails_and_the_rows_still_load)
{
    srload_sink *sink = open_in_outage(5);
    assert_ok(srload_sink_sync(sink, ERR));
    mishaps[_i]();
    assert_error(srload_sink_sync(sink, ERR), SRLOAD_ERR_IO, "io");
    assert_error(srload_sink_sync(sink, ERR), SRLOAD_ERR_IO, "io");
    set_nodes("{'be1':'up','be2':'up'}");
    finish(sink);
    assert_keys("events", 5);
}
END_TEST

START_TEST(no_batch_starts_in_a_directory_that_no_other_sink_would_find)
{
    srload_sink *sink = open_sink("events", SPOOL);
    mishaps[_i]();
    assert_error(append_json(sink, "{\"k\":1}"), SRLOAD_ERR_IO, "io");
    assert_message_has("removed or replaced");
    finish(sink);
}
END_TEST

START_TEST(rows_that_cannot_be_read_any_more_are_reported_lost)
{
    srload_sink *sink = open_in_outage(40);
    delete_spool();
    if (_i == 1) {
        set_nodes("{'be1':'up','be2':'up'}");
    }
    assert_status(srload_sink_close(sink, _i == 1 ? PATIENCE_MS : 0, ERR), SRLOAD_ERR_LOAD);
    assert_outcomes(sink, _i == 1 ? 32 : 0, _i == 1 ? 8 : 40, 0);
    ck_assert_str_eq(collect(sink), _i == 1 ? "0 back, 8 lost" : "32 back, 8 lost");
    srload_sink_free(sink);
}
END_TEST

START_TEST(a_file_that_is_emptied_and_then_deleted_raises_no_signal)
{
    srload_sink *sink = open_in_outage(4);
    ck_assert_int_eq(truncate(path_in_spool(ROW_FILES, 1), 0), 0);
    delete_files();
    assert_status(srload_sink_close(sink, 0, ERR), SRLOAD_ERR_LOAD);
    ck_assert_str_eq(collect(sink), "2 back, 2 lost");
    srload_sink_free(sink);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("spool removed");
    TCase *tests = standin_case(suite);
    tcase_add_loop_test(tests, close_hands_the_rows_back_and_does_not_say_that_they_stay, 0,
                        COUNT(mishaps));
    tcase_add_loop_test(tests, sync_fails_and_the_rows_still_load, 0, COUNT(mishaps));
    tcase_add_loop_test(tests, no_batch_starts_in_a_directory_that_no_other_sink_would_find, 1,
                        COUNT(mishaps));
    tcase_add_loop_test(tests, rows_that_cannot_be_read_any_more_are_reported_lost, 0, 2);
    tcase_add_test(tests, a_file_that_is_emptied_and_then_deleted_raises_no_signal);
    return suite;
}
