/* Kills examples/checkpoints.c at each of its steps, and runs it again. */
#include <signal.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "integration/two_phase.h"

enum {
    LINES_PER_CHECKPOINT = 10000
};

/* Two checkpoints of two batches each; and one of many batches, several times the buffer. */
static const struct {
    int line_count, row_count, padding;
    const char *option;
} inputs[] = {
    {LINES_PER_CHECKPOINT + 2000, 12, 0, "batch_max_rows=5"},
    {150, 150, 1000, "buffer_max_bytes=64KiB"},
};

static int input;

/* Blank lines make up the count, which keeps the loads short. */
static void write_input(int choice)
{
    input = choice;
    int spacing = inputs[input].line_count / inputs[input].row_count;
    FILE *file = fopen(scratch_path("rows"), "we");
    for (int line = 0; line < inputs[input].line_count; line++) {
        if (line % spacing == 0) {
            fprintf(file, "{\"k\":%d,\"v\":\"%*s\"}", line / spacing, inputs[input].padding, "");
        }
        fputs("\r\n", file);
    }
    fclose(file);
}

static void start_afresh(void)
{
    reset_standin();
    run_sql("CREATE TABLE copied (k INT NOT NULL, v VARCHAR(1000)) DUPLICATE KEY (k)");
    remove(scratch_path("checkpoint"));
}

/* A `kill_at` of 0 is never. */
static pid_t start_example(int kill_at)
{
    const char *arguments[] = {environment("EXAMPLE"),
                               scratch_path("rows"),
                               scratch_path("checkpoint"),
                               text_of("url=%s", cluster_url()),
                               text_of("database=%s", TEST_DATABASE),
                               "table=copied",
                               inputs[input].option,
                               NULL};
    const char *variables[] = {text_of("LD_PRELOAD=%s", environment("KILLER")),
                               text_of("KILL_AT=%d", kill_at),
                               "ASAN_OPTIONS=verify_asan_link_order=0", NULL};
    pid_t child;
    ck_assert_int_eq(
        posix_spawn(&child, arguments[0], NULL, NULL, (char **)arguments, (char **)variables), 0);
    return child;
}

static int await_status(pid_t child)
{
    int status;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    return status;
}

static bool is_killed(pid_t child)
{
    int status = await_status(child);
    ck_assert_msg(status == 0 || (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL),
                  "the example ended with status %d", status);
    return status != 0;
}

static void assert_a_last_run_completes_the_copy(void)
{
    ck_assert(!is_killed(start_example(0)));
    assert_keys("copied", inputs[input].row_count);
    ck_assert_ptr_null(strchr(label_states(), 'P'));
}

START_TEST(a_kill_at_any_step_loses_and_doubles_nothing)
{
    write_input(_i);
    int moment = 0;
    bool was_killed;
    do {
        start_afresh();
        was_killed = is_killed(start_example(++moment));
        assert_a_last_run_completes_the_copy();
    } while (was_killed);

    ck_assert_int_gt(moment, 50);
    ck_assert_uint_ge(strlen(label_states()), 3);
    printf("%s: killed at each of %d moments\n", inputs[input].option, moment - 1);
}
END_TEST

static void kill_at_point(const char *point, int skip)
{
    int played = count_faults_played();
    script("[{'at':'%s','do':'hang','skip':%d}]", point, skip);
    pid_t child = start_example(0);
    await(count_faults_played() > played);
    kill(child, SIGKILL);
    ck_assert(is_killed(child));
}

static const char *const points[] = {"txn_begun",    "txn_body",   "txn_loaded",   "txn_prepare",
                                     "txn_prepared", "txn_commit", "txn_committed"};

START_TEST(a_kill_within_a_request_loses_and_doubles_nothing)
{
    write_input(_i % 2);
    start_afresh();

    kill_at_point(points[_i / 2], 1);

    assert_a_last_run_completes_the_copy();
    assert_none_open();
}
END_TEST

static const char *const recoveries[][2] = {
    {"txn_prepared", "load_state"},   {"txn_prepared", "cancel"},
    {"txn_prepared", "txn_rollback"}, {"txn_prepared", "txn_rolled_back"},
    {"txn_commit", "txn_commit"},     {"txn_commit", "txn_committed"},
};

START_TEST(a_second_kill_during_recovery_loses_and_doubles_nothing)
{
    write_input(1);
    start_afresh();
    kill_at_point(recoveries[_i][0], 1);

    kill_at_point(recoveries[_i][1], 0);

    assert_a_last_run_completes_the_copy();
}
END_TEST

START_TEST(a_finished_copy_stays_finished_when_the_server_has_forgotten_it)
{
    write_input(0);
    start_afresh();
    assert_a_last_run_completes_the_copy();

    control_post("/labels", "{'db':'" TEST_DATABASE "','evict':'all'}");

    assert_a_last_run_completes_the_copy();
}
END_TEST

/* None, which must not pass for 0; and one past the end, as when the input has been replaced. */
static const char *const bad_positions[] = {"", "999999"};

START_TEST(a_checkpoint_that_does_not_fit_the_input_is_refused)
{
    write_input(0);
    start_afresh();
    assert_a_last_run_completes_the_copy();
    const char *handle = strchr(read_file(scratch_path("checkpoint")), ' ');
    FILE *file = fopen(scratch_path("checkpoint"), "we");
    fprintf(file, "%s%s", bad_positions[_i], handle);
    fclose(file);

    begin_capture();
    int status = await_status(start_example(0));

    assert_has(end_capture(), "no position within the input");
    ck_assert_int_eq(WEXITSTATUS(status), 1);
    assert_keys("copied", inputs[input].row_count);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("the example with checkpoints");
    TCase *tests = standin_case(suite);
    tcase_set_timeout(tests, 1800);
    tcase_add_loop_test(tests, a_kill_at_any_step_loses_and_doubles_nothing, 0, COUNT(inputs));
    tcase_add_loop_test(tests, a_kill_within_a_request_loses_and_doubles_nothing, 0,
                        2 * COUNT(points));
    tcase_add_loop_test(tests, a_second_kill_during_recovery_loses_and_doubles_nothing, 0,
                        COUNT(recoveries));
    tcase_add_test(tests, a_finished_copy_stays_finished_when_the_server_has_forgotten_it);
    tcase_add_loop_test(tests, a_checkpoint_that_does_not_fit_the_input_is_refused, 0,
                        COUNT(bad_positions));
    return suite;
}
