#include "api/options.h"
#include "delivery/policy.h"
#include "report/reporter.h"
#include "unit/unit.h"

static srl_sink_options sink;
static srl_policy policy;

static void read_options(const char *options)
{
    const srload_config *config = config_with(options);
    assert_ok(srl_options_read(&srl_sink_option_table, config, &sink, ERR));
    assert_ok(srl_options_read(&srl_policy_option_table, config, &policy, ERR));
}

static srload_status set(const char *key, const char *value)
{
    return srload_config_set((srload_config *)config_with(""), key, value, ERR);
}

START_TEST(the_defaults_are_the_documented_ones)
{
    read_options("");
    ck_assert_int_eq(sink.batch_max_rows, 500000);
    ck_assert_int_eq(sink.batch_max_bytes, 33554432);
    ck_assert_int_eq(sink.batch_interval_ms, 5000);
    ck_assert_int_eq(sink.buffer_max_bytes, 134217728);
    ck_assert_int_eq(sink.append_timeout_ms, 30000);
    ck_assert_str_eq(sink.label_prefix, "srload_");
    ck_assert_int_eq(policy.max_retries, -1);
    ck_assert_int_eq(policy.load_timeout_ms, 120000);
    ck_assert_int_eq(policy.label_window_ms, 0);
    ck_assert(!policy.wait_visible);
}
END_TEST

START_TEST(sizes_take_binary_units)
{
    static const struct {
        const char *text;
        int64_t bytes;
    } cases[] = {
        {"1", 1}, {"4KiB", 4096}, {" 2 mib\n", 2097152}, {"1.5MiB", 1572864}, {"8GiB", 8589934592}};
    for (int i = 0; i < COUNT(cases); i++) {
        assert_ok(set("batch_max_bytes", cases[i].text));
        read_options("");
        ck_assert_int_eq(sink.batch_max_bytes, cases[i].bytes);
    }
}
END_TEST

START_TEST(each_type_is_read_as_people_write_it)
{
    read_options(
        "retry_backoff_multiplier=1.5;wait_visible=TRUE;log_level= Info ;name= a b;max_retries=0");
    ck_assert(policy.backoff.multiplier == 1.5);
    ck_assert(policy.wait_visible);
    ck_assert_int_eq(policy.max_retries, 0);
    ck_assert_int_eq(sink.log_level, SRL_LOG_INFO);
    ck_assert_str_eq(sink.name, " a b");

    read_options("wait_visible=off;name=");
    ck_assert(!policy.wait_visible);
    ck_assert_ptr_null(sink.name);
}
END_TEST

static const char *const bad_values[][3] = {
    {"batch_max_bytes", "32MB", "KiB, MiB or GiB"},
    {"batch_max_bytes", "MiB", "\"MiB\""},
    {"batch_max_bytes", "0.5", "\"0.5\""},
    {"batch_max_bytes", "99999999999999999999GiB", "from 1 to"},
    {"batch_max_rows", "0", "from 1 to"},
    {"batch_max_rows", "1.5", "a whole number"},
    {"batch_max_rows", "1KiB", "a whole number"},
    {"batch_interval_ms", "5s", "\"5s\""},
    {"batch_interval_ms", "", "\"\""},
    {"max_retries", "-2", "from -1 to"},
    {"retry_backoff_multiplier", "1,5", "a number"},
    {"retry_backoff_multiplier", "nan", "a number"},
    {"rounding", "maybe", "true or false"},
    {"format", "xml", "json|csv"},
    {"format", "json|csv", "one of"},
};

START_TEST(a_bad_value_is_refused_with_what_would_do)
{
    for (int i = 0; i < COUNT(bad_values); i++) {
        assert_error(set(bad_values[i][0], bad_values[i][1]), SRLOAD_ERR_USAGE, "bad_option");
        assert_message_has(bad_values[i][0]);
        assert_message_has(bad_values[i][2]);
    }
    ck_assert_uint_eq(config_with("")->count, 0);
}
END_TEST

START_TEST(an_unknown_key_is_refused_with_the_nearest_and_without_its_value)
{
    static const char *const cases[][2] = {{"pasword", "is password"},
                                           {"URL", "is url"},
                                           {"batch_max_row", "is batch_max_rows"},
                                           {"batch-interval-ms", "is batch_interval_ms"},
                                           {"time_zone", "is timezone"},
                                           {"header.", "is header.NAME"},
                                           {"headers.where", "is header."},
                                           {"strict_mode", "as header.NAME"},
                                           {"where", "as header.NAME"}};
    for (int i = 0; i < COUNT(cases); i++) {
        assert_error(set(cases[i][0], "sesame"), SRLOAD_ERR_USAGE, "unknown_option");
        assert_message_has(cases[i][1]);
        ck_assert_ptr_null(strstr(srload_error_message(last_error), "sesame"));
    }
}
END_TEST

START_TEST(a_family_gives_the_last_value_of_each_key_that_is_not_empty)
{
    const srload_config *config = config_with("header.a=1;name=x;header.b=2;header.A=3;header.b=");
    size_t cursor = 0;
    srl_setting setting;
    ck_assert(srl_config_next(config, "header.", &cursor, &setting));
    ck_assert_str_eq(setting.key, "A");
    ck_assert_str_eq(setting.value, "3");
    ck_assert(!srl_config_next(config, "header.", &cursor, &setting));
}
END_TEST

START_TEST(every_option_has_help_a_key_of_its_own_and_a_default_that_parses)
{
    const srl_option_table *options;
    for (size_t i = 0; (options = srl_option_table_at(i)) != NULL; i++) {
        for (const srl_option *option = options->options;
             option < options->options + options->count; option++) {
            int uses = 0;
            for (size_t j = 0; srload_option_name(j) != NULL; j++) {
                uses += strcmp(srload_option_name(j), option->key) == 0;
            }
            ck_assert_msg(uses == 1 && option->help != NULL, "%s", option->key);
            ck_assert(option->fallback == NULL || set(option->key, option->fallback) == SRLOAD_OK);
        }
    }
}
END_TEST

START_TEST(running_out_of_memory_leaves_the_old_value)
{
    read_options("name=old");
    for (size_t n = 1; n <= 2; n++) {
        fail_allocation(n);
        assert_status(set("name", "new"), SRLOAD_ERR_NOMEM);
        read_options("");
        ck_assert_str_eq(sink.name, "old");
    }
}
END_TEST

START_TEST(a_list_in_brackets_is_stored_with_commas)
{
    static const char *const cases[][3] = {
        {"assign_partitions", " [\"shoe\", \"a, \\u00e9=\"] ", "`shoe`,`a, é=`"},
        {"partition_key_fields", "[\"a\"]", "`a`"},
        {"primary_key", "[\n\"a\",\n\"b\"\n]", "`a`,`b`"},
        {"partition_by", "[\"a\"]", "`a`"},
        {"unchecked_columns", "[\"a\", \"b\"]", "`a`,`b`"},
        {"webhdfs_url", "[\"webhdfs://a\", \"webhdfs://b\"]", "webhdfs://a,webhdfs://b"},
        {"columns", "[\"[a]\"]", "`[a]`"},
        {"columns", "[a],[b]", "[a],[b]"},
        {"url", "[\"a:1\", \"[::1]:2\"]", "a:1,[::1]:2"},
        {"url", "[::1]", "[::1]"},
        {"redirect_map", "[\"a=b\", \"c=d\"]", "a=b,c=d"},
        {"redirect_hosts", "[\"a\"]", "a"},
        {"spool_take_over", "[\"a:1\"]", "a:1"},
        {"password", "[\"a\"]", "[\"a\"]"},
        {"columns", "[ ]", NULL},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        srload_config *config = (srload_config *)config_with("");
        assert_ok(srload_config_set(config, cases[i][0], cases[i][1], ERR));
        ck_assert_pstr_eq(srload_config_get(config, cases[i][0]), cases[i][2]);
    }
}
END_TEST

START_TEST(what_only_resembles_a_list_is_refused)
{
    static const char *const texts[] = {"[a, b]", "[a]",         "['a']",
                                        "[\"a\"", "[\"a\"]x",    "[\"a\", 1]",
                                        "[\"\"]", "[\"a`,`b\"]", "[\"a\\u0000\"]"};
    for (size_t i = 0; i < COUNT(texts); i++) {
        srload_config *config = (srload_config *)config_with("columns=kept");
        ck_assert_int_eq(srload_config_set(config, "columns", texts[i], NULL), SRLOAD_ERR_USAGE);
        ck_assert_str_eq(srload_config_get(config, "columns"), "kept");
    }
}
END_TEST

START_TEST(an_alias_sets_the_option_that_it_stands_for)
{
    srload_config *config = (srload_config *)config_with("column_separator=a");
    assert_ok(srload_config_set(config, "field_delimiter", "b", ERR));
    ck_assert_str_eq(srload_config_get(config, "column_separator"), "b");
    ck_assert_str_eq(srload_config_get(config, "field_delimiter"), "b");
}
END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_test(tests, the_defaults_are_the_documented_ones);
    tcase_add_test(tests, a_list_in_brackets_is_stored_with_commas);
    tcase_add_test(tests, what_only_resembles_a_list_is_refused);
    tcase_add_test(tests, an_alias_sets_the_option_that_it_stands_for);
    tcase_add_test(tests, sizes_take_binary_units);
    tcase_add_test(tests, each_type_is_read_as_people_write_it);
    tcase_add_test(tests, a_bad_value_is_refused_with_what_would_do);
    tcase_add_test(tests, an_unknown_key_is_refused_with_the_nearest_and_without_its_value);
    tcase_add_test(tests, a_family_gives_the_last_value_of_each_key_that_is_not_empty);
    tcase_add_test(tests, every_option_has_help_a_key_of_its_own_and_a_default_that_parses);
    tcase_add_test(tests, running_out_of_memory_leaves_the_old_value);
}

Suite *test_suite(void)
{
    return suite_in_two_locales("options", add_tests, NULL);
}
