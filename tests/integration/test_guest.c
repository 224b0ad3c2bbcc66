/* What the library leaves alone in its host: children, descriptors, signals and output. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "scene.h"

enum {
    DESCRIPTORS_MAX = 256
};

/* The child leaves by _exit(), since what it inherited is no leak of its own. */
static void assert_in_child(int (*holds)(srload_sink *), srload_sink *sink)
{
    pid_t child = fork();
    if (child == 0) {
        _exit(holds(sink) ? EXIT_SUCCESS : EXIT_FAILURE);
    }
    int status = -1;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert_int_eq(status, 0);
}

static int answers_forked(srload_sink *sink)
{
    uint64_t value;
    srload_event *event;
    const srload_status statuses[] = {
        append_row(sink, srload_int(9), srload_null()),
        delete_row(sink, srload_int(9), srload_null()),
        append_json(sink, "{\"k\":9}"),
        append_raw(sink, "{\"k\":9}"),
        srload_sink_flush(sink, -1, NULL),
        srload_sink_poll(sink, -1, &event, NULL),
        srload_sink_stat(sink, "loads", &value, NULL),
        srload_sink_mark(sink, 1, NULL),
        srload_sink_acknowledge(sink, NULL),
        srload_sink_close(sink, -1, NULL),
    };
    srload_sink_free(sink);
    int count = 0;
    for (int i = 0; i < COUNT(statuses); i++) {
        count += statuses[i] == SRLOAD_ERR_FORKED;
    }
    return count == COUNT(statuses);
}

START_TEST(an_inherited_sink_sends_nothing_and_the_parent_goes_on)
{
    srload_sink *sink = open_sink("keyed", NO_TIMER, "max_retries=0");
    load_keys(sink, 0, 1);
    append_keys(sink, 1, 2);

    assert_in_child(answers_forked, sink);

    assert_keys("keyed", 1);
    finish(sink);
    ck_assert_int_eq(cluster_stat("rows_loaded"), 3);
    assert_keys("keyed", 3);
}
END_TEST

static int loads_by_a_new_sink(srload_sink *inherited)
{
    srload_sink *sink;
    srload_sink_free(inherited);
    return try_open(&sink, "events", "max_retries=0") == SRLOAD_OK &&
           append_json(sink, "{\"k\":1}") == SRLOAD_OK && flush(sink) == SRLOAD_OK;
}

/* With no retry allowed, a label that was used before would fail its load. */
START_TEST(a_new_sink_in_a_child_works_and_has_labels_of_its_own)
{
    srload_sink *sink = open_sink("events", "max_retries=0");
    assert_ok(append_json(sink, "{\"k\":1}"));
    assert_ok(flush(sink));

    assert_in_child(loads_by_a_new_sink, sink);
    assert_in_child(loads_by_a_new_sink, sink);

    finish(sink);
    assert_rows("SELECT count(*) FROM events", "[[3]]");
}
END_TEST

typedef struct descriptors {
    int open;
    int inheritable;
} descriptors;

/* libcurl's wake-up pair, the one exception, is the only local socket that a sink has. */
static descriptors count_descriptors(void)
{
    descriptors count = {0};
    for (int descriptor = 0; descriptor < DESCRIPTORS_MAX; descriptor++) {
        int flags = fcntl(descriptor, F_GETFD);
        int domain = 0;
        getsockopt(descriptor, SOL_SOCKET, SO_DOMAIN, &domain, &(socklen_t){sizeof domain});
        count.open += flags >= 0;
        count.inheritable += flags >= 0 && (flags & FD_CLOEXEC) == 0 && domain != AF_UNIX;
    }
    return count;
}

START_TEST(no_descriptor_survives_exec_or_free)
{
    descriptors before = count_descriptors();
    srload_sink *sink =
        open_sink("events", text_of("dead_letter_path=%s", scratch_path("letters")),
                  text_of("url=https://%s", environment("STANDIN_FE_TLS")),
                  text_of("tls_ca_file=%s", environment("TEST_CERTIFICATE")),
                  "allow_insecure_redirect=true", "timezone=Europe/Berlin", "batch_max_rows=1");
    refuse_loads(1);
    append_keys(sink, 0, 8);
    assert_status(flush(sink), SRLOAD_ERR_LOAD);

    ck_assert_int_gt(count_descriptors().open, before.open);
    ck_assert_int_eq(count_descriptors().inheritable, before.inheritable);
    srload_sink_free(sink);
    ck_assert_int_eq(count_descriptors().open, before.open);
}
END_TEST

START_TEST(a_signal_for_the_host_is_not_taken_by_a_thread_of_the_sink)
{
    srload_sink *sink = open_sink("events", NO_TIMER);
    load_keys(sink, 0, 1);

    /* Blocked only now, so the threads did not inherit that. One that took it would end us. */
    sigset_t wanted;
    sigset_t previous;
    sigemptyset(&wanted);
    sigaddset(&wanted, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &wanted, &previous);
    kill(getpid(), SIGUSR1);
    linger();

    ck_assert_int_eq(sigtimedwait(&wanted, NULL, &(struct timespec){0}), SIGUSR1);
    ck_assert(!sigismember(&previous, SIGUSR1));
    finish(sink);
}
END_TEST

/* A warning, a retry, a failure, a load in doubt and a loaded batch. */
static const char *output_of_an_eventful_run(const char *option)
{
    begin_capture();
    srload_sink *sink = open_sink("events", option, "name=orders", "header.strict_mode=false",
                                  "batch_max_rows=1", "max_in_flight=1");
    script("[{'at':'be_header','do':'drop'}]");
    refuse_loads(1);
    miscount_a_load();
    append_keys(sink, 0, 3);
    assert_status(srload_sink_close(sink, PATIENCE_MS, ERR), SRLOAD_ERR_IN_DOUBT);
    srload_sink_free(sink);
    return end_capture();
}

START_TEST(nothing_is_printed_unasked_and_no_handler_is_installed)
{
    ck_assert_str_eq(output_of_an_eventful_run(NO_TIMER), "");

    struct sigaction action;
    ck_assert_int_eq(sigaction(SIGPIPE, NULL, &action), 0);
    ck_assert(action.sa_handler == SIG_DFL);
}
END_TEST

static const char *const levels[] = {"log_level=warning", "log_level=info"};

START_TEST(log_level_writes_events_and_only_info_writes_loaded_batches)
{
    const char *log = output_of_an_eventful_run(levels[_i]);

    assert_has(log, "srload orders: warning: ");
    assert_has(log, "\nsrload orders: retry: ");
    assert_has(log, "\nsrload orders: failed: ");
    assert_has(log, "\nsrload orders: in doubt: ");
    ck_assert_int_eq(strstr(log, "\nsrload orders: loaded: ") != NULL, _i == 1);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("guest");
    TCase *tests = standin_case(suite);
    tcase_add_test(tests, an_inherited_sink_sends_nothing_and_the_parent_goes_on);
    tcase_add_test(tests, a_new_sink_in_a_child_works_and_has_labels_of_its_own);
    tcase_add_test(tests, no_descriptor_survives_exec_or_free);
    tcase_add_test(tests, a_signal_for_the_host_is_not_taken_by_a_thread_of_the_sink);
    tcase_add_test(tests, nothing_is_printed_unasked_and_no_handler_is_installed);
    tcase_add_loop_test(tests, log_level_writes_events_and_only_info_writes_loaded_batches, 0,
                        COUNT(levels));
    return suite;
}
