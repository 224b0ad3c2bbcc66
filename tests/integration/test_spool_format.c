/* The format is what docs/spool.md says, and the files of version 1 open for good. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>

#include "spool_scene.h"

static file_image image;

#define assert_number(offset, size, expected)                                                      \
    ck_assert_uint_eq(image_number(&image, offset, size), expected)
#define assert_text(offset, expected) ck_assert_str_eq((char *)image.bytes + (offset), expected)

static uint32_t salted(size_t offset, size_t size)
{
    return image_checksum(&image, offset, size, image_number(&image, 16, 4));
}

/* Returns where the records start. */
static size_t read_start(void)
{
    read_image(path_in_spool(ROW_FILES, 0), &image);
    size_t manifest_size = image_number(&image, 20, 4);
    ck_assert_mem_eq(image.bytes, "SRLSPOOL", 8);
    assert_number(8, 4, 1);
    assert_number(12, 4, image_checksum(&image, 0, 12, 0));
    assert_number(24, 4, salted(1024, manifest_size));
    assert_number(512, 4, salted(516, 508));
    return 1024 + manifest_size;
}

static const char *describe_records(size_t at)
{
    const char *text = "";
    assert_number(528, 8, image.size - at);
    for (uint64_t index = 0; index < image_number(&image, 520, 8); index++) {
        int size = (int)image_number(&image, at + 5, 4) & 0xFFFFFFF;
        assert_number(at, 4, salted(at + 5, 12 + size));
        assert_number(at + 9, 4, index);
        text = text_of("%smark %X, bits %X, replaces %d: %.*s\n", text, image.bytes[at + 4],
                       image.bytes[at + 8] >> 4, (int)image_number(&image, at + 13, 4), size,
                       image.bytes + at + 17);
        at += 17 + size;
    }
    ck_assert_uint_eq(at, image.size);
    return text;
}

START_TEST(the_manuals_tables_are_enough_to_read_a_file)
{
    srload_sink *sink =
        open_sink("keyed", SPOOL, NO_TIMER, "enable_upsert_delete=true", "format=csv",
                  "column_separator=|", "row_delimiter=;", "load_timeout_ms=100000");
    load_keys(sink, 0, 1);
    script("[{'at':'be_after_commit','do':'hang'}]");
    assert_ok(delete_row(sink, srload_int(1), srload_null()));
    assert_ok(append_row(sink, srload_int(1), srload_absent()));
    assert_ok(append_raw(sink, "2|longer than sixteen bytes|0"));
    read_start();
    assert_number(520, 8, 0);
    assert_number(528, 8, 0);
    uint64_t before_ms = (uint64_t)(time(NULL) - 1) * 1000;
    send_keys(sink, 3, 0);
    await(count_faults_played() == 1);

    size_t records = read_start();
    ck_assert_str_eq(describe_records(records),
                     "mark 0, bits 0, replaces 0: 1|\\N|1;\n"
                     "mark 0, bits 2, replaces 1: 1|\\N|0;\n"
                     "mark A5, bits 1, replaces 0: 2|longer than sixteen bytes|0;\n");
    assert_number(516, 4, 1);
    assert_number(536, 8, 0);
    assert_number(544, 8, 3);
    ck_assert_uint_ge(image_number(&image, 552, 8), before_ms);
    ck_assert_uint_le(image_number(&image, 552, 8), (uint64_t)(time(NULL) + 2) * 1000);
    ck_assert_uint_ge(image_number(&image, 560, 8), before_ms + 100000);
    assert_text(568, text_at(requests_to("be", "load"), 2, "label"));
    assert_text(704, text_at(requests_to("be", "load"), 0, "label"));
    assert_number(1016, 8, 0);

    json_t *manifest = json_loadb((char *)image.bytes + 1024, records - 1024, 0, NULL);
    ck_assert_str_eq(json_text(manifest),
                     "{\"format\":\"stream_load\","
                     "\"options\":{\"column_separator\":\"|\",\"enable_upsert_delete\":\"true\","
                     "\"format\":\"csv\",\"row_delimiter\":\";\"},\"table\":{\"columns\":["
                     "{\"default_kind\":\"none\",\"key\":true,\"name\":\"k\",\"nullable\":\"no\","
                     "\"type\":\"INT\"},"
                     "{\"default_kind\":\"none\",\"key\":false,\"name\":\"v\",\"nullable\":\"yes\","
                     "\"type\":\"VARCHAR(16)\"}],\"knows_generated\":true,\"model\":\"primary\"}}");
    json_decref(manifest);
    srload_sink_free(sink);
}
END_TEST

START_TEST(a_failure_and_the_last_label_are_where_the_manual_says)
{
    srload_sink *sink = open_sink("events", SPOOL);
    load_keys(sink, 0, 1);
    fail_keys(sink, 1, 1);

    ck_assert_str_eq(describe_records(read_start()), "mark 0, bits 0, replaces 0: 1\x01v\x02\n");
    assert_number(516, 4, 2);
    assert_text(840, "bad_request");
    assert_has((char *)image.bytes + 872, REFUSAL);

    snprintf((char *)image.bytes, sizeof image.bytes, TEST_DATABASE "/events");
    uint32_t checksum = image_checksum(&image, 0, strlen((char *)image.bytes), 0);
    read_image(path_in_spool(text_of(TEST_DATABASE "_events-%08x/last-label-*", checksum), 0),
               &image);
    ck_assert_uint_eq(image.size, 140);
    assert_number(0, 4, image_checksum(&image, 4, 136, 0));
    assert_text(4, text_at(requests_to("be", "load"), 0, "label"));
    srload_sink_free(sink);
}
END_TEST

static void unpack_line(char *line)
{
    static const char *path;
    char *rest = strchr(line, ' ');
    if (line[0] == '/' && rest == NULL) {
        ck_assert_int_eq(mkdir(scratch_path(line), 0700), 0);
    } else if (line[0] == '/') {
        *rest++ = '\0';
        path = scratch_path(line);
        image = (file_image){.size = strtoul(rest, NULL, 10)};
    } else if (line[0] != '#') {
        size_t at = strtoul(line, NULL, 10);
        for (rest++; *rest != '\0'; rest += 2) {
            image.bytes[at++] = strtoul((char[]){rest[0], rest[1], '\0'}, NULL, 16);
        }
        write_image(path, &image);
    }
}

static void unpack(const char *sample)
{
    char *lines = strdup(read_file(text_of("tests/support/samples/%s", sample)));
    for (char *place, *line = strtok_r(lines, "\n", &place); line != NULL;
         line = strtok_r(NULL, "\n", &place)) {
        unpack_line(line);
    }
    free(lines);
}

START_TEST(a_spool_of_version_1_opens_whole)
{
    unpack("spool_1.txt");
    srload_sink *sink = open_sink("keyed", SPOOL, "label_window_ms=0");
    assert_error(srload_sink_close(sink, PATIENCE_MS, ERR), SRLOAD_ERR_IN_DOUBT, "label_forgotten");
    assert_outcomes(sink, 7, 2, 1);
    const char *undelivered = "";
    for (srload_event *event;
         srload_sink_poll(sink, 0, &event, NULL) == SRLOAD_OK && event != NULL;) {
        ck_assert_int_ne(srload_event_kind(event), SRLOAD_EVENT_WARNING);
        for (int i = 0; i < count_held_rows(event); i++) {
            undelivered = text_of("%s%s %s\n", undelivered, srload_event_cause(event),
                                  srload_event_row(event, i, NULL, NULL));
        }
        srload_event_free(event);
    }
    srload_sink_free(sink);
    ck_assert_str_eq(undelivered, "bad_request {\"k\":10,\"v\":\"v\"}\n"
                                  "bad_rows {\"k\":21,\"v\":\"longer than sixteen bytes\"}\n"
                                  "label_forgotten {\"k\":30,\"v\":\"v\"}\n");
    assert_rows("SELECT * FROM keyed ORDER BY k", "[[1,\"back\"],[3,\"é\"]]");
}
END_TEST

START_TEST(rows_of_version_1_keep_their_defaults)
{
    run_sql("CREATE TABLE stamped (k INT NOT NULL, t DATETIME DEFAULT CURRENT_TIMESTAMP) "
            "DUPLICATE KEY (k)");
    unpack("spool_1_defaults.txt");
    assert_adopted("stamped", 6);
    assert_rows("SELECT k, t > '2025-01-01 00:00:00' FROM stamped ORDER BY k",
                "[[1,1],[2,null],[3,0],[11,1],[12,null],[13,0]]");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("spool format");
    TCase *tests = standin_case(suite);
    tcase_add_test(tests, the_manuals_tables_are_enough_to_read_a_file);
    tcase_add_test(tests, a_failure_and_the_last_label_are_where_the_manual_says);
    tcase_add_test(tests, a_spool_of_version_1_opens_whole);
    tcase_add_test(tests, rows_of_version_1_keep_their_defaults);
    return suite;
}
