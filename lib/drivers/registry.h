/*
 * The list of drivers. The option `destination`, the manual's tables, configure's --without-NAME
 * and the set of folders to compile are all derived from it. It is constant, and needs no lock.
 */
#ifndef SRL_REGISTRY_H
#define SRL_REGISTRY_H

#include "drivers/driver.h"

/* Each line names a folder that defines srl_NAME_driver. The first is the default. */
#define SRL_DRIVER_LIST(DRIVER)                                                                    \
    DRIVER(starrocks)                                                                              \
    DRIVER(console)                                                                                \
    DRIVER(http)                                                                                   \
    DRIVER(clickhouse)                                                                             \
    DRIVER(elasticsearch)                                                                          \
    DRIVER(kafka)                                                                                  \
    DRIVER(sql)                                                                                    \
    DRIVER(hive)                                                                                   \
    DRIVER(hbase)

typedef struct srl_registry_entry {
    const char *name;
    const srl_driver *driver;
} srl_registry_entry;

/* The drivers in the order of the list, followed by an entry whose name is NULL. */
extern const srl_registry_entry srl_registry[];

/* The choices and the default of the option `destination`, whose value indexes srl_registry. */
#define SRL_DRIVER_CHOICE(name) "|" #name
#define SRL_DRIVER_CHOICES (&SRL_DRIVER_LIST(SRL_DRIVER_CHOICE)[1])
extern const char srl_default_driver_name[];

/* Returns the driver that has the url's scheme for its own, or NULL. The url may be NULL. */
const srl_registry_entry *srl_registry_find_by_url(const char *url);

/* Fails if configure has left this driver out. */
srload_status srl_registry_require(const srl_registry_entry *entry, srload_error **err);

/* Every driver's tables of options, each once, in the manual's order. NULL past the last. */
const srl_option_table *srl_registry_option_table(size_t index);

#endif
