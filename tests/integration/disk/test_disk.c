/* Every write of the spool fails in turn; and what a power cut needs is synced. */
#include <errno.h>
#include <glob.h>
#include <stdio.h>

#include "disk.h"
#include "integration/spool_scene.h"

enum {
    LEFT_COUNT = 2,
    ROW_COUNT = 150, /* The first file outgrows its first window. */
    BAD_KEY = -1,
    REFUSED_KEY = -2,
};

/* The next sink halves a batch only once no request of this one can still arrive. */
#define SHORT_LOADS "load_timeout_ms=1000"

typedef struct story {
    disk_fault fault;
    int accepted_count;                  /* Of the good rows, which have the keys from 0. */
    bool is_accepted[2], is_reported[2]; /* For BAD_KEY and REFUSED_KEY. */
} story;

static bool is_taken(const story *self, srload_status status)
{
    if (status != SRLOAD_OK) {
        ck_assert_msg(has_disk_failed() && (status == SRLOAD_ERR_IO || status == SRLOAD_ERR_FULL),
                      "write %d: %s", self->fault.write, srload_error_message(last_error));
        ck_assert(self->fault.error != ENOSPC ||
                  strcmp(srload_error_cause(last_error), "disk_full") == 0);
        assert_message_has("spool_dir");
    }
    return status == SRLOAD_OK;
}

/* A disk that stays broken holds the loads back, so nothing is waited for then. */
static void settle(const story *self, srload_sink *sink)
{
    do {
        srload_sink_flush(sink, 2, NULL);
    } while (counter(sink, "rows_pending") > 0 && !(self->fault.lasts && has_disk_failed()));
}

static void end_sink(story *self, srload_sink *sink)
{
    srload_sink_close(sink, 0, NULL);
    for (srload_event *event;
         srload_sink_poll(sink, 0, &event, NULL) == SRLOAD_OK && event != NULL;) {
        ck_assert_str_ne(srload_event_cause(event), "spool_damaged");
        ck_assert_int_ne(srload_event_kind(event), SRLOAD_EVENT_IN_DOUBT);
        for (int i = 0; i < count_held_rows(event); i++) {
            const char *row = srload_event_row(event, i, NULL, NULL);
            assert_has(row, "{\"k\":-");
            self->is_reported[strstr(row, "-2") != NULL] = true;
        }
        srload_event_free(event);
    }
    outcomes_of(sink);
    ck_assert_uint_eq(counter(sink, "bytes_spooled") + counter(sink, "bytes_buffered"), 0);
    srload_sink_free(sink);
}

static void write_rows(story *self, srload_sink *sink)
{
    for (int i = 0; i < ROW_COUNT; i++) {
        srload_status status = append_row(sink, srload_int(self->accepted_count), srload_cstr("v"));
        self->accepted_count += is_taken(self, status);
    }
    self->is_accepted[0] = is_taken(self, append_bad_key(sink, BAD_KEY));
    is_taken(self, srload_sink_sync(sink, ERR));
    settle(self, sink);

    /* Only this key fails with its whole batch. */
    if (counter(sink, "rows_pending") == 0) {
        refuse_loads(-1);
        self->is_accepted[1] = is_taken(self, append_bad_key(sink, REFUSED_KEY));
        settle(self, sink);
    }
    ck_assert_uint_eq(counter(sink, "rows_appended"),
                      self->accepted_count + self->is_accepted[0] + self->is_accepted[1]);
}

static size_t count_descriptors(void)
{
    glob_t found;
    ck_assert_int_eq(glob("/proc/self/fd/*", 0, NULL, &found), 0);
    size_t count = found.gl_pathc;
    globfree(&found);
    return count;
}

/* Returns whether the story had so many writes. */
static bool play(disk_fault fault)
{
    story self = {.fault = fault, .accepted_count = LEFT_COUNT};
    srload_sink *sink;
    reset_standin();
    leave_keys(0, LEFT_COUNT);

    size_t descriptor_count = count_descriptors();
    break_disk(fault);
    if (is_taken(&self,
                 try_open(&sink, "events", SPOOL, NO_TIMER, "append_timeout_ms=0", SHORT_LOADS))) {
        write_rows(&self, sink);
        end_sink(&self, sink);
    }
    bool has_failed = has_disk_failed();
    break_disk((disk_fault){0});
    ck_assert_uint_eq(count_descriptors(), descriptor_count);

    sink = open_sink("events", SPOOL);
    ck_assert_msg(flush(sink) != SRLOAD_ERR_TIMEOUT, "write %d: %s", fault.write,
                  srload_error_message(last_error));
    end_sink(&self, sink);
    assert_keys("events", self.accepted_count);
    ck_assert_msg(memcmp(self.is_accepted, self.is_reported, sizeof self.is_reported) == 0,
                  "write %d: a bad row is lost", fault.write);
    ck_assert_int_eq(count_in_spool("*/sink-*") + count_in_spool(DAMAGED_FILES), 0);
    return has_failed;
}

START_TEST(no_failed_write_loses_or_doubles_a_row)
{
    disk_fault fault = {.error = _i % 2 == 0 ? ENOSPC : EIO, .lasts = _i >= 2};
    for (fault.write = 1; play(fault); fault.write++) {
    }
    ck_assert_int_gt(fault.write, 60);
    ck_assert_ptr_null(strstr(read_file("/proc/self/maps"), scratch_path("spool")));
    printf("%d writes failed in turn: %s, %s.\n", fault.write - 1, strerror(fault.error),
           fault.lasts ? "for good" : "once");
}
END_TEST

START_TEST(a_full_disk_is_full_until_it_has_room_and_a_broken_one_is_io)
{
    srload_sink *sink = open_sink("events", SPOOL, "append_timeout_ms=10");
    break_disk((disk_fault){1, ENOSPC, true});
    assert_error(append_json(sink, "{\"k\":9}"), SRLOAD_ERR_FULL, "disk_full");
    break_disk((disk_fault){1, EIO, true});
    assert_error(append_json(sink, "{\"k\":9}"), SRLOAD_ERR_IO, "io");
    break_disk((disk_fault){0});
    assert_it_loads(sink);
}
END_TEST

START_TEST(no_load_goes_before_its_label_is_on_the_disk)
{
    srload_sink *sink = open_sink("events", SPOOL, NO_TIMER);
    append_keys(sink, 0, 3);
    break_disk((disk_fault){5, ENOSPC, true});
    send_keys(sink, 3, 0);
    await(has_disk_failed());
    linger();
    assert_error(srload_sink_flush(sink, 0, ERR), SRLOAD_ERR_TIMEOUT, "timeout");
    ck_assert_int_eq(count_requests("", "load"), 0);

    break_disk((disk_fault){0});
    finish(sink);
    ck_assert_int_eq(count_durable_writes(), 2);
    assert_keys("events", 3);
}
END_TEST

START_TEST(sync_reaches_every_file_with_new_rows_and_the_directories_above)
{
    leave_keys(0, 1);
    srload_sink *sink = open_sink("events", SPOOL, NO_SERVER, NO_TIMER, "batch_max_rows=2");
    append_keys(sink, 1, 3);
    assert_ok(srload_sink_sync(sink, ERR));
    static const char *const directories[] = {"..", "", "*", "*/sink-*"};
    for (int i = 0; i < COUNT(directories); i++) {
        ck_assert(was_synced(path_in_spool(directories[i], 0)));
    }
    for (int i = 0; i < 3; i++) {
        ck_assert(was_synced(path_in_spool(ROW_FILES, i)));
    }

    break_disk((disk_fault){0});
    append_keys(sink, 4, 2);
    assert_ok(srload_sink_sync(sink, ERR));
    for (int i = 0; i < 4; i++) {
        ck_assert_int_eq(was_synced(path_in_spool(ROW_FILES, i)), i >= 2);
    }
    srload_sink_free(sink);
}
END_TEST

START_TEST(a_failed_sync_stands_until_its_rows_are_loaded)
{
    srload_sink *sink = open_sink("events", SPOOL, NO_TIMER);
    append_keys(sink, 0, 3);
    break_disk((disk_fault){2, EIO, false});
    assert_error(srload_sink_sync(sink, ERR), SRLOAD_ERR_IO, "io");
    assert_error(srload_sink_sync(sink, ERR), SRLOAD_ERR_IO, "io");
    assert_ok(flush(sink));
    assert_ok(srload_sink_sync(sink, ERR));
    finish(sink);
    assert_keys("events", 3);
}
END_TEST

START_TEST(a_bad_sector_costs_only_its_own_rows)
{
    leave_keys(0, 1000);
    spoil_byte(10000);
    srload_sink *sink = open_sink("events", SPOOL);
    assert_error(flush(sink), SRLOAD_ERR_LOAD, "spool_damaged");
    ck_assert_uint_le(counter(sink, "rows_failed"), 4096 / 23 + 2); /* A record has 23 bytes. */
    ck_assert_uint_eq(cluster_stat("rows_loaded") + counter(sink, "rows_failed"), 1000);
    srload_sink_free(sink);
    ck_assert_int_eq(count_in_spool(DAMAGED_FILES), 1);
}
END_TEST

START_TEST(a_search_marks_each_bad_row_once)
{
    srload_sink *sink = open_sink("events", SPOOL, NO_TIMER);
    for (int k = 0; k < 1000; k++) {
        append_keys(sink, k, 1);
        assert_ok(append_bad_key(sink, -1 - k));
    }
    break_disk((disk_fault){0});

    assert_error(flush(sink), SRLOAD_ERR_LOAD, "bad_rows");

    assert_outcomes(sink, 1000, 1000, 0);
    ck_assert_int_lt(count_writes(), 1500);
    srload_sink_free(sink);
}
END_TEST

static srload_sink *polled_sink;

static void close_polled_sink(void)
{
    srload_sink_close(polled_sink, 0, NULL);
    polled_sink = NULL;
}

START_TEST(a_close_does_not_spoil_a_poll_that_is_reading_rows_back)
{
    srload_sink *sink = polled_sink = open_sink("events", SPOOL, NO_TIMER, "buffer_max_bytes=4096");
    for (int i = 0; i < 5; i++) {
        fail_keys(sink, 3 * i, 3);
    }
    interrupt_next_open(close_polled_sink);

    int count = 0;
    for (srload_event *event;
         srload_sink_poll(sink, 0, &event, NULL) == SRLOAD_OK && event != NULL;) {
        count += count_held_rows(event);
        srload_event_free(event);
    }

    ck_assert_ptr_null(polled_sink);
    ck_assert_int_eq(count, 15);
    srload_sink_free(sink);
    ck_assert_int_eq(count_in_spool("*/sink-*"), 0);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("disk");
    TCase *tests = standin_case(suite);
    tcase_add_loop_test(tests, no_failed_write_loses_or_doubles_a_row, 0, 4);
    tcase_add_test(tests, a_full_disk_is_full_until_it_has_room_and_a_broken_one_is_io);
    tcase_add_test(tests, no_load_goes_before_its_label_is_on_the_disk);
    tcase_add_test(tests, sync_reaches_every_file_with_new_rows_and_the_directories_above);
    tcase_add_test(tests, a_failed_sync_stands_until_its_rows_are_loaded);
    tcase_add_test(tests, a_bad_sector_costs_only_its_own_rows);
    tcase_add_test(tests, a_close_does_not_spoil_a_poll_that_is_reading_rows_back);
    tcase_add_test(tests, a_search_marks_each_bad_row_once);
    return suite;
}
