/* The statement's wording, and its refusals. tests/integration/routine_load runs statements in a
 * model. */
#include "unit.h"

#define TARGET "database=shop;table=t;kafka.bootstrap.servers=k:9092;job_topic=s.t;"
#define KEYED TARGET "primary_key=id;schema=id INT NOT NULL"
#define FLAT "job_shape=flat;" KEYED
#define UPSERT(fields) "{\"id\":1," fields ",\"__deleted\":\"false\"}"

static char *statement;

static void forget_statement(void)
{
    srload_text_free(statement);
    statement = NULL;
}

static srload_status write_with(const srload_config *config, const char *sample)
{
    forget_statement();
    return srload_routine_load_sql(config, sample, sample != NULL ? strlen(sample) : 0, &statement,
                                   ERR);
}

START_TEST(the_whole_statement_for_envelopes)
{
    assert_ok(write_with(config_with(KEYED ", n INT, sum INT NOT NULL, twice INT AS n * 2;"
                                           "timezone=UTC;kafka.security.protocol=sasl_ssl;"
                                           "kafka.sasl.password=it's\\"),
                         "{\"op\":\"c\",\"after\":{\"ID\":1,\"n\":2,\"sum\":3}}"));
    ck_assert_str_eq(statement, "CREATE ROUTINE LOAD `shop`.`cdc_t` ON `t`\n"
                                "COLUMNS (\n"
                                "    `_cdc_op`,\n"
                                "    `_new_id`,\n"
                                "    `_old_id`,\n"
                                "    `n`,\n"
                                "    `_new_sum`,\n"
                                "    `id` = IF(`_cdc_op` = 'd', `_old_id`, `_new_id`),\n"
                                "    `sum` = IF(`_cdc_op` = 'd', '0', `_new_sum`),\n"
                                "    `__op` = CASE\n"
                                "        WHEN `_cdc_op` = 'd' THEN 1\n"
                                "        WHEN `_old_id` <> `_new_id` THEN NULL\n"
                                "        WHEN instr(`n`, '.') > 0 THEN NULL\n"
                                "        WHEN `_cdc_op` IN ('c', 'u', 'r') THEN 0\n"
                                "    END\n"
                                ")\n"
                                "PROPERTIES (\n"
                                "    'format' = 'json',\n"
                                "    'jsonpaths' = '[\"$.op\", \"$.after.ID\", \"$.before.ID\", "
                                "\"$.after.n\", \"$.after.sum\"]',\n"
                                "    'strict_mode' = 'true',\n"
                                "    'max_filter_ratio' = '0',\n"
                                "    'timezone' = 'UTC'\n"
                                ")\n"
                                "FROM KAFKA (\n"
                                "    'kafka_broker_list' = 'k:9092',\n"
                                "    'kafka_topic' = 's.t',\n"
                                "    'property.kafka_default_offsets' = 'OFFSET_BEGINNING',\n"
                                "    'property.security.protocol' = 'sasl_ssl',\n"
                                "    'property.sasl.password' = 'it\\'s\\\\'\n"
                                ");");
}
END_TEST

static const struct {
    const char *options, *present, *absent;
} wordings[] = {
    {FLAT ";job_property.max_filter_ratio=0.1", "'max_filter_ratio' = '0.1'", "ratio' = '0'"},
    {FLAT ";job_property.strict_mode=", "'strict_mode' = 'true'", "'timezone'"},
    {FLAT ";kafka.kafka_default_offsets=OFFSET_END", "offsets' = 'OFFSET_END'", "BEGINNING"},
    {FLAT ";kafka.kafka_partitions=0,1", " 'kafka_partitions' = '0,1'", "bootstrap"},
    {FLAT ", a INT, b INT;columns=id,b;partial_update=true", "'partial_update' = 'true'", "`a`"},
    {FLAT ";table=order lines", "`shop`.`cdc_order_lines` ON `order lines`", "partial_update"},
    {FLAT ", `a.b` INT", "\"$.\\\\\"a.b\\\\\"\"", "$.a"},
    {FLAT ", v DATETIME;cdc_hint.v=zoned;timezone=+08:00", ", 28800)", "convert_tz"},
    {FLAT ", v DATETIME;cdc_hint.v=zoned;timezone=Asia/Tokyo", "'Asia/Tokyo'), 0)", "32400"},
    {FLAT ", v DATE;cdc_hint.v=nanos", "DIV 86400000000", "from_unixtime"},
    {FLAT ", v STRING;cdc_hint.v=time_millis", "* 1000)", "days_add"},
    {FLAT ", v STRING;cdc_hint.v=local", "substr(", "convert_tz"},
    {FLAT ", v LARGEINT;cdc_hint.v=uint64", "+ 18446744073709551616", "days_add"},
    {FLAT ", v JSON", "json_query(parse_json(concat(", "parse_json(`"},
    {FLAT ", a INT, b INT, g INT AS a + 1;columns=id", "`a` = cast(NULL as INT),", "`b`"},
    {FLAT ", a INT DEFAULT '7', g INT AS a + 1;columns=id", "`a` = '7',", "`g`"},
    {FLAT ", a DATETIME DEFAULT CURRENT_TIMESTAMP, g INT AS year(a);columns=id", "`a` = now(",
     "`g`"},
    {FLAT ", v VARBINARY;cdc_hint.v=hex", "unhex(`_new_v`)", "base64"},
};

START_TEST(an_option_shows_in_the_statement)
{
    assert_ok(write_with(config_with(wordings[_i].options), NULL));
    assert_has(statement, wordings[_i].present);
    ck_assert_ptr_null(strstr(statement, wordings[_i].absent));
}
END_TEST

START_TEST(the_default_name_of_a_job_is_cut_to_the_servers_limit)
{
    assert_ok(write_with(config_with(repeated(FLAT ";table=", "x", 100, "")), NULL));
    assert_has(statement, repeated("`cdc_", "x", 60, "` ON"));
}
END_TEST

#define BAD_OPTION SRLOAD_ERR_USAGE, "bad_option"
#define UNSOUND SRLOAD_ERR_USAGE, "not_representable"

static const struct {
    const char *options, *sample;
    srload_status status;
    const char *cause, *cure;
} refusals[] = {
    {KEYED, NULL, BAD_OPTION, "give a sample event"},
    {FLAT ";job_topic=", NULL, BAD_OPTION, "job_topic is required"},
    {FLAT ";kafka.bootstrap.servers=", NULL, BAD_OPTION, "kafka.bootstrap.servers is required"},
    {FLAT ";job_topic=a,b", NULL, BAD_OPTION, "one name"},
    {FLAT ";schema=", NULL, BAD_OPTION, "url is required"},
    {FLAT ";schema=none", NULL, BAD_OPTION, "cannot be none"},
    {FLAT ";primary_key=", NULL, BAD_OPTION, "set the option primary_key"},
    {FLAT ", v INT;columns=v", NULL, BAD_OPTION, "every key"},
    {FLAT ";table=a`b", NULL, BAD_OPTION, "backtick"},
    {FLAT ";database=a`b", NULL, BAD_OPTION, "backtick"},
    {FLAT ";job_name=a\nb", NULL, BAD_OPTION, "one line"},
    {FLAT ";job_property.JSONPATHS=[]", NULL, BAD_OPTION, "cannot be set"},
    {FLAT ";kafka.sasl.password=hunter\xff", NULL, BAD_OPTION, "UTF-8"},
    {FLAT ";header.where=id > 0", NULL, BAD_OPTION, "job_property.NAME"},
    {FLAT ", v INT;expression.v=id", NULL, BAD_OPTION, "generated column"},
    {FLAT ", v INT;merge_condition=v", NULL, BAD_OPTION, "unset it"},
    {FLAT, "{\"op\":\"c\",\"after\":{\"id\":1}}", BAD_OPTION, "the sample is envelope"},
    {FLAT ";cdc_hint.w=days", NULL, SRLOAD_ERR_USAGE, "unknown_column", "cdc_hint.w"},
    {FLAT ", v DATE;cdc_hint.v=zoned", NULL, SRLOAD_ERR_USAGE, "no_timezone", "option timezone"},
    {FLAT ", v DECIMAL(9,2);cdc_hint.v=decimal:2", NULL, UNSOUND, "decimal.handling.mode=string"},
    {FLAT ", v DOUBLE", UPSERT("\"v\":{\"scale\":0,\"value\":\"AQ==\"}"), UNSOUND, "=string"},
    {FLAT ", v INT;cdc_hint.v=bits", NULL, UNSOUND, "leave it out"},
    {FLAT ", u VARCHAR(36) DEFAULT (uuid()), g STRING AS upper(u);columns=id", NULL, UNSOUND,
     "another UUID"},
    {FLAT ", v ARRAY<INT>", NULL, UNSOUND, "make it a JSON column"},
    {FLAT ", v BIGINT;cdc_hint.v=uint64", NULL, UNSOUND, "make it LARGEINT"},
    {FLAT ", v DATETIME;cdc_hint.v=time_micros", NULL, UNSOUND, "does not suit"},
    {FLAT ", v INT;cdc_hint.v=hex", NULL, UNSOUND, "does not suit"},
    {FLAT ", `a[0]` INT", NULL, UNSOUND, "rename the field"},
    {FLAT ", `a\"b` INT", NULL, UNSOUND, "rename the field"},
    {FLAT ", `a\\b` INT", NULL, UNSOUND, "rename the field"},
    {FLAT ", v INT", UPSERT("\"\\u0076\":1"), UNSOUND, "rename the field"},
    {FLAT ", v INT NOT NULL DEFAULT '1'", UPSERT("\"w\":1"), UNSOUND, "give it its DEFAULT"},
    {KEYED, "{\"id\":1}", UNSOUND, "delete.tombstone.handling.mode=rewrite"},
    {KEYED, "{\"op\":\"u\",\"before\":{\"id\":1},\"after\":{\"id\":2}}", UNSOUND, "source's key"},
    {KEYED, "", SRLOAD_ERR_ROW, "bad_event", "holds no row"},
    {KEYED, "{\"ts_ms\":1}", SRLOAD_ERR_ROW, "bad_event", "holds no row"},
    {KEYED, "{\"key\":1}", SRLOAD_ERR_ROW, "missing_key", "the sample"},
    {KEYED ", v DATETIME", UPSERT("\"v\":1730479999000000"), SRLOAD_ERR_ROW, "out_of_range",
     "micros"},
};

START_TEST(a_refusal_has_its_cure)
{
    const srload_config *config = config_with(refusals[_i].options);
    assert_error(write_with(config, refusals[_i].sample), refusals[_i].status, refusals[_i].cause);
    assert_message_has(refusals[_i].cure);
    ck_assert_ptr_null(strstr(srload_error_message(last_error), "hunter"));
    ck_assert_ptr_null(statement);
    ck_assert_int_eq(srload_routine_load_sql(config, refusals[_i].sample,
                                             refusals[_i].sample ? strlen(refusals[_i].sample) : 0,
                                             &statement, NULL),
                     refusals[_i].status);
}
END_TEST

START_TEST(a_null_argument_is_refused)
{
    const srload_config *config = config_with(FLAT);
    assert_error(write_with(NULL, NULL), SRLOAD_ERR_USAGE, "bad_argument");
    assert_status(srload_routine_load_sql(config, NULL, 0, NULL, ERR), SRLOAD_ERR_USAGE);
    assert_status(srload_routine_load_sql(config, NULL, 1, &statement, ERR), SRLOAD_ERR_USAGE);
}
END_TEST

static const char *const samples[] = {
    UPSERT("\"A\":0,\"b\":\"2023-12-31T23:00:00Z\",\"c\":\"x\""),
    "{\"schema\":{\"fields\":[{\"field\":\"after\",\"fields\":[{\"field\":\"A\",\"name\":"
    "\"io.debezium.time.MicroTimestamp\"}]}]},\"payload\":{\"op\":\"u\",\"before\":{\"id\":1},"
    "\"after\":{\"id\":1,\"A\":1,\"b\":\"2023-12-31T23:00:00Z\"}}}",
};

START_TEST(without_memory_there_is_the_whole_statement_or_none)
{
    const srload_config *config = config_with(KEYED ", a DATETIME NOT NULL, b DATE, c STRING;"
                                                    "timezone=Europe/Paris;kafka.client.id=x");
    fail_allocation(0);
    assert_ok(write_with(config, samples[_i]));
    size_t count = allocation_count();
    char *whole = strdup(statement);
    size_t failures = 0;
    for (size_t n = 1; n <= count; n++) {
        fail_allocation(n);
        srload_status status = write_with(config, samples[_i]);
        require(status == SRLOAD_OK ? strcmp(statement, whole) == 0
                                    : status == SRLOAD_ERR_NOMEM && statement == NULL,
                "allocation %zu gave %d: %s", n, (int)status, srload_error_message(last_error));
        failures += status != SRLOAD_OK;
    }
    ck_assert_uint_gt(failures, count / 2);
    free(whole);
}
END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_test(tests, the_whole_statement_for_envelopes);
    add_for_each(tests, an_option_shows_in_the_statement, wordings);
    tcase_add_test(tests, the_default_name_of_a_job_is_cut_to_the_servers_limit);
    add_for_each(tests, a_refusal_has_its_cure, refusals);
    tcase_add_test(tests, a_null_argument_is_refused);
    add_for_each(tests, without_memory_there_is_the_whole_statement_or_none, samples);
}

Suite *test_suite(void)
{
    return suite_of("routine load", add_tests, forget_statement);
}
