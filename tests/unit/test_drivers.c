/* The registry, and what every driver's descriptor must get right. */
#include "api/options.h"
#include "api/settings.h"
#include "drivers/clickhouse/table_data.h"
#include "drivers/registry.h"
#include "schema/schema_json.h"
#include "unit/unit.h"

static const srl_option *find_supported(const srl_registry_entry *entry, const char *key)
{
    const srl_option_table *table;
    for (size_t i = 0; (table = srl_option_table_at(i)) != NULL; i++) {
        for (size_t j = 0; j < table->count; j++) {
            if (strcmp(table->options[j].key, key) == 0 &&
                srl_option_is_supported(entry->driver, table, &table->options[j])) {
                return &table->options[j];
            }
        }
    }
    ck_abort_msg("%s names the option %s, which it cannot be given", entry->name, key);
    return NULL;
}

START_TEST(the_option_destination_indexes_the_registry)
{
    const srl_option *option = find_supported(srl_registry, "destination");
    ck_assert_str_eq(option->fallback, srl_registry[0].name);
    for (int i = 0; srl_registry[i].name != NULL; i++) {
        int choice = -1;
        assert_ok(srl_option_parse(option, srl_registry[i].name, &choice, ERR));
        ck_assert_int_eq(choice, i);
    }
}
END_TEST

START_TEST(a_descriptor_is_whole_and_names_only_real_options)
{
    for (const srl_registry_entry *entry = srl_registry; entry->name != NULL; entry++) {
        const srl_driver *driver = entry->driver;
        if (srl_registry_require(entry, NULL) != SRLOAD_OK) {
            continue;
        }
        ck_assert(driver->row_format != NULL && driver->guarantee != NULL);
        ck_assert(driver->open != NULL && driver->close != NULL);
        for (const char *const *key = driver->supported_options; key != NULL && *key != NULL;
             key++) {
            ck_assert(find_supported(entry, *key)->needs_support);
        }
        for (size_t i = 0; driver->defaults != NULL && driver->defaults[i][0] != NULL; i++) {
            const srl_option *option = find_supported(entry, driver->defaults[i][0]);
            assert_ok(srl_option_parse(option, driver->defaults[i][1], NULL, ERR));
        }
        for (const srl_placement_option *each = driver->placement_options;
             each != NULL && each->key != NULL; each++) {
            find_supported(entry, each->key);
        }
    }
}
END_TEST

static const struct {
    const char *url, *named, *chosen; /* None is chosen if the two conflict. */
} urls[] = {
    {"postgresql://db/shop", "", "sql"},
    {"POSTGRES://db", "", "sql"},
    {"mysql://1.2.3.4", "", "sql"},
    {"mariadb://db", "SQL", "sql"},
    {"odbc:DSN=shop", "", "sql"},
    {"thrift://meta:9083", "", "hive"},
    {"[\"thrift://meta1\", \"thrift://meta2\"]", "", "hive"},
    {"webhdfs://nn:9870/t", "", "hive"},
    {"swebhdfs://nn/t", "", "hive"},
    {"http://fe", "", "starrocks"},
    {"https://ch", "clickhouse", "clickhouse"},
    {"mysql:8030", "", "starrocks"},
    {"odbc:8030", "", "starrocks"},
    {"mysql://fe:9030", "starrocks", NULL},
    {"webhdfs://nn/t", "sql", NULL},
};

START_TEST(a_scheme_chooses_the_only_driver_that_takes_it)
{
    srload_config *config;
    assert_ok(srload_config_new(&config, ERR));
    assert_ok(srload_config_set(config, "url", urls[_i].url, ERR));
    if (urls[_i].named[0] != '\0') {
        assert_ok(srload_config_set(config, "destination", urls[_i].named, ERR));
    }
    srl_sink_settings settings = {0};
    srload_error *error = NULL;
    srload_status status = srl_sink_settings_read(&settings, config, &error);
    if (urls[_i].chosen != NULL) {
        ck_assert_int_eq(status, SRLOAD_OK);
        ck_assert_str_eq(srl_registry[settings.options.destination].name, urls[_i].chosen);
        ck_assert_ptr_eq(settings.driver, srl_registry[settings.options.destination].driver);
        if (urls[_i].named[0] == '\0') {
            const char *told = srload_url_destination(urls[_i].url);
            ck_assert_str_eq(told != NULL ? told : "starrocks", urls[_i].chosen);
        }
    } else {
        ck_assert_int_eq(status, SRLOAD_ERR_USAGE);
        assert_has(srload_error_message(error), "the scheme of url is for destination=");
    }
    srload_error_free(error);
    srl_sink_settings_free(&settings);
    srload_config_free(config);
}
END_TEST

START_TEST(each_table_of_options_is_listed_once)
{
    for (size_t i = 0; srl_option_table_at(i) != NULL; i++) {
        for (size_t j = 0; j < i; j++) {
            ck_assert_ptr_ne(srl_option_table_at(i), srl_option_table_at(j));
        }
    }
}
END_TEST

static srl_clickhouse_table *attach_one_shard(srl_schema *schema)
{
    assert_ok(srl_schema_parse("id INT", schema, ERR));
    srl_clickhouse_table *table = srl_clickhouse_table_attach(schema);
    assert_ok(srl_names_parse("", "Int32", &table->types, ERR));
    srl_clickhouse_shard *shard = srl_push(&table->shards, &table->shard_count, sizeof *shard);
    srl_clickhouse_replica *replica =
        srl_push(&shard->replicas, &shard->replica_count, sizeof *replica);
    *replica = (srl_clickhouse_replica){srl_strdup("ch1"), srl_strdup("9000"), srl_strdup("db")};
    return table;
}

START_TEST(a_change_that_no_column_shows_is_a_change_of_the_driver_data)
{
    srl_schema before = {0};
    srl_schema after = {0};
    attach_one_shard(&before);
    srl_clickhouse_table *table = attach_one_shard(&after);
    ck_assert(srl_driver_data_equals(before.driver_data, after.driver_data));
    switch (_i) {
    case 0:
        table->types.items[0][0] = 'X';
        break;
    case 1:
        table->shards[0].weight++;
        break;
    case 2:
        table->shards[0].replicas[0].host[2] = '2';
        break;
    case 3:
        table->sharding = srl_strdup("id");
        break;
    default:
        table->deletes_first = true;
    }
    ck_assert(!srl_driver_data_equals(before.driver_data, after.driver_data));
    srl_schema_free(&before);
    srl_schema_free(&after);
}
END_TEST

START_TEST(a_copy_of_a_schema_keeps_the_driver_data_alive)
{
    srl_schema schema = {0};
    srl_schema copy = {0};
    attach_one_shard(&schema);
    assert_ok(srl_schema_copy(&copy, &schema, ERR));
    srl_schema_free(&schema);
    ck_assert_str_eq(srl_clickhouse_type_of(&copy, copy.columns), "Int32");
    srl_schema_free(&copy);
}
END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_test(tests, the_option_destination_indexes_the_registry);
    tcase_add_test(tests, a_descriptor_is_whole_and_names_only_real_options);
    tcase_add_loop_test(tests, a_scheme_chooses_the_only_driver_that_takes_it, 0, COUNT(urls));
    tcase_add_test(tests, each_table_of_options_is_listed_once);
    tcase_add_loop_test(tests, a_change_that_no_column_shows_is_a_change_of_the_driver_data, 0, 5);
    tcase_add_test(tests, a_copy_of_a_schema_keeps_the_driver_data_alive);
}

Suite *test_suite(void)
{
    return suite_of("drivers", add_tests, NULL);
}
