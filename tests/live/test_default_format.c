/*
 * Without the option `format`, a sink refuses, stores and hands back just what it does with json.
 * SRLOAD_SEED chooses other rows, or replays them.
 */
#include <stdlib.h>

#include "live/random_rows.h"

enum {
    ROW_COUNT = 120
};

static const struct {
    int column_count;
    int csv_row_count; /* So many of the first rows have no text that needs JSON. */
} cases[] = {{PLAIN_COLUMN_COUNT, ROW_COUNT - 20}, {CSV_COLUMN_COUNT, 0}};

/* Now and then a value is one of another column, which is most likely refused. */
static json_t *draw_rows(int column_count, int csv_row_count)
{
    json_t *rows = json_array();
    for (int k = 0; k < ROW_COUNT; k++) {
        is_csv = k < csv_row_count;
        json_t *row = draw_row(column_count);
        if (k % 10 == 1) {
            json_t *other = json_array_get(row, draw_below((uint64_t)column_count));
            size_t place = draw_below((uint64_t)column_count);
            if (!is_read_as_hex(random_columns[place].type) && !json_is_string(other)) {
                json_array_set(row, place, other);
            }
        }
        json_array_append_new(rows, row);
    }
    is_csv = false;
    return rows;
}

/* Adds the message of each refusal to `seen`. */
static void append_rows(srload_sink *sink, const json_t *rows, json_t *seen)
{
    for (int k = 0; k < ROW_COUNT; k++) {
        if (append_random_row(sink, k, json_array_get(rows, (size_t)k)) != SRLOAD_OK) {
            const char *message = srload_error_message(last_error);
            json_array_append_new(seen, json_string(text_of("row %d: %s", k, message)));
        }
    }
}

/* Each of these two returns a list of all that the host could see of its rows. */
typedef json_t *scenario(int column_count, const json_t *rows);

static json_t *load_and_read(int column_count, const json_t *rows)
{
    json_t *seen = json_array();
    run_id++;
    srload_sink *sink = open_random_table(column_count, NULL);
    append_rows(sink, rows, seen);
    finish(sink);
    const char *expressions = "k";
    for (int i = 0; i < column_count; i++) {
        const random_column *column = &random_columns[i];
        expressions = text_of("%s, %s", expressions, reading_sql(column->name, column->type));
    }
    json_array_extend(seen, select_run("random_values", expressions));
    return seen;
}

static json_t *fail_and_take_back(int column_count, const json_t *rows)
{
    json_t *seen = json_array();
    srload_sink *sink = open_random_table(column_count, "header.partitions=missing");
    json_t *refusals = json_array();
    append_rows(sink, rows, refusals);
    assert_error(flush(sink), SRLOAD_ERR_LOAD, "bad_request");

    /* The batches may fail in any order. */
    json_t *handed_back = json_object();
    while (json_object_size(handed_back) + json_array_size(refusals) < ROW_COUNT) {
        srload_event *event = await_event(sink, SRLOAD_EVENT_FAILED);
        for (size_t i = 0; i < srload_event_row_count(event); i++) {
            const char *row = srload_event_row(event, i, NULL, NULL);
            const char *k = strstr(row, "\"k\":");
            json_object_set_new(handed_back, text_of("%ld", strtol(k + 4, NULL, 10)),
                                json_string(row));
        }
        srload_event_free(event);
    }
    for (int k = 0; k < ROW_COUNT; k++) {
        json_array_append(seen, json_object_get(handed_back, text_of("%d", k)));
    }
    json_array_extend(seen, refusals);
    json_decref(refusals);
    json_decref(handed_back);
    srload_sink_free(sink);
    return seen;
}

static void assert_as_with_json(scenario *play)
{
    for (int i = 0; i < COUNT(cases); i++) {
        unsigned long long seed = draw_from_chosen_seed();
        json_t *rows = draw_rows(cases[i].column_count, cases[i].csv_row_count);
        json_t *seen[2];
        for (int run = 0; run < COUNT(seen); run++) {
            is_default = run == 1;
            draw_from_seed(seed); /* An append draws the kinds of its values. */
            seen[run] = play(cases[i].column_count, rows);
            ck_assert_uint_eq(json_array_size(seen[run]), ROW_COUNT);
        }
        for (size_t j = 0; j < ROW_COUNT; j++) {
            const char *expected = json_text(json_array_get(seen[0], j));
            const char *actual = json_text(json_array_get(seen[1], j));
            ck_assert_msg(strcmp(actual, expected) == 0,
                          "SRLOAD_SEED=%llu: the default gives %.1500s, and JSON %.1500s", seed,
                          actual, expected);
        }
        json_decref(seen[0]);
        json_decref(seen[1]);
        json_decref(rows);
    }
}

START_TEST(random_rows_are_stored_or_refused_as_with_json)
{
    assert_as_with_json(load_and_read);
}
END_TEST

START_TEST(random_rows_come_back_as_with_json)
{
    assert_as_with_json(fail_and_take_back);
}
END_TEST

Suite *test_suite(void)
{
    live_suite live = live_suite_create("The default format");
    add_in_default(live, random_rows_are_stored_or_refused_as_with_json);
    add_in_default(live, random_rows_come_back_as_with_json);
    return live.suite;
}
