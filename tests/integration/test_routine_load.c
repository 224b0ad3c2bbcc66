/* A Routine Load statement from the schema that an FE tells. */
#include "scene.h"

static char *statement;

/* With one more option, which may replace a usual one. */
static srload_status write_for(const char *table, const char *key, const char *value)
{
    const char *options[][2] = {{"url", cluster_url()},
                                {"database", TEST_DATABASE},
                                {"table", table},
                                {"kafka.bootstrap.servers", "k:9092"},
                                {"job_topic", "t"},
                                {"job_shape", "envelope"},
                                {key, value}};
    srload_config *config;
    assert_ok(srload_config_new(&config, ERR));
    for (int i = 0; i < COUNT(options); i++) {
        assert_ok(srload_config_set(config, options[i][0], options[i][1], ERR));
    }
    srload_text_free(statement);
    srload_status status = srload_routine_load_sql(config, NULL, 0, &statement, ERR);
    srload_config_free(config);
    return status;
}

START_TEST(the_fe_tells_keys_and_generated_columns_and_no_be_is_asked)
{
    run_sql("CREATE TABLE orders (k INT NOT NULL, n INT NOT NULL, due DATE, twice BIGINT AS n * 2) "
            "PRIMARY KEY (k)");
    assert_ok(write_for("orders", "job_name", "copy"));
    assert_has(statement, "CREATE ROUTINE LOAD `" TEST_DATABASE "`.`copy` ON `orders`");
    assert_has(statement, "[\"$.op\", \"$.after.k\", \"$.before.k\", \"$.after.n\", "
                          "\"$.after.due\"]");
    assert_has(statement, "`n` = IF(`_cdc_op` = 'd', '0', `_new_n`)");
    ck_assert_ptr_null(strstr(statement, "twice"));
    ck_assert_int_gt(count_requests("fe", ""), 0);
    ck_assert_int_eq(count_requests("be", "") + count_requests("", "probe"), 0);
}
END_TEST

START_TEST(a_declared_schema_needs_no_request)
{
    assert_error(write_for("keyed", "schema", "k INT"), SRLOAD_ERR_USAGE, "bad_option");
    assert_message_has("primary_key");
    ck_assert_int_eq(count_requests("", ""), 0);
}
END_TEST

START_TEST(a_table_that_cannot_be_read_or_has_no_primary_key_is_refused)
{
    assert_error(write_for("events", "job_name", ""), SRLOAD_ERR_USAGE, "bad_option");
    assert_message_has("need a primary-key table");
    assert_error(write_for("nothing", "job_name", ""), SRLOAD_ERR_USAGE, "unknown_table");
    assert_error(write_for("keyed", "password", "wrong"), SRLOAD_ERR_AUTH, "access_denied");
    assert_error(write_for("keyed", "url", closed_address()), SRLOAD_ERR_CONNECT, "unreachable");
}
END_TEST

START_TEST(a_server_that_does_not_tell_not_null_is_refused)
{
    set_cluster("{'no_v2_schema':true,'no_http_sql':true}");
    assert_error(write_for("keyed", "primary_key", "k"), SRLOAD_ERR_USAGE, "not_representable");
    ck_assert_str_eq(srload_error_column(last_error), "v");
    assert_message_has("set the option schema");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("routine load");
    TCase *tests = standin_case(suite);
    tcase_add_test(tests, the_fe_tells_keys_and_generated_columns_and_no_be_is_asked);
    tcase_add_test(tests, a_declared_schema_needs_no_request);
    tcase_add_test(tests, a_table_that_cannot_be_read_or_has_no_primary_key_is_refused);
    tcase_add_test(tests, a_server_that_does_not_tell_not_null_is_refused);
    return suite;
}
