#include "drivers/common/secrets.h"

#include "drivers/registry.h"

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
    for (const srl_registry_entry *entry = srl_registry; entry->name != NULL; entry++) {
        for (size_t i = 0; entry->driver->option_tables[i] != NULL && option == NULL; i++) {
            option = find_in_table(entry->driver->option_tables[i], key);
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
