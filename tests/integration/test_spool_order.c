/* Sinks that share a spool at the same time: the older change to a key never wins. */
#include <stdlib.h>
#include <unistd.h>

#include "spool_scene.h"

static void put(srload_sink *sink, int k, const char *value)
{
    assert_ok(append_row(sink, srload_int(k), srload_cstr(value)));
}

#define assert_values(expected) assert_rows("SELECT v FROM keyed ORDER BY k", expected)

/* A sink that holds this change for as long as it lives. */
static srload_sink *open_stuck(int k, const char *value)
{
    srload_sink *sink = open_sink("keyed", SPOOL, NO_SERVER, NO_TIMER);
    put(sink, k, value);
    return sink;
}

static void hold_old_change(void)
{
    open_stuck(1, "old");
}

static void assert_waits(srload_sink *sink, const char *words)
{
    assert_error(srload_sink_flush(sink, 300, ERR), SRLOAD_ERR_TIMEOUT, "timeout");
    assert_message_has(words);
}

static void assert_nothing_is_left(void)
{
    assert_adopted("keyed", 0);
    ck_assert_int_eq(count_in_spool(ROW_FILES), 0);
}

START_TEST(rows_of_a_writer_that_is_killed_after_the_open_go_first)
{
    pid_t old = start_host(hold_old_change);
    srload_sink *sink = open_sink("keyed", SPOOL);
    if (_i == 0) {
        kill_host(old);
        put(sink, 1, "new");
    } else {
        put(sink, 1, "new");
        assert_waits(sink, "whose sink is still running");
        assert_message_has(".rows");
        ck_assert_int_eq(count_requests("be", "load"), 0);
        kill_host(old);
    }
    assert_ok(flush(sink));
    assert_outcomes(sink, 2, 0, 0);
    finish(sink);
    assert_nothing_is_left();
    assert_values("[[\"new\"]]");
}
END_TEST

START_TEST(a_writer_that_closes_hands_its_rows_over_and_the_mark_waits_for_them)
{
    srload_sink *old = open_stuck(1, "old");
    srload_sink *sink = open_sink("keyed", SPOOL);
    put(sink, 1, "new");
    assert_ok(srload_sink_mark(sink, 7, ERR));
    assert_waits(sink, "older rows");
    ck_assert_uint_eq(counter(sink, "mark_settled"), 0);

    assert_error(srload_sink_close(old, 0, ERR), SRLOAD_ERR_TIMEOUT, "spooled");
    assert_ok(flush(sink));
    ck_assert_uint_eq(counter(sink, "mark_settled"), 7);
    finish(sink);
    srload_sink_free(old);
    assert_nothing_is_left();
    assert_values("[[\"new\"]]");
}
END_TEST

START_TEST(a_living_writer_sends_the_batch_that_it_is_filling_for_a_newer_sink)
{
    srload_sink *old = open_sink("keyed", SPOOL, NO_TIMER);
    put(old, 1, "old");
    srload_sink *sink = open_sink("keyed", SPOOL);
    put(sink, 1, "new");
    finish(sink);
    finish(old);
    assert_values("[[\"new\"]]");
}
END_TEST

START_TEST(rows_that_a_living_writer_takes_later_hold_nobody_up)
{
    srload_sink *old = open_sink("keyed", SPOOL, NO_SERVER);
    srload_sink *sink = open_sink("keyed", SPOOL);
    linger();
    put(old, 1, "old");
    put(sink, 2, "new");
    finish(sink);
    srload_sink_free(old);
    assert_values("[[\"new\"]]");
}
END_TEST

START_TEST(a_table_without_keys_waits_for_nobody_and_takes_up_what_is_left)
{
    srload_sink *old = open_sink("events", SPOOL, NO_SERVER);
    append_keys(old, 0, 3);
    srload_sink *sink = open_sink("events", SPOOL);
    load_keys(sink, 3, 2);
    srload_sink_free(old);
    await(counter(sink, "rows_loaded") == 5);
    finish(sink);
    assert_keys("events", 5);
}
END_TEST

START_TEST(rows_that_have_failed_hold_nobody_up)
{
    srload_sink *old = open_sink("keyed", SPOOL, NO_TIMER);
    if (_i == 0) {
        fail_keys(old, 1, 1);
    } else {
        put(old, 1, "old");
        assert_ok(append_bad_key(old, 2));
        assert_status(flush(old), SRLOAD_ERR_LOAD);
    }
    ck_assert_int_eq(count_in_spool(ROW_FILES), 1);
    srload_sink *sink = open_sink("keyed", SPOOL);
    put(sink, 1, "new");
    finish(sink);
    srload_sink_free(old);
    assert_values("[[\"new\"]]");
}
END_TEST

START_TEST(a_load_in_doubt_holds_a_newer_sink_until_it_has_ended)
{
    srload_sink *old = open_sink("keyed", SPOOL, "max_retries=0", ENDLESS_WAITS);
    script("[{'at':'be_before_commit','do':'detach','ms':1500}]");
    script_failure("load_state", "not now", 1);
    put(old, 1, "old");
    assert_status(flush(old), SRLOAD_ERR_IN_DOUBT);

    srload_sink *sink = open_sink("keyed", SPOOL);
    put(sink, 1, "new");
    finish(sink);
    await(cluster_stat("loads_committed") == 2);
    srload_sink_free(old);
    assert_values("[[\"new\"]]");
}
END_TEST

/* The orders in which three stuck sinks can end. */
static const int endings[][3] = {{0, 1, 2}, {0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}};

START_TEST(four_generations_keep_their_order_however_they_end)
{
    /* Generation g changes the keys from g on, so that each key shows who came last. */
    srload_sink *sinks[4];
    for (int g = 0; g < 4; g++) {
        sinks[g] = g < 3 ? open_sink("keyed", SPOOL, NO_SERVER) : open_sink("keyed", SPOOL);
        for (int k = g; k < 4; k++) {
            put(sinks[g], k, text_of("%d", g));
        }
        srload_sink_flush(sinks[g], 0, NULL);
    }
    for (int i = 0; i < 3; i++) {
        linger();
        srload_sink_free(sinks[endings[_i][i]]);
    }
    finish(sinks[3]);
    assert_nothing_is_left();
    assert_values("[[\"0\"],[\"1\"],[\"2\"],[\"3\"]]");
}
END_TEST

START_TEST(living_sinks_that_wait_for_each_other_all_finish_in_order)
{
    srload_sink *sinks[4];
    for (int g = 0; g < 4; g++) {
        sinks[g] = open_sink("keyed", SPOOL, NO_TIMER);
        for (int k = g; k < 4; k++) {
            put(sinks[g], k, text_of("%d", g));
        }
    }
    for (int g = 4; g-- > 0;) {
        finish(sinks[g]);
    }
    assert_values("[[\"0\"],[\"1\"],[\"2\"],[\"3\"]]");
}
END_TEST

enum {
    GENERATIONS = 12,
    ALIVE_MAX = 3
};

static int generation;

static void change_keys_from_generation(void)
{
    srload_sink *sink = open_sink("keyed", SPOOL, "batch_max_rows=3", "load_timeout_ms=1000");
    for (int k = GENERATIONS; k-- > generation;) {
        put(sink, k, text_of("%d", generation));
    }
}

START_TEST(overlapping_processes_that_are_killed_at_random_keep_the_order)
{
    unsigned seed = (unsigned)_i;
    pid_t hosts[ALIVE_MAX] = {0};
    script("[{'at':'be_before_commit','do':'delay','ms':20,'times':-1}]");
    for (generation = 0; generation < GENERATIONS; generation++) {
        pid_t *host = &hosts[rand_r(&seed) % ALIVE_MAX];
        pid_t next = start_host(change_keys_from_generation);
        usleep(rand_r(&seed) % 80000);
        if (*host != 0) {
            kill_host(*host);
        }
        *host = next;
    }
    srload_sink *last = open_sink("keyed", SPOOL, "load_timeout_ms=1000");
    put(last, GENERATIONS, text_of("%d", GENERATIONS));
    for (int i = 0; i < ALIVE_MAX; i++) {
        if (hosts[i] != 0) {
            kill_host(hosts[i]);
        }
    }
    finish(last);
    assert_nothing_is_left();
    assert_rows("SELECT count(*) FROM keyed WHERE v = CAST(k AS VARCHAR)",
                text_of("[[%d]]", GENERATIONS + 1));
}
END_TEST

START_TEST(an_older_sink_puts_the_rows_of_a_newer_one_after_its_own)
{
    srload_sink *old = open_sink("keyed", SPOOL, "max_retry_backoff_ms=20");
    set_nodes("{'be1':'down','be2':'down'}");
    put(old, 1, "old");
    assert_status(srload_sink_flush(old, 100, ERR), SRLOAD_ERR_TIMEOUT);
    srload_sink_free(open_stuck(1, "new"));

    put(old, 2, "other");
    srload_sink_flush(old, 0, NULL);
    await(counter(old, "rows_appended") == 3);
    set_nodes("{'be1':'up','be2':'up'}");
    finish(old);
    assert_values("[[\"new\"],[\"other\"]]");
}
END_TEST

START_TEST(a_change_made_after_a_siblings_death_wins_even_in_an_older_batch)
{
    srload_sink *other = open_sink("keyed", SPOOL, NO_SERVER, NO_TIMER);
    srload_sink *sink = open_sink("keyed", SPOOL, NO_TIMER);
    put(sink, 2, "other");
    linger();
    put(other, 1, "old");
    srload_sink_free(other);
    put(sink, 1, "new");
    finish(sink);
    assert_nothing_is_left();
    assert_values("[[\"new\"],[\"other\"]]");
}
END_TEST

START_TEST(close_loads_what_a_newer_sink_has_just_left)
{
    srload_sink *sink = open_sink("keyed", SPOOL, NO_TIMER);
    put(sink, 1, "old");
    srload_sink_free(open_stuck(1, "new"));
    finish(sink);
    assert_values("[[\"new\"]]");
}
END_TEST

START_TEST(a_table_that_gains_keys_makes_the_sink_wait_too)
{
    srload_sink *old = open_sink("events", SPOOL, NO_SERVER);
    put(old, 1, "old");
    srload_sink *sink = open_sink("events", SPOOL);
    run_sql("ALTER TABLE events SWAP WITH keyed");
    put(sink, 1, "new");
    assert_waits(sink, "");
    await(srload_sink_flush(sink, 0, ERR) != SRLOAD_ERR_TIMEOUT ||
          strstr(srload_error_message(last_error), "older rows") != NULL);
    srload_sink_free(old);
    finish(sink);
    assert_rows("SELECT v FROM events", "[[\"new\"]]");
}
END_TEST

START_TEST(a_file_whose_state_is_damaged_holds_loads_while_its_own_could_commit)
{
    srload_sink_free(open_stuck(1, "old"));
    file_image image;
    read_image(path_in_spool(ROW_FILES, 0), &image);
    image.bytes[600] ^= 1;
    write_image(path_in_spool(ROW_FILES, 0), &image);

    srload_sink *sink = open_sink("keyed", SPOOL);
    assert_error(flush(sink), SRLOAD_ERR_IN_DOUBT, "spool_damaged");
    assert_ok(srload_sink_acknowledge(sink, ERR));
    put(sink, 1, "new");
    assert_waits(sink, "damaged spool file");
    ck_assert_int_eq(count_requests("be", "load"), 0);
    srload_sink_free(sink);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("spool order");
    TCase *tests = standin_case(suite);
    tcase_add_loop_test(tests, rows_of_a_writer_that_is_killed_after_the_open_go_first, 0, 2);
    tcase_add_test(tests, a_writer_that_closes_hands_its_rows_over_and_the_mark_waits_for_them);
    tcase_add_test(tests, a_living_writer_sends_the_batch_that_it_is_filling_for_a_newer_sink);
    tcase_add_test(tests, rows_that_a_living_writer_takes_later_hold_nobody_up);
    tcase_add_test(tests, a_table_without_keys_waits_for_nobody_and_takes_up_what_is_left);
    tcase_add_loop_test(tests, rows_that_have_failed_hold_nobody_up, 0, 2);
    tcase_add_test(tests, a_load_in_doubt_holds_a_newer_sink_until_it_has_ended);
    tcase_add_loop_test(tests, four_generations_keep_their_order_however_they_end, 0,
                        COUNT(endings));
    tcase_add_test(tests, living_sinks_that_wait_for_each_other_all_finish_in_order);
    tcase_add_loop_test(tests, overlapping_processes_that_are_killed_at_random_keep_the_order, 0,
                        4);
    tcase_add_test(tests, an_older_sink_puts_the_rows_of_a_newer_one_after_its_own);
    tcase_add_test(tests, a_change_made_after_a_siblings_death_wins_even_in_an_older_batch);
    tcase_add_test(tests, close_loads_what_a_newer_sink_has_just_left);
    tcase_add_test(tests, a_table_that_gains_keys_makes_the_sink_wait_too);
    tcase_add_test(tests, a_file_whose_state_is_damaged_holds_loads_while_its_own_could_commit);
    return suite;
}
