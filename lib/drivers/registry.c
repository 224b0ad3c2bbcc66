#include "drivers/registry.h"

#include "base/text/text.h"

/* For --without-NAME, configure defines srl_NAME_driver as a macro for this placeholder. */
const srl_driver srl_omitted_driver = {
    .option_tables = (const srl_option_table *const[]){NULL},
    .guarantee = "Not built",
};

#define DECLARE(name) extern const srl_driver srl_##name##_driver;
SRL_DRIVER_LIST(DECLARE)

#define ENTRY(name) {#name, &srl_##name##_driver},
const srl_registry_entry srl_registry[] = {SRL_DRIVER_LIST(ENTRY){NULL, NULL}};

#define NAME(name) #name,
#define FIRST(first, ...) first
#define FIRST_OF(...) FIRST(__VA_ARGS__)
const char srl_default_driver_name[] = FIRST_OF(SRL_DRIVER_LIST(NAME));

/* In odbc:8030 a host has the name of a scheme, and its port follows. */
static bool has_scheme(const char *url, const char *scheme)
{
    size_t size = strlen(scheme);
    return srl_text_starts_nocase(url, scheme) &&
           !(scheme[size - 1] == ':' && srl_is_digit(url[size]));
}

const srl_registry_entry *srl_registry_find_by_url(const char *url)
{
    for (const srl_registry_entry *entry = srl_registry; url != NULL && entry->name != NULL;
         entry++) {
        for (const char *const *scheme = entry->driver->url_schemes;
             scheme != NULL && *scheme != NULL; scheme++) {
            if (has_scheme(url, *scheme)) {
                return entry;
            }
        }
    }
    return NULL;
}

srload_status srl_registry_require(const srl_registry_entry *entry, srload_error **err)
{
    return entry->driver != &srl_omitted_driver
               ? SRLOAD_OK
               : srl_bad_option(err, "this libsrload was configured --without-%s", entry->name);
}

static bool is_listed_before(const srl_registry_entry *entry, const srl_option_table *table)
{
    const srl_registry_entry *earlier = srl_registry;
    while (!srl_driver_has_table(earlier->driver, table)) {
        earlier++;
    }
    return earlier != entry;
}

const srl_option_table *srl_registry_option_table(size_t index)
{
    for (const srl_registry_entry *entry = srl_registry; entry->name != NULL; entry++) {
        for (const srl_option_table *const *table = entry->driver->option_tables; *table != NULL;
             table++) {
            if (!is_listed_before(entry, *table) && index-- == 0) {
                return *table;
            }
        }
    }
    return NULL;
}

/* Every build has the same exports, so one that belongs to an omitted driver only fails. */
#ifdef srl_starrocks_driver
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
