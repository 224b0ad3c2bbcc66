#include "live/live.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>

long long run_id;
bool is_csv;
bool is_default;

static void start_json_run(void)
{
    uint64_t bits = 0;
    ck_assert_int_eq(getentropy(&bits, sizeof bits), 0);
    run_id = (long long)(bits >> 1);
    is_csv = is_default = false;
}

static void start_csv_run(void)
{
    start_json_run();
    is_csv = true;
}

static void start_default_run(void)
{
    start_json_run();
    is_default = true;
}

live_suite live_suite_create(const char *name)
{
    live_suite live = {suite_create(name), tcase_create("JSON"), tcase_create("CSV"),
                       tcase_create("default")};
    tcase_add_checked_fixture(live.json, start_json_run, NULL);
    tcase_add_checked_fixture(live.csv, start_csv_run, NULL);
    tcase_add_checked_fixture(live.chosen, start_default_run, NULL);
    suite_add_tcase(live.suite, live.json);
    suite_add_tcase(live.suite, live.csv);
    suite_add_tcase(live.suite, live.chosen);
    return live;
}

srload_status try_live(const char *table, const char *const *options, srload_sink **out)
{
    /* Few retries: trouble should be reported, not waited out. */
    const char *all[16] = {"wait_visible=true", "max_retries=8"};
    int count = 2;
    if (!is_default) {
        all[count++] = is_csv ? "format=csv" : "format=json";
    }
    const char *redirect_map = getenv("SRLOAD_REDIRECT_MAP");
    if (redirect_map != NULL && getenv("STANDIN_URL") == NULL) {
        all[count++] = text_of("redirect_map=%s", redirect_map);
    }
    for (; *options != NULL; options++) {
        ck_assert_int_lt(count, COUNT(all) - 1);
        all[count++] = *options;
    }
    return open_with(table, all, out);
}

srload_sink *must_open_live(const char *table, const char *const *options)
{
    srload_sink *sink = NULL;
    srload_status status = try_live(table, options, &sink);
    ck_assert_msg(status == SRLOAD_OK, "open failed: %s", srload_error_message(last_error));
    return sink;
}

void assert_open_refused(const char *table, const char *const *options, const char *cause,
                         const char *column)
{
    srload_sink *sink = NULL;
    assert_error(try_live(table, options, &sink), SRLOAD_ERR_USAGE, cause);
    ck_assert_ptr_null(sink);
    if (column != NULL) {
        assert_blames(column);
    }
}

static const char *replace(const char *text, char from, char to)
{
    char *copy = strdup(text);
    ck_assert_ptr_nonnull(copy);
    for (char *at = copy; (at = strchr(at, from)) != NULL;) {
        *at = to;
    }
    const char *kept = text_of("%s", copy);
    free(copy);
    return kept;
}

const char *requote(const char *text)
{
    return replace(text, '\'', '"');
}

static const char *object_of(const char *fields)
{
    return text_of("{\"run_id\":%lld,%s}", run_id, requote(fields));
}

srload_status append_fields(srload_sink *sink, const char *fields)
{
    return append_json(sink, object_of(fields));
}

srload_status append_raw_fields(srload_sink *sink, const char *fields, const char *values)
{
    return append_raw(sink, is_csv ? replace(text_of("%lld,%s", run_id, values), ',', '\x01')
                                   : object_of(fields));
}

void assert_blames(const char *column)
{
    const char *blamed = srload_error_column(last_error);
    ck_assert_msg(blamed != NULL && strcmp(blamed, column) == 0, "%s is not blamed: %s", column,
                  srload_error_message(last_error));
}

const char *value_of(const char *expression)
{
    return plain_text(json_array_get(json_array_get(query("SELECT %s", expression), 0), 0));
}

bool is_before_release(int major, int minor)
{
    const json_t *rows = json_array_get(query("SHOW GLOBAL VARIABLES LIKE 'version_comment'"), 0);
    const char *version = plain_text(json_object_get(json_array_get(rows, 0), "Value"));
    char *rest;
    long found = 1000 * strtol(version, &rest, 10);
    return *rest == '.' && found + strtol(rest + 1, NULL, 10) < 1000 * major + minor;
}

void run_statements(const char *statements)
{
    const char *text = text_of("USE " TEST_DATABASE "; %s;", statements);
    if (getenv("STANDIN_URL") != NULL) {
        control_post("/sql", "%s", text);
        return;
    }
    FILE *client = popen(environment("SRLOAD_MYSQL"), "w"); /* NOLINT(cert-env33-c) */
    ck_assert_ptr_nonnull(client);
    fputs(text, client);
    ck_assert_msg(pclose(client) == 0, "these statements failed: %s", statements);
}

void await_description(const char *table, const char *part)
{
    for (int waited_ms = 0; strstr(json_text(query("DESC %s ALL", table)), part) == NULL;
         waited_ms += 500) {
        ck_assert_msg(waited_ms < PATIENCE_MS, "%s was never seen in %s", part, table);
        thrd_sleep(&(struct timespec){.tv_nsec = 500000000}, NULL);
    }
}

void begin_change(const char *table, const char *column_definition)
{
    if (getenv("STANDIN_URL") != NULL) {
        control_post("/settings", "{'schema_change_ms':60000}");
    }
    run_statements(text_of("ALTER TABLE %s MODIFY COLUMN %s", table, column_definition));
    await_description(table, "_shadow_");
}

json_t *select_run(const char *table, const char *expressions)
{
    return query("SELECT %s FROM `%s` WHERE run_id = %lld ORDER BY k", expressions, table, run_id);
}

const char *plain_text(const json_t *cell)
{
    if (json_is_boolean(cell)) {
        return json_is_true(cell) ? "1" : "0";
    }
    if (json_is_null(cell)) {
        return "NULL";
    }
    return json_is_string(cell) ? json_string_value(cell) : json_text(cell);
}

const char *stored_rows(const char *table, const char *expressions)
{
    const json_t *rows = select_run(table, expressions);
    const char *text = "";
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        for (size_t j = 0; j < json_array_size(row); j++) {
            const char *gap = j > 0 ? "," : i > 0 ? "; " : "";
            text = text_of("%s%s%s", text, gap, plain_text(json_array_get(row, j)));
        }
    }
    return text;
}

void assert_same_rows(const char *stored, const char *expected)
{
    ck_assert_msg(strcmp(stored, expected) == 0, "the table holds (%.900s), not (%.900s)", stored,
                  expected);
}
