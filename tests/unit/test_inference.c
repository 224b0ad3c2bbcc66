/* A sink with `schema=infer`, through the public calls. The command's tests have the types' rules.
 */
#include "unit/unit.h"

static srload_sink *sink;

static void free_sink(void)
{
    srload_sink_free(sink);
    sink = NULL;
}

static void open_with(const char *options)
{
    config_with("schema=infer;table=t");
    ck_assert_int_eq(srload_sink_open(config_with(options), &sink, NULL), SRLOAD_OK);
}

static srload_status append(const char *object, srload_error **err)
{
    return srload_sink_append_json(sink, object, strlen(object), err);
}

static const struct {
    srload_value first, second;
    const char *type; /* It is NULL if no type holds both. */
} pairs[] = {
    {INT(INT64_MIN), UINT(INT64_MAX), "BIGINT"},
    {INT(-1), UINT(UINT64_MAX), "LARGEINT"},
    {INT(1), DOUBLE(0.5), "DOUBLE"},
    {INT((INT64_C(1) << 53) + 1), DOUBLE(0.5), "VARCHAR(255)"},
    {INT(1), DECIMAL("0.125"), "DECIMAL(18,4)"},
    {INT(1), BOOL(1), "VARCHAR(255)"},
    {TEXT("12"), SQL_NULL, "VARCHAR(255)"},
    {DECIMAL("12"), DECIMAL("1x"), "VARCHAR(255)"},
    {DECIMAL(""), DECIMAL("-"), "VARCHAR(255)"},
    {DATE(0), TEXT("2024-01-02"), "DATE"},
    {DATE(0), DATETIME(1), "DATETIME"},
    {TEXT("0000-02-29"), ABSENT, "VARCHAR(255)"},
    {BYTES("\xFF"), BYTES(""), "VARBINARY(255)"},
    {BYTES("a"), TEXT("b"), "VARCHAR(255)"},
    {BYTES("\xFF"), TEXT("b"), NULL},
    {JSON("[1]"), JSON("{"), "VARCHAR(255)"},
    {JSON("[]"), JSON(" [true] "), "ARRAY<BOOLEAN>"},
};

START_TEST(one_type_holds_both_values)
{
    open_with("columns=v");
    ck_assert_int_eq(srload_sink_append_row(sink, &pairs[_i].first, 1, NULL), SRLOAD_OK);
    ck_assert_int_eq(srload_sink_append_row(sink, &pairs[_i].second, 1, NULL), SRLOAD_OK);
    ck_assert_str_eq(srload_sink_column_type(sink, 0), "ANY");
    const char *type = pairs[_i].type;
    ck_assert_int_eq(srload_sink_close(sink, 0, NULL), type != NULL ? SRLOAD_OK : SRLOAD_ERR_ROW);
    ck_assert_str_eq(srload_sink_column_type(sink, 0), type != NULL ? type : "ANY");
}

START_TEST(the_calls_for_loads_are_refused)
{
    open_with("");
    srload_event *event;
    ck_assert_int_eq(srload_sink_flush(sink, 0, NULL), SRLOAD_ERR_USAGE);
    ck_assert_int_eq(srload_sink_poll(sink, 0, &event, NULL), SRLOAD_ERR_USAGE);
    ck_assert_int_eq(srload_sink_stat(sink, "rows_loaded", &(uint64_t){0}, NULL), SRLOAD_ERR_USAGE);
    ck_assert_int_eq(srload_sink_append_raw(sink, "{}", 2, NULL), SRLOAD_ERR_USAGE);
    ck_assert_ptr_null(srload_sink_guarantee(sink));
    ck_assert_int_eq(srload_sink_close(sink, 0, NULL), SRLOAD_ERR_ROW);

    ck_assert_int_eq(append("{\"a\":1}", NULL), SRLOAD_OK);
    ck_assert_int_eq(srload_sink_close(sink, 0, NULL), SRLOAD_OK);
    ck_assert_int_eq(srload_sink_column_kind(sink, 0), SRLOAD_KIND_INT);
    ck_assert_int_eq(append("{\"b\":1}", NULL), SRLOAD_ERR_CLOSED);
}

START_TEST(only_a_sink_that_infers_makes_a_table)
{
    open_with("schema=a INT;url=127.0.0.1:1;database=d");
    char *statement;
    ck_assert_int_eq(srload_sink_table_sql(sink, &statement, NULL), SRLOAD_ERR_USAGE);
    free_sink();
    ck_assert_int_eq(srload_sink_open(config_with("create_table=true"), &sink, NULL),
                     SRLOAD_ERR_USAGE);
}

START_TEST(each_failed_allocation_is_an_error)
{
    const srload_config *config =
        config_with("schema=infer;database=d;table=t;primary_key=day;table_partition=year(day);"
                    "table_property.it's=a\\b");
    srload_status status = SRLOAD_ERR_NOMEM;
    char *statement = NULL;
    for (size_t n = 1; status == SRLOAD_ERR_NOMEM; n++) {
        fail_allocation(n);
        status = srload_sink_open(config, &sink, NULL);
        if (status == SRLOAD_OK) {
            status =
                append("{\"\\u00e9\":[[\"\\n\"]],\"doc\":{\"a\":1},\"day\":\"2024-01-02\"}", NULL);
        }
        status = status == SRLOAD_OK ? srload_sink_table_sql(sink, &statement, NULL) : status;
        free_sink();
    }
    ck_assert_int_eq(status, SRLOAD_OK);
    ck_assert_str_eq(statement, "CREATE TABLE IF NOT EXISTS `d`.`t` (\n"
                                "  `day` DATE NOT NULL,\n"
                                "  `é` ARRAY<ARRAY<VARCHAR(255)>>,\n"
                                "  `doc` JSON\n"
                                ")\n"
                                "PRIMARY KEY (`day`)\n"
                                "PARTITION BY date_trunc('year', `day`)\n"
                                "DISTRIBUTED BY HASH (`day`)\n"
                                "PROPERTIES ('it\\'s' = 'a\\\\b')");
    srload_text_free(statement);
}

static void add_tests(TCase *tests)
{
    add_for_each(tests, one_type_holds_both_values, pairs);
    tcase_add_test(tests, the_calls_for_loads_are_refused);
    tcase_add_test(tests, only_a_sink_that_infers_makes_a_table);
    tcase_add_test(tests, each_failed_allocation_is_an_error);
}

Suite *test_suite(void)
{
    return suite_in_two_locales("inference", add_tests, free_sink);
}
