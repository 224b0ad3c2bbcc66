#include "drivers/driver.h"

#include <string.h>

srload_status srl_driver_put_defaults(const srl_driver *driver, srload_config *config,
                                      srload_error **err)
{
    for (size_t i = 0; driver->defaults != NULL && driver->defaults[i][0] != NULL; i++) {
        if (!srl_config_has(config, driver->defaults[i][0])) {
            SRL_TRY(srl_config_put(config, driver->defaults[i][0], driver->defaults[i][1], err));
        }
    }
    return SRLOAD_OK;
}

bool srl_driver_has_table(const srl_driver *driver, const srl_option_table *table)
{
    const srl_option_table *const *own = driver->option_tables;
    while (*own != NULL && *own != table) {
        own++;
    }
    return *own != NULL;
}

bool srl_driver_supports(const srl_driver *driver, const srl_option *option)
{
    const char *name = option->alias_of != NULL ? option->alias_of : option->key;
    bool is_supported = !option->needs_support;
    for (const char *const *key = driver->supported_options; key != NULL && *key != NULL; key++) {
        is_supported |= strcmp(*key, name) == 0;
    }
    return is_supported;
}
