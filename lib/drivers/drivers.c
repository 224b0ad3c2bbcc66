/* The drivers that are built, and which options each honours. */
#include "base/alloc.h"
#include "base/text/text.h"
#include "drivers/driver.h"

extern const srl_driver srl_starrocks_driver, srl_console_driver, srl_http_driver,
    srl_clickhouse_driver, srl_elasticsearch_driver, srl_kafka_driver, srl_sql_driver,
    srl_hive_driver, srl_hbase_driver;

const srl_driver *const srl_drivers[SRL_DRIVER_COUNT] = {
#ifndef WITHOUT_STARROCKS
    [0] = &srl_starrocks_driver,
#endif
#ifndef WITHOUT_CONSOLE
    [1] = &srl_console_driver,
#endif
#ifndef WITHOUT_HTTP
    [2] = &srl_http_driver,
#endif
#ifndef WITHOUT_CLICKHOUSE
    [3] = &srl_clickhouse_driver,
#endif
#ifndef WITHOUT_ELASTICSEARCH
    [4] = &srl_elasticsearch_driver,
#endif
#ifndef WITHOUT_KAFKA
    [5] = &srl_kafka_driver,
#endif
#ifndef WITHOUT_SQL
    [6] = &srl_sql_driver,
#endif
#ifndef WITHOUT_HIVE
    [7] = &srl_hive_driver,
#endif
#ifndef WITHOUT_HBASE
    [8] = &srl_hbase_driver,
#endif
};

#ifdef WITHOUT_STARROCKS
/* The exports are the same in every build. */
srload_status srload_routine_load_sql(const srload_config *config, const char *sample,
                                      size_t sample_size, char **out, srload_error **err)
{
    (void)config, (void)sample, (void)sample_size;
    if (out != NULL) {
        *out = NULL;
    }
    return srl_bad_option(err, "this libsrload was configured --without-starrocks");
}
#endif

srl_span srl_driver_name(size_t index)
{
    srl_span names = srl_span_of(SRL_DRIVER_NAMES);
    srl_span name;
    while (srl_next_item(&names, '|', &name) && index-- > 0) {
    }
    return name;
}

srload_status srl_driver_put_defaults(const srl_driver *driver, srload_config *config,
                                      srload_error **err)
{
    for (size_t i = 0; driver->defaults[i][0] != NULL; i++) {
        if (!srl_config_has(config, driver->defaults[i][0])) {
            SRL_TRY(srl_config_put(config, driver->defaults[i][0], driver->defaults[i][1], err));
        }
    }
    return SRLOAD_OK;
}

bool srl_driver_honours(const srl_driver *driver, const srl_option_table *table, bool is_common,
                        const srl_option *option)
{
    bool has_table = is_common;
    for (const srl_option_table *const *own = driver->option_tables; *own != NULL; own++) {
        has_table |= *own == table;
    }
    bool is_named = !option->is_special;
    for (const char *const *key = driver->special_options; *key != NULL; key++) {
        is_named |= strcmp(*key, option->key) == 0;
    }
    return has_table && is_named;
}
