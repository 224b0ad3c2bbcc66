/* One sink and many threads. Only the main thread asserts: the others report what they saw. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "scene.h"

enum {
    THREAD_COUNT = 6,
    ROWS_EACH = 2000
};

typedef struct caller {
    srload_sink *sink;
    srload_status (*call)(struct caller *);
    pthread_t thread;
    int number;
    srload_status status;
    atomic_int row_count;
    atomic_bool has_returned;
} caller;

static void *run(void *context)
{
    caller *self = context;
    self->status = self->call(self);
    self->has_returned = true;
    return NULL;
}

static void start(caller *self, srload_sink *sink, int number, srload_status (*call)(caller *))
{
    *self = (caller){.sink = sink, .number = number, .call = call};
    ck_assert_int_eq(pthread_create(&self->thread, NULL, run, self), 0);
}

static srload_status join(caller *self)
{
    pthread_join(self->thread, NULL);
    return self->status;
}

static srload_status append_own_keys(caller *self)
{
    srload_status status = SRLOAD_OK;
    for (int i = 0; i < ROWS_EACH && status == SRLOAD_OK; i++) {
        srload_value row[] = {srload_int(self->number * ROWS_EACH + i), srload_cstr("v")};
        status = srload_sink_append_row(self->sink, row, 2, NULL);
        if (status == SRLOAD_OK && i % 700 == 699) {
            status = srload_sink_flush(self->sink, -1, NULL);
        }
    }
    return status;
}

static srload_status count_up_in_own_key(caller *self)
{
    srload_status status = SRLOAD_OK;
    for (int i = 1; i <= ROWS_EACH && status == SRLOAD_OK; i++) {
        srload_value row[] = {srload_int(self->number), srload_int(i)};
        status = (i % 3 == 1 ? srload_sink_delete_row : srload_sink_append_row)(self->sink, row, 2,
                                                                                NULL);
    }
    return status;
}

static srload_status append_until_refused(caller *self)
{
    srload_value row[] = {srload_int(self->number), srload_null()};
    srload_status status;
    while ((status = srload_sink_append_row(self->sink, row, 2, NULL)) == SRLOAD_OK) {
        self->row_count++;
    }
    return status;
}

static srload_status poll_until_closed(caller *self)
{
    srload_event *event;
    srload_status status;
    while ((status = srload_sink_poll(self->sink, -1, &event, NULL)) == SRLOAD_OK && event) {
        if (srload_event_kind(event) != SRLOAD_EVENT_RETRY) {
            self->row_count += (int)srload_event_row_count(event);
        }
        srload_event_free(event);
    }
    return status;
}

static srload_status flush_without_limit(caller *self)
{
    return srload_sink_flush(self->sink, -1, NULL);
}

static srload_status close_without_limit(caller *self)
{
    return srload_sink_close(self->sink, -1, NULL);
}

static void script_a_stormy_day(void)
{
    script("[{'at':'be_after_commit','do':'drop','skip':1,'times':3},"
           "{'at':'be_before_commit','do':'drop','skip':2,'times':3},"
           "{'at':'be_header','do':'fail','message':'Too many versions','skip':3,'times':2},"
           "{'at':'fe_load','do':'drop','skip':4,'times':3}]");
}

START_TEST(rows_from_many_threads_arrive_once_each_through_faults_and_back_pressure)
{
    caller writers[THREAD_COUNT];
    caller pollers[2];
    srload_sink *sink = open_sink("events", "buffer_max_bytes=32KiB", "append_timeout_ms=-1");
    script_a_stormy_day();
    for (int i = 0; i < COUNT(pollers); i++) {
        start(&pollers[i], sink, i, poll_until_closed);
    }
    for (int i = 0; i < THREAD_COUNT; i++) {
        start(&writers[i], sink, i, append_own_keys);
    }
    for (int i = 0; i < THREAD_COUNT; i++) {
        ck_assert_uint_le(counter(sink, "bytes_buffered"), 32 << 10);
        ck_assert_int_eq(join(&writers[i]), SRLOAD_OK);
    }
    assert_ok(srload_sink_close(sink, -1, ERR));

    ck_assert_int_eq(join(&pollers[0]), SRLOAD_OK);
    ck_assert_int_eq(join(&pollers[1]), SRLOAD_OK);
    ck_assert_int_eq(pollers[0].row_count + pollers[1].row_count, THREAD_COUNT * ROWS_EACH);
    ck_assert_int_eq(cluster_stat("faults_pending"), 0);
    assert_keys("events", THREAD_COUNT * ROWS_EACH);
    finish(sink);
}
END_TEST

START_TEST(the_changes_of_each_thread_keep_their_order)
{
    caller writers[THREAD_COUNT];
    run_sql("CREATE TABLE counts (k INT NOT NULL, n INT) PRIMARY KEY (k)");
    set_cluster("{'delete_wins_in_load':true}");
    srload_sink *sink = open_sink("counts", "enable_upsert_delete=true", "buffer_max_bytes=64KiB",
                                  "append_timeout_ms=-1");
    script_a_stormy_day();
    for (int i = 0; i < THREAD_COUNT; i++) {
        start(&writers[i], sink, i, count_up_in_own_key);
    }
    for (int i = 0; i < THREAD_COUNT; i++) {
        ck_assert_int_eq(join(&writers[i]), SRLOAD_OK);
    }
    finish(sink);

    assert_rows("SELECT n, count(*) FROM counts GROUP BY n",
                text_of("[[%d,%d]]", ROWS_EACH, THREAD_COUNT));
}
END_TEST

START_TEST(a_close_amid_appends_loads_exactly_the_rows_that_were_taken)
{
    caller writers[THREAD_COUNT];
    srload_sink *sink = open_sink("events", "buffer_max_bytes=32KiB", "append_timeout_ms=-1");
    for (int i = 0; i < THREAD_COUNT; i++) {
        start(&writers[i], sink, i, append_until_refused);
    }
    await(counter(sink, "loads") >= 3);

    assert_ok(srload_sink_close(sink, -1, ERR));

    int taken = 0;
    for (int i = 0; i < THREAD_COUNT; i++) {
        ck_assert_int_eq(join(&writers[i]), SRLOAD_ERR_CLOSED);
        taken += writers[i].row_count;
    }
    assert_outcomes(sink, taken, 0, 0);
    assert_rows("SELECT count(*) FROM events", text_of("[[%d]]", taken));
    finish(sink);
}
END_TEST

static srload_sink *open_with_a_blocked_writer(caller *writer, const char *option)
{
    srload_sink *sink = open_sink("keyed", "buffer_max_bytes=4KiB", "append_timeout_ms=-1",
                                  ENDLESS_WAITS, NO_TIMER, option);
    hold_loads(1);
    start(writer, sink, 0, append_until_refused);
    await(count_faults_played() == 1);
    linger();
    ck_assert(!writer->has_returned);
    return sink;
}

START_TEST(close_wakes_every_blocked_caller)
{
    caller writer;
    caller flusher;
    caller poller;
    caller closer;
    srload_sink *sink = open_with_a_blocked_writer(&writer, NO_TIMER);
    start(&flusher, sink, 0, flush_without_limit);
    start(&poller, sink, 0, poll_until_closed);

    /* The writer is refused as soon as a close begins, though that one would wait for ever. */
    start(&closer, sink, 0, close_without_limit);
    ck_assert_int_eq(join(&writer), SRLOAD_ERR_CLOSED);
    ck_assert(!closer.has_returned);
    assert_status(srload_sink_close(sink, 0, ERR), SRLOAD_ERR_LOAD);

    ck_assert_int_eq(join(&closer), SRLOAD_ERR_LOAD);
    ck_assert_int_eq(join(&flusher), SRLOAD_ERR_LOAD);
    ck_assert_int_eq(join(&poller), SRLOAD_OK);
    ck_assert_int_eq(poller.row_count, writer.row_count);
    srload_sink_free(sink);
}
END_TEST

START_TEST(a_failure_that_stops_the_sink_wakes_blocked_callers)
{
    caller writer;
    caller flusher;
    srload_sink *sink = open_with_a_blocked_writer(&writer, "on_failure=stop");
    start(&flusher, sink, 0, flush_without_limit);

    refuse_loads(1);
    release_loads();

    ck_assert_int_eq(join(&writer), SRLOAD_ERR_LOAD);
    ck_assert_int_eq(join(&flusher), SRLOAD_ERR_LOAD);
    srload_sink_free(sink);
}
END_TEST

START_TEST(a_flush_does_not_wait_for_rows_that_came_after_it)
{
    caller flusher;
    srload_sink *sink = open_sink("keyed", "batch_max_rows=2", NO_TIMER, ENDLESS_WAITS);
    hold_loads(1);
    append_keys(sink, 0, 1);
    start(&flusher, sink, 0, flush_without_limit);
    await(count_faults_played() == 1);
    script("[{'at':'be_before_commit','do':'hang','skip':1}]");
    append_keys(sink, 1, 2);

    release_loads();

    ck_assert_int_eq(join(&flusher), SRLOAD_OK);
    assert_outcomes(sink, 1, 0, 0);
    srload_sink_free(sink);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("threads");
    TCase *tests = standin_case(suite);
    tcase_add_test(tests, rows_from_many_threads_arrive_once_each_through_faults_and_back_pressure);
    tcase_add_test(tests, the_changes_of_each_thread_keep_their_order);
    tcase_add_test(tests, a_close_amid_appends_loads_exactly_the_rows_that_were_taken);
    tcase_add_test(tests, close_wakes_every_blocked_caller);
    tcase_add_test(tests, a_failure_that_stops_the_sink_wakes_blocked_callers);
    tcase_add_test(tests, a_flush_does_not_wait_for_rows_that_came_after_it);
    return suite;
}
