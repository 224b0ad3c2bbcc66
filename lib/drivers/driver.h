/*
 * What the sink needs of a destination. Private: it ships with the library, and is no ABI.
 *
 * A store that remembers labels takes a load whole or not at all, and its driver has `ask`.
 * Any other says what became of each row, in as many requests as it likes, and is given the rest
 * again.
 */
#ifndef SRL_DRIVER_H
#define SRL_DRIVER_H

#include "delivery/load.h"
#include "delivery/verdict.h"

/* A sink's table and options, shared by its threads; and one thread's connections, to any table. */
typedef struct srl_destination srl_destination;
typedef struct srl_link srl_link;

typedef struct srl_destination_needs {
    int64_t load_timeout_ms;
    int64_t batch_max_rows;
    bool is_dry_run;
    bool is_transactional;
    bool waits_visible;
    bool fails_whole_batches;
    bool allows_unchecked;
    srl_compression compression;
} srl_destination_needs;

/* The server may hold its reply for the whole of its own timeout. */
static inline int64_t srl_patience_ms(const srl_destination_needs *needs)
{
    return needs->load_timeout_ms + needs->load_timeout_ms / 10 + 1000;
}

typedef struct srl_destination_facts {
    /* Where the cluster is. A store without addresses may name a local place; both may be NULL. */
    const struct srl_addresses *addresses;
    const char *place;

    const char *identity;       /* Tells the table from all others of its cluster. */
    size_t json_body_max_bytes; /* 0 for no limit. */
    bool remembers_labels;
    bool requests_may_be_late;  /* One can arrive after a later one, and still take effect. */
    bool filters_rows;          /* The user's settings let the server drop rows. */
    bool drops_repeats;         /* Whatever the table. Otherwise its schema may still say so. */
    bool may_lose_rows;         /* The user prefers that to a repeat. */
    bool may_reject_repeats;    /* As bad rows, so that a rejection does not settle a doubt. */
    bool wants_every_change;    /* It takes a load's rows in order, so none is left out. */
    bool needs_paced_loads;     /* Many small loads in a short time would harm the table. */
    bool needs_one_row_per_key; /* In a load: the last. */
} srl_destination_facts;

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

    /* These make no network call. `*out` must be closed even after a failure. Open may change the
     * sink's own options, which are read again after it. */
    srload_status (*open)(srload_config *config, const srl_destination_needs *needs,
                          srl_destination **out, srl_destination_facts *facts, srload_error **err);
    void (*close)(srl_destination *destination);

    /* Before the layout is built: gives its columns the store's limits. May be NULL. */
    srload_status (*fit_columns)(srl_destination *destination, srl_layout *layout,
                                 srload_error **err);

    /* Judges the layout of open, and keeps it for probes. May be NULL. */
    srload_status (*set_layout)(srl_destination *destination, const srl_layout *layout,
                                const srl_format *format, srload_error **warnings,
                                srload_error **err);

    srload_status (*link)(srl_link **out, srload_error **err);
    void (*unlink)(srl_link *link);

    /* The requests that follow go to this destination, and end by the deadline. */
    void (*bind)(srl_link *link, srl_destination *destination, int64_t deadline_ms);

    /* From any thread: ends the link's request under way, and all until it is bound again. */
    void (*interrupt)(srl_link *link);

    /* NULL where the store has none. SRLOAD_ERR_USAGE means that the table is not there. */
    srload_status (*read_schema)(srl_link *link, srl_schema *schema, srload_error **warnings,
                                 srload_error **err);

    /*
     * Whether read_schema would give the schema that has this digest, at the cost of one request.
     * It may say no where it cannot tell. NULL where a full read costs no more.
     */
    srload_status (*has_same_schema)(srl_link *link, const srl_schema_digest *known, bool *is_same,
                                     srload_error **err);

    /* Checks that a load could get through, without beginning one. May be NULL. */
    srload_status (*probe)(srl_link *link, srload_error **err);

    /*
     * Adds what the cluster says about itself to its description (identity.h). It succeeds without
     * a word where the cluster has answered and has nothing to say. NULL where none ever has.
     */
    srload_status (*identify)(srl_link *link, srl_buf *description, srload_error **err);

    srl_verdict (*send)(srl_link *link, const srl_load *load);

    /* The rest are for a store that remembers labels. */
    srl_verdict (*ask)(srl_link *link, const char *label);

    /* Leaves a finished label that has loaded nothing, and returns whether it did. May be NULL. */
    bool (*leave_label)(srl_link *link, const char *label);

    /* Aborts what has not committed. Only a question afterwards tells whether it did. */
    void (*cancel)(srl_link *link, const char *label);

    /*
     * Two phases. A commit's verdict has a detail if it went wrong, and is SRL_VERDICT_REFUSED if
     * the store can never commit the label. Again, only a question is sure of a success.
     */
    srl_verdict (*prepare)(srl_link *link, const srl_load *load);
    srl_verdict (*commit)(srl_link *link, const char *label);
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
