/* Rows are encoded before the lock is taken, and much can happen in between. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "arrow_parts.h"
#include "scene.h"

enum {
    ROWS_PER_CALL = 5,
    CALLS_MAX = 4000,
};

typedef enum form {
    BY_POSITION,
    MANY_BY_POSITION,
    BY_NAME,
    AS_JSON,
    AS_CHANGE,
    FORM_COUNT
} form;

typedef struct writer {
    srload_sink *sink;
    pthread_t thread;
    form form;
    srload_status status;
    atomic_int row_count;
    atomic_int call_limit;
} writer;

static srload_status append_in_form(const writer *self, int key, int number)
{
    static const char *const names[] = {"v", "k"};
    srload_value row[] = {srload_int(key), srload_int(number)};
    char text[96];
    switch (self->form) {
    case BY_NAME:
        return srload_sink_append_named(self->sink, names, (srload_value[]){row[1], row[0]}, 2,
                                        NULL);
    case AS_JSON:
        snprintf(text, sizeof text, "{\"k\":%d,\"v\":%d}", key, number);
        return srload_sink_append_json(self->sink, text, strlen(text), NULL);
    case AS_CHANGE:
        snprintf(text, sizeof text, "{\"op\":\"c\",\"after\":{\"k\":%d,\"v\":%d}}", key, number);
        return srload_sink_append_debezium(self->sink, text, strlen(text), NULL);
    default:
        return srload_sink_append_row(self->sink, row, 2, NULL);
    }
}

/* One step adds new keys, and then deletes the writer's own key and sets it to the count so far. */
static srload_status write_step(writer *self)
{
    srload_value rows[ROWS_PER_CALL][2];
    srload_status status = SRLOAD_OK;
    for (int i = 0; i < ROWS_PER_CALL && status == SRLOAD_OK; i++) {
        int key = (self->row_count + i) * FORM_COUNT + (int)self->form;
        rows[i][0] = rows[i][1] = srload_int(key);
        status = self->form != MANY_BY_POSITION ? append_in_form(self, key, key) : SRLOAD_OK;
    }
    if (self->form == MANY_BY_POSITION) {
        status = srload_sink_append_rows(self->sink, rows[0], 2, ROWS_PER_CALL, NULL, NULL);
    }
    self->row_count += ROWS_PER_CALL;
    srload_value own_key[] = {srload_int(-1 - (int)self->form), srload_absent()};
    status = status == SRLOAD_OK ? srload_sink_delete_row(self->sink, own_key, 2, NULL) : status;
    return status == SRLOAD_OK ? append_in_form(self, -1 - (int)self->form, self->row_count)
                               : status;
}

static void *write_until_stopped(void *context)
{
    writer *self = context;
    for (int i = 0; i < self->call_limit && self->status == SRLOAD_OK; i++) {
        self->status = write_step(self);
    }
    return NULL;
}

START_TEST(threads_append_in_every_form_while_the_table_changes)
{
    static const char *const changes[] = {"ADD COLUMN a INT AFTER k", "MODIFY COLUMN v BIGINT",
                                          "ADD COLUMN b INT", "DROP COLUMN a"};
    run_sql("CREATE TABLE t (k INT NOT NULL, v INT) PRIMARY KEY (k)");
    srload_sink *sink = open_sink("t", _i ? "format=csv" : "format=json", "append_timeout_ms=-1",
                                  "enable_upsert_delete=true", "buffer_max_bytes=32KiB");
    writer writers[FORM_COUNT];
    for (int i = 0; i < FORM_COUNT; i++) {
        writers[i] = (writer){.sink = sink, .form = (form)i, .call_limit = CALLS_MAX};
        ck_assert_int_eq(pthread_create(&writers[i].thread, NULL, write_until_stopped, &writers[i]),
                         0);
    }
    for (int i = 0; i < COUNT(changes); i++) {
        run_sql("ALTER TABLE t %s", changes[i]);
        await_message(sink, SRLOAD_EVENT_WARNING, "table_changed");
    }
    int total = 0;
    for (int i = 0; i < FORM_COUNT; i++) {
        await(writers[i].row_count > 0);
        writers[i].call_limit = 0;
        pthread_join(writers[i].thread, NULL);
        ck_assert_int_eq(writers[i].status, SRLOAD_OK);
        total += writers[i].row_count;
    }
    ck_assert_uint_eq(counter(sink, "rows_appended"), total + 2 * total / ROWS_PER_CALL);
    finish(sink);

    assert_rows("SELECT count(*), count(b) FROM t WHERE k >= 0 AND v = k",
                text_of("[[%d,0]]", total));
    for (int i = 0; i < FORM_COUNT; i++) {
        assert_rows(text_of("SELECT v FROM t WHERE k = %d", -1 - i),
                    text_of("[[%d]]", writers[i].row_count));
    }
}
END_TEST

/* What an interrupt check does, once, on a thread that is waiting for room. */
static void (*during_wait)(void);

static int run_during_wait(void *context)
{
    (void)context;
    void (*action)(void) = during_wait;
    during_wait = NULL;
    if (action != NULL) {
        action();
        await(count_faults_played() > 0);
        release_loads();
    }
    return 0;
}

static void on_first_wait(void (*action)(void))
{
    hold_loads(1);
    during_wait = action;
    assert_ok(srload_thread_set_interrupt(run_during_wait, NULL, ERR));
}

static char given_text[] = "old";

static void overwrite_text(void)
{
    memcpy(given_text, "new", sizeof given_text);
}

START_TEST(a_wait_for_room_does_not_encode_the_row_again)
{
    srload_sink *sink = open_sink("events", "buffer_max_bytes=8KiB", "append_timeout_ms=-1");
    on_first_wait(overwrite_text);
    int count = 0;
    while (during_wait != NULL) {
        assert_ok(append_row(sink, srload_int(count++), srload_cstr(given_text)));
    }
    srload_thread_set_interrupt(NULL, NULL, NULL);
    finish(sink);
    assert_rows("SELECT count(*) FROM events WHERE v = 'old'", text_of("[[%d]]", count));
}
END_TEST

static void add_column(void)
{
    await(count_faults_played() > 0);
    run_sql("ALTER TABLE t ADD COLUMN a INT AFTER k");
}

START_TEST(a_table_that_changes_amid_many_rows_loses_and_repeats_none)
{
    enum {
        ROW_COUNT = 2000
    };
    static srload_value rows[ROW_COUNT][2];
    static int32_t numbers[ROW_COUNT];
    for (int i = 0; i < ROW_COUNT; i++) {
        rows[i][0] = rows[i][1] = srload_int(numbers[i] = i);
    }
    arrow_part *batch = batch_of("v", PART("i", ROW_COUNT, NULL, numbers), 0);
    run_sql("CREATE TABLE t (k INT NOT NULL, v INT) DUPLICATE KEY (k)");
    srload_sink *sink =
        open_sink("t", "buffer_max_bytes=8KiB", "append_timeout_ms=-1", "max_in_flight=1");
    on_first_wait(add_column);

    size_t taken;
    assert_ok(_i ? srload_sink_append_arrow(sink, &batch->schema, &batch->array, &taken, ERR)
                 : srload_sink_append_rows(sink, rows[0], 2, ROW_COUNT, &taken, ERR));

    srload_thread_set_interrupt(NULL, NULL, NULL);
    ck_assert_uint_eq(taken, ROW_COUNT);
    await_message(sink, SRLOAD_EVENT_WARNING, "table_changed");
    finish(sink);
    assert_rows("SELECT count(*), count(DISTINCT k), count(a) FROM t WHERE v = k",
                text_of("[[%d,%d,0]]", ROW_COUNT, ROW_COUNT));
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("staging");
    TCase *tests = standin_case(suite);
    tcase_add_loop_test(tests, threads_append_in_every_form_while_the_table_changes, 0, 2);
    tcase_add_test(tests, a_wait_for_room_does_not_encode_the_row_again);
    tcase_add_loop_test(tests, a_table_that_changes_amid_many_rows_loses_and_repeats_none, 0, 2);
    return suite;
}
