/*
 * What the sink needs of a destination. Private: it ships with the library, and is no ABI.
 *
 * A store that remembers labels takes a load whole or not at all, and its driver has `ask`.
 * Any other says what became of each row, in as many requests as it likes, and is given the rest
 * again.
 */
#ifndef SRL_DRIVER_H
#define SRL_DRIVER_H

#include "delivery/store.h"

typedef struct srl_driver_settings {
    int64_t load_timeout_ms;
    int64_t batch_max_rows;
    bool is_dry_run;
    bool is_transactional;
    bool waits_visible;
    bool fails_whole_batches;
    bool allows_unchecked;
    srl_compression compression;
} srl_driver_settings;

/* The server may hold its reply for the whole of its own timeout. */
static inline int64_t srl_reply_timeout_ms(const srl_driver_settings *settings)
{
    return settings->load_timeout_ms + settings->load_timeout_ms / 10 + 1000;
}

/* An option under whose other values a spool's rows could be doubled, or overwrite one another. */
typedef struct srl_spool_term {
    const char *key;
    bool is_list; /* Of names. */
} srl_spool_term;

typedef struct srl_driver {
    const srl_option_table *const *option_tables; /* Besides the sink's own. Ends in NULL. */
    const char *const *special_options;           /* The keys of those that it honours. The same. */
    const char *const (*defaults)[2];             /* Keys and values. Ends in NULL. */
    const char *guarantee;                        /* For the manual, in Markdown. */

    /* Ends in NULL, or is NULL. It names directories of the spool, so it never changes. */
    const srl_spool_term *spool_terms;

    /*
     * Reads the options and fills the store, without a network call. It sets `store->destination`
     * first, because that is closed even after a failure. The config outlasts the store.
     */
    srload_status (*open)(const srload_config *config, const srl_driver_settings *settings,
                          srl_store *store, srload_error **err);
    void (*close)(srl_destination *destination);

    /* Before the layout is built: gives its columns the store's limits. May be NULL. */
    srload_status (*fit_columns)(srl_destination *destination, srl_layout *layout,
                                 srload_error **err);

    /* Judges the layout of open, and keeps it for probes. May be NULL. */
    srload_status (*set_layout)(srl_destination *destination, const srl_layout *layout,
                                const srl_format *format, srload_error **warnings,
                                srload_error **err);

} srl_driver;

/* The option `destination` chooses among these, in the order of the drivers. */
#define SRL_DRIVER_NAMES "starrocks|console|http|clickhouse|elasticsearch|kafka|sql|hive|hbase"
#define SRL_DEFAULT_DRIVER "starrocks"
#define SRL_DRIVER_COUNT 9

/* NULL for one that configure has left out. */
extern const srl_driver *const srl_drivers[SRL_DRIVER_COUNT];

srl_span srl_driver_name(size_t index);

/* Sets those that the config lacks, as `open` expects. */
srload_status srl_driver_put_defaults(const srl_driver *driver, srload_config *config,
                                      srload_error **err);

/* For an option of this table. `is_common` where the table is no driver's own. */
bool srl_driver_honours(const srl_driver *driver, const srl_option_table *table, bool is_common,
                        const srl_option *option);

/* Options that several drivers have. */
#define SRL_HEADER_PREFIX "header."
#define SRL_QUERY_PREFIX "query."
#define SRL_KAFKA_PREFIX "kafka."

typedef struct srl_target_options {
    const char *database;
    const char *table;
    const char *key_delimiter;
} srl_target_options;

extern const srl_option_table srl_target_option_table;

/* Requires the table, and with `has_database` that too. */
srload_status srl_target_read(const srload_config *config, bool has_database,
                              srl_target_options *target, srload_error **err);

#endif
