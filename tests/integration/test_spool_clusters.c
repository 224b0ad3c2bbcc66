/* Rows go only to the cluster that they were meant for, wherever that is today. */
#include <stdlib.h>
#include <unistd.h>

#include "spool_scene.h"

/* Two addresses of the stand-in, which have nothing in common to a sink. */
#define HERE text_of("url=%s", getenv("STANDIN_FE1"))
#define THERE text_of("url=localhost%s", strchr(HERE, ':'))
#define FOLLOWER text_of("url=%s", getenv("STANDIN_FE2"))

static const char *const accounts[] = {"user=root", "user=loader"};

static void make_account(void)
{
    run_sql("CREATE USER loader; GRANT INSERT ON ALL TABLES IN DATABASE " TEST_DATABASE
            " TO loader");
}

static void make_table_anew(void)
{
    run_sql("DROP TABLE events; CREATE TABLE events (k INT NOT NULL, v VARCHAR(16)) "
            "DUPLICATE KEY (k) DISTRIBUTED BY HASH (k)");
}

static void become_cluster(int number)
{
    set_cluster("{'cluster_id':%d,'frontends_joined_ms':170000000000%d}", number, number);
    make_table_anew();
}

static void leave_three(const char *url, const char *account)
{
    srload_sink *sink = open_sink("events", SPOOL, NO_TIMER, url, account);
    append_keys(sink, 0, 3);
    srload_sink_free(sink);
}

static void assert_takes(srload_sink *sink, int count)
{
    assert_ok(flush(sink));
    assert_outcomes(sink, count, 0, 0);
    finish(sink);
    assert_keys("events", count);
}

/* Returns the option that the warning offers. */
static const char *assert_leaves_alone(srload_sink *sink)
{
    const char *path = path_in_spool(ROW_FILES, 0);
    assert_ok(flush(sink));
    assert_outcomes(sink, 0, 0, 0);
    const char *warning = await_message(sink, SRLOAD_EVENT_WARNING, "spool_other_cluster");
    finish(sink);
    assert_keys("events", 0);
    ck_assert_int_eq(access(path, F_OK), 0);
    assert_has(warning, "spool_take_over=");
    return strstr(warning, "spool_take_over=");
}

START_TEST(another_cluster_leaves_the_rows_for_their_own_at_a_new_address)
{
    make_account();
    become_cluster(1);
    leave_three(HERE, accounts[_i]);
    become_cluster(2);
    assert_leaves_alone(open_sink("events", SPOOL, THERE, accounts[_i]));

    /* Its table has been made anew meanwhile. */
    become_cluster(1);
    assert_takes(open_sink("events", SPOOL, THERE, accounts[_i]), 3);
}
END_TEST

START_TEST(another_cluster_at_the_same_address_leaves_the_rows_until_they_are_taken_over)
{
    become_cluster(1);
    leave_three(HERE, "user=root");
    become_cluster(2);
    const char *option =
        assert_leaves_alone(open_sink("events", SPOOL, HERE, _i == 0 ? NO_TIMER : SCHEMA_AS_TEXT));
    assert_takes(open_sink("events", SPOOL, HERE, option), 3);
}
END_TEST

START_TEST(the_table_shows_the_cluster_where_no_frontend_does)
{
    make_account();
    set_cluster(_i == 0 ? "{'release':'3.3.15'}" : "{'release':'3.5.0'}");
    leave_three(HERE, "user=loader");
    set_cluster("{'frontends_joined_ms':1700000000001}");
    assert_takes(open_sink("events", SPOOL, THERE, "user=loader"), 3);
}
END_TEST

START_TEST(a_follower_and_another_account_know_the_cluster_too)
{
    make_account();
    leave_three(HERE, "user=root");
    make_table_anew();
    assert_takes(open_sink("events", SPOOL, FOLLOWER, accounts[_i]), 3);
}
END_TEST

START_TEST(a_sink_with_the_option_schema_opens_offline_and_decides_later)
{
    leave_three(HERE, "user=root");
    set_nodes("{'fe1':'down','fe2':'down'}");
    srload_sink *sink = open_sink("events", SPOOL, THERE, SCHEMA_AS_TEXT);
    assert_error(srload_sink_close(sink, 100, ERR), SRLOAD_ERR_TIMEOUT, "spooled");
    srload_sink_free(sink);

    sink = open_sink("events", SPOOL, THERE, SCHEMA_AS_TEXT, "max_retry_backoff_ms=20");
    assert_error(srload_sink_flush(sink, 100, ERR), SRLOAD_ERR_TIMEOUT, "timeout");
    assert_message_has("whether it is theirs");
    set_nodes("{'fe1':'up','fe2':'up'}");
    assert_takes(sink, 3);
}
END_TEST

START_TEST(rows_taken_offline_are_for_the_cluster_that_was_last_seen_at_their_address)
{
    bool was_seen = _i;
    if (was_seen) {
        finish(open_sink("events", SPOOL, HERE));
    }
    srload_sink *sink = open_sink("events", SPOOL, HERE, NO_SERVER);
    append_keys(sink, 0, 3);
    srload_sink_free(sink);

    const char *option =
        was_seen ? NO_TIMER : assert_leaves_alone(open_sink("events", SPOOL, THERE));
    assert_takes(open_sink("events", SPOOL, THERE, option), 3);
}
END_TEST

START_TEST(a_living_sink_of_another_cluster_holds_nobody_up_and_keeps_its_rows)
{
    srload_sink *other = open_sink("keyed", SPOOL, THERE, NO_SERVER);
    append_keys(other, 5, 1);
    srload_sink *sink = open_sink("keyed", SPOOL, HERE);
    load_keys(sink, 0, 1);
    srload_sink_free(other);
    load_keys(sink, 1, 1);
    await_message(sink, SRLOAD_EVENT_WARNING, "spool_other_cluster");
    finish(sink);
    assert_keys("keyed", 2);
    ck_assert_int_eq(count_in_spool(ROW_FILES), 1);
}
END_TEST

START_TEST(a_damaged_description_shows_nothing)
{
    leave_three(HERE, "user=root");
    file_image image;
    read_image(path_in_spool("*/sink-*/cluster", 0), &image);
    image.bytes[image.size - 2] ^= 1;
    write_image(path_in_spool("*/sink-*/cluster", 0), &image);
    const char *option = assert_leaves_alone(open_sink("events", SPOOL, HERE));
    assert_takes(open_sink("events", SPOOL, HERE, option), 3);
}
END_TEST

START_TEST(each_cluster_has_a_last_label_of_its_own)
{
    for (int i = 0; i < 2; i++) {
        become_cluster(1 + i);
        srload_sink *sink = open_sink("events", SPOOL, i == _i ? THERE : HERE);
        load_keys(sink, 0, 1);
        finish(sink);
    }
    file_image labels[2];
    read_image(path_in_spool("*/last-label*", 0), &labels[0]);
    read_image(path_in_spool("*/last-label*", 1), &labels[1]);
    ck_assert_str_ne((char *)labels[0].bytes + 4, (char *)labels[1].bytes + 4);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("spool clusters");
    TCase *tests = standin_case(suite);
    tcase_add_loop_test(tests, another_cluster_leaves_the_rows_for_their_own_at_a_new_address, 0,
                        2);
    tcase_add_loop_test(
        tests, another_cluster_at_the_same_address_leaves_the_rows_until_they_are_taken_over, 0, 2);
    tcase_add_loop_test(tests, the_table_shows_the_cluster_where_no_frontend_does, 0, 2);
    tcase_add_loop_test(tests, a_follower_and_another_account_know_the_cluster_too, 0, 2);
    tcase_add_test(tests, a_sink_with_the_option_schema_opens_offline_and_decides_later);
    tcase_add_loop_test(
        tests, rows_taken_offline_are_for_the_cluster_that_was_last_seen_at_their_address, 0, 2);
    tcase_add_test(tests, a_living_sink_of_another_cluster_holds_nobody_up_and_keeps_its_rows);
    tcase_add_test(tests, a_damaged_description_shows_nothing);
    tcase_add_loop_test(tests, each_cluster_has_a_last_label_of_its_own, 1, 3);
    return suite;
}
