/* Files that are torn, damaged, or of a later release. */
#include <unistd.h>

#include "spool_scene.h"

enum {
    RECORD_HEAD_BYTES = 17
};

static file_image image;

static void append_five(void)
{
    append_keys(open_sink("events", SPOOL, NO_TIMER), 0, 5);
}

static void load_image(void)
{
    read_image(path_in_spool(ROW_FILES, 0), &image);
}

static void store_image(void)
{
    write_image(path_in_spool(ROW_FILES, 0), &image);
}

static size_t row_offset(int k)
{
    return offset_in_image(&image, text_of("%d\x01v\x02", k));
}

/* All that follows the state is as it was found, and each later sink says where it is. */
static void assert_kept(void)
{
    file_image kept;
    read_image(path_in_spool(DAMAGED_FILES, 0), &kept);
    ck_assert_uint_eq(kept.size, image.size);
    ck_assert(image.size < 1024 ||
              memcmp(kept.bytes + 1024, image.bytes + 1024, image.size - 1024) == 0);

    srload_sink *sink = open_sink("events", SPOOL);
    ck_assert_uint_eq(counter(sink, "rows_appended"), 0);
    assert_has(await_message(sink, SRLOAD_EVENT_WARNING, "spool_damaged"), "srload_test_events");
    finish(sink);
    ck_assert_int_eq(count_in_spool(DAMAGED_FILES), 1);
}

static void assert_damage_fails(int loaded, int failed, const char *keys)
{
    srload_sink *sink = open_sink("events", SPOOL);
    assert_error(srload_sink_close(sink, PATIENCE_MS, ERR), SRLOAD_ERR_LOAD, "spool_damaged");
    assert_message_has(".rows.damaged");
    assert_outcomes(sink, loaded, failed, 0);
    srload_sink_free(sink);
    assert_rows("SELECT k FROM events ORDER BY k", keys);
    assert_kept();
}

START_TEST(a_torn_tail_is_dropped_with_a_warning)
{
    kill_host(start_host(append_five));
    load_image();
    size_t last = row_offset(4);
    if (_i == 0) {
        memset(image.bytes + last - RECORD_HEAD_BYTES, 0, 4); /* The checksum is written last. */
    } else {
        image.size = _i == 1 ? last + 3 : last - 5;
    }
    store_image();

    srload_sink *sink = open_sink("events", SPOOL);
    await_message(sink, SRLOAD_EVENT_WARNING, "spool_torn");
    finish(sink);
    assert_keys("events", 4);
    ck_assert_int_eq(count_in_spool(ROW_FILES) + count_in_spool(DAMAGED_FILES), 0);
}
END_TEST

/* The checksum, the mark, the size, the index, what it replaces, and the row. */
static const int record_places[] = {0, 4, 5, 9, 13, 20};

START_TEST(a_damaged_record_fails_alone)
{
    if (_i % 2 == 0) {
        leave_keys(0, 5);
    } else {
        kill_host(start_host(append_five));
    }
    load_image();
    image.bytes[row_offset(2) - RECORD_HEAD_BYTES + record_places[_i / 2]] ^= 1;
    store_image();
    assert_damage_fails(4, 1, "[[0],[1],[3],[4]]");
}
END_TEST

static void cut_before(int k)
{
    leave_keys(0, 5);
    load_image();
    image.size = row_offset(k) - RECORD_HEAD_BYTES;
    store_image();
}

START_TEST(the_missing_end_of_a_full_file_is_damage)
{
    cut_before(_i);
    assert_damage_fails(_i, 5 - _i, _i == 0 ? "[]" : "[[0]]");
}
END_TEST

static void reopen(void)
{
    open_sink("events", SPOOL);
}

START_TEST(rows_that_damage_kept_from_a_load_do_not_count_as_loaded_after_a_kill)
{
    cut_before(_i == 0 ? 4 : 1);
    script("[{'at':'be_after_commit','do':'hang'}]");
    pid_t host = start_host(reopen);
    await(count_faults_played() == 1);
    kill_host(host);
    assert_damage_fails(_i == 0 ? 4 : 1, _i == 0 ? 1 : 4, _i == 0 ? "[[0],[1],[2],[3]]" : "[[0]]");
}
END_TEST

START_TEST(a_damaged_state_hands_the_rows_back_in_doubt)
{
    leave_keys(0, 5);
    load_image();
    image.bytes[600] ^= 1;
    store_image();

    /* The first sink ends before its host has the rows. */
    for (int is_polled = 0; is_polled <= 1; is_polled++) {
        srload_sink *sink = open_sink("events", SPOOL);
        assert_error(flush(sink), SRLOAD_ERR_IN_DOUBT, "spool_damaged");
        assert_outcomes(sink, 0, 0, 5);
        if (is_polled) {
            srload_event *event = await_event(sink, SRLOAD_EVENT_WARNING);
            assert_has(srload_event_message(event), "will be kept as");
            srload_event_free(event);
            event = await_event(sink, SRLOAD_EVENT_IN_DOUBT);
            ck_assert_str_eq(srload_event_row(event, 4, NULL, NULL), "{\"k\":4,\"v\":\"v\"}");
            srload_event_free(event);
        }
        srload_sink_free(sink);
    }
    assert_keys("events", 0);
    assert_kept();
}
END_TEST

/* The magic, the version, its checksum, the salt, the manifest's size and checksum, and itself. */
static const int start_places[] = {0, 8, 12, 16, 20, 23, 24, 1030};

START_TEST(a_damaged_header_or_manifest_is_a_doubt_and_the_next_file_loads)
{
    leave_keys(10, 5);
    leave_keys(0, 2);
    load_image();
    if (_i < COUNT(start_places)) {
        image.bytes[start_places[_i]] ^= 2;
    } else {
        image.size = 0;
    }
    store_image();

    srload_sink *sink = open_sink("events", SPOOL);
    assert_error(flush(sink), SRLOAD_ERR_IN_DOUBT, "spool_damaged");
    assert_outcomes(sink, 2, 0, 0);
    srload_sink_free(sink);
    assert_keys("events", 2);
    assert_kept();
}
END_TEST

START_TEST(a_damaged_last_label_is_passed_over)
{
    srload_sink *sink = open_sink("events", SPOOL);
    load_keys(sink, 0, 1);
    finish(sink);
    read_image(path_in_spool("*/last-label-*", 0), &image);
    image.bytes[5] ^= 1;
    write_image(path_in_spool("*/last-label-*", 0), &image);

    sink = open_sink("events", SPOOL);
    fail_keys(sink, 1, 1);
    load_image();
    assert_has((char *)image.bytes + 704, "_1-p"); /* It has made a label of its own instead. */
    srload_sink_free(sink);
}
END_TEST

static void set_version(int version)
{
    read_image(path_in_spool(ROW_FILES, 1), &image);
    set_image_number(&image, 8, 4, version);
    set_image_number(&image, 12, 4, image_checksum(&image, 0, 12, 0));
    write_image(path_in_spool(ROW_FILES, 1), &image);
}

START_TEST(a_later_version_fails_open_and_every_file_is_left)
{
    for (int k = 0; k < 3; k++) {
        leave_keys(k, 1);
    }
    set_version(3);
    srload_sink *sink;
    assert_error(try_open(&sink, "events", SPOOL), SRLOAD_ERR_IO, "spool_version");
    assert_message_has("version 3");
    assert_keys("events", 0);

    set_version(1);
    assert_adopted("events", 3);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("spool damage");
    TCase *tests = standin_case(suite);
    tcase_add_loop_test(tests, a_torn_tail_is_dropped_with_a_warning, 0, 3);
    tcase_add_loop_test(tests, a_damaged_record_fails_alone, 0, 2 * COUNT(record_places));
    tcase_add_loop_test(tests, the_missing_end_of_a_full_file_is_damage, 0, 2);
    tcase_add_loop_test(
        tests, rows_that_damage_kept_from_a_load_do_not_count_as_loaded_after_a_kill, 0, 2);
    tcase_add_test(tests, a_damaged_state_hands_the_rows_back_in_doubt);
    tcase_add_loop_test(tests, a_damaged_header_or_manifest_is_a_doubt_and_the_next_file_loads, 0,
                        COUNT(start_places) + 1);
    tcase_add_test(tests, a_damaged_last_label_is_passed_over);
    tcase_add_test(tests, a_later_version_fails_open_and_every_file_is_left);
    return suite;
}
