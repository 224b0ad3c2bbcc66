/* The console and the log, on standard streams that have stalled, or that the host has closed. */
#include <fcntl.h>
#include <pty.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <termios.h>
#include <time.h>
#include <unistd.h>

#include "scene.h"

enum {
    ROW_COUNT = 40000,
    DEADLINE_MS = 300,
    SLACK_MS = 2000,
    NOBODY = 65534,
};

enum {
    TERMINAL,
    MASTER_OF_TERMINAL,
    PIPE,
    FIFO,
    SOCKET,
    TERMINAL_OF_ANOTHER_USER,
    PIPE_OF_ANOTHER_USER,
    KIND_COUNT
};

static int64_t now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* Puts a blocking stream in the descriptor's place, and returns its other end. */
static int redirect(int descriptor, int kind)
{
    int ends[2];
    if (kind == FIFO) {
        ck_assert_int_eq(mkfifo(scratch_path("fifo"), 0600), 0);
        ends[0] = open(scratch_path("fifo"), O_RDONLY | O_NONBLOCK);
        ends[1] = open(scratch_path("fifo"), O_WRONLY);
    } else if (kind == SOCKET) {
        ck_assert_int_eq(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    } else if (kind == PIPE || kind == PIPE_OF_ANOTHER_USER) {
        ck_assert_int_eq(pipe(ends), 0);
    } else {
        /* A line end becomes two bytes, so a write needs more room than its size. */
        struct termios mode = {.c_oflag = OPOST | ONLCR, .c_cflag = CREAD | CS8, .c_cc[VMIN] = 1};
        int master = kind == MASTER_OF_TERMINAL;
        ck_assert_int_eq(openpty(&ends[master], &ends[!master], NULL, &mode, NULL), 0);
    }
    if (kind >= TERMINAL_OF_ANOTHER_USER) {
        ck_assert_int_eq(fchmod(ends[1], 0), 0);
        ck_assert(geteuid() != 0 || seteuid(NOBODY) == 0);
    }
    ck_assert_int_eq(dup2(ends[1], descriptor), descriptor);
    close(ends[1]);
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    return ends[0];
}

static const char *drain(int reader)
{
    static char text[4 << 20];
    size_t size = 0;
    for (ssize_t part; (part = read(reader, text + size, sizeof text - 1 - size)) > 0;) {
        size += (size_t)part;
    }
    text[size] = '\0';
    return text;
}

static int count_lines(const char *text)
{
    int count = 0;
    for (; *text != '\0'; text++) {
        count += *text == '\n';
    }
    return count;
}

static srload_status open_console(srload_sink **out, const char *path, const char *log_level)
{
    const char *options[][2] = {{"destination", "console"},
                                {"path", path},
                                {"log_level", log_level},
                                {"batch_max_rows", log_level[0] == 'i' ? "1" : "1000"}};
    srload_config *config;
    assert_ok(srload_config_new(&config, ERR));
    for (int i = 0; i < COUNT(options); i++) {
        assert_ok(srload_config_set(config, options[i][0], options[i][1], ERR));
    }
    srload_status status = srload_sink_open(config, out, ERR);
    srload_config_free(config);
    return status;
}

static void append_lines(srload_sink *sink, int count)
{
    srload_status status = SRLOAD_OK;
    for (int i = 0; i < count && status == SRLOAD_OK; i++) {
        static const char row[] = "{\"k\":1,\"v\":\"some text\"}";
        status = srload_sink_append_json(sink, row, strlen(row), NULL);
    }
    assert_ok(status);
}

static void become_oneself(void)
{
    ck_assert_int_eq(seteuid(getuid()), 0);
}

START_TEST(close_keeps_its_deadline_when_nobody_reads_the_rows)
{
    int reader = redirect(STDOUT_FILENO, _i);
    srload_sink *sink;
    assert_ok(open_console(&sink, "", "off"));
    append_lines(sink, ROW_COUNT);
    assert_status(srload_sink_flush(sink, DEADLINE_MS, ERR), SRLOAD_ERR_TIMEOUT);
    int64_t start_ms = now_ms();

    assert_status(srload_sink_close(sink, DEADLINE_MS, ERR), SRLOAD_ERR_LOAD);

    ck_assert_int_lt(now_ms() - start_ms, DEADLINE_MS + SLACK_MS);
    ck_assert_int_eq(fcntl(STDOUT_FILENO, F_GETFL) & O_NONBLOCK, 0);
    int loaded = (int)counter(sink, "rows_loaded"), count = 0;
    ck_assert_int_gt(loaded, 0);
    await((count += count_lines(drain(reader))) >= loaded);
    linger();
    ck_assert_int_eq(count + count_lines(drain(reader)), loaded);
    ck_assert_int_eq(counter(sink, "rows_failed"), ROW_COUNT - loaded);
    srload_sink_free(sink);
    become_oneself();
}
END_TEST

START_TEST(free_does_not_wait_for_a_stalled_terminal)
{
    redirect(STDOUT_FILENO, TERMINAL);
    srload_sink *sink;
    assert_ok(open_console(&sink, "", "off"));
    append_lines(sink, ROW_COUNT);
    assert_status(srload_sink_flush(sink, DEADLINE_MS, ERR), SRLOAD_ERR_TIMEOUT);
    int64_t start_ms = now_ms();

    srload_sink_free(sink);

    ck_assert_int_lt(now_ms() - start_ms, SLACK_MS);
}
END_TEST

/* Each row is a batch, and so a line of the log. */
START_TEST(a_log_that_nobody_reads_holds_up_no_row_and_says_what_it_dropped)
{
    int reader = redirect(STDERR_FILENO, _i);
    srload_sink *sink;
    assert_ok(open_console(&sink, "/dev/null", "info"));
    append_lines(sink, 3000);

    assert_ok(srload_sink_flush(sink, 10000, ERR));

    ck_assert_int_eq(fcntl(STDERR_FILENO, F_GETFL) & O_NONBLOCK, 0);
    assert_has(drain(reader), "srload console: loaded: ");
    for (linger(); drain(reader)[0] != '\0'; linger()) {
    }
    append_lines(sink, 1);
    finish(sink);
    linger();
    const char *rest = drain(reader);
    assert_has(rest, "srload: lines that nobody read in time: ");
    assert_has(rest, "\nsrload console: loaded: ");
    become_oneself();
}
END_TEST

START_TEST(a_log_whose_reader_has_gone_raises_no_signal)
{
    signal(SIGPIPE, SIG_DFL);
    close(redirect(STDERR_FILENO, PIPE));

    srload_sink *sink = open_sink("keyed", "log_level=warning", "max_in_flight=2");

    await_message(sink, SRLOAD_EVENT_WARNING, "unordered");
    finish(sink);
}
END_TEST

START_TEST(no_file_of_the_sink_becomes_a_closed_stream)
{
    const char *path = scratch_path("rows");
    close(STDOUT_FILENO);
    close(STDERR_FILENO);
    srload_sink *sink, *other;
    assert_ok(open_console(&sink, path, "info"));
    append_lines(sink, 1);

    ck_assert_int_eq(write(STDOUT_FILENO, "host\n", 5), -1);
    ck_assert_int_eq(write(STDERR_FILENO, "host\n", 5), -1);
    assert_error(open_console(&other, "", "off"), SRLOAD_ERR_IO, "io");

    finish(sink);
    ck_assert_str_eq(read_file(path), "{\"k\":1,\"v\":\"some text\"}\n");
}
END_TEST

/* The file stands for one that a sender opens, such as a connection or the dead letters. */
START_TEST(a_stream_that_is_closed_later_is_not_taken_for_the_file_that_follows)
{
    const char *path = scratch_path("own");
    srload_sink *sink, *other;
    assert_ok(open_console(&sink, "/dev/null", "info"));
    for (int descriptor = STDOUT_FILENO; descriptor <= STDERR_FILENO; descriptor++) {
        close(descriptor);
        ck_assert_int_eq(open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600), descriptor);
    }

    append_lines(sink, 1);
    finish(sink);

    ck_assert_str_eq(read_file(path), "");
    assert_error(open_console(&other, "", "off"), SRLOAD_ERR_IO, "io");
}
END_TEST

START_TEST(the_log_follows_a_redirection)
{
    srload_sink *sink;
    assert_ok(open_console(&sink, "/dev/null", "info"));
    int reader = redirect(STDERR_FILENO, PIPE);

    append_lines(sink, 1);
    finish(sink);

    assert_has(drain(reader), "srload console: loaded: ");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("outputs");
    TCase *tests = standin_case(suite);
    tcase_add_loop_test(tests, close_keeps_its_deadline_when_nobody_reads_the_rows, 0, KIND_COUNT);
    tcase_add_test(tests, free_does_not_wait_for_a_stalled_terminal);
    tcase_add_loop_test(tests, a_log_that_nobody_reads_holds_up_no_row_and_says_what_it_dropped, 0,
                        KIND_COUNT);
    tcase_add_test(tests, a_log_whose_reader_has_gone_raises_no_signal);
    tcase_add_test(tests, no_file_of_the_sink_becomes_a_closed_stream);
    tcase_add_test(tests, a_stream_that_is_closed_later_is_not_taken_for_the_file_that_follows);
    tcase_add_test(tests, the_log_follows_a_redirection);
    return suite;
}
