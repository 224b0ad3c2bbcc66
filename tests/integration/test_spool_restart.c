/* What the next sink makes of a spool, wherever the last one ended. */
#include <sys/stat.h>
#include <unistd.h>

#include "spool_scene.h"

static void append_five(void)
{
    append_keys(open_sink("events", SPOOL, NO_TIMER), 0, 5);
}

static void send_five(void)
{
    send_keys(open_sink("events", SPOOL, NO_TIMER), 0, 5);
}

static void hang_at(const char *point, int skip)
{
    script("[{'at':'%s','do':'hang','skip':%d}]", point, skip);
}

static int count_faulty_loads(void)
{
    const json_t *loads = requests_to("be", "load");
    int count = 0;
    for (int i = 0; i < (int)json_array_size(loads); i++) {
        count += text_at(loads, i, "fault")[0] != '\0';
    }
    return count;
}

static void kill_at_fault(void (*work)(void))
{
    int played = count_faulty_loads();
    pid_t host = start_host(work);
    await(count_faulty_loads() > played);
    kill_host(host);
}

static void forget_labels(const char *which)
{
    control_post("/labels", "{'db':'" TEST_DATABASE "','evict':%s}", which);
}

START_TEST(rows_that_free_left_are_loaded_by_the_next_sink_alone)
{
    leave_keys(0, 3);
    leave_keys(3, 2);
    assert_adopted("keyed", 0);
    assert_adopted("events", 5);
    assert_adopted("events", 0);
    assert_keys("events", 5);
    ck_assert_int_eq(count_in_spool("*/sink-*"), 0);
}
END_TEST

START_TEST(close_at_its_deadline_leaves_the_rows_pending_for_the_next_sink)
{
    static const char *const points[] = {"be_header", "be_after_commit"};
    srload_sink *sink = open_sink("events", SPOOL, "batch_max_rows=3", "max_in_flight=1");
    hang_at(points[_i], 0);
    append_keys(sink, 0, 5);
    assert_ok(srload_sink_mark(sink, 9, ERR));
    await(count_faults_played() == 1);

    assert_error(srload_sink_close(sink, 0, ERR), SRLOAD_ERR_TIMEOUT, "spooled");

    assert_message_has("5 rows");
    assert_outcomes(sink, 0, 0, 0);
    ck_assert_uint_eq(counter(sink, "mark_settled"), 0);
    assert_adopted("events", 5);
    srload_sink_free(sink);
    assert_keys("events", 5);
}
END_TEST

START_TEST(close_tells_of_the_spooled_rows_beside_a_failure)
{
    srload_sink *sink = open_sink("events", SPOOL, NO_TIMER);
    fail_keys(sink, 0, 1);
    hang_at("be_header", 0);
    append_keys(sink, 0, 2);

    assert_error(srload_sink_close(sink, 0, ERR), SRLOAD_ERR_LOAD, "bad_request");

    assert_message_has("2 rows stay in the spool");
    srload_sink_free(sink);
}
END_TEST

START_TEST(a_kill_before_the_label_loses_nothing)
{
    kill_host(start_host(append_five));
    ck_assert_str_eq(stored_label(), "");
    assert_adopted("events", 5);
    assert_keys("events", 5);
}
END_TEST

static const struct {
    const char *point;
    int phase;
} stages[] = {{"be_header", 0},
              {"be_begun", 0},
              {"be_body", 1},
              {"be_before_commit", 1},
              {"be_after_commit", 1}};

START_TEST(a_kill_at_any_stage_of_a_load_stores_each_row_once)
{
    hang_at(stages[_i].point, 0);
    kill_at_fault(send_five);
    ck_assert_str_eq(stored_label(), text_at(requests_to("be", "load"), 0, "label"));
    ck_assert_uint_eq(stored_phase(), stages[_i].phase);
    control_post("/leader", "{'node':'fe2'}"); /* Or the hung load would last until its timeout. */

    assert_adopted("events", 5);
    assert_keys("events", 5);
}
END_TEST

START_TEST(a_load_that_commits_after_the_kill_is_not_sent_again)
{
    script("[{'at':'be_before_commit','do':'delay','ms':300}]");
    kill_at_fault(send_five);
    assert_adopted("events", 5);
    assert_keys("events", 5);
}
END_TEST

static void reopen(void)
{
    open_sink("events", SPOOL);
}

/* UNKNOWN does not rule out a delayed request, and only the same label keeps that from doubling. */
START_TEST(a_body_astray_keeps_its_label_through_a_second_kill)
{
    hang_at("be_before_commit", 0);
    kill_at_fault(send_five);
    const char *label = stored_label();
    control_post("/leader", "{'node':'fe2'}");
    hang_at("be_header", 0);
    kill_at_fault(reopen);

    assert_adopted("events", 5);
    ck_assert_str_eq(text_at(requests_to("be", "load"), 2, "label"), label);
}
END_TEST

START_TEST(past_the_window_a_forgotten_label_is_in_doubt_and_not_sent_again)
{
    hang_at("be_after_commit", 0);
    kill_at_fault(send_five);
    forget_labels("'all'");

    srload_sink *sink = open_sink("events", SPOOL, "label_window_ms=0");
    assert_error(flush(sink), SRLOAD_ERR_IN_DOUBT, "label_forgotten");
    srload_sink_free(sink);

    sink = open_sink("events", SPOOL);
    srload_event *event = await_event(sink, SRLOAD_EVENT_IN_DOUBT);
    ck_assert_str_eq(srload_event_cause(event), "label_forgotten");
    ck_assert_int_eq(count_held_rows(event), 5);
    srload_event_free(event);
    srload_sink_free(sink);
    assert_keys("events", 5);
}
END_TEST

START_TEST(the_window_counts_from_the_attempt_by_the_wall_clock)
{
    static const int64_t shifts_ms[] = {-3600000, 3600000}; /* Long ago; a clock set back. */
    hang_at("be_after_commit", 0);
    kill_at_fault(send_five);
    forget_labels("'all'");
    file_image image;
    read_image(path_in_spool(ROW_FILES, 0), &image);
    set_image_number(&image, 552, 8, image_number(&image, 552, 8) + shifts_ms[_i]);
    set_image_number(&image, 512, 4, image_checksum(&image, 516, 508, image_number(&image, 16, 4)));
    write_image(path_in_spool(ROW_FILES, 0), &image);

    srload_sink *sink = open_sink("events", SPOOL, "label_window_ms=600000");
    assert_error(flush(sink), SRLOAD_ERR_IN_DOUBT, "label_forgotten");
    srload_sink_free(sink);
    assert_keys("events", 5);
}
END_TEST

START_TEST(the_last_label_of_an_earlier_sink_vouches_while_it_is_remembered)
{
    bool is_remembered = _i;
    srload_sink *sink = open_sink("events", SPOOL);
    load_keys(sink, 5, 1);
    finish(sink);
    hang_at("be_before_commit", 0);
    kill_at_fault(send_five);
    control_post("/leader", "{'node':'fe2'}");
    forget_labels(is_remembered ? "[]" : "'all'");

    sink = open_sink("events", SPOOL, "label_window_ms=0");
    assert_status(flush(sink), is_remembered ? SRLOAD_OK : SRLOAD_ERR_IN_DOUBT);
    ck_assert_int_eq(cluster_stat("rows_loaded"), is_remembered ? 6 : 1);
    srload_sink_free(sink);
}
END_TEST

static srload_sink *send_with_bad_rows(void)
{
    srload_sink *sink = open_sink("events", SPOOL, NO_TIMER, "format=json");
    append_keys(sink, 0, 2);
    assert_ok(append_bad_key(sink, 100));
    append_keys(sink, 2, 4);
    assert_ok(append_bad_key(sink, 101));
    send_keys(sink, 6, 2);
    return sink;
}

static void isolate(void)
{
    send_with_bad_rows();
}

static void assert_bad_rows_come_back(void)
{
    srload_sink *sink = open_sink("events", SPOOL);
    assert_error(flush(sink), SRLOAD_ERR_LOAD, "bad_rows");
    assert_outcomes(sink, 8, 2, 0);
    const char *rows = "";
    for (int count = 0; count < 2;) {
        srload_event *event = await_event(sink, SRLOAD_EVENT_FAILED);
        for (int i = 0; i < count_held_rows(event); i++, count++) {
            rows = text_of("%s%.8s", rows, srload_event_row(event, i, NULL, NULL));
        }
        srload_event_free(event);
    }
    ck_assert_str_eq(rows, "{\"k\":100{\"k\":101");
    assert_ok(srload_sink_acknowledge(sink, ERR));
    srload_sink_free(sink);
    assert_keys("events", 8);
    assert_adopted("events", 0);
}

/* Without an error log the batch is halved, which takes several loads. */
START_TEST(a_kill_in_the_midst_of_isolation_repeats_no_part)
{
    script("[{'at':'error_log','do':'reply','status':404,'body':'','times':-1}]");
    hang_at(_i < 2 ? "be_after_commit" : "be_header", _i < 2 ? _i : _i - 1);
    kill_at_fault(isolate);
    assert_bad_rows_come_back();
}
END_TEST

/* The server has seen that request, so it cannot arrive late, and the search need not wait. */
START_TEST(bad_rows_of_a_load_that_was_cut_by_a_kill_are_found_at_once)
{
    hang_at("be_before_commit", 0);
    kill_at_fault(isolate);
    assert_bad_rows_come_back();
}
END_TEST

static void fail_unpolled(void)
{
    assert_status(flush(send_with_bad_rows()), SRLOAD_ERR_LOAD);
}

START_TEST(undelivered_rows_that_were_not_polled_are_reported_again_and_not_sent)
{
    kill_host(start_host(fail_unpolled));
    int loads = count_requests("be", "load");
    assert_bad_rows_come_back();
    ck_assert_int_eq(count_requests("be", "load"), loads);
}
END_TEST

START_TEST(a_failed_batch_stays_until_the_host_has_it)
{
    srload_sink *sink = open_sink(
        "events", SPOOL, _i == 0 ? text_of("dead_letter_path=%s", scratch_path("dead")) : NO_TIMER);
    fail_keys(sink, 0, 3);
    ck_assert_int_eq(count_in_spool(ROW_FILES), _i != 0);
    if (_i == 1) {
        assert_ok(srload_sink_acknowledge(sink, ERR));
    } else if (_i == 2) {
        assert_status(srload_sink_close(sink, 0, ERR), SRLOAD_ERR_LOAD);
    } else if (_i == 3) {
        await_message(sink, SRLOAD_EVENT_FAILED, "bad_request");
    }
    srload_sink_free(sink);

    sink = open_sink("events", SPOOL);
    bool is_kept = _i == 2 || _i == 4;
    assert_status(flush(sink), is_kept ? SRLOAD_ERR_LOAD : SRLOAD_OK);
    assert_outcomes(sink, 0, is_kept ? 3 : 0, 0);
    srload_sink_free(sink);
}
END_TEST

static void change_keys(void)
{
    srload_sink *sink = open_sink("keyed", SPOOL, "enable_upsert_delete=true", "batch_max_rows=4");
    append_keys(sink, 0, 4);
    assert_ok(delete_row(sink, srload_int(0), srload_null()));
    assert_ok(delete_row(sink, srload_int(1), srload_null()));
    assert_ok(append_row(sink, srload_int(1), srload_cstr("back")));
    assert_ok(append_row(sink, srload_int(2), srload_cstr("old")));
    assert_ok(delete_row(sink, srload_int(3), srload_null()));
}

START_TEST(the_last_change_to_a_key_wins_across_a_restart)
{
    set_cluster("{'delete_wins_in_load':true}");
    script("[{'at':'be_before_commit','do':'delay','ms':300}]");
    kill_at_fault(change_keys);

    srload_sink *sink = open_sink("keyed", SPOOL);
    assert_ok(append_row(sink, srload_int(2), srload_cstr("new")));
    finish(sink);
    assert_rows("SELECT * FROM keyed ORDER BY k", "[[1,\"back\"],[2,\"new\"]]");
}
END_TEST

START_TEST(rows_keep_the_format_and_the_columns_that_they_were_appended_with)
{
    srload_sink *sink =
        open_sink("events", SPOOL, NO_TIMER, "format=csv", "column_separator=|", "columns=v,k");
    assert_ok(append_row(sink, srload_cstr("csv"), srload_int(1)));
    srload_sink_free(sink);
    sink = open_sink("events", SPOOL, NO_SERVER, "columns=k");
    assert_ok(append_row(sink, srload_int(2)));
    srload_sink_free(sink);

    sink = open_sink("events", SPOOL, "format=csv");
    assert_ok(append_row(sink, srload_int(3), srload_cstr("a|b")));
    finish(sink);
    assert_rows("SELECT * FROM events ORDER BY k", "[[1,\"csv\"],[2,null],[3,\"a|b\"]]");
}
END_TEST

START_TEST(a_value_for_a_column_that_was_dropped_meanwhile_fails)
{
    leave_keys(0, 2);
    run_sql("ALTER TABLE events RENAME COLUMN v TO w");
    srload_sink *sink = open_sink("events", SPOOL);
    assert_error(flush(sink), SRLOAD_ERR_LOAD, "table_changed");
    assert_outcomes(sink, 0, 2, 0);
    srload_sink_free(sink);
}
END_TEST

/* Copies the one file in the spool to a new directory beside its own, and gives its path there. */
static const char *copy_file_to(const char *directory)
{
    file_image image;
    const char *original = path_in_spool(ROW_FILES, 0);
    const char *parent = text_of("%s/%s", path_in_spool("*", 0), directory);
    const char *copy = text_of("%s%s", parent, strrchr(original, '/'));
    read_image(original, &image);
    ck_assert_int_eq(mkdir(parent, 0700), 0);
    write_image(copy, &image);
    return copy;
}

static const char *const backups[] = {"sink-Xy12Zq.bak", "sink-Xy12Zq copy", "sink-Xy12Zq~"};

START_TEST(a_backup_beside_the_directory_of_a_sink_is_left_alone)
{
    srload_sink *sink = open_sink("events", SPOOL, NO_TIMER);
    append_keys(sink, 0, 3);
    const char *backup = copy_file_to(backups[_i]);
    finish(sink);

    assert_adopted("events", 0);
    assert_keys("events", 3);
    ck_assert_int_eq(access(backup, F_OK), 0);
}
END_TEST

/* As after two runs of rsync with a restart between them. */
START_TEST(two_copies_of_a_file_fail_open_and_neither_is_lost)
{
    srload_sink *sink = open_sink("events", SPOOL, NO_TIMER);
    append_keys(sink, 0, 3);
    copy_file_to("sink-Xy12Zq");
    append_keys(sink, 3, 2);
    srload_sink_free(sink);

    assert_error(try_open(&sink, "events", SPOOL), SRLOAD_ERR_IO, "spool_copied");

    ck_assert_int_eq(count_in_spool(ROW_FILES), 2);
    for (int i = 0; i < 2; i++) {
        assert_message_has(strstr(path_in_spool(ROW_FILES, i), "/sink-"));
    }
    file_image image;
    read_image(path_in_spool(ROW_FILES, 0), &image);
    bool is_first_newer = memmem(image.bytes, image.size, "4\x01v\x02", 4) != NULL;
    ck_assert_int_eq(unlink(path_in_spool(ROW_FILES, is_first_newer)), 0);
    assert_adopted("events", 5);
    assert_keys("events", 5);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("spool restart");
    TCase *tests = standin_case(suite);
    tcase_add_test(tests, rows_that_free_left_are_loaded_by_the_next_sink_alone);
    tcase_add_loop_test(tests, close_at_its_deadline_leaves_the_rows_pending_for_the_next_sink, 0,
                        2);
    tcase_add_test(tests, close_tells_of_the_spooled_rows_beside_a_failure);
    tcase_add_test(tests, a_kill_before_the_label_loses_nothing);
    tcase_add_loop_test(tests, a_kill_at_any_stage_of_a_load_stores_each_row_once, 0,
                        COUNT(stages));
    tcase_add_test(tests, a_load_that_commits_after_the_kill_is_not_sent_again);
    tcase_add_test(tests, a_body_astray_keeps_its_label_through_a_second_kill);
    tcase_add_test(tests, past_the_window_a_forgotten_label_is_in_doubt_and_not_sent_again);
    tcase_add_loop_test(tests, the_window_counts_from_the_attempt_by_the_wall_clock, 0, 2);
    tcase_add_loop_test(tests, the_last_label_of_an_earlier_sink_vouches_while_it_is_remembered, 0,
                        2);
    tcase_add_loop_test(tests, a_kill_in_the_midst_of_isolation_repeats_no_part, 0, 7);
    tcase_add_test(tests, bad_rows_of_a_load_that_was_cut_by_a_kill_are_found_at_once);
    tcase_add_test(tests, undelivered_rows_that_were_not_polled_are_reported_again_and_not_sent);
    tcase_add_loop_test(tests, a_failed_batch_stays_until_the_host_has_it, 0, 5);
    tcase_add_test(tests, the_last_change_to_a_key_wins_across_a_restart);
    tcase_add_test(tests, rows_keep_the_format_and_the_columns_that_they_were_appended_with);
    tcase_add_test(tests, a_value_for_a_column_that_was_dropped_meanwhile_fails);
    tcase_add_loop_test(tests, a_backup_beside_the_directory_of_a_sink_is_left_alone, 0,
                        COUNT(backups));
    tcase_add_test(tests, two_copies_of_a_file_fail_open_and_neither_is_lost);
    return suite;
}
