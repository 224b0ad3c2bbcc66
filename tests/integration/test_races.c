/*
 * Sixteen threads make every call at once, through random faults. `make check-threads` runs this
 * under ThreadSanitizer. Only the main thread asserts.
 */
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "scene.h"

enum {
    SINKS_MAX = 4,
    KEYS_MAX = 100000,
    ROUNDS = 6, /* Each is a few loads. The closers start after the last. */
    BAD_ROW_EVERY = 211,
};

typedef enum variant {
    PLAIN,
    SPOOLED,
    POOLED,
    CHANGING, /* With bad rows, and columns that come and go. */
    TRANSACTIONAL,
    VARIANT_COUNT
} variant;

static struct {
    variant variant;
    srload_sink *sinks[SINKS_MAX];
    int sink_count;
    atomic_int next_key;
    atomic_int surprise; /* A status that no call should have given. */
    atomic_int checkpoint_count;
    atomic_bool should_close;
    atomic_int closed_count;
    bool is_taken[KEYS_MAX];
    atomic_int times_handed_back[KEYS_MAX];
    char *last_handle;
} race;

static bool is_bad(int key)
{
    return race.variant == CHANGING && key % BAD_ROW_EVERY == 0;
}

/* Failures are sticky, so any call may report those of the variants that have some. */
static bool is_ok(srload_status status)
{
    bool may_fail = race.variant == CHANGING || race.variant == TRANSACTIONAL;
    if (status != SRLOAD_OK && status != SRLOAD_ERR_CLOSED && status != SRLOAD_ERR_TIMEOUT &&
        !(may_fail && status == SRLOAD_ERR_LOAD) &&
        !(race.variant == CHANGING &&
          (status == SRLOAD_ERR_ROW || status == SRLOAD_ERR_IN_DOUBT))) {
        race.surprise = status;
    }
    return status == SRLOAD_OK;
}

static srload_status append_key(srload_sink *sink, int key)
{
    char text[64];
    const char *more = is_bad(key)                                  ? "v\":\"longer than sixteen"
                       : race.variant == CHANGING && key % 101 == 0 ? "extra\":\"x"
                                                                    : "v\":\"v";
    size_t size = (size_t)snprintf(text, sizeof text, "{\"k\":%d,\"%s\"}", key, more);
    if (is_bad(key) || (key % 3 == 0 && race.variant != CHANGING)) {
        return srload_sink_append_raw(sink, text, size, NULL);
    }
    return key % 3 == 1 ? srload_sink_append_json(sink, text, size, NULL)
                        : srload_sink_append_row(sink, ROW(srload_int(key), srload_null()), NULL);
}

/* Each of these makes a call or two, and is repeated until the sinks are closed. */

static void write_row(srload_sink *sink)
{
    int key = race.next_key++;
    if (key < KEYS_MAX) {
        race.is_taken[key] = is_ok(append_key(sink, key));
    }
}

static void flush_rows(srload_sink *sink)
{
    is_ok(srload_sink_flush(sink, 20, NULL));

    /* Acknowledged rows may be discarded before a poll, and the bad rows must all come back. */
    if (race.variant != CHANGING) {
        is_ok(srload_sink_acknowledge(sink, NULL));
    }
}

/* A row whose column was dropped while it was loaded is in doubt, and is stored too. */
static bool take_event(srload_sink *sink, int32_t timeout_ms)
{
    srload_event *event = NULL;
    is_ok(srload_sink_poll(sink, timeout_ms, &event, NULL));
    const char *row;
    bool is_doubt = event != NULL && srload_event_kind(event) == SRLOAD_EVENT_IN_DOUBT;
    for (size_t i = 0; !is_doubt && (row = srload_event_row(event, i, NULL, NULL)) != NULL; i++) {
        race.times_handed_back[strtol(row + strlen("{\"k\":"), NULL, 10)]++;
    }
    bool has_event = event != NULL;
    srload_event_free(event);
    return has_event;
}

static void poll_events(srload_sink *sink)
{
    take_event(sink, 5);
}

static void watch_counters(srload_sink *sink)
{
    uint64_t value;
    is_ok(srload_sink_mark(sink, (uint64_t)race.next_key, NULL));
    for (size_t i = 0; srload_counter_name(i) != NULL; i++) {
        is_ok(srload_sink_stat(sink, srload_counter_name(i), &value, NULL));
    }
}

static void make_durable(srload_sink *sink)
{
    char *handle;
    if (race.variant == SPOOLED) {
        /* A close may remove the spool's directory from under a sync. */
        srload_status status = srload_sink_sync(sink, NULL);
        is_ok(status == SRLOAD_ERR_IO && race.should_close ? SRLOAD_ERR_CLOSED : status);
    } else if (race.variant != TRANSACTIONAL) {
        flush_rows(sink);
    } else if (is_ok(srload_sink_prepare(sink, -1, &handle, NULL))) {
        srload_text_free(race.last_handle);
        race.last_handle = handle;
        race.checkpoint_count += is_ok(srload_sink_commit(sink, handle, -1, NULL));
    }
}

static void close_in_the_end(srload_sink *sink)
{
    if (race.should_close) {
        is_ok(srload_sink_close(sink, -1, NULL));
        race.closed_count++;
    }
}

typedef struct role {
    void (*call)(srload_sink *sink);
    useconds_t pause_us; /* So that nobody keeps the others from the lock. */
} role;

static const role roles[16] = {
    {write_row, 200},         {write_row, 200},     {write_row, 200},
    {write_row, 200},         {write_row, 200},     {write_row, 200},
    {write_row, 200},         {write_row, 200},     {flush_rows, 20000},
    {flush_rows, 30000},      {poll_events, 100},   {poll_events, 100},
    {watch_counters, 1000},   {make_durable, 5000}, {close_in_the_end, 1000},
    {close_in_the_end, 1000},
};

/* Until each closer has been round all the sinks, or one of them twice. */
static void *play(void *context)
{
    const role *self = context;
    for (int turn = 0; race.closed_count < 2 * race.sink_count; turn++) {
        self->call(race.sinks[turn % race.sink_count]);
        usleep(self->pause_us);
    }
    return NULL;
}

static void open_sinks(void)
{
    const char *options[VARIANT_COUNT] = {
        [PLAIN] = "max_in_flight=4",
        [SPOOLED] = text_of("spool_dir=%s", scratch_path("spool")),
        [POOLED] = "pool=shared",
        [CHANGING] = "max_in_flight=2",
        [TRANSACTIONAL] = "transactional=true",
    };
    race.sink_count = race.variant == POOLED ? SINKS_MAX : 1;

    /* After a lost request, a load with bad rows waits this long for that request to arrive. */
    const char *load_timeout =
        race.variant == CHANGING ? "load_timeout_ms=5000" : "load_timeout_ms=120000";
    for (int i = 0; i < race.sink_count; i++) {
        race.sinks[i] =
            open_sink("events", options[race.variant], load_timeout, "buffer_max_bytes=32KiB",
                      "batch_interval_ms=10", "append_timeout_ms=-1", "max_retry_backoff_ms=10");
        take_event(race.sinks[i], 0);
    }
}

static uint64_t total(const char *name)
{
    uint64_t sum = 0;
    for (int i = 0; i < race.sink_count; i++) {
        sum += counter(race.sinks[i], name);
    }
    return sum;
}

static void direct_the_race(void)
{
    for (int round = 0; round < ROUNDS; round++) {
        uint64_t loads = total("loads");
        await(total("loads") >= loads + 5 || race.surprise != 0 || race.next_key >= KEYS_MAX);
        if (race.variant == CHANGING) {
            run_sql("ALTER TABLE events %s",
                    round % 2 == 0 ? "ADD COLUMN extra STRING" : "DROP COLUMN extra");
        }
    }
    await(race.variant != TRANSACTIONAL || race.checkpoint_count > 0);
    race.should_close = true;
}

/* Rows that close rolls back are counted as failed, but are not handed back. */
static void assert_each_row_has_one_outcome(void)
{
    static int times_stored[KEYS_MAX];
    const json_t *stored = query("SELECT k FROM events");
    for (size_t i = 0; i < json_array_size(stored); i++) {
        times_stored[json_integer_value(json_array_get(json_array_get(stored, i), 0))]++;
    }
    uint64_t taken_count = 0;
    for (int key = 0; key < KEYS_MAX; key++) {
        int outcome_count = times_stored[key] + race.times_handed_back[key];
        if (outcome_count != race.is_taken[key] &&
            (outcome_count != 0 || race.variant != TRANSACTIONAL)) {
            ck_abort_msg("key %d: taken %d, stored %d, handed back %d", key, race.is_taken[key],
                         times_stored[key], race.times_handed_back[key]);
        }
        taken_count += race.is_taken[key];
    }
    ck_assert_uint_eq(total("rows_appended"), taken_count);
    ck_assert_uint_eq(total("rows_loaded") + total("rows_prepared") + total("rows_in_doubt"),
                      json_array_size(stored));
    ck_assert_uint_eq(total("rows_failed"), taken_count - json_array_size(stored));
}

START_TEST(sixteen_threads_lose_and_double_no_row)
{
    pthread_t threads[COUNT(roles)];
    race.variant = (variant)_i;
    open_sinks();
    control_post("/random_faults", "{'seed':%d,'probability':0.1,'max_delay_ms':20}", _i + 1);
    for (int i = 0; i < COUNT(roles); i++) {
        ck_assert_int_eq(pthread_create(&threads[i], NULL, play, (void *)&roles[i]), 0);
    }
    direct_the_race();
    for (int i = 0; i < COUNT(roles); i++) {
        pthread_join(threads[i], NULL);
    }
    for (int i = 0; i < race.sink_count; i++) {
        while (take_event(race.sinks[i], 0)) {
        }
    }
    if (race.variant == TRANSACTIONAL) {
        control_post("/random_faults", "{}");
        srload_sink *successor = open_sink("events", "transactional=true");
        assert_ok(srload_sink_commit(successor, race.last_handle, PATIENCE_MS, ERR));
        finish(successor);
    }

    ck_assert_int_eq(race.surprise, SRLOAD_OK);
    ck_assert_int_gt(count_faults_played(), 0);
    ck_assert(race.variant != CHANGING || total("rows_failed") > 0);
    assert_each_row_has_one_outcome();
    for (int i = 0; i < race.sink_count; i++) {
        srload_sink_free(race.sinks[i]);
    }
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("races");
    tcase_add_loop_test(standin_case(suite), sixteen_threads_lose_and_double_no_row, 0,
                        VARIANT_COUNT);
    return suite;
}
