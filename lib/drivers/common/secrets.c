#include "drivers/common/secrets.h"

#include "drivers/driver.h"

static const srl_option *find_in_table(const srl_option_table *table, const char *key)
{
    for (const srl_option *each = table->options; each < table->options + table->count; each++) {
        if ((each->is_secret || each->is_url || each->secret_names != NULL) &&
            srl_option_matches(each, key)) {
            return each;
        }
    }
    return NULL;
}

const srl_option *srl_secret_option(const char *key)
{
    const srl_option *option = NULL;
    for (size_t i = 0; i < SRL_DRIVER_COUNT && option == NULL; i++) {
        for (size_t j = 0;
             srl_drivers[i] != NULL && srl_drivers[i]->option_tables[j] != NULL && option == NULL;
             j++) {
            option = find_in_table(srl_drivers[i]->option_tables[j], key);
        }
    }
    return option;
}

void srl_blank_config(srl_blanker *blanker, const srload_config *config)
{
    for (size_t i = 0; i < config->count; i++) {
        const srl_setting *each = &config->settings[i];
        const srl_option *option = srl_secret_option(each->key);
        if (option != NULL) {
            srl_option_blank(option, each->key, each->value, blanker);
        }
    }
}

void srl_blank_secrets(const srload_config *config, char *text)
{
    srl_blanker blanker = {0};
    blanker.text = text;
    srl_blank_config(&blanker, config);
    srl_blank_finish(&blanker);
}
