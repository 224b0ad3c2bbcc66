#include "history.h"

#include <stdlib.h>

enum {
    NO_ROW = -1
};

/* A delete comes back with its key alone, so it may be any delete of that key. */
static bool has_reported_delete[CHANGES_MAX];
static int stored[CHANGES_MAX]; /* For each key: the number of the change that the table has. */

static int number_in(const history *past, const json_t *value)
{
    ck_assert(json_is_string(value));
    int number = (int)strtol(json_string_value(value), NULL, 10);
    ck_assert_int_lt(number, past->count);
    return number;
}

static void note_letter(history *past, const json_t *letter)
{
    json_t *raw = json_loads(json_string_value(json_object_get(letter, "raw")), 0, NULL);
    const json_t *row = raw != NULL ? raw : json_object_get(letter, "row");
    bool is_failed = strcmp(json_string_value(json_object_get(letter, "outcome")), "failed") == 0;
    if (json_integer_value(json_object_get(row, "__op")) == 1) {
        has_reported_delete[json_integer_value(json_object_get(row, "k"))] = true;
    } else {
        change *reported = &past->changes[number_in(past, json_object_get(row, "v"))];
        *(is_failed ? &reported->is_failed : &reported->is_in_doubt) = true;
    }
    json_decref(raw);
}

/* A kill may cut a line, whose row the next sink then reports again. */
static void read_letters(history *past, const char *lines)
{
    for (const char *end; (end = strchr(lines, '\n')) != NULL; lines = end + 1) {
        json_t *letter = json_loadb(lines, (size_t)(end - lines), 0, NULL);
        if (letter != NULL) {
            note_letter(past, letter);
        }
        json_decref(letter);
    }
}

static void read_table(const history *past)
{
    const json_t *rows = query("SELECT k, v FROM %s", past->has_keys ? "keyed" : "events");
    for (int key = 0; key < CHANGES_MAX; key++) {
        stored[key] = NO_ROW;
    }
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        int number = number_in(past, json_array_get(row, 1));
        const change *source = &past->changes[number];
        ck_assert_int_eq(json_integer_value(json_array_get(row, 0)), source->key);
        ck_assert_msg(stored[source->key] == NO_ROW, "row %d is stored twice", number);
        ck_assert_msg(!source->is_failed, "row %d is stored, but was reported failed", number);
        stored[source->key] = number;
    }
}

/* From the last change back: each key must have been explained by the first that is certain. */
static void check_keys(const history *past)
{
    static bool is_explained[CHANGES_MAX];
    for (int number = past->count - 1; number >= 0; number--) {
        const change *each = &past->changes[number];
        bool is_reported =
            each->is_delete ? has_reported_delete[each->key] : each->is_failed || each->is_in_doubt;
        bool is_certain = each->is_accepted && !is_reported;
        is_explained[each->key] |= stored[each->key] == (each->is_delete ? NO_ROW : number);
        ck_assert_msg(!is_certain || !each->is_bad, "bad row %d was never reported", number);
        ck_assert_msg(!is_certain || is_explained[each->key],
                      "change %d of key %d is lost: the table has %d", number, each->key,
                      stored[each->key]);
    }
}

void judge(history *past, const char *dead_letters, tally *total)
{
    read_letters(past, dead_letters);
    read_table(past);
    check_keys(past);
    for (int number = 0; number < past->count; number++) {
        const change *each = &past->changes[number];
        total->accepted += each->is_accepted;
        total->unanswered += !each->is_accepted;
        total->failed += each->is_failed;
        total->in_doubt += each->is_in_doubt;
    }
}
