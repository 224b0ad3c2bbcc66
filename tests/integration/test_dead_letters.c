/* The file that takes undelivered rows in place of poll. */
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "scene.h"

#define LETTERS scratch_path("letters")
#define TO_FILE text_of("dead_letter_path=%s", LETTERS)

/* The caller releases the array. */
static json_t *parse_letters(const char *lines)
{
    json_t *letters = json_array();
    for (size_t size; *lines != '\0'; lines += size + 1) {
        size = strcspn(lines, "\n");
        json_t *letter = json_loadb(lines, size, 0, NULL);
        ck_assert_msg(letter != NULL && lines[size] == '\n', "not a whole line: %.300s", lines);
        json_array_append_new(letters, letter);
    }
    return letters;
}

static int count_letters(const char *lines)
{
    json_t *letters = parse_letters(lines);
    int count = (int)json_array_size(letters);
    json_decref(letters);
    return count;
}

static int count_rows_in_next_failure(srload_sink *sink)
{
    srload_event *event = await_event(sink, SRLOAD_EVENT_FAILED);
    int count = count_held_rows(event);
    srload_event_free(event);
    return count;
}

START_TEST(each_line_has_one_row_with_its_label_and_reason)
{
    srload_sink *sink = open_sink("events", TO_FILE, "name=orders", "format=csv");
    fail_keys(sink, 7, 1);
    miscount_a_load();
    assert_ok(append_raw(sink, "8\x01\"\n"));
    assert_status(flush(sink), SRLOAD_ERR_IN_DOUBT);

    json_t *letters = parse_letters(read_file(LETTERS));
    const json_t *loads = requests_to("be", "load");
    ck_assert_uint_eq(json_array_size(letters), 2);
    ck_assert_int_eq(number_at(letters, 0, "version"), 1);
    ck_assert_pstr_eq(strptime(text_at(letters, 0, "time"), "%FT%TZ", &(struct tm){0}), "");
    ck_assert_str_eq(text_at(letters, 0, "sink"), "orders");
    ck_assert_str_eq(text_at(letters, 0, "label"), text_at(loads, 0, "label"));
    ck_assert_str_eq(text_at(letters, 0, "outcome"), "failed");
    ck_assert_str_eq(text_at(letters, 0, "cause"), "bad_request");
    assert_has(text_at(letters, 0, "reason"), REFUSAL);
    ck_assert_str_eq(json_text(json_object_get(json_array_get(letters, 0), "row")),
                     "{\"k\":7,\"v\":\"v\"}");

    ck_assert_str_eq(text_at(letters, 1, "label"), text_at(loads, 1, "label"));
    ck_assert_str_eq(text_at(letters, 1, "outcome"), "in_doubt");
    ck_assert_str_eq(text_at(letters, 1, "raw"), "8\x01\"\n");
    json_decref(letters);
    srload_sink_free(sink);
}
END_TEST

START_TEST(only_its_owner_may_read_the_file)
{
    umask(0);
    finish(open_sink("events", TO_FILE));

    struct stat status;
    ck_assert_int_eq(stat(LETTERS, &status), 0);
    ck_assert_uint_eq(status.st_mode & 0777, 0600);
    ck_assert_int_eq(status.st_size, 0);
}
END_TEST

START_TEST(rows_in_the_file_take_no_room_and_settle_their_mark_but_the_failure_sticks)
{
    srload_sink *sink = open_sink("events", TO_FILE);
    fail_keys(sink, 0, 3);
    assert_ok(srload_sink_mark(sink, 100, ERR));

    ck_assert_uint_eq(counter(sink, "mark_settled"), 100);
    ck_assert_uint_eq(counter(sink, "bytes_buffered"), 0);
    ck_assert_uint_eq(counter(sink, "rows_dead_lettered"), 3);
    ck_assert_int_eq(count_rows_in_next_failure(sink), 0);
    assert_status(flush(sink), SRLOAD_ERR_LOAD);
    srload_sink_free(sink);
}
END_TEST

START_TEST(rows_that_close_gives_up_are_in_the_file_when_it_returns)
{
    srload_sink *sink = open_sink("events", TO_FILE, "batch_max_rows=2");
    set_nodes("{'be1':'down','be2':'down'}");
    append_keys(sink, 0, 15);

    assert_status(srload_sink_close(sink, 0, ERR), SRLOAD_ERR_LOAD);

    ck_assert_int_eq(count_letters(read_file(LETTERS)), 15);
    srload_sink_free(sink);
}
END_TEST

START_TEST(two_sinks_share_a_file_without_mixing_their_lines)
{
    enum {
        ROW_COUNT = 6000 /* Each batch takes several writes. */
    };
    srload_sink *sinks[] = {open_sink("events", TO_FILE, "batch_max_rows=2000"),
                            open_sink("keyed", TO_FILE, "batch_max_rows=2000")};
    refuse_loads(-1);
    for (int i = 0; i < COUNT(sinks); i++) {
        append_keys(sinks[i], 0, ROW_COUNT);
    }
    for (int i = 0; i < COUNT(sinks); i++) {
        assert_status(flush(sinks[i]), SRLOAD_ERR_LOAD);
        srload_sink_free(sinks[i]);
    }
    ck_assert_int_eq(count_letters(read_file(LETTERS)), COUNT(sinks) * ROW_COUNT);
}
END_TEST

START_TEST(a_line_torn_by_a_crash_does_not_spoil_the_next)
{
    static const char torn[] = "{\"version\":1,\"ti";
    FILE *file = fopen(LETTERS, "we");
    ck_assert_ptr_nonnull(file);
    fputs(torn, file);
    fclose(file);
    srload_sink *sink = open_sink("events", TO_FILE);

    fail_keys(sink, 0, 2);

    const char *lines = read_file(LETTERS);
    ck_assert_mem_eq(lines, text_of("%s\n", torn), sizeof torn);
    ck_assert_int_eq(count_letters(lines + sizeof torn), 2);
    srload_sink_free(sink);
}
END_TEST

START_TEST(the_file_can_be_moved_away_and_the_host_can_change_its_directory)
{
    ck_assert_int_eq(chdir(scratch_path(".")), 0);
    srload_sink *sink = open_sink("events", "dead_letter_path=letters");
    fail_keys(sink, 0, 1);
    ck_assert_int_eq(rename("letters", "older"), 0);
    ck_assert_int_eq(mkdir("elsewhere", 0700), 0);
    ck_assert_int_eq(chdir("elsewhere"), 0);

    fail_keys(sink, 1, 2);

    ck_assert_int_eq(count_letters(read_file(scratch_path("older"))), 1);
    ck_assert_int_eq(count_letters(read_file(LETTERS)), 2);
    srload_sink_free(sink);
}
END_TEST

/* Permissions would not stop root. */
static void put_a_directory_in_its_place(void)
{
    ck_assert_int_eq(unlink(LETTERS), 0);
    ck_assert_int_eq(mkdir(LETTERS, 0700), 0);
}

START_TEST(rows_wait_for_poll_when_the_file_cannot_be_written)
{
    srload_sink *sink = open_sink("events", TO_FILE);
    put_a_directory_in_its_place();

    fail_keys(sink, 0, 3);

    assert_ok(srload_sink_mark(sink, 100, ERR));
    ck_assert_uint_eq(counter(sink, "mark_settled"), 0);
    ck_assert_uint_eq(counter(sink, "rows_dead_lettered"), 0);
    assert_has(await_message(sink, SRLOAD_EVENT_WARNING, "io"), "dead_letter_path");
    ck_assert_int_eq(count_rows_in_next_failure(sink), 3);
    srload_sink_free(sink);
}
END_TEST

START_TEST(a_batch_that_only_partly_fits_leaves_nothing_in_the_file)
{
    srload_sink *sink = open_sink("events", TO_FILE, NO_TIMER);
    fail_keys(sink, 0, 1);
    struct rlimit limit;
    ck_assert_int_eq(getrlimit(RLIMIT_FSIZE, &limit), 0);
    limit.rlim_cur = 1 << 20;
    ck_assert_int_eq(setrlimit(RLIMIT_FSIZE, &limit), 0);

    fail_keys(sink, 1, 10000);

    ck_assert_int_eq(count_letters(read_file(LETTERS)), 1);
    ck_assert_int_eq(count_rows_in_next_failure(sink), 0);
    ck_assert_int_eq(count_rows_in_next_failure(sink), 10000);
    srload_sink_free(sink);
}
END_TEST

START_TEST(the_first_cause_is_kept_when_only_later_rows_reach_the_file)
{
    srload_sink *sink = open_sink("events", TO_FILE, "batch_max_rows=1");
    put_a_directory_in_its_place();
    script_failure("be_header", "body size 9 exceed limit: 1", 1);
    append_keys(sink, 0, 1);
    await(counter(sink, "rows_failed") == 1);
    ck_assert_int_eq(rmdir(LETTERS), 0);

    refuse_loads(1);
    append_keys(sink, 1, 1);

    assert_error(flush(sink), SRLOAD_ERR_LOAD, "batch_too_large");
    srload_sink_free(sink);
}
END_TEST

static const char *after_reason(const char *line)
{
    return strstr(strstr(line, "\"reason\""), "\",\"") + 1;
}

START_TEST(the_host_writes_an_events_rows_with_members_of_its_own)
{
    srload_sink *sink = open_sink("events", "name=orders", NO_TIMER);
    assert_ok(append_raw(sink, "{\"k\":6}"));
    fail_keys(sink, 7, 1);
    srload_event *event = await_event(sink, SRLOAD_EVENT_FAILED);
    char *lines;

    assert_ok(srload_sink_format_dead_letters(sink, event, NULL, (const char *[]){"topic"},
                                              ROW(srload_cstr("t")), &lines, ERR));
    assert_ok(srload_dead_letters_append(LETTERS, lines, ERR));

    ck_assert_str_eq(read_file(LETTERS), lines);
    assert_has(lines, ",\"topic\":\"t\",\"raw\":\"{\\\"k\\\":6}\"}\n");
    assert_has(lines, ",\"topic\":\"t\",\"row\":{\"k\":7,\"v\":\"v\"}}\n");
    json_t *letters = parse_letters(lines);
    ck_assert_uint_eq(json_array_size(letters), 2);
    ck_assert_str_eq(text_at(letters, 1, "sink"), "orders");
    ck_assert_str_eq(text_at(letters, 1, "label"), srload_event_label(event));
    ck_assert_str_eq(text_at(letters, 1, "cause"), "bad_request");
    json_decref(letters);
    srload_text_free(lines);
    srload_event_free(event);
    srload_sink_free(sink);
}
END_TEST

START_TEST(the_host_keeps_every_byte_of_a_refused_input)
{
    srload_sink *sink = open_sink("events", NULL);
    srload_error *refusal = NULL;
    srload_sink_append_json(sink, "\xFF", 1, &refusal);
    const char *names[] = {"offset", "key", "value", "text"};
    char *lines;

    assert_ok(srload_sink_format_dead_letters(
        sink, NULL, refusal, names,
        ROW(srload_int(-5), srload_null(), srload_bytes("\xFF", 1), srload_text("\0\n", 2)), &lines,
        ERR));

    ck_assert_int_eq(count_letters(text_of("%.*s}\n", (int)(after_reason(lines) - lines), lines)),
                     1);
    assert_has(lines, "\"label\":\"\",\"outcome\":\"failed\"");
    ck_assert_str_eq(after_reason(lines),
                     ",\"offset\":-5,\"key\":null,\"value_hex\":\"ff\",\"text\":\"\\u0000\\n\"}\n");
    srload_text_free(lines);
    srload_error_free(refusal);
    finish(sink);
}
END_TEST

START_TEST(the_host_cannot_write_a_line_that_would_not_load)
{
    srload_sink *sink = open_sink("events", NULL);
    srload_error *refusal = NULL;
    srload_sink_append_json(sink, "", 0, &refusal);
    const char *names[] = {"ROW", "a\"b", "", NULL, "fine"};
    char *lines;

    for (int i = 0; i < COUNT(names); i++) {
        srload_value value = i < 4 ? srload_int(1) : srload_double(1);
        assert_status(
            srload_sink_format_dead_letters(sink, NULL, refusal, &names[i], &value, 1, &lines, ERR),
            SRLOAD_ERR_USAGE);
        ck_assert_ptr_null(lines);
    }
    assert_status(srload_sink_format_dead_letters(sink, NULL, NULL, NULL, NULL, 0, &lines, ERR),
                  SRLOAD_ERR_USAGE);
    assert_status(srload_dead_letters_append(LETTERS, "{}", ERR), SRLOAD_ERR_USAGE);
    assert_error(srload_dead_letters_append(scratch_path("no/such"), "", ERR), SRLOAD_ERR_IO, "io");
    srload_error_free(refusal);
    finish(sink);
}
END_TEST

START_TEST(lines_past_the_limit_on_a_files_size_fail_and_raise_no_signal)
{
    const char *path = LETTERS;
    assert_ok(srload_dead_letters_append(path, "{}\n", ERR));
    signal(SIGXFSZ, SIG_DFL);
    struct rlimit limit;
    ck_assert_int_eq(getrlimit(RLIMIT_FSIZE, &limit), 0);

    /* Check writes to a file at each assertion, so none is made under the limit. */
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){6, limit.rlim_max});
    srload_status too_long = srload_dead_letters_append(path, "{}\n{}\n", NULL);
    srload_status fitting = srload_dead_letters_append(path, "{}\n", NULL);
    setrlimit(RLIMIT_FSIZE, &limit);

    ck_assert_int_eq(too_long, SRLOAD_ERR_IO);
    ck_assert_int_eq(fitting, SRLOAD_OK);
    ck_assert_str_eq(read_file(path), "{}\n{}\n");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("dead letters");
    TCase *tests = standin_case(suite);
    tcase_add_test(tests, each_line_has_one_row_with_its_label_and_reason);
    tcase_add_test(tests, only_its_owner_may_read_the_file);
    tcase_add_test(tests,
                   rows_in_the_file_take_no_room_and_settle_their_mark_but_the_failure_sticks);
    tcase_add_test(tests, rows_that_close_gives_up_are_in_the_file_when_it_returns);
    tcase_add_test(tests, two_sinks_share_a_file_without_mixing_their_lines);
    tcase_add_test(tests, a_line_torn_by_a_crash_does_not_spoil_the_next);
    tcase_add_test(tests, the_file_can_be_moved_away_and_the_host_can_change_its_directory);
    tcase_add_test(tests, rows_wait_for_poll_when_the_file_cannot_be_written);
    tcase_add_test(tests, a_batch_that_only_partly_fits_leaves_nothing_in_the_file);
    tcase_add_test(tests, the_first_cause_is_kept_when_only_later_rows_reach_the_file);
    tcase_add_test(tests, the_host_writes_an_events_rows_with_members_of_its_own);
    tcase_add_test(tests, the_host_keeps_every_byte_of_a_refused_input);
    tcase_add_test(tests, the_host_cannot_write_a_line_that_would_not_load);
    tcase_add_test(tests, lines_past_the_limit_on_a_files_size_fail_and_raise_no_signal);
    return suite;
}
