/*
 * Writers share a spool, one after the other, and each is killed. After a round of them a last sink
 * drains it. Rounds take turns: without keys and with; with labels kept and with labels evicted.
 */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "history.h"

enum {
    ROUND_KINDS = 4,
    KILLS_PER_ROUND = 25,
    ROWS_PER_WRITER = 200,
};

static int kill_count, round_count;
static tally *total;
static history *past;
static bool evicts_labels;
static unsigned seed;

static int draw(int limit)
{
    return rand_r(&seed) % limit;
}

static void *shared(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) {
        abort();
    }
    return memory;
}

static srload_sink *open_through_faults(void)
{
    srload_sink *sink;
    srload_status status;
    await((status = try_open(
               &sink, past->has_keys ? "keyed" : "events", SPOOL, "spool_max_bytes=64KiB",
               "append_timeout_ms=-1", text_of("dead_letter_path=%s", scratch_path("dead")),
               text_of("enable_upsert_delete=%s", past->has_keys ? "true" : "false"),
               "on_failure=continue", text_of("batch_max_rows=%d", 10 + draw(150)),
               "batch_interval_ms=10", "max_retry_backoff_ms=20", "load_timeout_ms=1000",
               text_of("label_window_ms=%d", evicts_labels ? 0 : 3600000))) != SRLOAD_ERR_CONNECT);
    assert_ok(status);
    return sink;
}

/* A key is changed about eight times and then never again, so that no loss is written over. */
static void append_change(srload_sink *sink)
{
    int number = past->count;
    change *next = &past->changes[number];
    next->key = past->has_keys ? number / 8 + draw(16) : number;
    next->is_delete = past->has_keys && draw(4) == 0;
    next->is_bad = !next->is_delete && draw(60) == 0;
    past->count++;

    srload_value key = srload_int(next->key);
    srload_status status =
        next->is_delete ? delete_row(sink, key, srload_null())
        : next->is_bad
            ? append_raw(sink, text_of("{\"k\":%d,\"v\":\"%d is far too long to fit\"%s}",
                                       next->key, number, past->has_keys ? ",\"__op\":0" : ""))
            : append_row(sink, key, srload_cstr(text_of("%d", number)));
    if (status != SRLOAD_OK) {
        assert_ok(status);
    }
    next->is_accepted = true;
}

static bool is_writer;

/*
 * Check records each assertion that holds in a file that all these processes share. A writer must
 * not, since a kill could cut its record and spoil the file.
 */
void real_mark_point(const char *file, int line) __asm__("__real__mark_point");
void mark_point_unless_writer(const char *file, int line) __asm__("__wrap__mark_point");

void mark_point_unless_writer(const char *file, int line)
{
    if (!is_writer) {
        real_mark_point(file, line);
    }
}

static _Noreturn void write_until_killed(void)
{
    is_writer = true;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    srload_sink *sink = open_through_faults();
    for (int i = 0; i < 2 * ROWS_PER_WRITER; i++) {
        append_change(sink);
        if (draw(8) == 0) {
            usleep(draw(3000));
        }
    }
    srload_sink_close(sink, draw(20), NULL);
    for (;;) {
        pause();
    }
}

/* Some die as they open or adopt, some as they append, and some as they close. */
static void kill_a_writer(void)
{
    int wanted_count = past->count + (draw(4) == 0 ? 0 : draw(2 * ROWS_PER_WRITER));
    int delay_us = draw(draw(2) == 0 ? 5000 : 50000);
    pid_t writer = fork();
    ck_assert_int_ge(writer, 0);
    if (writer == 0) {
        write_until_killed();
    }
    await(past->count >= wanted_count);
    usleep(delay_us);
    kill_host(writer);
    total->kills++;
}

/* As the server does: only those that have finished. */
static void evict_labels(void)
{
    const json_t *labels = control_get("/labels");
    json_t *finished = json_array();
    for (int i = 0; i < (int)json_array_size(labels); i++) {
        if (strcmp(text_at(labels, i, "state"), "PREPARE") != 0) {
            json_array_append_new(finished, json_string(text_at(labels, i, "label")));
        }
    }
    control_post("/labels", "{'db':'" TEST_DATABASE "','evict':%s}", json_text(finished));
    json_decref(finished);
}

static void drain(void)
{
    srload_sink *sink = open_through_faults();
    srload_sink_close(sink, PATIENCE_MS, NULL);
    ck_assert_uint_eq(counter(sink, "rows_pending"), 0);
    srload_sink_free(sink);
    ck_assert_int_eq(count_in_spool(DAMAGED_FILES), 0);
    await(cluster_stat("in_flight") == 0);
}

START_TEST(every_accepted_row_is_stored_once_or_reported)
{
    seed = (unsigned)strtoul(environment("KILLS_SEED"), NULL, 10) * 100003 + _i;
    past = shared(sizeof *past);
    past->has_keys = _i % 2 == 1;
    evicts_labels = _i % ROUND_KINDS >= 2;
    scratch_path("");
    set_cluster(
        "{'version_limit':1000000,'label_keep_max_num':1000000,'delete_wins_in_load':true}");
    control_post("/random_faults", "{'seed':%d,'probability':0.1,'max_delay_ms':50}",
                 draw(1 << 30));

    for (int i = _i; i < kill_count; i += round_count) {
        kill_a_writer();
        if (evicts_labels && draw(3) == 0) {
            evict_labels();
        }
    }
    drain();

    int in_doubt = total->in_doubt;
    total->faults += count_faults_played();
    judge(past, read_file(scratch_path("dead")), total);
    for (int i = 0; i < past->count && !evicts_labels; i++) {
        ck_assert_msg(past->changes[i].is_bad || !past->changes[i].is_failed, "good row %d failed",
                      i);
    }
    ck_assert_msg(evicts_labels || total->in_doubt == in_doubt, "rows are in doubt for no reason");
}
END_TEST

static void print_tally(void)
{
    printf("%d kills and %d faults: %d rows accepted and %d unanswered; %d failed, %d in doubt.\n",
           total->kills, total->faults, total->accepted, total->unanswered, total->failed,
           total->in_doubt);
}

Suite *test_suite(void)
{
    const char *kills = getenv("KILLS");
    kill_count = kills != NULL ? (int)strtol(kills, NULL, 10) : 0;
    round_count = (kill_count + ROUND_KINDS * KILLS_PER_ROUND - 1) /
                  (ROUND_KINDS * KILLS_PER_ROUND) * ROUND_KINDS;
    total = shared(sizeof *total);

    Suite *suite = suite_create("kills");
    TCase *tests = standin_case(suite);
    tcase_add_unchecked_fixture(tests, NULL, print_tally);
    tcase_add_loop_test(tests, every_accepted_row_is_stored_once_or_reported, 0, round_count);
    return suite;
}
