/*
 * Each line of debezium_cases.jsonl has a table, a zone, perhaps hints or rounding, and events; and
 * then the rows that they leave, as text, or the cause with which the last is refused.
 */
#include <stdbool.h>
#include <stdlib.h>

#include "scene.h"

enum {
    CASE_COUNT = 43
};

static const char *line_at(int index)
{
    const char *line = read_file("tests/integration/debezium_cases.jsonl");
    for (int i = 0; i < index; i++) {
        line = strchr(line, '\n') + 1;
    }
    ck_assert_int_eq(line[strcspn(line, "\n") + 1] == '\0', index == CASE_COUNT - 1);
    return text_of("%.*s", (int)strcspn(line, "\n"), line);
}

/* With numbers as doubles, since some fit no integer. The library is given the text itself. */
static json_t *parse_start(const char *text, size_t *size)
{
    json_error_t end;
    json_t *value = json_loads(
        text, JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK | JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL,
        &end);
    ck_assert_msg(value != NULL, "%s", end.text);
    *size = (size_t)end.position;
    return value;
}

static void create_table(const json_t *columns)
{
    const char *definitions = "", *keys = "";
    for (int i = 0; i < (int)json_array_size(columns); i++) {
        bool is_key = json_is_true(json_object_get(json_array_get(columns, (size_t)i), "key"));
        const char *name = text_of("%s`%s`", i > 0 ? "," : "", text_at(columns, i, "name"));
        definitions = text_of("%s%s %s%s", definitions, name, text_at(columns, i, "type"),
                              is_key ? " NOT NULL" : "");
        keys = is_key ? text_of("%s%s", keys, name) : keys;
    }
    run_sql("CREATE TABLE t (%s) PRIMARY KEY (%s)", definitions, keys);
}

static srload_sink *open_for(const json_t *script)
{
    const char *options[8] = {"enable_upsert_delete=true"};
    options[1] = text_of("timezone=%s", json_string_value(json_object_get(script, "timezone")));
    int count = 2;
    if (json_is_true(json_object_get(script, "rounding"))) {
        options[count++] = "rounding=true";
    }
    const char *column;
    json_t *hint;
    json_object_foreach(json_object_get(script, "hints"), column, hint)
    {
        options[count++] = text_of("cdc_hint.%s=%s", column, json_string_value(hint));
    }
    return must_open("t", options);
}

/* Returns the status of the last. */
static srload_status apply_events(srload_sink *sink, const char *line)
{
    srload_status status = SRLOAD_OK;
    const char *at = strstr(line, "\"events\":[") + strlen("\"events\":");
    for (size_t size; *at++ != ']'; at += size) {
        assert_ok(status);
        json_decref(parse_start(at, &size));
        status = srload_sink_append_debezium(sink, at, size, ERR);
    }
    return status;
}

static bool is_stored_as(const json_t *stored, const json_t *expected, const char *type)
{
    if (json_is_null(expected) || json_is_null(stored)) {
        return json_equal(stored, expected);
    }
    if (strcmp(type, "DOUBLE") == 0) {
        return json_number_value(stored) == strtod(json_string_value(expected), NULL);
    }
    if (strcmp(type, "JSON") == 0) {
        json_t *document = json_loads(json_string_value(expected), JSON_DECODE_ANY, NULL);
        bool is_same = json_equal(stored, document);
        json_decref(document);
        return is_same;
    }
    return json_is_integer(stored) ? strcmp(json_text(stored), json_string_value(expected)) == 0
                                   : json_equal(stored, expected);
}

static bool is_same_row(const json_t *stored, const json_t *expected, const json_t *columns)
{
    bool is_same = true;
    for (int i = 0; i < (int)json_array_size(columns); i++) {
        is_same &= is_stored_as(json_array_get(stored, (size_t)i),
                                json_object_get(expected, text_at(columns, i, "name")),
                                text_at(columns, i, "type"));
    }
    return is_same;
}

static void assert_table(const json_t *columns, const json_t *expected)
{
    const char *list = "";
    for (int i = 0; i < (int)json_array_size(columns); i++) {
        list = text_of("%s%s%s(`%s`)", list, i > 0 ? "," : "",
                       strcmp(text_at(columns, i, "type"), "VARBINARY") == 0 ? "hex" : "",
                       text_at(columns, i, "name"));
    }
    json_t *rows = query("SELECT %s FROM t", list);
    ck_assert_uint_eq(json_array_size(rows), json_array_size(expected));
    for (size_t i = 0; i < json_array_size(expected); i++) {
        bool is_found = false;
        for (size_t j = 0; j < json_array_size(rows); j++) {
            is_found |= is_same_row(json_array_get(rows, j), json_array_get(expected, i), columns);
        }
        ck_assert_msg(is_found, "%s is not in %s", json_text(json_array_get(expected, i)),
                      json_text(rows));
    }
}

START_TEST(a_case_ends_as_it_says)
{
    size_t size;
    const char *line = line_at(_i);
    json_t *script = parse_start(line, &size);
    const json_t *columns = json_object_get(script, "table");
    const char *cause = json_string_value(json_object_get(script, "expect_error"));
    create_table(columns);
    srload_sink *sink = open_for(script);

    srload_status status = apply_events(sink, line);

    if (cause != NULL) {
        assert_error(status, SRLOAD_ERR_ROW, cause);
        finish(sink);
    } else {
        assert_ok(status);
        finish(sink);
        assert_table(columns, json_object_get(script, "expect"));
    }
    json_decref(script);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("debezium cases");
    tcase_add_loop_test(standin_case(suite), a_case_ends_as_it_says, 0, CASE_COUNT);
    return suite;
}
